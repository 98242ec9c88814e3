"""What users stored with an earlier release still opens. The fixtures are never regenerated."""

import shutil
from pathlib import Path

import pytest

from tests.support import toy
from tests.support.node import run

FIXTURES = Path(__file__).parent / "fixtures" / "format-1"
FINGERPRINT = "b05ea702f970"


@pytest.fixture
def stock(node):
    return node.snapshot()


def restore(node, name):
    toy.uninstall(node.site)
    shutil.copytree(FIXTURES / name, node.site, dirs_exist_ok=True, copy_function=shutil.copyfile)


def test_a_set(node, engine):
    result = node.json("apply", "--no-builtin", "--patches", FIXTURES / "set", *engine, code=0)
    assert (result["fingerprint"], result["fixes"]) == (FINGERPRINT, ["early", "late", "shape"])
    listed = node.json(
        "list", "--no-builtin", "--patches", FIXTURES / "set", "--ray-version", "2.0.0"
    )
    assert [fix["name"] for fix in listed["fixes"] if fix["upstream"]] == ["late"]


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
    shutil.copy(FIXTURES / "raypatch-hook.json", node.site)
    assert node.json("hook", "status", code=0)["strict"]
    toy.reinstall(node)
    assert run([node.python, "-c", "import ray; print(ray.SEEN)"]).stdout == "9\n"
