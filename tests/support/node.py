"""A throwaway environment, and the real command run against it."""

import base64
import csv
import hashlib
import importlib.util
import json
import marshal
import os
import pty
import re
import shlex
import shutil
import stat
import subprocess
import sys
import venv
import warnings
from contextlib import suppress
from pathlib import Path

import raypatch


def record_hash(data):
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


def make_tools(folder, *, library=True):
    """A copy of raypatch that any user and any Python can import, with no Ray beside it."""
    package = Path(raypatch.__file__).parent
    shutil.copytree(package, folder / "raypatch")
    if not (package / "patches").exists():
        shutil.copytree(package.parent / "patches", folder / "raypatch" / "patches")
    if sys.version_info < (3, 15):
        shutil.copytree(
            Path(importlib.util.find_spec("tomli").origin).parent,
            folder / "tomli",
            ignore=shutil.ignore_patterns("*.so"),
        )
    shutil.copytree(Path(importlib.util.find_spec("packaging").origin).parent, folder / "packaging")
    if library:
        shutil.copy(importlib.util.find_spec("patch").origin, folder)
    return folder


def run(command, *, code=0, env=(), **settings):
    """Run a program, and check its exit code. None in `env` unsets a variable."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("RAY", "PYTHON"))}
    merged = {k: str(v) for k, v in {**inherited, **dict(env)}.items() if v is not None}
    if "input" not in settings:
        settings.setdefault("stdin", subprocess.DEVNULL)
    settings = {"cwd": "/", "timeout": 300, "errors": "surrogateescape", **settings}
    done = subprocess.run(list(map(str, command)), env=merged, capture_output=True, **settings)
    assert code is None or done.returncode == code, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


class Node:
    def __init__(self, folder, tools, python=sys.executable):
        """With no `python`, the environment is there already."""
        if python == sys.executable:
            venv.create(folder, symlinks=True)
        elif python:
            run([python, "-m", "venv", "--without-pip", folder])
        self.folder, self.tools = Path(folder), tools
        self.python = self.folder / "bin" / "python"
        self.site = max(self.folder.glob("lib/python*/site-packages"))  # conda links python3.1
        self.ray = self.site / "ray"

    @property
    def info(self):
        (found,) = self.site.glob("ray-*.dist-info")
        return found

    @property
    def version(self):
        return self.info.name[len("ray-") : -len(".dist-info")].partition("+")[0]

    def backup(self, path):
        return self.ray / f"{path}-v{self.version}.orig"

    def command(self, *words):
        return ["/usr/bin/env", f"PYTHONPATH={self.tools}", self.python, "-m", "raypatch", *words]

    def __call__(self, *words, **settings):
        env = {"XDG_CACHE_HOME": self.folder.parent / "user-cache", **settings.pop("env", {})}
        # So that a made-up release is never looked for on the real index.
        if "PIP_FIND_LINKS" not in env and list(self.site.glob("ray/notes.txt")):
            env = {"RAYPATCH_INSTALLER": "uv", "UV_OFFLINE": 1, **env}
        done = run(self.command(*words), env=env, **settings)
        assert "-v" in words or "Traceback" not in done.stderr
        assert "defect in raypatch" not in done.stderr, done.stderr
        return done

    def json(self, *words, **settings):
        return json.loads(self(*words, "--json", **{"code": None, **settings}).stdout)

    def state(self):
        return self.json("status")["state"]

    def eval(self, script, **settings):
        return run([self.python, "-c", script], **settings).stdout.strip()

    def refuses(self, *words, code, **settings):
        """The command fails with a message and a hint, and writes nothing. Gives what it said."""
        before = self.snapshot(times=True)
        done = self(*words, code=code, **settings)
        assert self.snapshot(times=True) == before
        *_, message = (line for line in done.stderr.splitlines() if not line.startswith("  "))
        assert message.startswith("raypatch: ")
        assert not done.stderr.endswith(message + "\n")
        return done.stderr

    def follow(self, hint, **settings):
        """Run the last raypatch command in a message, as printed."""
        line = re.split(r"[ `]raypatch ", hint)[-1].splitlines()[0].partition("`")[0]
        return self(*shlex.split(line), **settings)

    def snapshot(self, **settings):
        return snapshot(self.site, **settings)

    def check_record(self):
        """RECORD is true, and lists everything in Ray but bytecode."""
        with open(self.info / "RECORD", newline="", encoding="utf-8") as stream:
            rows = {name: (digest, size) for name, digest, size in csv.reader(stream)}
        files = [p for top in (self.ray, self.info) for p in top.rglob("*") if not p.is_dir()]
        for path in files:
            name = path.relative_to(self.site).as_posix()
            if path.suffix != ".pyc" and path.name != "RECORD":
                data = path.read_bytes()
                assert rows[name] == (record_hash(data), str(len(data))), name
        return rows


def snapshot(folder, *, times=False, bytecode=True):
    """Each name's mode, owner and content. For bytecode, whether it is true to its source."""
    found = {}
    for path in sorted(Path(folder).rglob("*")):
        if not bytecode and "__pycache__" in path.parts:
            continue
        info = path.lstat()
        if stat.S_ISDIR(info.st_mode):
            content = "folder"
        elif path.suffix == ".pyc":
            content = _bytecode(path)
        elif path.name in ("raypatch.json", "RECORD") and path.is_file() and not times:
            content = hashlib.sha256(_without_stamp(path)).hexdigest()
        else:
            content = hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else "link"
        identity = (info.st_ino, info.st_mtime_ns) if times and content != "folder" else ()
        name = path.relative_to(folder).as_posix()
        found[name] = (content, info.st_mode, info.st_uid, info.st_gid, *identity)
    return found


def _without_stamp(path):
    """The stamp records the words of the command, and so differs from one route to another."""
    data = path.read_bytes()
    if path.name == "raypatch.json":
        return data.partition(b'"stamp"')[0]
    state = path.with_name("raypatch.json")
    held = state.read_bytes() if state.is_file() else b""
    return data.replace(f"raypatch.json,{record_hash(held)},{len(held)}".encode(), b"true row")


def _bytecode(path):
    data = path.read_bytes()
    if data[:4] != importlib.util.MAGIC_NUMBER:
        return "another Python's bytecode"
    source = Path(importlib.util.source_from_cache(str(path)))
    if not source.exists():
        return "stale bytecode"
    flags, text = data[4], source.read_bytes()
    level = int(path.stem[-1]) if ".opt-" in path.name else 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        same_code = marshal.loads(data[16:]) == compile(text, "", "exec", 0, True, level)
    timed = int(source.stat().st_mtime).to_bytes(4, "little") + len(text).to_bytes(4, "little")
    stamp = importlib.util.source_hash(text) if flags & 1 else timed
    return f"bytecode with flags {flags}" if same_code and data[8:16] == stamp else "stale bytecode"


def on_a_terminal(command):
    """What a command writes to stderr, if that is a terminal."""
    ours, theirs = pty.openpty()
    streams = {"stdout": subprocess.DEVNULL, "stderr": theirs}
    with subprocess.Popen(list(map(str, command)), cwd="/", **streams), open(
        ours, "rb", 0
    ) as terminal:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # its other end was closed
            while data := terminal.read(999):
                shown += data
    return shown.decode()
