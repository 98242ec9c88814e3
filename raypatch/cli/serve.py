"""`serve`: the internal command by which the import hook and a cluster's tasks run a bundle."""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from functools import partial

from raypatch.cli.console import Console
from raypatch.cli.options import Arguments, Parser
from raypatch.errors import RaypatchError, refusals
from raypatch.node.catalog.flags import Flags
from raypatch.node.catalog.formats.request_json import request_from_json, request_to_json
from raypatch.node.catalog.selection import select
from raypatch.node.change.run import Change
from raypatch.node.cluster.rollout import NodeRequest
from raypatch.node.files.lock import locked
from raypatch.node.target.held_request import held_request, selection_for
from raypatch.node.target.interpreter import find_interpreter
from raypatch.node.target.locate import Install, locate_in
from raypatch.node.target.status import lacking_fixes, read_status
from raypatch.node.target.survey import Survey

_WORKER_MODULES = ("ray", "ray._private.workers.default_worker")
"""The modules that a later task needs in order to run on the node and undo the change."""


def define(parser: Parser) -> None:
    parser.add_argument("request", help="JSON, or - to read that from stdin")
    parser.set_defaults(handler=_serve)


def _serve(arguments: Arguments, console: Console) -> int:
    text = sys.stdin.read() if arguments.request == "-" else arguments.request
    # Ray kills a worker's children when its job ends, as on Ctrl-C. A change that has begun must
    # still be finished, so it goes on in a grandchild, which keeps the caller's pipe for the reply.
    if os.fork():
        os._exit(0)
    console.as_json = True
    console.data(_reply(NodeRequest(**json.loads(text))))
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
            error.hint = f"Run `raypatch apply`. {error.hint}"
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
    if request.action == "request":
        with locked(install.lock_file, exclusive=False):
            return {"request": request_to_json(held_request(Survey(install)))}
    if request.action == "lacking":
        with locked(install.lock_file, exclusive=False):
            return {"lacking": lacking_fixes(select(Flags()), Survey(install))}
    is_hook = request.action == "restore"
    change = Change(install, force=request.force, trial=request.trial)
    change = change._replace(accepts_intact=is_hook, is_run_by_hook=is_hook)
    if request.earlier:
        selection = select(Flags(), request_from_json(request.earlier))
        change = change._replace(select=lambda survey: selection)
    elif request.action != "revert":
        change = change._replace(select=partial(selection_for, Flags()))
    if request.action == "status":
        status = read_status(install, change.select)
        if not request.check:
            return status.to_json()
        has_it = change.has_selection()
        return {**status._replace(has_selection=has_it).to_json(), "changed": not has_it}
    modules = _WORKER_MODULES if request.is_first else ()
    change = change._replace(must_import=modules, trial_seconds=request.seconds)
    return (change.check(with_access=True) if request.check else change.run()).to_json()
