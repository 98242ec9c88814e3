"""The parts of one definition's change that can be tried without the rest."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from raypatch.desk.diffs.compare import compare
from raypatch.desk.source.definitions import has_same_code, nodes_in, variables_in, words_in
from raypatch.node.diffs.model import Edit, splice, split_lines


def parts_of(before: bytes, after: bytes) -> list[frozenset[Edit]]:
    """Each hunk that changes code, with those that it needs. So parts may overlap."""
    lines = split_lines(before)
    groups = _parsing(lines, compare(lines, split_lines(after)))
    come = variables_in(after, ast.Store) - words_in(before)
    gone = variables_in(before, ast.Store) - words_in(after)
    new = {g: come & _words(line for e in g for line in e.new) for g in groups}
    old = {g: gone & _words(line for e in g for line in e.old) for g in groups}

    def needs(one: frozenset[Edit], other: frozenset[Edit]) -> bool:
        """A variable is set before it is read. So what reads a new one needs earlier hunks, and
        what takes an old one away needs later ones."""
        names = new if min(other) < min(one) else old
        return bool(names[one] & names[other])

    found = []
    for group in groups:
        taken = [group]
        for each in taken:
            taken += [other for other in groups if other not in taken and needs(each, other)]
        if not has_same_code(before, splice(lines, sorted(group))):
            found.append(frozenset().union(*taken))
    return found


def _parsing(lines: list[bytes], hunks: Iterable[Edit]) -> list[frozenset[Edit]]:
    """A hunk that opens a bracket or a block goes with the next ones, until that is closed."""
    found, group = [], []
    for hunk in hunks:
        group.append(hunk)
        if nodes_in(splice(lines, group)):
            found.append(frozenset(group))
            group = []
    return [*found, frozenset(group)] if group else found


def _words(lines: Iterable[bytes]) -> frozenset[str]:
    return words_in(b"".join(lines))
