"""Every line of a diff that looks like part of a change is used or named."""

import base64
import hashlib
import quopri

import pytest

from tests.support import toy
from tests.support.node import run

FILES = {"__init__.py": "", "a.py": "A = 1\nB = 2\n", "z.py": "X = 1\nY = 2\n"}
A, Z, NEW = {"a.py": "A = 1\nB = 3\n"}, {"z.py": "X = 1\nY = 3\n"}, {"new.py": "N = 1\n"}


def blob(text):
    return hashlib.sha1(f"blob {len(text)}\0{text}".encode()).hexdigest()[:7] if text else "0" * 7


def git(files, old=FILES, top="ray/", context=3):
    ((path, new),) = files.items()
    names = [f"a/{top}{path}" if path in old else "/dev/null", f"b/{top}{path}"]
    return (
        f"diff --git a/{top}{path} b/{top}{path}\n"
        + "new file mode 100644\n" * (path not in old)
        + f"index {blob(old.get(path))}..{blob(new)}\n"
        + toy.diff(path, new, old=old.get(path, ""), names=names, context=context)
    )


def mail(body, *fields):
    lines = [f"From {'0' * 40} Mon Sep 17 00:00:00 2001", "Subject: [PATCH] Mend", *fields, ""]
    return "\n".join([*lines, body])


def logged(*diffs):
    return "\n".join(f"commit {n:040}\nAuthor: A\n\n    Why\n\n{d}" for n, d in enumerate(diffs))


def indented(text, prefix):
    return "".join(prefix + line for line in text.splitlines(True))


def svn(path, old, new, hunk):
    return f"Index: {path}\n{'=' * 67}\n--- {path}\t({old})\n+++ {path}\t({new})\n{hunk}"


PLAIN_A = toy.diff("a.py", A["a.py"], old=FILES["a.py"])
STAT = "---\n ray/z.py | 2 +-\n 1 file changed, 1 insertion(+), 1 deletion(-)\n\n"
NORMAL_Z = "diff -r old/ray/z.py new/ray/z.py\n2c2\n< Y = 2\n---\n> Y = 3\n"
CONTEXT_Z = (
    "*** old/ray/z.py\tFri Dec 25 11:35:29 2026\n--- new/ray/z.py\tFri Dec 25 11:35:30 2026\n"
    "***************\n*** 1,2 ****\n  X = 1\n! Y = 2\n--- 1,2 ----\n  X = 1\n! Y = 3\n"
)
REMOVE_Z = "@@ -1,2 +0,0 @@\n-X = 1\n-Y = 2\n"
PROPERTY = "\nProperty changes on: ray/new.py\n" + "_" * 67 + "\nAdded: svn:{}\n## -0,0 +1 ##\n+*\n"
SVN_NEW = svn("ray/new.py", "nonexistent", "working copy", "@@ -0,0 +1 @@\n+N = 1\n")
INSERTED = {"a.py": "A = 1\nC = 0\nB = 2\n"}
STOPPING = {"a.py": FILES["a.py"] + "breakpoint()\n"}
LATER = {"a.py": "A = 1\nB = 4\n"}

IMPORTED = {
    "quoted in a message": (mail(f"See:\n\n{git(STOPPING)}{STAT}{git(Z)}"), Z, "only quoted"),
    "quoted, with no counts": (mail(f"See:\n{git(STOPPING)}---\n{git(Z)}"), Z, "only quoted"),
    "fenced in a message": (mail(f"```\n{git(STOPPING)}```\n\n{git(Z)}"), Z, "only quoted"),
    "quoted in a log": (logged(f"{indented(git(STOPPING), '    ')}\n{git(Z)}"), Z, "only quoted"),
    "a fence that never closes": (
        mail(f"T\n~~~~\n```\n{git(STOPPING)}```\n\n{git(Z)}"),
        Z,
        "only quoted",
    ),
    "a traceback in a log": (logged(f"    ~~~^^\n\n{git(A)}", git(Z)), {**A, **Z}, ""),
    "a message names a commit": (
        mail(f"commit {'1' * 12} upstream.\nAcked-by: A\n{STAT}{git(Z)}"),
        Z,
        "",
    ),
    "an empty commit": (mail("") + mail(git(Z)), Z, "has no diff"),
    "a log in short": (
        f"abcdef0 Z\n{STAT[4:]}{git(Z)}abcdef1 A\n{STAT[4:]}{git(A)}",
        {**A, **Z},
        "",
    ),
    "an interdiff": (
        mail(f"{STAT}{git(Z)}\nInterdiff:\n{indented(git(A), '  ')}"),
        Z,
        "only quoted",
    ),
    "a diff after a mail": (mail(f"{STAT}{git(Z)}-- \n2.39\n\n{PLAIN_A}"), {**A, **Z}, ""),
    "a log, newest first": (logged(git(LATER, A), git(A)), LATER, ""),
    "a log, oldest first": (logged(git(A), git(LATER, A)), LATER, ""),
    "a log with no index lines": (
        logged(toy.diff("a.py", LATER["a.py"], old=A["a.py"]), PLAIN_A),
        LATER,
        "",
    ),
    "in a list": (
        f"```diff\n{git(A)}```\n\n- And:\n  ```\n{indented(git(Z), '  ')}  ```\n",
        {**A, **Z},
        "",
    ),
    "unified, then normal": (git(A) + NORMAL_Z, {**A, **Z}, ""),
    "context, then unified": (CONTEXT_Z + PLAIN_A, {**A, **Z}, ""),
    "UTF-8, then UTF-16": (git(A).encode() + git(Z).encode("utf-16"), {**A, **Z}, ""),
    "UTF-16 with no BOM, then a BOM": (
        git(A).encode("utf-16-le") + git(Z).encode("utf-8-sig"),
        {**A, **Z},
        "",
    ),
    "plain, then coloured": (
        git(A) + "".join(f"\x1b[1m{li}\x1b[m\n" for li in git(Z).splitlines()),
        {**A, **Z},
        "",
    ),
    "quoted-printable": (
        mail(
            quopri.encodestring(git(NEW).encode()).decode(),
            "Content-Transfer-Encoding: Quoted-Printable",
        ),
        NEW,
        "",
    ),
    "base64": (
        mail(base64.encodebytes(git(NEW).encode()).decode(), "Content-Transfer-Encoding: base64"),
        NEW,
        "",
    ),
    "svn deletes": (svn("ray/z.py", "revision 1", "nonexistent", REMOVE_Z), {"z.py": None}, ""),
    "svn adds": (SVN_NEW + PROPERTY.format("keywords"), NEW, ""),
    "svn moves": (
        svn("ray/z.py", "revision 1", "nonexistent", REMOVE_Z)
        + "diff --git a/ray/z.py b/ray/y.py\nrename from ray/z.py\nrename to ray/y.py\n",
        {"z.py": None, "y.py": FILES["z.py"]},
        "",
    ),
    "hg deletes": (
        "diff -r 1a -r 2b ray/z.py\n--- a/ray/z.py\tFri Dec 25 11:35:29 2026 +0000\n"
        f"+++ /dev/null\tThu Jan 01 00:00:00 1970 +0000\n{REMOVE_Z}",
        {"z.py": None},
        "",
    ),
    "tabs became spaces": (
        PLAIN_A.replace("a.py\n", "a.py    2026-12-25 11:35:29.41 +0000\n"),
        A,
        "",
    ),
    "no context": (git(INSERTED, context=0), INSERTED, ""),
    "counts too high": (PLAIN_A.replace(",2", ",9"), A, ""),
    "counts too high, then more": (PLAIN_A.replace(",2", ",3") + "\n" + git(Z), {**A, **Z}, ""),
    "one count too high": (git(NEW).replace("+1 @@", "+1,4 @@"), NEW, ""),
    "a new file beside a bare name": (git(NEW, top="") + git(A, top=""), {**A, **NEW}, ""),
    "deleted, with no lines": (
        f"diff --git a/ray/z.py b/ray/z.py\ndeleted file mode 100644\n"
        f"index {blob(FILES['z.py'])}..0000000\n",
        {"z.py": None},
        "",
    ),
    "edited after git": (git(A).replace("B = 3", "B = 4"), LATER, "edited or damaged"),
    "a comment like a change": ("--force is needed\n\n" + git(A), A, "brought.diff:1: this line"),
}
REFUSED = {
    "a message may quote it": (mail(f"See:\n{git(STOPPING)}\n{git(Z)}"), "may only quote"),
    "added and removed, newest first": (
        logged(git({"a.py": FILES["a.py"]}, STOPPING), git(STOPPING) + git(Z)),
        "newest first",
    ),
    "mails in the wrong order": (mail(git(LATER, A)) + mail(git(A)), "wrong order"),
    "a message quotes a whole mail": (
        mail(f"{STAT}{git(STOPPING)}-- \n2.39\n{STAT}{git(Z)}"),
        "only quote",
    ),
    "a graph": (indented(git(Z), "| ") + git(A), "other text before"),
    "made for an empty file": (toy.diff("a.py", "C = 0\n", old=""), "no context"),
    "a reply": (indented(git(STOPPING), "> ") + "\n" + git(Z), 'quoted with ">"'),
    "wrapped by a mail program": (
        mail(git(A), "Content-Type: text/plain; format=flowed"),
        "flowed",
    ),
    "a line lacks its plus": (
        toy.diff("new.py", "N = 1\n", old="", names=["/dev/null", "b/ray/new.py"]) + "M = 2\n",
        "diff:5: ",
    ),
    "lines with no header": (
        f"{git(A)}\nAnd in z.py:\n```diff\n-Y = 2\n+Y = 3\n```\n",
        "in no hunk",
    ),
    "a hunk with no header": (f"{git(A)}\nAnd:\n\n  @@ -2 +2 @@\n  -Y = 2\n", "no file header"),
    "a normal diff with no name": (git(A) + NORMAL_Z.partition("\n")[2], "does not name its file"),
    "another package's new file": (git(NEW, top="otherlib/ray/"), "not a file of Ray's"),
    "another package's file": (
        git({"a.py": "C\n"}, {"a.py": "D\n"}, top="modin/ray/"),
        "match none",
    ),
    "a new file with a bare name": (git(NEW, top=""), "not a file of Ray's"),
    "svn makes it executable": (SVN_NEW + PROPERTY.format("executable"), "mode"),
    "svn's empty file": (
        f"Index: ray/new.py\n{'=' * 67}\n{git(A)}".replace(
            "diff --git", "Index: ray/a.py\n=====\ndiff --git"
        ),
        "lacks its content",
    ),
    "no context, for another version": (
        git(INSERTED, context=0).replace(blob(FILES["a.py"]), "1234567"),
        "no context",
    ),
    "cut off in a new file": (git({"new.py": "N = 1\nM = 2\n"})[:-7], "cut short"),
    "another version is deleted": (
        "diff --git a/ray/z.py b/ray/z.py\ndeleted file mode 100644\nindex 1234567..0000000\n",
        "other content",
    ),
    "a whole file": (A["a.py"], "`raypatch capture`"),
    "compressed": (b"\x1f\x8b\x08", "compressed"),
}


@pytest.fixture
def brought(bare, tmp_path):
    """Gives what `import` said, and the files that the fix changes."""
    toy.install(bare.site, FILES)

    def go(*words, code=0):
        done = bare("import", *words, "--name=fix", "--patches=fixes", code=code, cwd=tmp_path)
        if code or "already has" in done.stdout:
            return done.stdout + done.stderr, {}
        own = ("--no-builtin", "--no-trial", "--patches", tmp_path / "fixes")
        paths = {path: bare.ray / path for path in bare.json("apply", *own, code=0)["changes"]}
        return done.stderr, {p: f.read_text() if f.exists() else None for p, f in paths.items()}

    return go


@pytest.mark.parametrize("name", IMPORTED)
def test_a_form_with_one_meaning_is_imported(brought, tmp_path, name):
    text, expected, warning = IMPORTED[name]
    toy.write(tmp_path, {"brought.diff": text})
    said, changed = brought("brought.diff")
    assert changed == expected
    assert warning in said if warning else not said


@pytest.mark.parametrize("name", REFUSED)
def test_any_other_is_refused_with_its_cause(brought, tmp_path, name):
    text, cause = REFUSED[name]
    toy.write(tmp_path, {"brought.diff": text})
    assert cause in brought("brought.diff", code=5)[0]
    assert not (tmp_path / "fixes/fix").exists()


def test_a_normal_diff_takes_its_name_from_its_file(brought, tmp_path):
    toy.write(
        tmp_path, {"from/a.py.patch": "0a1\n> # top\n1a3\n> C = 0\n2c4\n< B = 2\n---\n> B = 3\n"}
    )
    said, changed = brought("from/a.py.patch")
    assert changed == {"a.py": "# top\nA = 1\nC = 0\nB = 3\n"}
    assert "a.py.patch:3: this hunk has no context" in said


def test_a_rename_onto_a_file_that_is_there_already(bare, brought, tmp_path):
    toy.reinstall(bare, {**FILES, "b.py": FILES["a.py"]})
    rename = "diff --git a/ray/a.py b/ray/b.py\nrename from ray/a.py\nrename to ray/b.py\n"
    toy.write(tmp_path, {"d": rename})
    assert brought("d")[1] == {"a.py": None}


def test_swapped_sides(brought, tmp_path):
    toy.write(tmp_path, {"d": git({"a.py": FILES["a.py"]}, A)})
    assert "sides may be reversed" in brought("d")[0]


def test_a_quilt_folder(brought, tmp_path):
    later = toy.diff("a.py", LATER["a.py"], old=A["a.py"], names=["ray/a.py.orig", "ray/a.py"])
    patches = {
        "series": "# first\r\nz.patch\r\n\r\nsub/a.patch -p0  # builds on it\r\n",
        "z.patch": "Why\n\n"
        + PLAIN_A
        + git(NEW).replace("b/ray", "project/ray").partition("0..")[2].partition("\n")[2],
        "sub/a.patch": later,
        "unused.patch": git(Z),
    }
    toy.write(tmp_path / "quilt/patches", patches)
    said, changed = brought("quilt")
    assert changed == {**LATER, **NEW}
    assert "unused.patch is not in the series" in said
    assert "no quilt `series`" in brought("quilt/patches/sub", code=2)[0]


def test_exclude_and_the_hint_that_suggests_it(brought, tmp_path):
    toy.write(tmp_path, {"d": git(A) + git(Z) + git({"x[1].cc": "x\n"}, top="src/ray/")})
    flags = brought("d", code=5)[0].rpartition("add ")[2]
    flags = run(["sh", "-c", f"printf '%s\\n' {flags}"]).stdout.split()
    said, changed = brought("d", *flags, "--exclude", "z.*", "--exclude", "typo")
    assert changed == A
    assert "--exclude typo matches no file" in said


def test_two_names_that_end_in_orig_and_new(bring):
    new, name = toy.changed(toy.WORKER, 3), f"ray/{toy.WORKER}"
    bring(toy.diff(toy.WORKER, new, names=(f"{name}.orig", f"{name}.new")), gives={toy.WORKER: new})


def test_a_no_break_space_is_named(bring):
    diff = toy.diff(toy.WORKER, toy.changed(toy.WORKER, 3)).replace("\n value_2", "\n\xa0value_2")
    assert ":5: this line starts with a no-break space" in bring(diff, code=5)
