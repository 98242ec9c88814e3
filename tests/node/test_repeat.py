"""The short path gives the full path's answer, or none."""

import json
import os
import random
import shutil
import sys

import pytest

import raypatch
from raypatch.__main__ import main
from raypatch.node import repeat
from tests.support import needs, toy
from tests.support.node import Node, run
from tests.support.programs import installer
from tests.support.releases import write_fix

WORKER, UPDATER = "_private/worker.py", "autoscaler/_private/updater.py"
REQUESTS = [
    "",
    "--only base",
    "--only=base,security -q",
    "--only progress-bars",
    "--only progress-bars,uv-run-module",
    "--skip bugs --skip compat",
]
ODD_REQUESTS = ["--with securty", "--defaults --only progress-bars", "--with", "--check", "--only="]


def appended(path):
    path.write_bytes(path.read_bytes() + b"\n")


def changed_row(node):
    record = node.info / "RECORD"
    record.write_text(record.read_text().replace(f"ray/{WORKER},sha256=", f"ray/{WORKER},sha256=A"))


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
    lambda node: (node.info / "METADATA").unlink(),
    lambda node: (node.info / "raypatch.json").write_text(
        (node.info / "raypatch.json").read_text().replace("written_by", "written_on")
    ),
    changed_row,
]


def test_the_two_paths_agree(slim, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(sys, "path", [str(slim.site), *sys.path])
    monkeypatch.chdir(slim.site)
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
        for then in (first, "", *chance.sample(REQUESTS + ODD_REQUESTS, 3))
    ]
    cases += [
        (first, chance.choice(["", first]), damage)
        for damage in DAMAGE
        for first in chance.sample(REQUESTS[1:], 2)
    ]
    for first, then, damage in cases:
        shutil.rmtree(slim.site)
        monkeypatch.chdir(shutil.copytree(patched[first], slim.site))
        if damage:
            damage(slim)
        capfd.readouterr()
        words, before = ["apply", *then.split()], slim.snapshot(times=True)
        is_answered, said = repeat.answered(words), capfd.readouterr()
        assert is_answered or not (said.out or (then in (first, "") and not damage)), (first, then)
        if is_answered:
            assert (main(words), capfd.readouterr()) == (0, said), (first, then)
            assert slim.snapshot(times=True) == before


def is_short(command, **settings):
    """Whether the short path answered. If it did, it printed what the full path does."""
    done = run(command, env={"PYTHONPROFILEIMPORTTIME": "1"}, code=None, **settings)
    lines = done.stderr.splitlines(True)
    imported = {line.split("|")[-1].strip() for line in lines if line.startswith("import time:")}
    if "raypatch.cli.main" in imported:
        return False
    at = max(at for at, word in enumerate(command) if word in ("apply", "exec")) + 1
    full = run([*command[:at], "--engine=auto", *command[at:]], **settings)
    errors = "".join(line for line in lines if not line.startswith("import time:"))
    assert (done.returncode, done.stdout, errors) == (0, full.stdout, full.stderr)
    return True


def test_it_answers_until_a_built_in_fix_changes(slim, tmp_path):
    slim.tools = shutil.copytree(slim.tools, tmp_path / "tools")
    command = slim.command("apply", "--with", "bugs")
    run(command)
    assert is_short(command)
    fixes = slim.tools / "raypatch/patches"
    for path in (fixes / "cpu-affinity/fix.json", fixes / "browser-guard/hashes.json"):
        data = path.read_bytes()
        path.write_bytes(data.replace(b"raypatch", b"other") + b" ")
        assert not is_short(command)
        path.write_bytes(data)
    shutil.copytree(fixes / "job-last-lines", fixes / "one-more")
    assert not is_short(command)


@pytest.mark.parametrize("route", ["apply", "bundle", "hook", "wheel"])
def test_it_answers_a_bundle_whichever_route_patched_the_node(node, two_releases, tmp_path, route):
    node.tools = two_releases[0]
    write_fix(node, tmp_path / "fixes", "mine")
    flags = ["--skip", "guard", "--patches", tmp_path / "fixes"]
    node("bundle", *flags, "-o", tmp_path / "bundle")
    node("bundle", "-o", tmp_path / "plain")
    if route == "wheel":
        built = node.json("wheel", toy.wheel(tmp_path), *flags, "-o", tmp_path, code=0)
        installer("uv", node, "install", built["path"])
    elif route == "bundle":
        run([node.python, tmp_path / "bundle", "apply"])
    else:
        node(*(["hook", "install"] if route == "hook" else ["apply"]), *flags)
    if route == "hook":
        toy.reinstall(node)
        node.eval("import ray")
    assert is_short(node.command("apply"))
    assert is_short([node.python, tmp_path / "plain", "apply"])
    assert is_short([node.python, shutil.copy(tmp_path / "bundle", tmp_path / "a b"), "apply"])
    assert is_short([node.python, tmp_path / "bundle", "exec", "--", "true"])
    node.tools = two_releases[1]
    assert not is_short(node.command("exec", "--", "true"))
    node("bundle", *flags, "-o", tmp_path / "bundle")
    assert not is_short([node.python, "bundle", "apply"], cwd=tmp_path)


def test_exec_still_judges_its_command(node, fixes, tmp_path):
    flags, seen = ["--no-builtin", "--patches", "fixes"], "import ray; print(ray.SEEN)"
    run(node.command("apply", *flags), cwd=tmp_path)
    for words in (flags, []):
        assert is_short(node.command("exec", *words, "--", node.python, "-Bc", seen), cwd=tmp_path)
    assert not is_short(node.command("exec", "--", "no-such-program"))
    toy.write(tmp_path, {"ray/__init__.py": "SEEN = 3\n"})
    said = node.refuses("exec", *flags, "--", node.python, "-c", seen, cwd=tmp_path, code=3)
    assert said.count("Already patched") == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda top: toy.write(top, {"pyproject.toml": "[tool.raypatch]\nwith = 'bugs'\n"}),
        lambda top: toy.write(top, {"deep/pyproject.toml": ""}),
        lambda top: toy.describe(top / "fixes", "late", optional=True),
        lambda top: appended(top / f"fixes/late/1.0.0/{WORKER}.diff"),
        lambda top: shutil.copytree(top / "fixes/late", top / "fixes/later"),
        lambda top: (top / "fixes/.work/late").mkdir(parents=True),
        lambda top: needs.root() or os.chown(top / "pyproject.toml", 1234, 1234),
    ],
)
def test_it_answers_for_project_settings_until_they_or_their_fixes_change(
    node, fixes, tmp_path, change
):
    settings = '[tool.raypatch]\npatches = "fixes"\nno-builtin = true\n'
    toy.write(tmp_path, {"pyproject.toml": settings, "deep/file": ""})
    run(node.command("apply"), cwd=tmp_path / "deep")
    assert is_short(node.command("apply"), cwd=tmp_path / "deep")
    assert str(tmp_path) not in (node.info / "raypatch.json").read_text()
    change(tmp_path)
    assert not is_short(node.command("apply"), cwd=tmp_path / "deep")


def test_a_stamp_holds_on_another_machine(node, own, tmp_path, tools):
    toy.reinstall(node, {**toy.FILES, "empty.py": ""})
    node("apply", *own)
    assert "settled" not in json.loads((node.info / "raypatch.json").read_text())
    other = Node(tmp_path / "other", tools)
    shutil.copytree(node.site, other.site, dirs_exist_ok=True)
    assert is_short(other.command("apply"))
