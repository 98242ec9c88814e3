"""Render a plan: the content of every file, computed and verified before anything is written."""

from __future__ import annotations

from collections.abc import Mapping

from raypatch.errors import PatchError
from raypatch.node.catalog.model import Contents
from raypatch.node.catalog.pairs import combined_result, render_pairs
from raypatch.node.change.plan import Plan
from raypatch.node.diffs.engines import Renderer
from raypatch.node.files.names import name_of
from raypatch.node.target.interpreter import Interpreter


def render_plan(plan: Plan, renderer: Renderer | None, interpreter: Interpreter) -> Contents:
    """With no `renderer`, the pairs are proven and combined, but no engine runs."""
    # Compiling is the slowest step, and the tests compile every mix of built-in fixes.
    proven = {fix.name for fix in plan.fixes if fix.is_shipped}
    changing = [target for target in plan.targets if not target.in_place]
    pairs = [pair for target in changing for pair in target.pairs.values()]
    stock = {seen.path: seen.stock_bytes for seen, _, _ in changing}
    contents = {**{seen.path: seen.content for seen, _, _ in plan.targets}, **stock}
    contents.update(zip((pair.path for pair in pairs), render_pairs(pairs, stock.get, renderer)))
    unproven = {}
    for seen, by_fix, _ in changing:
        path = seen.path
        if len(by_fix) > 1:  # each has passed its own hash, and now their edits are combined
            contents[path] = combined_result(by_fix, stock[path])
        if not proven.issuperset(by_fix):
            unproven[path] = (stock[path], contents[path], " with ".join(by_fix))
    check_compiles(unproven, interpreter)
    return contents


def check_compiles(
    changes: Mapping[str, tuple[bytes | None, bytes | None, str]], interpreter: Interpreter
) -> None:
    """`changes` has each path's stock content, its new content, and what made that."""
    paths = [path for path in changes if path.endswith(".py")]
    outcomes = interpreter.compile([(changes[p][1] or b"", name_of(p), 0, 0, 0) for p in paths])
    for path, outcome in zip(paths, outcomes):
        stock, _, cause = changes[path]
        # A file that was not valid Python before, such as a template, need not compile now.
        if isinstance(outcome, str) and _compiles(stock or b"", interpreter):
            message = f"{outcome}. The result of {cause} does not compile on {interpreter.tag}."
            raise PatchError(message, "Correct the fix, or leave it out with --skip.")


def _compiles(source: bytes, interpreter: Interpreter) -> bool:
    return isinstance(interpreter.compile([(source, "stock", 0, 0, 0)])[0], bytes)
