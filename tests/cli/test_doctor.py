"""doctor, and how checks are run."""

import json
import os
import shutil

import pytest

from tests.support import needs, toy
from tests.support.node import make_tools, on_a_terminal, run
from tests.support.sandbox import wait_for
from tests.support.savings import SAVINGS
from tests.support.toy import WORKER

SHOWS_33 = "import ray; exit(10 if ray.worker.value_33 == 33 else 0)"


def results(node, *words, **settings):
    return {c["fix"]: c["result"] for c in node.json("doctor", *words, **settings)["checks"]}


@pytest.fixture
def checked(fixes, own):
    toy.write(fixes, {"early/check.py": toy.SHOWS_3, "late/check.py": SHOWS_33})
    return own


def test_it_shows_defects_changes_nothing_and_its_last_line_cures_them(node, checked):
    before = node.snapshot(times=True)
    found = node.json("doctor", *checked, code=1)["checks"]
    assert found[0] == {"fix": "early", "result": "defect", "applied": False, "detail": "SEEN is 3"}
    said = node("doctor", *checked, code=1).stdout
    assert node.snapshot(times=True) == before
    node.follow(said.splitlines()[-1])
    found = node.json("doctor", *checked, code=0)["checks"]
    assert [(check["result"], check["applied"]) for check in found[:2]] == [("unproven", True)] * 2
    assert found[2]["result"] == "skipped"  # it has no check


def test_the_cure_keeps_what_is_applied_and_names_the_python(node, fixes, checked, tmp_path):
    toy.author(node, tmp_path / "other", "mine", {"mine.py": "MINE = 1\n"})
    node("apply", "--no-builtin", "--patches", tmp_path / "other")
    shutil.rmtree(tmp_path / "other")
    cure = node.json("doctor", *checked, "--only", "late", "--python", node.folder, code=1)["cure"]
    assert cure.endswith(f"--python {node.folder}")
    node.follow(" " + cure)
    assert node.json("status", code=0)["fixes"] == ["early", "late", "mine", "shape"]


def test_the_cure_for_a_ray_with_no_row_adapts(node, checked):
    toy.reinstall(node, {**toy.FILES, WORKER: "import os\n" + toy.FILES[WORKER]}, "3.0.0.dev0")
    node.follow(node("doctor", *checked, code=1).stdout)
    node("doctor", *checked)


def test_an_applied_fix_that_does_not_work_has_no_cure(node, fixes, checked):
    node("apply", *checked)
    toy.write(fixes, {"late/check.py": "exit(10)"})
    found = node.json("doctor", *checked, code=1)
    assert (found["cure"], found["uncured"]) == ("", ["late"])


def test_with_no_selection_it_checks_the_default_recommended_and_applied_fixes(node, own, fixes):
    node("apply", *own, "--only", "late")
    usual = results(node, code=1).keys()
    assert {"late", "progress-bars", "click-sentinel"} <= usual
    assert results(node, "--patches", fixes, code=1).keys() == {*usual, *toy.FIXES}


def test_a_stand_in_reports_no_defect_unless_its_library_is_installed(node, fixes, checked):
    toy.describe(fixes, "early", check={"stands_in_for": ["torch>=2.6"]})
    for version, wanted in (("2.5", "skipped"), ("2.6", "defect")):
        toy.write(node.site, {"torch.dist-info/METADATA": f"Name: torch\nVersion: {version}\n"})
        assert results(node, *checked, code=1)["early"] == wanted


def test_a_terminal_shows_progress(node, checked):
    assert "Checking: 2 of 3 checks" in on_a_terminal(node.command("doctor", *checked))


@pytest.mark.parametrize(
    "script",
    ["import os; os.abort()", "exit(1)", "def (", "import time; time.sleep(600)", "input()"],
)
def test_a_check_that_hangs_or_crashes_holds_up_nothing(node, fixes, checked, script):
    toy.write(fixes, {"early/check.py": script, "shape/check.py": "exit(77)"})
    found = results(node, *checked, env={"RAYPATCH_CHECK_TIMEOUT": "3"}, code=1)
    assert found == {"early": "error", "late": "defect", "shape": "skipped"}


def test_what_a_check_starts_or_writes_does_not_outlast_it(node, fixes, checked, tmp_path):
    script = "import os, subprocess; open('left', 'w'); "
    script += "print(subprocess.Popen(['sleep', '600']).pid, os.getcwd())"
    toy.write(fixes, {"early/check.py": script})
    pid, folder = node.json("doctor", *checked)["checks"][0]["detail"].split()
    assert not os.path.exists(folder)
    listing = [needs.program("ps"), "-o", "args=", pid]
    wait_for(lambda: "sleep 600" not in run(listing, code=None).stdout, "its child to end", 10)


def test_the_hook_does_not_patch_ray_for_a_check(node, checked):
    node("hook", "install", "--strict", *checked)
    toy.reinstall(node)
    assert results(node, *checked, code=1)["early"] == "defect"
    assert node.state() == "stock"


@pytest.mark.parametrize("saving", ["crlf", "bom", "utf-16"])
def test_a_check_as_people_save_it(node, fixes, checked, saving):
    toy.write(fixes, {"early/check.py": SAVINGS[saving](toy.SHOWS_3.encode())})
    assert results(node, *checked, code=1)["early"] == "defect"


def test_commit_runs_the_check(node, fixes, checked):
    assert toy.author(node, fixes, "late", {WORKER: toy.changed(WORKER, 33)}).stderr == ""
    assert toy.rows(fixes, "late")[0]["checked"]
    saved = toy.rows(fixes, "late")
    said = toy.author(node, fixes, "late", {WORKER: toy.FILES[WORKER] + "#\n"}, code=5).stderr
    assert ("does not prove it" in said, toy.rows(fixes, "late")) == (True, saved)
    assert "does not prove it" in node("commit", "late", "--force", "--patches", fixes).stderr
    assert "checked" not in toy.rows(fixes, "late")[0]


def test_the_api(node, fixes, checked):
    script = f"""
import sys, typing, raypatch
found = raypatch.doctor(no_builtin=True, patches={str(fixes)!r}, only="late")
print(found.healthy, found.checks[0].result, "ray" in sys.modules)
names = [name for name in raypatch.__all__ if "Error" not in name]
print(all(typing.get_type_hints(getattr(raypatch, name)) for name in names))
"""
    assert node.eval(script, env={"PYTHONPATH": node.tools}) == "False defect False\nTrue"


def test_a_clash_names_its_pin_and_fails_it(node, fixes, tmp_path):
    node.tools = make_tools(tmp_path / "tools")
    built_in = node.tools / "raypatch/patches"
    shutil.rmtree(built_in)
    pins = {name: {"reason": "Why", "requirements": [f"{name}<2"]} for name in ("fine", "old")}
    toy.write(built_in, {"pins/pins.json": json.dumps({"format": 2, "pins": pins})})
    toy.write(built_in, {"pins/old.py": "print('It fails.'); exit(10)", "pins/fine.py": "pass"})
    shutil.copytree(fixes / "shape", built_in / "shape")
    toy.describe(built_in, "shape", groups=["base"])
    found = node.json("doctor", code=1)
    assert [check["result"] for check in found["checks"]] == ["skipped"]
    assert found["pins"] == [
        {"name": "fine", "result": "ok", "detail": ""},
        {"name": "old", "result": "defect", "detail": "It fails. If you use that, pin 'old<2'."},
    ]
    assert "  defect   old  It fails." in node("doctor", "--no-strict").stdout
    assert node.json("doctor", "--patches", fixes, "--only", "late", code=0)["pins"] == []
    said = node("doctor", "--strict", "--patches", fixes, "--only", "late", code=1).stdout
    assert "raypatch constraints" in said
    assert "1 defect, 0 errors" in said
    toy.write(built_in, {"pins/old.py": "pass"})
    node("doctor", "--strict", "--patches", fixes, "--only", "late")
    toy.write(built_in, {"pins/old.py": "import time; time.sleep(600)"})
    said = node("doctor", env={"RAYPATCH_CHECK_TIMEOUT": "2"}, code=1).stdout
    assert "RAYPATCH_CHECK_TIMEOUT" in said
    assert "0 defects, 1 error" in said


def test_a_compat_fix_that_no_longer_works_gives_the_tested_versions(node, fixes, tmp_path):
    node.tools = make_tools(tmp_path / "tools")
    built_in = node.tools / "raypatch/patches"
    shutil.copytree(fixes / "late", built_in / "late")
    description = {"format": 2, "reason": "Made up", "optional": True, "groups": ["compat"]}
    toy.write(built_in, {"late/fix.json": json.dumps(description), "late/check.py": "exit(10)"})
    assert node.json("doctor", "--only", "late", code=1)["tested_with"] == []
    node("apply", "--only", "late")
    for script in ("exit(10)", "exit(1)"):
        toy.write(built_in, {"late/check.py": script})
        assert " numpy==" in node("doctor", "--only", "late", code=1).stdout


def test_a_check_that_has_never_failed_is_unproven(node, fixes, checked):
    toy.write(fixes, {"early/check.py": "def test_it():\n    assert False\n"})
    found = node.json("doctor", *checked, "--only", "early")
    assert (found["unproven"], found["checks"][0]["result"]) == (["early"], "unproven")
    assert "early: the check has never shown" in node("doctor", *checked, code=1).stderr
