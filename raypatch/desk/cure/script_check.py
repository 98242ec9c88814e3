"""The check of a fix that `cure` made: the user's script, and how it failed."""

from __future__ import annotations

from raypatch.desk.cure.failure import Failure

_TEMPLATE = '''\
"""Runs the script that this fix was made for. It may start a cluster."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

NAME, SECONDS = {name!r}, {seconds!r}
# How it fails without the fix. The code is None for a hang.
CODE, ERROR = {code!r}, {error!r}
SCRIPT = [
{lines}]

os.environ.pop("RAY_ENABLE_AUTO_CONNECT", None)
with TemporaryDirectory() as folder, open(Path(folder, NAME + ".log"), "w+b") as log:
    Path(folder, NAME).write_bytes(b"".join(SCRIPT))
    try:
        code = subprocess.call(
            [sys.executable, NAME], cwd=folder, stdout=log, stderr=log, timeout=SECONDS
        )
    except subprocess.TimeoutExpired:
        code = None
    log.seek(0)
    output = log.read().decode(errors="replace").strip()
print(output.rpartition("\\n")[2])
sys.exit(0 if code == 0 else 10 if code == CODE and ERROR in output else 77)
'''


def check_for(name: str, script: bytes, failure: Failure, seconds: float) -> bytes:
    lines = "".join(f"    {line!r},\n" for line in script.splitlines(keepends=True))
    facts = {"code": failure.code, "error": failure.error, "seconds": seconds}
    return _TEMPLATE.format(name=name, lines=lines, **facts).encode()
