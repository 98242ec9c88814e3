"""Conflicts keep the work, in `import` and `port` alike, and a known base is merged."""

import random
import re
from pathlib import Path

import pytest

from raypatch.desk.diffs.merge import merge
from tests.support import needs, toy
from tests.support.node import run
from tests.support.toy import WORKER

STOCK, UTILS = toy.FILES[WORKER], "_private/utils.py"


def with_values(text, **values):
    for name, value in values.items():
        text = re.sub(rf"(?m)^{name} = \d+$", f"{name} = {value}", text)
    return text


def resolve(path):
    """Keep the change's side of each conflict."""
    conflict = r"(?ms)^<{7} .*?^={7}\n(.*?)^>{7} .*?\n"
    path.write_text(re.sub(conflict, r"\1", path.read_text()))


@pytest.fixture
def importing(node, tmp_path):
    def go(diff, *options, code=0):
        words = ["import", "-", "--name", "fix", "--patches", tmp_path / "my fixes", *options]
        return node(*words, input=diff, code=code)

    return go


def applied(node, tmp_path, path=WORKER):
    node("apply", "--no-builtin", "--patches", tmp_path / "my fixes")
    return (node.ray / path).read_text()


def test_every_conflict_is_listed_and_commit_finishes(node, importing, tmp_path):
    base = with_values(STOCK, value_8=0, value_33=0)
    new = with_values(base, value_8=1, value_20=1, value_33=1)
    gone = toy.diff("gone.py", "G = 2\n", old="G = 1\n")
    diff = toy.diff(WORKER, new, old=base) + toy.diff(UTILS, toy.changed(UTILS, 7)) + gone
    run([needs.program("git"), "init", "-q", tmp_path])
    said = importing(diff, "-m", "Why", "--group", "ours", code=5).stderr
    assert "3 conflicts" in said
    assert "my fixes" not in run(["git", "status", "--short"], cwd=tmp_path).stdout
    work = tmp_path / "my fixes/.work/fix/ray"
    assert (work / WORKER).read_text().count("<<<<<<< this Ray\nvalue_") == 2
    for flags, markers in (([], 3), (["--force"], 2)):
        left = node.refuses("commit", "fix", "--patches", work.parents[2], *flags, code=5)
        assert len(re.findall(r"\.py:\d+\n", left)) == markers
    resolve(work / WORKER)
    assert "there is work on fix" in importing(diff, code=2).stderr
    (work / "gone.py").unlink()
    junk = (f"{WORKER}{end}" for end in (".bak", "-e", ".save", ".orig"))
    toy.write(work, dict.fromkeys([*junk, ".ipynb_checkpoints/a-checkpoint.py"], "junk"))
    done = node.follow(said)
    assert (done.stdout.count("\n"), done.stderr) == (2, "")
    assert applied(node, tmp_path) == new
    assert applied(node, tmp_path, UTILS) == toy.changed(UTILS, 7)
    (fix,) = node.json("list", "ours", "--patches", work.parents[2])["fixes"]
    assert (fix["reason"], fix["files"]) == ("Why", [UTILS, WORKER])
    assert [path.name for path in work.parents[2].iterdir()] == ["fix"]


def test_import_merges_from_the_base_and_takes_back_its_untouched_work(node, importing, tmp_path):
    base = with_values(STOCK, value_18=0)
    wheel = toy.wheel(tmp_path, {**toy.FILES, WORKER: base}, "2.0.0")
    diff = toy.diff(WORKER, with_values(base, value_20=1), old=base)
    assert "--from" in importing(diff, code=5).stderr
    assert "merged" in importing(diff, "--from", wheel).stdout
    assert not (tmp_path / "my fixes/.work").exists()
    assert applied(node, tmp_path) == with_values(STOCK, value_20=1)


def test_a_merge_follows_a_rename(node, importing, repository, tmp_path):
    base = with_values(toy.FILES[UTILS], util_18=0)
    repository.commit({f"python/ray/{UTILS}": base})
    repository.commit(
        {f"python/ray/{UTILS}": None, "python/ray/t.py": with_values(base, util_20=1)}
    )
    wheel = toy.wheel(tmp_path, {**toy.FILES, UTILS: base}, "2.0.0")
    importing(repository.git("diff", "HEAD~"), "--from", wheel)
    assert applied(node, tmp_path, "t.py") == with_values(toy.FILES[UTILS], util_20=1)
    assert not (node.ray / UTILS).exists()


@pytest.mark.parametrize(
    ("value", "check", "cause"),
    [
        ("lambda: helper", "", "uses helper, which that file does not define"),
        ("1 // 0", "", "ZeroDivisionError"),
        ("1", "import sys; sys.exit(10)", "and patched defect"),
    ],
)
def test_a_clean_merge_that_is_wrong_is_not_saved(node, importing, tmp_path, value, check, cause):
    base = STOCK.replace("value_18 = 18", "helper = 18")
    wheel = toy.wheel(tmp_path, {**toy.FILES, WORKER: base}, "2.0.0")
    toy.write(tmp_path / "my fixes", {"fix/check.py": check} if check else {})
    diff = toy.diff(WORKER, with_values(base, value_20=value), old=base)
    said = importing(diff, "--from", wheel, code=5).stderr
    assert cause in said
    assert f"value_20 = {value}" in (tmp_path / "my fixes/.work/fix/ray" / WORKER).read_text()
    assert not (tmp_path / "my fixes/fix/hashes.json").exists()


def test_port_merges_or_marks(node, fixes, own, tmp_path):
    drifted = {**toy.FILES, WORKER: with_values(STOCK, value_5=0, value_34=0)}
    index = toy.index(tmp_path, {"1.0.0": toy.FILES})
    toy.reinstall(node, drifted, "2.0.0")
    report = node.json("port", *own, env=index, code=5)
    outcomes = {fix["name"]: fix["outcome"] for fix in report["releases"][0]["fixes"]}
    assert outcomes == {"early": "merged", "late": "conflict", "shape": "unchanged"}
    copy = fixes / ".work/late/ray" / WORKER
    sides = "value_33 = 33\nvalue_34 = 0\n", "value_33 = 33\nvalue_34 = 34\n", "value_33 = 99\n"
    assert re.search(r"(?s)<<<.*\n{}\|\|\|.*\n{}=======\n{}".format(*sides), copy.read_text())
    resolve(copy)
    node.follow(report["error"]["hint"])
    node("apply", *own)
    assert (node.ray / WORKER).read_text() == with_values(STOCK, value_3=9, value_5=0, value_33=99)


def test_amend_adds_a_follow_up(node, importing, tmp_path):
    first = toy.changed(WORKER, 18)
    second = with_values(first, value_18=7, value_30=7)
    follow_up = toy.diff(WORKER, second, old=first)
    assert "to amend" in importing(follow_up, "--amend", code=2).stderr
    importing(toy.diff(WORKER, first) + toy.diff(UTILS, toy.changed(UTILS, 7)), "-m", "Why")
    importing(follow_up, "--amend")
    assert "already has" in importing(follow_up, "--amend").stdout
    assert applied(node, tmp_path) == second
    assert applied(node, tmp_path, UTILS) == toy.changed(UTILS, 7)
    assert "Why" in node("list", "fix", "--patches", tmp_path / "my fixes").stdout


def test_hints_keep_python_and_wheel(node, tmp_path, tools):
    desk = type(node)(tmp_path / "desk", tools)
    diff = toy.diff(WORKER, "x\n", old="y\n")
    for number, flags in enumerate([("--python", node.folder), ("--wheel", toy.wheel(tmp_path))]):
        words = ["import", "-", "--name", f"fix{number}", "--patches", tmp_path / "fixes", *flags]
        said = desk(*words, input=diff, code=5).stderr
        toy.write(tmp_path / f"fixes/.work/fix{number}/ray", {WORKER: toy.changed(WORKER, 20)})
        assert "Saved" in desk.follow(said).stdout
    toy.write(node.ray, {"new.py": "NEW = 1\n"})
    desk.follow(desk("verify", "--python", node.folder, code=4).stdout, cwd=tmp_path)


def test_a_removed_copy_is_called_deleted_and_cython_is_refused(node, tmp_path):
    folder = tmp_path / "fixes"
    work = Path(node("edit", "f", "old.py", "_raylet.pyx", "--patches", folder).stdout.strip())
    toy.write(work / "ray", {"old.py": None, "_raylet.pyx": "cdef int y\n"})
    assert "compiled" in node.refuses("commit", "f", "--patches", folder, code=5)
    toy.write(work / "ray", {"_raylet.pyx": toy.FILES["_raylet.pyx"]})
    for words in (["commit", "f"], ["list"], ["list", "f"], ["apply", "--no-builtin"]):
        assert re.search(r"deleted\W+ray/old.py", node(*words, "--patches", folder).stdout)


def test_where_git_merges_cleanly_so_do_we(tmp_path):
    chance, clean = random.Random(1), 0
    texts = [b"\n", b"\n", b"    pass\n", b"    )\n", *(b"line %d\n" % n for n in range(40))]

    def changed(lines):
        lines = list(lines)
        for _ in range(chance.randint(1, 3)):
            at = chance.randint(0, len(lines))
            lines[at : at + chance.randint(0, 3)] = chance.choices(texts, k=chance.randint(0, 3))
        return b"".join(lines)

    for _ in range(300):
        lines = chance.choices(texts, k=40)
        sides = {"ours": changed(lines), "base": b"".join(lines), "theirs": changed(lines)}
        toy.write(tmp_path, sides)
        command = [needs.program("git"), "merge-file", "-p", *sides]
        git = run(command, cwd=tmp_path, code=None, errors=None)
        merged, conflicts = merge(sides["base"], sides["ours"], sides["theirs"])
        if git.returncode == 0:
            assert (merged, conflicts) == (git.stdout, [])
            clean += 1
    assert 100 < clean < 300


def test_commit_warns_of_an_undefined_name_and_of_an_overlap_with_a_recommended_fix(slim, tmp_path):
    path = "util/client/server/server.py"
    old = (slim.ray / path).read_text()
    slim("apply", "--with", "redis-password-log")
    patched = set((slim.ray / path).read_text().splitlines(True))
    new = "".join(line if line in patched else line[:-1] + " \n" for line in old.splitlines(True))
    said = toy.author(
        slim, tmp_path / "fixes", "mine", {path: new + "F = lambda: missing\n"}, "--force"
    ).stderr
    assert "redis-password-log and mine overlap" in said
    assert "uses missing, which that file does not define" in said
    slim.refuses("apply", "--no-trial", "--patches", tmp_path / "fixes", code=5)


def test_import_takes_either_side_as_the_base(node, importing, tmp_path):
    base = with_values(STOCK, value_18=0)
    new = with_values(base, value_20=1)
    wheel = toy.wheel(tmp_path, {**toy.FILES, WORKER: new}, "2.0.0")
    assert "merged" in importing(toy.diff(WORKER, new, old=base), "--from", wheel).stdout
    assert applied(node, tmp_path) == with_values(STOCK, value_20=1)


def test_import_merges_what_it_can_where_another_commit_came_after_the_base(
    node, importing, tmp_path
):
    released = with_values(STOCK, value_6=0)
    wheel = toy.wheel(tmp_path, {**toy.FILES, WORKER: released}, "2.0.0")
    base = with_values(released, value_18=0, value_33=0)
    new = with_values(base, value_8=1, value_20=1, value_33=1)
    said = importing(toy.diff(WORKER, new, old=base), "--from", wheel, code=5).stderr
    assert "1 conflict with" in said
    resolve(tmp_path / "my fixes/.work/fix/ray" / WORKER)
    node.follow(said)
    assert applied(node, tmp_path) == with_values(STOCK, value_8=1, value_20=1, value_33=1)


def test_a_backport_that_conflicts_on_its_own_release_is_imported_again(node, importing, tmp_path):
    base = with_values(STOCK, value_20=0)
    diff, folder = toy.diff(WORKER, with_values(base, value_20=1), old=base), tmp_path / "my fixes"
    said = importing(diff, code=5).stderr
    toy.write(folder / ".work/fix/ray", {WORKER: with_values(STOCK, value_20=2)})
    node.follow(said)
    wheel = toy.wheel(tmp_path, {**toy.FILES, WORKER: base}, "2.0.0")
    port = ("port", "--no-builtin", "--patches", folder, "--to", wheel)
    assert "`import` that again" in node(*port, code=5).stderr
    importing(diff, "--wheel", wheel)
    node(*port, "--check")
