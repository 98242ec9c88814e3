"""Change many files as one: stage and sync them all, rename them in, and undo on failure.

No file is ever written in place. Installers link files to caches that other environments
share, and a reader must never see half a file.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Sequence, TypeVar, Union

from raypatch.errors import RefusedError, describe, naming
from raypatch.node.files import staging
from raypatch.node.files.staging import Attributes


class Put(NamedTuple):
    """Write a file, and any folders that it needs."""

    path: str
    data: bytes
    like: Attributes | None = None
    mtime: int | None = None
    twin: str = ""
    """A file that is just like the new one, and that a later step replaces or removes."""


class Remove(NamedTuple):
    """Remove a file if it is there, or a folder if it is empty."""

    path: str


class Move(NamedTuple):
    """Rename a file to a `path` that is free, and make any folders that it needs."""

    path: str
    source: str


class Touch(NamedTuple):
    """Set a folder's time to now. This is not undone."""

    path: str


T = TypeVar("T")
Step = Union[Put, Remove, Move, Touch]
Phases = Sequence[Sequence[Step]]
"""Each phase is on the disk before the next begins, so their order outlasts a power cut."""


class _Undo(NamedTuple):
    path: str
    staged: str | None
    """What was to be renamed to `path`. If it is still there, that never happened."""
    old: str | None
    """What was at `path`, under a temporary name."""


def write_all(phases: Phases, folder: str, verify: Callable[[], T] | None = None) -> T | None:
    """Do all the steps and `verify` them, or none. `folder` takes the temporary files."""
    transaction = _Transaction(folder)
    # The commit point is the end of this block, when the links to the old files are removed.
    with staging.swept(folder):
        try:
            transaction.run(phases)
            return verify() if verify else None
        except BaseException:
            try:
                transaction.roll_back()
            except OSError as error:
                raise RefusedError(
                    f"The change failed, and so did undoing it ({describe(error)}).",
                    "No file is half written. Correct that error, then run the command again to "
                    "finish.",
                ) from error
            raise


class _Transaction:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._undo: list[_Undo] = []
        self._unsynced: set[str] = set()

    def run(self, phases: Phases) -> None:
        # Dying in here leaves temporary files, and nothing else changed.
        staged = [[(step, self._stage(step)) for step in phase] for phase in phases]
        for phase in staged:
            for step, temporary in phase:
                if temporary:
                    with naming(step.path):
                        staging.sync(temporary)
        # Dying in here leaves each file old or new, and no phase begun before the last is done.
        for phase in staged:
            for step, temporary in phase:
                with naming(step.path):
                    self._take(step, temporary)
            self._sync_folders()

    def roll_back(self) -> None:
        """Undo in reverse order, so that a crash here is no worse than one while applying."""
        for path, staged, old in reversed(self._undo):
            if os.path.lexists(staged or path):
                continue
            if old:
                os.rename(old, path)
            elif os.path.isdir(path):
                os.rmdir(path)
            else:
                os.unlink(path)
            with suppress(OSError):  # a disk that cannot sync must not stop the undoing
                staging.sync(os.path.dirname(path))

    def _stage(self, step: Step) -> str | None:
        if not isinstance(step, Put):
            return None
        with naming(step.path):
            linked = step.twin and staging.stage_link(self._folder, step.twin)
            return linked or staging.stage_file(self._folder, step.data, step.like, step.mtime)

    def _take(self, step: Step, staged: str | None) -> None:
        if isinstance(step, Put) and staged:
            self._make_folder(os.path.dirname(step.path), inherit=bool(step.like))
            self._replace(step.path, staged)
        elif isinstance(step, Move):
            self._make_folder(os.path.dirname(step.path), inherit=True)
            self._note(step.source, None, step.path)
            self._unsynced.add(os.path.dirname(step.path))
            os.rename(step.source, step.path)
        elif isinstance(step, Touch):
            os.utime(step.path)
        else:
            self._remove(step.path)

    def _make_folder(self, path: str, *, inherit: bool) -> None:
        if not os.path.isdir(path):
            parent = os.path.dirname(path)
            self._make_folder(parent, inherit=inherit)
            like = staging.attributes_of(parent) if inherit else None
            self._replace(path, staging.stage_folder(self._folder, like))

    def _replace(self, path: str, staged: str) -> None:
        self._note(path, staged, self._keep(path) if os.path.lexists(path) else None)
        os.rename(staged, path)

    def _remove(self, path: str) -> None:
        if os.path.islink(path) or os.path.isfile(path):
            # Moving it aside needs no right to the file itself, which may be root's bytecode.
            aside = staging.temporary_name(self._folder)
            self._note(path, None, aside)
            os.rename(path, aside)
        elif os.path.isdir(path) and not os.listdir(path):
            self._note(path, None, staging.stage_folder(self._folder, staging.attributes_of(path)))
            os.rmdir(path)

    def _note(self, path: str, staged: str | None, old: str | None) -> None:
        # Noted before the act, since Ctrl-C can come between the two.
        self._undo.append(_Undo(path, staged, old))
        self._unsynced.add(os.path.dirname(path))

    def _keep(self, path: str) -> str:
        """Hard-link the old file, so that undoing needs no space and restores that same file."""
        name = staging.temporary_name(self._folder)
        try:
            os.link(path, name, follow_symlinks=False)
        except (OSError, NotImplementedError):  # no hard links here, or not to another user's file
            with open(path, "rb") as stream:
                data, mtime = stream.read(), os.fstat(stream.fileno()).st_mtime_ns
            like = staging.attributes_of(path)
            name = staging.stage_file(self._folder, data, like, mtime)
            staging.sync(name)
        return name

    def _sync_folders(self) -> None:
        for folder in sorted(filter(os.path.isdir, self._unsynced)):
            staging.sync(folder)
        self._unsynced.clear()
