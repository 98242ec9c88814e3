"""Ray as conda installs it: linked to a cache, by a list of its own, and maybe with no RECORD."""

import shlex
import shutil
from functools import partial

import pytest

from tests.support import programs, toy
from tests.support.node import Node, snapshot
from tests.support.toy import WORKER


def test_an_installer_that_goes_by_its_own_list(node, own):
    """conda replaces the files that it knows, and leaves ours."""
    stock = node.snapshot()
    node("apply", *own, "--skip", "shape")
    toy.install(node.site)
    assert node.json("status")["fixes"] == []
    node("apply")
    node.check_record()
    toy.install(node.site)
    node("revert")
    assert node.snapshot() == stock


def test_another_build_of_the_same_version_laid_over_ours(node, own):
    node("apply", *own, "--only", "late")
    newer = {**toy.FILES, WORKER: "nightly = 2\n"}
    toy.install(node.site, newer)
    node.refuses("apply", code=3)
    node("revert", "--force")
    assert (node.ray / WORKER).read_text() == newer[WORKER]
    node.check_record()


def test_with_no_record_the_fixes_and_the_fingerprint_are_the_same(
    egg, tmp_path, tools, fixes, own
):
    head = "dashboard/head.py"  # which is in another of conda's packages
    toy.author(egg, fixes, "head", {head: toy.changed(head, 1)})
    usual = Node(tmp_path / "usual", tools)
    toy.install(usual.site)
    stock = snapshot(egg.folder)
    assert egg.json("apply", *own)["fingerprint"] == usual.json("apply", *own)["fingerprint"]
    assert snapshot(egg.ray) == snapshot(usual.ray)
    assert not egg.json("apply", *own, code=0)["changed"]
    egg("revert")
    assert snapshot(egg.folder) == stock


def test_with_no_record_an_edit_is_still_seen(egg, own):
    toy.write(egg.ray, {WORKER: "mine = 1\n"})
    said = egg.refuses("apply", *own, code=4)
    assert f"conda install -p {egg.folder} " in said
    assert "ray-core==1.0.0 ray-dashboard==1.0.0" in said


def test_with_no_record_condas_list_is_followed_as_it_changes(egg, fixes, own):
    egg("apply", *own, "--only", "late")
    newer = {**toy.FILES, WORKER: "nightly = 2\n", "dashboard/more.py": "MORE = 1\n"}
    toy.install_as_egg(egg, newer)
    egg.refuses("apply", code=3)
    toy.author(egg, fixes, "more", {"dashboard/more.py": "MORE = 2\n"})
    egg("apply", *own, "--only", "more")
    egg("revert", "--force")
    assert {path: (egg.ray / path).read_text() for path in newer} == newer


def test_condas_ray_laid_over_pips_is_ambiguous(node, own):
    node("apply", *own)
    toy.install_as_egg(node, version="2.0.0")
    said = node.refuses("apply", "--force", *own, code=3)
    assert "ray-1.0.0.dist-info and ray-2.0.0-py3.11.egg-info" in said


def test_with_no_record_the_hook_restores_after_a_reinstall(egg, own):
    egg("hook", "install", *own, "--only", "early")
    assert egg.eval("import sys, ray; print('subprocess' in sys.modules)") == "False"
    toy.install_as_egg(egg)
    assert egg.json("status")["fixes"] == []
    assert egg.eval("import ray; print(ray.SEEN)") == "9"
    assert egg.state() == "patched"


@pytest.mark.parametrize("content", [None, "", "[]", '{"paths_data": {"paths": [{"_path": 1}]}}'])
def test_with_no_list_at_all_nothing_is_guessed(egg, own, content):
    lists = egg.folder / "conda-meta"
    toy.write(lists, dict.fromkeys(lists.iterdir(), content))
    assert "cannot tell original files from edited ones" in egg.refuses("apply", *own, code=3)


@pytest.mark.real
@pytest.mark.slow
@pytest.mark.installs
@pytest.mark.parametrize(("release", "info"), [("2.39.0", "egg-info"), ("2.52.1", "dist-info")])
def test_conda_forges_builds(tmp_path, tools, sandbox, release, info):
    conda = partial(programs.conda, tmp_path / "conda")
    conda("create", "-p", tmp_path / "env", "python=3.11", f"ray-core={release}")
    node = Node(tmp_path / "env", tools, None)
    (folder,) = node.site.glob(f"ray-*.{info}")
    (cached,) = (tmp_path / "conda/pkgs").rglob(f"site-packages/ray/{WORKER}")
    assert cached.samefile(node.ray / WORKER)
    stock, cache = node.snapshot(bytecode=False), snapshot(cached.parent, times=True)
    select = ["--with", "recommended"]
    node("apply", *select)
    node("audit")
    sandbox.run([node.python, "-B", "-c", "from ray._private.worker import _print_frame"])
    node("revert")
    assert node.snapshot(bytecode=False) == stock
    assert snapshot(cached.parent, times=True) == cache

    # The reinstall that a message names gets a node out of any state.
    node("apply", *select)
    (folder / "raypatch.json").write_text("{")
    reinstall = node("status", code=4).stderr.partition("Reinstall Ray: conda ")[2]
    (folder / "raypatch.json").unlink()
    conda(*shlex.split(reinstall))
    assert node.json("apply", *select, code=0)["state"] == "patched"
    for large in ("env", "conda"):
        shutil.rmtree(tmp_path / large)
