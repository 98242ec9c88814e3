"""What `apply`, `revert` and `status` return."""

from typing import Dict, NamedTuple, Optional, Tuple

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
        return {
            "schema": SCHEMA,
            **self._asdict(),
            "ray": self.ray._asdict(),
            "files": [file._asdict() for file in self.files],
            "restart_needed": self.restart_needed,
        }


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
    """After a change, the advisories that built-in fixes would close and that it left open."""
    owner_changed: Tuple[str, ...] = ()
    """The paths that now belong to the caller, who could write to them but did not own them."""
    deleted: Tuple[str, ...] = ()
    """The paths of Ray's files that the selected fixes delete."""

    def to_json(self) -> Dict[str, object]:
        own = {
            key: value for key, value in self._asdict().items() if key not in ("status", "fixes")
        }
        return {**self.status.to_json(), "selected": self.fixes, **own}
