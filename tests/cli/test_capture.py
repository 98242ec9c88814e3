"""`capture`: hand edits become a fix, which `apply` adopts and `revert` takes back out."""

import pytest

from tests.support import toy
from tests.support.faults import kill_at_every_point
from tests.support.node import run
from tests.support.toy import WORKER

EDITED = toy.changed(WORKER, 20)


@pytest.mark.parametrize("source", ["orig", "wheel", "index"])
def test_edits_become_a_fix_with_no_reinstall(node, own, fixes, tmp_path, source):
    stock = node.snapshot()
    edits = {WORKER: EDITED, "added.py": "X = 1\n", "notes.txt": None}
    backups = {f"{path}.orig": toy.FILES[path] for path in (WORKER, "notes.txt")}
    toy.write(node.ray, {**edits, **(backups if source == "orig" else {})})
    toy.write(node.ray, {"blob.bin": b"\0", f"{WORKER}~": "junk"})
    before = node.snapshot(times=True)
    index = toy.index(tmp_path, {"1.0.0": toy.FILES} if source == "index" else {})
    flags = ["--wheel", toy.wheel(tmp_path)] if source == "wheel" else []
    done = node("capture", "hot", "-m", "Why", "--patches", fixes, *flags, env=index)
    assert "ray/blob.bin differs too" in done.stderr
    assert "deleted   ray/notes.txt" in done.stdout
    assert node.snapshot(times=True) == before
    toy.write(
        node.ray, dict.fromkeys(["blob.bin", f"{WORKER}~", *(backups if source == "orig" else ())])
    )
    assert "edited by hand" in node.refuses("apply", *own, "--skip", "hot", code=4)
    assert node.json("apply", *own, code=0)["saved"] == []
    assert node.eval("from ray import worker as w; print(w.value_3, w.value_20)") == "9 99"
    node("verify")
    node("revert")
    assert node.snapshot(bytecode=False) == stock


def test_an_edit_on_top_of_applied_fixes_leaves_those_out(node, own, fixes):
    node("apply", *own)
    run(["sed", "-i", "s/value_4 = 4/value_4 = 0/", node.ray / WORKER])
    edited = (node.ray / WORKER).read_text()
    node("capture", "hot", node.ray / WORKER, "--patches", fixes)
    assert node.json("apply", *own, code=0)["changes"] == []
    assert (node.ray / WORKER).read_text() == edited
    node("apply", *own, "--only", "hot")
    assert (node.ray / WORKER).read_text() == toy.FILES[WORKER].replace("_4 = 4", "_4 = 0")


def test_an_edit_to_a_fixs_own_line_amends_that_fix(node, own, fixes):
    node("apply", *own)
    run(["sed", "-i", "s/value_3 = 9/value_3 = 8/", node.ray / WORKER])
    node.follow(node.refuses("capture", "hot", "--patches", fixes, code=5))
    assert node.json("apply", *own, code=0)["changes"] == []
    assert node.eval("import ray._private.utils as u, ray; print(ray.SEEN, u.util_7)") == "8 9"


def test_a_later_version_in_the_folder_is_not_overwritten(node, own, fixes):
    node("apply", *own)
    toy.author(node, fixes, "late", {"notes.txt": "more\n"})
    toy.write(node.ray, {"added.py": "X = 1\n"})
    assert "--force" in node.refuses("capture", "late", "--patches", fixes, code=2)


def test_what_cannot_be_captured(node, fixes, tmp_path):
    words = ["capture", "hot", "--patches", fixes]
    assert "no hand edit" in node.refuses(*words, code=2)
    toy.write(node.ray, {WORKER: EDITED, f"{WORKER}.orig": "not stock\n"})
    assert "was not edited" in node.refuses(*words, "old.py", code=2)
    other = toy.wheel(tmp_path, {**toy.FILES, WORKER: "other = 1\n"})
    assert "--wheel" in node.refuses(*words, "--wheel", other, code=4)
    toy.write(node.ray, {f"{WORKER}.orig": toy.FILES[WORKER]})
    assert "--force" in node.refuses("capture", "late", "--patches", fixes, code=2)
    node(*words)
    toy.write(node.ray, {WORKER: EDITED + "later = 1\n"})
    node.refuses("apply", "--no-builtin", "--patches", fixes, code=4)


@pytest.mark.parametrize("keeps_orig", [True, False])
def test_the_diff_of_an_installed_edit_is_imported_and_adopted(node, own, fixes, keeps_orig):
    file = node.ray / WORKER
    run(["sed", "-i.orig", "s/value_20 = 20/value_20 = 99/", file])
    diff = run(["diff", "-u", f"{file}.orig", file], code=1).stdout
    toy.write(node.ray, {} if keeps_orig else {f"{WORKER}.orig": None})
    node("import", "-", "--name", "hot", "--patches", fixes, input=diff)
    node("apply", *own)
    node("revert")
    assert file.read_text() == toy.FILES[WORKER]


def test_the_stock_file_outlasts_a_kill_while_it_is_adopted(node, own, fixes):
    toy.author(node, fixes, "hot", {WORKER: EDITED})
    toy.write(node.ray, {WORKER: EDITED})
    words = ["apply", "--no-trial", *own, "--python", node.python]
    for _ in kill_at_every_point(words, step=13):
        if node.json("revert").get("error"):
            assert (node.ray / WORKER).read_text() == EDITED
            assert not (node.info / "raypatch.json").exists()
        else:
            assert (node.ray / WORKER).read_text() == toy.FILES[WORKER]
        toy.reinstall(node)
        toy.write(node.ray, {WORKER: EDITED})


def test_an_upgrade_of_a_bundled_package_is_refused(node, fixes):
    package = {
        "thirdparty_files/psutil/__init__.py": "V = 1\n",
        "thirdparty_files/psutil/c.so": b"\0old",
    }
    toy.reinstall(node, {**toy.FILES, **package})
    toy.write(node.ray, {path: toy.as_bytes(data) + b"#\n" for path, data in package.items()})
    toy.write(node.ray, {WORKER: EDITED, f"{WORKER}.orig": toy.FILES[WORKER]})
    for files in ([], ["ray/thirdparty_files/psutil/__init__.py"]):
        assert "c.so differs too" in node.refuses(
            "capture", "hot", *files, "--patches", fixes, code=5
        )
    assert "capture" not in node("verify", code=4).stdout
    node("capture", "hot", f"ray/{WORKER}", "--patches", fixes)


def test_an_adopted_file_keeps_no_stock_bytecode(node, own, fixes):
    run([node.python, "-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", node.ray])
    toy.write(node.ray, {WORKER: EDITED, f"{WORKER}.orig": toy.FILES[WORKER]})
    node("capture", "hot", "--patches", fixes)
    node("apply", *own, "--only", "hot")
    assert node.eval("import ray; print(ray.worker.value_20)") == "99"
