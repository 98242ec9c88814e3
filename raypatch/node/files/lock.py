"""Make concurrent runs take turns.

The lock is on a file that is there already and that we never replace. So taking it writes
nothing, works on a read-only install, and a killed run leaves nothing to clean up.
"""

from __future__ import annotations

import errno
import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from raypatch.errors import RefusedError, naming, seconds_setting

_DEFAULT_WAIT_SECONDS = 120.0
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP)


@contextmanager
def locked(path: str, *, exclusive: bool) -> Iterator[None]:
    operation = fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH
    try:
        descriptor = _acquire(path, os.O_RDONLY, operation)
    except OSError as error:
        if error.errno != errno.EBADF:
            raise
        # NFS grants an exclusive lock only on a file that is open for writing.
        descriptor = _acquire(path, os.O_RDWR, operation)
    try:
        yield
    finally:
        os.close(descriptor)


def _acquire(path: str, mode: int, operation: int) -> int:
    wait = seconds_setting("RAYPATCH_LOCK_TIMEOUT", _DEFAULT_WAIT_SECONDS)
    deadline = time.monotonic() + wait
    descriptor = os.open(path, mode)
    try:
        while not _try(path, descriptor, operation):
            if time.monotonic() >= deadline:
                hint = "Let it finish or end it, or wait longer with RAYPATCH_LOCK_TIMEOUT=SECONDS."
                raise RefusedError(f"Another run has held the lock on {path} for {wait:g} s.", hint)
            time.sleep(0.005 + os.urandom(1)[0] / 10_000)  # so that waiters do not retry together
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def _try(path: str, descriptor: int, operation: int) -> bool:
    try:
        with naming(path):
            fcntl.flock(descriptor, operation | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        raise RefusedError(
            f"{path} cannot be locked: its file system does not support flock.",
            "Mount it with locking on: Lustre needs the flock option, and NFS its lock service. "
            "Or install a wheel from `raypatch wheel`, which needs no lock.",
        ) from error
    return True
