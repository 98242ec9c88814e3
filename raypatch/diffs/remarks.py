"""What `diff -r` says between files, about changes that it leaves out."""

from __future__ import annotations

import re
from collections.abc import Mapping

from raypatch.diffs.lines import Reader, file_name
from raypatch.diffs.model import FileDiff

BINARY = "it is a binary file"


def read_remark(reader: Reader) -> FileDiff | None:
    """Text between files is skipped, unless it is `diff -r` naming a change that it left out."""
    at = reader.number
    line = reader.take().rstrip()
    if line.startswith(b"Only in ") and b": " in line:
        name = file_name(line[len(b"Only in ") :].replace(b": ", b"/", 1))
        return FileDiff(name, name, at, obstacle="the diff lacks its content (use diff -ruN)")
    if line.startswith(b"Binary files ") and line.endswith(b" differ"):
        name = file_name(line[: -len(b" differ")].rpartition(b" and ")[2])
        return FileDiff(name, name, at, obstacle=BINARY)
    if match := re.match(
        rb"(?:File|Symbolic links) (.*?) (?:is a .* while file|and .* differ$)", line
    ):
        name = file_name(match[1])
        return FileDiff(name, name, at, obstacle="it is a link or a folder")
    if line.startswith((b"--- ", b"+++ ")) and b"/" in line and not reader.peek():
        raise reader.error("the diff is cut off in a file header", at)
    return None


def check_remarks(reader: Reader, remarks: Mapping[int, bytes], found: list[FileDiff]) -> None:
    """`diff -r` makes those remarks in the user's language, but always names a compared folder."""
    if not any(re.match(rb"diff .*(?<= )(-[a-zA-Z]*r|--recursive)", x) for x in remarks.values()):
        return
    names = (name for diff in found for name in (diff.old, diff.new, diff.absent) if name)
    tops = "|".join({re.escape(re.sub(r"(?<=.)/.*", "", name)) for name in names})
    folder = rf"(?<![\w./-])({tops})(?![\w.-])"
    # "Only in FOLDER: NAME", or "Binary files FOLDER/NAME and FOLDER/NAME differ".
    remark = re.compile(rf"{folder}(/.*| ?|[^ -~].*)([:\uff1a] ?\S|{folder}/)", re.ASCII)
    for at, line in remarks.items():
        if not line.startswith(b"diff ") and remark.search(file_name(line[:1000])):
            raise reader.error(
                "this seems to name a change that the diff lacks. "
                "Use LC_ALL=C diff -ruN, or if it is a comment, delete it",
                at,
            )
