"""From flags and a Python to a change, a status or another answer, for the commands and the API."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from raypatch.errors import UnsupportedError, UsageError
from raypatch.node.catalog.builtin import require_known
from raypatch.node.catalog.flags import Flags, PathLike
from raypatch.node.catalog.request import Selection
from raypatch.node.change.run import Change
from raypatch.node.files.lock import locked
from raypatch.node.stamp import project_files
from raypatch.node.target.held_request import selection_for
from raypatch.node.target.hook_settings import package_beside
from raypatch.node.target.interpreter import find_interpreter
from raypatch.node.target.locate import Install, locate, release_of
from raypatch.node.target.results import Audit, Constraint, Constraints, Explanation, Ray, Status
from raypatch.node.target.status import read_status, status_of
from raypatch.node.target.survey import Survey


def find_ray(python: PathLike | None) -> Install:
    return locate(find_interpreter(python))


def with_settings(flags: Flags, python: PathLike | None, no_config: bool) -> Flags:
    """The flags, with the project's settings if there are any."""
    paths = [] if no_config or flags.defaults else project_files()
    if not paths:
        return flags
    from raypatch.node.catalog.settings import find_settings

    def rays_owner() -> int | None:
        with suppress(UnsupportedError):
            return os.stat(find_ray(python).path("ray")).st_uid
        return None

    found = find_settings(paths, rays_owner)
    return flags._replace(settings=found[0], config=found[1]) if found else flags


def change_for(
    flags: Flags,
    python: PathLike | None,
    ray_version: str | None = None,
    adapt: Callable[[Flags, Install], Selection] | None = None,
) -> Change:
    install = find_ray(python)
    if ray_version is not None and ray_version.partition("+")[0] != release_of(install):
        raise UnsupportedError(
            f"{install.site} holds Ray {release_of(install)}, not {ray_version}.",
            f"Install it with `pip install ray=={ray_version}`, or leave out --ray-version.",
        )
    if adapt:
        adapted = adapt(flags, install)
        return Change(install, lambda survey: adapted, folders=flags.folders)
    return Change(install, partial(selection_for, flags), folders=flags.folders)


def status_for(flags: Flags, python: PathLike | None) -> Status:
    change = change_for(flags, python)
    if not (flags.is_given or package_beside(change.install)):
        return read_status(change.install)
    found = read_status(change.install, change.select)
    return found._replace(has_selection=change.has_selection())


def explanation_for(
    what: list[str], flags: Flags, ray_version: str | None, python: PathLike | None
) -> Explanation:
    from raypatch.node.explain import question
    from raypatch.node.target.listing import View

    if ray_version is not None:
        release = require_known(ray_version)
        return question.explain(what, View(flags, release, None), Ray(release, ""), ())
    install = ray_or_hint(python)
    with locked(install.lock_file, exclusive=False):  # but not while a long log is read
        survey = Survey(install)
        found = status_of(install, survey)
    view = View(flags, survey.release, survey)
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
