"""While a package of fixes is installed, it decides which fixes Ray has."""

from __future__ import annotations

from raypatch.errors import UsageError
from raypatch.node.catalog.request import Selection
from raypatch.node.target.held_request import package_selection, results_of
from raypatch.node.target.hook_settings import HookSettings, package_beside
from raypatch.node.target.survey import Survey


def as_the_package_allows(asked: Selection, survey: Survey) -> Selection:
    """Raises if there is a package, and it would give this Ray other fixes."""
    package = package_beside(survey.tree)
    if not package or asked.identity or not (packaged := package_selection(survey)):
        return asked
    if not asked.fixes:
        refuse_beside_a_package(package)
    ours, theirs = (_results(each, survey) for each in (asked, packaged))
    if differing := sorted(name for name in {*ours, *theirs} if ours.get(name) != theirs.get(name)):
        raise UsageError(
            f"The package {package.package} decides which fixes this Ray has, and this "
            f"selection differs from it in {', '.join(differing[:8])}.",
            "Build it again with `raypatch package` and the selection that you want, and install "
            "that wheel.",
        )
    return packaged


def refuse_beside_a_package(settings: HookSettings) -> None:
    """For a command that would change or remove the package's files, which its installer owns."""
    if package := settings.package:
        raise UsageError(
            f"The package {package} is installed, and patches Ray at every import.",
            f"First uninstall it, as with `pip uninstall {package}` or `uv remove {package}`.",
        )


def _results(selection: Selection, survey: Survey) -> dict[str, object]:
    """Of each fix that this Ray needs, or that does not support it."""
    found = {name: results_of(fix, survey) for name, fix in selection.fixes.items()}
    return {name: results for name, results in found.items() if results != {}}
