"""The short path: answer an `apply` or an `exec` that the state's stamp has an answer for.

Most runs are like that, and importing the rest of raypatch would be most of their time.
"""

from __future__ import annotations

import binascii
import fcntl
import json
import os
import sys

from raypatch.node import stamp
from raypatch.node.files.streams import write_whole
from raypatch.node.import_hook import intact_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

_TO_URLSAFE = bytes.maketrans(b"+/", b"-_")


def answered(words: list[str]) -> bool:
    """Whether it has done all that the command line asks. On any doubt, the full path runs."""
    try:
        if words[0] == "apply":
            write_whole(1, _current(words[1:])[1])
            return True
        if words[0] == "exec":
            end = words.index("--")
            _exec(words[1:end], words[end + 1 :])
    except Exception:  # whatever is wrong, the full path finds it too, and explains it
        pass
    return False


def repeat_line(fixes: int, fingerprint: str | None) -> str:
    number = f"{fixes:,} {'fix' if fixes == 1 else 'fixes'}"
    return f"Already patched: {number}, fingerprint {fingerprint}. Nothing changed."


def _exec(flags: list[str], command: list[str]) -> None:
    info, line = _current(flags)
    from raypatch.node.target.launch import become, launch_of

    launch, site = launch_of(command), os.path.dirname(info)
    if launch.is_found and not (launch.other_ray(site) or launch.doubt_about(site)):
        write_whole(2, line)
        become(command, os.stat(f"{info}/RECORD").st_ctime)


def _current(flags: list[str]) -> tuple[str, bytes]:
    """Ray's .dist-info, and the line to print. Raises if there may be something to do."""
    site, info = _only_ray()
    with open(f"{site}/{info}/INSTALLER", "rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        state: Any = intact_state(site, info)
        stored = state["stamp"]
        is_answered = stamp.question(flags, stored["folders"], site) in stored["answers"]
        if not (is_answered and _is_in_order(site, info, state) and _has_its_hook(site, state)):
            raise LookupError("something has changed")
    line = repeat_line(len(state["fixes"]), stored["fingerprint"]) + "\n"
    return f"{site}/{info}", b"" if set(flags) & set(stamp.QUIET) else line.encode("ascii")


def _is_in_order(site: str, info: str, state: Mapping[str, Any]) -> bool:
    """The hook's test covers the patched files. This covers their backups, RECORD and the rest."""
    release = info[len("ray-") : -len(".dist-info")].partition("+")[0]
    files = state["files"].items()
    backups = {f"ray/{path}-v{release}.orig": file["stock"] for path, file in files}
    listed = {f"ray/{path}": file["result"] for path, file in files}
    listed[f"{info}/raypatch.json"] = stamp.observe(f"{site}/{info}/raypatch.json")
    rows = {row.rpartition(b",")[0] for row in stamp.read(f"{site}/{info}/RECORD").splitlines()}
    expected = {**backups, **state["stamp"]["files"]}.items()
    return all(stamp.observe(f"{site}/{name}") == found for name, found in expected) and all(
        _row(name, found) in rows for name, found in {**listed, **backups}.items() if found
    )


def _row(name: str, digest: str) -> bytes:
    encoded = binascii.b2a_base64(bytes.fromhex(digest)).translate(_TO_URLSAFE).rstrip(b"=\n")
    return b"%b,sha256=%b" % (name.encode(), encoded)


def _has_its_hook(site: str, state: Mapping[str, Any]) -> bool:
    if not os.path.exists(f"{site}/raypatch-hook.pth"):
        return True
    return bool(json.loads(stamp.read(f"{site}/raypatch-hook.json"))["holds"] == state["holds"])


def _only_ray() -> tuple[str, str]:
    """In the first folder that has any part of Ray, if no run has left temporary files there."""
    for site in filter(os.path.isdir, map(os.path.abspath, sys.path)):
        names = os.listdir(site)
        infos = [name for name in names if name.startswith("ray-") and name[4:5].isdecimal()]
        if infos or os.path.isfile(f"{site}/ray/__init__.py"):
            (info,) = infos
            names += os.listdir(f"{site}/ray") + os.listdir(f"{site}/{info}")
            if any(name.startswith(".raypatch-tmp.") for name in names):
                break
            return site, info
    raise LookupError("there is no such Ray")
