"""Decide which files of the fixes' folders leave Ray, and which come back.

It goes by where each file is now: in its place, in the backup, or in neither. So the recovery from
an interrupted change is an ordinary plan here too.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from raypatch.errors import ModifiedError, PatchError
from raypatch.node.catalog.model import Resolved
from raypatch.node.files.names import is_bytecode, is_under, name_of
from raypatch.node.files.reading import NOT_A_FILE
from raypatch.node.target.removed import Backup, Removed, backup_folder, backup_name
from raypatch.node.target.survey import Survey


class Removal(NamedTuple):
    """Every file goes by the name that it has in Ray."""

    journal: Removed = Removed()
    """The final one, still without its rows."""
    leaving: Mapping[str, str] = {}
    """The hash of each file that leaves. It is deleted, unless it is among the backups."""
    foreign: Mapping[str, str] = {}
    """The hash of each file that is not what the installer put there, and is to be saved."""
    returning: Mapping[str, str] = {}
    """The hash of each file that comes back."""
    spare: tuple[str, ...] = ()
    """The backups to delete, by their own names."""
    purged: tuple[str, ...] = ()
    """The removed folders that cannot come back."""
    changed: tuple[str, ...] = ()
    """The folders whose files go or come."""


def folders_of(fixes: Iterable[Resolved]) -> list[str]:
    return sorted({path for each in fixes for path in each.fix.removes})


def stuck_fixes(survey: Survey, selected: Sequence[Resolved]) -> list[Resolved]:
    """The fixes that must stay, since a folder that they removed cannot be restored."""
    lost = {
        folder
        for folder in set(survey.removed.folders).difference(folders_of(selected))
        for name, digest in _stock_files(survey, folder).items()
        if not (is_bytecode(name) or _is_at_hand(survey, name, digest))
    }
    return [each for each in survey.removed.fixes if lost.intersection(each.fix.removes)]


def plan_removal(survey: Survey, fixes: Sequence[Resolved], *, purge: bool, force: bool) -> Removal:
    tree, earlier, wanted = survey.tree, survey.removed, folders_of(fixes)
    if not (wanted or earlier.fixes):
        return Removal()
    stock = {folder: _stock_files(survey, folder) for folder in sorted({*wanted, *earlier.folders})}
    listed = {name: digest for files in stock.values() for name, digest in files.items()}
    final = Removed(
        tuple(each for each in fixes if each.fix.removes),
        tuple(folder for folder in wanted if stock[folder]),
    )
    sizes = {
        name: size
        for folder in filter(stock.get, stock)
        for name, size in (tree.sizes_under(name_of(folder)) or {}).items()
    }
    found = {name: tree.hash_of(name) or NOT_A_FILE for name in sorted(sizes)}
    foreign = {name: digest for name, digest in found.items() if _is_foreign(name, digest, listed)}
    if foreign and not force:
        raise _foreign_error(list(foreign), listed)
    in_place = {name: digest for name, digest in found.items() if name not in foreign}
    stored = tree.sizes_under(backup_folder(tree)) or {}
    usable = {
        name: backup
        for name, backup in earlier.backups.items()
        if stored.get(backup_name(tree, name)) == backup.size and name not in in_place
    }
    leaving = {name: digest for name, digest in in_place.items() if final.holds(name)}
    returning = {
        name: tree.hash_of(backup_name(tree, name)) or NOT_A_FILE
        for name in usable
        if not final.holds(name)
    }
    kept = {} if purge else {name: usable[name] for name in usable if name not in returning}
    added = {} if purge else {name: Backup(leaving[name], sizes[name]) for name in leaving}
    final = final._replace(backups=dict(sorted({**kept, **added}.items())))
    spare = stored.keys() - {backup_name(tree, name) for name in [*kept, *returning]}
    purged = [
        folder
        for folder in final.folders
        if not all(name in final.backups or is_bytecode(name) for name in stock[folder])
    ]
    moving = [*leaving, *foreign, *returning]
    changed = [path for path in stock if any(is_under(name, [name_of(path)]) for name in moving)]
    return Removal(final, leaving, foreign, returning, (*sorted(spare),), (*purged,), (*changed,))


def refuse_changes_inside(survey: Survey, fixes: Sequence[Resolved]) -> None:
    """No pair may change a file of a folder that leaves, is gone or comes back."""
    owners = [each for each in (*fixes, *survey.removed.fixes) if each.fix.removes]
    for owner in owners:
        for other in (*fixes, *survey.state.fixes):
            paths = [*other.row.results, *other.fix.removes]
            if inside := [path for path in paths if is_under(path, owner.fix.removes)]:
                raise PatchError(
                    f"{other.name} changes {name_of(inside[0])}, in a folder that {owner.name} "
                    "removes.",
                    "Select only one of them. To go from one to the other, first apply neither.",
                )


def _stock_files(survey: Survey, folder: str) -> dict[str, str | None]:
    """What the installer listed under it. pip lists bytecode with no hash."""
    listed, top = survey.installers_list, [name_of(folder)]
    files = {name: listed.digest(name) for name in listed.names() if is_under(name, top)}
    taken_out = {n: row.digest for n, row in survey.removed.rows.items() if is_under(n, top)}
    return files or taken_out


def _is_at_hand(survey: Survey, name: str, digest: str | None) -> bool:
    hashes = map(survey.tree.hash_of, [backup_name(survey.tree, name), name])
    return any(found and digest in (found, None) for found in hashes)


def _is_foreign(name: str, digest: str, listed: Mapping[str, str | None]) -> bool:
    is_stock = name in listed and listed[name] in (digest, None)
    return digest == NOT_A_FILE or not (is_stock or is_bytecode(name))


def _foreign_error(names: Sequence[str], listed: Collection[str]) -> ModifiedError:
    what = "was edited by hand" if names[0] in listed else "was not installed with Ray"
    others = f", like {len(names) - 1:,} more," if names[1:] else ","
    return ModifiedError(
        f"{names[0]} {what}{others} and lies in a folder that a fix removes.",
        "Add --force to save such files elsewhere and go on.",
    )
