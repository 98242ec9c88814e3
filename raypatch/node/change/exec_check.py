"""`exec`'s last step: check that the command will import a patched Ray."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence

from raypatch.errors import ModifiedError, UnsupportedError, shell_word
from raypatch.node.catalog.request import Selection
from raypatch.node.change.run import Change
from raypatch.node.target.interpreter import find_interpreter, prefix_of
from raypatch.node.target.launch import launch_of
from raypatch.node.target.locate import Install, imported_from, is_same_ray, locate_in
from raypatch.node.target.results import Status
from raypatch.node.target.status import read_status


def check_command(
    command: Sequence[str],
    environment: Mapping[str, str],
    patched: Status,
    selection: Callable[[], Selection],
) -> str | None:
    """Refuse a command that would import an unpatched Ray. Return a warning if it is uncertain."""
    ours = os.path.dirname(patched.ray.path)
    program, interpreter = launch_of(command, environment)
    # Whichever Python an unknown command starts, that reads PYTHONPATH first.
    given = environment["PYTHONPATH"].split(os.pathsep) if environment.get("PYTHONPATH") else []
    site = imported_from(interpreter.search_path if interpreter else given)
    if site is None or is_same_ray(site, ours):
        return _doubt_about(program, ours) if program and not interpreter else None
    hint = "Run it from another folder, or take that Ray off PYTHONPATH."
    try:
        other = locate_in(site, interpreter or find_interpreter())
    except UnsupportedError:
        pass  # a checkout
    else:
        if _is_patched(other, patched, selection):
            return None
        if interpreter and site.endswith("-packages"):
            python = shell_word(interpreter.executable)
            hint = f"Check the command and PATH. To patch that Ray, give `exec` --python {python}"
    raise UnsupportedError(
        f"{program or command[0]} would import the Ray at {site}/ray, which is not patched. "
        f"The patched one is {ours}/ray.",
        hint,
    )


def _is_patched(other: Install, patched: Status, selection: Callable[[], Selection]) -> bool:
    try:
        fingerprint = read_status(other).fingerprint
    except (ModifiedError, UnsupportedError):
        return False
    is_alike = fingerprint is not None and fingerprint == patched.fingerprint
    return is_alike or Change(other, selection()).is_settled()


def _doubt_about(program: str, site: str) -> str | None:
    """For a `ray` whose Python is not known, as with pyenv's shim or after `conda run`."""
    ours = f"{prefix_of(site)}/bin/ray"
    if os.path.exists(ours) and not os.path.samefile(program, ours):
        return f"{program} may start another Ray. The patched one is started by {ours}."
    return None
