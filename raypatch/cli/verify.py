"""`verify`: hash the whole install, and list the files that differ."""

import shlex

from raypatch.cli.console import GREEN, RED, Console, count
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import show_ray
from raypatch.errors import ModifiedError
from raypatch.node import operations
from raypatch.node.files.names import is_library, name_of
from raypatch.node.hints import command
from raypatch.node.target.results import Verification
from raypatch.node.target.survey import Survey
from raypatch.node.target.verify import EXTRA, LACKS_FIXES, capture_obstacle, verify_install

_MOST_FILES = 40


def define(parser: Parser) -> None:
    parser.handled_by(_verify, "raypatch verify")


def _verify(arguments: Arguments, console: Console) -> int:
    install = operations.find_ray(arguments.python)
    found = verify_install(install)
    console.data(found.to_json())
    show_ray(found.ray, console)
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
    console.say(_next_step(found, Survey(install)))
    return ModifiedError.exit_code


def _next_step(found: Verification, survey: Survey) -> str:
    """One step at a time. An editor's backup may be the only copy of a stock file."""
    obstacles = {path: capture_obstacle(path, survey) for path, _ in found.files}
    if "" in obstacles.values() and not any(map(is_library, obstacles)):
        capture = command("capture", "hand-edits", "--patches", "fixes")
        return f"A reinstall discards hand edits. To keep any that no fix holds, run:\n  {capture}"
    if LACKS_FIXES in obstacles.values():
        return f"To restore the fixes, run:\n  {command('apply')}"
    if extra := [f"{found.ray.path}/{path}" for path, state in found.files if state == EXTRA]:
        remove = shlex.join(["rm", *extra[:_MOST_FILES]])
        return f"No installer removes the extra files. If you do not need them, run:\n  {remove}"
    return f"No fix can hold these changes. {survey.tree.reinstall_hint()}"
