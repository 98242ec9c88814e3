"""What users stored with raypatch 0.2.0 still opens. The fixtures are never regenerated."""

import shutil
from pathlib import Path

import pytest

from tests.support import toy
from tests.support.node import run
from tests.support.programs import installer

FIXTURES = Path(__file__).parent / "fixtures" / "format-2"
FINGERPRINT = "b05ea702f970"
OWN = ("--no-builtin", "--patches", FIXTURES / "set")


def test_a_folder(node, engine):
    node("refresh", "--check", *OWN[1:])
    node("port", "--check", *OWN)
    assert node.json("doctor", *OWN, "--only", "early")["checks"][0]["result"] == "defect"
    assert node.json("apply", *OWN, *engine, code=0)["fingerprint"] == FINGERPRINT
    later = {**toy.FILES, toy.WORKER: "import os\n" + toy.FIXES["late"][toy.WORKER]}
    toy.reinstall(node, later, "2.0.0")
    assert node.json("apply", *OWN, code=0)["upstream"] == ["late"]
    (fix,) = node.json("list", "ours", *OWN, code=0)["fixes"]
    assert (fix["name"], fix["advisories"]) == ("late", ["CVE-2000-0001"])


@pytest.mark.parametrize(("name", "state"), [("patched", "patched"), ("killed", "partial")])
def test_a_nodes_state_and_backups(node, name, state):
    stock = node.snapshot()
    toy.uninstall(node.site)
    toy.restore(node, FIXTURES / name)
    assert node.state() == state
    assert node.json("apply", code=0)["fingerprint"] == FINGERPRINT
    node("revert")
    assert node.snapshot() == stock


def test_a_hook(node):
    toy.restore(node, FIXTURES / "hook")
    assert node.json("hook", "status")["fixes"] == sorted(toy.FIXES)
    assert node.json("apply", code=0)["fingerprint"] == FINGERPRINT
    toy.reinstall(node)
    assert node.eval("import ray; print(ray.SEEN)") == "9"


def test_a_bundle_takes_turns_with_us(node, own):
    bundle, stock = [node.python, FIXTURES / "fixes.pyz"], node.snapshot()
    assert FINGERPRINT in run([*bundle, "apply"]).stdout
    assert not node.json("apply", *own, "--skip", "late", code=0)["saved"]
    assert "early, shape" in run([*bundle, "status"]).stdout
    run([*bundle, "revert"])
    assert node.snapshot() == stock


def test_a_wheel(bare):
    installer("uv", bare, "install", *(FIXTURES / "wheel").iterdir())
    assert bare.json("status", *OWN, code=0)["fingerprint"] == FINGERPRINT
    bare("revert")
    assert {path: (bare.ray / path).read_text() for path in toy.FILES} == toy.FILES


def test_the_hashes_of_its_checks_stay_valid(node, tmp_path):
    folder = shutil.copytree(FIXTURES / "set", tmp_path / "fixes")
    toy.describe(folder, "early", check={"preload": ["ray"]})
    node("port", "--check", "--no-builtin", "--patches", folder)
