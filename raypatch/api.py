"""The Python API. It prints nothing, and raises only `RaypatchError`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Optional, Union

from raypatch.errors import refusals
from raypatch.node.catalog.flags import Names, PathLike, Paths, make_flags
from raypatch.node.change.run import Change
from raypatch.node.hints import invoked_with
from raypatch.node.operations import (
    audit_for,
    change_for,
    constraints_for,
    explanation_for,
    find_ray,
    status_for,
    with_settings,
)
from raypatch.node.target.results import (
    Audit,
    Constraints,
    Cure,
    Diagnosis,
    Explanation,
    Result,
    Status,
    Verification,
)


def apply(
    *,
    patches: Paths = (),
    defaults: bool = False,
    no_builtin: bool = False,
    only: Names = (),
    skip: Names = (),
    with_: Names = (),
    no_config: bool = False,
    check: bool = False,
    force: bool = False,
    engine: str = "auto",
    ray_version: Optional[str] = None,
    python: Optional[PathLike] = None,
    adapt: bool = False,
    no_trial: bool = False,
    purge: bool = False,
) -> Result:
    """Give Ray the fixes of its request. The keywords are `raypatch apply`'s flags.

    A process that has already imported Ray keeps the old code.
    """
    from raypatch.desk.port.adapt import adapted

    with _acting_on(python):
        flags = make_flags(patches, defaults, no_builtin, only, skip, with_)
        flags = with_settings(flags, python, no_config)
        change = change_for(flags, python, ray_version, adapted if adapt else None)
        change = change._replace(force=force, engine=engine, trial=not no_trial, purge=purge)
        return change.check() if check else change.run()


def revert(
    *, check: bool = False, force: bool = False, python: Optional[PathLike] = None
) -> Result:
    """Put every file that raypatch changed back to stock, byte for byte. Remove the hook."""
    with _acting_on(python):
        change = Change(find_ray(python), force=force)
        return change.check() if check else change.run()


def status(
    *,
    patches: Paths = (),
    defaults: bool = False,
    no_builtin: bool = False,
    only: Names = (),
    skip: Names = (),
    with_: Names = (),
    no_config: bool = False,
    python: Optional[PathLike] = None,
) -> Status:
    """Hash the files, and report what is there. With a selection, also whether Ray has that one."""
    with _acting_on(python):
        flags = make_flags(patches, defaults, no_builtin, only, skip, with_)
        return status_for(with_settings(flags, python, no_config), python)


def patch() -> Result:
    """`apply()` with no arguments, for callers of SkyPilot's `ray_patches.patch()`."""
    return apply()


def doctor(
    *,
    patches: Paths = (),
    defaults: bool = False,
    no_builtin: bool = False,
    only: Names = (),
    skip: Names = (),
    with_: Names = (),
    no_config: bool = False,
    python: Optional[PathLike] = None,
    strict: Optional[bool] = None,
) -> Diagnosis:
    """Run the fixes' checks on Ray as it is, each in a process of its own."""
    from raypatch.desk.doctor.diagnosis import diagnose

    with _acting_on(python):
        flags = make_flags(patches, defaults, no_builtin, only, skip, with_)
        flags = with_settings(flags, python, no_config)
        return diagnose(find_ray(python), flags, strict=strict)


def audit(
    *,
    wheel: Optional[PathLike] = None,
    python: Optional[PathLike] = None,
    ray_version: Optional[str] = None,
) -> Audit:
    """Say which published advisories are open: in the installed Ray, a wheel or a stock release."""
    with _acting_on(python):
        return audit_for(wheel, ray_version, python)


def explain(
    what: Paths,
    *,
    patches: Paths = (),
    no_config: bool = False,
    ray_version: Optional[str] = None,
    python: Optional[PathLike] = None,
) -> Explanation:
    """Find the cure for a log, a message, an advisory, a thread or a name, or for several logs."""
    words = [what] if isinstance(what, (str, os.PathLike)) else what
    with _acting_on(python):
        flags = make_flags(patches)
        flags = with_settings(flags, python, no_config)
        return explanation_for([os.fspath(word) for word in words], flags, ray_version, python)


def cure(
    command: Union[PathLike, Sequence[PathLike]],
    *,
    name: str = "",
    patches: Optional[PathLike] = None,
    timeout: Optional[float] = None,
    from_: str = "",
    no_builtin: bool = False,
    no_config: bool = False,
    python: Optional[PathLike] = None,
) -> Cure:
    """Find what makes a script, or the words of a command, pass. It is run some 30 times."""
    from raypatch.desk.cure import cure as search

    words = [command] if isinstance(command, (str, os.PathLike)) else command
    with _acting_on(python):
        folders = with_settings(make_flags(patches or ()), python, no_config).folders
        folder = folders[-1] if folders else search.DEFAULT_FOLDER
        seconds = search.DEFAULT_SECONDS if timeout is None else timeout
        given = folder, name, seconds, from_, not no_builtin
        return search.cure(search.Question([*map(str, words)], *given), find_ray(python))


def constraints(
    *, ray_version: Optional[str] = None, python: Optional[PathLike] = None
) -> Constraints:
    """The pins that the installed Ray, or a release, needs with the recommended fixes."""
    with _acting_on(python):
        return constraints_for(ray_version, python)


def verify(*, python: Optional[PathLike] = None) -> Verification:
    """Hash the whole install, and report the files that differ from its installer's list."""
    from raypatch.node.target.verify import verify_install

    with _acting_on(python):
        return verify_install(find_ray(python))


@contextmanager
def _acting_on(python: Optional[PathLike]) -> Iterator[None]:
    with refusals(), invoked_with(python=None if python is None else os.fspath(python)):
        yield
