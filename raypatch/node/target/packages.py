"""Find the packages that fixes require, without importing them."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from raypatch.errors import UnsupportedError
from raypatch.node.catalog.model import Resolved
from raypatch.node.catalog.requirements import allows, package_of
from raypatch.node.files.names import is_under
from raypatch.node.files.reading import is_working_folder
from raypatch.node.target.interpreter import probe
from raypatch.node.target.locate import Install, release_of

if TYPE_CHECKING:
    from importlib.metadata import Distribution


def find_required(install: Install, fixes: Iterable[Resolved]) -> dict[str, Distribution | None]:
    release = release_of(install)
    return find_packages(install, {text for fix in fixes for text in fix.fix.required_on(release)})


def find_packages(install: Install, required: Collection[str]) -> dict[str, Distribution | None]:
    """For each requirement, the installed package if that meets it."""
    if not required:
        return {}
    from importlib.metadata import distributions

    interpreter = install.interpreter
    if sys.flags.no_site:  # as under the hook, and on a cluster's nodes
        interpreter = probe(interpreter.executable)
    # A process that has imported Ray has Ray's own copies on its search path. And Ray's
    # processes will not start in this working folder.
    folders = map(os.path.abspath, interpreter.search_path)
    path = [folder for folder in folders if not is_under(folder, [install.path("ray")])]
    path = [folder for folder in path if folder == install.site or not is_working_folder(folder)]
    found = {}
    for text in sorted(required):
        first = next(iter(distributions(name=package_of(text), path=path)), None)
        found[text] = first if first and first.version and allows(text, first.version) else None
    return found


def missing_packages(install: Install, fixes: Iterable[Resolved]) -> tuple[str, ...]:
    return tuple(text for text, found in find_required(install, fixes).items() if found is None)


def require_packages(install: Install, fixes: Sequence[Resolved]) -> None:
    if missing := missing_packages(install, fixes):
        release = release_of(install)
        names = [fix.name for fix in fixes if {*missing} & {*fix.fix.required_on(release)}]
        raise UnsupportedError(
            f"With {' and '.join(names)}, Ray needs packages that are not installed beside it: "
            f"{', '.join(missing)}. Ray was not changed.",
            f"Install them: {install.install_command(*missing)}",
        )
