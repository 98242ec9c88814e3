"""Mutated input gives a result or a clear error, and nothing else.

FUZZ_SECONDS=600 pytest -s tests/test_fuzz.py runs it for ten minutes.
"""

import os
import random
import shutil
import time
from contextlib import suppress

from raypatch.desk.folder.salvage import salvaged
from raypatch.desk.importing.forms.commits import read_diffs
from raypatch.desk.importing.mapping import map_diffs
from raypatch.desk.importing.series import Files, in_order
from raypatch.errors import RaypatchError
from raypatch.node.catalog.flags import Flags
from raypatch.node.catalog.formats.folder import read_folder
from raypatch.node.catalog.selection import select
from raypatch.node.change.bookkeeping import plan_bookkeeping
from raypatch.node.change.plan import make_plan
from raypatch.node.diffs.fit import fit_in_place
from raypatch.node.diffs.normal import parse_normal
from raypatch.node.target.interpreter import find_interpreter
from raypatch.node.target.locate import Install
from raypatch.node.target.status import status_of
from raypatch.node.target.survey import Survey
from tests.support import toy
from tests.support.needs import FORMAT_1

ROUNDS = 1500
TOKENS = [
    *(
        b"\n",
        b"\r\n",
        b"\\",
        b"\0",
        b"\xff\xfe",
        b"\xef\xbb\xbf",
        b'"',
        b",",
        b"0",
        b"-1",
        b"999999999",
    ),
    *(
        b"@@ -0,0 +0,0 @@\n",
        b"--- ",
        b"+++ ",
        b"/dev/null",
        b"../",
        b"\\ No newline\n",
        b"=?utf-8?q?",
    ),
    *(b"null", b"true", b"[]", b"{}", b"1e999", b'"\\ud800"', b"copy from ", b"Only in ", b"3d2\n"),
]
MAIL = f"""From {"0" * 40} Mon Sep 17 00:00:00 2001
Subject: [PATCH] =?UTF-8?q?caf=C3=A9?=

---
 3 files changed, 2 insertions(+), 1 deletion(-)

diff --git a/python/ray/old.py "b/python/ray/\\303\\251.py"
similarity index 100%
rename from python/ray/old.py
rename to "python/ray/\\303\\251.py"
diff --git a/rllib/new.py b/rllib/new.py
new file mode 100644
--- /dev/null
+++ b/rllib/new.py
@@ -0,0 +1 @@
+x = 1
\\ No newline at end of file
{toy.diff(toy.WORKER, toy.changed(toy.WORKER, 18), names=["a/worker.py", "b/worker.py"])}--
2.39.5
""".encode()
FOLDERS = b"""Seen in new.
diff -ruN old/ray/new.py new/ray/new.py
--- old/ray/new.py\t1970-01-01 00:00:00
+++ new/ray/new.py\t2026-01-01 00:00:00
@@ -0,0 +1 @@
+x = 1
diff -ruN old/ray/notes.txt new/ray/notes.txt
--- old/ray/notes.txt
+++ new/ray/notes.txt
@@ -7,3 +7,3 @@ def one():
 one
-two
+2
 three
"""
MIXED = b"""commit 0123456789abcdef
Author: A

    --- a/x

diff -c a/ray/notes.txt b/ray/notes.txt
*** a/ray/notes.txt
--- b/ray/notes.txt
***************
*** 1,3 ****
  one
! two
  three
--- 1,3 ----
  one
! 2
  three
Index: ray/old.py
=====
--- ray/old.py\t(revision 1)
+++ ray/old.py\t(nonexistent)
@@ -1 +0,0 @@
-OLD = 1

Property changes on: ray/old.py
__________
Added: svn:ignore
diff -r a/ray/notes.txt b/ray/notes.txt
1c1
< one
---
> 1

  ```diff
  diff --git a/ray/e.py b/ray/e.py
  new file mode 100644
  index 0000000..e69de29
  ```
"""
MIME = b"""From: a@example.com
Subject: =?utf-8?b?w6k=?=
Content-Type: multipart/mixed; boundary=b

--b
Content-Transfer-Encoding: quoted-printable

A =3D 1
---
--b
Content-Type: text/x-patch; charset=utf-8
Content-Transfer-Encoding: base64

LS0tIC9kZXYvbnVsbAorKysgYi9yYXkvbi5weQpAQCAtMCwwICsxIEBACitOID0gMQo=
--b--
"""


def mutated(data, chance):
    for _ in range(chance.choice([1, 1, 2, 5])):
        rows = data.splitlines(True) or [b""]
        at, row = chance.randrange(len(data) + 1), chance.randrange(len(rows))
        token, end = chance.choice(TOKENS), at + chance.choice([0, 1, 1, 4, 30])
        key = rows[row].partition(b": ")[0]
        data = chance.choice(
            [
                data[:at] + token + data[end:],
                data[:at] + bytes([chance.randrange(256)]) + data[at + 1 :],
                data[:at] + data[end:],
                data[:at],
                b"".join([*rows[:row], *rows[row + 1 :]]),
                b"".join([*rows[:row], chance.choice(rows), *rows[row:]]),
                b"".join([*rows[:row], key + b": " + token + b",\n", *rows[row + 1 :]]),
            ]
        )
    return data


def test_nothing_but_a_clear_error_comes_out(node, fixes, own, tmp_path):
    node("apply", *own)
    install = Install(str(node.site), node.info.name, find_interpreter())
    survey, catalog = (
        Survey(install),
        select(Flags((str(fixes),), no_builtin=True, only=("late",))),
    )
    stock = toy.FILES[toy.WORKER].encode().splitlines(True)

    def as_import(data):
        found = read_diffs(data, "notes.txt.patch")
        changes = map_diffs([("d", diff) for diff in found.diffs], [survey], ()).changes
        Files(survey.stock).apply_all(in_order(changes, survey.stock, is_log=found.is_log))

    def as_node(_):
        fresh = Survey(install)
        status_of(install, fresh)
        plan = make_plan(fresh, catalog)
        plan_bookkeeping(
            fresh, plan, {target.seen.path: target.seen.stock_bytes for target in plan.targets}, {}
        )

    def as_folder(_):
        salvaged(str(fixes), "early", set())
        make_plan(survey, select(Flags((str(fixes),), no_builtin=True)))

    older = shutil.copytree(FORMAT_1 / "set", tmp_path / "older")
    pair = fixes / "late/1.0.0" / toy.WORKER
    targets = [
        (None, MAIL, as_import),
        (None, FOLDERS, as_import),
        (None, MIXED, as_import),
        (None, MIME, as_import),
        (
            None,
            b"3c3\n< value_3 = 3\n---\n> x\n5a6\n> y\n7,8d7\n< a\n< b\n",
            lambda data: fit_in_place(parse_normal(data, "p"), stock),
        ),
        (older / "1.0.0/manifest.json", None, lambda _: read_folder(str(older))),
        (fixes / "early/fix.json", None, as_folder),
        (fixes / "early/hashes.json", None, as_folder),
        (pair.with_name("worker.py.diff"), None, as_node),
        (node.info / "raypatch.json", None, as_node),
        (node.info / "RECORD", None, as_node),
    ]
    chance, deadline = random.Random(1), time.monotonic() + float(os.environ.get("FUZZ_SECONDS", 0))
    rounds = accepted = 0
    while rounds < ROUNDS or time.monotonic() < deadline:
        path, seed, use = targets[rounds % len(targets)]
        seed = seed or path.read_bytes()
        data = mutated(seed, chance)
        if path:
            path.write_bytes(data)
        with suppress(RaypatchError):
            use(data)
            accepted += 1
        if path:
            path.write_bytes(seed)
        rounds += 1
    print(f"{rounds} inputs, {accepted} accepted")
    assert 0 < accepted < rounds
