"""A fix, its rows and their pairs, and its outcome on one Ray."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Callable, Mapping, NamedTuple, Optional, Sequence  # generic on 3.8 too

from raypatch.node.catalog.releases import (
    first_after,
    in_order,
    in_span,
    is_dev_build,
    release_number,
)
from raypatch.node.files.names import name_of
from raypatch.node.files.reading import sha256

BUILTIN, PORTED, USER = "builtin", "ported", "user"
APPLIES, UPSTREAM, UNAFFECTED = "applies", "upstream", "unaffected"
UNKNOWN = "unknown"
"""Placeholder for a hash that could not be computed, because that Ray was not available."""

PROCESSES = {
    "driver": "the driver",
    "nodes": "every node",
    "head": "the head node",
    "autoscaler": "the autoscaler",
    "client": "wherever the `ray` command or a client runs",
}
THREADS = "https://github.com/ray-project/ray/issues/"

Stock = Callable[[str], Optional[bytes]]
"""Gives the stock content of a path under Ray."""

StockHash = Callable[[str], Optional[str]]
"""Gives the hash of a stock file of Ray's, or None if Ray has no such file."""

Contents = Mapping[str, Optional[bytes]]
"""What each file should hold, by its path under Ray."""


class PairFiles(NamedTuple):
    """Where a pair is stored, and the hashes that were recorded for its two files."""

    folder: str
    """The folder of fixes."""
    stem: str
    """The full path of either file, without its extension."""
    patch: str
    diff: str


class Pair(NamedTuple):
    """One fix's change to one file. `stock` is None for a new file, `result` for a deleted one."""

    path: str
    stock: str | None
    result: str | None
    files: PairFiles | None = None
    """Set until the pair is loaded from a folder."""
    diff: bytes = b""
    """The unified diff."""
    patch: bytes | None = None
    """The normal diff. Where there is none, it follows from the unified one."""
    lines: tuple[int, ...] = ()
    """The line of each hunk in this stock file. Loading moves the stored hunks there."""
    label: str = ""
    """The stem of the files that it was loaded from, for messages."""

    def has_hashes_of(self, files: PairFiles) -> bool:
        return (sha256(self.patch or b""), sha256(self.diff)) == (files.patch, files.diff)

    def source(self, kind: str) -> str:
        """Where its "patch" or its "diff" is."""
        stem = self.files.stem if self.files else self.label
        return f"{stem}.{kind}" if stem else f"the stored {kind} of {name_of(self.path)}"


class Row(NamedTuple):
    """What a fix does to any Ray whose files have these hashes."""

    releases: tuple[str, ...]
    """The releases in which these hashes were seen."""
    outcome: str
    stock: Mapping[str, str | None]
    """The stock hash of every file that the fix touches in any release."""
    pairs: tuple[Pair, ...] = ()
    witness: Mapping[str, str | None] = {}
    """Further files' hashes, where the touched files alone do not tell the outcome."""
    relies_on: tuple[str, ...] = ()
    """The files in which this Ray had part of the fix already."""
    checked: str = ""
    """If the fix's check decided the outcome, a hash of that check."""
    ported: bool = False
    """A user added this row to a fix that lives elsewhere, such as a built-in one."""
    adapted: bool = False
    """`apply --adapt` made this row on a node."""

    @property
    def hashes(self) -> dict[str, str | None]:
        return {**self.stock, **self.witness}

    @property
    def is_declared(self) -> bool:
        """The outcome comes from a declaration about a release number, not from hashes."""
        return not self.checked and all(found == UNKNOWN for found in self.hashes.values())

    @property
    def is_upstream_by_hunks_alone(self) -> bool:
        """It is upstream only because this Ray had the fix's hunks already."""
        return not (self.pairs or self.checked or self.is_declared)

    @property
    def is_complete(self) -> bool:
        return bool(self.hashes) and UNKNOWN not in self.hashes.values()

    @property
    def is_outdated(self) -> bool:
        """A pair that it shares was edited since, so `port` must work out its result again."""
        return any(pair.result == UNKNOWN for pair in self.pairs)

    @property
    def results(self) -> dict[str, str | None]:
        return {pair.path: pair.result for pair in self.pairs}

    def describes(self, release: str, stock: StockHash) -> bool:
        """A row with an unknown hash describes only the releases that it lists."""
        matches = all(found in (UNKNOWN, stock(path)) for path, found in self.hashes.items())
        return matches and (self.is_complete or release in self.releases)


class LazyRows(Sequence[Row]):
    """Reads a fix's rows when they are first used. Most runs use those of only a few fixes."""

    def __init__(
        self,
        read: Callable[[], Sequence[Row]],
        read_some: Callable[[str, StockHash], Sequence[Row]] | None = None,
    ) -> None:
        """`read_some` gives fewer rows, with the one for a Ray among them, and so saves time."""
        self._read, self._read_some = read, read_some

    def candidates(self, release: str, stock: StockHash) -> Sequence[Row]:
        is_unread = "_rows" not in vars(self)
        return self._read_some(release, stock) if self._read_some and is_unread else self._rows

    @cached_property
    def _rows(self) -> Sequence[Row]:
        return self._read()

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows)

    def __getitem__(self, index: Any) -> Any:
        return self._rows[index]


class CheckNeeds(NamedTuple):
    """The environment in which a fix's check can decide a row."""

    python: str = ""
    extras: tuple[str, ...] = ("default",)
    packages: tuple[str, ...] = ()
    fixes: tuple[str, ...] = ()
    preload: tuple[str, ...] = ()
    """Modules that may be imported before the check starts, by a process that it is forked from."""
    absent: tuple[tuple[str, str], ...] = ()
    """Spans of releases that lack the code which the check examines, and why that is a cure."""
    unnoticed: tuple[tuple[str, str], ...] = ()
    """A path, or text in a hunk, whose loss the check cannot notice, and why."""
    starts_cluster: bool = False
    """Then only `port`, and a `doctor` that names the fix, run it."""
    stands_in_for: tuple[str, ...] = ()
    """Requirements of which the check makes a stand-in. With none installed, nothing is wrong."""


class Symptom(NamedTuple):
    text: str
    """Plain text from the error or the log."""
    file: str = ""
    """The path of Ray's file in the traceback."""


class Required(NamedTuple):
    """A package that must be installed beside Ray."""

    package: str
    """Its name, with any limits on its version."""
    only: str = ""
    """If not every release needs it, the span of those that do."""


class Fix(NamedTuple):
    name: str
    reason: str
    link: str = ""
    optional: bool = False
    groups: tuple[str, ...] = ()
    advisories: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    """If declared, the spans of releases that the fix is for."""
    upstream_from: str = ""
    """If declared, the release from which Ray has the fix itself."""
    check_needs: CheckNeeds = CheckNeeds()
    origin: str = USER
    check: str = ""
    """The path of its check.py, if it has one."""
    rows: Sequence[Row] = ()
    caveats: tuple[str, ...] = ()
    symptoms: tuple[Symptom, ...] = ()
    threads: tuple[int, ...] = ()
    """The numbers of Ray's issues and pull requests."""
    requires: tuple[Required, ...] = ()
    removes: tuple[str, ...] = ()
    """The paths of the folders that it removes whole."""
    needs: tuple[str, ...] = ()
    """The names of the fixes that are selected with it."""
    switch: str = ""
    """If it can refuse something that worked, the setting that allows that again."""
    patch_on: tuple[str, ...] = ()
    """The keys of PROCESSES that must have it for it to work."""

    @property
    def cautions(self) -> tuple[str, ...]:
        """What a user reads before applying it: where it must be, and then its caveats."""
        where = " and ".join(PROCESSES[each] for each in self.patch_on)
        return (f"Patch {where}.", *self.caveats) if where else self.caveats

    @property
    def is_only_pairs(self) -> bool:
        return not (self.requires or self.removes)

    @property
    def address(self) -> str:
        """Where to read more."""
        return self.link or (f"{THREADS}{self.threads[0]}" if self.threads else "")

    @property
    def paths(self) -> list[str]:
        """Every file that it touches in any release."""
        return sorted({path for row in self.rows for path in row.stock})

    @property
    def releases(self) -> list[str]:
        return in_order(release for row in self.rows for release in row.releases)

    @property
    def cured_in(self) -> str | None:
        """The first release from which on none is known to need it."""
        needing = {release for row in self.rows if row.pairs for release in row.releases}
        known = [*self.releases, *filter(None, [self.upstream_from])]
        return first_after(needing, known) or self.upstream_from or None

    @property
    def version(self) -> str:
        """A hash that changes whenever its pairs do."""
        return sha256(ascii(sorted({ascii(row.results) for row in self.rows})).encode())[:12]

    def absence_needs_a_decision(self, release: str) -> bool:
        """Code that has gone since an affected release may only have a new name."""
        affected = {each for row in self.rows if row.pairs for each in row.releases}
        earlier = [each for each in self.releases if release_number(each) < release_number(release)]
        is_decided = any(in_span(release, span) for span, _ in self.check_needs.absent)
        return bool(earlier) and earlier[-1] in affected and not is_decided

    def with_row(self, row: Row) -> Fix:
        return self._replace(rows=(row,))

    def required_on(self, release: str) -> list[str]:
        """A dev build may be any release, and so needs every package."""
        return [
            package
            for package, only in self.requires
            if not only or in_span(release, only) or is_dev_build(release)
        ]

    def resolve(self, release: str, stock: StockHash) -> Resolved | None:
        """Look this Ray up. None means that the fix has no row for it."""
        row = self.row_for(release, stock)
        if self.only and not any(in_span(release, span) for span in self.only):
            # A dev build may be any release, so a limit does not say that it is unaffected.
            if not is_dev_build(release):
                row = Row((release,), UNAFFECTED, {})
        elif row is None and self.upstream_from and in_span(release, self.upstream_from + ".."):
            row = Row((release,), UPSTREAM, {})
        return Resolved(self, row) if row and not row.is_outdated else None

    def row_for(self, release: str, stock: StockHash) -> Row | None:
        known = (
            self.rows.candidates(release, stock) if isinstance(self.rows, LazyRows) else self.rows
        )
        rows = [row for row in known if row.describes(release, stock)]
        return min(rows, key=lambda r: (r.is_declared, release not in r.releases), default=None)


class Resolved(NamedTuple):
    """A fix, with its row for one Ray."""

    fix: Fix
    row: Row

    @property
    def name(self) -> str:
        return self.fix.name

    @property
    def pairs(self) -> tuple[Pair, ...]:
        return self.row.pairs

    @property
    def origin(self) -> str:
        return PORTED if self.row.ported else self.fix.origin

    @property
    def is_shipped(self) -> bool:
        """These very pairs come with raypatch, whose tests have compiled and run them."""
        return self.origin == BUILTIN and not self.row.adapted

    @property
    def is_declared_upstream(self) -> bool:
        """Only a declaration says that this Ray has the fix."""
        return self.row.is_declared and self.row.outcome == UPSTREAM

    def with_pairs(self, pairs: Iterable[Pair]) -> Resolved:
        return self._replace(row=self.row._replace(pairs=tuple(pairs)))


def pairs_by_path(fixes: Iterable[Resolved]) -> dict[str, dict[str, Pair]]:
    """For each file, the pairs that change it, by the name of their fix."""
    found: dict[str, dict[str, Pair]] = {}
    for fix in fixes:
        for pair in fix.pairs:
            found.setdefault(pair.path, {})[fix.name] = pair
    return found


def widened(rows: Sequence[Row], paths: Iterable[str] = ()) -> list[Row]:
    """The rows, each with a hash for every file that any of them has: unknown, if need be."""
    every = {*paths, *(path for row in rows for path in row.stock)}
    unknown = dict.fromkeys(sorted(every), UNKNOWN)
    return [row._replace(stock={**unknown, **row.stock}) for row in rows]


Hashes = Mapping[str, str]
"""The stock hash of every file of one Ray, by its path."""
