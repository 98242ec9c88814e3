"""Run the command in a forked child that dies, or fails, at its nth file operation.

An audit hook sees every call that makes, renames or removes a file, however it is spelt.
Writing and syncing raise no audit event, so those two are wrapped.
"""

import errno
import itertools
import os
import signal
import sys
import warnings

from raypatch.__main__ import main

CHANGES = {
    "chmod",
    "chown",
    "link",
    "mkdir",
    "remove",
    "rename",
    "rmdir",
    "symlink",
    "truncate",
    "utime",
}
FAULTS = ("SIGKILL", "a signal", "an error", "EIO from then on")
# The code treats the members of each kind alike, so they take turns from point to point.
KINDS = {"a signal": ("SIGINT", "SIGTERM", "SIGHUP"), "an error": ("ENOSPC", "EIO", "EACCES")}
NOT_REACHED, KILLED = 99, -signal.SIGKILL


def fault_at(point, fault):
    """The name of the signal or the errno."""
    names = KINDS.get(fault, fault.split()[:1])
    return names[point % len(names)]


def run_with_fault(words, point, fault):
    """The exit code, a negative signal, or NOT_REACHED if the run has fewer operations."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about forking beside xdist's thread
        child = os.fork()
    if child == 0:
        code = 98
        try:
            code = _child(list(map(str, words)), point, fault)
        finally:
            os._exit(code)
    _, status = os.waitpid(child, 0)
    return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def kill_at_every_point(words, step=1):
    for point in itertools.count(0, step):
        code = run_with_fault(words, point, "SIGKILL")
        if code == NOT_REACHED:
            assert point > 0
            return
        assert code == KILLED
        yield point


def _child(words, point, fault):
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    sys.dont_write_bytecode = True
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
    os.umask(0o077)
    counter = itertools.count()

    def operation():
        number = next(counter)
        if number == point or (number > point and fault.endswith("from then on")):
            name = fault_at(point, fault)
            if name.startswith("SIG"):
                signal.raise_signal(getattr(signal, name))
            raise OSError(getattr(errno, name), os.strerror(getattr(errno, name)))

    def audit(event, arguments):
        opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (opens_to_write and arguments[0] != os.devnull) or event[len("os.") :] in CHANGES:
            operation()

    def wrapped(function):
        return lambda *arguments: operation() or function(*arguments)

    os.write, os.fsync = wrapped(os.write), wrapped(os.fsync)
    sys.addaudithook(audit)
    code = main(words)
    return code if next(counter) > point else NOT_REACHED if code == 0 else code
