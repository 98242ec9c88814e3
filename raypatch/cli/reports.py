"""A status or a result, as an operator reads it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from raypatch.cli.console import GREEN, YELLOW, Console, count
from raypatch.node import IN_BUNDLE
from raypatch.node.change.run import Change
from raypatch.node.files.names import name_of
from raypatch.node.hints import command
from raypatch.node.target.results import Ray, Result, Status

MOST_NAMES, MOST_LEFT_OUT = 12, 3
"""How many names a line of output shows, unless -v is given."""


def show_result(result: Result, console: Console, *, check: bool) -> None:
    if console.verbose and result.engine_failures:
        console.note(f"raypatch: {'; '.join(result.engine_failures)}")
    show_ray(result.status.ray, console)
    _show_added_and_removed(result, console, check)
    console.say(_verdict(result, check), YELLOW if check and result.changed else GREEN)
    show_field(console, "fixes", result.fixes)
    show_field(console, "deleted", [name_of(path) for path in result.deleted])
    show_field(console, "no backup", [name_of(path) for path in result.purged])
    for line in reopened_lines(result._asdict(), check=check):
        console.say(f"  {line}")
    if result.kept:
        show_field(console, "kept", "the selection given earlier; --defaults replaces it")
    if result.recorded and not check:
        show_field(console, "recorded", "this selection, in place of the earlier one")
    show_left_out(console, result.upstream, result.unaffected, result.declared)
    show_field(console, "adapted", result.adapted)
    show_field(console, "unproven", result.unproven)
    if check or console.verbose:
        for path in result.changes:
            show_field(console, "file", [name_of(path)])
    for path in result.saved:
        show_field(console, "to save" if check else "saved", [f"the hand edit, as {path}"])
    if result.changed and not check:
        show_restarts(result.status, console)
    _show_warnings(result, console)
    show_left_open(result.left_open, console, check=check)


def _show_added_and_removed(result: Result, console: Console, check: bool) -> None:
    """Before the verdict, which would otherwise scroll away."""
    for line in added_lines(result._asdict(), check=check):
        console.say(f"  {line}")
    for name in result.removed if result.fixes or check else ():
        show_field(console, "to remove" if check else "removed", f"{name}: {result.reasons[name]}")


def added_lines(result: Mapping[str, Any], *, check: bool) -> Iterator[str]:
    """`result` has a result's keys, as a node's reply does."""
    for name in result["added"]:
        yield _field("to add" if check else "added", f"{name}: {result['reasons'][name]}")
        if caveats := result["caveats"][name]:
            yield _field("  caveats", " ".join(caveats))


def reopened_lines(result: Mapping[str, Any], *, check: bool) -> Iterator[str]:
    if result["reopened"]:
        yield _field("reopens" if check else "reopened", ", ".join(result["reopened"]))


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
        elif "config" in console.facts:  # the flag would replace that setting
            how = f'Add "security" to `with` in {console.facts["config"]}'
        else:
            how = "Add `--with security` to your usual flags"
        state = "would be open" if check else "are open now"
        console.note(
            f"raypatch: {len(advisories)} of Ray's published vulnerabilities can be closed, "
            f"and {state}. {how}, and see `{command('audit')}`."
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
        now = f"Already patched: {fixes_and_fingerprint(result.status)}"
        return f"{now if result.fixes else 'No fix is applied'}. Nothing changed."
    if check:
        return f"Would change {files}." if result.changes else "Would update backups or records."
    if not result.fixes:
        return f"Restored {files} to stock. `{command('verify')}` checks the rest of Ray."
    engine = f" with the {result.engine} engine" if result.engine and result.changes else ""
    return f"Patched: {fixes_and_fingerprint(result.status)}. Changed {files}{engine}."


def show_restarts(status: Status, console: Console) -> None:
    if console.quiet or console.as_json:  # looking for them takes time
        return
    pids = shortened([str(pid) for pid in status.restart_needed], console)
    if pids:
        show_field(console, "restart", [f"these Ray processes still run the old code: {pids}"])


def run_or_check(change: Change, console: Console, *, check: bool) -> Result:
    def show_before_the_error(result: Result) -> None:
        console.facts.update(result.to_json())
        show_result(result, console, check=False)

    return change.check() if check else change.run(show_before_the_error)


def report(result: Result, console: Console, *, check: bool) -> int:
    if result.status.hook and not (result.fixes or result.upstream or result.unaffected):
        console.warn(
            "the import hook will apply the fixes again on the next `import ray`. "
            f"To keep Ray unpatched, run `{command('hook', 'remove')}`."
        )
    if console.as_json:
        console.data(result.to_json())
    show_result(result, console, check=check)
    return int(check and result.changed)
