"""Compile sources. Another interpreter runs this file as a script, so it stands alone."""

from __future__ import annotations

import marshal
import sys
import warnings
from collections.abc import Sequence
from typing import Tuple, Union

CompileJob = Tuple[bytes, str, int, int, int]
"""The source, its file name, the optimisation level, the .pyc's flags, and the source's mtime."""

Compiled = Union[bytes, str]
"""The content of the .pyc, or where and why the source does not compile."""

HASH_BASED = 1
"""The flag of PEP 552 for a .pyc that is tied to its source by hash, not by time."""


def build(jobs: Sequence[CompileJob]) -> list[Compiled]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Ray's own files have invalid escapes
        return [_build(*job) for job in jobs]


def _build(source: bytes, name: str, level: int, flags: int, mtime: int) -> Compiled:
    from importlib.util import MAGIC_NUMBER, source_hash

    try:
        code = compile(source, name, "exec", dont_inherit=True, optimize=level)
    except SyntaxError as error:
        return f"{name}:{error.lineno or 1}: {error.msg}"
    except (ValueError, RecursionError, MemoryError) as error:
        return f"{name}:1: {error}"
    stamp = source_hash(source) if flags & HASH_BASED else _word(mtime) + _word(len(source))
    return MAGIC_NUMBER + _word(flags) + stamp + marshal.dumps(code)


def _word(number: int) -> bytes:
    return (number & 0xFFFFFFFF).to_bytes(4, "little")


if __name__ == "__main__":
    sys.stdout.buffer.write(marshal.dumps(build(marshal.loads(sys.stdin.buffer.read())), 4))
