"""Carry a cure towards the installed Ray, through the releases that lie between."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from raypatch.desk.cure.changes import Change, Difference
from raypatch.desk.cure.graft import graft
from raypatch.desk.cure.locate import locate
from raypatch.desk.cure.mergers import EXACT_MERGERS
from raypatch.desk.cure.releases import Releases
from raypatch.desk.cure.runner import Runner
from raypatch.desk.cure.search import nearest
from raypatch.desk.cure.soundness import flaws_of
from raypatch.desk.source.source import Source


class NearerPassError(Exception):
    """A release between passes as it is: Ray cured the bug twice, and bisection met the second."""

    def __init__(self, release: str) -> None:
        self.release = release


class Route(NamedTuple):
    ray: Source
    releases: Releases
    numbers: Sequence[str]
    """From the release next to this Ray, on to the one that passes or beyond."""
    runner: Runner
    clues: bytes

    def nearer(
        self, found: Sequence[Change], difference: Difference
    ) -> tuple[Difference, list[Change]] | None:
        """The cure as a change to a nearer release, with what it needs of the one after that.

        A port fails because some release between has changed the same lines, moved them, or
        brought something else that the cure needs. Bisection finds that release.
        """
        if difference.old is self.ray:
            return None
        cured: dict[str, tuple[Source, Source]] = {}

        def passes(release: str) -> bool | None:
            if not (source := self.releases.get(release)):
                return None
            for merger in EXACT_MERGERS:
                contents, _, _, problems, _ = graft(found, difference, source, merger)
                if not (problems or flaws_of(contents, source, difference.new)):
                    cured[release] = source, source.changed(contents)
                    what = f"Ray {release} with the port"
                    return bool(self.runner.passes(cured[release][1], what))
            return False

        self.runner.say("It does not port at once. Searching the releases between, with more runs.")
        last = self.numbers.index(difference.old.release)
        if not (pair := nearest(self.numbers[: last + 1], passes)):
            return None
        failing = (pair[0] and self.releases.get(pair[0])) or self.ray
        if verdict := self.runner.passes(failing, f"Ray {failing.release}"):
            raise NearerPassError(failing.release)
        if verdict is None:
            return None
        stock, passing = cured[pair[1]]
        self.runner.say(f"The port works on Ray {passing.release}, and not on {failing.release}.")
        ported = Difference(stock, passing).places(passing.contents)
        nearer, needed = locate(failing, passing, self.runner, self.clues, ported)
        return (nearer, needed) if needed else None
