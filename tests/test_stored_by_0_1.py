"""What users stored with an earlier release still opens. The fixtures are never regenerated."""

import itertools
import json
import shutil

import pytest

import raypatch
from tests.support import toy
from tests.support.faults import NOT_REACHED, run_with_fault
from tests.support.needs import FORMAT_1
from tests.support.node import run, snapshot
from tests.support.programs import installer

FINGERPRINT = "b05ea702f970"


@pytest.fixture
def stock(node):
    return node.snapshot()


def restore(node, name):
    toy.uninstall(node.site)
    toy.restore(node, FORMAT_1 / name)


def test_a_folder(node, engine):
    result = node.json("apply", "--no-builtin", "--patches", FORMAT_1 / "set", *engine, code=0)
    assert (result["fingerprint"], result["fixes"]) == (FINGERPRINT, ["early", "late", "shape"])
    listed = node.json(
        "list", "--no-builtin", "--patches", FORMAT_1 / "set", "--ray-version", "2.0.0"
    )
    assert [fix["name"] for fix in listed["fixes"] if fix["state"] == "upstream"] == ["late"]


@pytest.mark.parametrize(("name", "state"), [("patched", "patched"), ("killed", "partial")])
def test_a_nodes_state_and_backups(node, stock, name, state):
    restore(node, name)
    assert node.state() == state
    assert node.json("apply", code=0)["fingerprint"] == FINGERPRINT
    restore(node, name)
    node("revert")
    assert node.snapshot() == stock


def test_a_hooks_settings(node, own):
    node("hook", "install", *own)
    shutil.copy(FORMAT_1 / "raypatch-hook.json", node.site)
    assert node.json("hook", "status", code=0)["strict"]
    toy.reinstall(node)
    assert run([node.python, "-c", "import ray; print(ray.SEEN)"]).stdout == "9\n"


CURED = {**toy.FILES, toy.WORKER: "# 2.0\n" + toy.FILES[toy.WORKER]}
MOVED = {**toy.FILES, toy.WORKER: "import os\n" + toy.FILES[toy.WORKER]}
PARTLY = {**toy.FILES, "old.py": "OLD = 2\n"}


def what_it_serves(node, folders):
    """For each release, what `diff` and `list` say with no such Ray installed."""
    flags = ["--no-builtin", *(word for folder in folders for word in ("--patches", folder))]
    found = {}
    for release in ("1.0.0", "1.5.0", "2.0.0", "3.0.0"):
        fixes = node.json("list", *flags, "--ray-version", release, code=0)["fixes"]
        only = ["--only", ",".join(fix["name"] for fix in fixes if fix["state"] != "unsupported")]
        found[release] = fixes, node("diff", *flags, *only, "--ray-version", release).stdout
    return found


@pytest.mark.parametrize("converted", [False, True])
def test_ported_upstream_and_relies_on(node, tmp_path, converted):
    folders = [shutil.copytree(FORMAT_1 / name, tmp_path / name) for name in ("set", "team")]
    flags = ["--no-builtin", "--patches", folders[0], "--patches", folders[1]]
    if converted:
        before = what_it_serves(node, folders)
        for folder, name in zip(folders, ("shape", "partly")):
            said = node("declare", name, "--only-for", "all", "--patches", folder).stderr
            assert "is now in format 2" in said
            assert not list(folder.glob("[0-9]*"))
        assert what_it_serves(node, folders) == before
        assert len(list(folders[0].glob("shape/**/*.diff"))) == 2  # once, not once for each release
    assert node.json("apply", *flags, "--skip", "partly", code=0)["fingerprint"] == FINGERPRINT
    toy.reinstall(node, MOVED, "1.5.0")
    node("apply", *flags, "--skip", "partly")
    assert node.eval("import ray; print(ray.SEEN, ray.worker.value_33)") == "9 99"
    toy.reinstall(node, CURED, "2.5.0")
    assert node.json("apply", *flags, "--only", "late", code=0)["declared"] == ["late"]
    node.refuses("apply", *flags, "--only", "partly", code=3)
    assert "Import it again" in node("port", *flags, "--only", "partly", code=5).stderr
    toy.reinstall(node, PARTLY, "3.1.0")
    assert node.json("apply", *flags, "--only", "partly", code=0)["changes"] == ["notes.txt"]


@pytest.mark.slow
def test_a_conversion_that_is_killed_loses_nothing(node, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(node.site)
    folder = tmp_path / "set"
    words = ["declare", "shape", "--only-for", "all", "--patches", folder]
    for point in itertools.count(0, 7):
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(FORMAT_1 / "set", folder)
        code = run_with_fault(words, point, "SIGKILL")
        raypatch.revert()
        assert (
            raypatch.apply(patches=folder, no_builtin=True, no_trial=True).status.fingerprint
            == FINGERPRINT
        )
        assert run_with_fault(words, 10**6, "SIGKILL") == NOT_REACHED
        assert not [path for path in folder.glob("[0-9]*/**/*") if path.is_file()]
        if code == NOT_REACHED:
            break


def test_a_conversion_refuses_to_lose_a_hand_edit_or_a_stray_diff(node, tmp_path):
    folder = shutil.copytree(FORMAT_1 / "set", tmp_path / "set")
    words = ["declare", "shape", "--only-for", "all", "--patches", folder]
    diff = folder / f"1.0.0/late/{toy.WORKER}.diff"
    toy.write(folder, {diff: diff.read_text().replace("= 99", "= 77"), "2.0.0/x/y.diff": "mine"})
    for said in ("y.diff", "raypatch refresh"):
        before = snapshot(folder)
        assert said in node.refuses(*words, code=5)
        assert snapshot(folder) == before
        (folder / "2.0.0/x/y.diff").unlink(missing_ok=True)
    assert "format 2" in node("refresh", "--patches", folder).stderr
    assert "value_33 = 77" in node("diff", "--no-builtin", "--patches", folder).stdout


def test_a_format_1_version_that_lacks_a_file_serves_only_its_own_release(node, tmp_path):
    folder = shutil.copytree(FORMAT_1 / "set", tmp_path / "set")
    manifest = json.loads((folder / "1.0.0/manifest.json").read_text())
    del manifest["fixes"][0]["pairs"][0]
    (folder / "1.0.0/manifest.json").write_text(json.dumps(manifest))
    flags = ["--no-builtin", "--patches", folder, "--only", "early"]
    assert node.json("apply", *flags, code=0)["changes"] == [toy.WORKER]
    toy.reinstall(node, version="2.5.0")
    node.refuses("apply", *flags, code=3)


def test_an_old_hook_on_a_node_that_we_patch(node, own):
    shutil.copytree(FORMAT_1 / "hook", node.site, dirs_exist_ok=True)
    assert node.json("hook", "status", code=0)["fixes"] == sorted(toy.FIXES)
    assert node.state() == "stock"
    assert node.json("apply", code=0)["fingerprint"] == FINGERPRINT  # with the hook's selection
    node("apply", *own, "--only", "late")
    assert node.eval("import ray; print(ray.SEEN, ray.worker.value_33)") == "3 99"
    toy.write(node.ray, {toy.WORKER: toy.FILES[toy.WORKER]})  # it finishes what our state says
    assert node.eval("import ray; print(ray.SEEN, ray.worker.value_33)") == "3 99"
    toy.reinstall(node)
    assert node.eval("import ray; print(ray.SEEN, ray.worker.value_33)") == "3 99"


@pytest.mark.parametrize("adapted", [False, True])
def test_an_old_bundle_on_a_node_that_we_patched(node, own, adapted):
    old = [node.python, FORMAT_1 / "defaults.pyz"]
    if adapted:
        toy.reinstall(node, MOVED, "3.0.0.dev0")
    stock = node.snapshot()
    fingerprint = node.json("apply", *own, "--adapt", code=0)["fingerprint"]
    assert fingerprint in run([*old, "status"]).stdout
    assert "Nothing changed" in run([*old, "apply"]).stdout
    run([*old, "revert"])
    assert node.snapshot() == stock


def test_an_old_bundle_refuses_a_stock_ray_that_has_our_hook(node, own):
    node("hook", "install", *own)
    toy.reinstall(node)
    before = node.snapshot(bytecode=False)
    run([node.python, FORMAT_1 / "defaults.pyz", "apply"], code=4)
    assert node.snapshot(bytecode=False) == before


def test_an_old_bundle_and_we_take_turns_on_real_ray(slim):
    old, stock = [slim.python, FORMAT_1 / "defaults.pyz"], slim.snapshot()
    run([*old, "apply"])
    assert slim.state() == "patched"
    assert "would add or amend" in slim("exec", "--", "true").stderr
    fingerprint = slim.json("apply", code=0)["fingerprint"]
    slim("status", "--defaults")
    assert fingerprint in run([*old, "exec", "--", "true"]).stderr
    run([*old, "revert"])
    assert slim.snapshot() == stock


def test_what_an_old_node_lacks_of_base_stays_skipped(slim):
    run([slim.python, FORMAT_1 / "defaults.pyz", "apply", "--skip", "progress-bars"])
    assert slim.json("apply", code=0)["removed"] == []
    slim("status", "--defaults", "--skip", "progress-bars")


def test_an_old_wheel(bare, own, tmp_path):
    (wheel,) = (FORMAT_1 / "wheel").iterdir()
    again = bare.json("wheel", wheel, *own, "--only", "late", "-o", tmp_path, code=0)
    installer("uv", bare, "install", wheel)
    assert bare.json("apply", code=0)["fingerprint"] == FINGERPRINT
    assert bare.json("apply", *own, "--only", "late")["fingerprint"] == again["fingerprint"]
    bare("revert")
    assert {path: (bare.ray / path).read_text() for path in toy.FILES} == toy.FILES


def test_port_converts_a_folder_and_goes_on(node, tmp_path):
    folder = shutil.copytree(FORMAT_1 / "set", tmp_path / "set")
    targets = [
        word
        for v in ("0.9.0", "1.2.0")
        for word in (
            "--to",
            toy.wheel(tmp_path, {**MOVED, toy.WORKER: f"# {v}\n" + MOVED[toy.WORKER]}, v),
        )
    ]
    done = node("port", "--no-builtin", "--patches", folder, *targets)
    assert (done.stdout.count("late   moved"), done.stderr.count("format 2")) == (2, 1)
