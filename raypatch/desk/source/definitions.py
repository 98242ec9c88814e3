"""A Python file as its definitions: functions, classes, their members, and other statements."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from raypatch.node.diffs.model import split_lines

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
IMPORTS = (ast.Import, ast.ImportFrom)
MODULE = ""
"""The name that stands for a file's own top level."""


class Definition(NamedTuple):
    name: str
    """Such as Class.method. A second one of that name, such as a setter, ends in #2."""
    owner: str
    """The name of its class, if it is in one."""
    node: ast.stmt
    binds: frozenset[str]
    start: int
    end: int
    """Of a class, only its heading counts, since its members are definitions of their own."""

    @property
    def short_name(self) -> str:
        return self.name[len(self.owner) + bool(self.owner) :].partition("#")[0]

    @property
    def last_line(self) -> int:
        return self.node.end_lineno or self.end

    @property
    def shape(self) -> object:
        """The same for two that differ only in layout, comments, docstrings or annotations."""
        node = self.node
        if isinstance(node, ast.ClassDef):
            return _shape([*node.decorator_list, *node.bases, *node.keywords])
        return _shape(node)


class Module:
    def __init__(self, content: bytes) -> None:
        self.lines, self.tree = split_lines(content), parsed(content)
        self.definitions: dict[str, Definition] = {}
        self._add(self.tree.body if self.tree else [], "")

    def text(self, definition: Definition, *, whole: bool = False) -> bytes:
        """With no indentation of its own. `whole` takes a class's members too."""
        lines = self.lines[definition.start : definition.last_line if whole else definition.end]
        text = b"".join(lines).rstrip(b"\n") + b"\n"
        return re.sub(b"(?m)^" + b" " * definition.node.col_offset, b"", text)

    def binding(self, name: str) -> Definition | None:
        """What gives this global name its value."""
        found = (d for d in self.definitions.values() if not d.owner and name in d.binds)
        return next(found, None)

    def _add(self, body: list[ast.stmt], owner: str) -> None:
        for node in body:
            if is_docstring(node) or _is_overload(node):
                continue
            binds, start, end = list(_bound_names(node)), first_line(node), node.end_lineno or 0
            heading = self.lines[node.lineno - 1].strip().decode(errors="replace")
            short = heading if isinstance(node, IMPORTS) or not binds else binds[0]
            name = base = f"{owner}.{short}" if owner else short
            number = 1
            while name in self.definitions:
                number += 1
                name = f"{base}#{number}"
            if isinstance(node, ast.ClassDef):
                end = max(first_line(node.body[0]), node.lineno)
            self.definitions[name] = Definition(name, owner, node, frozenset(binds), start, end)
            if isinstance(node, ast.ClassDef):
                self._add(node.body, name)


@lru_cache(maxsize=512)
def module_with(content: bytes) -> Module:
    return Module(content)


def parsed(text: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return None


@lru_cache(maxsize=1024)
def nodes_in(text: bytes) -> list[ast.AST]:
    """Of a definition's text, which may be only the heading of a class."""
    tree = parsed(text) or parsed(text + b"    pass\n")
    return list(ast.walk(tree)) if tree else []


def function_in(text: bytes) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
    """None if it is the text of another kind of definition."""
    return next((node for node in nodes_in(text)[1:2] if isinstance(node, FUNCTIONS)), None)


def variables_in(text: bytes, use: type[ast.expr_context]) -> set[str]:
    """Those that are read, for ast.Load, or set, for ast.Store."""
    return {n.id for n in nodes_in(text) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}


def has_same_code(one: bytes, other: bytes) -> bool:
    """Whether two texts differ only in layout, comments, docstrings or annotations."""
    trees = parsed(one), parsed(other)
    return None not in trees and _shape(trees[0]) == _shape(trees[1])


@lru_cache(maxsize=1024)
def words_in(text: bytes) -> frozenset[str]:
    return frozenset(map(bytes.decode, set(re.findall(rb"[A-Za-z_]\w*", text))))


def indented(text: bytes, columns: int) -> bytes:
    return re.sub(rb"(?m)^(?=.)", b" " * columns, text)


def first_line(node: ast.stmt) -> int:
    """Counted from 0, and with its decorators."""
    return min(each.lineno for each in [node, *getattr(node, "decorator_list", [])]) - 1


def is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def with_first_statements(content: bytes, statements: Mapping[str, str]) -> bytes:
    """Put each statement first in the function of that name, or at the top for MODULE."""
    module = module_with(content)
    lines = list(module.lines)
    for name, statement in statements.items():
        node = module.tree if name == MODULE else module.definitions[name].node
        body = [each for each in getattr(node, "body", []) if not _must_come_first(each)]
        if body:
            at, column = first_line(body[0]), body[0].col_offset
            before, rest = lines[at][:column], lines[at][column:]
            separator = b"; " if before.strip() else b"\n" + before
            lines[at] = before + statement.encode() + separator + rest
        elif name == MODULE:
            lines.append(f"\n{statement}\n".encode())
    return b"".join(lines)


def _is_overload(node: ast.stmt) -> bool:
    """It is only for type checkers, and has the name of the function that follows it."""
    decorators = getattr(node, "decorator_list", [])
    return any(getattr(each, "attr", getattr(each, "id", "")) == "overload" for each in decorators)


def _must_come_first(node: ast.stmt) -> bool:
    return is_docstring(node) or (isinstance(node, ast.ImportFrom) and node.module == "__future__")


def _bound_names(node: ast.AST) -> Iterator[str]:
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _bound_names(child)


def _shape(node: object) -> object:
    if isinstance(node, list):
        return [_shape(each) for each in node if not is_docstring(each)]
    if isinstance(node, ast.AST):
        fields = (name for name in node._fields if name not in ("annotation", "returns"))
        return type(node), [_shape(getattr(node, name, None)) for name in fields]
    return repr(node)
