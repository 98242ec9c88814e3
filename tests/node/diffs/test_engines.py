"""No engine is trusted, and any one that works is enough."""

import signal

import pytest

from tests.support import needs, toy
from tests.support.node import make_tools

LIARS = {
    "does nothing": "exit 0",
    "hangs": "/bin/sleep 600",
    "copies its input": 'cd "$2" && /bin/cp in out',
    "writes rubbish": 'cd "$2" && echo rubbish > out',
    "crashes": "kill -9 $$",
}


def is_patched(node):
    return node.eval("import ray; print(ray.SEEN, ray.worker.value_33)") == "9 99"


def fake_patch(folder, script):
    folder.mkdir()
    (folder / "patch").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "patch").chmod(0o755)
    return {"PATH": folder}


@pytest.mark.parametrize("script", LIARS.values(), ids=LIARS)
def test_a_patch_that_hangs_or_lies(node, own, tmp_path, script):
    env = fake_patch(tmp_path / "bin", script)
    assert "system engine" in node.refuses("apply", "--engine", "system", *own, env=env, code=6)
    done = node("apply", "-v", *own, env=env)
    assert "library engine" in done.stdout
    assert "system engine:" in done.stderr
    assert is_patched(node)


@pytest.mark.usefixtures("both_engines")
def test_under_a_parent_that_ignores_its_children(node, own):
    def ignore():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    assert node.json("apply", "--no-trial", *own, preexec_fn=ignore)["engine"] == "system"
    assert is_patched(node)


def test_busybox(node, own, tmp_path):
    (tmp_path / "patch").symlink_to(needs.program("busybox"))
    assert node.json("apply", *own, env={"PATH": tmp_path})["engine"] == "library"
    assert is_patched(node)


@pytest.mark.usefixtures("both_engines")
def test_settings_that_change_gnu_patch_do_not_reach_it(node, own):
    env = {"POSIXLY_CORRECT": "1", "VERSION_CONTROL": "nonsense", "PATCH_GET": "1"}
    assert node.json("apply", *own, env=env)["engine"] == "system"
    assert is_patched(node)


@pytest.mark.parametrize("path", ["", ".", ":"])
def test_nothing_runs_from_the_working_folder(node, own, tmp_path, path):
    here = tmp_path / "here"
    fake_patch(here, f": > {here}/ran")
    (here / "patch.py").write_text(f"open({str(here / 'ran')!r}, 'w')")
    assert node.json("apply", *own, env={"PATH": path}, cwd=here)["engine"] == "library"
    assert not (here / "ran").exists()


@pytest.mark.usefixtures("both_engines")
def test_neither_engine(node, own, tmp_path):
    node.tools = make_tools(tmp_path / "tools", library=False)
    said = node.refuses("apply", *own, env={"PATH": ""}, code=6)
    assert "apt-get install patch" in said
    assert "pip install patch==1.16" in said
    node.refuses("apply", "--engine", "library", *own, code=6)
    node("apply", *own)
    node("revert", env={"PATH": ""})


def test_the_library_loads_when_warnings_are_errors(node, own, tmp_path):
    node.tools = make_tools(tmp_path / "uncompiled")
    done = node("apply", "--engine", "library", *own, env={"PYTHONWARNINGS": "error"})
    assert done.stderr == ""
    assert is_patched(node)


def test_more_files_than_one_run_of_an_engine_takes(node, tmp_path, engine):
    files = {f"many/m{n}.py": f"N = {n}\n" for n in range(120)}
    toy.author(node, tmp_path / "fixes", "many", files)
    node("apply", "--no-builtin", "--patches", tmp_path / "fixes", *engine)
    assert {path: (node.ray / path).read_text() for path in files} == files
