"""Render a plan: the content of every file, computed and verified before anything is written."""

from __future__ import annotations

from typing import Mapping, Optional

from raypatch.diffs.engines import Renderer
from raypatch.diffs.model import splice, split_lines
from raypatch.errors import PatchError
from raypatch.fixes.model import BUILTIN, Pair
from raypatch.fixes.pairs import combined_edits, render_pair
from raypatch.install.interpreter import Interpreter
from raypatch.install.plan import Plan

Contents = Mapping[str, Optional[bytes]]
"""By path under Ray."""


def render_plan(plan: Plan, renderer: Renderer, interpreter: Interpreter) -> Contents:
    # A built-in pair is known to compile on every Python, and compiling is the dearest step.
    proven = [{fix.name} for fix in plan.fixes if fix.origin == BUILTIN]
    contents = {}
    unproven = {}
    for seen, pairs, in_place in plan.targets:
        contents[seen.path] = seen.content if in_place else _render(pairs, seen.original, renderer)
        if pairs and not in_place and set(pairs) not in proven:
            unproven[seen.path] = (seen.original, contents[seen.path], " with ".join(pairs))
    check_compiles(unproven, interpreter)
    return contents


def check_compiles(
    changes: Mapping[str, tuple[bytes | None, bytes | None, str]], interpreter: Interpreter
) -> None:
    """`changes` has each path's stock content, its new content, and what made that."""
    paths = [path for path in changes if path.endswith(".py")]
    outcomes = interpreter.compile([(changes[p][1] or b"", "ray/" + p, 0, 0, 0) for p in paths])
    for path, outcome in zip(paths, outcomes):
        stock, _, cause = changes[path]
        # A file that was no Python to begin with, such as a template, is none the worse.
        if isinstance(outcome, str) and _compiles(stock or b"", interpreter):
            raise PatchError(
                f"{outcome}. The result of {cause} does not compile on {interpreter.tag}.",
                "Correct the fix, or leave it out with --skip.",
            )


def _compiles(source: bytes, interpreter: Interpreter) -> bool:
    return isinstance(interpreter.compile([(source, "stock", 0, 0, 0)])[0], bytes)


def _render(pairs: Mapping[str, Pair], stock: bytes | None, renderer: Renderer) -> bytes | None:
    results = [render_pair(pair, stock, renderer) for pair in pairs.values()]
    if len(results) > 1:
        return splice(split_lines(stock), combined_edits(pairs))
    return results[0] if results else stock
