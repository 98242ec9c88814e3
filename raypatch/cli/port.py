"""`port`: make fixes support other releases of Ray."""

from __future__ import annotations

from collections.abc import Sequence

from raypatch.cli import options
from raypatch.cli.authoring import conflicts_to_json, folder_of, stock_rays
from raypatch.cli.console import GREEN, RED, Console, count
from raypatch.cli.options import Arguments, Parser
from raypatch.desk.author.work import Work
from raypatch.desk.port.coverage import problems_on_release, spans_of
from raypatch.desk.port.decision import Decision
from raypatch.desk.port.port import Ported, port, prove_checks
from raypatch.desk.stock.rays import INSTALLED, StockRays, expand_sources, is_number
from raypatch.errors import PatchError
from raypatch.node.catalog.coverage import users_releases
from raypatch.node.catalog.model import UNAFFECTED
from raypatch.node.catalog.pairs import hunks_of
from raypatch.node.catalog.releases import nearest
from raypatch.node.catalog.selection import available, select
from raypatch.node.diffs.model import edits_of
from raypatch.node.hints import command


def define(parser: Parser) -> None:
    parser.description = f"{parser.description} Results are saved in the last --patches DIR."
    text = "a release, a range A..B, all, or a wheel; repeatable (default: the installed Ray)"
    parser.add_repeatable("--to", "RAY", text)
    text = "write nothing; exit 1 unless the fixes support each release in --to or the folder"
    parser.add_switch("--check", text)
    options.add_selection(parser)
    example = "raypatch port --patches ./fixes"
    parser.handled_by(_port, f"{example} --to 2.40.0..2.48.0", f"{example} --check")


def _port(arguments: Arguments, console: Console) -> int:
    if arguments.check:
        return _check(arguments, console)
    folder, flags = folder_of(arguments), arguments.flags
    known = users_releases(available(flags, may_be_empty=folder).fixes.values())
    done: list[tuple[str, Ported]] = []

    def progress(release: str, decided: int, total: int) -> None:
        console.progress(f"Porting to Ray {release}", decided, total, "fix")

    with stock_rays(arguments, console) as rays:
        sources = expand_sources(arguments.to, known) or [INSTALLED]
        for wheel in (source for source in sources if not is_number(source)):
            rays.survey(wheel)  # a fix may have been made for it
        prove_checks(flags, folder, rays)
        for source in sources:
            done.append((source, port(flags, folder, source, rays, progress)))
            _show(done[-1][1], console)
        failure = _failure(done, folder, rays, console)
    releases = [
        {"ray": {"version": release}, "fixes": [_entry(each, release) for each in decisions]}
        for _, (release, decisions, _) in done
    ]
    document = {"releases": releases}
    if failure:
        return console.fail(failure, document)
    console.data(document)
    return 0


def _is_unproven(decision: Decision) -> bool:
    row = decision.row
    return bool(row and decision.fix.check and not (row.checked or row.is_declared))


def _entry(decision: Decision, release: str) -> dict[str, object]:
    return {
        "name": decision.fix.name,
        "outcome": outcome_of(decision),
        "from": source_release(decision, release),
        "declared": bool(decision.row and decision.row.is_declared),
        "unproven": _is_unproven(decision),
        "problem": decision.reason,
        "conflicts": conflicts_to_json(decision.conflicts),
    }


def _show(ported: Ported, console: Console) -> None:
    console.say(f"Ray {ported.release}")
    width = max((len(decision.fix.name) for decision in ported.decisions), default=0)
    for decision in ported.decisions:
        outcome = outcome_of(decision)
        line = f"  {decision.fix.name:<{width}}  {outcome}"
        if decision.row and decision.row.is_declared:
            line += " (declared)"
        if outcome in (MOVED, MERGED, CONFLICT) and decision.source:
            line += f", starting from its version for {source_release(decision, ported.release)}"
        if decision.present:
            line += f"; this Ray has {count(decision.present, 'hunk')} of it already"
        if _is_unproven(decision):
            line += f"; unproven, since its check says {decision.on_stock}"
        console.say(line, RED if outcome == CONFLICT else "")
    console.warn(*ported.notes)


def _failure(
    done: Sequence[tuple[str, Ported]], folder: str, rays: StockRays, console: Console
) -> PatchError | None:
    """Shows each fix's first failure, which is often the cause of its others."""
    releases: dict[str, list[str]] = {}
    steps = []
    for source, ported in done:
        for decision in ported.failed:
            name = decision.fix.name
            if name not in releases:
                console.note(f"\n{name} on Ray {ported.release}: {decision.problem}".rstrip())
                for conflict in decision.conflicts:
                    console.note(f"  {conflict.summary}")
                steps.append(_next_step(decision, Work(folder, name), source, rays))
            releases.setdefault(name, []).append(ported.release)
    if not releases:
        return None
    listed = (f"{name} (Ray {', '.join(spans_of(each, ()))})" for name, each in releases.items())
    declare = (
        "If Ray has fixed a defect in a different way, record that with `declare`. If a fix is a "
        "backport, its original diff may fit this Ray: `import` that again, with --wheel."
    )
    message = f"These fixes must be ported by hand: {', '.join(listed)}. Any others were saved."
    return PatchError(message, "\n  ".join([declare, *steps]))


def _next_step(decision: Decision, work: Work, source: str, rays: StockRays) -> str:
    """A conflict goes to the work folder at once, unless someone's work is there."""
    if decision.conflicts:
        work.discard_if_untouched()
    if decision.conflicts and work.notes() is None:
        work.open([], rays.survey(source), source, rays)
        return f"Resolve the conflict markers in {work.path}, then run: {work.commit_command}"
    wheel = ["--wheel", source] if source else []
    edit = command("edit", work.name, "--patches", work.folder, *wheel)
    return f"To change {work.name} by hand, run: {edit}"


def _check(arguments: Arguments, console: Console) -> int:
    flags = arguments.flags
    fixes, known = select(flags).fixes.values(), users_releases(available(flags).fixes.values())
    with stock_rays(arguments, console) as rays:
        sources = expand_sources(arguments.to, known) or known or [INSTALLED]
        found = [problems_on_release(fixes, source, rays) for source in sources]
    entries = [{"ray": {"version": release}, "problems": problems} for release, problems in found]
    console.data({"releases": entries})
    for release, problems in found:
        for name, problem in problems.items():
            console.say(f"Ray {release}: {name}: {problem}.", RED)
    if any(problems for _, problems in found):
        console.note("Run this again without --check, and with --to for those releases.")
        return 1
    served = ", ".join(spans_of((release for release, _ in found), fixes))
    console.say(f"Every selected fix supports Ray {served}, with no overlap.", GREEN)
    return 0


UNCHANGED, MOVED, ALREADY_UPSTREAM, CONFLICT = "unchanged", "moved", "already upstream", "conflict"
MERGED = "merged"


def outcome_of(decision: Decision) -> str:
    row, source = decision.row, decision.source
    if row is None:
        return CONFLICT
    if not row.pairs:
        return UNAFFECTED if row.outcome == UNAFFECTED else ALREADY_UPSTREAM
    if decision.merged:
        return MERGED
    if source is None or row.results == source.results:
        return UNCHANGED
    before, after = ([edits_of(hunks_of(pair)) for pair in each.pairs] for each in (source, row))
    return UNCHANGED if before == after else MOVED


def source_release(decision: Decision, release: str) -> str:
    """The nearest release of the row whose pairs were used."""
    return nearest(decision.source.releases, release) if decision.source else release
