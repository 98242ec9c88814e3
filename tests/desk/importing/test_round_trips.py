"""For any two versions of a text file, a pair leads from one to the other, byte for byte."""

import itertools
import os
import random
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from email.message import EmailMessage
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

import raypatch
from raypatch.__main__ import main
from raypatch.node.catalog.formats.folder import read_folder
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import Resolved
from raypatch.node.catalog.pairs import contents_with
from tests.support import needs, toy
from tests.support.node import run
from tests.support.savings import SAVINGS

pytestmark = pytest.mark.usefixtures("both_engines")

LINES = [
    b"a",
    b"a",
    b"b",
    b"",
    b" ",
    b"x \t",
    b"\xff\xfe",
    b"\xef\xbb\xbf",
    b"\x01",
    b"\x0c",
    b"c\rd",
]
LOOK_LIKE_DIFF = [
    b"--",
    b"-- a",
    b"++ b",
    b"@@ -1 +1 @@",
    b"\\ No newline",
    b"---",
    b".",
    b"1a2",
    b"> x",
]
lines = st.tuples(st.sampled_from(LINES + LOOK_LIKE_DIFF), st.sampled_from([b"\n"] * 3 + [b"\r\n"]))


@st.composite
def versions(draw):
    old = [text + end for text, end in draw(st.lists(lines, max_size=25))]
    new = list(old)
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(new)))
        added = [text + end for text, end in draw(st.lists(lines, max_size=3))]
        new[start : start + draw(st.integers(0, 3))] = added
    forms = st.sampled_from([bytes] * 5 + [lambda data: data[:-1]] * 3 + [lambda _: None])
    pair = draw(forms)(b"".join(old)), draw(forms)(b"".join(new))
    assume(pair[0] != pair[1])
    return pair


@contextmanager
def installed(old):
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        folder = Path(name)
        toy.install(folder / "site", {"__init__.py": "", **({} if old is None else {"f.txt": old})})
        patch.setattr(sys, "path", [str(folder / "site"), *sys.path])
        yield folder


def check_applies(folder, old, new):
    target = folder / "site/ray/f.txt"
    for engine in ("system", "library"):
        raypatch.apply(patches=folder / "fixes", no_builtin=True, engine=engine, no_trial=True)
        assert (target.read_bytes() if target.exists() else None) == new
        if old is not None:  # so that revert has to take the edits back out
            target.with_name("f.txt-v1.0.0.orig").unlink()
        raypatch.revert()
        assert (target.read_bytes() if target.exists() else None) == old


@settings(max_examples=50)
@given(versions())
@example((b"", b"a"))
@example((b"a\n", b""))
@example((None, b""))
@example((b"", None))
@example((b"a\nb\n", b"a\r\nb\r\n"))
def test_our_pair(pair):
    old, new = pair
    with installed(old) as folder:
        words = ["fix", "--patches", str(folder / "fixes"), "-q"]
        assert main(["edit", *words, "ray/f.txt"]) == 0
        toy.write(folder / "fixes/.work/fix/ray", {"f.txt": new})
        assert main(["commit", *words]) == 0
        check_applies(folder, old, new)
        # The files on disk are ordinary diffs too, which GNU patch applies with no help from us.
        for ending, flag in (("patch", "-n"), ("diff", "-u")) if old and new else ():
            (folder / "in").write_bytes(old)
            file = folder / f"fixes/fix/1.0.0/f.txt.{ending}"
            run(
                [needs.program("patch"), "--binary", "-f", flag, "-o", "out", "in", file],
                cwd=folder,
            )
            assert (folder / "out").read_bytes() == new


# What a mail's message may hold. None of it is part of the change.
QUOTED = "--- /dev/null\n+++ b/ray/quoted.txt\n@@ -0,0 +1 @@\n+quoted\n"
GIT_QUOTED = "diff --git a/ray/quoted.txt b/ray/quoted.txt\nnew file mode 100644\n" + QUOTED
MESSAGES = [
    "",
    "- a list\n---\nOnly in a: b",
    f"```\n{GIT_QUOTED}```",
    f"See:\n{GIT_QUOTED}",
    QUOTED,
]
FORMS = [
    *(
        "git diff base HEAD",
        "git diff -U0 base HEAD",
        "git diff -U1 --no-prefix base HEAD",
        "git diff -D base HEAD",
    ),
    *(
        "git diff --color base HEAD",
        "git diff --binary base HEAD",
        "git diff -M -C --stat -p base HEAD",
    ),
    *("git log -p base..", "git log -p --reverse --stat base..", "git log -p --oneline base.."),
    *("git log -p --format=email base..", "git format-patch --stdout base"),
    *("git format-patch --stdout --no-stat base", "git format-patch --stdout --attach base"),
    *("diff -ruN old new", "diff -rcN old new", "diff -rN old new", "diff -ru old new"),
    *("diff -rN -U0 old new", "diff -rN -C1 old new", "diff -ruN --color=always old new"),
]


def as_mail(encoding):
    def wrap(data):
        mail = EmailMessage()
        mail["From"], mail["Subject"] = "a@example.com", "A fix"
        mail.set_content("Here it is.\n")
        mail.add_attachment(data, "text", "x-diff", cte=encoding)
        return mail.as_bytes()

    return wrap


def prefixed(prefix):
    return lambda data: b"".join(prefix + line for line in BytesIO(data))


WRAPPINGS = {
    "none": bytes,
    "bom": SAVINGS["bom"],
    "fenced": lambda data: b"Try this:\n\n```diff\n" + data + b"```\n\nThanks.\n",
    "indented": lambda data: b"1. Then:\n\n" + prefixed(b"    ")(data) + b"\n2. Done.\n",
    "quoted": prefixed(b"> "),
    "base64": as_mail("base64"),
    "quoted-printable": as_mail("quoted-printable"),
    "no final newline": SAVINGS["no final newline"],
    "blank lines at the end": SAVINGS["blank lines at the end"],
}
# These lose what tells some lines apart, so they get files that have no such lines.
LOSSY = {name: SAVINGS[name] for name in ("crlf", "utf-16", "stripped spaces")}
TIDY_LINES = [line for line in LINES + LOOK_LIKE_DIFF if re.fullmatch(rb"([ -~]*[!-~])?", line)]


def random_history(chance, is_tidy):
    """Three versions of three files, of which any may be absent."""

    def some_lines(most):
        texts = TIDY_LINES if is_tidy else LINES + LOOK_LIKE_DIFF
        ends = [b"\n"] * 9 + [b"\r\n"] * (not is_tidy)
        choices = [*texts, *(b"line %d" % chance.randrange(99) for _ in texts)]
        return [
            chance.choice(choices) + chance.choice(ends) for _ in range(chance.randint(1, most))
        ]

    def changed(data):
        if chance.random() < 0.1:
            return None
        rows = BytesIO(data or b"").readlines()
        for _ in range(chance.randint(0, 2) if data else 1):
            start = chance.randint(0, len(rows))
            rows[start : start + chance.randint(0, 2)] = some_lines(3)
        return b"".join(rows) + b"end" * (chance.random() < 0.1)

    history = [{**{f"{n}.txt": b"".join(some_lines(30)) for n in "ab"}, "c.txt": None}]
    for _ in range(2):
        history.append({path: changed(data) for path, data in history[-1].items()})
    return history


def written_by(form, history, message, folder):
    """The change from the first version to the last."""
    script = "git init -q"
    for number, files in enumerate(history):
        present = {path: data for path, data in files.items() if data is not None}
        toy.write(folder / str(number) / "ray", {"__init__.py": "", **present})
        git = f"git --work-tree={number} -c user.name=T -c user.email=t@example.com"
        script += f'; {git} add -A; git diff --cached --quiet || {git} commit -qm Subject -m "$M"'
        script += "; git tag base" * (number == 0)
    script = f"{script}; {form}" if form.startswith("git") else f"mv 0 old; mv 2 new; {form}"
    env = {"GIT_CONFIG_GLOBAL": "/dev/null", "M": message, "LC_ALL": "C"}
    needs.program("git")
    return run(["sh", "-c", script], cwd=folder, env=env, errors=None, code=None).stdout


def test_a_change_in_any_form_and_wrapping_gives_the_same_bytes_or_a_refusal(tmp_path, capfd):
    """FUZZ_SECONDS=600 runs it for ten minutes."""
    deadline, outcomes = time.monotonic() + float(os.environ.get("FUZZ_SECONDS", 0)), Counter()
    for seed in itertools.count(int(os.environ.get("FUZZ_SEED", 0))):
        if sum(outcomes.values()) >= 5 * len(FORMS) and time.monotonic() > deadline:
            break
        chance, form, folder = random.Random(seed), FORMS[seed % len(FORMS)], tmp_path / str(seed)
        wrapping, wrap = chance.choice(list({**WRAPPINGS, **LOSSY}.items()))
        history = random_history(chance, is_tidy=wrapping in LOSSY or "printable" in wrapping)
        old, new = history[0], history[-1]
        (folder / "d").write_bytes(wrap(written_by(form, history, chance.choice(MESSAGES), folder)))
        stock = {path: data for path, data in old.items() if data is not None}
        wheel = toy.wheel(folder, {"__init__.py": "", **stock})
        words = [f"{folder}/d", "--name=f", f"--patches={folder}/fixes", f"--wheel={wheel}"]
        code, said = main(["import", *words]), capfd.readouterr().err
        assert code in (0, 5), (seed, form, wrapping, said)
        if code == 0:
            assert with_fix(folder / "fixes", old) == new, (seed, form, wrapping, said)
        outcomes[code] += 1
        shutil.rmtree(folder)
    print(f"{outcomes[0]} imported, {outcomes[5]} refused")
    assert outcomes[0] > 4 * outcomes[5] > 0


def with_fix(folder, stock):
    fixes = read_folder(str(folder)).values() if folder.exists() else []
    loaded = load([Resolved(fix, fix.rows[0]) for fix in fixes], stock.get)
    return {**stock, **contents_with(loaded, stock.get)}
