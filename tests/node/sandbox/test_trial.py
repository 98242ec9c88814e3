"""No route reports success for a fix that breaks an import."""

import fcntl
import subprocess

import pytest

from tests.support import toy
from tests.support.node import run
from tests.support.sandbox import wait_for
from tests.support.toy import WORKER

HEAD = "dashboard/head.py"
BREAKING = {
    "deletes a module": {WORKER: None},
    "calls a missing helper": {WORKER: toy.FILES[WORKER] + "missing_helper()\n"},
    "breaks only its own module": {HEAD: toy.FILES[HEAD] + "import no_such_module\n"},
    "exits": {WORKER: toy.FILES[WORKER] + "import os; os._exit(0)\n"},
}


@pytest.fixture
def broken(node, fixes, own):
    toy.author(node, fixes, "bad", BREAKING["calls a missing helper"], "--force")
    return own


@pytest.mark.parametrize("files", BREAKING.values(), ids=BREAKING)
def test_commit_refuses_and_so_does_apply(node, tmp_path, files):
    run([node.python, "-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", node.ray])
    own = ("--no-builtin", "--patches", tmp_path / "fixes")
    assert "`apply` will refuse" in toy.author(node, own[-1], "bad", files, code=5).stderr
    node("commit", "bad", "-m", "Why", "--patches", own[-1], "--force")
    assert "--skip bad" in node.refuses("apply", *own, code=5)
    assert node.json("apply", *own, "--no-trial", code=0)["trial"] is None


def test_import_refuses_and_keeps_the_work(node, fixes):
    diff = toy.diff(WORKER, BREAKING["calls a missing helper"][WORKER])
    said = node("import", "-", "--name", "bad", "--patches", fixes, input=diff, code=5).stderr
    assert "missing_helper" in said
    assert "missing_helper" in (fixes / ".work/bad/ray" / WORKER).read_text()


def test_every_route_refuses_and_names_the_one_fix(node, broken, tmp_path):
    for words in (["hook", "install", *broken], ["exec", *broken, "--", "true"]):
        assert "With bad, `import ray` fails" in node.refuses(*words, code=5)
    node("bundle", *broken, "-o", tmp_path / "bundle")
    assert "missing_helper" in run([node.python, tmp_path / "bundle", "apply"], code=5).stderr
    said = node("wheel", toy.wheel(tmp_path), *broken, "-o", tmp_path).stderr
    assert "warning: bad, early, late, shape had no trial" in said


def test_a_hook_does_not_restore_a_fix_that_breaks_the_ray_that_came(node, own):
    node("hook", "install", *own)
    toy.reinstall(node, {**toy.FILES, "__init__.py": "from ray import old\n"}, "1.1.0")
    assert "Ray is not patched" in run([node.python, "-c", "import ray"], code=1).stderr
    assert node.state() == "stock"


def test_a_ray_that_an_earlier_version_of_the_fix_broke_excuses_nothing(node, fixes, broken):
    node("apply", *broken, "--no-trial")
    toy.author(node, fixes, "bad", {WORKER: toy.FILES[WORKER] + "another_helper()\n"}, "--force")
    assert "another_helper" in node.refuses("apply", *broken, code=5)
    node("apply", *broken, "--skip", "bad")


def test_taking_away_what_another_fix_needs(node, fixes, own):
    node("apply", *own, "--only", "shape")
    toy.author(node, fixes, "user", {WORKER: toy.FILES[WORKER] + "import ray.extra.deep.new\n"})
    node("apply", *own)
    node.refuses("apply", *own, "--skip", "shape", code=5)


def test_what_never_imported_is_not_held_against_a_fix(node, fixes, own):
    toy.reinstall(node, {**toy.FILES, HEAD: "import torch\n"})
    toy.author(node, fixes, "gpu", {HEAD: "import torch\nX = 1\n"})
    assert node.json("apply", *own, code=0)["trial"] == "passed"
    toy.reinstall(node, {**toy.FILES, "__init__.py": "import torch\n"})
    assert "could not be tested" in node("apply", *own, "--skip", "gpu").stderr


def test_a_trial_that_hangs(node, fixes, own):
    env = {"RAYPATCH_CHECK_TIMEOUT": "2"}
    diff = toy.diff(HEAD, toy.FILES[HEAD] + "import time; time.sleep(600)\n")
    node("import", "-", "--name", "slow", "--force", "--patches", fixes, input=diff, env=env)
    assert "it hung" in node.refuses("apply", *own, "--only", "slow", env=env, code=5)


def test_it_holds_no_lock_and_has_written_nothing(node, fixes, own, tmp_path):
    began, go = tmp_path / "began", tmp_path / "go"
    wait = f"import os\nopen('{began}', 'w')\nwhile not os.path.exists('{go}'): pass\n"
    go.touch()
    toy.author(node, fixes, "gated", {HEAD: toy.FILES[HEAD] + wait})
    toy.write(tmp_path, {"began": None, "go": None})
    before = node.snapshot(times=True)
    with subprocess.Popen(node.command("apply", "-q", *own)) as process:
        try:
            wait_for(began.exists, "the trial")
            with open(node.info / "INSTALLER") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            assert node.snapshot(times=True) == before
        finally:
            go.touch()
    assert (process.returncode, node.state()) == (0, "patched")


def test_a_vendored_package_is_imported_as_ray_does(node, tmp_path):
    folder = "_private/runtime_env/agent/thirdparty_files"
    vendored = {
        f"{folder}/web/__init__.py": "from parts import A\n",
        f"{folder}/parts/__init__.py": "from parts.a import A\n",
        f"{folder}/parts/a.py": "A = 1\n",
    }
    toy.reinstall(node, {**toy.FILES, **vendored})
    own = ("--no-builtin", "--patches", tmp_path / "fixes")
    for change in ("A = 1 // 0\n", "B = 1\n", None):
        toy.author(node, own[-1], "bad", {f"{folder}/parts/a.py": change}, "--force")
        assert "With bad, `import parts" in node.refuses("apply", *own, code=5)


def test_a_dropped_fix_that_ray_needs_is_named(node, tmp_path):
    toy.reinstall(node, {**toy.FILES, WORKER: "import gone\n" + toy.FILES[WORKER]})
    own = ("--no-builtin", "--patches", tmp_path / "fixes")
    toy.author(node, own[-1], "needed", {WORKER: toy.FILES[WORKER]})
    node("apply", *own)
    toy.author(node, own[-1], "mine", {"mine.py": "MINE = 1\n"})
    said = node.refuses("apply", *own, "--only", "mine", code=5)
    assert "Without needed" in said
    assert "mine" not in said
    node("apply", *own, "--only", "mine", "--with", "needed")
