"""Ray as pip, uv and SkyPilot leave it."""

import os
import sys

import pytest

from raypatch.__main__ import main
from tests.support import needs, real, toy
from tests.support.faults import kill_at_every_point
from tests.support.node import Node, run, snapshot
from tests.support.programs import installer, skypilot_patcher

pytestmark = [pytest.mark.real, pytest.mark.slow]


@pytest.mark.parametrize("mode", ["hardlink", "symlink"])
@pytest.mark.usefixtures("both_engines")
def test_uvs_cache_and_sibling_environments_stay_stock(bare, tmp_path, tools, mode):
    sibling = Node(tmp_path / "sibling", tools)
    for node in (bare, sibling):
        installer("uv", node, "install", "--no-deps", "--link-mode", mode, real.wheel())
    worker = bare.ray / "_private/worker.py"
    assert worker.samefile(sibling.ray / "_private/worker.py")
    cache, stock = snapshot(tmp_path / "cache", times=True), worker.read_bytes()
    for engine in ("system", "library"):
        bare("apply", "--engine", engine)
        assert (bare.state(), sibling.state()) == ("patched", "stock")
        bare("revert")
    assert worker.read_bytes() == stock
    assert snapshot(tmp_path / "cache", times=True) == cache


@pytest.mark.parametrize("name", [pytest.param("pip", marks=pytest.mark.installs), "uv"])
def test_reinstall_upgrade_and_uninstall(bare, tmp_path, name):
    yes = ["-y"] * (name == "pip")
    install = ["install", "--no-deps", "--no-compile", "--force-reinstall"]
    installer(name, bare, *install, real.wheel())
    bare("apply")
    bare.check_record()
    installer(name, bare, *install, real.wheel())
    assert bare.state() == "stock"
    assert not list(bare.site.rglob("*.orig"))
    bare("apply")
    installer(name, bare, *install, toy.wheel(tmp_path))
    assert bare.state() == "unsupported"
    installer(name, bare, *install, real.wheel())
    bare("apply")
    installer(name, bare, "uninstall", *yes, "ray")
    assert list(bare.site.iterdir()) == []
    assert "No module named 'ray'" in run([bare.python, "-c", "import ray"], code=1).stderr


@pytest.mark.parametrize("name", ["pip", "uv"])
def test_uninstalling_after_fixes_that_add_and_delete(bare, tmp_path, own, name):
    installer(name, bare, "install", toy.wheel(tmp_path))
    stock = bare.snapshot()
    bare("apply", *own)
    assert all((bare.site / row).exists() for row in bare.check_record())
    bare("revert")
    assert bare.snapshot() == stock
    bare("apply", *own)
    bare.eval("import ray.extra.deep.new")
    installer(name, bare, "uninstall", *["-y"] * (name == "pip"), "ray")
    assert list(bare.site.iterdir()) == []


@pytest.mark.parametrize("name", ["pip", "uv"])
def test_what_a_kill_leaves_is_no_package(bare, tmp_path, own, monkeypatch, name):
    """At the worst point: every temporary file is there, and the state file is just written."""
    installer("uv", bare, "install", toy.wheel(tmp_path))
    monkeypatch.syspath_prepend(bare.site)
    for _ in kill_at_every_point(["apply", "--no-trial", *own], step=2):
        if (bare.info / "raypatch.json").exists():
            break
        assert main(["revert", "-q"]) == 0
    assert "dist-info/raypatch.json" not in (bare.info / "RECORD").read_text()
    installer(name, bare, "uninstall", *["-y"] * (name == "pip"), "ray")
    assert {path.stem for path in bare.site.iterdir()} == {".raypatch-tmp"}
    installer("uv", bare, "install", toy.wheel(tmp_path, version="2.0.0"))
    assert installer("uv", bare, "freeze").stdout.count("\n") == 1
    bare("apply", code=3)
    assert sorted(path.name for path in bare.site.iterdir()) == ["ray", "ray-2.0.0.dist-info"]


@pytest.mark.parametrize("name", ["pip", "uv"])
def test_the_hint_reinstalls_a_target_ray_where_it_lies(bare, tmp_path, own, name):
    target, env = tmp_path / "a target", toy.index(tmp_path, {"1.0.0": toy.FILES})
    toy.install(target)
    toy.write(target, {"ray/old.py": "mine = 1\n", "ray-1.0.0.dist-info/INSTALLER": name})
    bare.tools = f"{bare.tools}:{target}"
    hint = bare("apply", *own, code=4).stderr.rpartition("Reinstall Ray: ")[2]
    pip = f"{sys.executable} -m pip --python {bare.python}"  # the venv has none of its own
    env.update(PATH=os.path.dirname(needs.program("uv")))
    run(["/bin/sh", "-c", hint.replace(f"{bare.python} -m pip", pip)], env=env)
    bare("apply", "--no-trial", *own)
    assert not bare.ray.exists()


@pytest.mark.installs
def test_taking_over_from_skypilot(whole, tmp_path, sandbox):
    if real.version() != "2.9.3":
        pytest.skip("SkyPilot patches only Ray 2.9.3")

    stock = whole.snapshot(bytecode=False)
    whole("apply")
    ours = whole.snapshot(bytecode=False)
    whole("revert")
    patcher = [whole.python, *skypilot_patcher(tmp_path / "sky")]
    # First on stock, then again over our own fixes, as when SkyPilot sets a node up anew.
    for command, expected in (("revert", stock), ("apply", ours), ("apply", ours)):
        sandbox.run(patcher)
        status = whole.json("status", code=1)
        assert status["state"] == "skypilot"
        others = [file for file in status["files"] if file["state"] not in ("stock", "patched")]
        assert others == [{"path": path, "state": "skypilot"} for path in real.SEVEN]
        whole(command)
        assert whole.snapshot(bytecode=False) == expected
    sandbox.run(patcher)
    whole("apply", "--only", "job-shell-command")
    assert len(list(whole.ray.rglob("*.orig"))) == 1
