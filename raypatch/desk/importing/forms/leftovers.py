"""Account for the lines that belong to no file's part: none may be a change that gets lost."""

from __future__ import annotations

import re

from raypatch.errors import PatchError
from raypatch.node.diffs.lines import Reader, diff_error, file_name
from raypatch.node.diffs.model import FileDiff

BINARY = "it is a binary file"
_NOT_A_FILE = "it is a link or a folder"
MODE = "a fix cannot set a file's mode, or make a link"
_FENCE = rb"[ \t]*(?:```|~~~)+ *(\w*)"

_UNUSABLE = {
    rb"@@@ -|diff --(cc|combined) ": "this is the diff of a merge, which has two old versions",
    rb"@@( |\s*$)|\*{15}\s*$|\*\*\* \d+,\d+ \*\*\*\*": "this hunk has no file header above it",
    rb"\d+(,\d+)?(d\d+(,\d+)?|[ac]\d+(,\d+)?)\s*$": "this hunk of a normal diff is cut short",
    rb"\d+(,\d+)?[acd]\s*$": "this is an ed script, which does not show the lines that it replaces",
    rb"(\+\+\+|---) (\S*/|\S+\.\w+\s)|Index: \S+\.\w+\s*$": "this file header is not whole",
    rb"diff (-\S+ )*\S+/\S+ \S+/\S+\.\w+\s*$": "the diff is cut off: this file has no hunks",
    rb"(rename|copy) (from|to) \S+\s*$|(new|deleted) file mode \d|index [0-9a-f]+\.\.[0-9a-f]+"
    rb"|GIT binary patch|Submodule \S+ [0-9a-f]+\.\.": "this line of git's belongs to no file",
    rb"\*\*\* (Begin Patch|(Update|Add|Delete) File: )|={3} (renamed|\w+ symlink)"
    rb"|<{7} SEARCH": "this is a kind of change that raypatch cannot read",
    rb".*(diff --git \S+ \S|@@ -\d+(,\d+)? \+\d+(,\d+)? @@)": "this diff has other text before "
    "each line, as with `git log --graph`",
    rb".*\x00": "this line is not text, or is in an encoding that raypatch cannot tell",
}
_RULE = rb"([-+=_*|: ])\1*[-+=|: ]*\s*$"
_AFTER_A_HUNK = (
    rb"\s*$|--\s*$|-{10}|diff |=== |Common subdirectories: |Files .* are identical|%s" % _FENCE
)
_RECURSIVE = rb"diff .*(?<= )(-[a-zA-Z]*r|--recursive)"


class Leftovers:
    def __init__(self, source: str, found: Found) -> None:
        self._source, self._found = source, found
        self._lines: dict[int, bytes] = {}
        self._follows_hunk = self._follows_gap = self._in_diff_fence = False
        self._doubtful: list[int] = []
        self._joined: list[int] = []

    def note_diff(self) -> None:
        self._follows_hunk, self._follows_gap = True, False

    def take(self, reader: Reader) -> None:
        """Take one line, and refuse it if it must be part of a change."""
        at, line = reader.number, reader.take()
        if omitted := _omitted_change(line.rstrip(), at):
            self._found.diffs.append(omitted)
            self.note_diff()
            return
        self._lines[at] = line.rstrip()
        problem = self._problem(line, at)
        if problem:
            raise reader.error(problem, at)
        if fence := re.match(_FENCE, line):
            self._in_diff_fence = fence[1] in (b"diff", b"patch", b"udiff")
        self._follows_gap = line.isspace() and (self._follows_hunk or self._follows_gap)
        self._follows_hunk = False

    def _problem(self, line: bytes, at: int) -> str:
        text = line.lstrip(b" \t>")[:1000]
        is_marked = text.startswith((b"+", b"-")) and not re.match(_RULE, text)
        is_list_item = re.match(rb"[-+] \S", text) and not self._in_diff_fence
        if self._follows_hunk and line.startswith((b"+", b"-", b" ", b"<", b">", b"!")):
            is_harmless = re.match(_AFTER_A_HUNK, line)
            return "" if is_harmless else "the hunk has more lines than its header counts"
        for pattern, problem in _UNUSABLE.items():
            if re.match(pattern, text):
                return problem
        if self._follows_hunk and not re.match(_AFTER_A_HUNK, line):
            self._joined.append(at)
        is_near = self._follows_gap or self._in_diff_fence
        if is_marked and not is_list_item and (is_near or text.startswith(b"+")):
            return "this line looks like a change, but is in no hunk. If it is a comment, delete it"
        if is_marked and not (is_list_item and text.startswith(b"-") and not is_near):
            self._doubtful.append(at)
        return ""

    def finish(self, diffs: list[FileDiff], is_recursive: bool) -> None:
        """`diffs` are those that lay among these lines."""
        if is_recursive and (remarks := _remarks_naming_a_folder(self._lines, diffs)):
            problem = "this seems to name a change that the diff lacks"
            hint = "Use LC_ALL=C diff -ruN, or if it is a comment, delete it."
            raise diff_error(self._source, remarks[0], problem, hint)
        if self._joined:
            problem = "this line directly follows a hunk, but is not part of it"
            hint = 'If it belongs there, it lacks its "+", and the count in the @@ line is too low.'
            hint += " If it is a comment, put a blank line above it."
            raise diff_error(self._source, self._joined[0], problem, hint)
        if self._doubtful:
            more = f", nor are {len(self._doubtful) - 1} more like it" if self._doubtful[1:] else ""
            self._found.warnings.append(
                f"{self._source}:{self._doubtful[0]}: this line starts like a change, "
                f"but is not in a hunk{more}. It was read as a comment."
            )


def is_recursive_command(line: bytes) -> bool:
    return bool(re.match(_RECURSIVE, line[:1000]))


def no_diff_error(data: bytes, source: str) -> PatchError:
    if not data.strip():
        return diff_error(source, 1, "expected a diff, but the file is empty")
    hint = "If it is a whole changed file, copy it into the work folder that `raypatch edit` makes."
    hint += " If you changed the installed Ray, use `raypatch capture`."
    return diff_error(source, 1, "there is no diff in this file", hint)


def refuse_other_formats(data: bytes, source: str) -> None:
    if re.match(rb"(?i)\W*(<\?xml.*?>\s*)?<(!doctype html|html)", data[:512]):
        raise diff_error(source, 1, "expected a diff, but found a web page")
    if data.startswith((b"\x1f\x8b", b"PK\x03\x04", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")):
        raise diff_error(source, 1, "this file is compressed", "Unpack it, and import the diff.")


def _omitted_change(line: bytes, at: int) -> FileDiff | None:
    """A change that `diff -r` or hg names and leaves out."""
    line, lacking = line[:2000], "the diff lacks its content (use diff -ruN)"
    if line.startswith(b"Only in ") and b": " in line:
        name = file_name(line[len(b"Only in ") :].replace(b": ", b"/", 1))
        return FileDiff(name, name, at, obstacle=lacking)
    for pattern, obstacle in (
        (rb"Binary files .* and (.*) differ$", BINARY),
        (rb"Binary file (.*) has changed$", BINARY),
        (rb"Files .* and (.*) differ$", lacking),
        (rb"(?:File|Symbolic links) (.*?) (?:is a .* while file|and .* differ$)", _NOT_A_FILE),
    ):
        if match := re.match(pattern, line):
            return FileDiff(file_name(match[1]), file_name(match[1]), at, obstacle=obstacle)
    return None


def _remarks_naming_a_folder(lines: dict[int, bytes], diffs: list[FileDiff]) -> list[int]:
    """`diff -r` makes those remarks in the user's language, but always names a compared folder."""
    names = (name for diff in diffs for name in (diff.old, diff.new, diff.absent) if name)
    tops = "|".join({re.escape(re.sub(r"(?<=.)/.*", "", name)) for name in names})
    folder = rf"(?<![\w./-])({tops})(?![\w.-])"
    # "Only in FOLDER: NAME", or "Binary files FOLDER/NAME and FOLDER/NAME differ".
    remark = re.compile(rf"{folder}(/.*| ?|[^ -~].*)([:\uff1a] ?\S|{folder}/)", re.ASCII)
    others = {at: line for at, line in lines.items() if not re.match(_AFTER_A_HUNK, line)}
    return [at for at, line in others.items() if remark.search(file_name(line[:1000]))]


class Found:
    """It is filled in as the input is read."""

    def __init__(self) -> None:
        self.diffs: list[FileDiff] = []
        self.warnings: list[str] = []
        """What looked like part of a change and was not used, each with its file and line."""
        self.subject = ""
        """Of the first mail that has one."""
        self.is_log = False
        """It is the output of a log command, which may have the newest commit first."""
        self.has_cover_letter = False
