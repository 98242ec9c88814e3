"""apply --adapt, on a Ray that no row knows."""

import pytest

from tests.support import toy
from tests.support.node import snapshot
from tests.support.toy import WORKER

NIGHTLY = {**toy.FILES, WORKER: "import os\n" + toy.FILES[WORKER]}


@pytest.fixture
def adapt(node, fixes, own):
    toy.write(fixes, {"early/check.py": toy.SHOWS_3})
    node("port", *own, "--only", "early")
    toy.reinstall(node, NIGHTLY, "3.0.0.dev0")
    return ("apply", "--adapt", *own)


def test_the_result_is_kept_like_any_other(node, fixes, own, adapt, engine):
    stock, folder = node.snapshot(), snapshot(fixes, times=True)
    assert "--adapt" in node.refuses("apply", *own, code=3)
    result = node.json(*adapt, *engine, code=0)
    assert (result["adapted"], result["unproven"], result["trial"]) == (
        ["early", "late"],
        ["late"],
        "passed",
    )
    assert (
        node.eval(
            "import ray; print(ray.SEEN, ray.worker.value_33)", env={"PYTHONDONTWRITEBYTECODE": "1"}
        )
        == "9 99"
    )
    assert snapshot(fixes, times=True) == folder
    for words in (adapt, ["apply"]):
        again = node.json(*words, code=0)
        assert (again["changed"], again["adapted"]) == (False, ["early", "late"])
    node("status")
    node("revert")
    assert node.snapshot() == stock


def test_a_hook_restores_it(node, adapt):
    node(*adapt)
    node("hook", "install")
    toy.reinstall(node, NIGHTLY, "3.0.0.dev0")
    assert node.eval("import ray; print(ray.SEEN)") == "9"


def test_a_fix_that_the_check_finds_needless_is_left_out(node, own, adapt):
    toy.reinstall(node, {**toy.FILES, WORKER: "value_3 = 4\n"}, "3.0.0.dev0")
    result = node.json(*adapt, "--skip", "late", code=0)
    assert (result["upstream"], result["fixes"]) == (["early"], ["shape"])
    assert node.json("apply", code=0)["fixes"] == ["shape"]
    node("status", *own, "--skip", "late")
    assert not node.json("apply", *own, "--skip", "late", code=0)["changed"]


@pytest.mark.parametrize(
    ("files", "check", "said"),
    [
        ({WORKER: NIGHTLY[WORKER].replace("_4 = 4", "_4 = 0")}, toy.SHOWS_3, "does not match"),
        ({WORKER: toy.FILES[WORKER] + toy.numbered("value", 7)}, toy.SHOWS_3, "matches both"),
        ({}, "exit(10)", "and patched defect"),
        ({}, "exit(3)", "its check says error"),
        (
            {"__init__.py": toy.FILES["__init__.py"] + "assert SEEN == 3\n"},
            "exit(77)",
            "`import ray` fails",
        ),
    ],
)
def test_anything_else_is_refused_with_the_fix_to_skip(node, fixes, adapt, files, check, said):
    toy.write(fixes, {"early/check.py": check})
    toy.reinstall(node, {**NIGHTLY, **files}, "3.0.0.dev0")
    refusal = node.refuses(*adapt, code=3)
    assert said in refusal
    assert "--skip early" in refusal
    node(*adapt, "--skip", "early")


@pytest.mark.parametrize("check", [None, "exit(77)"])
def test_a_security_fix_is_never_unproven(node, fixes, adapt, check):
    toy.write(fixes, {"early/check.py": check})
    assert "early" in node.json(*adapt, "--check", code=1)["unproven"]
    toy.describe(fixes, "early", groups=["security"])
    assert "--skip early" in node.refuses(*adapt, code=3)


def test_a_check_has_the_fixes_that_it_needs_adapted_first(node, fixes, adapt):
    toy.write(
        fixes, {"early/check.py": "import ray; assert ray.worker.value_33 == 99\n" + toy.SHOWS_3}
    )
    toy.describe(fixes, "early", check={"fixes": ["late"]})
    assert node.json(*adapt, code=0)["unproven"] == ["late"]


def test_a_file_that_is_not_as_record_says_is_not_adapted(node, adapt):
    toy.write(node.ray, {WORKER: "# mine\n" + NIGHTLY[WORKER]})
    node.refuses(*adapt, code=4)


def test_status_agrees_with_what_was_adapted_until_the_fix_changes(node, fixes, own, adapt):
    node(*adapt, "--only", "late")
    node("status", *own, "--only", "late")
    node("status", *own, code=1)
    node("hook", "install")
    toy.reinstall(node, NIGHTLY, "3.0.0.dev0")
    node.eval("import ray")
    node("status", *own, "--only", "late")
    wheel = toy.wheel(fixes.parent)
    work = node("edit", "late", "--patches", fixes, "--wheel", wheel).stdout.strip()
    toy.write(work, {f"ray/{WORKER}": toy.changed(WORKER, 34)})
    node("commit", "late", "--patches", fixes)
    node("status", *own, "--only", "late", code=1)


def test_a_check_that_has_never_failed_does_not_make_a_fix_upstream(node, fixes, adapt):
    toy.write(fixes, {"early/check.py": "def test_it():\n    assert False\n"})
    result = node.json(*adapt, code=0)
    assert (result["upstream"], result["unproven"]) == ([], ["early", "late"])


def test_a_name_that_this_ray_does_not_define_is_refused(node, fixes, own):
    toy.reinstall(node, NIGHTLY, "2.0.0")
    toy.author(node, fixes, "uses-os", {WORKER: NIGHTLY[WORKER] + "def f():\n    return os.sep\n"})
    toy.reinstall(node)
    only = (*own, "--only", "uses-os")
    assert "uses os, which" in node.refuses("apply", "--adapt", *only, code=3)
    assert "uses os, which" in node("port", *only, code=5).stderr
