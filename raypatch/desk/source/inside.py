"""Called from a copy of Ray while the user's command runs, as the module `_raypatch_cure`."""

from __future__ import annotations

import errno
import importlib
import os
import socket
import sys
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_noted: set[object] = set()


def ran(number: int) -> None:
    _note("ran", number)


def note_imports() -> None:
    """Note each of Ray's files that this process loads."""
    _note_file(getattr(sys.modules["__main__"], "__file__", None) or "")
    _note("imported", "__init__.py")
    sys.addaudithook(_note_code)


def _note_code(event: str, given: tuple[object, ...]) -> None:
    if event == "exec":
        _note_file(getattr(given[0], "co_filename", ""))


def _note_file(path: str) -> None:
    if "/ray/" in path:
        _note("imported", path.rpartition("/ray/")[2])


def _note(name: str, value: object) -> None:
    """It is written at once, since Ray ends its workers with SIGKILL."""
    if value not in _noted:
        _noted.add(value)
        with open(f"{_FOLDER}/{name}", "a") as stream:
            stream.write(f"{value}\n")


def hide_other_processes() -> None:
    """Ray finds a cluster, and `ray stop` ends one, by looking through the list of processes.

    And if any ancestor is `uv run`, as of `uv run raypatch cure`, Ray starts its workers with that.
    """
    psutil: Any = importlib.import_module("psutil")
    if psutil.pids.__module__ != __name__:
        every, parents = psutil.pids, psutil.Process.parents
        psutil.Process.parents = lambda of: [p for p in parents(of) if _is_ours(psutil, p.pid)]
        psutil.pids = lambda: [pid for pid in every() if _is_ours(psutil, pid)]


def require_own(address: object) -> None:
    """End this process before it connects to a cluster that this run did not start."""
    text = str(address)
    try:
        parts = urlsplit(text if "//" in text else f"//{text}")
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:  # Ray will say what is wrong with it
        return
    if parts.hostname and port and _is_foreign(parts.hostname, port):
        with open(f"{_FOLDER}/foreign", "w") as stream:
            stream.write(f"{parts.hostname}:{port}")
        os._exit(1)


def _is_foreign(host: str, port: int) -> bool:
    """Binding tells whether the address is this machine's and in use, and contacts no one."""
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((host, port))
        except socket.gaierror:
            return False
        except OSError as error:
            return error.errno != errno.EADDRINUSE or not _is_our_port(port)
    return False


def _is_our_port(port: int) -> bool:
    psutil: Any = importlib.import_module("psutil")
    for pid in psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            sockets = getattr(process, "net_connections", None) or process.connections
            if _is_ours(psutil, pid) and any(each.laddr.port == port for each in sockets("tcp")):
                return True
    return False


def _is_ours(psutil: Any, pid: int) -> bool:
    with suppress(psutil.Error, OSError):
        if os.getsid(pid) == os.getsid(0):
            return True
        while pid > 1:
            pid = psutil.Process(pid).ppid()
            if str(pid) == os.environ.get("RAYPATCH_CURE_PID"):
                return True
    return False
