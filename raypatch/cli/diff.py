"""`diff`: the selected fixes as one unified diff. It works without Ray, for a named release."""

from raypatch.cli import options
from raypatch.cli.console import Console
from raypatch.cli.list import add_view_options, view_of
from raypatch.cli.options import Arguments, Parser
from raypatch.node.catalog.model import pairs_by_path
from raypatch.node.catalog.pairs import combined_diff
from raypatch.node.files.names import name_of


def define(parser: Parser) -> None:
    add_view_options(parser)
    parser.handled_by(_diff, "raypatch diff --only progress-bars")


def _diff(arguments: Arguments, console: Console) -> int:
    options.warn_of_uncommitted(arguments.flags, console)
    ray = view_of(arguments)
    fixes = ray.needed()
    for fix in fixes:
        if not fix.pairs:
            if console.verbose or fix.name in (*arguments.flags.only, *arguments.flags.with_):
                why = fix.row.outcome
                console.note(f"raypatch: Ray {ray.release} does not need {fix.name}: {why}.")
        elif folders := ", ".join(f"{name_of(path)}/" for path in fix.fix.removes):
            console.note(f"raypatch: {fix.name} also removes {folders}, which no diff shows.")
    diff = b"".join(combined_diff(p) for _, p in sorted(pairs_by_path(fixes).items()))
    console.data({"ray": {"version": ray.release}, "diff": diff.decode(errors="surrogateescape")})
    if not console.quiet:
        console.raw(diff)
    return 0
