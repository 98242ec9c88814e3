"""import, on the diffs that people really have."""

import pytest

from tests.support import toy
from tests.support.node import run, snapshot
from tests.support.savings import SAVINGS
from tests.support.toy import WORKER

NEW = toy.changed(WORKER, 18)
CLEAN = toy.diff(WORKER, NEW)


@pytest.mark.parametrize(
    "command",
    [
        ["diff", "base"],
        ["diff", "--color", "base"],
        ["diff", "--no-prefix", "-U1", "base"],
        ["format-patch", "--stdout", "base"],
        ["format-patch", "--stdout", "--no-signature", "--no-stat", "base"],
        ["log", "-p", "--reverse", "base.."],
    ],
    ids=" ".join,
)
def test_a_pull_request(bring, repository, command):
    final = {
        WORKER: NEW.replace("_18 = 99", "_18 = 77"),
        "dashboard/head.py": toy.changed("dashboard/head.py", 1),
        "rllib/algorithm.py": toy.changed("rllib/algorithm.py", 40),
        "util/é new.py": "X = 1\n",
        "util/empty.py": "",
        "old.py": None,
        "_private/utils.py": None,
        "_private/tools.py": toy.changed("_private/utils.py", 9),
        "notes.txt": "one\ntwo\nthree",
    }
    message = "Mend the worker\n\nOnly in a: b\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n"
    repository.commit({f"python/ray/{WORKER}": NEW, "doc/index.md": "y\n"}, message)
    tests = {"python/ray/tests/test_a.py": "y\n", "python/ray/tests/test_new.py": "y\n"}
    repository.commit({**{repository.place(p): text for p, text in final.items()}, **tests}, "More")
    said = bring(repository.git(*command), gives=final)
    for name in ("doc/index.md", *tests):
        assert f"left out  {name}" in said


def test_a_mails_subject_is_the_reason_and_stdin_works(node, repository, tmp_path):
    repository.commit({f"python/ray/{WORKER}": NEW}, "[core] Mend the café")
    mail, folder = repository.git("format-patch", "--stdout", "base"), tmp_path / "fixes"
    node("import", "-", "--name", "fix", "--patches", folder, input=mail)
    assert "\n  [core] Mend the café\n" in node("list", "fix", "--patches", folder).stdout


@pytest.mark.parametrize(
    ("words", "whole"),
    [
        (["-u", f"old/ray/{WORKER}", f"new/ray/{WORKER}"], False),
        (["-ru", "-x", "added.py", "-x", "old.py", "old/ray", "new/ray"], False),
        (["-ruN", "old", "new"], True),
    ],
)
def test_gnu_diff(bring, tmp_path, words, whole):
    changes = {WORKER: NEW, "added.py": "X = 1\n", "old.py": None}
    for side in ("old", "new"):
        toy.write(tmp_path / side / "ray", toy.FILES)
    toy.write(tmp_path / "new/ray", changes)
    said = bring(run(["diff", "-ru", "old", "new"], cwd=tmp_path, code=1).stdout, code=5)
    assert "new/ray/added.py" in said
    assert "diff -ruN" in said
    diff = run(["diff", *words], cwd=tmp_path, code=1).stdout
    bring(diff, gives=changes if whole else {WORKER: NEW})


@pytest.mark.parametrize(
    ("old", "new", "clones"),
    [
        ("old", "new", True),
        ("ray.orig", "ray", True),
        ("ray.orig", "ray", False),
        ("ray", "ray.new", False),
    ],
)
def test_files_that_come_and_go_between_folders_of_any_name(bring, repository, old, new, clones):
    changes = {"rllib/added.py": "X = 1\n", "added.py": "X = 2\n", "dashboard/head.py": None}
    place, top = repository.place if clones else str, repository.folder.parent
    for side in (old, new):
        toy.write(top / side, {place(path): text for path, text in toy.FILES.items()})
    toy.write(top / new, {place(path): text for path, text in changes.items()})
    toy.write(top / new, {"doc/new.rst": "x\n", "release/run.py": "x\n"} if clones else {})
    bring(run(["diff", "-ruN", old, new], cwd=top, code=1).stdout, gives=changes)


@pytest.mark.parametrize("part", ["rllib", "dashboard"])
def test_a_new_file_between_two_copies_of_a_part_of_ray(bring, tmp_path, part):
    toy.write(tmp_path, {f"{part}.orig/same": "", f"{part}/same": ""})
    added = {f"{part}/examples/helper.py": "X = 1\n"}
    toy.write(tmp_path, added)
    bring(run(["diff", "-ruN", f"{part}.orig", part], cwd=tmp_path, code=1).stdout, gives=added)


def test_gits_other_prefixes(bring, repository):
    changes = {"rllib/added.py": "X = 1\n", "rllib/empty.py": "", "dashboard/head.py": None}
    repository.commit(changes)
    bring(repository.git("-c", "diff.mnemonicPrefix", "diff", "base"), gives=changes)


@pytest.mark.parametrize(
    "remark", ["Nur in b/ray: added.py.", "b/ray のみに存在: x", "Seulement dans b : x"]
)
def test_diffs_remarks_in_another_language(bring, remark):
    diff = f"diff -ru a/python/ray/{WORKER} b/python/ray/{WORKER}\n{CLEAN}"
    for text in (f"{remark}\n{diff}", f"{diff}{remark}\n"):
        assert "a change that the diff lacks" in bring(text, code=5)
    bring(
        f"Mend a/worker.py.\nA note: a bug, see https://example.com/a/b: 1\n{diff}",
        gives={WORKER: NEW},
    )


def test_a_mail_that_is_cut_between_two_files_or_hunks(bring, repository):
    both = toy.changed(WORKER, 33, {WORKER: NEW})
    repository.commit({f"python/ray/{WORKER}": both, "python/ray/empty.py": ""})
    mail = repository.git("format-patch", "--stdout", "base")
    cuts = [mail[: mail.rindex(start)] for start in ("diff --git", "@@ -")]
    for cut in (*cuts, cuts[1].replace("2 files", "1 file")):
        assert "the mail is cut off" in bring(cut, code=5)
    bring(cuts[0] + "-- \n2.39\n", gives={WORKER: both})


def test_a_series_with_a_cover_letter(node, repository, tmp_path):
    repository.commit({f"python/ray/{WORKER}": NEW})
    cover, mail = repository.git("format-patch", "--cover-letter", "-o", tmp_path, "base").split()
    options = ["--name", "fix", "--patches", tmp_path / "fixes"]
    assert "only a cover letter" in node.refuses("import", cover, *options, code=5)
    assert node.json("import", cover, mail, *options, code=0)["files"] == [WORKER]


@pytest.mark.parametrize("prefixes", [("", ""), ("a/", "b/")])
@pytest.mark.parametrize(
    "name",
    [f"{top}{WORKER}" for top in ("python/ray/", "ray/", "lib/site-packages/ray/", "")]
    + ["worker.py"],
)
def test_ways_to_name_a_file(bring, name, prefixes):
    bring(toy.diff(WORKER, NEW, names=[prefix + name for prefix in prefixes]), gives={WORKER: NEW})


def test_a_bare_name_that_fits_several_files(node, bring):
    toy.reinstall(node, {**toy.FILES, "util/worker.py": toy.FILES[WORKER]})
    said = bring(toy.diff(WORKER, NEW, names=["a/worker.py", "b/worker.py"]), code=5)
    assert f"ray/{WORKER}, ray/util/worker.py" in said


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("src/ray/raylet.cc", "y\n"),
        ("src/ray/protobuf/gcs.proto", "y\n"),
        ("python/ray/_raylet.pyx", "y\n"),
        ("python/ray/logo.png", b"\x89PNG\0"),
        ("python/setup.py", "y\n"),
        ("python/ray/notes.txt", "mode"),
    ],
)
def test_a_pull_request_that_no_fix_can_hold(bring, repository, path, content):
    if content == "mode":
        (repository.folder / path).chmod(0o755)
    repository.commit(
        {f"python/ray/{WORKER}": NEW, **({} if content == "mode" else {path: content})}
    )
    for command in (["diff", "base"], ["format-patch", "--stdout", "base"]):
        assert f"{path} cannot be imported" in bring(repository.git(*command), code=5)


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_diff_as_people_save_it(bring, saving):
    assert CLEAN.endswith("\n \n")
    bring(SAVINGS[saving](CLEAN.encode()), gives={WORKER: NEW})


def test_context_whose_trailing_spaces_were_stripped(node, bring):
    old = "a = 1  \nb = 2\t\nc = 3\n"
    toy.reinstall(node, {**toy.FILES, WORKER: old})
    diff = SAVINGS["stripped spaces"](toy.diff(WORKER, old.replace("3", "4"), old=old).encode())
    bring(diff, gives={WORKER: old.replace("3", "4")})


def test_hunks_move_only_to_one_exact_place(node, bring):
    stock = toy.FILES[WORKER]
    toy.reinstall(node, {**toy.FILES, WORKER: "# new\n" + stock + stock})
    assert "matches both at line" in bring(CLEAN, code=5)
    toy.reinstall(node, {**toy.FILES, WORKER: stock.replace("_20 = 20", "_20 = 0")})
    assert "does not match" in bring(CLEAN, code=5)
    toy.reinstall(node, {**toy.FILES, WORKER: "# new\n" + stock})
    bring(CLEAN, gives={WORKER: "# new\n" + NEW})


@pytest.mark.parametrize(
    "new",
    [NEW, toy.FILES[WORKER] + "end = 1\n", "top = 1\n" + toy.FILES[WORKER]],
    ids=["middle", "end", "top"],
)
def test_a_change_that_is_already_in(node, bring, new):
    toy.reinstall(node, {**toy.FILES, WORKER: new})
    assert "already has this change" in bring(toy.diff(WORKER, new))


def test_a_hunk_from_the_end_of_a_file_that_has_grown(node, bring):
    stock = toy.FILES["notes.txt"]
    toy.reinstall(node, {**toy.FILES, "notes.txt": stock + "ours\ntheirs\n"})
    assert "already has" in bring(toy.diff("notes.txt", stock + "ours\n"))
    toy.reinstall(node, {**toy.FILES, "notes.txt": stock + "theirs\n"})
    unfinished = toy.diff("notes.txt", stock + "ours") + "\n\\ No newline at end of file\n"
    assert "ends the file" in bring(unfinished, code=5)
    for new in (stock + "ours\n", "one\ntwo\n"):
        bring(toy.diff("notes.txt", new), "--force", gives={"notes.txt": new + "theirs\n"})


TWINS = "".join(f"def {name}():\n" + toy.numbered("    v", 9) for name in ("one", "two"))


@pytest.mark.parametrize(
    ("old", "new", "now", "context", "said"),
    [
        ("a\nb\nlast = 9\n", "a\nb\n", "a\nb\nlast = 10\n", 3, "does not match"),
        ("first = 9\na\nb\n", "a\nb\n", "first = 10\na\nb\n", 3, "does not match"),
        ("lock\na\nb\n", "lock\na\nlock\nb\n", "lock\na\nb\n", 0, "has no context"),
        (
            TWINS,
            TWINS.replace("5 = 5", "5 = 0", 1),
            TWINS.replace("5 = 5", "5 = 0", 1),
            3,
            "seems to be in",
        ),
    ],
    ids=["last line", "first line", "no context", "twin"],
)
def test_a_hunk_is_never_dropped_or_moved_on_weak_evidence(
    node, bring, old, new, now, context, said
):
    toy.reinstall(node, {**toy.FILES, "notes.txt": now})
    assert said in bring(toy.diff("notes.txt", new, old=old, context=context), code=5)


def test_a_change_that_made_one_function_like_another_is_seen_to_be_in(node, bring):
    toy.reinstall(node, {**toy.FILES, "notes.txt": TWINS})
    old = TWINS.replace("5 = 5", "5 = 0", 1)
    assert "already has this change" in bring(toy.diff("notes.txt", TWINS, old=old))


@pytest.mark.parametrize("meant", ["one", "two"])
def test_a_hunk_stays_in_the_function_that_git_names(node, bring, repository, meant):
    def within(name, old, new, text=TWINS):
        head, found, rest = text.partition(f"def {name}")
        return head + found + rest.replace(old, new, 1)

    repository.commit({"python/ray/notes.txt": TWINS})
    repository.commit({"python/ray/notes.txt": within(meant, "5 = 5", "5 = 0")})
    diff, other = repository.git("diff", "HEAD~"), "two" if meant == "one" else "one"
    toy.reinstall(node, {**toy.FILES, "notes.txt": within(meant, "4 = 4", "4 = 0")})
    assert "not in what its @@ line names" in bring(diff, code=5)
    now = "# moved\n" + within(other, "4 = 4", "4 = 0")
    toy.reinstall(node, {**toy.FILES, "notes.txt": now})
    bring(diff, gives={"notes.txt": within(meant, "5 = 5", "5 = 0", now)})


def test_hunks_that_are_in_already_are_counted(node, bring):
    both = toy.changed(WORKER, 33, {WORKER: NEW})
    toy.reinstall(node, {**toy.FILES, WORKER: NEW})
    assert "has 1 hunk of it already" in bring(toy.diff(WORKER, both), gives={WORKER: both})


def test_an_executable_file_is_not_renamed(node, bring, repository):
    (node.ray / "old.py").chmod(0o755)
    repository.commit({"python/ray/old.py": None, "python/ray/test_hooks.py": toy.FILES["old.py"]})
    assert "executable" in bring(repository.git("diff", "base"), code=5)
    (node.ray / "old.py").chmod(0o644)
    bring(repository.git("diff", "base"), gives={"old.py": None, "test_hooks.py": "OLD = 1\n"})


def test_commits_that_build_on_each_other_and_are_already_in(node, bring):
    final = NEW.replace("_18 = 99", "_18 = 77")
    toy.reinstall(node, {**toy.FILES, WORKER: final})
    assert "already has this change" in bring(CLEAN + toy.diff(WORKER, final, old=NEW))


BAD = {
    "empty": "",
    "html": "<!DOCTYPE html>\n<html><body>404</body></html>\n",
    "truncated": CLEAN[: CLEAN.index("+value_18")],
    "truncated in its context": CLEAN[: CLEAN.index(" value_19")],
    "truncated after a header": CLEAN + "diff --git a/ray/old.py b/ray/old.py\nindex 1..2 100644\n",
    "a new file with a broken hunk": "--- /dev/null\n+++ b/ray/x.py\n@ -0,0 +1 @\n+x = 1\n",
    "two hunks in a new file": "--- /dev/null\n+++ ray/x\n@@ -0,0 +1 @@\n+x\n@@ -1 +2 @@\n-y\n+z\n",
    "a context diff that is cut off": CLEAN
    + "*** a/ray/old.py\n--- b/ray/old.py\n"
    + "*" * 15
    + "\n",
    "a link": CLEAN + "Symbolic links a/ray/old.py and b/ray/old.py differ\n",
    "a mail cut off": CLEAN + f"From {'0' * 40} Mon\n\n---\n python/ray/old.py | 2 +-\n",
    "too long": CLEAN + "+uncounted = 1\n",
    "ed": "18c\nvalue_18 = 1\n.\n!touch ran\n",
    "dots": toy.diff(WORKER, NEW, names=[f"ray/../ray/{WORKER}"] * 2),
    "outside": toy.diff(
        "__init__.py", "x = 1\n", names=["a/numpy/__init__.py", "b/numpy/__init__.py"]
    ),
    "absolute": toy.diff("x", "x = 1\n", old="", names=["/dev/null", "/etc/cron.d/x"]),
    "does not compile": toy.diff(WORKER, NEW.replace("= 99", "= )")),
    "only docs": toy.diff("x", "y\n", old="x\n", names=["a/doc/x.md", "b/doc/x.md"]),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_is_refused_by_file_and_line(bring, name):
    said = bring(BAD[name], code=5)
    assert (f"ray/{WORKER}:21:" if name == "does not compile" else "brought.diff:") in said


def test_a_name_that_is_taken(node, fixes, tmp_path):
    (tmp_path / "d").write_text(CLEAN)
    words = ["import", tmp_path / "d", "--name", "late", "--patches", fixes]
    before = snapshot(fixes, times=True)
    assert "--force" in node.refuses(*words, code=2)
    assert snapshot(fixes, times=True) == before
    node(*words, "--force")
    node(*words)
    assert "value_18" in node("diff", "--no-builtin", "--only", "late", "--patches", fixes).stdout
