"""The command that someone most likely meant, for a command line that does not parse."""

from __future__ import annotations

from collections.abc import Sequence

from raypatch.node.hints import command

_OTHER_NAMES = {
    "bisect": "cure",
    "check": "status",
    "install": "apply",
    "patch": "apply",
    "run": "exec",
    "undo": "revert",
    "uninstall": "revert",
    "unpatch": "revert",
}
_OTHER_FLAGS = {"--dry-run": "--check", "-n": "--check", "--without": "--skip"}


def meant(words: Sequence[str]) -> str:
    """Empty if there is no good guess."""
    name, *rest = words or [""]
    if name == "help":
        return command(*rest[:1], "--help")
    if name in _OTHER_NAMES:
        return command(_OTHER_NAMES[name], *rest)
    if _OTHER_FLAGS.keys() & rest:
        return command(name, *(_OTHER_FLAGS.get(word, word) for word in rest))
    names = next((rest[:at] for at, word in enumerate(rest) if word.startswith("-")), rest)
    if names and name in ("apply", "revert"):
        flag = "--with" if name == "apply" else "--skip"
        return command("apply", flag, ",".join(names), *rest[len(names) :])
    return ""
