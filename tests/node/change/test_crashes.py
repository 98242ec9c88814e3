"""Crash safety by enumeration: every file operation of a change, with every kind of fault."""

import itertools
import os
import re
import shutil
import signal

import pytest

import raypatch
from raypatch.__main__ import main
from tests.support import bundling, needs, toy
from tests.support.faults import FAULTS, NOT_REACHED, kill_at_every_point, run_with_fault
from tests.support.interrupted import TEMPORARY, Interrupted
from tests.support.node import run

SCENARIOS = ("first apply", "new selection", "revert")
HARMLESS_THEN_FATAL = (signal.SIGHUP, signal.SIGUSR1, signal.SIGTERM)


@pytest.fixture
def enumerate_faults(tmp_path, monkeypatch):
    def go(node, first, second, scenario, fault):
        monkeypatch.syspath_prepend(node.site)
        points = Interrupted(node, first, second, scenario, tmp_path / "keep").every_point(fault)
        print(f"{scenario}, {fault}: {points} points")
        assert points > 40

    return go


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "fault"),
    [
        # A new selection undoes just what an apply and a revert do, so CI only kills it. A disk
        # that goes on failing makes the undoing fail, which leaves what a kill leaves.
        pytest.param(scenario, fault, marks=[pytest.mark.long] * is_repeat)
        for scenario, fault in itertools.product(SCENARIOS, FAULTS)
        for is_repeat in [
            (scenario == "new selection" and fault != "SIGKILL")
            or (scenario == "first apply" and "then on" in fault)
        ]
    ],
)
def test_fixes_that_change_add_and_delete(node, own, enumerate_faults, scenario, fault):
    sources = [node.ray / "old.py", node.ray / "_private/worker.py"]
    run([node.python, "-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", *sources])
    first = ["apply", "--no-trial", *own]  # which writes nothing in the install
    enumerate_faults(node, first, [*first, "--only", "late"], scenario, fault)


@pytest.mark.slow
@pytest.mark.long
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_built_in_fixes_on_real_files(slim, enumerate_faults, scenario):
    base = ["apply", "--only", "base"]
    first = base if scenario != "new selection" else [*base, "--skip", "job-shell-command"]
    second = [*base, "--skip", "progress-bars,strict-spread"]
    enumerate_faults(slim, first, second, scenario, "SIGKILL")


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["first apply", "revert"])
def test_a_ray_with_no_record(egg, own, enumerate_faults, scenario):
    """Errors are undone just as with a RECORD. It is the recovery that differs."""
    enumerate_faults(egg, ["apply", "--no-trial", *own], None, scenario, "SIGKILL")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "fault"),
    [
        pytest.param(scenario, fault, marks=[] if is_in_ci else [pytest.mark.long])
        for scenario, fault in itertools.product(SCENARIOS, FAULTS)
        for is_in_ci in [(scenario, fault) == ("new selection", "SIGKILL")]
    ],
)
def test_fixes_that_remove_folders(laden, unbundle, enumerate_faults, scenario, fault):
    """The new selection brings one folder back, and removes another."""
    apply = ["apply", "--no-trial", *unbundle, "--only"]
    first = [*apply, "no-copy" if scenario == "new selection" else "no-copy,no-jar"]
    enumerate_faults(laden, first, [*apply, "no-jar"], scenario, fault)


@pytest.mark.slow
@pytest.mark.long
@pytest.mark.parametrize("purge", [[], ["--purge"]])
def test_ray_imports_wherever_a_removal_is_killed(laden, unbundle, monkeypatch, tmp_path, purge):
    monkeypatch.syspath_prepend(laden.site)
    words = ["apply", "--no-trial", *unbundle, *purge]
    stock = shutil.copytree(laden.site, tmp_path / "stock")
    for _ in kill_at_every_point(words):
        assert bundling.version_in_use(laden) in "12"
        assert main([*map(str, words), "-q"]) == 0
        assert raypatch.verify().intact
        shutil.rmtree(laden.site)
        shutil.copytree(stock, laden.site)


def test_a_kill_on_top_of_a_lost_backup(node, own, monkeypatch):
    stock = node.snapshot()
    monkeypatch.syspath_prepend(node.site)
    for point in itertools.count(0, 3):
        assert main(["apply", "-q", *map(str, own)]) == 0
        node.backup("_private/worker.py").unlink()
        code = run_with_fault(["revert"], point, "SIGKILL")
        assert main(["revert", "-q"]) == 0
        assert node.snapshot() == stock
        if code == NOT_REACHED:
            break


def test_a_run_with_nothing_to_do_has_no_file_operation(node, own, monkeypatch):
    node("apply", *own)
    monkeypatch.syspath_prepend(node.site)
    for words in (["apply", *own, "-q"], ["status", "-q"]):
        assert run_with_fault(words, 0, "SIGKILL") == NOT_REACHED


def test_a_plain_apply_finishes_a_selection_whose_folder_is_gone(node, fixes, own, monkeypatch):
    monkeypatch.syspath_prepend(node.site)
    for point in itertools.count(0, 4):
        assert run_with_fault(["apply", "--no-trial", *own], point, "SIGKILL") < 0
        if raypatch.status().state == "partial":
            break
    shutil.rmtree(fixes)
    assert node.json("apply", code=0)["fixes"] == ["early", "late", "shape"]
    node.check_record()


@pytest.mark.usefixtures("both_engines")
def test_what_the_kernel_sees(node, own, tmp_path):
    """Nothing is written in place, all is synced before it is relied on, and no socket opens."""
    log = tmp_path / "calls"
    calls = "trace=openat,fsync,rename,renameat,renameat2,socket,execve"
    run(
        [
            needs.program("strace"),
            "-fqy",
            "-o",
            log,
            "-e",
            calls,
            *node.command("apply", "--no-trial", *own),
        ]
    )
    synced, renamed, programs, unsynced_folders = set(), [], [], set()
    for call, text in re.findall(r"(?m)^\d+ +(\w+)\((.*)", log.read_text()):
        paths = re.findall(r'"([^"]*)"', text)
        assert call != "socket"
        if call == "execve":
            programs.append(os.path.basename(paths[0]))
        elif call == "fsync":
            synced.add(path := re.search(r"<(.*?)>", text)[1])
            unsynced_folders.discard(path)
        elif call == "openat" and re.search("O_WRONLY|O_RDWR", text) and paths[0] != os.devnull:
            assert ".raypatch-tmp." in text or not paths[0].startswith(str(node.site))
        elif call.startswith("rename") and paths[1].startswith(f"{node.site}/ray"):
            assert paths[0] in synced or os.path.isdir(paths[1])
            if paths[1].endswith(("utils.py", "raypatch.json")):  # the first of their phases
                assert not unsynced_folders
            unsynced_folders.add(os.path.dirname(paths[1]))
            renamed.append(os.path.basename(paths[1]))
    assert programs == ["env", "python", "patch"]
    assert not unsynced_folders
    assert re.findall(r"fsync\(\d+<(.*?)>", log.read_text())[-1] == str(
        node.site
    )  # after the sweep
    assert renamed[:3] == ["RECORD", "raypatch.json", "RECORD"]
    assert (
        renamed.index("new.py") < renamed.index("utils.py") > renamed.index("worker.py-v1.0.0.orig")
    )


def test_a_change_that_was_cut_short_is_dated_by_its_last_file(node, own, monkeypatch):
    """Or a process that started between two files would seem to have the new code."""
    monkeypatch.syspath_prepend(node.site)
    rename, ages = os.rename, []

    def watched(source, target):
        if target.endswith(".py") or source.endswith(".py"):
            ages.append(node.info.stat().st_mtime)
        rename(source, target)
        if not os.path.isdir(target):
            os.utime(node.info, (0, 0))

    monkeypatch.setattr(os, "rename", watched)
    assert main(["apply", "-q", "--no-trial", *map(str, own)]) == 0
    assert len(ages) == 4
    assert all(ages)


def test_a_signal_in_a_trial_ends_it_and_leaves_nothing(node, fixes, tmp_path):
    """Through the API, with a signal that the program handles itself, and one that it does not."""
    hangs = f"import os, time; open({str(tmp_path / 'pid')!r}, 'w').write(str(os.getpid()))\n"
    toy.author(node, fixes, "hangs", {"__init__.py": "import os; exec(os.getenv('DO', ''))\n"})
    script = (
        "import faulthandler, raypatch, signal; faulthandler.register(signal.SIGUSR1)\n"
        "signal.signal(signal.SIGHUP, signal.SIG_IGN)\n"
        f"raypatch.apply(no_builtin=True, patches={str(fixes)!r}, only='hangs')"
    )
    signals = "; ".join(f"os.kill(os.getppid(), {n.value})" for n in HARMLESS_THEN_FATAL)
    (tmp_path / "tmp").mkdir()
    env = {"PYTHONPATH": node.tools, "TMPDIR": tmp_path / "tmp"}
    env["DO"] = f"{hangs}{signals}; time.sleep(600)"
    stock = node.snapshot()
    run([node.python, "-c", script], env=env, code=-signal.SIGTERM)
    assert (node.snapshot(), os.listdir(tmp_path / "tmp")) == (stock, [])
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_what_an_older_raypatch_left_goes_even_after_an_upgrade(node, own):
    toy.uninstall(node.site)
    left = [f"{TEMPORARY}1", f"{TEMPORARY}2/in", "raypatch.json"]
    toy.write(node.site / "ray-0.9.0.dist-info", dict.fromkeys(left, ""))
    assert f"rm -r {node.site}/ray-0.9.0.dist-info" in node.refuses("apply", code=3)
    toy.install(node.site)
    toy.write(node.site, {f"ray-1.0.0.dist-info/{left[0]}": "", "ray-0.8.0.dist-info/notes": ""})
    node("apply", code=3)
    assert not list(node.site.rglob("*raypatch*"))
    assert sorted(path.name[4:9] for path in node.site.glob("ray-*")) == ["0.8.0", "1.0.0"]
