"""apply, status, revert, list and diff, through the real command on Ray's real files."""

import fcntl
import json
import os
import pty
import re
import resource
import shlex
import shutil
import subprocess
import sys
from functools import partial

import pytest

from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.selection import resolve_all
from raypatch.node.target.interpreter import find_interpreter
from raypatch.node.target.locate import locate
from raypatch.node.target.survey import Survey
from tests.support import needs, real, toy
from tests.support.node import Node, make_tools, run

DEFAULTS = [
    "job-shell-command",
    "progress-bars",
    "refresh-node-state",
    "ssh-control-persist",
    "strict-spread",
    "upscaling-speed-zero",
]
BASE = ("--only", "base")
WORKER = "_private/worker.py"


def applied_defaults():
    return [name for name in DEFAULTS if name != "strict-spread" or not real.at_least(2, 44)]


def test_apply_changes_exactly_its_files_and_revert_leaves_no_trace(slim, engine):
    stock = slim.snapshot()
    assert slim("status", code=1).stdout.count("Stock") == 1
    output = slim("apply", *BASE, *engine).stdout
    for fact in (f"Ray {slim.version} at {slim.ray}", f"{engine[1]} engine", *DEFAULTS):
        assert fact in output
    patched = slim.snapshot()
    files = [f"ray/{path}" for path in real.base_files()]
    differing = {name for name in stock if stock[name] != patched[name]}
    assert differing == {*files, f"{slim.info.name}/RECORD"}
    backups = {f"{name}-v{slim.version}.orig": stock[name] for name in files}
    assert patched.keys() - stock.keys() == {*backups, f"{slim.info.name}/raypatch.json"}
    assert {name: patched[name] for name in backups} == backups
    slim.check_record()
    slim("revert")
    assert slim.snapshot() == stock
    assert "Nothing changed" in slim("revert").stdout


@pytest.mark.usefixtures("both_engines")
def test_every_engine_gives_the_same_bytes_and_a_repeat_writes_nothing(slim):
    slim("apply", "--engine", "system")
    by_system = slim.snapshot()
    slim("revert")
    assert slim.json("apply", env={"PATH": ""})["engine"] == "library"
    assert slim.snapshot() == by_system
    before = slim.snapshot(times=True), slim.info.stat().st_mtime_ns
    for engine in ("auto", "system", "library"):
        assert "Nothing changed" in slim("apply", "--engine", engine).stdout
    assert (slim.snapshot(times=True), slim.info.stat().st_mtime_ns) == before


def test_status_json(slim):
    assert slim.json("status", code=1)["fingerprint"] is None
    fingerprint = slim.json("apply", *BASE, code=0)["fingerprint"]
    assert re.fullmatch("[0-9a-f]{12}", fingerprint)
    status = slim.json("status", code=0)
    expected = {
        "schema": 1,
        "state": "patched",
        "ray": {"version": slim.version, "path": str(slim.ray)},
        "fingerprint": fingerprint,
        "fixes": applied_defaults(),
        "files": [{"path": path, "state": "patched"} for path in real.base_files()],
        "restart_needed": [],
    }
    assert {key: status[key] for key in expected} == expected
    assert slim.json("apply", "--skip", "progress-bars")["fingerprint"] != fingerprint


def test_check_writes_nothing(slim):
    before = slim.snapshot(times=True)
    assert f"ray/{WORKER}" in slim("apply", "--check", code=1).stdout
    slim("revert", "--check")
    assert slim.snapshot(times=True) == before
    slim("apply")
    slim("apply", "--check")
    slim("revert", "--check", code=1)
    slim("apply", "--check", "--skip", "progress-bars", code=1)
    assert slim.state() == "patched"


def test_a_plain_apply_gives_the_recommended_fixes_in_a_few_lines(slim):
    said = slim("apply")
    assert (len(said.stdout.splitlines()) <= 15, said.stderr) == (True, "")
    assert re.search(r"added +\d base, \d+ security, \d+ compat, \d+ bugs", said.stdout)
    status = slim.json("status", "--only", "recommended", code=0)
    assert status["fingerprint"] in said.stdout
    assert all(name in said.stdout for name in status["fixes"] if builtin().fixes[name].switch)
    advisories = slim.json("audit", code=0)["advisories"]
    assert all(each["id"] in said.stdout for each in advisories if each["state"] == "patched")
    assert len(slim("apply").stdout.splitlines()) == 1
    assert slim.json("apply", "--skip", "progress-bars")["removed"] == ["progress-bars"]


def test_every_route_gives_the_recommended_fixes(slim, tmp_path):
    fingerprint = slim.json("apply", "--only", "recommended", code=0)["fingerprint"]
    slim("bundle", "-o", tmp_path / "bundle")
    for command in (
        slim.command("exec", "--", "true"),
        slim.command("hook", "install"),
        [slim.python, tmp_path / "bundle", "apply"],
        [slim.python, "-c", "import raypatch; raypatch.patch()"],
    ):
        slim("revert")
        run(command, env={"PYTHONPATH": slim.tools})
        assert slim.json("status", code=0)["fingerprint"] == fingerprint


def test_every_mix_of_fixes_to_one_file_compiles(slim):
    """`apply` itself does not compile what only built-in fixes made."""
    survey = Survey(locate(find_interpreter(slim.python)))
    fixes = load(resolve_all(builtin().fixes, survey.release, survey.stock_hash), survey.stock)
    mixes = real.check_mixes(fixes, survey, find_interpreter())
    assert len({names for _, names in mixes if len(names) > 1}) > (0 if real.at_least(2, 10) else 5)


def test_a_new_request_for_the_same_files_is_recorded_and_needs_no_restart(node, fixes, own):
    toy.reinstall(node, {**toy.FILES, toy.WORKER: toy.FIXES["late"][toy.WORKER]}, "2.0.0")
    node("port", *own)
    toy.describe(fixes, "late", optional=True)
    first = node.json("apply", *own, code=0)
    for flags in (["--check"], []):
        second = node.json("apply", *own, "--with", "late", *flags, code=0)
        assert (second["changed"], second["recorded"]) == (False, True)
        assert second["changed_at"] == first["changed_at"] == node.json("status")["changed_at"]
    node("verify")
    before = node.snapshot(times=True)
    assert not node.json("apply", *own, "--with", "late", code=0)["recorded"]
    assert node.snapshot(times=True) == before
    assert node.json("apply", *own, "--skip", "shape", code=0)["changed_at"] > first["changed_at"]


@pytest.mark.parametrize("words", [["diff", "--with", "all"], ["list", "--json"]])
def test_unbuffered_output_is_whole_or_an_error(slim, tmp_path, words):
    command, whole = list(map(str, slim.command(*words))), slim(*words).stdout.encode()
    settings = {"env": {"PYTHONUNBUFFERED": "1"}, "stderr": subprocess.DEVNULL, "cwd": "/"}
    reader, writer = os.pipe()
    fcntl.fcntl(writer, 1031, 4096)  # F_SETPIPE_SZ
    os.set_blocking(writer, False)
    with subprocess.Popen(command, stdout=writer, **settings) as process, open(
        reader, "rb"
    ) as pipe:
        os.close(writer)
        assert (pipe.read(), process.wait()) == (whole, 0)
    with open(tmp_path / "out", "wb") as full:
        limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (5000, 5000))
        assert subprocess.run(command, stdout=full, preexec_fn=limit, **settings).returncode == 6


def test_status_counts_raypatch_patches_as_a_selection(slim, tmp_path):
    toy.author(slim, tmp_path / "fixes", "mine", {"mine.py": "MINE = 1\n"})
    slim("apply")
    env = {"RAYPATCH_PATCHES": tmp_path / "fixes"}
    assert slim.json("status", env=env, code=1)["has_selection"] is False
    slim("apply", "--no-trial", env=env)
    slim("status", env=env)


def test_list_says_what_is_needed_and_what_only_a_limit_hides(bare):
    said = bare("list", "--ray-version", "2.9.3").stdout
    assert re.search(r"progress-bars +base +needed", said)
    assert re.search(r"serve-fastapi +compat +hidden .*own limit fastapi<=0.108.0", said)
    listed = bare.json("list", "serve-fastapi", "--ray-version", "2.57.0")["fixes"]
    assert [(fix["state"], fix["hidden_by"]) for fix in listed] == [("upstream", [])]
    (pin,) = bare.json("list", "serve-fastapi-limit", code=0)["pins"]
    assert pin["requirements"] == ["fastapi<=0.108.0"]


@pytest.mark.parametrize("command", ["list", "diff"])
def test_a_fix_for_other_releases_is_named_only_with_v(bare, command):
    def names_it(*flags):
        done = bare(command, "--ray-version", "2.9.3", *flags)
        return "driver-in-sidecar" in done.stdout + done.stderr

    assert not names_it()
    assert names_it("-v")


def test_the_fixes_compile_on_the_oldest_python(slim):
    if real.at_least(2, 11):
        pytest.skip("this Ray does not run on Python 3.8")
    slim("apply", "--with", "all")
    run([needs.python("3.8"), "-m", "compileall", "-qf", slim.ray])


def test_ray_version(slim):
    assert "not 2.8.0" in slim.refuses("apply", "--ray-version", "2.8.0", code=3)
    slim("apply", "--ray-version", slim.version)


def test_hashes_decide_and_not_the_version(slim):
    record = slim.info / "RECORD"
    record.write_bytes(
        record.read_bytes().replace(slim.info.name.encode(), b"ray-2.99.0.dist-info")
    )
    slim.info.rename(slim.site / "ray-2.99.0.dist-info")
    assert slim.json("apply", *BASE, code=0)["fixes"] == applied_defaults()
    assert slim.backup(WORKER).name == "worker.py-v2.99.0.orig"
    assert slim.backup(WORKER).exists()


def test_python_names_a_venv_or_an_interpreter_that_has_no_raypatch(slim):
    outside = [sys.executable, "-m", "raypatch"]
    run([*outside, "apply", "--python", slim.folder])
    assert slim.state() == "patched"
    run([*outside, "--python", slim.python, "revert"])
    assert slim.state() == "stock"
    for python in (slim.folder / "nothing", "/bin/true"):
        assert "--python takes" in run([*outside, "apply", "--python", python], code=2).stderr


def test_no_ray(bare):
    for command in ("apply", "status", "revert"):
        assert "pip install" in bare.refuses(command, code=3)
    error = bare.json("apply", code=3)
    assert (error["schema"], error["error"]["code"]) == (1, 3)
    assert set(error["error"]) == {"code", "message", "hint"}
    assert "progress-bars" in bare("list").stdout


@pytest.mark.parametrize("old_backups", [False, True])
def test_a_ray_that_no_row_serves(node, old_backups):
    if old_backups:
        toy.write(node.ray, {f"{WORKER}-v2.9.3.orig": "from before the upgrade\n"})
    assert "raypatch port" in node.refuses("apply", code=3)
    assert node.json("status", code=3)["state"] == "unsupported"
    node.refuses("diff", code=3)


@pytest.mark.parametrize("patched", [False, True])
def test_a_hand_edit_is_named_and_kept(slim, patched):
    if patched:
        slim("apply")
    with open(slim.ray / WORKER, "a") as stream:
        stream.write("# mine\n")
    by_uv = (slim.info / "INSTALLER").read_text().strip() == "uv"
    reinstall = " --reinstall --no-cache " if by_uv else " -m pip install --force-reinstall "
    for command in ("apply", "revert"):
        said = slim.refuses(command, code=4)
        assert f"ray/{WORKER}" in said
        assert (" --force " if patched else reinstall) in said
    assert slim.json("status", code=4)["state"] == "modified"
    if not patched:  # with no backup, there is nothing to put in its place
        slim.refuses("apply", "--force", code=4)


@pytest.mark.parametrize("ending", ["patch", "diff"])
@pytest.mark.parametrize("patched", [False, True])
def test_a_damaged_built_in_pair(slim, tmp_path, engine, ending, patched):
    slim.tools = make_tools(tmp_path / "tools")
    if patched:
        slim("apply")
    for path in slim.tools.glob(f"raypatch/patches/ssh-control-persist/**/*.{ending}"):
        path.write_text(path.read_text().replace("300s", "900s"))
    said = slim.refuses("apply", *engine, code=5)
    assert f"command_runner.py.{ending}" in said
    assert "refresh" in said


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["apply", "--only", "progres-bar"], "Did you mean progress-bars?"),
        (["apply", "--only", ""], "no fix named ''"),
        (["apply", "--defaults", "--no-builtin"], "contradicts"),
        (["apply", "--patches", "/no/such/folder"], "no folder"),
        (["apply", "--engine", "other"], "--engine"),
        (["aply"], "no command 'aply'"),
        ([], "Name a command"),
    ],
)
def test_usage_errors(node, words, said):
    assert said in node.refuses(*words, code=2)
    assert node.json(*words)["error"]["code"] == 2


def test_list_and_diff(slim, tmp_path):
    listed = {fix["name"]: fix for fix in slim.json("list")["fixes"]}
    assert {name for name in listed if listed[name]["selected"]} == builtin().usual
    assert listed["progress-bars"]["files"] == ["_private/log_monitor.py", WORKER]
    reason = json.loads((needs.ROOT / "patches/progress-bars/fix.json").read_bytes())["reason"]
    assert listed["progress-bars"]["reason"] == reason
    assert reason in slim("list").stdout
    shutil.copytree(slim.ray, tmp_path / "ray")
    diff = slim("diff").stdout
    said = run([needs.program("patch"), "-p1", "-F0"], input=diff, cwd=tmp_path).stdout
    assert "offset" not in said
    slim("apply")
    assert slim("diff").stdout == diff
    for path in (file["path"] for file in slim.json("status")["files"]):
        assert (tmp_path / "ray" / path).read_bytes() == (slim.ray / path).read_bytes()


def test_quiet_and_verbose(node, own):
    done = node("apply", "-q", *own)
    assert done.stdout + done.stderr == ""
    failed = node("apply", "-q", "--defaults", code=3)
    assert (failed.stdout, len(failed.stderr.splitlines())) == ("", 2)
    assert "Traceback" in node("apply", "-v", "--defaults", code=3).stderr


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_only_on_a_terminal(node, own, no_color, coloured):
    assert "\x1b" not in node("apply", *own).stdout
    ours, theirs = pty.openpty()
    subprocess.run(node.command("status"), stdout=theirs, env={"NO_COLOR": no_color}, check=True)
    assert (b"\x1b[32m" in os.read(ours, 9999)) == coloured
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("status --json >/dev/full", 6),
        ("diff --only progress-bars >&-", 0),
        ("exec -- true 2>/dev/full", 0),
        ("import - --name=x --patches=x <&-", 5),
    ],
)
def test_closed_and_full_streams(slim, line, code):
    said = run(["sh", "-c", f"{shlex.join(map(str, slim.command()))} {line}"], code=code).stderr
    assert len(said.splitlines()) == 2 * bool(code)
    assert "defect" not in said


def test_the_python_api(slim):
    script = """
import json, sys, raypatch
found = [raypatch.status().state, raypatch.apply(check=True).changed]
result = raypatch.patch()
found += [type(result).__name__, result.changed, result.status.state, raypatch.patch().changed]
raypatch.apply(only="base")
found += [raypatch.apply(only="progress-bars", engine="library").changes]
try:
    raypatch.apply(ray_version="1.0")
except raypatch.RaypatchError as error:
    found += [type(error).__name__, error.exit_code]
found += [raypatch.revert().status.state, "ray" in sys.modules]
print(json.dumps(found))
"""
    done = run([slim.python, "-c", script], env={"PYTHONPATH": slim.tools})
    undone = [path for path in real.base_files() if not path.startswith("_private")]
    expected = ["stock", True, "Result", True, "patched", False, undone, "UnsupportedError", 3]
    assert (json.loads(done.stdout), done.stderr) == ([*expected, "stock", False], "")


def test_awkward_paths_and_locale(tmp_path, tools, toy_set, engine):
    folder = tmp_path / 'it\'s a [café] "$(dir)"'
    plain = Node(tmp_path / "plain", tools)
    toy.install(plain.site)
    plain.folder.rename(folder)
    node = Node(folder, tools)
    fixes = shutil.copytree(toy_set, folder / "my fixes*")
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    node("apply", "--no-builtin", "--patches", fixes, *engine, env=env)
    assert node.eval("import ray; print(ray.SEEN)") == "9"
    node("status", env=env)
    node.check_record()
