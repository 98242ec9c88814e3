"""Answer an `apply` that has nothing to do, before the rest of raypatch is imported.

Most runs are like that, and importing would be most of their time. So this module imports nothing
slow, not even `json` or `typing`. The run that last wrote the state also wrote down a hash of the
fixes that it chose from, and of RECORD. If those, the request, and each file and backup are still
the same, then the full path would change nothing. On any doubt, the full path runs.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import sys

from raypatch.node import BUILTIN_FIXES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MOST_NAMES, MOST_LEFT_OUT = 12, 3
"""How many names a line of output shows, unless -v is given."""


def run(words: list[str], version: str, bundled: dict[str, Any] | None) -> bool:
    """Whether it has done all that the command line asks. `bundled` is a bundle's selection."""
    try:
        flags = _flags(words)
        if os.isatty(1) or any(name.startswith("RAYPATCH_") for name in os.environ):
            return False
        if not (bundled or flags["defaults"]) and _may_have_settings():
            return False
        site, info = _locate()
        lock = os.open(f"{site}/{info}/INSTALLER", os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            state = _verified_state(site, info)
        finally:
            os.close(lock)
        is_kept = _is_kept(state, flags, version, bundled)
        if not flags["quiet"]:
            os.write(1, _report(site, info, state, is_kept).encode("ascii"))
    except Exception:  # whatever is wrong, the full path finds it too, and says it well
        return False
    return True


def catalogue_hash(version: str, selected: list[str]) -> str:
    """Of the built-in files that a run reads: each fix's description, and all of a selected one."""
    top, hasher = BUILTIN_FIXES, hashlib.sha256(version.encode())
    names = [
        f"{fix}/fix.json" for fix in os.listdir(top) if os.path.exists(f"{top}/{fix}/fix.json")
    ]
    for fix in selected:
        for parent, _, files in os.walk(f"{top}/{fix}"):
            names += [f"{parent[len(top) + 1 :]}/{file}" for file in files]
    for name in sorted({name for name in names if name.endswith((".json", ".diff", ".patch"))}):
        data = _read(f"{top}/{name}")
        hasher.update(b"%s %d %s" % (os.fsencode(name), len(data), data))
    return hasher.hexdigest()


def record_hash(record: bytes) -> str:
    """Of the rows for Ray's files, in a form that is the same whichever installer wrote them."""
    rows = [row for row in record.splitlines() if row[:4] == b"ray/" and row[-1:] != b","]
    return hashlib.sha256(b"\n".join(sorted(rows))).hexdigest()


def nearest_project_file() -> str:
    """Gives "" if neither the working folder nor any above it has one."""
    try:
        folder = os.getcwd()
    except OSError:  # it was deleted
        return ""
    while not os.path.isfile(path := os.path.join(folder, "pyproject.toml")):
        if folder == "/":
            return ""
        folder = os.path.dirname(folder)
    return path


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("in doubt")


def _flags(words: list[str]) -> dict[str, Any]:
    _require(words[0] == "apply")
    flags: dict[str, Any] = {"only": [], "skip": [], "with": [], "quiet": False, "defaults": False}
    rest = iter(words[1:])
    for word in rest:
        name, equals, value = word.partition("=")
        if name in ("--only", "--skip", "--with"):
            flags[name[2:]] += (value if equals else next(rest)).split(",")
        else:
            flags[{"-q": "quiet", "--quiet": "quiet", "--defaults": "defaults"}[word]] = True
    _require(not (flags["defaults"] and flags["only"]))
    return flags


def _may_have_settings() -> bool:
    path = nearest_project_file()
    return bool(path) and b"raypatch" in _read(path).replace(b"\0", b"")


def _locate() -> tuple[str, str]:
    for site in filter(os.path.isdir, map(os.path.abspath, sys.path)):
        names = os.listdir(site)
        infos = [name for name in names if name.startswith("ray-") and name[4:5].isdecimal()]
        if infos or os.path.isfile(f"{site}/ray/__init__.py"):
            (info,) = infos
            names += os.listdir(f"{site}/ray") + os.listdir(f"{site}/{info}")
            _require(not any(name.startswith(".raypatch-tmp.") for name in names))
            _require(info.endswith(".dist-info") and os.path.isfile(f"{site}/{info}/METADATA"))
            return site, info
    raise ValueError("there is no Ray")


def _verified_state(site: str, info: str) -> dict[str, Any]:
    """The state, if RECORD vouches for it, and every file and backup is as it says."""
    import binascii

    data, record = _read(f"{site}/{info}/raypatch.json"), _read(f"{site}/{info}/RECORD")
    listed = binascii.b2a_base64(hashlib.sha256(data).digest()).rstrip(b"=\n")
    listed = listed.replace(b"+", b"-").replace(b"/", b"_")
    _require(b"%s/raypatch.json,sha256=%s," % (info.encode(), listed) in record)
    state = _parse_json(data.decode())
    _require(not state["pending"] and state["settled"]["record"] == record_hash(record))
    files = [(path, file["result"], file["stock"]) for path, file in state["files"].items()]
    files += [(path, stock, None) for path, stock in state["settled"]["watched"].items()]
    folders = {info}
    for path, content, backup in files:
        name = f"ray/{path}"
        _require(_digest(f"{site}/{name}") == content)
        _require(_digest(f"{site}/{name}-v{_release(info)}.orig") == backup)
        while name := name.rpartition("/")[0]:
            folders.add(name)
    _require(not any(os.path.islink(f"{site}/{folder}") for folder in folders))
    return state


def _is_kept(
    state: dict[str, Any], flags: dict[str, Any], version: str, bundled: dict[str, Any] | None
) -> bool:
    """Whether the node keeps an earlier selection. If not, it must have the one asked for."""
    made = bundled or {"given": False, "pinned": False, "request": {"no_builtin": False}}
    is_pinned = made["pinned"] or any(flags[key] for key in ("only", "skip", "with"))
    if state["pinned"] and not (is_pinned or made["given"] or flags["defaults"]):
        return True
    wanted = dict(made["request"])
    for key in ("only", "skip", "with"):
        wanted[key] = sorted({*flags[key], *wanted.get(key, ())})
    _require(not bundled or (wanted == made["request"] and not flags["only"]))
    _require(state["request"] == wanted and state["pinned"] == is_pinned)
    selected = [*(fix["name"] for fix in state["fixes"]), *state["settled"]["left_out"]]
    source = bundled["source"] if bundled else catalogue_hash(version, selected)
    _require(source and state["settled"]["source"] == source)
    return False


def _report(site: str, info: str, state: dict[str, Any], is_kept: bool) -> str:
    """What cli/reports.py prints for such a run."""
    names, left_out = [fix["name"] for fix in state["fixes"]], state["settled"]["left_out"]
    rows = sorted(f"{path}\0{file['result']}\n" for path, file in state["files"].items())
    fingerprint = hashlib.sha256("".join(rows).encode()).hexdigest()[:12]
    hidden = len(names) - MOST_NAMES
    lines = [
        f"Ray {_release(info)} at {site}/ray",
        f"Already patched: {len(names):,} fix{'es' * (len(names) > 1)}, "
        f"fingerprint {fingerprint}. Nothing changed.",
        f"  fixes     {', '.join(names[:MOST_NAMES])}"
        + f" and {hidden:,} more (-v shows all)" * (hidden > 0),
    ]
    if is_kept:
        lines.append("  kept      the selection given earlier; --defaults replaces it")
    elif len(left_out) > MOST_LEFT_OUT:
        outcomes = list(left_out.values())
        counts = (f"{outcomes.count(each)} {each}" for each in dict.fromkeys(outcomes))
        lines.append(f"  left out  {', '.join(counts)} (-v names them)")
    elif left_out:
        lines.append(f"  left out  {', '.join(f'{n} ({why})' for n, why in left_out.items())}")
    _require(all(map(str.isprintable, lines)))
    return "\n".join(lines) + "\n"


def _release(info: str) -> str:
    return info[len("ray-") : -len(".dist-info")].partition("+")[0]


def _digest(path: str) -> str | None:
    try:
        return hashlib.sha256(_read(path)).hexdigest()
    except FileNotFoundError:
        return None


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a named pipe must not hang us
    try:
        info = os.fstat(descriptor)
        _require(info.st_mode & 0o170000 == 0o100000 and info.st_size < 2**26)  # a regular file
        return os.read(descriptor, info.st_size + 1)
    finally:
        os.close(descriptor)


def _parse_json(text: str) -> dict[str, Any]:
    """With the C scanner that `json` uses, since `json` itself imports `re`."""
    from _json import make_scanner

    class Settings:
        strict, object_hook, object_pairs_hook = True, None, None
        parse_float, parse_int, parse_constant = float, int, float

    return dict(make_scanner(Settings)(text, 0)[0])  # type: ignore[arg-type]
