"""bundle and exec."""

import fcntl
import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from raypatch.desk.output import whole_file
from tests.support import needs, real, toy
from tests.support.node import Node, make_tools, run


def test_a_bundle_is_small_reproducible_and_carries_the_librarys_notice(bare, tmp_path):
    bare("bundle", "--with", "click-sentinel,recommended", "-o", tmp_path / "one")
    bare.tools = make_tools(tmp_path / "elsewhere")
    words = ["bundle", "--with", "recommended,click-sentinel", "-o", tmp_path / "two"]
    bare(*words, env={"TZ": "Asia/Tokyo"}, preexec_fn=lambda: os.umask(0o077))
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    assert (tmp_path / "one").stat().st_size < 1000 * 1024
    notice = zipfile.ZipFile(tmp_path / "one").read("NOTICE")
    assert b"anatoly techtonik" in notice
    assert b"Permission is hereby granted" in notice


@pytest.mark.parametrize("version", ["3.8", "3.13"])
def test_a_node_needs_only_python_and_ray(slim, tmp_path, tools, sandbox, version):
    folder, bundle = tmp_path / "fixes", tmp_path / "raypatch.pyz"
    toy.author(slim, folder, "mine", {"mine.py": "MINE = 1\n"})
    slim("bundle", "--patches", folder, "-o", bundle)
    fingerprint = slim.json("apply", "--patches", folder)["fingerprint"]
    shutil.rmtree(folder)
    offline = real.copy_slim(Node(tmp_path / "offline", tools, needs.python(version)))
    stock = offline.snapshot()

    def call(*words, code=0):
        return sandbox.run(
            [offline.python, "-Werror", bundle, *words], env={"PATH": ""}, code=code
        ).stdout

    assert f"Run `python {bundle} apply`" in call("status", code=1)
    assert f"usage: python {bundle} exec" in call("exec", "--help")
    assert "library engine" in call("apply")
    assert fingerprint in call("status")
    assert offline.snapshot() == slim.snapshot()
    call("revert")
    assert offline.snapshot() == stock
    assert call("exec", "--", "/bin/cat", offline.ray / "mine.py") == "MINE = 1\n"
    call("hook", "install", code=2)


def test_a_bundle_is_a_selection_only_if_it_was_given_one(slim, tmp_path):
    slim("bundle", "-o", tmp_path / "plain")
    slim("bundle", "--only", "progress-bars", "-o", tmp_path / "chosen")
    slim("apply", "--only", "job-shell-command")
    for name, fixes in (("plain", ["job-shell-command"]), ("chosen", ["progress-bars"])):
        run([slim.python, tmp_path / name, "apply"])
        assert slim.json("apply")["fixes"] == fixes


def test_a_failed_bundle_keeps_the_old_file(node, fixes, own, tmp_path):
    (tmp_path / "out").write_text("old")
    (fixes / "shape/1.0.0/old.py.diff").write_text("rubbish")
    node.refuses("bundle", *own, "-o", tmp_path / "out", code=5)
    assert (tmp_path / "out").read_text() == "old"
    node.refuses("bundle", "-o", tmp_path, code=2)


def test_what_a_killed_run_left_beside_its_output_goes(bare, tmp_path):
    toy.write(tmp_path / "out", dict.fromkeys([".raypatch-out.1", ".raypatch-out.2", "theirs"], ""))
    with open(tmp_path / "out/.raypatch-out.2") as still_written:
        fcntl.flock(still_written, fcntl.LOCK_EX)
        bare("bundle", "-o", tmp_path / "out/bundle")
    assert sorted(os.listdir(tmp_path / "out")) == [".raypatch-out.2", "bundle", "theirs"]


def test_writers_in_one_folder_do_not_clear_each_others_files(tmp_path):
    def write(number):
        with whole_file(str(tmp_path / str(number % 8))) as stream:
            stream.write(b"x")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(400)))
    assert len(os.listdir(tmp_path)) == 8
