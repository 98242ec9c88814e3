"""`cure`, on made-up releases that have the numbers of real ones."""

import json
import os
import re
import signal
import subprocess
from functools import partial
from pathlib import Path

import pytest

from tests.support import toy
from tests.support.sandbox import ADDRESS, wait_for

PINNED, BETWEEN, LAST_BAD, CURED, NEWEST = "2.58.2", "2.59.0", "2.60.0", "2.60.1", "2.61.0"
STATS = '''\
"""Figures."""

import math

LIMIT = 10


def mean(values):
    total = sum(values)
    count = len(values)
    return total / count


def spread(values):
    return math.fabs(max(values) - min(values))


class Window:
    def __init__(self):
        self.values = []

    def add(self, value):
        self.values.append(value)
        return len(self.values)

    def close(self):
        self.values.clear()
'''
SCRIPT = "import ray.stats\n\nray.stats.spread([1])\nassert ray.stats.mean([]) is None\n"
GUARD = ("    total = sum", "    if not values:\n        return None\n    total = sum")
NOISE = ("math.fabs(", "abs(")


def stats(*edits, **others):
    text = STATS
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return {**toy.FILES, "stats.py": text, **{f"{name}.py": t for name, t in others.items()}}


@pytest.fixture
def cure(bare, tmp_path):
    """Runs `cure` for a script, in a project whose index has these releases."""
    project = tmp_path / "project"

    def go(script, *options, pinned=None, before=None, after=None, releases=None, code=0):
        before = before or stats()
        later = {BETWEEN: before, LAST_BAD: before, CURED: after, NEWEST: after}
        index = toy.index(tmp_path / "index", releases or later) if after or releases else {}
        go.settings = {"cwd": project, "env": {"RAYPATCH_INSTALLER": "uv", **index}}
        if not bare.ray.exists():
            toy.install(bare.site, pinned or before, PINNED)
        toy.write(project, {"bug.py": script})
        stock = bare.snapshot(times=True)
        found = bare.json("cure", *(options or ["bug.py"]), code=code, **go.settings)
        assert bare.snapshot(times=True) == stock
        return found

    return go


def applied(bare, cure, found):
    """The source of ray.stats with the saved fix, under which the script passes."""
    assert found["action"][:4] == ["raypatch", "apply", "--patches", "fixes"]
    bare(*found["action"][1:], "--no-builtin", **cure.settings)
    bare.eval((cure.settings["cwd"] / "bug.py").read_text())
    return (bare.ray / "stats.py").read_text()


def names(found):
    return [each["name"] for each in found["definitions"]]


def test_the_cure_is_ported_without_the_other_changes_and_its_script_is_its_check(bare, cure):
    pinned = stats(("total / count", "total / (count + 0)"))
    found = cure(SCRIPT, pinned=pinned, after=stats(GUARD, NOISE))
    assert (found["outcome"], found["cured_in"], found["broken_in"]) == ("backported", CURED, None)
    assert (found["fixes"], names(found)) == (["cure-bug"], ["mean"])
    own = ("doctor", "--no-builtin", "--patches", "fixes")
    assert bare.json(*own, **cure.settings)["checks"][0]["result"] == "skipped"
    named = (*own, "--only", "cure-bug")
    assert bare.json(*named, **cure.settings)["checks"][0]["result"] == "defect"
    assert applied(bare, cure, found) == pinned["stats.py"].replace(*GUARD)
    assert bare.json(*named, **cure.settings)["checks"][0]["result"] == "ok"


def test_a_cure_brings_its_imports_constants_helpers_and_files(bare, cure):
    after = stats(
        ("import math\n", "import math\nfrom ray.empty import is_empty\n"),
        ("LIMIT = 10\n", "LIMIT = 10\nNOTHING = None\n\n\ndef _nothing():\n    return NOTHING\n"),
        ("    total = sum", "    if is_empty(values):\n        return _nothing()\n    total = sum"),
        empty="import operator\n\nis_empty = operator.not_\n",
        unused="UNUSED = 1\n",
    )
    assert applied(bare, cure, cure(SCRIPT, after=after)) == after["stats.py"]
    assert not (bare.ray / "unused.py").exists()


@pytest.mark.long
def test_a_cure_in_a_constant(bare, cure):
    edit = "LIMIT = 10", "LIMIT = 11"
    found = cure("import ray.stats\nassert ray.stats.LIMIT == 11\n", after=stats(edit, NOISE))
    assert applied(bare, cure, found) == STATS.replace(*edit)


def test_a_cure_that_takes_an_override_away(bare, cure):
    last = "        self.values.clear()\n"
    short = last + "\n\nclass Short(Window):\n    size = 1\n"
    harmful = short + "\n    def add(self, value):\n        return 0\n"
    files = {"user": "def add(window):\n    return window.add(1)\n"}
    before, after = stats((last, harmful), **files), stats((last, short), NOISE, **files)
    script = "import ray.stats\nray.stats.spread([1])\nassert ray.stats.Short().add(5) == 1\n"
    found = cure(script, before=before, after=after)
    assert applied(bare, cure, found) == STATS.replace(last, short)


@pytest.mark.long
def test_a_function_that_has_moved(bare, cure):
    mean = STATS[STATS.index("def mean") : STATS.index("def spread")]
    moved = mean, "from ray.means import mean\n\n\n"
    before, after = stats(moved, means=mean), stats(moved, means=mean.replace(*GUARD))
    found = cure(SCRIPT, pinned=stats(), before=before, after=after)
    assert applied(bare, cure, found) == STATS.replace(*GUARD)


def test_a_cure_in_a_function_that_was_split_off_brings_all_that_its_caller_uses(bare, cure):
    """`_scaled` takes a percentage from some release on, and the script does not show that."""
    scaled = "def _scaled(value, by):\n    return value * by\n\n\ndef mean("
    pinned = [("def mean(", scaled), ("return total / count", "return _scaled(total, 1) / count")]
    divide = "def _divide(part, whole):\n    return part / whole\n\n\ndef mean("
    split = [("value * by", "value * by / 100"), ("def mean(", divide)]
    split.append(("_scaled(total, 1) / count", "_divide(_scaled(total, 100), count)"))
    before, after = (
        stats(*pinned, *split, *last) for last in ([], [("/ whole", "/ whole if whole else None")])
    )
    found = cure(SCRIPT, pinned=stats(*pinned), before=before, after=after)
    assert (found["outcome"], names(found)) == ("backported", ["mean", "_scaled"])
    applied(bare, cure, found)
    assert bare.eval("import ray.stats; print(ray.stats.mean([2, 4]))") == "3.0"


def test_a_cure_brings_an_earlier_one_that_it_needs_and_no_other_change_between(bare, cure):
    earlier = "return math.fabs(max(values) - min(values))", "return values and max(values)"
    limit = "LIMIT = 10", "LIMIT = 11"
    # It fails at one line, whichever cure is lacking.
    script = "from ray.stats import *\n\ntry:\n    ok = (mean([]), spread([])) == (None, [])\n"
    script += "except Exception:\n    ok = False\nassert ok\n"
    before, after = stats(earlier, limit), stats(earlier, limit, GUARD)
    found = cure(script, pinned=stats(), before=before, after=after)
    assert (found["outcome"], found["cured_in"]) == ("backported", CURED)
    assert applied(bare, cure, found) == stats(earlier, GUARD)["stats.py"]


def test_a_cure_is_taken_out_of_a_refactor_of_its_function(bare, cure):
    """Neither release can run the other's `mean`, since each reads a file of its own."""
    read = "total / count * int(open(__file__[:-2] + '{}').read())"
    old, new = (("total / count", read.format(ending)) for ending in ("txt", "cfg"))
    before, after = {**stats(old), "stats.txt": "1"}, {**stats(GUARD, new), "stats.cfg": "1"}
    script = "from ray.stats import mean\n\nassert mean([2]) == 2\nassert not mean([])\n"
    found = cure(script, before=before, after=after)
    assert applied(bare, cure, found) == stats(old, GUARD)["stats.py"]


LOGS = """\
def _read():
    return 0


def _reader():
    return _read()


async def first():
    return _read() + 0


async def last():
    return _reader() + 0
"""


@pytest.mark.parametrize("has_own_user", [False, pytest.param(True, marks=pytest.mark.long)])
def test_a_function_that_becomes_a_coroutine_brings_every_user(bare, cure, has_own_user):
    """The script runs only `first`, and `last` gets the result through another function."""
    new = LOGS.replace("def _read():\n    return 0", "async def _read():\n    return 1")
    new = re.sub(r"(\w+\(\) \+ 0)", r"await \1", new)
    pinned = stats(logs=LOGS + "\n\ndef size():\n    return _read() * 2\n" * has_own_user)
    script = "import asyncio, ray.logs\n\nassert asyncio.run(ray.logs.first()) == 1\n"
    rays = {"pinned": pinned, "before": stats(logs=LOGS), "after": stats(logs=new)}
    found = cure(script, **rays, code=5 * has_own_user)
    if has_own_user:
        assert "size in ray/logs.py expects the old result of _read" in found["detail"]
    else:
        assert sorted(names(found)) == ["_read", "first", "last"]


@pytest.mark.long
def test_a_helper_goes_before_the_constant_that_calls_it(bare, cure):
    helper = "\n\ndef _limit():\n    return 20\n\n\nLIMIT = _limit()\n"
    after = {**stats(), "stats.py": STATS.replace("LIMIT = 10\n", "") + helper}
    found = cure("import ray.stats\n\nassert ray.stats.LIMIT == 20\n", after=after)
    assert found["outcome"] == "backported"
    applied(bare, cure, found)


def test_a_new_parameter_brings_the_list_of_arguments_that_gives_it(bare, cure):
    """The script calls `reduce` itself, and Ray does so only through `arguments`."""
    old = "def arguments():\n    return []\n\n\ndef reduce(*parts):\n    return len(parts)\n"
    new = old.replace("[]", "[kind := 'rows']").replace("(*parts)", "(kind, *parts)")
    script = "import ray.tasks\n\nassert ray.tasks.reduce('rows', 1) == 1\n"
    found = cure(script, before=stats(tasks=old), after=stats(tasks=new))
    assert (found["outcome"], names(found)) == ("backported", ["reduce", "arguments"])


@pytest.mark.long
def test_a_new_method_that_is_found_by_its_name(cure):
    after = stats(("    def close(", "    def on_empty(self):\n        pass\n\n    def close("))
    script = "import ray.stats\n\ngetattr(ray.stats.Window(), 'on_' + 'empty')()\n"
    assert names(cure(script, after=after)) == ["Window.on_empty"]


def test_what_stops_new_state_comes_with_what_starts_it(bare, cure):
    after = stats(
        ("        self.values = []\n", "        self.values = []\n        self.timer = None\n"),
        ("        return len(", "        self.timer = 'started'\n        return 1 + len("),
        (
            "        self.values.clear()\n",
            "        self.values.clear()\n        self.timer = None\n",
        ),
    )
    found = cure("import ray.stats\nassert ray.stats.Window().add(1) == 2\n", after=after)
    assert applied(bare, cure, found) == after["stats.py"]


def test_a_new_signature_that_an_old_caller_does_not_fit_is_only_located(bare, cure):
    edits = GUARD, ("def mean(values)", "def mean(values, *, exact)")
    api = "from ray import stats\n\n\ndef average(values):\n    return stats.mean(values{})\n"
    before, after = stats(api=api.format("")), stats(*edits, api=api.format(", exact=True"))
    pinned = {**before, "report.py": "from ray.stats import mean\n\n\ndef f():\n    mean([1])\n"}
    script = "import ray.api\nassert ray.api.average([]) is None\n"
    found = cure(script, pinned=pinned, before=before, after=after, code=5)
    assert found["outcome"] == "located"
    assert "mean at ray/report.py:5 does not fit" in found["detail"]
    assert not (cure.settings["cwd"] / "fixes/cure-bug").exists()


def test_a_guess_in_a_function_that_the_command_does_not_run_is_only_located(bare, cure):
    """`close` comes with the new state of `add`, and differs in this Ray."""
    state = [("        return len(", "        self.timer = 1\n        return 1 + len(")]
    after = stats(*state, ("self.values.clear()", "self.timer = self.values.pop()"))
    pinned = stats(("self.values.clear()", "del self.values[:]"))
    script = "import ray.stats\nassert ray.stats.Window().add(1) == 2\n"
    assert cure(script, pinned=pinned, after=after, code=5)["outcome"] == "located"


def test_a_port_that_needs_a_person_is_finished_with_commit(bare, cure):
    body = STATS[STATS.index("def mean") : STATS.index("def spread")]
    pinned = stats((body, "mean = lambda values: sum(values) / len(values)\n\n\n"))
    shifted = SCRIPT.replace("is None", "is None and not hasattr(ray.stats, 'LIMIT')")
    before = stats(("LIMIT = 10\n", ""))
    after = stats(("LIMIT = 10\n", ""), GUARD)
    found = cure(shifted, pinned=pinned, before=before, after=after, code=5)
    assert (found["outcome"], names(found)) == ("located", ["mean"])
    assert "+    if not values:" in found["diff"]
    assert "conflict markers" in bare(*found["action"][1:], code=5, **cure.settings).stderr
    toy.write(found["work"], {"ray/stats.py": after["stats.py"]})
    bare(*found["action"][1:], **cure.settings)
    bare("apply", "--no-builtin", "--patches", "fixes", **cure.settings)
    bare.eval(shifted)


@pytest.mark.long
def test_a_hand_edit_never_becomes_part_of_the_fix(bare, cure):
    toy.install(bare.site, stats(), PINNED)
    (bare.ray / "stats.py").rename(bare.ray / "stats.py.orig")
    toy.write(bare.ray, {"stats.py": STATS + "MINE = 1\n"})
    found = cure(SCRIPT, after=stats(GUARD), code=5)
    assert "has edits that no applied fix made" in found["detail"]
    assert "MINE" not in Path(found["work"], "ray/stats.py").read_text()


@pytest.mark.long
def test_a_regression_is_undone(bare, cure):
    releases = {"2.58.1": stats(), "2.58.0": stats(GUARD, NOISE)}
    found = cure(SCRIPT, "bug.py", "--from", "2.58.0", releases=releases)
    assert (found["outcome"], found["broken_in"], found["cured_in"]) == (
        "backported",
        "2.58.1",
        None,
    )
    assert applied(bare, cure, found) == STATS.replace(*GUARD)


@pytest.mark.long
def test_another_error_of_the_same_name_is_not_the_failures_return(cure):
    """The cure is in no Python file, and undoing the one change there raises ValueError too."""
    text = "def total():\n    {} = map(int, open(__file__[:-2] + 'txt').read().split())\n"
    before = {**stats(sums=text.format("a, b")), "sums.txt": "x y"}
    after = {**stats(sums=text.format("a, b, c")), "sums.txt": "1 2 3"}
    found = cure("import ray.sums\nray.sums.total()\n", before=before, after=after, code=1)
    assert found["outcome"] == "needs-release"


def test_a_cure_that_is_not_in_python_and_none_at_all(cure):
    script = "import ray\nassert 'cured' in open(ray.__path__[0] + '/notes.txt').read()"
    found = cure(script, after={**stats(NOISE), "notes.txt": "cured\n"}, code=1)
    assert (found["outcome"], found["cured_in"], found["action"]) == ("needs-release", CURED, None)
    assert cure(SCRIPT, after=stats(), code=1)["outcome"] == "no-cure"


@pytest.mark.long
def test_a_cure_that_the_newest_release_has_lost_again(cure):
    releases = {BETWEEN: stats(GUARD), LAST_BAD: stats(), CURED: stats(), NEWEST: stats()}
    assert cure(SCRIPT, releases=releases)["cured_in"] == BETWEEN


@pytest.mark.long
def test_of_two_cures_the_nearer_one_is_ported_if_the_other_does_not_fit(bare, cure):
    body = STATS[STATS.index("    total = sum") : STATS.index("\n\n\ndef spread")]
    broken, again = (stats((body, f"    return {each}")) for each in ("1 / len(values)", None))
    pinned = stats(("sum(values)", "sum(values); values.clear()"))
    releases = {BETWEEN: stats(GUARD), LAST_BAD: broken, CURED: again, NEWEST: again}
    found = cure(SCRIPT, pinned=pinned, releases=releases)
    assert (found["outcome"], found["cured_in"]) == ("backported", BETWEEN)


def test_a_release_that_fails_in_another_way_is_skipped(cure):
    broken = stats(("math.fabs(", "missing("))
    releases = {BETWEEN: stats(), LAST_BAD: broken, CURED: stats(GUARD), NEWEST: broken}
    found = cure(SCRIPT, releases=releases)
    assert (found["outcome"], found["cured_in"]) == ("backported", CURED)


def test_a_script_that_passes_or_is_flaky(cure):
    assert cure("import ray\n", code=1)["outcome"] == "passes"
    script = "import os, ray\nopen('n', 'a').write('x')\nassert os.path.getsize('n') % 2\n"
    found = cure(script, code=1)
    assert (found["outcome"], found["detail"]) == ("flaky", "It failed 2 of 5 runs.")


def test_the_fix_that_causes_it_and_the_one_that_cures_it(node, fixes, own, tmp_path):
    toy.write(tmp_path, {"stock.py": "import ray\nassert ray.SEEN == 3\n"})
    toy.write(tmp_path, {"patched.py": "import ray\nassert ray.SEEN != 3\n"})
    node("apply", *own)
    found = json.loads(node("cure", "--json", "--", node.python, tmp_path / "stock.py").stdout)
    assert (found["outcome"], found["fixes"]) == ("caused-by-fix", ["early"])
    node(*found["action"][1:])
    found = node.json("cure", tmp_path / "patched.py", "--patches", fixes, code=0)
    assert (found["outcome"], found["fixes"]) == ("cured-by-fix", ["early"])
    node(*found["action"][1:])
    assert node.json("status")["fixes"] == ["early", "late", "shape"]


DAEMON = """
import os, subprocess, time, ray.stats
open("pids", "a").write(f"{subprocess.Popen(['sleep', '600'], start_new_session=True).pid}\\n")
if ray.stats.LIMIT == 10:
    time.sleep(600)
"""


def assert_all_ended(pids):
    assert pids.read_text()
    assert not [pid for pid in pids.read_text().split() if os.path.exists(f"/proc/{pid}")]


def test_a_hang_is_a_failure_and_leaves_no_process(cure):
    after = {BETWEEN: {**stats(), "notes.txt": ""}}
    found = cure(DAEMON, "bug.py", "--timeout", "2", "--from", BETWEEN, releases=after, code=1)
    assert found["outcome"] == "no-cure"
    assert_all_ended(cure.settings["cwd"] / "pids")


@pytest.mark.parametrize("name", ["SIGINT", pytest.param("SIGKILL", marks=pytest.mark.long)])
def test_an_interrupted_search_leaves_no_process_and_resumes(bare, cure, name):
    # It hangs once, late in the search: on a Ray that has the cure and not the other change.
    is_late = "all(word in open(ray.stats.__file__).read() for word in ('fabs', 'not values'))"
    stop = f"{is_late} and os.path.exists('stop'):\n    os.remove('stop')"
    script = DAEMON.replace("ray.stats.LIMIT == 10:", stop) + SCRIPT
    whole = cure(script, "bug.py", "--name", "first", after=stats(GUARD, NOISE))["runs"]
    project = cure.settings["cwd"]
    (project / "stop").touch()
    env = {"XDG_CACHE_HOME": bare.folder.parent / "user-cache", **cure.settings["env"]}
    words = ["cure", "bug.py", "--name", "second", "--patches", "others"]
    env = {"PATH": os.environ["PATH"], **{key: str(value) for key, value in env.items()}}
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(
        bare.command(*words), cwd=project, env=env, preexec_fn=heeding
    ) as process:
        wait_for(lambda: not (project / "stop").exists(), "the run that hangs")
        process.send_signal(getattr(signal, name))
    last = (project / "pids").read_text().split()[-1]
    wait_for(lambda: not os.path.exists(f"/proc/{last}"), "its processes to end")
    assert_all_ended(project / "pids")
    found = cure(script, *words[1:], after=stats(GUARD, NOISE))
    assert (found["outcome"], found["runs"] < whole) == ("backported", True)


def test_a_full_disk_stops_the_search_and_the_next_run_resumes(cure):
    # The disk is full once, on a Ray that has the cure and not the other change.
    script = f"""\
import os, ray.stats
source = open(ray.stats.__file__).read()
if "fabs" in source and "not values" in source and os.path.exists("full"):
    os.remove("full")
    raise OSError(28, os.strerror(28))
{SCRIPT}"""
    search = partial(cure, script, "bug.py", after=stats(GUARD, NOISE))
    whole = search("--patches", "first")["runs"]
    (cure.settings["cwd"] / "full").touch()
    assert "a disk is full" in search(code=6)["error"]["message"]
    found = search()
    assert (found["outcome"], found["runs"] < whole) == ("backported", True)


@pytest.fixture
def sandboxed_search(bare, sandbox, tmp_path):
    """The words and the environment of a search that ends in a backport."""
    toy.install(bare.site, stats(), PINNED)
    later = dict.fromkeys([BETWEEN, LAST_BAD, CURED, NEWEST], stats(GUARD, NOISE))
    env = {"RAYPATCH_INSTALLER": "uv", **toy.index(tmp_path / "index", later)}
    toy.write(sandbox.folder, {"bug.py": SCRIPT})
    return bare.command("cure", "bug.py", "--patches", tmp_path / "fixes"), env


@pytest.mark.long
@pytest.mark.parametrize(
    ("place", "kibibytes"), [("XDG_CACHE_HOME", 8), ("XDG_CACHE_HOME", 128), ("TMPDIR", 12)]
)
def test_a_disk_that_really_fills(sandboxed_search, sandbox, tmp_path, place, kibibytes):
    words, env = sandboxed_search
    small = env[place] = tmp_path / "small"
    small.mkdir()
    sandbox.run(["mount", "-t", "tmpfs", "-o", f"size={kibibytes}k", "none", small])
    said = sandbox.run(words, env=env, code=6).stderr
    assert re.search(rf"{small}\S*: No space left.*\n  Free some space", said)
    sandbox.run(["mount", "-o", "remount,size=100m", small])
    assert "backported" in sandbox.run(words, env=env).stdout


@pytest.mark.long
@pytest.mark.parametrize("kibibytes", [8, 64])
def test_a_tmp_that_really_fills(sandboxed_search, sandbox, tmp_path, kibibytes):
    """The copies of Ray lie in /tmp, whatever TMPDIR says."""
    words, env = sandboxed_search
    sandbox.shrink_tmp(kibibytes, keeping=tmp_path)
    said = sandbox.run(words, env=env, code=6).stderr
    assert re.search(r"No space left.*\n  Free some space", said)
    assert sandbox.run(["find", "/tmp", "-maxdepth", "1", "-name", "raypatch*"]).stdout == ""
    sandbox.run(["mount", "-o", "remount,size=100m", "/tmp"])
    assert "backported" in sandbox.run(words, env=env).stdout


def test_a_command_that_stops_before_it_imports_ray_shows_why(cure):
    """As with pytest and a flag that it lacks, the cause is not the last line."""
    script = "print('noise\\n' * 50)\nraise SystemExit('error: no flag -n\\n  rootdir: /app')"
    message = cure(script, code=2)["error"]["message"]
    assert "error: no flag -n" in message
    assert message.count("\n") <= 10


def test_bad_input_and_an_index_that_is_down(bare, cure, tmp_path):
    assert "never imported Ray" in cure("raise SystemExit(1)", code=2)["error"]["message"]
    assert "cannot tell" in cure("import ray\nraise SystemExit(125)", code=2)["error"]["message"]
    for words in (["missing.py"], ["bug.py", "--from", "new"], ["bug.py", "--timeout", "0"]):
        cure(SCRIPT, *words, code=2)
    assert "cannot be run" in cure(SCRIPT, "no-such-program", code=6)["error"]["message"]
    assert "No release of Ray can be fetched" in cure(SCRIPT, code=6)["error"]["message"]


@pytest.mark.real
@pytest.mark.slow
@pytest.mark.long
def test_neither_the_command_nor_a_saved_check_reaches_a_live_cluster(whole, sandbox):
    sandbox.start_head(whole, "--num-cpus=1", '--resources={"live": 1}')
    start = "import ray\nray.init(num_cpus=1, include_dashboard=False)\n"
    named = f"import ray\nray.init({ADDRESS!r})\n"
    files = {
        "own.py": start + "assert 'live' not in ray.cluster_resources()\n",
        "named.py": named,
        "fixes/saved/check.py": named,
    }

    def raypatch(*words, code):
        return sandbox.run(whole.command(*words), env={"RAY_ADDRESS": ADDRESS}, code=code)

    diff = "--- /dev/null\n+++ b/ray/extra.py\n@@ -0,0 +1 @@\n+x = 1\n"
    sandbox.run(whole.command("import", "-", "--name=saved", "--patches=fixes"), input=diff)
    toy.write(sandbox.folder, files)
    toy.describe(sandbox.folder / "fixes", "saved", check={"starts_cluster": True})
    assert json.loads(raypatch("cure", "own.py", "--json", code=1).stdout)["outcome"] == "passes"
    assert "not a cluster that it started" in raypatch("cure", "named.py", code=2).stderr
    said = raypatch("doctor", "--patches=fixes", "--only=saved", code=1).stdout
    assert f"It was stopped before it connected to {ADDRESS}" in said
    jobs = f"import ray; ray.init({ADDRESS!r}); print(ray.get_runtime_context().get_job_id())"
    assert sandbox.run([whole.python, "-c", jobs]).stdout.split() == ["01000000"]  # the first
