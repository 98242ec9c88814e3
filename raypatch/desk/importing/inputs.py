"""Read the files that `import` is given: diffs, stdin, or a quilt folder."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from raypatch.errors import UsageError
from raypatch.node.diffs.lines import Reader, diff_error
from raypatch.node.files.reading import read_stream


class Source(NamedTuple):
    name: str
    data: bytes
    strip: int = 0
    """How many leading folders of each file name a quilt series says to drop."""


def read_sources(files: Sequence[str]) -> tuple[list[Source], list[str]]:
    """The diffs, in order, and warnings."""
    found = list(map(_sources_in, files))
    return [s for sources, _ in found for s in sources], [w for _, each in found for w in each]


def _sources_in(file: str) -> tuple[list[Source], list[str]]:
    if file == "-":
        data = read_stream(sys.stdin.buffer, "<stdin>") if sys.stdin else b""
        return [Source("<stdin>", data)], []
    if not os.path.isdir(file):
        return [Source(file, _read(file))], []
    for folder in (file, os.path.join(file, "patches"), os.path.join(file, "debian/patches")):
        if os.path.isfile(os.path.join(folder, "series")):
            sources = list(_series(folder))
            if not sources:
                raise UsageError(f"{folder}/series lists no diff.", "Name the diffs themselves.")
            listed = {os.path.normpath(source.name) for source in sources}
            paths = (os.path.join(folder, name) for name in sorted(os.listdir(folder)))
            diffs = (path for path in paths if path.endswith((".patch", ".diff")))
            others = (path for path in diffs if os.path.normpath(path) not in listed)
            return sources, [f"{p} is not in the series, so it was not imported." for p in others]
    raise UsageError(
        f"{file} is a folder, and has no quilt `series` file that gives the order of its diffs.",
        f"Name the diffs in order, such as {shlex.quote(file.rstrip('/'))}/*.patch",
    )


def _series(folder: str) -> Iterator[Source]:
    path = os.path.join(folder, "series")
    for number, line in enumerate(Reader.of(_read(path), path).rest(), 1):
        words = re.sub(r"(^|\s)#.*", "", os.fsdecode(line)).split()
        level = re.fullmatch(r"(?:-p(\d))?", "".join(words[1:]))
        if not level:
            hint = "Only -pN may follow a name. Write that diff again, so that it needs no option."
            raise diff_error(path, number, "this entry has an option that is not supported", hint)
        if words:
            file = os.path.join(folder, words[0])
            yield Source(file, _read(file), int(level[1] or 1))


def _read(file: str) -> bytes:
    if "\0" in file or not os.path.exists(file) or os.path.isdir(file):
        raise UsageError(f"There is no file {file!r}.", "Name a diff, or - to read stdin.")
    with open(file, "rb") as stream:
        return read_stream(stream, file)
