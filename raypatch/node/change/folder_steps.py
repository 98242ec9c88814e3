"""The steps that take the files of removed folders out of Ray, and put them back.

Python takes a folder with no __init__.py for a package only if it finds no other of that name. So
those files go first and come back last, and a half-moved package does not hide the installed one.
"""

from __future__ import annotations

import os
from collections.abc import Iterable

from raypatch.node.change.removal import Removal
from raypatch.node.files.names import name_of
from raypatch.node.files.transaction import Move, Remove, Step
from raypatch.node.target.locate import Install
from raypatch.node.target.removed import backup_folder, backup_name


def returning(install: Install, removal: Removal) -> list[list[Step]]:
    in_the_way = [name for name in removal.foreign if not removal.journal.holds(name)]
    moves: list[list[Step]] = [
        [Move(install.path(name), install.path(backup_name(install, name))) for name in names]
        for names in reversed(_inits_first(removal.returning))
    ]
    spare = [Remove(install.path(name)) for name in removal.spare]
    return [[*spare, *_taking_out(install, removal, in_the_way)], *moves]


def leaving(install: Install, removal: Removal) -> list[list[Step]]:
    going = filter(removal.journal.holds, [*removal.leaving, *removal.foreign])
    tops = [*map(name_of, removal.journal.folders), backup_folder(install)]
    folders = [found for top in tops for found, _, _ in os.walk(install.path(top), topdown=False)]
    moves = [_taking_out(install, removal, names) for names in _inits_first(going)]
    return [*moves, [Remove(folder) for folder in folders]]


def saved_files(install: Install, removal: Removal) -> dict[str, str]:
    """Where each foreign file is saved, by its name."""
    return {name: install.saved_path(name, digest) for name, digest in removal.foreign.items()}


def _taking_out(install: Install, removal: Removal, names: Iterable[str]) -> list[Step]:
    steps: list[Step] = []
    saved = saved_files(install, removal)
    for name in names:
        if name in saved:
            steps += [Remove(saved[name]), Move(saved[name], install.path(name))]
        elif name in removal.journal.backups:
            steps.append(Move(install.path(backup_name(install, name)), install.path(name)))
        else:
            steps.append(Remove(install.path(name)))
    return steps


def _inits_first(names: Iterable[str]) -> list[list[str]]:
    names = sorted(names)
    inits = [name for name in names if name.endswith("/__init__.py")]
    return [inits, [name for name in names if not name.endswith("/__init__.py")]]
