"""Power cuts, on a real ext4. A copy of its image holds just what had reached the disk by then."""

import shutil

import pytest

from tests.support import bundling, needs, toy
from tests.support.interrupted import Interrupted
from tests.support.node import run

pytestmark = [pytest.mark.power, pytest.mark.slow]

# No timed commit, and no write that a rename starts: only our own syncs put anything on the disk.
OPTIONS = "loop,commit=3600,noauto_da_alloc"
RECORDER = """
import itertools, os, subprocess, sys
from raypatch.__main__ import main

image, site, without, *words = sys.argv[1:]
numbers, fsync = itertools.count(), os.fsync

def cut():
    subprocess.run(["cp", "--sparse=always", image, f"{image}.{next(numbers):03}"], check=True)

def recorded(descriptor):
    path = os.readlink(f"/proc/self/fd/{descriptor}")
    if without != ("site" if path == site else "folders" if os.path.isdir(path) else "files"):
        fsync(descriptor)
        cut()

os.fsync = recorded
os.posix_fadvise = lambda *words: None  # a hint to write early, which would hide a missing sync
code = main(words)
cut()
sys.exit(code)
"""


@pytest.fixture
def cut_the_power(node, own, unbundle, sandbox, tmp_path, monkeypatch):
    """Checks the disk as it is after each sync of a change, and after its end."""
    needs.root()
    monkeypatch.syspath_prepend(node.site)
    run([node.python, "-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", node.ray])
    image, mounted = tmp_path / "disk", tmp_path / "mounted"
    mounted.mkdir()

    def boot_from(copy):
        """Mounting replays the journal. The tests work on the files outside the sandbox."""
        shutil.rmtree(node.site)
        script = 'mount -o loop "$1" "$2" && cp -a "$2" "$3" && umount "$2"'
        sandbox.run(["sh", "-c", script, "sh", copy, mounted, node.site])
        (node.site / "lost+found").rmdir()
        copy.unlink()
        return node.snapshot()

    def go(scenario, without="", *, removing=False):
        first = ["apply", "--no-trial", *(unbundle if removing else own)]
        if removing:
            toy.uninstall(node.site)
            bundling.install(node)
        change = Interrupted(node, first, [*first, "--only", "late"], scenario, tmp_path / "keep")
        change.reset()
        run([needs.program("mkfs.ext4"), "-q", "-d", node.site, image, "8M"])
        sandbox.run(["mount", "-o", OPTIONS, image, node.site])
        recorder = [node.python, "-B", "-c", RECORDER, image, node.site, without]
        sandbox.run([*recorder, *change.words], env={"PYTHONPATH": node.tools})
        sandbox.run(["umount", node.site])
        *during, last = sorted(tmp_path.glob("disk.*"))
        assert boot_from(last) == change.after, "a finished run is not all on the disk"
        for copy in during:
            now = boot_from(copy)
            change.check_files(now)
            change.recover(now)
        print(f"{scenario}: {len(during) + 1} images")
        return len(during)

    return go


@pytest.mark.parametrize("scenario", ["first apply", "new selection", "revert"])
@pytest.mark.parametrize("removing", [False, True])
def test_every_image_is_whole_and_recovers(cut_the_power, scenario, removing):
    assert cut_the_power(scenario, removing=removing) > 10


@pytest.mark.parametrize("without", ["files", "site"])
def test_a_missing_sync_is_noticed(cut_the_power, without):
    """Files then come back empty, or temporary files come back."""
    with pytest.raises(AssertionError, match="not all on the disk"):
        cut_the_power("first apply", without)
