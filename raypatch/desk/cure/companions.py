"""The changes that must be taken together with a chosen one."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from raypatch.desk.cure.calls import (
    called_as,
    callee,
    calls_in,
    effects_in,
    fits,
    is_renamed,
    may_call,
    newly_required,
)
from raypatch.desk.cure.changes import Change, Difference
from raypatch.desk.cure.results import changes_form, users_of
from raypatch.desk.source.definitions import FUNCTIONS, function_in, nodes_in, words_in
from raypatch.desk.source.source import Place


def with_companions(chosen: Iterable[Change], difference: Difference) -> Iterator[Change]:
    queue = list(chosen)
    taken = {change.new for change in queue}
    for change in queue:
        yield change
        for other in _companions(change, difference):
            if other.new not in taken:
                taken.add(other.new)
                queue.append(other)


@lru_cache(maxsize=1024)
def _companions(change: Change, difference: Difference) -> list[Change]:
    is_reshaped = changes_form(change.before, change.after)
    users = set(users_of(change.new.name, difference.new)) if is_reshaped else set()
    using = difference.in_files((user.path for user in users), users.__contains__)
    sharing = (_sharing_state, _sharing_calls, _sharing_parameters, _sharing_a_protocol, _setting)
    finders = (*sharing, _losing_state, _taking_over)
    found = (other for find in finders for other in find(change, difference))
    return [*found, *using]


def with_callees(chosen: Iterable[Change], difference: Difference) -> list[Change]:
    """And the changed functions of their own files that they now call with other arguments.

    Part of a refactor is taken with a cure only because the cure needs it. There, a call that still
    fits says little about what it means.
    """
    taken = list(chosen)
    for change in taken:
        names = _called_otherwise(change)
        places = [p for p in difference.places([change.new.path]) if called_as(p.name) in names]
        known = {each.new for each in taken}
        taken += (c for c in map(difference.at, places) if c and c.old and c.new not in known)
    return taken


def own_attribute(node: ast.AST) -> str:
    """Its name, if it is an attribute of `self` or `cls`."""
    if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in ("self", "cls"):
        return node.attr
    return ""


def attributes_read(nodes: Sequence[ast.AST]) -> set[str]:
    """From any object."""
    return {n.attr for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Load)}


def attributes_given(nodes: Sequence[ast.AST]) -> set[str]:
    """The attributes, methods and fields to which these give a value. A local variable is none."""
    members = (each for node in nodes if isinstance(node, ast.ClassDef) for each in node.body)
    targets = (t for m in members for t in getattr(m, "targets", [getattr(m, "target", m)]))
    stored = (n for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store))
    return {
        *(each.id for each in targets if isinstance(each, ast.Name)),
        *(node.attr for node in stored),
        *(node.name for node in nodes if isinstance(node, FUNCTIONS)),
    }


def _sharing_state(change: Change, difference: Difference) -> list[Change]:
    """The methods that use the same new attribute, as when one starts a thread and one stops it."""
    path, owner = change.new.path, change.new.name.rpartition(".")[0]
    used = set(filter(None, map(own_attribute, nodes_in(change.after))))
    known = words_in(difference.old.read((change.old or change.new).path) or b"")
    methods = difference.new.module(path).definitions
    state = {name for name in used - known if f"{owner}.{name}" not in methods}
    return users_of_state(Place(path, owner), state, difference)


def users_of_state(owner: Place, names: set[str], difference: Difference) -> list[Change]:
    """The changed methods of a class that use any of these attributes."""

    def shares(place: Place) -> bool:
        is_member = place.name.rpartition(".")[0] == owner.name
        return is_member and bool(names & difference.words_at(place))

    return difference.in_files([owner.path] if names else [], shares)


def _losing_state(change: Change, difference: Difference) -> Iterator[Change]:
    """The methods that used an attribute or method which it takes away, and changed or went too."""
    if not change.old:
        return
    path, owner = change.old.path, change.old.name.rpartition(".")[0]
    kept = words_in(difference.new.read(change.new.path) or b"")
    lost, module = attributes_given(nodes_in(change.before)) - kept, difference.old.module(path)
    for definition in module.definitions.values() if lost and owner else ():
        place, text = Place(path, definition.name), module.text(definition)
        if definition.owner != owner or lost.isdisjoint(map(own_attribute, nodes_in(text))):
            continue
        if difference.new.definition(now := place._replace(path=change.new.path)):
            yield from filter(None, [difference.at(now)])
        elif difference.old.mentioning(definition.short_name) == [path]:
            yield Change(now, place, text, b"", is_function=False)


def _taking_over(change: Change, difference: Difference) -> Iterator[Change]:
    """The functions that begin to make a call which it stops making, or makes in fewer cases."""
    now = effects_in(change.after)
    for name, call in effects_in(change.before).items():
        is_kept = name in now and now[name].col_offset <= call.col_offset
        if "_" in name and not is_kept and any(difference.new.defining(name)):
            places = difference.places(difference.new.mentioning(name))
            users = (p for p in places if name in attributes_read(nodes_in(difference.new.text(p))))
            found = filter(None, map(difference.at, users))
            yield from (each for each in found if name not in words_in(each.before))


def _setting(change: Change, difference: Difference) -> list[Change]:
    """The constructors that newly set an attribute which it newly reads from another object."""
    nodes = (n for n in nodes_in(change.after) if isinstance(n, ast.Attribute))
    names = {n.attr for n in nodes if not own_attribute(n)} - words_in(change.before)
    private = {name for name in names if name.startswith("_")}  # any other may be anyone's
    paths = {path for name in private for path in difference.new.mentioning(name)}

    def is_constructor(place: Place) -> bool:
        return place.name.endswith(".__init__") and bool(private & difference.words_at(place))

    found = difference.in_files(paths, is_constructor)
    return [each for each in found if private & (words_in(each.after) - words_in(each.before))]


def _sharing_a_protocol(change: Change, difference: Difference) -> list[Change]:
    """New special methods of one class. With `__eq__` and no `__hash__`, it could not be hashed."""
    owner = change.new.name.rpartition(".")[0]

    def is_special(place: Place) -> bool:
        is_new = not difference.old.definition(place)
        return is_new and place.name.startswith(f"{owner}.__") and place.name.endswith("__")

    return difference.in_files([change.new.path] if is_special(change.new) else [], is_special)


def _sharing_parameters(change: Change, difference: Difference) -> list[Change]:
    """Those of its file that gain the name of a parameter which it now requires."""
    was, now = function_in(change.before), function_in(change.after)
    names = newly_required(was, now) if was and now else set()
    paths = [change.new.path] if names else []
    found = difference.in_files(paths, lambda place: names & difference.words_at(place))
    return [each for each in found if names - words_in(each.before)]


def _sharing_calls(change: Change, difference: Difference) -> Iterator[Change]:
    """The functions that it calls in a new way, and its old callers if they must change too."""
    for name in sorted(_called_otherwise(change) - {""}):
        paths = [p for p in difference.new.mentioning(name) if _defines(p, name, difference)]
        places = [place for place in difference.places(paths) if called_as(place.name) == name]
        called = filter(None, (difference.at(p) for p in places if _calls(change, p, difference)))
        yield from (each for each in called if _must_match(change, each))
    if change.old and change.is_function and _refuses_old_calls(change):
        own = called_as(change.new.name)
        paths = difference.new.mentioning(own)
        callers = difference.in_files(paths, lambda place: own in difference.words_at(place))
        callers = [c for c in callers if _calls(c, change.new, difference)]
        yield from (c for c in callers if own in words_in(c.before) and _must_match(c, change))


def _calls(change: Change, place: Place, difference: Difference) -> bool:
    file, name = difference.new.read(change.new.path), called_as(place.name)
    calls = (call for call in calls_in(nodes_in(change.after)) if callee(call) == name)
    return any(may_call(call, file, place) for call in calls)


@lru_cache(maxsize=None)
def _defines(path: str, name: str, difference: Difference) -> bool:
    """Whether its headings of that name differ, which is quicker to tell than to parse it."""
    word = re.escape(name.encode())
    old, new = (source.read(path) or b"" for source in (difference.old, difference.new))
    if old == new or re.search(rb"class %s\b" % word, new):
        return old != new
    heading = re.compile(rb"(?ms)def %s\(.*?:$" % word)
    return heading.findall(old) != heading.findall(new)


@lru_cache(maxsize=1024)
def _new_calls(change: Change) -> list[ast.Call]:
    """A call in a form that was there before needs no change to what it calls."""
    known = set(map(_form, calls_in(nodes_in(change.before))))
    return [call for call in calls_in(nodes_in(change.after)) if _form(call) not in known]


def _form(call: ast.Call) -> object:
    return callee(call), len(call.args), frozenset(each.arg for each in call.keywords)


def _refuses_old_calls(change: Change) -> bool:
    """Whether it has lost a parameter, or requires more of them."""
    was, now = function_in(change.before), function_in(change.after)
    if not (was and now):
        return False
    return not _names(was.args) <= _names(now.args) or _required(now.args) > _required(was.args)


def _names(given: ast.arguments) -> set[str]:
    return {each.arg for each in ast.iter_child_nodes(given) if isinstance(each, ast.arg)}


def _required(given: ast.arguments) -> int:
    return len(given.posonlyargs + given.args) - len(given.defaults) + given.kw_defaults.count(None)


@lru_cache(maxsize=1024)
def _called_otherwise(change: Change) -> set[str]:
    """The names that it calls anew, or with other arguments."""
    known = set(map(ast.dump, calls_in(nodes_in(change.before))))
    return {callee(c) for c in calls_in(nodes_in(change.after)) if ast.dump(c) not in known}


def _must_match(caller: Change, called: Change) -> bool:
    """A call changed with the function, and one version of it does not fit the other's."""
    name = called_as(called.new.name)
    if name.encode() not in caller.after:
        return False
    was, now = function_in(called.before), function_in(called.after)
    if not (was and now):
        return False
    if is_renamed(was, now) and name in _called_otherwise(caller):
        return True
    undone = caller._replace(before=caller.after, after=caller.before)
    return any(
        callee(call) == name and fits(call, own) and not fits(call, other)
        for side, own, other in ((undone, was, now), (caller, now, was))
        for call in _new_calls(side)
    )
