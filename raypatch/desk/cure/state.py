"""The attributes that code sets and reads, and the changes that belong together through one."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from raypatch.desk.cure.changes import Change, Difference
from raypatch.desk.source.definitions import FUNCTIONS, nodes_in, words_in
from raypatch.desk.source.source import Place, Source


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


def set_by(place: Place, source: Source) -> set[str]:
    """The attributes of its own object that this method sets."""
    nodes = (n for n in nodes_in(source.text(place)) if isinstance(n, ast.Attribute))
    return {own_attribute(node) for node in nodes if isinstance(node.ctx, ast.Store)}


def tied_by_state(change: Change, difference: Difference) -> list[Change]:
    finders = _sharing_state, _setting, _losing_state, _sharing_a_field
    return [other for find in finders for other in find(change, difference)]


def _sharing_state(change: Change, difference: Difference) -> list[Change]:
    """The methods that use the same new attribute, as when one starts a thread and one stops it.

    A new method counts as one if it sets an attribute, which the others may then rely on.
    """
    path, owner = change.new.path, change.new.name.rpartition(".")[0]
    used = set(filter(None, map(own_attribute, nodes_in(change.after))))
    known = words_in(difference.old.read((change.old or change.new).path) or b"")
    members = {name: Place(path, f"{owner}.{name}") for name in used - known}
    new = difference.new
    state = {name for name, at in members.items() if not new.definition(at) or set_by(at, new)}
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


def _sharing_a_field(change: Change, difference: Difference) -> list[Change]:
    """The functions of its file with a new line that reads a field which it computes in a new way.

    The field may now have another meaning, such as a count of hosts where it was one of groups.
    """
    nodes, path = nodes_in(change.after), change.new.path
    known = {ast.dump(node) for node in nodes_in(change.before) if isinstance(node, ast.Assign)}
    new = (n for n in nodes if isinstance(n, ast.Assign) and ast.dump(n) not in known)
    computed = {_variable(target) for node in new for target in node.targets} - {""}
    given = {n.arg for n in nodes if isinstance(n, ast.keyword) and _variable(n.value) in computed}
    members = difference.new.module(path).definitions.values() if given else ()
    fields = given & {each.short_name for each in members if isinstance(each.node, ast.AnnAssign)}
    found = difference.in_files([path] if fields else [], lambda p: fields & difference.words_at(p))
    return [each for each in found if fields & attributes_read(_on_new_lines(each))]


def _variable(node: ast.AST) -> str:
    """Its name, if it is a variable or an item of one."""
    return str(getattr(node.value if isinstance(node, ast.Subscript) else node, "id", ""))


def _on_new_lines(change: Change) -> list[ast.AST]:
    known = set(map(bytes.strip, change.before.splitlines()))
    lines = enumerate(change.after.splitlines(), 1)
    new = {number for number, line in lines if line.strip() not in known}
    return [node for node in nodes_in(change.after) if getattr(node, "lineno", 0) in new]
