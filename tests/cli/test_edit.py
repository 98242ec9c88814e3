"""edit, commit and refresh, and how sets survive the ways that people save files."""

import codecs
import json
import re
from pathlib import Path

import pytest

from tests.support import toy
from tests.support.node import snapshot
from tests.support.savings import SAVINGS
from tests.support.toy import WORKER


def edit(node, folder, name, *paths):
    words = ["edit", name, *(f"ray/{path}" for path in paths), "--patches", folder]
    (line,) = node(*words).stdout.splitlines()
    return Path(line) / "ray"


def test_edit_hands_out_stock_copies_and_never_touches_the_install(node, fixes, own):
    node("apply", *own)
    before = node.snapshot(times=True)
    work = edit(node, fixes, "mine", WORKER)
    assert (work / WORKER).read_text() == toy.FILES[WORKER]
    toy.write(work, {WORKER: toy.changed(WORKER, 20), f"{WORKER}~": "x", ".worker.py.swp": "x"})
    assert edit(node, fixes, "mine", WORKER, "notes.txt") == work
    assert (work / WORKER).read_text() == toy.changed(WORKER, 20)
    reason = 'Quote "this", $(not) that: é \U0001f469\u200d\U0001f4bb'
    node("commit", "mine", "-m", reason, "--link", "https://example.com/1", "--patches", fixes)
    assert node.snapshot(times=True) == before
    assert sorted(path.name for path in fixes.iterdir()) == ["early", "late", "mine", "shape"]
    assert sorted(snapshot(fixes / "mine/1.0.0")) == [
        "_private",
        f"{WORKER}.diff",
        f"{WORKER}.patch",
    ]
    assert f"{reason}\n  https://example.com/1" in node("list", "mine", *own).stdout
    node("apply", *own)
    assert (
        node.eval("from ray import worker as w; print(w.value_3, w.value_20, w.value_33)")
        == "9 99 99"
    )


def test_amending_starts_from_the_fix_and_drops_what_is_stock_again(node, fixes):
    work = edit(node, fixes, "early")
    assert (work / WORKER).read_text() == toy.FIXES["early"][WORKER]
    toy.write(work, {WORKER: toy.FILES[WORKER]})
    node("commit", "early", "--patches", fixes)
    assert {path.name for path in fixes.glob("early/1.0.0/*/*")} == {
        "utils.py.diff",
        "utils.py.patch",
    }
    assert "Why early" in node("list", "--patches", fixes).stdout
    work = edit(node, fixes, "shape")
    assert sorted(snapshot(work)) == ["extra", "extra/deep", "extra/deep/new.py"]


def test_an_optional_fix(node, fixes, own):
    toy.author(node, fixes, "maybe", {"notes.txt": "new\n"}, "--optional")
    assert "maybe" not in node.json("apply", *own)["fixes"]
    assert "maybe" in node.json("apply", *own, "--with", "maybe")["fixes"]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({WORKER: "def broken(:\n"}, f"ray/{WORKER}:1"),
        ({WORKER: toy.FILES[WORKER]}, "still stock"),
        ({"blob.bin": b"\0\1"}, "binary"),
        ({"../outside.py": "x = 1\n"}, "outside ray/"),
    ],
)
def test_a_failed_commit_leaves_the_folder_and_the_work(node, fixes, files, said):
    toy.write(edit(node, fixes, "bad", WORKER), files)
    before = snapshot(fixes, times=True)
    assert said in node.refuses("commit", "bad", "--patches", fixes, code=5)
    assert snapshot(fixes, times=True) == before


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["edit", "new"], 2),
        (["edit", "../up", f"ray/{WORKER}"], 2),
        (["edit", "new", "ray/../../etc/passwd"], 5),
        (["edit", "new", "/etc/passwd"], 5),
        (["commit", "never-begun"], 2),
    ],
)
def test_bad_requests_make_no_folder(node, tmp_path, words, code):
    node.refuses(*words, "--patches", tmp_path / "new" / "fixes", code=code)
    assert not (tmp_path / "new").exists()


def test_an_editor_that_adds_a_bom_and_crlf_changes_nothing_more(node, fixes):
    clean = snapshot(fixes)
    saved = codecs.BOM_UTF8 + SAVINGS["crlf"](toy.FIXES["late"][WORKER].encode())
    toy.author(node, fixes, "late", {WORKER: saved})
    assert snapshot(fixes) == clean


def test_an_overlap_is_refused_with_both_names_and_the_lines(node, fixes, own, tmp_path):
    clash = toy.FILES[WORKER].replace("value_2 = 2\nvalue_3 = 3\n", "value_3 = 1\n")
    assert "overlap" in toy.author(node, fixes, "clash", {WORKER: clash}).stderr
    for command in (["apply"], ["diff"], ["bundle", "-o", tmp_path / "bundle"]):
        said = node.refuses(*command, *own, code=5)
        assert f"clash and early overlap in ray/{WORKER}, at lines 2-3 and line 3" in said
    node("apply", *own, "--skip", "early")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"notes.txt": "one\ntwo\nthree\nA\n"}, {"notes.txt": "one\ntwo\nthree\nB\n"}),
        ({"notes.txt": "one\ntwo\nthree"}, {"notes.txt": "one\ntwo\nthree\nfour\n"}),
        ({"notes.txt": None}, {"notes.txt": "zero\none\ntwo\nthree\n"}),
        ({"new.txt": "A\n"}, {"new.txt": "B\n"}),
    ],
)
def test_other_kinds_of_overlap(node, fixes, own, one, other):
    toy.author(node, fixes, "one", one)
    toy.author(node, fixes, "other", other)
    assert "one and other overlap" in node.refuses("apply", *own, code=5)


def test_fixes_that_compile_apart_but_not_together(bare, tmp_path):
    stock = "f(\n    a=1,\n    b=2,\n    c=3,\n)\n"
    toy.install(bare.site, {"__init__.py": stock})
    for name in "ac":
        toy.author(bare, tmp_path / "fixes", name, {"__init__.py": stock.replace(f"{name}=", "k=")})
    said = bare.refuses("apply", "--no-builtin", "--patches", tmp_path / "fixes", code=5)
    assert "a with c does not compile" in said


def test_a_users_fix_combines_with_built_in_ones_or_replaces_its_namesake(slim, tmp_path):
    folder, runner = tmp_path / "fixes", "autoscaler/_private/command_runner.py"
    toy.author(slim, folder, "mine", {WORKER: (slim.ray / WORKER).read_text() + "MINE = 1\n"})
    work = edit(slim, folder, "ssh-control-persist")
    toy.write(work, {runner: (work / runner).read_text().replace('"300s"', '"900s"')})
    assert (
        "replaces the built-in" in slim("commit", "ssh-control-persist", "--patches", folder).stderr
    )
    slim("apply")
    built_in = {path: (slim.ray / path).read_text() for path in (WORKER, runner)}
    slim("apply", "--patches", folder)
    assert (slim.ray / WORKER).read_text() == built_in[WORKER] + "MINE = 1\n"
    assert (slim.ray / runner).read_text() == built_in[runner].replace('"300s"', '"900s"')


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_set_as_people_save_it(node, fixes, own, engine, tmp_path, saving):
    gaps = toy.FILES[WORKER].replace("value_18 = 18\n", "\nvalue_18 = 0\n")  # blank context ends it
    toy.author(node, fixes, "gaps", {WORKER: gaps, "notes.txt": "one\ntwo\nthree"})
    node("bundle", *own, "-o", tmp_path / "clean")
    node("apply", *own)
    clean = node.snapshot()
    node("revert")
    for path in fixes.rglob("*.*"):
        if path.is_file():
            path.write_bytes(SAVINGS[saving](path.read_bytes()))
    node("apply", *own, *engine)
    assert node.snapshot() == clean
    node("refresh", "--check", "--patches", fixes)
    node("bundle", *own, "-o", tmp_path / "saved")
    assert (tmp_path / "saved").read_bytes() == (tmp_path / "clean").read_bytes()


@pytest.mark.parametrize("converted", [b"\r\n", b"\n"])
def test_pairs_for_crlf_files_survive_autocrlf(bare, tmp_path, engine, converted):
    files = {"dos.txt": b"a\r\nB\r\n", "new.txt": b"c\r\n"}
    toy.install(bare.site, {"__init__.py": "", "dos.txt": b"a\r\nb\r\n"})
    toy.author(bare, tmp_path / "fixes", "dos", files)
    for path in (tmp_path / "fixes").rglob("*.txt.*"):
        path.write_bytes(re.sub(rb"\r?\n", converted, path.read_bytes()))
    bare("apply", "--no-builtin", "--patches", tmp_path / "fixes", *engine)
    assert {path: (bare.ray / path).read_bytes() for path in files} == files


@pytest.mark.parametrize(
    ("ending", "old", "new", "result"),
    [
        ("diff", "= 99", "= 77", "value_33 = 77\n"),
        ("diff", "= 99\n", "= 99\n+more = 1\n", "value_33 = 99\nmore = 1\n"),  # with no recount
        ("patch", "= 99", "= 77", "value_33 = 99\n"),
    ],
)
def test_a_hand_edited_pair_is_stale_until_refreshed(
    node, fixes, own, engine, ending, old, new, result
):
    node("apply", *own)
    path = fixes / f"late/1.0.0/{WORKER}.{ending}"
    path.write_text(path.read_text().replace(old, new))
    assert "raypatch refresh" in node.refuses("apply", *own, *engine, code=5)
    before = snapshot(fixes, times=True)
    assert f"late/1.0.0/{WORKER}" in node("refresh", "--check", "--patches", fixes, code=1).stdout
    assert snapshot(fixes, times=True) == before
    node("refresh", "--patches", fixes)
    node("refresh", "--check", "--patches", fixes)
    node("apply", *own, *engine)
    assert f"value_32 = 32\n{result}value_34" in (node.ray / WORKER).read_text()


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace(" value_32", " other_32"),
        lambda text: text.replace("= 99", "= ("),
        lambda text: text[: text.index("+value_33")],
        lambda text: "",
        lambda text: text + "forgot = 'the plus'\n+more = 1\n",
    ],
)
def test_a_failed_refresh_leaves_the_folder(node, fixes, damage):
    for name, change in (("early", lambda text: text.replace("= 9\n", "= 8\n")), ("late", damage)):
        path = fixes / f"{name}/1.0.0/{WORKER}.diff"
        path.write_text(change(path.read_text()))
    before = snapshot(fixes, times=True)
    assert "worker.py" in node.refuses("refresh", "--patches", fixes, code=5)
    assert snapshot(fixes, times=True) == before


def test_a_diff_that_no_manifest_lists(node, fixes):
    toy.write(fixes, {"late/1.0.0/notes.txt.diff": toy.diff("notes.txt", "x\n")})
    assert "notes.txt.diff" in node.refuses("refresh", "--check", "--patches", f"{fixes}/", code=5)


def test_drop(node, fixes, own):
    node("apply", *own)
    (fixes / f"late/1.0.0/{WORKER}.diff").unlink()
    assert "raypatch drop" in node.refuses("refresh", "--patches", fixes, code=5)
    node("drop", "late", "--patches", fixes)
    assert not (fixes / "late/1.0.0").exists()
    assert "removed   late" in node("apply", *own).stdout
    assert "early, shape" in node.refuses("drop", "late", "--patches", fixes, code=2)


def test_refresh_needs_the_ray_that_the_set_is_for(node, fixes, tmp_path):
    path = fixes / f"late/1.0.0/{WORKER}.diff"
    path.write_text(path.read_text().replace("= 99", "= 77"))
    toy.reinstall(node, {**toy.FILES, WORKER: "new = 1\n"}, "2.0.0")
    assert "--wheel" in node.refuses("refresh", "--patches", fixes, code=3)
    done = node("refresh", "--json", "--patches", fixes, "--wheel", toy.wheel(tmp_path))
    assert json.loads(done.stdout)["pairs"] == [f"late/1.0.0/{WORKER}"]


def test_edits_that_were_not_committed_are_pointed_out(node, fixes, own, tmp_path):
    node("edit", "late", "--patches", fixes)
    for words in (["apply"], ["diff"], ["bundle", "-o", tmp_path / "bundle"]):
        assert f"run: raypatch commit late --patches {fixes}" in node(*words, *own).stderr
    node("commit", "late", "--patches", fixes)
    assert node("apply", *own).stderr == ""


@pytest.mark.parametrize("refreshed", [False, True])
def test_commit_does_not_overwrite_a_fix_that_changed_meanwhile(node, fixes, refreshed):
    node("edit", "late", "--patches", fixes)
    diff = fixes / f"late/1.0.0/{WORKER}.diff"
    diff.write_text(diff.read_text().replace("= 99", "= 77"))
    if refreshed:
        node("refresh", "--patches", fixes)
    assert "--force" in node.refuses("commit", "late", "--patches", fixes, code=5)
    assert "= 77" in diff.read_text()
    node("commit", "late", "--patches", fixes, "--force")
    assert "= 99" in diff.read_text()


def test_a_mode_is_not_dropped_silently(node, fixes):
    work = node("edit", "script", "ray/run.sh", "--patches", fixes).stdout.strip()
    toy.write(work, {"ray/run.sh": "true\n"})
    Path(work, "ray/run.sh").chmod(0o755)
    assert "run.sh is executable" in node.refuses("commit", "script", "--patches", fixes, code=5)
    node("commit", "script", "--patches", fixes, "--force")
