"""A status or a result, as an operator reads it."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from raypatch.cli.console import GREEN, YELLOW, Console, count
from raypatch.node import IN_BUNDLE
from raypatch.node.change.run import Change
from raypatch.node.files.names import name_of
from raypatch.node.hints import command
from raypatch.node.repeat import repeat_line
from raypatch.node.target.results import Ray, Result, Status

MOST_NAMES, MOST_LEFT_OUT, MOST_IN_FULL = 12, 3, 3
"""How many names a line of output shows, unless -v is given."""


def show_result(result: Result, console: Console, *, check: bool) -> None:
    is_recorded = bool(result.recorded or result.hook_change) and not check
    is_needless = not result.fixes and (result.upstream or result.unaffected)
    if not (result.changed or is_recorded or is_needless or console.verbose):
        console.preface = ""  # a repeat prints one line, as the short path does
        console.say(_verdict(result, check))
        return
    if console.verbose and result.engine_failures:
        console.note(f"raypatch: {'; '.join(result.engine_failures)}")
    show_ray(result.status.ray, console)
    for line in change_lines(result._asdict(), check=check, in_full=check or console.verbose):
        console.say(f"  {line}")
    console.say(_verdict(result, check), YELLOW if check and result.changed else GREEN)
    if console.verbose or len(result.fixes) <= MOST_NAMES:
        show_field(console, "fixes", result.fixes)
    show_field(console, "deleted", [name_of(path) for path in result.deleted])
    show_field(console, "no backup", [name_of(path) for path in result.purged])
    if result.recorded and not check:
        show_field(console, "recorded", "this request, in place of the earlier one")
    if result.hook_change:
        show_field(console, "hook", f"{'would be ' if check else ''}{result.hook_change}")
    show_left_out(console, result.upstream, result.unaffected, result.declared)
    show_field(console, "adapted", result.adapted)
    show_field(console, "unproven", result.unproven)
    _show_files(result, console, check)
    if result.changed and not check:
        show_restarts(result.status, console, is_a_change=True)
    _show_warnings(result, console)
    if result.reopened and not check and (console.quiet or console.as_json):
        console.insist(f"these advisories are open again: {', '.join(result.reopened)}.")
    show_left_open(result.left_open, console, check=check)


def _show_files(result: Result, console: Console, check: bool) -> None:
    for path in result.changes if check or console.verbose else ():
        show_field(console, "file", [name_of(path)])
    for path in result.saved:
        show_field(console, "to save" if check else "saved", [f"the hand edit, as {path}"])
    if result.diff:
        console.say(result.diff.rstrip("\n"))


def change_lines(result: Mapping[str, Any], *, check: bool, in_full: bool) -> Iterator[str]:
    """What comes and goes. `result` has a result's keys, as a node's reply does."""
    added, amended, reasons = result["added"], result["amended"], result["reasons"]
    if in_full or len(added) <= MOST_IN_FULL:
        for name in added:
            yield _field("to add" if check else "added", f"{name}: {reasons[name]}")
            if caveats := result["caveats"][name]:
                yield _field("  caveats", " ".join(caveats))
    else:
        counts = ", ".join(f"{number} {group}" for group, number in result["groups"].items())
        yield _field("to add" if check else "added", f"{counts} (`list` names them)")
    others = {
        "to amend" if check else "amended": amended,
        "to remove" if check else "removed": result["removed"],
    }
    for label, names in others.items():
        if in_full or len(names) <= MOST_IN_FULL:
            yield from (_field(label, f"{name}: {reasons[name]}") for name in names)
        else:
            yield _field(label, ", ".join(names))
    lists = {
        "closes" if check else "closed": result["closed"],
        "reopens" if check else "reopened": result["reopened"],
    }
    yield from (_field(label, ", ".join(names)) for label, names in lists.items() if names)
    if switches := result["switches"]:
        names = [f"{name} ({switches[name]})" for name in switches] if in_full else switches
        yield _field("stricter", f"{', '.join(names)}: a refusal names its switch")


def show_would_add(status: Status, console: Console) -> None:
    if status.would_add:
        names = shortened(status.would_add, console)
        show_field(console, "newer", f"`{command('apply')}` would add or amend {names}")


def show_lasting_edit(console: Console, added: Sequence[str], skipped: Sequence[str] = ()) -> None:
    """The settings replace Ray's request, so a flag counts only for its own run."""
    lists = {"with": added, "skip": skipped}
    edits = [f"{json.dumps(list(names))} to `{key}`" for key, names in lists.items() if names]
    if edits and "config" in console.facts:
        console.note(f"To make that last, add {' and '.join(edits)} in {console.facts['config']}.")


def _show_warnings(result: Result, console: Console) -> None:
    if result.trial == "inconclusive":
        console.warn("`import ray` fails with or without these fixes, so they could not be tested.")
    if result.owner_changed:
        console.warn(
            f"the owner of {count(len(result.owner_changed), 'file')} changed to this user, "
            "since only root can make another user a file's owner."
        )


def show_left_open(advisories: Collection[str], console: Console, *, check: bool = False) -> None:
    if advisories:
        if IN_BUNDLE:
            how = "Make the bundle with `--with security`"
        elif "config" in console.facts:
            how = f'Add "security" to `with` in {console.facts["config"]}'
        else:
            how = f"Run `{command('apply', '--with', 'security')}`"
        state = "would be open" if check else "are open now"
        console.note(
            f"raypatch: {len(advisories)} of Ray's published vulnerabilities can be closed, "
            f"and {state}. {how}."
        )


def show_left_out(
    console: Console, upstream: Sequence[str], unaffected: Sequence[str], declared: Sequence[str]
) -> None:
    """The selected fixes that this Ray does not need. A few are named, and more are counted."""
    why = {**dict.fromkeys(upstream, "upstream"), **dict.fromkeys(unaffected, "unaffected")}
    why.update((name, f"declared {why[name]}") for name in declared)
    parts = [f"{name} ({reason})" for name, reason in why.items()]
    if len(parts) > MOST_LEFT_OUT and not console.verbose:
        reasons = list(why.values())
        parts = [f"{reasons.count(reason)} {reason}" for reason in dict.fromkeys(reasons)]
        parts[-1] += " (-v names them)"
    show_field(console, "left out", parts)


def show_field(console: Console, name: str, values: Sequence[str]) -> None:
    """`values` is one text, or several names. With none, nothing is shown."""
    if values:
        text = values if isinstance(values, str) else shortened(values, console)
        console.say(f"  {_field(name, text)}")


def _field(name: str, text: str) -> str:
    return f"{name:<9} {text}"


def shortened(values: Sequence[str], console: Console) -> str:
    hidden = 0 if console.verbose else max(len(values) - MOST_NAMES, 0)
    more = f" and {hidden:,} more (-v shows all)" if hidden else ""
    return ", ".join(values[: len(values) - hidden]) + more


def show_ray(ray: Ray, console: Console) -> None:
    console.say(f"Ray {ray.version} at {ray.path}" if ray.path else f"Stock Ray {ray.version}")


def fixes_and_fingerprint(status: Status) -> str:
    return f"{count(len(status.fixes), 'fix')}, fingerprint {status.fingerprint}"


def _verdict(result: Result, check: bool) -> str:
    files = count(len(result.changes), "file")
    if not result.changed:
        line = repeat_line(len(result.fixes), result.status.fingerprint)
        return line if result.fixes else "No fix is applied. Nothing changed."
    if check:
        now, then = (each or "none" for each in (result.status.fingerprint, result.new_fingerprint))
        said = f"Would change {files}, and the fingerprint from {now} to {then}."
        return said if result.changes else "Would update backups or records."
    if not result.fixes:
        return f"Restored {files} to stock. `{command('verify')}` checks the rest of Ray."
    engine = f" with the {result.engine} engine" if result.engine and result.changes else ""
    return f"Patched: {fixes_and_fingerprint(result.status)}. Changed {files}{engine}."


def show_restarts(status: Status, console: Console, *, is_a_change: bool = False) -> None:
    if console.quiet or console.as_json:  # looking for them takes time
        return
    pids = shortened([str(pid) for pid in status.restart_needed], console)
    if pids:
        show_field(console, "restart", [f"these Ray processes still run the old code: {pids}"])
    elif is_a_change:
        show_field(console, "restart", "no running process of this Ray was found, so none is due")


def run_or_check(change: Change, console: Console, *, check: bool) -> Result:
    def show_before_the_error(result: Result) -> None:
        console.facts.update(result.to_json())
        show_result(result, console, check=False)

    return change.check(with_diff=console.verbose) if check else change.run(show_before_the_error)


def report(result: Result, console: Console, *, check: bool) -> int:
    if console.as_json:
        console.data(result.to_json())
    show_result(result, console, check=check)
    return int(check and result.changed)
