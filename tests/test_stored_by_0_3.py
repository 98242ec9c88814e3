"""What users stored with raypatch 0.3.0 still opens. The fixtures are never regenerated."""

import shutil
from pathlib import Path

import pytest

from tests.support import bundling, toy
from tests.support.node import run
from tests.support.programs import installer

FIXTURES = Path(__file__).parent / "fixtures" / "0.3.0"
FINGERPRINT = "40de19e95479"
OWN = ("--no-builtin", "--patches", FIXTURES / "set")


def restore(node, name):
    shutil.copytree(FIXTURES / name, node.site, dirs_exist_ok=True, copy_function=shutil.copyfile)


def is_unbundled(node):
    return bundling.version_in_use(node) == "2" and not (node.ray / "jars").exists()


def test_a_folder(laden):
    laden("refresh", "--check", *OWN[1:])
    assert "late: needed" in laden("explain", "LateError: too late", *OWN[1:]).stdout
    result = laden.json("apply", *OWN, code=0)
    assert (result["fingerprint"], result["caveats"]["late"]) == (FINGERPRINT, ["Mind the gap"])
    assert is_unbundled(laden)


@pytest.mark.parametrize(("name", "state"), [("patched", "patched"), ("killed", "partial")])
def test_a_nodes_state_and_removed_folders(laden, name, state):
    stock = laden.snapshot()
    toy.uninstall(laden.site)
    restore(laden, name)
    assert laden.state() == state
    assert laden.json("apply", code=0)["fingerprint"] == FINGERPRINT
    assert is_unbundled(laden)
    laden("revert")
    assert laden.snapshot() == stock


def test_a_hook(laden):
    restore(laden, "hook")
    assert laden.json("hook", "status")["fixes"] == ["late", "no-copy", "no-jar"]
    assert is_unbundled(laden)
    assert laden.json("status", code=0)["fingerprint"] == FINGERPRINT


def test_a_bundle_takes_turns_with_us(laden):
    bundle, stock = [laden.python, FIXTURES / "fixes.pyz"], laden.snapshot()
    assert FINGERPRINT in run([*bundle, "apply"]).stdout
    laden("apply", *OWN, "--skip", "late")
    assert "no-copy, no-jar" in run([*bundle, "status"]).stdout
    run([*bundle, "revert"])
    assert laden.snapshot() == stock


def test_a_wheel(bare):
    toy.write(bare.site, bundling.package(2))
    installer("uv", bare, "install", "--no-deps", *(FIXTURES / "wheel").iterdir())
    assert bare.json("status", *OWN, code=0)["fingerprint"] == FINGERPRINT
    bare("verify")
    assert is_unbundled(bare)
