"""Give the commands in a hint the flags of the command that failed, so that they run as printed."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from raypatch.errors import shell_word

_ON_A_WHEEL = ("edit", "import", "refresh")
"""The commands that must be told again which wheel the work is on."""
_NEED_MORE = (*_ON_A_WHEEL, "exec", "commit", "capture", "port", "declare", "drop", "wheel")
_SELECTING = ("apply", "exec", "port")
"""The commands that need the same selection, unless the hint chooses one itself."""
_CHOOSES = " --(only|with|skip|defaults|help)"
_COMMAND = (
    r"(apply|status|revert|exec|verify|audit|list|diff|doctor|bundle|wheel|edit|commit|import"
    r"|capture|refresh|port|declare|drop|(?:hook|cluster) \w+)(?=[ `]|$)([^`\n]*)"
)


def with_flags(text: str, program: str, given: Mapping[str, str], selection: Sequence[str]) -> str:
    """`given` has the values of --python, --wheel and --patches, where there were any.

    `selection` has the selection flags, each with its value, as one types them.
    """

    def completed(match: re.Match[str]) -> str:
        command, rest = match.groups()
        if not rest and command in _NEED_MORE:  # it is only mentioned
            return match[0]
        if "--patches" in given:
            rest = rest.replace("--patches DIR", f"--patches {shell_word(given['--patches'])}")
        wanted = ["--python", *["--wheel"] * (command in _ON_A_WHEEL)]
        missing = [
            f for f in wanted if f in given and f" {f} " not in rest and "--help" not in rest
        ]
        flags = "".join(f" {flag} {shell_word(given[flag])}" for flag in missing)
        if command in _SELECTING and not re.search(_CHOOSES, rest):
            for flag in selection:  # each moves to the end, since the order of folders matters
                rest, flags = f"{rest} ".replace(f" {flag} ", " ")[:-1], f"{flags} {flag}"
        before, dashes, after = rest.partition(" -- ")
        return f"{program} {command}{before}{flags}{dashes}{after}"

    # A command is in backticks, or is the rest of its line.
    start = r"(?:(?<=`)|(?<=: )|(?<=^  ))"
    return re.sub(f"(?m){start}{re.escape(program)} {_COMMAND}", completed, text)
