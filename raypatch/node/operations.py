"""From a request and a Python to a change, a status or an explanation.

The API and the commands share this.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress

from raypatch.errors import UnsupportedError, UsageError
from raypatch.node.catalog.builtin import require_known
from raypatch.node.catalog.model import Fix
from raypatch.node.catalog.request import PathLike, Request, Selection
from raypatch.node.catalog.selection import select
from raypatch.node.change.run import Change
from raypatch.node.files.lock import locked
from raypatch.node.stamp import project_files
from raypatch.node.target.interpreter import find_interpreter
from raypatch.node.target.kept_selection import applied_fixes
from raypatch.node.target.locate import Install, locate, release_of
from raypatch.node.target.results import Audit, Constraint, Constraints, Explanation, Ray, Status
from raypatch.node.target.status import read_status, status_of
from raypatch.node.target.survey import Survey


def find_ray(python: PathLike | None) -> Install:
    return locate(find_interpreter(python))


def select_for(request: Request, python: PathLike | None) -> Selection:
    """The request may name a fix that this Python's Ray has, though its folder is gone."""

    def applied() -> dict[str, Fix]:
        with suppress(UnsupportedError):
            return applied_fixes(Survey(find_ray(python)))
        return {}

    return select(request, applied)


def with_settings(
    request: Request,
    python: PathLike | None,
    no_config: bool,
    warn: Callable[[str], None] = lambda text: None,
) -> tuple[Request, str]:
    """The request with the project's settings in it, and their file if any were used."""
    paths = [] if no_config or request.defaults else project_files()
    if not paths:
        return request, ""
    from raypatch.node.catalog.settings import combined, find_settings

    def rays_owner() -> int | None:
        with suppress(UnsupportedError):
            return os.stat(find_ray(python).path("ray")).st_uid
        return None

    found = find_settings(paths, rays_owner, warn)
    return (combined(request, found[0]), found[1]) if found else (request, "")


def change_for(
    request: Request,
    python: PathLike | None,
    ray_version: str | None,
    adapt: Callable[[Selection, Install], Selection] | None,
) -> Change:
    selection, install = select_for(request, python), find_ray(python)
    if ray_version is not None and ray_version.partition("+")[0] != release_of(install):
        raise UnsupportedError(
            f"{install.site} holds Ray {release_of(install)}, not {ray_version}.",
            f"Install it with `pip install ray=={ray_version}`, or leave out --ray-version.",
        )
    if adapt:
        selection = adapt(selection, install)
    return Change(install, selection)


def status_for(request: Request, python: PathLike | None) -> Status:
    if not request.is_given:
        return read_status(find_ray(python))
    change = change_for(request, python, None, None)
    found = read_status(change.install, change.selection)
    return found._replace(has_selection=change.has_selection())


def explanation_for(
    what: list[str], request: Request, ray_version: str | None, python: PathLike | None
) -> Explanation:
    from raypatch.node.explain import question
    from raypatch.node.target.listing import View

    if ray_version is not None:
        release = require_known(ray_version)
        return question.explain(what, View(request, release, None), Ray(release, ""), ())
    install = ray_or_hint(python)
    with locked(install.lock_file, exclusive=False):  # but not while a long log is read
        survey = Survey(install)
        found = status_of(install, survey)
    view = View(request, survey.release, survey)
    return question.explain(what, view, found.ray, found.restart_needed)


def audit_for(wheel: PathLike | None, ray_version: str | None, python: PathLike | None) -> Audit:
    from raypatch.node.target.audit import audit_install, audit_release, audit_wheel

    if wheel is not None and ray_version is not None:
        raise UsageError("--wheel contradicts --ray-version.", "Leave one out.")
    if ray_version is not None:
        return audit_release(ray_version)
    if wheel is not None:
        return audit_wheel(os.fspath(wheel), find_interpreter(python))
    return audit_install(ray_or_hint(python))


def constraints_for(ray_version: str | None, python: PathLike | None) -> Constraints:
    from raypatch.node.catalog.pins import read_pins

    if ray_version is None:
        install = ray_or_hint(python)
        ray = Ray(require_known(release_of(install)), install.path("ray"))
    else:
        ray = Ray(require_known(ray_version), "")
    pins = [
        Constraint(p.about.name, p.requirements, p.about.reason, p.about.caveats, p.cured_in)
        for p in read_pins().pins
        if p.is_for(ray.version)
    ]
    return Constraints(ray, tuple(pins))


def ray_or_hint(python: PathLike | None) -> Install:
    try:
        return find_ray(python)
    except UnsupportedError as error:
        error.hint += " To ask about a release that is not installed, add --ray-version."
        raise
