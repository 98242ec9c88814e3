"""`verify`: hash every installed file of Ray's, and compare it with what its installer listed."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import suppress

from raypatch.errors import PatchError, UnsupportedError
from raypatch.node.files.hashing import hash_files
from raypatch.node.files.limits import RAY_FILE_LIMIT
from raypatch.node.files.lock import locked
from raypatch.node.files.names import name_of, path_of
from raypatch.node.files.reading import read_file
from raypatch.node.files.staging import is_temporary
from raypatch.node.target.bytecode import CACHE
from raypatch.node.target.conda import record_from_conda
from raypatch.node.target.findings import Verification
from raypatch.node.target.locate import Install
from raypatch.node.target.record import Record
from raypatch.node.target.results import FileStatus
from raypatch.node.target.status import ray_of
from raypatch.node.target.survey import MODIFIED, Survey

MISSING, EXTRA = "missing", "extra"


def verify_install(install: Install) -> Verification:
    with locked(install.lock_file, exclusive=False):
        survey = Survey(install)
        record = _installers_list(install, survey)
        allowed = _allowed_hashes(record, survey)
        # The largest first, so that no core is left with a big library at the end.
        names = sorted(allowed, key=lambda name: -record.size(name))
        found = hash_files([f"{install.site}/{name}" for name in names])
        states = {
            name: MISSING if digest is None else MODIFIED
            for name, digest in zip(names, found)
            if digest not in allowed[name]
        }
        extra = _extra_names(install, survey, {*record.names(), *allowed})
    states.update(dict.fromkeys(extra, EXTRA))
    files = (FileStatus(path_of(name) or f"../{name}", state) for name, state in states.items())
    return Verification(ray_of(install, survey), len(names), tuple(sorted(files)))


def _installers_list(install: Install, survey: Survey) -> Record:
    """conda changes Ray's libraries after RECORD is written, so there its own list counts."""
    if (
        install.has_record
        and (install.read(f"{install.info}/INSTALLER") or b"").strip() == b"conda"
    ):
        with suppress(UnsupportedError):  # the environment was copied without conda's lists
            return Record(record_from_conda(install.site, survey.release))
    return survey.record


def _allowed_hashes(record: Record, survey: Survey) -> dict[str, set[str | None]]:
    """For each name, the hashes that its file may have. None allows it to be absent."""
    allowed: dict[str, set[str | None]] = {}
    for name in record.names():
        digest = record.digest(name)
        # Scripts lie outside the site, and tools that move an environment rewrite them.
        if digest and not (name.startswith(("../", "/")) or name.endswith(".pyc")):
            allowed[name] = {digest}
    state = survey.state
    if state.pending:  # a change was cut short, so each of its files may be old or new
        allowed.pop(survey.state_name, None)
        for path, file in state.files.items():
            allowed[name_of(path)] = {file.stock, file.result, *file.earlier}
            allowed[survey.backup_name(path)] = {file.stock, None}
    elif survey.state_name in survey.record or not survey.tree.has_record:
        for path, file in state.files.items():  # raypatch does not update conda's list
            allowed[name_of(path)] = {file.result}
            allowed[survey.backup_name(path)] = {file.stock}
    return allowed


def _extra_names(install: Install, survey: Survey, listed: Collection[str]) -> list[str]:
    backups = {survey.backup_name(path) for path in map(path_of, listed)}
    extra = {
        name
        for name in _names_under(install.site, "ray", set(map(os.path.dirname, listed)))
        if name not in listed and name not in backups
        if not (name.endswith(".pyc") and name[:-1] in listed)
    }
    # Other packages, such as ray-cpp, put files of their own under ray/.
    for info in os.listdir(install.site) if extra else ():
        if info.endswith(".dist-info") and info != install.info:
            with suppress(OSError, PatchError):
                data = read_file(f"{install.site}/{info}/RECORD", RAY_FILE_LIMIT) or b""
                extra.difference_update(Record(data).names() if b"ray/" in data else ())
    return sorted(extra)


def _names_under(site: str, top: str, listed_folders: Collection[str]) -> Iterator[str]:
    folders = [top]
    while folders:
        folder = folders.pop()
        with os.scandir(f"{site}/{folder}") as entries:
            for entry in entries:
                name = f"{folder}/{entry.name}"
                if is_temporary(entry.name):
                    continue
                if not entry.is_dir(follow_symlinks=name in listed_folders):
                    yield name
                elif entry.name != CACHE:
                    folders.append(name)
