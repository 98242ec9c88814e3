"""Give ported code the imports, constants, helpers, members and files that its new Ray lacks."""

from __future__ import annotations

import ast
import os
import re
from importlib.util import resolve_name

from raypatch.desk.cure.calls import callee, calls_in
from raypatch.desk.cure.changes import Change, Difference
from raypatch.desk.cure.companions import sharing_calls
from raypatch.desk.cure.edits import Edits
from raypatch.desk.cure.state import (
    attributes_given,
    attributes_read,
    own_attribute,
    users_of_state,
)
from raypatch.desk.source.definitions import FUNCTIONS, IMPORTS, Definition, nodes_in, words_in
from raypatch.desk.source.source import Place, Source, is_portable
from raypatch.node.files.names import module_of

_MOST_LINES = 3000


class Supplier:
    def __init__(self, difference: Difference, target: Source) -> None:
        self._old, self._new, self._target = difference.old, difference.new, target
        self._difference, self.edits = difference, Edits(target)
        self.also_needed: list[Change] = []
        """The changes that use an attribute which was supplied, or that supplied code calls."""
        self.problems: list[str] = []
        self.pending: list[tuple[bytes, Place, Place]] = []
        """Texts whose needs must be supplied, with the places that they came from and go to."""
        self._supplied: set[Place] = set()
        self._lines = 0

    def complete(self) -> None:
        while self.pending and self._lines <= _MOST_LINES:
            self._supply(*self.pending.pop(0))
            if not self.pending:
                self._supply_fields()
        if self._lines > _MOST_LINES:
            self.problems.append(f"it needs over {_MOST_LINES} lines of Ray {self._new.release}")

    def with_its_class(self, place: Place) -> Place:
        """Where a member belongs in the target, which may have its class in another file."""
        owner = place._replace(name=place.name.rpartition(".")[0])
        found = self._target.counterpart(owner, self._old) if owner.name else None
        return place._replace(path=found.path) if found else place

    def _supply(self, text: bytes, origin: Place, place: Place) -> None:
        """The imports, constants, helpers, methods and attributes that the target lacks."""
        self._lines += text.count(b"\n")
        nodes = _running(nodes_in(text))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        local = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        local.update(node.arg for node in nodes if isinstance(node, ast.arg))
        local -= {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        if place.path not in self.edits.files:
            for name in sorted({node.id for node in names} - local):
                self._supply_global(name, origin.path, place.path)
                if _comes_before(name, origin, self._new):
                    self.edits.keep_before(Place(place.path, name), place)
        in_file = words_in(self._target.read(place.path) or b"")
        if not origin.name or any(isinstance(node, ast.ClassDef) for node in nodes[:2]):
            # A whole class or file has its own attributes.
            in_file |= attributes_given(nodes)
        classes = [each._replace(name=each.name.rpartition(".")[0]) for each in (origin, place)]
        called = set(map(callee, calls_in(nodes)))
        for node in nodes:
            if isinstance(node, IMPORTS):
                for alias in node.names:
                    self._supply_import(node, alias, origin.path)
            elif isinstance(node, ast.Attribute):
                is_own = own_attribute(node) and all(each.name for each in classes)
                is_new = is_own and node.attr not in self._attributes_of(classes[1])
                is_supplied = is_new and self._supply_member(node.attr, *classes)
                if not is_supplied and node.attr not in in_file:
                    self._supply_attribute(node.attr, node.attr in called)

    def _attributes_of(self, owner: Place) -> set[str]:
        """Those that this class of the target has or uses. Another of its file may have more."""
        found = self._target.definition(owner)
        nodes = nodes_in(self._target.module(owner.path).text(found, whole=True)) if found else []
        return attributes_given(nodes) | {*map(own_attribute, nodes)}

    def _supply_fields(self) -> None:
        """A new attribute with a common name, if a class of a file that changes here has it."""
        used = attributes_read([n for text in self.edits.replaced.values() for n in nodes_in(text)])
        for path in sorted({place.path for place in (*self._supplied, *self.edits.replaced)}):
            own = nodes_in(self._target.read(path) or b"")
            lacking = sorted(used - attributes_read(own) - attributes_given(own))
            for name, definition in self._new.module(path).definitions.items():
                owner = Place(path, name)
                if isinstance(definition.node, ast.ClassDef) and self._target.definition(owner):
                    for each in lacking:
                        self._supply_member(each, owner, owner)

    def add(self, origin: Place, place: Place) -> bool:
        module = self._new.module(origin.path)
        definition = module.definitions[origin.name]
        member = definition.name[len(definition.owner) :]
        owner = place.name[: -len(member)]
        has_home = self._target.definition(Place(place.path, owner)) if owner else True
        if not has_home or self._target.read(place.path) is None:
            return False
        if place not in self._supplied and not self._target.definition(place):
            self._supplied.add(place)
            text = module.text(definition, whole=True)
            self.edits.add(place, owner, text, definition, module)
            self.pending.append((text, origin, place))
            addition = Change(origin, None, b"", text, is_function=False)
            self.also_needed += sharing_calls(addition, self._difference)
        return True

    def _supply_global(self, name: str, origin: str, path: str) -> None:
        module = self._new.module(origin)
        definition = module.binding(name)
        done = Place(path, f"global {name}")
        if not definition or self._target.module(path).binding(name) or done in self._supplied:
            return
        self._supplied.add(done)
        node = definition.node
        if isinstance(node, IMPORTS):
            alias = next(a for a in node.names if (a.asname or a.name.partition(".")[0]) == name)
            source = self._supply_import(node, alias, origin)
            text = f"import {alias.name}" + (f" as {alias.asname}" if alias.asname else "")
            text = f"from {source} {text}" if source else text
        elif home := self._home_of(definition):
            text = f"from {home} import {name}"
        else:
            self.add(Place(origin, definition.name), Place(path, definition.name))
            return
        as_import = definition._replace(node=ast.Import([]))
        self.edits.add(done, "", f"{text}\n".encode(), as_import, module)

    def _supply_import(self, node: ast.Import | ast.ImportFrom, alias: ast.alias, path: str) -> str:
        """Gives the module from which the target can import the name, if it is a `from` import."""
        if isinstance(node, ast.Import):
            self._supply_file(self._new.path_of_module(alias.name))
            return ""
        package = module_of(os.path.join(os.path.dirname(path), "__init__.py"))
        source = resolve_name("." * node.level + (node.module or ""), package)
        file = self._new.path_of_module(source)
        definition = self._new.module(file).binding(alias.name) if file else None
        if not (file and definition):
            self._supply_file(self._new.path_of_module(f"{source}.{alias.name}"))
        elif not self._target.module(file).binding(alias.name) and file not in self.edits.files:
            if home := self._home_of(definition):
                return home
            if not is_portable(file):
                self._note_compiled(alias.name)
            elif self._target.read(file) is None:
                self._supply_file(file)
            else:
                self._supply_global(alias.name, file, file)
        return source

    def _home_of(self, definition: Definition) -> str:
        """The module that has this function or class in the target, if just one does."""
        if not isinstance(definition.node, (*FUNCTIONS, ast.ClassDef)):
            return ""
        found = [place for place in self._target.named(definition.name) if "." not in place.name]
        is_moved = len(found) == 1 and not self._new.definition(found[0])
        return module_of(found[0].path) if is_moved else ""

    def _supply_file(self, path: str | None) -> None:
        content = self._new.read(path) if path and is_portable(path) else None
        is_there = not path or path in self.edits.files or self._target.read(path) is not None
        if path and content is not None and not is_there:
            self.edits.files[path] = content
            self.pending.append((content, Place(path, ""), Place(path, "")))
            self._supply_file(os.path.join(os.path.dirname(path), "__init__.py"))

    def _supply_member(self, name: str, origin: Place, place: Place) -> bool:
        """A method, or an attribute of a class or of its instances. False if it has no such one."""
        member, constructor = (f"{origin.name}.{each}" for each in (name, "__init__"))
        module = self._new.module(origin.path)
        if member in module.definitions:
            # A dataclass turns its fields into values. In another class they would hide the value.
            is_field = re.search(rb"^\w+:[^=]+= field\(", module.text(module.definitions[member]))
            if is_field and "dataclass" not in words_in(self._target.text(place)):
                return False
            return self.add(Place(origin.path, member), Place(place.path, f"{place.name}.{name}"))
        ours = Place(place.path, f"{place.name}.__init__")
        if constructor not in module.definitions or not self._target.definition(ours):
            return False
        theirs = module.definitions[constructor]
        for node in getattr(theirs.node, "body", []):
            targets = getattr(node, "targets", [getattr(node, "target", node)])
            if name in map(own_attribute, targets):
                span = theirs._replace(start=node.lineno - 1, end=node.end_lineno)
                if _parameters_in(theirs, node) - words_in(self.edits.text(ours)):
                    self.also_needed += users_of_state(origin, {name}, self._difference)
                elif f"self.{name}".encode() not in self.edits.text(ours):
                    self.edits.replaced[ours] = self.edits.text(ours) + module.text(span)
                    alone = module.text(span._replace(node=node))
                    self.pending.append((alone, Place(origin.path, constructor), ours))
                    if name not in words_in(self._old.read(origin.path) or b""):
                        self.also_needed += users_of_state(origin, {name}, self._difference)
                return True
        return False

    def _supply_attribute(self, name: str, is_called: bool) -> None:
        """Its object's type is not known. So the target must lack the name wholly, or else have no
        function of that name, when the cure's own release adds one."""
        done = Place("", name)
        if done in self._supplied:
            return
        paths = self._new.mentioning(name)
        if self._target.mentioning(name):
            paths = list(self._new.defining(name)) if is_called else []
            if not paths or any(any(each.named(name)) for each in (self._target, self._old)):
                return
        self._supplied.add(done)
        is_defined = False
        for path in paths:
            for definition in self._new.module(path).definitions.values():
                place = Place(path, definition.name)
                if isinstance(definition.node, ast.ClassDef):
                    home = self.with_its_class(Place(path, f"{definition.name}.{name}"))
                    is_defined |= self._supply_member(name, place, place._replace(path=home.path))
                if definition.name == name:
                    is_defined |= self.add(place, place)
        if not is_defined and self._new.is_compiled_in(name) > self._target.is_compiled_in(name):
            self._note_compiled(name)

    def _note_compiled(self, name: str) -> None:
        self.problems.append(f"{name} is only in the compiled part of Ray {self._new.release}")


def _running(nodes: list[ast.AST]) -> list[ast.AST]:
    """Without the imports that only a type checker makes."""
    tests = (node for node in nodes if isinstance(node, ast.If))
    unused = [node for node in tests if "TYPE_CHECKING" in ast.dump(node.test)]
    left_out = {each for node in unused for each in node.body}
    return [node for node in nodes if node not in left_out]


def _parameters_in(function: Definition, statement: ast.AST) -> set[str]:
    """The function's parameters that one of its statements uses."""
    parameters = {node.arg for node in ast.walk(function.node) if isinstance(node, ast.arg)}
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)} & parameters


def _comes_before(name: str, user: Place, source: Source) -> bool:
    used, using = source.definition(user._replace(name=name)), source.definition(user)
    return bool(used and using and used.start < using.start)
