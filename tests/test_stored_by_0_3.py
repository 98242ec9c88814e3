"""What users stored with raypatch 0.3.0 still opens. The fixtures are never regenerated."""

import shutil
from pathlib import Path

import pytest

import raypatch
from tests.support import bundling, earlier, toy
from tests.support.faults import kill_at_every_point
from tests.support.node import run, snapshot
from tests.support.programs import installer

FIXTURES = Path(__file__).parent / "fixtures" / "0.3.0"
FINGERPRINT = "40de19e95479"
OWN = ("--no-builtin", "--patches", FIXTURES / "set")


def is_unbundled(node):
    return bundling.version_in_use(node) == "2" and not (node.ray / "jars").exists()


def test_a_folder(laden):
    laden("refresh", "--check", *OWN[1:])
    assert "late: needed" in laden("explain", "LateError: too late", *OWN[1:]).stdout
    result = laden.json("apply", *OWN, code=0)
    assert (result["fingerprint"], result["caveats"]["late"]) == (FINGERPRINT, ["Mind the gap"])
    assert is_unbundled(laden)


@pytest.mark.parametrize(("name", "state"), [("patched", "patched"), ("killed", "partial")])
def test_a_nodes_state_and_removed_folders(laden, name, state):
    stock = laden.snapshot()
    toy.uninstall(laden.site)
    toy.restore(laden, FIXTURES / name)
    assert laden.state() == state
    assert laden.json("apply", code=0)["fingerprint"] == FINGERPRINT
    assert is_unbundled(laden)
    laden("revert")
    assert laden.snapshot() == stock


def test_a_hook(laden):
    toy.restore(laden, FIXTURES / "hook")
    assert laden.json("hook", "status")["fixes"] == ["late", "no-copy", "no-jar"]
    assert is_unbundled(laden)
    assert laden.json("status", code=0)["fingerprint"] == FINGERPRINT


def test_a_bundle_refuses_only_a_node_with_removed_folders(laden):
    bundle, stock = [laden.python, FIXTURES / "fixes.pyz"], laden.snapshot()
    assert FINGERPRINT in run([*bundle, "apply"]).stdout
    laden("apply", *OWN, "--skip", "late")
    migrated = laden.snapshot(times=True)
    for command in ("apply", "revert"):
        assert "too new" in run([*bundle, command], code=4).stderr
    assert laden.snapshot(times=True) == migrated
    laden("apply", *OWN, "--only", "late")
    assert "fixes     late" in run([*bundle, "status"]).stdout
    run([*bundle, "revert"])
    assert laden.snapshot() == stock


@pytest.mark.slow
def test_a_kill_at_any_point_of_the_migration_loses_nothing(laden, tmp_path, monkeypatch):
    """The node has removed folders and a hook, so the state, the journal and the hook all move."""
    monkeypatch.syspath_prepend(laden.site)
    stock = laden.snapshot(bytecode=False)
    toy.uninstall(laden.site)
    toy.restore(laden, FIXTURES / "patched")
    toy.restore(laden, FIXTURES / "hook")
    old = shutil.copytree(laden.site, tmp_path / "old")
    laden("exec", "--", laden.python, "-Bc", "import ray")
    assert laden.snapshot(bytecode=False) == snapshot(old, bytecode=False)
    seen = []
    for _ in kill_at_every_point(["apply"]):
        names = {name for name in laden.snapshot() if "-tmp." not in name}
        if (kind := (names, hook_and_state(laden))) not in seen:
            seen.append(kind)
            assert is_unbundled(laden)
            assert raypatch.apply().status.fingerprint == FINGERPRINT
            raypatch.revert()
            assert laden.snapshot(bytecode=False) == stock
        shutil.rmtree(laden.site)
        shutil.copytree(old, laden.site)
    assert len(seen) > 5
    assert not (laden.info / "raypatch-removed.json").exists()
    assert laden.json("hook", "status", code=0)["fixes"] == ["late", "no-copy", "no-jar"]
    assert hook_and_state(laden)[0] != (FIXTURES / "hook/raypatch-hook.pyz").read_bytes()
    toy.reinstall(laden, bundling.FILES)
    assert is_unbundled(laden)


def hook_and_state(node):
    paths = [node.site / "raypatch-hook.pyz", node.site / "raypatch-hook.json"]
    paths += [node.site / "_raypatch_hook.py", node.info / "raypatch.json", node.info / "RECORD"]
    return [path.read_bytes() for path in paths]


@pytest.mark.parametrize("damage", ["deleted", "../../escape"])
def test_a_bad_journal_is_refused(laden, damage):
    toy.uninstall(laden.site)
    toy.restore(laden, FIXTURES / "patched")
    journal = laden.info / "raypatch-removed.json"
    journal.write_text(journal.read_text().replace("all.jar", damage))
    if damage == "deleted":
        journal.unlink()
    assert journal.name in laden.refuses("revert", code=4)


def test_a_journal_outlasts_a_bundle_that_did_not_know_of_it(laden):
    stock = laden.snapshot()
    toy.uninstall(laden.site)
    toy.restore(laden, FIXTURES / "patched")
    run([laden.python, FIXTURES.with_name("format-2") / "fixes.pyz", "revert"])
    assert laden.state() == "partial"
    laden("revert")
    assert laden.snapshot() == stock


@pytest.mark.slow
@pytest.mark.long
@pytest.mark.parametrize("version", ["0.2.0", "0.3.0"])
def test_recorded_flags_become_the_request(slim, tmp_path, version):
    """With the real releases, on Ray's real files."""
    ours, stock = slim.tools, slim.snapshot(bytecode=False)
    slim.tools = f"{earlier.unpacked(version, tmp_path / 'old')}:{ours}"
    slim("hook", "install", "--with", "security,cpu-affinity", "--skip", "progress-bars")
    slim.tools = ours
    assert "would add or amend" in slim("status").stdout
    assert slim.json("apply", code=0)["removed"] == []
    flags = ["--defaults", "--with", "cpu-affinity", "--skip", "progress-bars"]
    slim("status", *flags)
    assert not slim.json("hook", "status", *flags, code=0)["strict"]
    slim("revert")
    assert slim.snapshot(bytecode=False) == stock


def test_a_wheel(bare):
    toy.write(bare.site, bundling.package(2))
    installer("uv", bare, "install", "--no-deps", *(FIXTURES / "wheel").iterdir())
    assert bare.json("status", *OWN, code=0)["fingerprint"] == FINGERPRINT
    bare("verify")
    assert is_unbundled(bare)
