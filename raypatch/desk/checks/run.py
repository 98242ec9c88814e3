"""Run a fix's check.py, which shows the defect or its absence."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from raypatch.errors import PatchError, describe, seconds_setting
from raypatch.node.catalog.model import Contents, Fix, Row
from raypatch.node.files.reading import as_utf8, read_file, sha256
from raypatch.node.sandbox.script import run_script
from raypatch.node.target.locate import Install

OK, DEFECT, SKIPPED, ERROR = "ok", "defect", "skipped", "error"
_RESULTS = {0: OK, 10: DEFECT, 77: SKIPPED}
_DEFAULT_SECONDS = 60


class Verdict(NamedTuple):
    result: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.result} ({self.detail.rstrip('.')})" if self.detail else self.result


NO_CHECK = Verdict(SKIPPED, "This fix has no check.")


def run_check(
    install: Install, fix: Fix, contents: Contents, *, write_bytecode: bool = False
) -> Verdict:
    """On the installed Ray, with `contents` in place of its own files."""
    if not fix.check:
        return NO_CHECK
    seconds = seconds_setting("RAYPATCH_CHECK_TIMEOUT", _DEFAULT_SECONDS)
    try:
        script = read_file(fix.check)
        if script is None:
            return Verdict(ERROR, f"{fix.check} is missing.")
        script = as_utf8(script)
    except OSError as error:
        return Verdict(ERROR, describe(error))
    except (PatchError, ValueError) as error:
        return Verdict(ERROR, f"{fix.check} cannot be read: {error}")
    done = run_script(install, contents, script, seconds=seconds, write_bytecode=write_bytecode)
    if done.code is None:
        return Verdict(ERROR, f"It did not end in {seconds:g} s.")
    if done.code in _RESULTS:
        return Verdict(_RESULTS[done.code], _last_line(done.output))
    ending = f"was killed by signal {-done.code}" if done.code < 0 else f"exited with {done.code}"
    said = _last_line(done.errors) or _last_line(done.output)
    return Verdict(ERROR, f"It {ending}" + (f": {said}" if said else "."))


def check_hash(fix: Fix) -> str:
    """Of its check and what that needs, however an editor has saved the file."""
    text = read_file(fix.check) or b""
    with suppress(ValueError):
        text = as_utf8(text)
    lines = [line.rstrip() for line in text.rstrip().splitlines()]
    return sha256(b"\n".join([ascii(tuple(fix.needs)).encode(), *lines]))[:12]


def is_checked(fix: Fix, row: Row) -> bool:
    """Whether the fix's check, as it is now, decided the row."""
    return row.checked == check_hash(fix)


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].strip()[:300]
