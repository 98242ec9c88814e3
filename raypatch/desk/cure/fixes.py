"""Find the applied fixes that cause a failure, or the unapplied ones that cure it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress

from raypatch.desk.cure.runner import Runner
from raypatch.desk.cure.search import fewest
from raypatch.desk.source.source import Source
from raypatch.errors import PatchError
from raypatch.node.catalog.catalog import Catalog
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import Resolved
from raypatch.node.catalog.pairs import contents_with
from raypatch.node.sandbox.trial import as_stock_with
from raypatch.node.target.survey import Survey


class FixSearch:
    def __init__(self, ray: Source, survey: Survey, catalog: Catalog, runner: Runner) -> None:
        self._ray, self._survey, self._catalog, self._runner = ray, survey, catalog, runner
        self._applied = list(survey.state.fixes)

    def causing(self) -> tuple[list[str], Source] | None:
        """The fixes, and Ray without them."""
        removable = [fix for fix in self._applied if fix.pairs and fix.fix.is_only_pairs]
        compat = {fix.name for fix in self._catalog.group("compat")}
        others = [fix for fix in removable if fix.name not in compat]

        def passes(some: list[Resolved]) -> bool | None:
            return self._runner.passes(self._without(some), f"without {_named(some)}")

        # On new packages, a Ray without its compat fixes may not get as far as the failure.
        for some in ([*others, *(fix for fix in removable if fix.name in compat)], others):
            verdict = passes(some) if some else False
            if verdict:
                found = fewest(some, passes)
                return _names(self._leaving(found)), self._without(found)
            if verdict is not None:
                break
        return None

    def curing(self) -> tuple[list[str], Source] | None:
        """The fixes, and Ray with them."""
        spare = self._spare()

        def with_needs(some: list[Resolved]) -> list[Resolved]:
            names = {name for fix in some for name in (fix.name, *fix.fix.needs)}
            return [fix for fix in spare if fix.name in names]

        def passes(some: list[Resolved]) -> bool | None:
            source = self._with([*self._applied, *with_needs(some)])
            return self._runner.passes(source, f"with {_named(some)}")

        # A fix that can refuse something may hide the cure behind an error of its own.
        for some in (spare, [fix for fix in spare if not fix.fix.switch]):
            verdict = passes(some) if some else False
            if verdict:
                found = fewest(some, passes)
                return _names(found), self._with([*self._applied, *with_needs(found)])
            if verdict is not None:
                break
        return None

    def _spare(self) -> list[Resolved]:
        """The fixes that this Ray needs and lacks, and that go with those before them."""
        survey, applied = self._survey, _names(self._applied)
        lacking = [fix for name, fix in self._catalog.fixes.items() if name not in applied]
        found = (fix.resolve(survey.release, survey.stock_hash) for fix in lacking)
        spare: list[Resolved] = []
        for fix in load((f for f in found if f and f.pairs and f.fix.is_only_pairs), survey.stock):
            paths = fix.row.results.keys()
            near = [each for each in (*self._applied, *spare) if paths & each.row.results.keys()]
            with suppress(PatchError):
                contents_with([*near, fix], survey.stock)
                spare.append(fix)
        return spare

    def _leaving(self, some: Sequence[Resolved]) -> list[Resolved]:
        """A fix cannot stay without one that it needs."""
        names = set(_names(some))
        return [fix for fix in self._applied if names & {fix.name, *fix.fix.needs}]

    def _without(self, some: Sequence[Resolved]) -> Source:
        leaving = _names(self._leaving(some))
        return self._with(fix for fix in self._applied if fix.name not in leaving)

    def _with(self, fixes: Iterable[Resolved]) -> Source:
        return self._ray.changed(as_stock_with(fixes, self._survey))


def _names(fixes: Iterable[Resolved]) -> list[str]:
    return sorted(fix.name for fix in fixes)


def _named(fixes: Sequence[Resolved]) -> str:
    return fixes[0].name if len(fixes) == 1 else f"{len(fixes)} fixes"
