"""What `verify`, `doctor` and `audit` return."""

from typing import Dict, NamedTuple, Optional, Tuple

from raypatch.errors import SCHEMA
from raypatch.node.target.results import FileStatus, Ray


class Verification(NamedTuple):
    ray: Ray
    checked: int
    """How many files were hashed."""
    files: Tuple[FileStatus, ...]
    """Those that differ from the installer's list."""

    @property
    def intact(self) -> bool:
        return not self.files

    def to_json(self) -> Dict[str, object]:
        files = [file._asdict() for file in self.files]
        return {"schema": SCHEMA, **self._asdict(), "ray": self.ray._asdict(), "files": files}


class Check(NamedTuple):
    fix: str
    result: str
    """ok, defect, skipped or error."""
    applied: bool
    detail: str


class Diagnosis(NamedTuple):
    ray: Ray
    checks: Tuple[Check, ...]
    cure: str
    """The command that cures what was found and keeps what is applied, or "" if none is needed."""
    uncured: Tuple[str, ...]
    """The fixes whose check shows a defect that applying them would not change."""
    pins: Tuple[Check, ...] = ()
    """Checks for clashes with other packages, which no fix cures. `healthy` ignores them."""
    tested_with: Tuple[str, ...] = ()
    """If an applied compat fix does not work, the package versions with which it was proven."""

    @property
    def healthy(self) -> bool:
        return all(check.result in ("ok", "skipped") for check in self.checks)

    def to_json(self) -> Dict[str, object]:
        return {
            "schema": SCHEMA,
            **self._asdict(),
            "ray": self.ray._asdict(),
            "checks": [check._asdict() for check in self.checks],
            "pins": [{"name": c.fix, "result": c.result, "detail": c.detail} for c in self.pins],
        }


class Advisory(NamedTuple):
    id: str
    """The CVE, where it has one."""
    aliases: Tuple[str, ...]
    severity: str
    state: str
    """open, patched, upstream, unaffected or unknown."""
    fix: Optional[str]
    action: str
    summary: str


class Audit(NamedTuple):
    ray: Ray
    installed_version: str
    """With any local part, such as a patched wheel's."""
    as_of: str
    advisories: Tuple[Advisory, ...]
    restart_needed: Tuple[int, ...]

    @property
    def awaits_restart(self) -> bool:
        return bool(self.restart_needed) and any(a.state == "patched" for a in self.advisories)

    @property
    def passed(self) -> bool:
        """Every advisory that a fix covers is closed, in the files and in running processes."""
        unclosed = [a for a in self.advisories if a.fix and a.state in ("open", "unknown")]
        return not (unclosed or self.awaits_restart)

    def to_json(self) -> Dict[str, object]:
        advisories = [advisory._asdict() for advisory in self.advisories]
        return {
            "schema": SCHEMA,
            **self._asdict(),
            "ray": self.ray._asdict(),
            "advisories": advisories,
        }
