"""What the public API returns."""

from typing import Any, Dict, Mapping, NamedTuple, Optional, Tuple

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
    """If a selection was given, whether `apply` with it would change nothing."""
    missing_packages: Tuple[str, ...] = ()
    """What the applied fixes require, and is not installed. The state is then partial."""
    would_add: Tuple[str, ...] = ()
    """The fixes that a plain `apply` would add to a patched Ray, or amend."""
    package: Optional[str] = None
    """The name of the installed package that holds the hook, if one does."""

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
    """No selection was given, and Ray's request is not the default one."""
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
    """The paths of Ray's files that the selected fixes delete. A folder's ends in /."""
    recorded: bool = False
    """No file of Ray's changed, but the request is new, and was recorded for later runs to keep."""
    added: Tuple[str, ...] = ()
    """Those of `fixes` that were not applied before."""
    reasons: Mapping[str, str] = {}
    """What each fix that is added or removed does."""
    caveats: Mapping[str, Tuple[str, ...]] = {}
    """Of each fix that is added."""
    reopened: Tuple[str, ...] = ()
    """The advisories that the removed fixes had closed."""
    purged: Tuple[str, ...] = ()
    """The folders of `deleted` with no whole backup, which only a reinstall restores."""
    amended: Tuple[str, ...] = ()
    """Those of `fixes` that were applied before, in another version."""
    groups: Mapping[str, int] = {}
    """How many of `added` each group has. A fix in several counts for the first."""
    closed: Tuple[str, ...] = ()
    """The advisories that the added fixes close."""
    switches: Mapping[str, str] = {}
    """For each added fix that can refuse something that worked, the setting that allows it."""
    new_fingerprint: Optional[str] = None
    """What Ray's fingerprint is after the change."""
    hook_change: Optional[str] = None
    """renewed or removed, if the import hook was."""
    diff: str = ""
    """Only from `--check -v`: the change to Ray's installed files."""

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
    """ok, unproven, defect, absent, skipped or error."""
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
    """Checks for clashes with other packages, which no fix cures."""
    tested_with: Tuple[str, ...] = ()
    """If an applied compat fix does not work, the package versions with which it was proven."""
    unexamined: Tuple[str, ...] = ()
    """The default and recommended fixes that the selection left out."""
    unproven: Tuple[str, ...] = ()
    """Users' fixes whose check says ok, but has never shown the defect on any Ray."""
    strict: bool = True
    """Whether `healthy` counts the pins too."""

    @property
    def healthy(self) -> bool:
        counted = (*self.checks, *self.pins) if self.strict else self.checks
        return all(check.result in ("ok", "unproven", "absent", "skipped") for check in counted)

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
    cured_in: Optional[str] = None
    """The first release from which on none has it."""


class Component(NamedTuple):
    """Another project's package or library, inside Ray."""

    name: str
    version: str


class Audit(NamedTuple):
    ray: Ray
    installed_version: str
    """With any local part, such as a patched wheel's."""
    as_of: str
    advisories: Tuple[Advisory, ...]
    restart_needed: Tuple[int, ...]
    bundled: Optional[Tuple[Component, ...]] = None
    """None for a release that is named by number, whose files were not read."""
    fingerprint: Optional[str] = None
    """Of the fixes that its state records."""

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


class Match(NamedTuple):
    """A fix, a pin or an advisory that `explain` found."""

    name: str
    reason: str
    state: str
    """needed, applied, upstream, unaffected or unsupported. For an advisory, as in `audit`."""
    action: str
    """A command, or else a sentence on what to do."""
    cured_in: Optional[str]
    fix: Optional[str] = None
    pin: Optional[Tuple[str, ...]] = None
    advisory: Optional[str] = None
    caveats: Tuple[str, ...] = ()
    link: str = ""
    line: Optional[str] = None
    """The text that matched, with no control characters."""
    source: Optional[str] = None
    """The file in which it matched."""


class Explanation(NamedTuple):
    ray: Ray
    """Its path is empty for a release that is named by number."""
    matches: Tuple[Match, ...]
    cure: str
    """The command that applies all the needed fixes among them and keeps what is applied, or ""."""
    restart_needed: Tuple[int, ...]
    unread: Tuple[str, ...]
    """The files, and members of archives, that could not be read."""

    def to_json(self) -> Dict[str, object]:
        return _to_json(self)


class Definition(NamedTuple):
    path: str
    """Under `Ray.path`, in the release that passes."""
    name: str
    """Such as Class.method."""


class Cure(NamedTuple):
    ray: Ray
    outcome: str
    """passes, flaky, caused-by-fix, cured-by-fix, backported, located, needs-release or no-cure."""
    detail: str
    runs: int
    fixes: Tuple[str, ...] = ()
    action: Optional[Tuple[str, ...]] = None
    """The words of the command to run next."""
    cured_in: Optional[str] = None
    broken_in: Optional[str] = None
    definitions: Tuple[Definition, ...] = ()
    work: Optional[str] = None
    """The folder in which a person must finish the port."""
    diff: str = ""
    """The saved fix, or Ray's own change if it was only located."""
    pins: Tuple[str, ...] = ()
    """The requirements of any pin whose symptom the failure shows."""

    def to_json(self) -> Dict[str, object]:
        definitions = [each._asdict() for each in self.definitions]
        found = {**self._asdict(), "ray": self.ray._asdict(), "definitions": definitions}
        return {"schema": SCHEMA, **found}


class Constraint(NamedTuple):
    name: str
    requirements: Tuple[str, ...]
    reason: str
    caveats: Tuple[str, ...]
    cured_in: Optional[str]


class Constraints(NamedTuple):
    ray: Ray
    pins: Tuple[Constraint, ...]

    @property
    def text(self) -> str:
        """As a constraints file."""
        lines = [f"# The pins that Ray {self.ray.version} needs, with the recommended fixes."]
        for pin in self.pins:
            comments = [f"{pin.name}: {pin.reason}.", *pin.caveats]
            lines += ["", *(f"# {comment}" for comment in comments), *pin.requirements]
        return "\n".join(lines if self.pins else [*lines, "# There are none."]) + "\n"

    def to_json(self) -> Dict[str, object]:
        return _to_json(self)


def _to_json(result: Any) -> Dict[str, object]:
    found = {"schema": SCHEMA, **result._asdict(), "ray": result.ray._asdict()}
    names = ("files", "checks", "advisories", "bundled", "matches", "pins")
    lists = [name for name in names if found.get(name) is not None]
    return {**found, **{name: [each._asdict() for each in found[name]] for name in lists}}
