"""The short path for a node with nothing to do gives the full path's answer, or none."""

import os
import random
import shutil
import sys

import raypatch
from raypatch.__main__ import main
from raypatch.node import settled
from tests.support import toy
from tests.support.node import run

WORKER, UPDATER = "_private/worker.py", "autoscaler/_private/updater.py"
REQUESTS = [
    "",
    "--defaults",
    "--with security",
    "--with=security,bugs -q",
    "--with bugs --with security",
    "--only progress-bars",
    "--only progress-bars,uv-run-module",
    "--skip strict-spread",
]
ODD_REQUESTS = ["--with securty", "--defaults --only progress-bars", "--with", "--check", "--only="]


def appended(path):
    path.write_bytes(path.read_bytes() + b"\n")


def changed_row(node):
    record = node.info / "RECORD"
    record.write_text(
        record.read_text().replace("ray/exceptions.py,sha256=", "ray/exceptions.py,sha256=A")
    )


def linked_folder(node):
    (node.ray / "autoscaler").rename(node.site / "elsewhere")
    (node.ray / "autoscaler").symlink_to(node.site / "elsewhere")


DAMAGE = [
    lambda node: appended(node.ray / WORKER),
    lambda node: appended(node.ray / UPDATER),
    lambda node: appended(node.backup(WORKER)),
    lambda node: node.backup(WORKER).unlink(),
    lambda node: shutil.copy(node.backup(WORKER), node.ray / WORKER),
    lambda node: shutil.copy(node.ray / UPDATER, node.backup(UPDATER)),
    lambda node: (node.info / "raypatch.json").write_text(
        (node.info / "raypatch.json").read_text().replace('"pending": false', '"pending": true')
    ),
    lambda node: (node.site / ".raypatch-tmp.0").touch(),
    lambda node: toy.write(node.site, {"ray-2.0.0.dist-info/METADATA": ""}),
    lambda node: toy.write(node.site, {"pyproject.toml": "[tool.raypatch]\nwith = 'bugs'\n"}),
    changed_row,
    linked_folder,
]


def test_the_two_paths_agree(slim, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(sys, "path", [str(slim.site), *sys.path])
    for name in [name for name in os.environ if name.startswith("RAYPATCH_")]:
        monkeypatch.delenv(name)
    patched = {}
    for request in REQUESTS:
        assert main(["apply", *request.split()]) == 0
        patched[request] = shutil.copytree(slim.site, tmp_path / str(len(patched)))
        raypatch.revert()
    chance = random.Random(1)
    cases = [
        (first, then, None)
        for first in REQUESTS
        for then in chance.sample(REQUESTS + ODD_REQUESTS, 4)
    ]
    cases += [(request, request, None) for request in REQUESTS]
    cases += [
        (first, chance.choice(["", first]), damage)
        for damage in DAMAGE
        for first in chance.sample(REQUESTS, 3)
    ]
    for first, then, damage in cases:
        shutil.rmtree(slim.site)
        monkeypatch.chdir(shutil.copytree(patched[first], slim.site))
        if damage:
            damage(slim)
        capfd.readouterr()
        words, before = ["apply", *then.split()], slim.snapshot(times=True)
        is_answered, said = settled.run(words, raypatch.__version__, None), capfd.readouterr()
        assert is_answered or not (said.out or (first == then and not damage)), (first, then)
        if is_answered:
            assert (main(words), capfd.readouterr()) == (0, said), (first, then)
            assert slim.snapshot(times=True) == before


def imports_of(command):
    done = run(command, env={"PYTHONPROFILEIMPORTTIME": "1"})
    return done.stdout, {row.split("|")[-1].strip() for row in done.stderr.splitlines()}


def test_the_command_and_a_bundle_take_it_until_the_fixes_change(slim, tmp_path):
    slim.tools = shutil.copytree(slim.tools, tmp_path / "tools")
    toy.author(slim, tmp_path / "fixes", "mine", {"mine.py": "MINE = 1\n"})
    asked = ["--with", "recommended"]
    for flags in ([*asked, "--patches", tmp_path / "fixes"], asked):
        slim("bundle", *flags, "-o", tmp_path / "bundle")
        slim("apply", "--no-trial", *flags)
        full = slim("apply", *flags, env={"RAYPATCH_LOCK_TIMEOUT": 9}).stdout
        for words in ([], asked):
            said, imported = imports_of([slim.python, tmp_path / "bundle", "apply", *words])
            assert said == full
            assert {"raypatch.node.settled"} == imported & {
                "raypatch.node.settled",
                "json",
                "raypatch.node.commands",
            }
    said, imported = imports_of(slim.command("apply", *asked))
    assert (said, "raypatch.node.commands" in imported) == (full, False)
    (pair,) = slim.tools.glob("raypatch/patches/log-glob/2.9.0/**/*.diff")
    pair.write_text(pair.read_text().replace("raypatch", "other"))
    assert "is stale" in slim.refuses("apply", *asked, code=5)
