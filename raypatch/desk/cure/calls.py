"""Find the calls whose arguments no longer fit, after a change to a caller or to a signature."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator

from raypatch.desk.source.definitions import FUNCTIONS, Definition, nodes_in, words_in
from raypatch.desk.source.source import Place, Source
from raypatch.node.files.names import name_of

_LOGGING = re.compile(r"(?i)'\w*(logger|logging|warnings|print)'")
_METHOD_CALL = Place("actor.py", "ActorMethod._remote")
_OF_THE_BASE = ast.dump(ast.parse("super().__init__", mode="eval").body)


def callee(call: ast.Call) -> str:
    """Its last name. `actor.method.remote()` calls the method."""
    function = call.func
    if isinstance(function, ast.Attribute) and function.attr == "remote":
        function = function.value
    return _last_name(function)


def _last_name(node: ast.AST) -> str:
    return str(getattr(node, "attr", getattr(node, "id", "")))


def may_call(call: ast.Call, file: bytes | None, place: Place) -> bool:
    """Whether a call in this file may be one of this definition, which has the name that it calls.

    A name of one word, such as `append` or `view`, may be any library's. Then the file must name
    the method's class, or the call must name the function's module.
    """
    owner, _, name = place.name.rpartition(".")
    if not isinstance(call.func, ast.Attribute):
        return not owner or name == "__init__"
    receiver = _last_name(call.func.value)
    if "_" in name or not name.islower() or receiver in ("self", "cls", name):
        return True
    modules = ["ray", *place.path[: -len(".py")].split("/")]
    return owner.rpartition(".")[2] in words_in(file or b"") if owner else receiver in modules


def called_as(name: str) -> str:
    """For a definition's name, such as Class.method. Calling a class runs its __init__."""
    *owners, last = name.split(".")
    return owners[-1] if last == "__init__" and owners else last


def calls_in(nodes: Iterable[ast.AST]) -> list[ast.Call]:
    return [node for node in nodes if isinstance(node, ast.Call)]


def effects_in(text: bytes) -> dict[str, ast.Call]:
    """The calls that are statements of their own, by the name that they call. Logging is none."""
    values = (node.value for node in nodes_in(text) if isinstance(node, ast.Expr))
    calls = calls_in(each.value if isinstance(each, ast.Await) else each for each in values)
    return {callee(call): call for call in calls if not _LOGGING.search(ast.dump(call.func))}


def calls_lost(before: bytes, after: bytes, source: Source) -> set[str]:
    """The names of what the first text has done and the second never has: a call that is a
    statement of its own, or one of a function of this Ray."""
    lost = {callee(call) for call in calls_in(nodes_in(before))} - words_in(after)
    own = {name for name in lost if "_" in name and any(source.defining(name))}
    return own | lost & effects_in(before).keys()


def fits(call: ast.Call, function: ast.AST) -> bool:
    """True if that cannot be told, as for a call with *arguments."""
    keywords = {keyword.arg for keyword in call.keywords}
    is_open = None in keywords or any(isinstance(each, ast.Starred) for each in call.args)
    if is_open or not isinstance(function, FUNCTIONS):
        return True
    given = function.args
    names = [each.arg for each in [*given.posonlyargs, *given.args]]
    names = names[1:] if names[:1] in (["self"], ["cls"]) else names
    required = set(names[len(call.args) : len(names) - len(given.defaults)])
    required.update(a.arg for a, default in zip(given.kwonlyargs, given.kw_defaults) if not default)
    allowed = {*names[len(call.args) :], *(each.arg for each in given.kwonlyargs)}
    has_room = len(call.args) <= len(names) or bool(given.vararg)
    return has_room and required <= keywords and (keywords <= allowed or bool(given.kwarg))


def misfits(before: Source, after: Source, origin: Source, paths: Iterable[str]) -> Iterator[str]:
    """`after` is `before` with code from `origin` in these files."""
    for path in paths:
        old, new = before.module(path), after.module(path)
        known = {ast.dump(call) for call in _calls(before, path)}
        for call in (each for each in _calls(after, path) if ast.dump(each) not in known):
            if meant := _fitting(origin, call, after.read(path)):
                found = list(_functions(after, call, after.read(path)))
                fitting = (each.node for each in found if fits(call, each.node))
                if found and all(is_renamed(own, other) for own in fitting for other in meant):
                    yield _misfit(path, call)
            if _has_a_later_option(call, after, origin):
                yield _misfit(path, call)
        for name in old.definitions.keys() & new.definitions.keys():
            was, now = old.definitions[name].node, new.definitions[name].node
            if _signature(was) != _signature(now):
                yield from _broken_callers(after, Place(path, name), was, now)
                gained = newly_required(was, now)
                if gained and not _is_given(gained, Place(path, name), before, after):
                    yield f"nothing gives {name} in {name_of(path)} its new {min(gained)}"


def _has_a_later_option(call: ast.Call, ray: Source, origin: Source) -> bool:
    """`actor.method.options()` takes any keyword, and passes it on to a function that does not."""
    if callee(call) != "options" or not isinstance(
        getattr(call.func, "value", None), ast.Attribute
    ):
        return False
    own, later = (
        {node.arg for node in nodes_in(each.text(_METHOD_CALL)) if isinstance(node, ast.arg)}
        for each in (ray, origin)
    )
    return any(keyword.arg in later - own for keyword in call.keywords)


def is_renamed(was: ast.AST, now: ast.AST) -> bool:
    """Whether a parameter has another name, and so perhaps another meaning, though calls fit."""
    if not (isinstance(was, FUNCTIONS) and isinstance(now, FUNCTIONS)):
        return False
    old, new = ([each.arg for each in function.args.args] for function in (was, now))
    return any(first not in new and second not in old for first, second in zip(old, new))


def newly_required(was: ast.AST, now: ast.AST) -> set[str]:
    """The new parameters of a function that takes more of them by position."""
    if not (isinstance(was, FUNCTIONS) and isinstance(now, FUNCTIONS)):
        return set()
    old, new = ([each.arg for each in function.args.args] for function in (was, now))
    required = new[: len(new) - len(now.args.defaults)]
    return {*required} - {*old} if len(required) > len(old) - len(was.args.defaults) else set()


def _is_given(names: set[str], place: Place, before: Source, after: Source) -> bool:
    """Whether another changed definition calls it or has those names.

    A function may be called through a list of arguments, and then no call shows a misfit.
    """
    wanted = {called_as(place.name), *names}
    for path in after.contents:
        old, new = before.module(path), after.module(path)
        for name, definition in new.definitions.items():
            text, was = new.text(definition), old.definitions.get(name)
            is_changed = not was or old.text(was) != text
            if is_changed and Place(path, name) != place and wanted & words_in(text):
                return True
    return False


def _broken_callers(source: Source, place: Place, was: ast.AST, now: ast.AST) -> Iterator[str]:
    name = called_as(place.name)
    for path in source.mentioning(name):
        file = source.read(path)
        for call in _calls(source, path):
            is_its = callee(call) == name and may_call(call, file, place)
            is_broken = is_its and fits(call, was) and not fits(call, now)
            if is_broken and (path == place.path or not _fitting(source, call, file)):
                yield _misfit(path, call)


def _calls(source: Source, path: str) -> list[ast.Call]:
    """`super().__init__()` is given as a call of the first base class."""
    module = source.module(path)
    classes = [d.node for d in module.definitions.values() if isinstance(d.node, ast.ClassDef)]
    found = calls_in(ast.walk(module.tree)) if module.tree else []
    for call in (each for each in found if callee(each) == "__init__"):
        around = (c for c in classes if c.lineno <= call.lineno <= (c.end_lineno or 0))
        bases = [each.bases[0] for each in around if each.bases]
        if bases and ast.dump(call.func) == _OF_THE_BASE:
            found.append(ast.copy_location(ast.Call(bases[-1], call.args, call.keywords), call))
    return [call for call in found if callee(call) != "__init__"]


def _fitting(source: Source, call: ast.Call, file: bytes | None) -> list[ast.AST]:
    return [each.node for each in _functions(source, call, file) if fits(call, each.node)]


def _functions(source: Source, call: ast.Call, file: bytes | None) -> Iterator[Definition]:
    """Those that it may call."""
    places = source.named(callee(call)) if callee(call) else ()
    for place in (each for each in places if may_call(call, file, each)):
        definition = source.module(place.path).definitions[place.name]
        if isinstance(definition.node, FUNCTIONS):
            yield definition
        elif isinstance(definition.node, ast.ClassDef):
            yield source.definition(Place(place.path, f"{place.name}.__init__")) or definition


def _signature(node: ast.AST) -> str:
    return ast.dump(node.args) if isinstance(node, FUNCTIONS) else ""


def _misfit(path: str, call: ast.Call) -> str:
    return f"the call of {callee(call)} at {name_of(path)}:{call.lineno} does not fit its function"
