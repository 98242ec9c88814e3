"""`verify`: hash every installed file of Ray's, and compare it with what its installer listed."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from raypatch.errors import PatchError, RaypatchError
from raypatch.node.catalog.validation import check_path
from raypatch.node.files.lock import locked
from raypatch.node.files.names import is_compiled, is_editors_own, name_of, path_of
from raypatch.node.files.reading import INPUT_LIMIT, RAY_FILE_LIMIT, hash_file, read_file
from raypatch.node.files.staging import is_temporary
from raypatch.node.target.bytecode import CACHE
from raypatch.node.target.locate import Install
from raypatch.node.target.record import Record
from raypatch.node.target.removed import backup_folder, backup_name, old_journal_name
from raypatch.node.target.results import FileStatus, Verification
from raypatch.node.target.status import ray_of, unpurged
from raypatch.node.target.survey import MODIFIED, Survey

MISSING, EXTRA = "missing", "extra"
EDITORS_OWN, LACKS_FIXES = "is an editor's backup", "only lacks its fixes, which `apply` restores"


def verify_install(install: Install) -> Verification:
    with locked(install.lock_file, exclusive=False):
        survey = Survey(install)
        record = survey.installers_list
        allowed = _allowed_hashes(record, survey)
        # The largest first, so that no core is left with a big library at the end.
        names = sorted(allowed, key=lambda name: -record.size(name))
        found = hash_files([f"{install.site}/{name}" for name in names])
        wrong = {name: hashed for name, hashed in zip(names, found) if hashed not in allowed[name]}
        states = {name: MODIFIED if hashed else MISSING for name, hashed in wrong.items()}
        listed = {name for name in record.names() if not survey.removed.holds(name)}
        extra = [*_extra_names(install, survey, listed.union(allowed)), *unpurged(install, survey)]
    states.update(dict.fromkeys(extra, EXTRA))
    files = (FileStatus(path_of(name) or f"../{name}", state) for name, state in states.items())
    return Verification(ray_of(install, survey), len(names), tuple(sorted(files)))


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
    return _with_removed_folders(allowed, survey)


def _with_removed_folders(
    allowed: dict[str, set[str | None]], survey: Survey
) -> dict[str, set[str | None]]:
    tree, removed = survey.tree, survey.removed
    for name, backup in removed.backups.items():
        allowed.setdefault(backup_name(tree, name), set()).add(backup.digest)
    if not survey.state.pending:
        return {name: hashes for name, hashes in allowed.items() if not removed.holds(name)}
    allowed.pop(old_journal_name(tree), None)
    for name, hashes in allowed.items():
        if removed.holds(name) or name.startswith(backup_folder(tree)):
            hashes.add(None)
    return allowed


def _extra_names(install: Install, survey: Survey, listed: Collection[str]) -> list[str]:
    backups = {survey.backup_name(path) for path in map(path_of, listed)}
    compiled = {f"{name}c" for name in listed if name.endswith(".py")}
    found = set(_names_under(install.site, "ray", set(map(os.path.dirname, listed))))
    extra = found.difference(listed, backups, compiled)
    # Other packages, such as ray-cpp, put files of their own under ray/.
    for info in os.listdir(install.site):
        if extra and info.endswith(".dist-info") and info != install.info:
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


def capture_obstacle(path: str, survey: Survey) -> str:
    """Why no fix can hold the way in which this file differs, or "" if one can."""
    if is_editors_own(path) and not survey.stock_hash(path):
        return EDITORS_OWN
    if is_compiled(path):
        return "is compiled, or has to be"
    try:
        seen = survey.file(check_path(path))
    except (RaypatchError, OSError, ValueError):
        return "is not a file that a fix can change"
    if b"\0" in (seen.content or b"") or survey.record.size(name_of(path)) > INPUT_LIMIT:
        return "is a binary file"
    return "" if seen.state == MODIFIED else LACKS_FIXES


_MOST_THREADS = 16


def hash_files(paths: Sequence[str]) -> list[str | None]:
    """Each file's SHA-256, None if there is nothing at its path, or NOT_A_FILE."""
    # hashlib releases the interpreter's lock, so threads are enough.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(hash_file, paths))
