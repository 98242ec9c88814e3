"""The changes that must be taken together with a chosen one."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from raypatch.desk.cure.calls import (
    called_as,
    callee,
    calls_in,
    calls_lost,
    effects_in,
    fits,
    is_renamed,
    may_call,
    newly_required,
)
from raypatch.desk.cure.changes import Change, Difference
from raypatch.desk.cure.results import changes_form, used_otherwise, users_of
from raypatch.desk.cure.state import attributes_read, tied_by_state
from raypatch.desk.source.definitions import (
    function_in,
    nodes_in,
    variables_in,
    words_in,
)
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
    users = set(users_of(change.new, difference.new)) if is_reshaped else set()
    using = difference.in_files((user.path for user in users), users.__contains__)
    sharing = sharing_calls, _sharing_parameters, _sharing_a_result, _sharing_a_protocol
    finders = tied_by_state, *sharing, _taking_over, _raising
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


def _taking_over(change: Change, difference: Difference) -> Iterator[Change]:
    """The functions that begin to make a call which it stops making, or makes in fewer cases."""
    library = re.sub(r"(?<=/).*|^[^/]*$", "", change.new.path)  # such as data/, or else all
    was, now = effects_in(change.before), effects_in(change.after)
    names = {name for name in was.keys() & now if was[name].col_offset < now[name].col_offset}
    for name in sorted(names | calls_lost(change.before, change.after, difference.old)):
        if "_" in name and any(difference.new.defining(name)):
            found = map(difference.at, _using(name, difference, library))
            yield from (each for each in found if each and name not in _names_in(each.before))


def _raising(change: Change, difference: Difference) -> Iterator[Change]:
    """The changes that raise a new error which it catches, themselves or through a new helper."""
    handlers = (
        n.type for n in nodes_in(change.after) if isinstance(n, ast.ExceptHandler) and n.type
    )
    caught = {getattr(node, "id", "") for each in handlers for node in ast.walk(each)}
    caught -= {"", *words_in(change.before)}
    for name in sorted(n for n in caught if any(difference.new.defining(n))):
        for place in () if difference.old.mentioning(name) else _using(name, difference):
            is_helper = not difference.old.mentioning(called_as(place.name))
            users = _using(called_as(place.name), difference) if is_helper else []
            yield from filter(None, map(difference.at, [place, *users]))


def _using(name: str, difference: Difference, folder: str = "") -> list[Place]:
    """The new and the changed definitions whose code has this name."""
    places = difference.places(p for p in difference.new.mentioning(name) if p.startswith(folder))
    near = (place for place in places if name in difference.words_at(place))
    return [place for place in near if name in _names_in(difference.new.text(place))]


def _names_in(text: bytes) -> set[str]:
    """The variables and attributes that its code reads."""
    return variables_in(text, ast.Load) | attributes_read(nodes_in(text))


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


def sharing_calls(change: Change, difference: Difference) -> Iterator[Change]:
    """The functions that it calls in a new way, and its old callers if they must change too."""
    change = _naming_its_base(change, difference)
    called = _with_new_headings(_called_otherwise(change), change, difference)
    yield from (each for each in called if _must_match(change, each))
    if change.old and change.is_function and _refuses_old_calls(change):
        own = called_as(change.new.name)
        paths = difference.new.mentioning(own)
        callers = difference.in_files(paths, lambda place: own in difference.words_at(place))
        callers = [c for c in callers if _calls(c, change.new, difference)]
        yield from (c for c in callers if own in words_in(c.before) and _must_match(c, change))


def _sharing_a_result(change: Change, difference: Difference) -> list[Change]:
    """The functions whose result takes another form, where it uses that result in a new way."""
    called = _with_new_headings(used_otherwise(change.before, change.after), change, difference)
    return [each for each in called if changes_form(each.before, each.after)]


def _with_new_headings(names: set[str], caller: Change, difference: Difference) -> Iterator[Change]:
    """The changed definitions that it calls by these names."""
    for name in sorted(names - {""}):
        paths = [p for p in difference.new.mentioning(name) if _defines(p, name, difference)]
        places = [place for place in difference.places(paths) if called_as(place.name) == name]
        yield from filter(None, (difference.at(p) for p in places if _calls(caller, p, difference)))


def _naming_its_base(change: Change, difference: Difference) -> Change:
    """`super().__init__()` is given as a call of the first base class."""
    owner = difference.new.definition(change.new._replace(name=change.new.name.rpartition(".")[0]))
    bases = getattr(owner and owner.node, "bases", None)
    name = getattr(bases[0], "id", "").encode() if bases else b""
    if not name:
        return change
    before, after = (t.replace(b"super().__init__", name) for t in (change.before, change.after))
    return change._replace(before=before, after=after)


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
