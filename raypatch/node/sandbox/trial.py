"""The trial: before anything is written, test that Ray would still import with the change."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from raypatch.errors import PatchError, RaypatchError, UnsupportedError, seconds_setting
from raypatch.node.catalog.model import Contents, Resolved
from raypatch.node.catalog.pairs import contents_with
from raypatch.node.files.names import module_of, vendored_folder
from raypatch.node.sandbox.script import sandbox
from raypatch.node.target.locate import Install
from raypatch.node.target.survey import Survey

PASSED, INCONCLUSIVE = "passed", "inconclusive"

_SCRIPT = b"""
import importlib, os, sys
report = os.fdopen(os.dup(1), "w", buffering=1)
os.dup2(2, 1)
site, vendored, *modules = sys.argv[1:]
del sys.argv[1:]
if vendored:
    sys.path.insert(0, os.path.join(os.path.dirname(sys.argv[0]), "ray", vendored))
sys.path.append(site)  # never before the standard library, which old backports would shadow
for module in modules:
    try:
        importlib.import_module(module)
        print("imported", file=report)
    except BaseException as error:
        print("failed", ascii(error)[:300], file=report)
os._exit(0)
"""


class Module(NamedTuple):
    name: str
    vendored: str = ""
    """The folder that Ray puts first on its search path before it imports this module."""


_RAY = Module("ray")


class Trial(NamedTuple):
    install: Install
    survey: Survey
    seconds: float | None = None
    must_import: tuple[str, ...] = ()
    """Modules that must import afterwards, whether or not they did before."""

    def run(self, fixes: Sequence[Resolved]) -> str:
        """Raises if a module that imports without the loaded `fixes` would not import with them."""
        failures = self._failures(fixes, self._modules(fixes))
        shipped = [fix for fix in fixes if fix.is_shipped]
        # It is the fixes' fault if the module imports now, or would with the shipped ones alone:
        # Ray may be broken at present by an earlier version of the same fix.
        never = [module for module in failures if module.name not in self.must_import]
        for before in (None, shipped):
            never = list(self._failures(before, never))
        for module, reason in failures.items():
            if module not in never:
                raise self._refusal(fixes, shipped, module, reason)
        return INCONCLUSIVE if _RAY in failures else PASSED

    def _modules(self, fixes: Sequence[Resolved]) -> list[Module]:
        paths = [pair.path for fix in fixes for pair in fix.pairs if pair.result]
        # `import ray` loads few of the vendored packages, and they use each other.
        for folder in sorted({vendored_folder(p.path) for fix in fixes for p in fix.pairs} - {""}):
            package = re.compile(re.escape(folder) + r"/\w+/__init__\.py")
            paths += filter(package.fullmatch, self.survey.stock_paths())
        found = [Module(module_of(p), vendored_folder(p)) for p in paths if module_of(p)]
        return list(dict.fromkeys([_RAY, *map(Module, self.must_import), *found]))

    def _refusal(
        self, fixes: Sequence[Resolved], shipped: list[Resolved], module: Module, reason: str
    ) -> RaypatchError:
        failure = f"`import {module.name}` fails: {reason}. Ray was not changed."
        selected = {fix.name for fix in fixes}
        for dropped in (fix for fix in self.survey.state.fixes if fix.name not in selected):
            with suppress(PatchError):  # it overlaps a selected fix
                if not self._failures([*fixes, dropped], [module]):
                    return PatchError(
                        f"Without {dropped.name}, which is not selected now, {failure}",
                        f"Keep it, with --with {dropped.name}. --no-trial removes it anyway.",
                    )
        suspects = [fix for fix in fixes if not fix.is_shipped] or list(fixes)
        if len(suspects) > 1 and len(shipped) < len(fixes):
            suspects = [f for f in suspects if self._failures([*shipped, f], [module])] or suspects
        names = ",".join(fix.name for fix in suspects)
        is_adapted = suspects and all(fix.row.adapted for fix in suspects)
        return (UnsupportedError if is_adapted else PatchError)(
            f"With {names or 'no fixes'}, {failure}",
            f"Correct the fix, or leave it out with --skip {names}. --no-trial applies it anyway.",
        )

    def _contents(self, fixes: Sequence[Resolved]) -> Contents:
        """A folder that is gone now is not in the tree, so its fix stays for the trial."""
        selected = {fix.name for fix in fixes}
        staying = [fix for fix in self.survey.removed.fixes if fix.name not in selected]
        folders = dict.fromkeys(path for fix in fixes for path in fix.fix.removes)
        return {**as_stock_with([*fixes, *staying], self.survey), **folders}

    def _failures(
        self, fixes: Sequence[Resolved] | None, modules: list[Module]
    ) -> dict[Module, str]:
        """With None for `fixes`, on Ray as it is now."""
        contents = {} if fixes is None else self._contents(fixes)
        seconds = self.seconds or seconds_setting("RAYPATCH_CHECK_TIMEOUT", 120)
        failures: dict[Module, str] = {}
        while modules:
            # A module may kill or hang the process. Then the rest get a new one.
            batch = [module for module in modules if module.vendored == modules[0].vendored]
            arguments = [self.install.site, batch[0].vendored, *(module.name for module in batch)]
            with sandbox(self.install, contents, _SCRIPT) as box:
                code, output, _ = box.run(arguments, seconds)
            lines = re.findall(r"(?m)^(?:imported|failed (.*))$", output.decode(errors="replace"))
            results = dict(zip(batch, [*lines, "it hung" if code is None else "it crashed"]))
            failures.update((module, reason) for module, reason in results.items() if reason)
            if _RAY in failures:  # every other module needs it
                return {**dict.fromkeys(modules, failures[_RAY]), **failures}
            modules = [module for module in modules if module not in results]
        return failures


def as_stock_with(fixes: Iterable[Resolved], survey: Survey) -> Contents:
    """The contents that make this Ray stock plus exactly these loaded fixes."""
    stock = {seen.path: survey.stock(seen.path) for seen in survey.files(())}
    return {**stock, **contents_with(fixes, survey.stock)}
