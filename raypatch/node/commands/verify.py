"""`verify`: hash the whole install, and list the files that differ."""

from __future__ import annotations

from raypatch import api
from raypatch.errors import ModifiedError
from raypatch.node import IN_BUNDLE
from raypatch.node.commands.console import GREEN, RED, Console, count
from raypatch.node.commands.options import Arguments, Parser
from raypatch.node.files.names import name_of

_MOST_FILES = 40


def define(parser: Parser) -> None:
    parser.handled_by(_verify, "raypatch verify")


def _verify(arguments: Arguments, console: Console) -> int:
    found = api.verify(python=arguments.python)
    console.data(found.to_json())
    console.say(f"Ray {found.ray.version} at {found.ray.path}")
    if found.intact:
        console.say(f"All {count(found.checked, 'file')} are as installed or patched.", GREEN)
        return 0
    shown = found.files if console.verbose else found.files[:_MOST_FILES]
    for path, state in shown:
        console.say(f"  {state:<9} {path[3:] if path.startswith('../') else name_of(path)}")
    if len(shown) < len(found.files):
        console.say(f"  and {len(found.files) - len(shown):,} more (-v shows all)")
    differences = count(len(found.files), "difference")
    console.say(f"Checked {count(found.checked, 'file')}, and found {differences}.", RED)
    if not IN_BUNDLE:
        console.say("Reinstalling Ray discards hand edits. To keep any that no fix holds yet, run:")
        console.say(console.runnable("  raypatch capture hand-edits --patches fixes"))
    return ModifiedError.exit_code
