"""`cluster status`, `verify`, `audit`, `apply` and `revert`."""

from __future__ import annotations

from collections import Counter

from raypatch.cli import options
from raypatch.cli.audit import show_scope
from raypatch.cli.console import GREEN, RED, YELLOW, Console, count
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import change_lines, show_left_open
from raypatch.desk.ship.bundle import build_bundle
from raypatch.desk.ship.cluster.address import cluster_address
from raypatch.desk.ship.cluster.job import run_as_job
from raypatch.errors import ModifiedError, UsageError
from raypatch.node.bundle import amending_bundle
from raypatch.node.catalog.advisories import find_advisory
from raypatch.node.catalog.flags import Flags, split_names
from raypatch.node.catalog.selection import change_by, select
from raypatch.node.cluster import rollout
from raypatch.node.cluster.driver_process import run_through_driver
from raypatch.node.cluster.rollout import ClusterResult, Order, Report, label
from raypatch.node.files.names import name_of
from raypatch.node.files.signals import unwinding_on_signals
from raypatch.node.target.interpreter import find_interpreter

_MOST_NODES, _MOST_FILES = 20, 3
_LONGEST_TIMEOUT = 86_400
_HEALTHY = ("patched", "intact", "passed")
_NO_AUTHENTICATION = "CVE-2023-48022"
_ANYONES_CODE = (
    f"This cluster runs the code of anyone who can reach it ({_NO_AUTHENTICATION}). "
    "Turn tokens on, and before Ray 2.52.0 TLS too. "
    f"If the network keeps others out, add --allow {_NO_AUTHENTICATION}."
)
_ACTIONS = {
    "status": ("exit 0 only if every node has the same fixes", "--live --defaults"),
    "verify": ("hash all of Ray on every node, against its RECORD", "--json"),
    "audit": ("show which vulnerabilities are open on which nodes", "--address http://head:8265"),
    "apply": ("check every node, try the fixes on one, then patch the rest", "--patches ./fixes"),
    "revert": ("check every node, then remove the fixes", "--skip-unreachable"),
}


def define(parser: Parser) -> None:
    command = parser.subcommand_adder()
    for action, (summary, example) in _ACTIONS.items():
        each = command(action, summary)
        text = "the dashboard's URL, or the GCS's HOST:PORT (default: as `ray job` finds it)"
        each.add_value("--address", "A", text)
        text = "seconds to wait for each node (default: 60)"
        each.add_value("--timeout", "S", text, type=float, default=60)
        each.add_repeatable("--node", "ID", "only this node, by id or prefix; repeatable")
        each.add_switch("--skip-unreachable", "skip nodes that don't answer")
        if action == "status":
            each.add_switch("--live", "also exit 1 if a process runs the old code")
        if action == "audit":
            text = f"{_NO_AUTHENTICATION}: pass a cluster that runs anyone's code"
            each.add_repeatable("--allow", "ID", text)
        if action in ("apply", "revert"):
            options.add_check(each)
            options.add_force(each)
        if action in ("status", "apply"):
            options.add_selection(each)
        if action == "apply":
            options.add_no_trial(each)
        each.set_defaults(check=False, force=False, no_trial=False, live=False, allow=[])
        each.set_defaults(action=action)
        each.handled_by(_run, f"raypatch cluster {action} {example}")
    parser.epilog = "example:\n  raypatch cluster status"


def _run(arguments: Arguments, console: Console) -> int:
    action, seconds = arguments.action, arguments.timeout
    if not 0 < seconds <= _LONGEST_TIMEOUT:
        raise UsageError(f"--timeout is {seconds:g}.", "Give it a number of seconds, up to a day.")
    address = cluster_address(arguments.address)
    flags: Flags = vars(arguments).get("flags", Flags())
    allows_anyone = _allows_anyone(arguments.allow)
    options.warn_of_uncommitted(flags, console)
    if flags.replaces:
        bundle = build_bundle(select(flags), replaces=True)
    else:
        bundle = amending_bundle(change_by(flags))
    order = Order(
        action,
        seconds,
        # With a selection, status also says whether the nodes have that one.
        check=arguments.check or (action == "status" and flags.is_given),
        force=arguments.force,
        trial=not arguments.no_trial,
        node_ids=arguments.node,
        skip_unreachable=arguments.skip_unreachable,
        from_head=(action == "apply" or flags.is_given) and not flags.replaces,
    )
    with unwinding_on_signals():  # so that the driver or the job is ended too
        if isinstance(address, str):
            interpreter = find_interpreter(arguments.python)
            progress, verbose = console.progress, console.verbose
            outcome = run_through_driver(interpreter, address, bundle, order, progress, verbose)
        else:
            if arguments.python:
                console.warn("--python is not used with a dashboard: the cluster runs the driver.")
            outcome = run_as_job(address, bundle, order, console.progress, console.warn)
    if outcome.error and not outcome.reports:  # the job got no further than connecting
        raise outcome.error
    return report(outcome, console, order, live=arguments.live, allows_anyone=allows_anyone)


def _allows_anyone(allowed: list[str]) -> bool:
    for name in split_names(allowed):
        if (published := find_advisory(name)) is None or published.id != _NO_AUTHENTICATION:
            hint = f"It takes only {_NO_AUTHENTICATION}. A fix or an upgrade closes the others."
            raise UsageError(f"--allow cannot take {name!r}.", hint)
    return bool(allowed)


def report(
    outcome: ClusterResult,
    console: Console,
    order: Order,
    *,
    live: bool = False,
    allows_anyone: bool = False,
) -> int:
    action, nodes = order.action, outcome.reached
    _show_groups(outcome, console, order)
    reopened = sorted({name for node in nodes for name in node.get("reopened", ())})
    if reopened and not order.check and (console.quiet or console.as_json):
        console.insist(f"these advisories are open again: {', '.join(reopened)}.")
    stale = [node for node in nodes if node.get("restart_needed")]
    heading = "Ray still runs the old code on {}. Restart it there; raypatch never does:"
    _show_nodes(console, heading, stale)
    if action == "audit":
        _show_access(outcome, console)
    states = {node["state"] for node in nodes}
    code = ModifiedError.exit_code if action == "verify" and "modified" in states else 0
    if error := outcome.error:
        worst = error if error.exit_code >= code else ModifiedError(error.message, error.hint)
        return console.fail(worst, {"nodes": outcome.reports})
    console.data({"nodes": outcome.reports})
    if action == "verify":
        return code
    if action == "audit":
        show_scope(nodes[0]["as_of"], console)
        is_open = outcome.takes_anyones_code and not allows_anyone
        if is_open:
            console.say(_ANYONES_CODE, RED)
        return int(states != {"passed"} or bool(outcome.unguarded) or is_open)
    return _conclude(outcome, console, order) or int(live and bool(stale))


def _conclude(outcome: ClusterResult, console: Console, order: Order) -> int:
    """For status, apply and revert, where no node had an error."""
    action, check = order.action, order.check
    changed = [node for node in outcome.reached if node.get("changed")]
    if check and changed:
        return 1
    if action == "revert":
        console.say(
            "Only files that fixes change were checked. `cluster verify` checks all of Ray."
        )
        return 0
    if action == "apply" and not check:
        console.say("Nodes that join later need a patched image or wheel, or `raypatch exec`.")
        show_left_open({name for node in changed for name in node["left_open"]}, console)
    patched = all(node["state"] == "patched" for node in outcome.reached)
    return int(not outcome.alike or (action == "status" and not patched))


def _show_access(outcome: ClusterResult, console: Console) -> None:
    """Whether a caller needs a token and a certificate, and the nodes that spoil that."""
    answered = [node for node in outcome.reached if node["tls"] is not None]
    totals = Counter((node["token"], "on" if node["tls"] else "off") for node in answered)
    for (token, tls), number in totals.most_common():
        console.say(f"On {count(number, 'node')}: token {token}, TLS {tls}.")
    if unguarded := outcome.unguarded:
        console.say(f"Tokens are on, but not in force on {count(len(unguarded), 'node')}:", RED)
        _list(console, [f"{label(node)}: {_why_unguarded(node)}" for node in unguarded])


def _why_unguarded(node: Report) -> str:
    if node["token"] == rollout.UNKNOWN:
        return "its agent or dashboard did not answer. See dashboard_agent.log there."
    if not node["tokens_on"]:
        return "Ray was started there without RAY_AUTH_MODE=token."
    return "it answers with no token. Apply the group security there, and restart Ray."


def _show_groups(outcome: ClusterResult, console: Console, order: Order) -> None:
    groups: dict[tuple[str, ...], list[Report]] = {}
    for node in outcome.reports:
        groups.setdefault(tuple(_description(node, order)), []).append(node)
    for rank, description in enumerate(sorted(groups, key=lambda key: -len(groups[key]))):
        nodes, (heading, *details) = groups[description], description
        is_usual = rank == 0 or order.action in ("verify", "audit")
        healthy = is_usual and nodes[0]["state"] in _HEALTHY and "error" not in nodes[0]
        colour = GREEN if healthy else RED if "error" in nodes[0] else YELLOW
        console.say(f"{count(len(nodes), 'node')}: {heading}", colour)
        if not healthy or order.action in ("apply", "revert") or console.verbose:
            _list(console, [f"{label(node)}{_reason(node, healthy, console)}" for node in nodes])
        for line in details:
            console.say(f"    {line}")


def _description(node: Report, order: Order) -> list[str]:
    """A heading, and any further lines. Nodes that have the same are shown together."""
    state, ray = node["state"], f"Ray {node['ray']['version'] or 'unknown'}"
    if state == rollout.DRAINING:
        return ["draining, and left out"]
    if state == rollout.UNREACHABLE or (state == rollout.UNKNOWN and "error" not in node):
        return [state]
    if "error" in node and order.action in ("verify", "audit"):
        return [f"{state}, {ray}, failed"]
    if order.action == "verify":
        return [f"{state}, {ray}"]
    if order.action == "audit":
        totals = Counter(each["state"] for each in node["advisories"])
        summary = ", ".join(f"{number} {name}" for name, number in sorted(totals.items()))
        return [f"{state}, {ray}, advisories: {summary}", *_unclosed(node)]
    # A revert looks at few of Ray's files, and so cannot vouch that Ray is stock.
    words = ["no fixes" if (order.action, state) == ("revert", "stock") else state, ray]
    details: list[str] = []
    if node["fingerprint"]:
        words += [count(len(node["fixes"]), "fix"), f"fingerprint {node['fingerprint']}"]
    if "error" in node:
        words.append("failed")
    elif "changed" in node:
        changed = "would change" if order.check else "changed"
        words.append(changed if node["changed"] else "unchanged")
        if order.action != "status":
            details += change_lines(node, check=order.check, in_full=order.check)
    return [", ".join(words), *details]


def _unclosed(node: Report) -> list[str]:
    """The advisories that are open or unknown, each set followed by what to do about it."""
    by_action: dict[str, list[str]] = {}
    for each in sorted(node["advisories"], key=lambda each: each["fix"] is None):
        if each["state"] in ("open", rollout.UNKNOWN):
            fix = f" ({each['fix']})" if each["fix"] else ""
            line = f"{each['state']} {each['id']}, {each['severity']}: {each['summary']}{fix}"
            by_action.setdefault(each["action"], []).append(line)
    shown = (line for action, lines in by_action.items() for line in (*lines, f"  {action}"))
    return [line for line in shown if line.strip()]


def _reason(node: Report, healthy: bool, console: Console) -> str:
    odd = [f for f in node.get("files", ()) if f["state"] not in ("stock", "patched")]
    if "error" in node:
        return f": {node['error']['message']}"
    if node.get("saved"):
        return f": hand edits go to {', '.join(node['saved'])}"
    if odd:
        shown = odd if console.verbose else odd[:_MOST_FILES]
        more = f" and {len(odd) - len(shown):,} more (-v shows all)" if shown != odd else ""
        return ": " + ", ".join(f"{name_of(f['path'])} is {f['state']}" for f in shown) + more
    return f": has {', '.join(node['fixes'])}" if node.get("fixes") and not healthy else ""


def _show_nodes(console: Console, heading: str, nodes: list[Report]) -> None:
    if nodes:
        console.say(heading.format(count(len(nodes), "node")), YELLOW)
        _list(console, [label(node) for node in nodes])


def _list(console: Console, lines: list[str]) -> None:
    shown = lines if console.verbose else lines[:_MOST_NODES]
    for line in shown:
        console.say(f"  {line}")
    if len(shown) < len(lines):
        console.say(f"  and {len(lines) - len(shown):,} more (-v shows all)")
