"""Restores raypatch's fixes on `import ray`.

`raypatch hook install`, or a wheel from `raypatch package`, puts this file beside Ray, and every
start of Python imports it. So it imports nothing until Ray is asked for, and nothing of raypatch's
even then: the work is done by the bundle beside it, in a process of its own.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

_SITE = os.path.dirname(os.path.abspath(__file__))
_STEM = os.path.join(_SITE, "raypatch-hook")
_STRICT = True  # `hook install --no-strict` changes this line, for when the settings cannot be read
_RENEW = "Run `raypatch hook install` again, or reinstall the package that holds the hook."
_WAY_OUT = (
    " The package {0} patches Ray when it is first imported, so in an image, run "
    "`python -c 'import ray'` while it is built. For another release of Ray, build {0} again with "
    "a raypatch that knows that release. To do without the fixes, uninstall {0}."
)


class _Finder:
    """Finds nothing, but is asked first, and so acts before any of Ray's code loads.

    It checks each time that it is asked, since Ray may be reinstalled after a `find_spec`.
    """

    warned = ""
    marked = 0.0

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        # After a failed import has left some of Ray's packages loaded, `ray` is not asked first.
        is_first = name == "ray" or (name.startswith("ray.") and "ray" not in sys.modules)
        if not is_first or os.environ.get("RAYPATCH_HOOK") == "off":
            return
        settings = _settings()
        try:
            problem = self._problem(settings)
        except Exception as error:  # whatever it is, only a strict hook may stop the import
            problem = f"The hook in {_SITE} failed with {error!r}. {_RENEW}"
        if problem and settings.get("strict", _STRICT) and not _is_orphan(settings):
            raise ImportError(f"raypatch: Ray is not patched. {problem}", name=name)
        if problem and problem != self.warned and sys.stderr:
            sys.stderr.write(f"raypatch: warning: Ray is not patched. {problem}\n")
        self.warned = problem

    def _problem(self, settings: "Mapping[str, object]") -> str:
        """Why the Ray that is about to load is not patched, or "" if it is by now."""
        site = _site_of_ray()
        if site is None or (_is_orphan(settings) and not settings["strict"]):
            return ""
        states = filter(None, (intact_state(site, info) for info in _infos(site, "ray-")))
        # A package decides which fixes Ray has. Any other hook accepts a Ray as it was patched.
        package = settings.get("package")
        if any(not package or state.get("holds") == settings["holds"] for state in states):
            problem = ""
        elif _is_orphan(settings):
            problem = (
                f"The strict hook in {_SITE} is off, since raypatch was uninstalled. Install "
                f"raypatch again. Or to remove the hook, delete {_STEM}.* and {__file__}."
            )
        elif site != _SITE:
            problem = _shadowing(site)
        elif not settings:
            problem = f"{_STEM}.json is damaged. {_RENEW}"
        else:
            problem = _restore(settings.get("trial") is not False)
        if not problem:
            self._mark_as_fresh(site)
        elif package:
            problem += _WAY_OUT.format(package)
        return problem

    def _mark_as_fresh(self, site: str) -> None:
        """Tell `status` that this process has the new code, though it is older than the change.

        The marker is an open, deleted file with the time in its name, which shows in /proc.
        """
        import time

        if any(name.partition(".")[0] == "ray" for name in list(sys.modules)):
            return
        try:
            with open("/proc/self/stat", "rb") as stream:
                ticks = int(stream.read().rpartition(b")")[2].split()[19])
            age = time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
            changes = [os.stat(f"{site}/{info}").st_ctime for info in _infos(site, "ray-")]
            changed = max(changes, default=0)
            if time.time() - age < changed and self.marked < changed:
                import tempfile

                self.marked = time.time()
                os.unlink(tempfile.mkstemp(prefix=f"raypatch-started-{self.marked:.6f}-")[1])
        except OSError:
            pass  # it would only be listed as needing a restart


_FINDER = _Finder()


def install() -> None:
    if _FINDER not in sys.meta_path:  # a venv's .pth files are read twice
        sys.meta_path.insert(0, _FINDER)


def main() -> None:
    """A package's command, which runs the bundle."""
    os.execv(sys.executable, [sys.executable, _STEM + ".pyz", *sys.argv[1:]])


def _settings() -> "Mapping[str, object]":
    """Empty if they are damaged."""
    try:
        settings = _load(_STEM + ".json")
    except (OSError, ValueError, TypeError, RecursionError):
        return {}
    is_sound = all(isinstance(settings.get(key), bool) for key in ("strict", "needs_raypatch"))
    return settings if is_sound else {}


def _is_orphan(settings: "Mapping[str, object]") -> bool:
    return bool(settings.get("needs_raypatch")) and not _infos(_SITE, "raypatch-")


def _site_of_ray() -> "str | None":
    from importlib.machinery import PathFinder

    spec = PathFinder.find_spec("ray")
    if not (spec and spec.origin and spec.submodule_search_locations):
        return None  # nothing, an empty folder, or someone's ray.py
    package = os.path.dirname(os.path.abspath(spec.origin))
    is_ours = os.path.realpath(package) == os.path.realpath(os.path.join(_SITE, "ray"))
    return _SITE if is_ours else os.path.dirname(package)


def _infos(site: str, prefix: str) -> "list[str]":
    names = os.listdir(site) if os.path.isdir(site) else []
    return [n for n in names if n.startswith(prefix) and n.endswith((".dist-info", ".egg-info"))]


def intact_state(site: str, info: str) -> "Mapping[str, Any] | None":
    """Ray's state, if its files are as that says. On any doubt, the full code decides."""
    try:
        state: Any = _load(os.path.join(site, info, "raypatch.json"))
        metadata = "METADATA" if info.endswith(".dist-info") else "PKG-INFO"
        is_intact = (
            not state["pending"]
            and os.path.exists(os.path.join(site, info, metadata))
            and all(_digest(site, path) == file["result"] for path, file in state["files"].items())
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return state if is_intact else None


def _digest(site: str, path: str) -> "str | None":
    import hashlib

    try:
        with open(os.path.join(site, "ray", path), "rb", opener=_without_waiting) as stream:
            return hashlib.sha256(stream.read()).hexdigest()
    except FileNotFoundError:
        return None


def _restore(trial: bool) -> str:
    """What went wrong, or "" when Ray is patched."""
    reply = _ask_bundle(action="restore", site=_SITE, trial=trial)
    if not reply:
        return f"{_STEM}.pyz does not run. {_RENEW}"
    error = reply.get("error")
    return f"{error['message']} {error['hint']}" if error else ""


def _shadowing(site: str) -> str:
    """Another Ray is not ours to change. It will do if it lacks none of the fixes."""
    if _ask_bundle(action="lacking", site=site).get("lacking") == []:
        return ""
    return (
        f"Python finds the Ray at {site}/ray, and the hook looks after only the one in {_SITE}. "
        "Patch that Ray, uninstall it, or take it off the search path."
    )


def _ask_bundle(**request: object) -> "Mapping[str, Any]":
    import json
    import subprocess

    flags = "-SE" if sys.flags.ignore_environment else "-S"
    command = [sys.executable, flags, _STEM + ".pyz", "serve", json.dumps(request)]
    run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return dict(json.loads(run.stdout or "{}"))


def _load(path: str) -> "Mapping[str, object]":
    import json

    with open(path, "rb", opener=_without_waiting) as stream:
        return dict(json.load(stream))


def _without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK)  # a named pipe must not hang us
