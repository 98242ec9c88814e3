"""`audit`: which of Ray's published vulnerabilities are open."""

from __future__ import annotations

from itertools import groupby

from raypatch.cli import options
from raypatch.cli.console import GREEN, RED, YELLOW, Console, count
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import shortened, show_field, show_ray
from raypatch.errors import UsageError
from raypatch.node import operations
from raypatch.node.catalog.catalog import UNBUNDLE
from raypatch.node.target import scanners
from raypatch.node.target.audit import OPEN, PATCHED, UNKNOWN
from raypatch.node.target.interpreter import find_interpreter
from raypatch.node.target.results import Advisory, Audit

_COLOURS = {PATCHED: GREEN, "upstream": "", "unaffected": "", UNKNOWN: YELLOW, OPEN: RED}


def define(parser: Parser) -> None:
    parser.add_argument("--format", choices=scanners.FORMATS, help="print a document for a scanner")
    parser.add_value("--product", "IMAGE", "for openvex: the image, as NAME@sha256:DIGEST")
    parser.add_value("--wheel", "RAY_WHEEL", "audit this wheel, not an install")
    options.add_stock_release(parser)
    parser.handled_by(_audit, "raypatch audit", "raypatch audit --format osv-scanner")


def _audit(arguments: Arguments, console: Console) -> int:
    if arguments.format and console.as_json:
        raise UsageError("--format contradicts --json.", "Leave one out.")
    if arguments.format and arguments.ray_version is not None:
        message = "--format contradicts --ray-version: a scanner is told only what was verified."
        raise UsageError(message, "Run it where that Ray is installed, or name a wheel.")
    if arguments.product is not None and arguments.format != "openvex":
        raise UsageError("--product is only for --format openvex.", "Leave it out.")
    release = arguments.ray_version
    audit = operations.audit_for(arguments.wheel, release, arguments.python)
    if not arguments.format:
        console.data(audit.to_json())
        _show(audit, console)
        return int(not audit.passed)
    console.raw(_document(audit, arguments).encode())
    if audit.awaits_restart:
        console.warn("some Ray processes still run the old code. This covers only the files.")
    if arguments.format == "pip-audit" and "+" in audit.installed_version:
        console.warn(
            f"pip-audit skips an installed Ray {audit.installed_version}, which the index does not "
            "know. Give it the file from `--format requirements`, with -r."
        )
    return 0


def _document(audit: Audit, arguments: Arguments) -> str:
    if arguments.format == "openvex":
        return scanners.openvex(audit, arguments.product)
    if arguments.format == "requirements":
        path = () if arguments.wheel else find_interpreter(arguments.python).search_path
        return scanners.requirements(audit, path)
    return (scanners.pip_audit if arguments.format == "pip-audit" else scanners.osv_scanner)(audit)


def _show(audit: Audit, console: Console) -> None:
    show_ray(audit.ray, console)
    ordered = sorted(audit.advisories, key=lambda each: list(_COLOURS).index(each.state))
    shown = [each for each in ordered if console.verbose or each.action or _COLOURS[each.state]]
    width = max((len(each.id) for each in shown), default=0)
    for action, group in groupby(sorted(shown, key=_order), lambda each: each.action):
        for each in group:
            fix = f" ({each.fix})" if each.fix else ""
            line = f"  {each.state:<10} {each.id:<{width}}  {each.severity:<8}  {each.summary}{fix}"
            if each.state == OPEN and each.cured_in:
                line += f". Cured in Ray {each.cured_in}"
            console.say(line, _COLOURS[each.state])
        if action:
            console.say(f"    {action}")
    states = [each.state for each in ordered]
    totals = ", ".join(f"{states.count(state)} {state}" for state in dict.fromkeys(states))
    console.say(f"{len(states)} advisories: {totals}.", GREEN if audit.passed else RED)
    if audit.awaits_restart:
        pids = [str(pid) for pid in audit.restart_needed]
        old = f"{count(len(pids), 'process')} with the old code"
        console.say(f"{old}: {shortened(pids, console)}", RED)
    show_scope(audit.as_of, console)
    _show_bundled(audit, console)


def _show_bundled(audit: Audit, console: Console) -> None:
    if audit.bundled == ():
        console.say("This Ray bundles no such package or jar.")
        return
    what = "those" if audit.bundled is None else f"these {count(len(audit.bundled), 'component')}"
    console.say(f"Scanners report {what} too. The group `{UNBUNDLE}` removes them.")
    show_field(console, "bundled", [f"{name} {version}" for name, version in audit.bundled or ()])


def show_scope(as_of: str, console: Console) -> None:
    console.say(
        f"The list is as of {as_of}. It does not cover Ray's dependencies, "
        "or the packages and the jar that Ray bundles."
    )


def _order(advisory: Advisory) -> tuple[int, bool]:
    return list(_COLOURS).index(advisory.state), advisory.fix is None
