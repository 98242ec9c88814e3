"""Hash many files of any size, on all cores, in little memory."""

from __future__ import annotations

import hashlib
import os
import stat
import threading
from collections.abc import Sequence

NOT_A_FILE = "not a file"
_CHUNK = 256 * 1024
_MOST_THREADS = 16


def hash_files(paths: Sequence[str]) -> list[str | None]:
    """Each file's SHA-256, None if there is nothing at its path, or NOT_A_FILE."""
    hashes: list[str | None] = [None] * len(paths)
    waiting = list(enumerate(paths))[::-1]
    errors: list[Exception] = []

    def work() -> None:
        buffer = memoryview(bytearray(_CHUNK))
        while not errors:
            try:
                index, path = waiting.pop()
            except IndexError:
                return
            try:
                hashes[index] = _hash_file(path, buffer)
            except Exception as error:
                errors.append(error)

    # hashlib releases the interpreter's lock, so threads are enough.
    others = min(os.cpu_count() or 1, _MOST_THREADS) - 1
    threads = [threading.Thread(target=work, daemon=True) for _ in range(others)]
    for thread in threads:
        thread.start()
    work()
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]
    return hashes


def _hash_file(path: str, buffer: memoryview) -> str | None:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a named pipe must not hang us
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            return NOT_A_FILE
        hasher = hashlib.sha256()
        while size := os.readv(descriptor, [buffer]):
            hasher.update(buffer[:size])
        return hasher.hexdigest()
    finally:
        os.close(descriptor)
