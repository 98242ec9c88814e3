"""`cluster`: the local commands on every node, in an order that cannot strand the cluster."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any, Callable, Dict, NamedTuple, Protocol

from raypatch.errors import SCHEMA, RaypatchError, RefusedError, UsageError, error_from_json
from raypatch.node.catalog.releases import release_number

UNREACHABLE, DRAINING, UNKNOWN = "unreachable", "draining", "unknown"
_MOST_IDS = 10
_NO_REPLY = {"schema": SCHEMA, "state": UNKNOWN, "ray": {"version": None, "path": None}}
_NO_FINDINGS: dict[str, dict[str, Any]] = {
    "verify": {"checked": 0, "files": []},
    "audit": {
        "advisories": [],
        "restart_needed": [],
        "token": UNKNOWN,
        "tokens_on": None,
        "tls": None,
    },
}
_NO_STATUS: dict[str, Any] = {
    "fingerprint": None,
    "fixes": [],
    "files": [],
    "restart_needed": [],
    "hook": False,
}

Report = Dict[str, Any]
"""A node's own JSON, with its id, address and host name, and `error` if it has one."""

Progress = Callable[[str, int, int], None]
"""Told the step, how many nodes have answered, and how many were asked."""


class Order(NamedTuple):
    """What the command line asks for. It goes to the dashboard route's job as JSON."""

    action: str
    """status, verify, audit, apply or revert."""
    seconds: float
    check: bool = False
    """Write nothing. With status, also ask whether each node has the bundle's selection."""
    force: bool = False
    trial: bool = True
    node_ids: Sequence[str] = ()
    skip_unreachable: bool = False
    from_head: bool = False
    """The bundle amends a request, and every node is to start from the head's."""

    @property
    def may_write(self) -> bool:
        return self.action in ("apply", "revert") and not self.check


class NodeRequest(NamedTuple):
    """What a bundle is asked to do on one node, by a cluster's task or by the import hook."""

    action: str
    """That of an order; request, to read the node's own; or the hook's restore or lacking."""
    site: str = ""
    """The folder that holds the node's Ray. In a cluster, the task fills it in."""
    check: bool = False
    force: bool = False
    trial: bool = True
    is_first: bool = False
    """This node tries the change before the others get it."""
    seconds: float | None = None
    earlier: Any = None
    """As JSON, a request to amend in place of the node's own."""


class Node(NamedTuple):
    node_id: str
    address: str
    hostname: str


class Answer(NamedTuple):
    node_id: str
    reply: dict[str, Any] | None
    lost: str = ""
    """Why there is no reply."""


class Transport(Protocol):
    nodes: list[Node]
    head: str
    """The id of the head node."""

    def ask(self, ids: Sequence[str], request: NodeRequest, seconds: float) -> Iterator[Answer]:
        """One answer for each node. Raises RefusedError if the way to the cluster is lost."""


class ClusterResult(NamedTuple):
    reports: list[Report]
    error: RaypatchError | None = None

    @property
    def reached(self) -> list[Report]:
        return [r for r in self.reports if r["state"] not in (UNREACHABLE, DRAINING)]

    @property
    def alike(self) -> bool:
        """Whether the nodes that answered run the same code."""
        return len({(r["state"], r["ray"]["version"], r["fingerprint"]) for r in self.reached}) == 1

    @property
    def takes_anyones_code(self) -> bool:
        """Tokens are off, or before Ray 2.52.0 guard only HTTP, since gRPC has no TLS."""
        has_old_ray = any(
            release_number(report["ray"]["version"] or "") < release_number("2.52.0")
            for report in self.reached
            if not report["tls"]
        )
        return has_old_ray or not any(report["tokens_on"] for report in self.reached)

    @property
    def unguarded(self) -> list[Report]:
        """If any node has tokens on, those that were not seen to require one."""
        if not any(report.get("tokens_on") for report in self.reached):
            return []
        return [report for report in self.reached if report["token"] != "required"]


def carry_out(
    transport: Transport, order: Order, progress: Progress = lambda step, done, total: None
) -> ClusterResult:
    rollout = _Rollout(transport, order, progress)
    if order.from_head and (error := rollout.learn_heads_request()):
        return ClusterResult([], error)
    if order.action in ("apply", "revert"):
        return rollout.check() if order.check else rollout.change()
    return rollout.look()


class _Rollout:
    def __init__(self, transport: Transport, order: Order, progress: Progress) -> None:
        self._transport, self._order, self._progress = transport, order, progress
        self._nodes = {node.node_id: node for node in _chosen(transport.nodes, order.node_ids)}
        self._reports: dict[str, Report] = {}
        self._values: dict[str, Any] = {}
        """By their JSON. Replies are long and nearly alike, so the reports share equal values."""
        self._cut_off: RefusedError | None = None
        flags = order.check, order.force, order.trial
        self._request = NodeRequest(order.action, "", *flags, seconds=order.seconds)

    def learn_heads_request(self) -> RaypatchError | None:
        asked = NodeRequest("request")
        answer = Answer("", None, "it is not among the live nodes")
        if self._transport.head:
            (answer,) = self._transport.ask([self._transport.head], asked, self._order.seconds)
        reply = _out_of_reach(answer.lost) if answer.reply is None else answer.reply
        if "request" in reply:
            self._request = self._request._replace(earlier=reply["request"])
            return None
        error = reply.get("error") or _out_of_reach("it is draining")["error"]
        message = (
            f"The head node's request is not known, so no node was changed. {error['message']}"
        )
        hint = f"{error['hint']} With --defaults, the head's request is not needed."
        return error_from_json({**error, "message": message, "hint": hint})

    def look(self) -> ClusterResult:
        self._ask("Asking", list(self._nodes), self._request)
        return self._outcome("")

    def check(self) -> ClusterResult:
        self._ask("Checking", list(self._nodes), self._request._replace(check=True))
        return self._outcome(" No node was changed.")

    def change(self) -> ClusterResult:
        """No node changes unless all would go along."""
        order, checked = self._order, self.check()
        changing = [report for report in checked.reports if report.get("changed")]
        recording = [report["node_id"] for report in checked.reports if _only_records(report)]
        changing.sort(key=lambda report: (report["state"] == "stock", len(report["changes"])))
        waiting = {report["node_id"]: _situation(report) for report in changing}
        for node_id in waiting:
            report = self._reports[node_id]
            report.update(changed=False, changes=[], removed=[], saved=[], engine=None)
            report.update(added=[], amended=[], reasons={}, caveats={}, groups={}, switches={})
            report.update(closed=[], reopened=[], hook_change=None)
        if checked.error:
            return checked
        # A fix that breaks `import ray` stops the workers that could undo it. So one node tries
        # any change first, even of built-in fixes. It vouches only for nodes that are like it.
        tried: set[object] = set()
        for canary in reversed(list(waiting)):
            if order.action != "apply" or waiting[canary] in tried:
                continue
            situation = waiting.pop(canary)
            self._ask("Trying", [canary], self._request._replace(is_first=True), rounds=3)
            done = "Only the nodes that tried before it were" if tried else "No other node was"
            outcome = self._outcome(f" {done} changed.")
            if outcome.error:
                return outcome
            if self._reports[canary].get("changed"):
                tried.add(situation)
        ids = [*waiting, *recording]
        self._ask("Changing", ids, self._request, rounds=3 if order.action == "apply" else 1)
        return self._outcome(" The other nodes are done.")

    def _ask(self, step: str, ids: list[str], request: NodeRequest, rounds: int = 1) -> None:
        self._progress(step, 0, len(ids))
        for node_id in ids:  # what a node said before is no longer known to be true
            self._note(node_id, {})
        answers = self._transport.ask(ids, request, self._order.seconds * rounds)
        try:
            for done, (node_id, reply, lost) in enumerate(answers, 1):
                self._note(node_id, _out_of_reach(lost) if reply is None else reply)
                self._progress(step, done, len(ids))
        except RefusedError as error:
            self._cut_off = error
            self._progress(step, 0, 0)

    def _note(self, node_id: str, reply: dict[str, Any]) -> None:
        blank = _NO_FINDINGS.get(self._order.action, _NO_STATUS)
        shared = {key: self._values.setdefault(json.dumps(v), v) for key, v in reply.items()}
        self._reports[node_id] = {**_NO_REPLY, **blank, **shared, **self._nodes[node_id]._asdict()}

    def _outcome(self, consequence: str) -> ClusterResult:
        outcome = ClusterResult([self._reports[node_id] for node_id in self._nodes])
        if self._cut_off:  # which says nothing about the nodes, so none may be skipped for it
            return outcome._replace(error=self._cut_off)
        counted = outcome.reached if self._order.skip_unreachable else outcome.reports
        failed = [report for report in counted or outcome.reports if "error" in report]
        if not (failed or outcome.reached):
            hint = "Ray gives such a node no new task. Name another with --node."
            return outcome._replace(error=RefusedError("Every chosen node is draining.", hint))
        if not failed:
            return outcome
        worst = max(failed, key=lambda report: report["error"]["code"])
        more = f" ({len(failed) - 1} more failed too.)" if len(failed) > 1 else ""
        message = f"Node {label(worst)}: {worst['error']['message']}{more}{consequence}"
        return outcome._replace(error=error_from_json({**worst["error"], "message": message}))


def _only_records(report: Report) -> bool:
    return bool(not report.get("changed") and (report.get("recorded") or report.get("hook_change")))


def label(report: Report) -> str:
    return f"{report['node_id'][:12]} ({report['address']}, {report['hostname']})"


def _out_of_reach(reason: str) -> dict[str, Any]:
    hint = "Run this again, with a longer --timeout or with --skip-unreachable."
    error = RefusedError(f"It is out of reach: {reason.rstrip('.')}.", hint)
    return {"state": UNREACHABLE, "error": error.to_json()}


def _situation(report: Report) -> object:
    """What a node has, and what it is to get."""
    has = report["ray"]["version"], report["state"], report["fingerprint"]
    return has, tuple(report["selected"]), tuple(report["changes"])


def _chosen(nodes: list[Node], prefixes: Sequence[str]) -> list[Node]:
    chosen = []
    for prefix in prefixes:
        matches = [node for node in nodes if prefix and node.node_id.startswith(prefix)]
        if len(matches) != 1:
            ids = [node.node_id[:12] for node in matches or nodes]
            more = f", and {len(ids) - _MOST_IDS:,} more" if len(ids) > _MOST_IDS else ""
            raise UsageError(
                f"{len(matches) or 'No'} live nodes have an id that starts with {prefix!r}.",
                f"There are {', '.join(ids[:_MOST_IDS])}{more}. `cluster status -v` lists all.",
            )
        chosen += matches
    return chosen or nodes
