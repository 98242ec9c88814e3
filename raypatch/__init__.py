"""Install source fixes into a pinned Ray, verified by hash and safe to interrupt."""

from raypatch.version import __version__ as __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from raypatch.api import (
        apply,
        audit,
        constraints,
        cure,
        doctor,
        explain,
        patch,
        revert,
        status,
        verify,
    )
    from raypatch.errors import (
        ModifiedError,
        PatchError,
        RaypatchError,
        RefusedError,
        UnsupportedError,
        UsageError,
    )
    from raypatch.node.target.results import (
        Advisory,
        Audit,
        Check,
        Component,
        Constraint,
        Constraints,
        Cure,
        Definition,
        Diagnosis,
        Explanation,
        FileStatus,
        Match,
        Ray,
        Result,
        Status,
        Verification,
    )

__all__ = [
    "Advisory",
    "Audit",
    "Check",
    "Component",
    "Constraint",
    "Constraints",
    "Cure",
    "Definition",
    "Diagnosis",
    "Explanation",
    "FileStatus",
    "Match",
    "ModifiedError",
    "PatchError",
    "Ray",
    "RaypatchError",
    "RefusedError",
    "Result",
    "Status",
    "UnsupportedError",
    "UsageError",
    "Verification",
    "apply",
    "audit",
    "constraints",
    "cure",
    "doctor",
    "explain",
    "patch",
    "revert",
    "status",
    "verify",
]


def __getattr__(name: str) -> object:
    """The API is imported on first use, since a run with nothing to do needs none of it."""
    if name not in __all__:
        raise AttributeError(f"module 'raypatch' has no attribute {name!r}")
    from raypatch import api, errors
    from raypatch.node.target import results

    return {**vars(api), **vars(errors), **vars(results)}[name]


def __dir__() -> "list[str]":
    return sorted({*globals(), *__all__})
