"""The short path: answer an `apply` or an `exec` that was asked before, if nothing has changed.

Most runs are like that, and importing the rest of raypatch would be most of their time. This only
compares the state's stamp, and prints what the full path recorded in it.
"""

from __future__ import annotations

import fcntl
import json
import os
import sys

from raypatch.node import stamp
from raypatch.node.files.streams import write_whole


def answered(words: list[str]) -> bool:
    """Whether it has done all that the command line asks. On any doubt, the full path runs."""
    try:
        if words[0] == "apply" and not (os.isatty(1) or os.isatty(2)):  # which get colours
            _, lines = _recorded(words[1:])
            for descriptor, data in lines:
                write_whole(descriptor, data)
            return True
        if words[0] == "exec" and not os.isatty(2):
            end = words.index("--")
            _exec(words[1:end], words[end + 1 :])
    except Exception:  # whatever is wrong, the full path finds it too, and explains it
        pass
    return False


def _exec(flags: list[str], command: list[str]) -> None:
    info, lines = _recorded(flags)
    from raypatch.node.target.launch import become, launch_of

    launch, site = launch_of(command), os.path.dirname(info)
    if launch.is_found and not (launch.other_ray(site) or launch.doubt_about(site)):
        write_whole(2, b"".join(data for _, data in lines))
        become(command, os.stat(f"{info}/RECORD").st_ctime)


def _recorded(flags: list[str]) -> tuple[str, list[tuple[int, bytes]]]:
    """Ray's .dist-info, and each line to print with its descriptor."""
    info = _only_info()
    site = os.path.dirname(info)
    paths = stamp.marks(site)
    with open(f"{info}/INSTALLER", "rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        state = stamp.read(f"{info}/raypatch.json")
        stored = json.loads(state)["stamp"]
        answer = stored["answers"][stamp.question(flags, site)]
        observed = [stamp.observe(stamp.filled(path, paths)) for path in stored["files"]]
        if stamp.digest_of(observed, stamp.read(f"{info}/RECORD"), state) != stored["digest"]:
            raise LookupError("a file has changed")
    lines = [(descriptor, stamp.filled(text, paths)) for descriptor, text in answer]
    if not all(descriptor in (1, 2) and text.isprintable() for descriptor, text in lines):
        raise ValueError("a line needs escaping")
    return info, [(descriptor, f"{text}\n".encode("ascii")) for descriptor, text in lines]


def _only_info() -> str:
    """In the first folder that has any part of Ray, if no run has left temporary files there."""
    for site in filter(os.path.isdir, map(os.path.abspath, sys.path)):
        names = os.listdir(site)
        infos = [name for name in names if name.startswith("ray-") and name[4:5].isdecimal()]
        if infos or os.path.isfile(f"{site}/ray/__init__.py"):
            (info,) = infos
            names += os.listdir(f"{site}/ray") + os.listdir(f"{site}/{info}")
            if any(name.startswith(".raypatch-tmp.") for name in names):
                break
            return f"{site}/{info}"
    raise LookupError("there is no such Ray")
