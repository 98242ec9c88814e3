"""Clear what killed runs have left beside Ray."""

from __future__ import annotations

import os

from raypatch.node.files import staging
from raypatch.node.files.access import is_writable, require_replaceable
from raypatch.node.files.lock import locked
from raypatch.node.files.reading import RAY_FILE_LIMIT, read_file
from raypatch.node.files.transaction import Put, write_all
from raypatch.node.target.locate import STATE_FILE, Install, abandoned_infos


def clear_leftovers(install: Install) -> None:
    """Files that this user may not remove are skipped, so a run with nothing to do succeeds."""
    # raypatch 0.1 kept its temporary files in the .dist-info.
    places = [install.site, install.path("ray/"), install.path(f"{install.info}/")]
    littered = [folder for folder in places if is_writable(folder) and staging.leftovers(folder)]
    if not (littered or _removable_infos(install.site) or _has_stray_row(install)):
        return
    with locked(install.lock_file, exclusive=True):  # they may belong to a run in progress
        for folder in littered:
            staging.sweep(folder)
        for folder in _removable_infos(install.site):
            staging.remove_leftover(folder)
            staging.sync(os.path.dirname(folder))
        if _has_stray_row(install):
            _drop_stray_row(install)


def _has_stray_row(install: Install) -> bool:
    """The run died just before it wrote the state file, or just after it removed that."""
    info = install.path(f"{install.info}/")
    if os.path.exists(info + STATE_FILE) or not is_writable(info):
        return False
    return (read_file(info + "RECORD", RAY_FILE_LIMIT) or b"").startswith(install.journal_row)


def _drop_stray_row(install: Install) -> None:
    name = f"{install.info}/RECORD"
    path = install.path(name)
    require_replaceable(path)
    put = Put(path, install.read(name) or b"", staging.attributes_of(path))
    write_all([[put]], install.staging_folder)


def _removable_infos(site: str) -> list[str]:
    return abandoned_infos(site) if is_writable(site) else []
