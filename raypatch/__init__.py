"""Install source fixes into a pinned Ray, verified by hash and safe to interrupt."""

from raypatch.api import apply, audit, doctor, patch, revert, status, verify
from raypatch.diagnose.results import (
    Advisory,
    Audit,
    Check,
    Diagnosis,
    FileStatus,
    Ray,
    Result,
    Status,
    Verification,
)
from raypatch.errors import (
    ModifiedError,
    PatchError,
    RaypatchError,
    RefusedError,
    UnsupportedError,
    UsageError,
)

__version__ = "0.1.0"

__all__ = [
    "Advisory",
    "Audit",
    "Check",
    "Diagnosis",
    "FileStatus",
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
    "doctor",
    "patch",
    "revert",
    "status",
    "verify",
]
