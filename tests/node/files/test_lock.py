"""Concurrent runs take turns."""

import errno
import fcntl
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import raypatch
from tests.support import toy


def at_once(node, commands):
    with ThreadPoolExecutor(len(commands)) as pool:
        return list(pool.map(lambda words: node.json(*words, code=0), commands))


@pytest.mark.slow
@pytest.mark.usefixtures("both_engines")
def test_16_first_runs_at_once_5_times(slim):
    stock = slim.snapshot()
    slim("apply")
    patched = slim.snapshot()
    for _ in range(5):
        slim("revert")
        assert slim.snapshot() == stock
        results = at_once(slim, [["apply", "--engine", e] for e in ["system", "library"] * 8])
        assert [result["changed"] for result in results].count(True) == 1
        assert {result["state"] for result in results} == {"patched"}
        assert slim.snapshot() == patched


def test_apply_racing_revert(node, own):
    stock = node.snapshot()
    node("apply", *own)
    patched = node.snapshot()
    for _ in range(2):
        results = at_once(node, [["apply", *own], ["revert"]] * 8)
        assert {result["state"] for result in results} == {"patched", "unsupported"}
        assert node.snapshot() in (stock, patched)


def test_the_wait_is_bounded(node, own):
    with open(node.info / "INSTALLER") as held:
        fcntl.flock(held, fcntl.LOCK_SH)
        node("status", code=3)
        said = node.refuses("apply", *own, env={"RAYPATCH_LOCK_TIMEOUT": "0.2"}, code=6)
        assert "lock" in said
    node.refuses("apply", *own, env={"RAYPATCH_LOCK_TIMEOUT": "soon"}, code=2)


def test_locking_under_the_rule_of_nfs(node, fixes, monkeypatch):
    """There, flock(2) grants an exclusive lock only on a file that is open for writing."""
    granted, flock = [], fcntl.flock

    def as_on_nfs(descriptor, operation):
        writable = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_RDWR
        if operation & fcntl.LOCK_EX and not writable:
            raise OSError(errno.EBADF, "Bad file descriptor")
        flock(descriptor, operation)
        granted.append(bool(operation & fcntl.LOCK_EX))

    monkeypatch.setattr(fcntl, "flock", as_on_nfs)
    assert raypatch.apply(patches=fixes, no_builtin=True, python=node.folder).changed
    assert granted == [False, True]


def test_a_file_system_with_no_locks(node, monkeypatch):
    def as_on_lustre(descriptor, operation):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", as_on_lustre)
    with pytest.raises(raypatch.RefusedError, match=r"INSTALLER .* not support flock") as refusal:
        raypatch.apply(python=node.folder)
    assert "locking on" in refusal.value.hint


def test_a_file_that_is_edited_during_the_trial_is_not_overwritten(node, tmp_path):
    """The trial holds no lock. Here the fix's own code does the editing, once."""
    other, marker = node.ray / toy.WORKER, tmp_path / "edit now"
    edit = (
        f"import os\nif os.path.exists({str(marker)!r}):\n"
        f"    open({str(other)!r}, 'a').write('# by hand\\n')\n"
    )
    files = {"new.py": edit, toy.WORKER: toy.changed(toy.WORKER, 3)}
    toy.author(node, tmp_path / "fixes", "mine", files)
    marker.touch()
    node("apply", "--no-builtin", "--patches", tmp_path / "fixes", code=4)
    assert other.read_text() == toy.FILES[toy.WORKER] + "# by hand\n"


@pytest.mark.parametrize("ending", ["worker.py", "worker.py-v1.0.0.orig"])
def test_a_file_that_does_not_read_back_undoes_the_change(node, fixes, monkeypatch, ending):
    before, rename = node.snapshot(), os.rename

    def damaging(source, target):
        if target.endswith(ending) and not damaged:
            damaged.append(target)
            os.unlink(source)
            toy.write("/", {source: "damaged"})
        rename(source, target)

    damaged = []
    monkeypatch.setattr(os, "rename", damaging)
    with pytest.raises(raypatch.RefusedError, match=f"{ending} does not hold what was just"):
        raypatch.apply(patches=fixes, no_builtin=True, no_trial=True, python=node.python)
    assert node.snapshot() == before


def test_a_record_that_does_not_read_back_undoes_the_change(node, fixes, monkeypatch):
    before, rename = node.snapshot(), os.rename

    def damaging(source, target):
        if target.endswith("RECORD") and b".orig," in (data := Path(source).read_bytes()):
            Path(source).write_bytes(data.replace(b".orig,", b".lost,"))
        rename(source, target)

    monkeypatch.setattr(os, "rename", damaging)
    with pytest.raises(raypatch.RefusedError, match="records do not agree"):
        raypatch.apply(patches=fixes, no_builtin=True, no_trial=True, python=node.python)
    assert node.snapshot() == before
