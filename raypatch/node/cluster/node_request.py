"""What a bundle does when the import hook or a cluster task runs it: one request, one reply."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

from raypatch.errors import RaypatchError, refusals
from raypatch.node.catalog.request import Request
from raypatch.node.catalog.selection import NO_FIXES, select
from raypatch.node.change.run import Change
from raypatch.node.target.interpreter import find_interpreter
from raypatch.node.target.locate import Install, locate
from raypatch.node.target.status import read_status

_VITAL = ("ray", "ray._private.workers.default_worker")
"""The modules that a later task needs in order to run on the node and undo the change."""


def serve(request: dict[str, Any]) -> dict[str, object]:
    """The reply is what the local command prints with --json, with the status even on failure."""
    reply: dict[str, object] = {}
    try:
        with refusals():
            install = locate(find_interpreter()._replace(search_path=(request["site"],)))
            try:
                return _act(install, request)
            except RaypatchError:
                with suppress(RaypatchError):
                    if request["action"] in ("status", "apply", "revert"):
                        reply = read_status(install).to_json()
                raise
    except RaypatchError as error:
        return {**reply, "error": error.to_json()}


def outlive_parent() -> None:
    """Go on in a grandchild of the caller, which keeps the caller's pipe for the reply.

    Ray kills a worker's children when its job ends, as on Ctrl-C. A change that has begun
    must still be finished.
    """
    if os.fork():
        os._exit(0)


def _act(install: Install, request: dict[str, Any]) -> dict[str, object]:
    action = request["action"]
    if action == "verify":
        from raypatch.node.target.verify import verify_install

        found = verify_install(install)
        return {**found.to_json(), "state": "intact" if found.intact else "modified"}
    if action == "audit":
        from raypatch.node.target.audit import audit_install

        audit = audit_install(install)
        return {**audit.to_json(), "state": "passed" if audit.passed else "failed"}
    selection = NO_FIXES if action == "revert" else select(Request())
    if action == "restore":  # a selection that was applied since the hook's is not undone
        selection = selection._replace(given=False)
    change = Change(
        install,
        selection,
        request.get("force", False),
        trial=request.get("trial", True),
        vital=_VITAL if request.get("first") else (),
        trial_seconds=request.get("seconds"),
    )
    if action == "status":
        status = read_status(install, selection)
        if not request.get("compare"):
            return status.to_json()
        has_it = change.is_settled()
        return {**status._replace(has_selection=has_it).to_json(), "changed": not has_it}
    return (change.check(with_access=True) if request.get("check") else change.run()).to_json()
