"""Find the users of a function whose result takes another form, such as a coroutine or a pair.

Their calls still fit, and the user's command may run only some of them.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from raypatch.desk.cure.calls import called_as, callee, calls_in, may_call
from raypatch.desk.source.definitions import FUNCTIONS, function_in, nodes_in
from raypatch.desk.source.source import Place, Source
from raypatch.node.files.names import name_of


def changes_form(before: bytes, after: bytes) -> bool:
    """For two texts of a definition."""
    was, now = function_in(before), function_in(after)
    if not (was and now):
        return False
    old, new = _lengths(was), _lengths(now)
    return type(was) is not type(now) or bool(old and new and old != new) or _is_retyped(was, now)


def _is_retyped(was: ast.AST, now: ast.AST) -> bool:
    """It declares another type of result. If it returns the same, only the annotation was wrong."""
    old, new = (getattr(each, "returns", None) for each in (was, now))
    if not (old and new) or ast.dump(old) == ast.dump(new):
        return False
    return {*map(ast.dump, _results(was))} != {*map(ast.dump, _results(now))}


def _lengths(function: ast.AST) -> set[int]:
    return {len(each.elts) for each in _results(function) if isinstance(each, ast.Tuple)}


def _results(function: ast.AST) -> list[ast.expr]:
    """What it returns or yields."""
    inner = (n for n in ast.walk(function) if isinstance(n, FUNCTIONS) and n is not function)
    own = set(ast.walk(function)).difference(*map(ast.walk, inner))
    return [n.value for n in own if isinstance(n, (ast.Return, ast.Yield)) and n.value]


def used_otherwise(before: bytes, after: bytes) -> set[str]:
    """The names that both texts call, where the second returns or keeps the result in a new way."""
    old, new = (
        [node for node in nodes_in(text) if isinstance(node, (ast.Return, ast.Assign))]
        for text in (before, after)
    )
    known = set(map(ast.dump, old))
    calls = (c for each in new if ast.dump(each) not in known for c in calls_in(ast.walk(each)))
    return set(map(callee, calls)) & set(map(callee, calls_in(nodes_in(before))))


def users_of(function: Place, source: Source) -> Iterator[Place]:
    """The functions that call it. One that only returns the result counts through its own users."""
    givers = [function]
    for giver in givers:
        name = called_as(giver.name)
        for path in source.mentioning(name):
            file, module = source.read(path), source.module(path)
            for definition in module.definitions.values():
                user, text = Place(path, definition.name), module.text(definition)
                nodes = nodes_in(text) if name.encode() in text else []
                calls = [call for call in calls_in(nodes) if callee(call) == name]
                # Through names such as `get`, the chain would reach all of Ray.
                calls = [c for c in calls if giver is function or may_call(c, file, giver)]
                returned = [node.value for node in nodes if isinstance(node, ast.Return)]
                if any(call not in returned for call in calls):
                    yield user
                elif calls and user not in givers:
                    givers.append(user)


def left_behind(before: Source, after: Source, origin: Source, paths: Iterable[str]) -> list[str]:
    """The users that are as they were, though `origin` has them otherwise or not at all."""
    found = []
    for path in paths:
        old, new = before.module(path), after.module(path)
        for name in sorted(old.definitions.keys() & new.definitions.keys()):
            if changes_form(old.text(old.definitions[name]), new.text(new.definitions[name])):
                found += [
                    f"{user.name} in {name_of(user.path)} expects the old result of {name}"
                    for user in users_of(Place(path, name), after)
                    if _shape(user, before) == _shape(user, after) != _shape(user, origin)
                ]
    return found


def _shape(place: Place, source: Source) -> object:
    definition = source.definition(place)
    return definition and definition.shape
