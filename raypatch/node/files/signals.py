"""Let clean-up code run when a signal would otherwise end the process on the spot."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_FATAL = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGALRM", "SIGUSR1", "SIGUSR2", "SIGXCPU")


class _Signalled(BaseException):
    """Like KeyboardInterrupt, it passes through `except Exception`."""


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """A fatal signal unwinds the block as an exception does, and then ends the process as usual.

    A signal that the program handles or ignores is left alone. Outside the main thread this does
    nothing, since Python allows no handler there.
    """
    import signal

    received: list[int] = []
    is_running = True

    def handle(number: int, _frame: object) -> None:
        received.append(number)
        if is_running and len(received) == 1:  # a second signal must not cut the clean-up short
            raise _Signalled

    handled = _handled_signals()
    numbers = [getattr(signal, name) for name in _FATAL]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    numbers = [number for number in numbers if not handled >> (number - 1) & 1]
    try:
        with suppress(ValueError):
            for number in numbers:
                signal.signal(number, handle)
        yield
    finally:
        is_running = False
        for number in numbers:
            if signal.getsignal(number) is handle:
                signal.signal(number, signal.SIG_DFL)
        if received:
            os.kill(os.getpid(), received[0])
            raise SystemExit(128 + received[0])  # a container's first process survives that


def _handled_signals() -> int:
    """The kernel's mask. Python does not know of handlers set in C, such as faulthandler's."""
    with suppress(OSError), open("/proc/self/status", "rb") as stream:
        for line in stream:
            if line.startswith(b"SigCgt:"):
                return int(line.split()[1], 16)
    return 0
