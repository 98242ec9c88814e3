"""Put calls of inside.py into a copy of Ray: guards, and marks that tell which code ran.

A mark in the source works in every thread of every process, and costs nothing elsewhere.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from raypatch.desk.source.definitions import MODULE, with_first_statements
from raypatch.desk.source.source import Place, Source
from raypatch.errors import UnsupportedError
from raypatch.node.files.names import name_of
from raypatch.node.target.interpreter import script_text

_INSIDE = "_raypatch_cure"
GUARDS = {
    Place("_private/services.py", "_find_address_from_flag"): "hide_other_processes()",
    Place("scripts/scripts.py", "stop"): "hide_other_processes()",
    Place("_private/runtime_env/uv_runtime_env_hook.py", "hook"): "hide_other_processes()",
    Place("_private/services.py", "canonicalize_bootstrap_address"): "require_own(addr)",
    Place(
        "_private/services.py", "start_gcs_server"
    ): "require_own(f'localhost:{gcs_server_port}')",
    Place("util/client/worker.py", "Worker.__init__"): "require_own(conn_str)",
    Place("dashboard/modules/dashboard_sdk.py", "SubmissionClient._do_request"): (
        "require_own(self._address)"
    ),
}


def with_marks(source: Source, traced: Sequence[Place]) -> Source:
    """Each place in `traced` notes its index when it runs."""
    calls: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for number, place in enumerate(traced):
        calls[place.path][place.name].append(f"ran({number})")
    calls["__init__.py"][MODULE].append("note_imports()")
    for place, call in GUARDS.items():
        if source.definition(place):
            calls[place.path][place.name].append(call)
        elif source.module(place.path).definitions:
            raise UnsupportedError(
                f"Ray {source.release} has no {place.name} in {name_of(place.path)}, so the "
                "command cannot be kept away from a live cluster.",
                "Use a release of Ray that raypatch supports.",
            )
    inside = f"__import__({_INSIDE!r})"
    contents = {}
    for path, by_name in calls.items():
        statements = {n: "; ".join(f"{inside}.{c}" for c in each) for n, each in by_name.items()}
        contents[path] = with_first_statements(source.read(path) or b"", statements)
    return source.changed(contents)


def write_inside(tree: Path) -> None:
    """`tree` is the folder on PYTHONPATH that holds the copy of Ray."""
    (tree / f"{_INSIDE}.py").write_text(script_text("desk/source/inside.py"))


def notes_in(tree: Path, name: str) -> str:
    """What inside.py noted there: what "ran", what was "imported", or a "foreign" address."""
    return (tree / name).read_text() if (tree / name).exists() else ""
