"""The part of the Python API that examines a Ray. `apply` is faster without loading it."""

from __future__ import annotations

import os
from typing import Optional

from raypatch.api import find_ray, with_settings
from raypatch.catalog.request import Names, PathLike, Paths, make_request
from raypatch.diagnose.findings import Audit, Diagnosis, Verification
from raypatch.errors import refusals
from raypatch.target.interpreter import find_interpreter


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
) -> Diagnosis:
    """Run the fixes' checks on Ray as it is, each in a process of its own."""
    from raypatch.diagnose.doctor import diagnose

    with refusals():
        request = make_request(patches, defaults, no_builtin, only, skip, with_)
        request, _ = with_settings(request, python, no_config)
        return diagnose(find_ray(python), request, None if python is None else os.fspath(python))


def audit(*, wheel: Optional[PathLike] = None, python: Optional[PathLike] = None) -> Audit:
    """Say which of Ray's published advisories are open in the installed Ray, or in a wheel."""
    from raypatch.diagnose.audit import audit_install, audit_wheel

    with refusals():
        if wheel is not None:
            return audit_wheel(os.fspath(wheel), find_interpreter(python))
        return audit_install(find_ray(python))


def verify(*, python: Optional[PathLike] = None) -> Verification:
    """Hash the whole install, and report the files that differ from its installer's list."""
    from raypatch.diagnose.verify import verify_install

    with refusals():
        return verify_install(find_ray(python))
