"""What users stored with raypatch 0.4.0 still opens. The fixtures are never regenerated."""

from pathlib import Path

from tests.support import bundling, toy
from tests.support.node import run
from tests.support.programs import installer

FIXTURES = Path(__file__).parent / "fixtures" / "0.4.0"
FINGERPRINT = "40de19e95479"
ALL = ["late", "no-copy", "no-jar"]


def test_a_nodes_request_and_removed_folders(laden):
    stock = laden.snapshot()
    toy.uninstall(laden.site)
    toy.restore(laden, FIXTURES / "patched")
    found = laden.json("apply", code=0)
    assert (found["fixes"], found["changed"]) == (["no-copy", "no-jar"], False)
    laden("revert")
    assert laden.snapshot() == stock


def test_a_hook(laden):
    toy.restore(laden, FIXTURES / "hook")
    assert laden.json("hook", "status")["fixes"] == ALL
    assert bundling.version_in_use(laden) == "2"
    assert laden.json("status", code=0)["fingerprint"] == FINGERPRINT


def test_a_bundle(laden):
    stock = laden.snapshot()
    run([laden.python, FIXTURES / "fixes.pyz", "apply"])
    assert laden.json("status", code=0)["fingerprint"] == FINGERPRINT
    laden("revert")
    assert laden.snapshot() == stock


def test_a_package(laden):
    installer("uv", laden, "install", "--no-deps", *(FIXTURES / "package").iterdir())
    assert bundling.version_in_use(laden) == "2"
    found = laden.json("status", code=0)
    assert (found["fingerprint"], found["package"]) == (FINGERPRINT, "raypatch-fixes")


def test_a_wheel(bare):
    toy.write(bare.site, bundling.package(2))
    installer("uv", bare, "install", "--no-deps", *(FIXTURES / "wheel").iterdir())
    assert bare.json("status", code=0)["fingerprint"] == FINGERPRINT
    bare("verify")
