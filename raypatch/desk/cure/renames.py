"""Find the names that two versions of a function have in the same places."""

from __future__ import annotations

import ast
import re
from collections import Counter
from itertools import product

from raypatch.desk.diffs.compare import compare
from raypatch.desk.source.definitions import function_in, nodes_in, variables_in, words_in
from raypatch.node.diffs.model import split_lines

NAME = re.compile(rb"(?:self\.)?\b[A-Za-z_]\w*")


def names_replaced(one: bytes, other: bytes) -> dict[bytes, bytes]:
    """For the lines of code that differ only in a name."""
    first, second = (
        {line.strip() for line in t.splitlines() if b"#" not in line} for t in (one, other)
    )
    found: dict[bytes, bytes] = {}
    for was, now in product(sorted(first - second), sorted(second - first)):
        pairs = {(a, b) for a, b in zip(NAME.findall(was), NAME.findall(now)) if a != b}
        is_alike = NAME.sub(b"_", was) == NAME.sub(b"_", now) and len(NAME.findall(was)) > 2
        if is_alike and len(pairs) == 1:
            found.update(pairs)
    return found


def with_old_names(before: bytes, after: bytes) -> bytes:
    """`after`, in which each renamed variable has its name from `before`.

    A renaming ties all the other changes of a function to each other.
    """
    renamed, lines = _renamed(before, after), split_lines(after)
    nodes = [n for n in nodes_in(after) if isinstance(n, ast.Name) and n.id in renamed]
    for node in sorted(nodes, key=lambda each: -each.col_offset):
        line, start, end = lines[node.lineno - 1], node.col_offset, node.end_col_offset
        if line[start:end] != node.id.encode():  # as inside an f-string, before Python 3.12
            return after
        lines[node.lineno - 1] = line[:start] + renamed[node.id].encode() + line[end:]
    return b"".join(lines)


def _renamed(before: bytes, after: bytes) -> dict[str, str]:
    """The old name for each new one that most often stands in its place."""
    gone, come = _variables(before) - words_in(after), _variables(after) - words_in(before)
    pairs: Counter[tuple[str, str]] = Counter()
    for edit in compare(*(re.findall(rb"\w+", text) for text in (before, after))):
        old = [word for word in map(bytes.decode, edit.old) if word in gone]
        pairs.update(zip(old, (word for word in map(bytes.decode, edit.new) if word in come)))
    found: dict[str, str] = {}
    for (was, now), _ in pairs.most_common():
        if now not in found and was not in found.values():
            found[now] = was
    # A variable is only the same one if its old name gives back one of the old lines.
    lines = {line.strip() for line in before.decode(errors="replace").splitlines()}
    restored: set[str] = set()
    for line in after.decode(errors="replace").splitlines():
        if re.sub(r"\w+", lambda word: found.get(word[0], word[0]), line).strip() in lines:
            restored.update(words_in(line.encode()))
    return {now: was for now, was in found.items() if now in restored}


def _variables(text: bytes) -> set[str]:
    """Of a function, without the names that also stand where no variable does."""
    if not function_in(text):
        return set()
    nodes, stored = nodes_in(text), variables_in(text, ast.Store)
    declared = (n.names for n in nodes if isinstance(n, (ast.Global, ast.Nonlocal)))
    loops = (ast.walk(n.target) for n in nodes if isinstance(n, ast.comprehension))
    inner = (getattr(n, "id", "") for targets in loops for n in targets)
    return stored.difference((n.arg for n in nodes if isinstance(n, ast.arg)), inner, *declared)
