"""What the public API returns."""

from typing import Any, Dict, NamedTuple, Optional, Tuple

from raypatch.errors import SCHEMA


class Ray(NamedTuple):
    version: str
    path: str


class FileStatus(NamedTuple):
    path: str
    """Under `Ray.path`."""
    state: str
    """stock, patched, outdated (by a change that was cut short), skypilot or modified.

    From `verify`: modified, missing or extra.
    """


class Status(NamedTuple):
    state: str
    """patched, stock, partial, skypilot, unsupported or modified."""
    ray: Ray
    fingerprint: Optional[str]
    """Set when `state` is patched."""
    fixes: Tuple[str, ...]
    files: Tuple[FileStatus, ...]
    hook: bool
    changed_at: float
    """When raypatch or an installer last changed this Ray, in seconds since the epoch."""
    has_selection: Optional[bool] = None
    """If a selection was given, whether Ray is stock plus exactly that."""

    @property
    def restart_needed(self) -> Tuple[int, ...]:
        """The ids of its processes that predate that. They are looked for when this is read."""
        from raypatch.node.target.processes import older_processes

        return older_processes(self.ray.path, self.changed_at)

    def to_json(self) -> Dict[str, object]:
        return {**_to_json(self), "restart_needed": self.restart_needed}


class Result(NamedTuple):
    """With `check`, this is what would happen, and `status` is what is there now."""

    changed: bool
    status: Status
    fixes: Tuple[str, ...]
    """The selected ones."""
    upstream: Tuple[str, ...]
    """Selected fixes that this release of Ray has itself."""
    removed: Tuple[str, ...]
    """Fixes that were applied, and are not selected any more."""
    kept: bool
    """No selection was given, so the one that the node was given earlier was kept."""
    changes: Tuple[str, ...] = ()
    """The paths under `Ray.path` whose content changed."""
    saved: Tuple[str, ...] = ()
    """Where `force` put hand edits."""
    engine: Optional[str] = None
    engine_failures: Tuple[str, ...] = ()
    unaffected: Tuple[str, ...] = ()
    """Selected fixes whose defect this release of Ray never had."""
    declared: Tuple[str, ...] = ()
    """Those of `upstream` and `unaffected` that rest on a person's word, not on hashes."""
    adapted: Tuple[str, ...] = ()
    """Those of `fixes` that had no row for this Ray, and that `adapt` moved to it."""
    unproven: Tuple[str, ...] = ()
    """Those of `adapted` that no check could prove."""
    trial: Optional[str] = None
    """passed, or inconclusive if Ray did not import before either. None if there was no trial."""
    left_open: Tuple[str, ...] = ()
    """The advisories that are open, and that built-in fixes which were not selected would close."""
    owner_changed: Tuple[str, ...] = ()
    """The paths that now belong to the caller, who could write to them but did not own them."""
    deleted: Tuple[str, ...] = ()
    """The paths of Ray's files that the selected fixes delete."""
    recorded: bool = False
    """No file of Ray's changed, but the request is new, and was recorded for later runs to keep."""

    def to_json(self) -> Dict[str, object]:
        own = {k: value for k, value in self._asdict().items() if k not in ("status", "fixes")}
        return {**self.status.to_json(), "selected": self.fixes, **own}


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
        return _to_json(self)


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
    unexamined: Tuple[str, ...] = ()
    """The default and recommended fixes that the selection left out."""
    unproven: Tuple[str, ...] = ()
    """Users' fixes whose check says ok, but has never shown the defect on any Ray."""

    @property
    def healthy(self) -> bool:
        return all(check.result in ("ok", "skipped") for check in self.checks)

    def to_json(self) -> Dict[str, object]:
        pins = [{"name": c.fix, "result": c.result, "detail": c.detail} for c in self.pins]
        return {**_to_json(self), "pins": pins}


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
        return _to_json(self)


def _to_json(result: Any) -> Dict[str, object]:
    found = {"schema": SCHEMA, **result._asdict(), "ray": result.ray._asdict()}
    lists = found.keys() & {"files", "checks", "advisories"}
    return {**found, **{key: [each._asdict() for each in found[key]] for key in lists}}
