"""From the diffs that `import` has read to changes of Ray's files, and what is left out."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from raypatch.desk.importing.paths import PathMapper
from raypatch.desk.importing.series import FileChange, Files
from raypatch.errors import PatchError
from raypatch.node.diffs.lines import diff_error
from raypatch.node.diffs.model import FileDiff
from raypatch.node.files.names import name_of
from raypatch.node.target.survey import Survey

NOT_IN_WHEEL, EXCLUDED = "not in Ray's wheel", "excluded"


class Mapped(NamedTuple):
    changes: list[FileChange]
    left_out: dict[str, str]
    """Why, by the file's name in the diff."""
    unused_globs: list[str]


def map_diffs(
    diffs: Sequence[tuple[str, FileDiff]], rays: Sequence[Survey], exclude: Sequence[str]
) -> Mapped:
    """`diffs` each have their source. Their files are those of any of `rays`."""
    mapper = PathMapper(path for ray in rays for path in ray.stock_paths())
    for _, diff in diffs:  # so that a new file is placed like the files beside it in the diff
        with suppress(ValueError):
            if diff.new and not diff.old:
                mapper.note_new_file(diff)
            else:
                _sides(diff, mapper, rays)
    changes, left_out, unused = [], {}, list(exclude)
    for source, diff in diffs:
        name = re.sub("^[ab]/", "", diff.new or diff.old or "")
        old = new = problem = None
        try:
            old, new = _sides(diff, mapper, rays)
        except ValueError as error:
            problem = error
        names = [diff.old, diff.new, *(name_of(path) for path in (old, new) if path)]
        globs = [glob for glob in exclude if any(_matches(glob, each or "") for each in names)]
        unused = [glob for glob in unused if glob not in globs]
        if globs or not (old or new or problem):
            left_out[name] = EXCLUDED if globs else NOT_IN_WHEEL
        elif problem:
            hint = f"If the fix is whole without that file, add --exclude {_glob_of(name)}"
            raise diff_error(source, diff.at, f"{name} cannot be imported: {problem}", hint)
        else:
            changes.append(FileChange(source, old, new, diff))
    return Mapped(changes, left_out, unused)


def without_folders(diff: FileDiff, count: int) -> FileDiff:
    """As `patch -pN` reads its names."""

    def stripped(name: str | None) -> str | None:
        return name and "a/" + name.split("/", count)[-1]

    if not count or diff.move:  # git's rename lines have no prefix
        return diff
    return diff._replace(old=stripped(diff.old), new=stripped(diff.new), absent=None)


def _sides(
    diff: FileDiff, mapper: PathMapper, rays: Sequence[Survey]
) -> tuple[str | None, str | None]:
    def fits(path: str) -> bool:
        change = FileChange("", path, path, diff)
        for ray in rays:
            with suppress(PatchError):
                seen = ray.file(path)
                content = seen.content if seen.stock_is_lost else seen.stock_bytes
                if not Files({path: content}.get).apply(change).conflicts:
                    return True
        return False

    if not diff.move:
        path = mapper.resolve(diff, fits)
        return diff.old and path, diff.new and path
    old = mapper.resolve(diff._replace(new=None), fits)
    new = mapper.resolve(diff._replace(old=None), fits)
    if old and new and rays[0].tree.is_executable(name_of(old)):
        raise ValueError("it is executable, and a fix cannot set the new file's mode")
    if old is None and new is not None:
        raise ValueError("it is moved in from a file that Ray's wheel lacks")
    if new:
        mapper.add(new)
    return (None, None) if new is None and diff.move == "copy" else (old, new)


def _matches(glob: str, name: str) -> bool:
    """A glob may leave out the folders at the start of a name, and a folder covers its files."""
    glob = re.sub(r"^\./", "", glob).strip("/")
    return bool(name) and any(fnmatchcase(f"/{name}", f"*/{glob}{end}") for end in ("", "/*"))


def _glob_of(name: str) -> str:
    return shlex.quote(re.sub(r"([*?[])", r"[\1]", name))
