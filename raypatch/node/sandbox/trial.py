"""The trial: before anything is written, test that Ray would still import with the change."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from raypatch.errors import PatchError, RaypatchError, UnsupportedError
from raypatch.node.catalog.model import Contents, Resolved
from raypatch.node.catalog.pairs import contents_with
from raypatch.node.files.names import name_of
from raypatch.node.sandbox.script import run_script
from raypatch.node.target.locate import Install
from raypatch.node.target.survey import Survey

PASSED, INCONCLUSIVE = "passed", "inconclusive"

_SCRIPT = b"""
import importlib, os, sys
report = os.fdopen(os.dup(1), "w", buffering=1)
os.dup2(2, 1)
site, *modules = sys.argv[1:]
del sys.argv[1:]
sys.path.append(site)  # never before the standard library, which old backports would shadow
for module in modules:
    try:
        importlib.import_module(module)
        print("imported", file=report)
    except BaseException as error:
        print("failed", ascii(error)[:300], file=report)
os._exit(0)
"""


class Trial(NamedTuple):
    install: Install
    survey: Survey
    seconds: float
    vital: tuple[str, ...] = ()
    """Modules that must import afterwards, whether or not they did before."""

    def run(self, fixes: Sequence[Resolved]) -> str:
        """Raises if a module that imports without the loaded `fixes` would not import with them."""
        changed = [pair.path for fix in fixes for pair in fix.pairs if pair.result]
        modules = list(dict.fromkeys(["ray", *self.vital, *_modules(changed)]))
        failures = self._failures(self._contents(fixes), modules)
        shipped = [fix for fix in fixes if fix.is_shipped]
        # It is the fixes' fault if the module imports now, or would with the shipped ones alone:
        # Ray may be broken at present by an earlier version of the same fix.
        never = [module for module in failures if module not in self.vital]
        for before in ({}, self._contents(shipped)):
            never = list(self._failures(before, never))
        for module, reason in failures.items():
            if module not in never:
                raise self._refusal(fixes, shipped, module, reason)
        return INCONCLUSIVE if "ray" in failures else PASSED

    def _contents(self, fixes: Sequence[Resolved]) -> Contents:
        return as_stock_with(fixes, self.survey)

    def _refusal(
        self, fixes: Sequence[Resolved], shipped: list[Resolved], module: str, reason: str
    ) -> RaypatchError:
        suspects = [fix for fix in fixes if not fix.is_shipped] or list(fixes)
        if len(suspects) > 1 and len(shipped) < len(fixes):
            guilty = [
                f for f in suspects if self._failures(self._contents([*shipped, f]), [module])
            ]
            suspects = guilty or suspects
        names = ",".join(fix.name for fix in suspects)
        is_adapted = suspects and all(fix.row.adapted for fix in suspects)
        return (UnsupportedError if is_adapted else PatchError)(
            f"With {names or 'no fixes'}, `import {module}` fails: {reason}. Ray was not changed.",
            f"Correct the fix, or leave it out with --skip {names}. --no-trial applies it anyway.",
        )

    def _failures(self, contents: Contents, modules: Sequence[str]) -> dict[str, str]:
        failures: dict[str, str] = {}
        while modules:
            # A module may kill or hang the process. Then the rest get a new one.
            arguments = [self.install.site, *modules]
            done = run_script(self.install, contents, _SCRIPT, arguments, seconds=self.seconds)
            lines = [
                li for li in done.output.splitlines() if li.startswith(("imported", "failed "))
            ]
            lines.append("failed it " + ("hung" if done.code is None else "crashed"))
            for module, line in zip(modules, lines):
                if line.startswith("failed "):
                    failures[module] = line[len("failed ") :]
            if "ray" in failures:  # every other module needs it
                return {**dict.fromkeys(modules, failures["ray"]), **failures}
            modules = modules[len(lines) :]
        return failures


def as_stock_with(fixes: Iterable[Resolved], survey: Survey) -> Contents:
    """The contents that make this Ray stock plus exactly these loaded fixes."""
    stock = {seen.path: survey.stock(seen.path) for seen in survey.files(())}
    return {**stock, **contents_with(fixes, survey.stock)}


def _modules(paths: Iterable[str]) -> list[str]:
    parts = (name_of(path)[: -len(".py")].split("/") for path in paths if path.endswith(".py"))
    return [
        ".".join(each[:-1] if each[-1] == "__init__" else each)
        for each in parts
        if all(part.isidentifier() for part in each) and each[-1] != "__main__"
    ]
