"""`verify`: the whole install against its installer's list."""

import os
import shutil

import pytest

import raypatch
from tests.support import needs, toy
from tests.support.faults import kill_at_every_point
from tests.support.node import run


def differences(node):
    report = node.json("verify")
    node("verify", code=4 if report["files"] else 0)
    return {file["path"]: file["state"] for file in report["files"]}


@pytest.mark.parametrize("kind", ["node", "egg"])
def test_it_finds_what_status_does_not(kind, own, request):
    node = request.getfixturevalue(kind)
    assert differences(node) == {}
    fingerprint = node.json("apply", *own, code=0)["fingerprint"]
    run([node.python, "-m", "compileall", "-q", node.ray])
    assert differences(node) == {}
    edits = {"notes.txt": "one\ntwo\nthreE\n", "util/worker.py": None, "a b/né.py": ""}
    toy.write(node.ray, edits)
    assert node.json("status", code=0)["fingerprint"] == fingerprint
    expected = {"notes.txt": "modified", "util/worker.py": "missing", "a b/né.py": "extra"}
    assert differences(node) == expected
    assert "  missing   ray/util/worker.py" in node("verify", code=4).stdout
    assert "verify` checks the rest" in node("revert").stdout
    assert differences(node) == expected
    assert {f.path: f.state for f in raypatch.verify(python=node.folder).files} == expected


def test_a_patched_file_that_is_stock_again_differs(node, own):
    node("apply", *own)
    shutil.copy(node.backup(toy.WORKER), node.ray / toy.WORKER)
    node.backup("_private/utils.py").unlink()
    assert differences(node) == {toy.WORKER: "modified", "_private/utils.py-v1.0.0.orig": "missing"}


def test_odd_things_in_the_place_of_files(node, tmp_path):
    (node.ray / "old.py").unlink()
    os.mkfifo(node.ray / "old.py")
    (node.ray / "loop").symlink_to(node.ray)
    shutil.move(node.ray / "util", tmp_path / "util")
    (node.ray / "util").symlink_to(tmp_path / "util")
    toy.write(node.ray, {"util/more.py": "", "sourceless.pyc": "", "old.pyc": ""})
    toy.write(node.info, {"WHEEL": "changed"})
    extra = dict.fromkeys(["loop", "util/more.py", "sourceless.pyc"], "extra")
    modified = dict.fromkeys(["old.py", f"../{node.info.name}/WHEEL"], "modified")
    assert differences(node) == {**extra, **modified}


def test_another_packages_files_are_not_extra(node):
    toy.write(node.ray, {"cpp/include/api.h": "\n"})
    assert differences(node) == {"cpp/include/api.h": "extra"}
    toy.write(node.site, {"ray_cpp-1.0.0.dist-info/RECORD": "ray/cpp/include/api.h,,\n"})
    assert differences(node) == {}


def test_a_change_that_was_cut_short_is_not_a_hand_edit(node, own):
    for _ in kill_at_every_point(["apply", "--no-trial", *own, "--python", node.python], step=9):
        assert raypatch.verify(python=node.folder).files == ()
        raypatch.revert(python=node.folder)


@pytest.mark.slow
def test_a_real_ray_with_its_libraries_in_little_memory(whole, tmp_path):
    whole("apply", "--with", "recommended")
    whole("bundle", "-o", tmp_path / "raypatch.pyz")
    verify = [whole.python, tmp_path / "raypatch.pyz", "verify"]
    assert int(run([needs.program("time"), "-f", "%M", *verify]).stderr) < 50_000
    with open(whole.ray / "_raylet.so", "r+b") as stream:
        stream.seek(-1, os.SEEK_END)
        stream.write(b"x")
    assert "  modified  ray/_raylet.so\n" in run(verify, code=4).stdout
