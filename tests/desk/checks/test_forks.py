"""A check that is forked sees what it would see in a fresh process, and no other check's doings."""

import os

import pytest

from raypatch.desk.checks.run import Checker, in_parallel
from raypatch.node.catalog.model import CheckNeeds, Fix
from raypatch.node.target.interpreter import find_interpreter
from raypatch.node.target.locate import locate
from tests.support import toy
from tests.support.sandbox import wait_for
from tests.support.toy import WORKER

FORKED = "import sys; print('ray' in sys.modules, end=' ')\n"


@pytest.fixture
def check(node, tmp_path):
    optional = "try:\n    from ray import optional\nexcept ImportError:\n    optional = None\n"
    toy.write(node.ray, {"__init__.py": toy.FILES["__init__.py"] + optional})
    with Checker(locate(find_interpreter(node.python))) as checker:

        def run(script, contents=(), preload=("ray",)):
            path = tmp_path / f"{hash(script)}.py"
            path.write_text(script)
            fix = Fix("fix", "", check_needs=CheckNeeds(preload=preload), check=str(path))
            return checker.run(fix, {p: text.encode() for p, text in dict(contents).items()})

        yield run


def test_only_a_check_that_allows_it_is_forked(check):
    assert check(FORKED) == ("ok", "True")
    assert check(FORKED, preload=()) == ("ok", "False")
    assert check(FORKED, preload=("ray", "ray.no_such_module", "no_such_package")) == ("ok", "True")


@pytest.mark.parametrize(
    ("contents", "value", "said"),
    [
        ({"util/worker.py": "other_1 = 7\n"}, "ray.util.worker.other_1", "True 7"),
        ({WORKER: "value_3 = 7\n"}, "ray.SEEN", "False 7"),
        ({"optional.py": "A = 7\n"}, "ray.optional.A", "False 7"),
        ({"notes.txt": "7"}, "open(ray.__file__[:-11] + 'notes.txt').read()", "False 7"),
    ],
)
def test_it_never_keeps_a_file_in_which_its_ray_differs(check, contents, value, said):
    assert check(f"{FORKED}import ray.util.worker; print({value})", contents) == ("ok", said)


def test_one_check_cannot_affect_another(check):
    script = """
import os, tempfile, ray
is_clean = ray.SEEN == 3 and "LEFT" not in os.environ and not os.listdir(tempfile.gettempdir())
ray.SEEN, os.environ["LEFT"] = 0, "1"
open("left", "w")
print(is_clean)
"""
    assert [check(script), *in_parallel(check, [script + "#" * n for n in range(1, 6)])] == [
        ("ok", "True")
    ] * 6


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("exit(10)", "defect"),
        ("1 // 0", "error (It exited with 1: ZeroDivisionError"),
        ("import os; os.abort()", "error (It was killed by signal 6"),
        ("import time; time.sleep(600)", "error (It did not end in 2 s"),
    ],
)
def test_however_it_ends_the_next_one_runs(check, monkeypatch, script, said):
    monkeypatch.setenv("RAYPATCH_CHECK_TIMEOUT", "2")
    assert str(check(script)).startswith(said)
    assert check(FORKED) == ("ok", "True")


def test_what_it_starts_does_not_outlast_it(check):
    pid = check("import subprocess; print(subprocess.Popen(['sleep', '600']).pid)").detail
    wait_for(lambda: not os.path.exists(f"/proc/{pid}/exe"), "its child to end", 10)
