"""`serve`: the internal command by which the import hook and a cluster's tasks run a bundle."""

from __future__ import annotations

import json
import os
from contextlib import suppress

from raypatch.cli.console import Console
from raypatch.cli.options import Arguments, Parser
from raypatch.errors import RaypatchError, refusals
from raypatch.node.catalog.request import Request
from raypatch.node.catalog.selection import NO_FIXES, select
from raypatch.node.change.run import Change
from raypatch.node.cluster.rollout import NodeRequest
from raypatch.node.target.interpreter import find_interpreter
from raypatch.node.target.locate import Install, locate_in
from raypatch.node.target.status import read_status

_WORKER_MODULES = ("ray", "ray._private.workers.default_worker")
"""The modules that a later task needs in order to run on the node and undo the change."""


def define(parser: Parser) -> None:
    parser.add_argument("request", type=lambda text: NodeRequest(**json.loads(text)))
    parser.set_defaults(handler=_serve)


def _serve(arguments: Arguments, console: Console) -> int:
    # Ray kills a worker's children when its job ends, as on Ctrl-C. A change that has begun must
    # still be finished, so it goes on in a grandchild, which keeps the caller's pipe for the reply.
    if os.fork():
        os._exit(0)
    console.as_json = True
    console.data(_reply(arguments.request))
    return 0


def _reply(request: NodeRequest) -> dict[str, object]:
    """The reply is what the local command prints with --json, with the status even on failure."""
    install, reply = None, {}
    try:
        with refusals():
            install = locate_in(request.site, find_interpreter())
            return _act(install, request)
    except RaypatchError as error:
        with suppress(RaypatchError), refusals():
            if install and request.action in ("status", "apply", "revert"):
                reply = read_status(install).to_json()
        if request.action == "restore" and "--" in error.hint:  # the hook itself takes no flags
            error.hint = f"Run `raypatch hook install`, as it was run before. {error.hint}"
        return {**reply, "error": error.to_json()}


def _act(install: Install, request: NodeRequest) -> dict[str, object]:
    if request.action == "verify":
        from raypatch.node.target.verify import verify_install

        found = verify_install(install)
        return {**found.to_json(), "state": "intact" if found.intact else "modified"}
    if request.action == "audit":
        from raypatch.node.target.audit import audit_install

        audit = audit_install(install)
        return {**audit.to_json(), "state": "passed" if audit.passed else "failed"}
    selection = NO_FIXES if request.action == "revert" else select(Request())
    if request.action == "restore":  # a selection that was applied since the hook's is not undone
        selection = selection._replace(given=False)
    change = Change(install, selection, request.force, trial=request.trial)
    if request.action == "status":
        status = read_status(install, selection)
        if not request.check:
            return status.to_json()
        has_it = change.has_selection()
        return {**status._replace(has_selection=has_it).to_json(), "changed": not has_it}
    modules = _WORKER_MODULES if request.is_first else ()
    change = change._replace(must_import=modules, trial_seconds=request.seconds)
    return (change.check(with_access=True) if request.check else change.run()).to_json()
