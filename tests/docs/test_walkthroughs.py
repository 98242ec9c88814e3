"""The walk-throughs of docs/authoring.md, by their own lines, on real releases of Ray."""

import re
import zipfile

import pytest

from tests.support import docs, needs, real, toy
from tests.support.node import Node, run

pytestmark = pytest.mark.slow
PAGE, CONSTANTS = "docs/authoring.md", "_private/ray_constants.py"


def wheel_of(release):
    return needs.download(f"ray=={release}")


def file_of(release, path):
    with zipfile.ZipFile(wheel_of(release)) as wheel:
        return wheel.read(f"ray/{path}").decode()


@pytest.fixture
def shell(whole, tmp_path, tmp_path_factory):
    env = {
        **docs.activate(whole),
        "PYTHONPATH": whole.tools,
        "XDG_CACHE_HOME": tmp_path_factory.getbasetemp() / "walkthroughs",
        "PIP_NO_INDEX": 1,
        "PIP_FIND_LINKS": " ".join(str(wheel_of(r).parent) for r in ("2.9.3", "2.20.0", "2.40.0")),
    }
    return lambda script, code=0: run(["bash", "-ec", script], cwd=tmp_path, env=env, code=code)


def constants(node, *names):
    return node.eval(f"from ray._private.ray_constants import *; print({', '.join(names)})")


@pytest.mark.long
def test_a_pull_request_with_a_conflict(whole, shell, tmp_path):
    base = file_of("2.40.0", CONSTANTS)
    # One line that 2.9.3 has among other lines, and one that it has with another value.
    new = base.replace("CALL_STACK_LINE_DELIMITER = ", 'CALL_STACK_LINE_DELIMITER = "!" + ')
    new = re.sub(r"(?m)^(DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES = ).*\n.*\n\)", r"\g<1>10**9", new)
    later = new.replace('"!" + ', '"?" + ')
    diffs = toy.diff(CONSTANTS, new, old=base), toy.diff(CONSTANTS, later, old=new, context=1)
    toy.write(tmp_path, dict(zip(["pull-request.patch", "follow-up.patch"], diffs)))
    bring, finish, amend = docs.blocks(PAGE, "sh", "Backport a pull request")
    assert "1 conflict with Ray 2.9.3" in shell(bring, code=5).stderr
    assert "markers are left" in shell(finish, code=5).stderr
    copy = tmp_path / "fixes/.work/my-backport/ray" / CONSTANTS
    (shown,) = docs.blocks(PAGE, "text", "Backport a pull request")
    assert shown.splitlines()[::2] == re.findall(r"(?m)^[<|=>]{7}.*", copy.read_text())
    copy.write_text(re.sub(r"(?ms)^<{7} .*?^={7}\n(.*?)^>{7} .*?\n", r"\1", copy.read_text()))
    shell(finish + amend + "raypatch apply --patches fixes")
    names = "DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES", "CALL_STACK_LINE_DELIMITER[0]"
    assert constants(whole, *names) == "1000000000 ?"


def test_a_hot_fix_found_on_a_node(whole, shell):
    shell("raypatch apply")
    run(["sed", "-i", "s/^\\(DEFAULT_DASHBOARD_PORT = \\).*/\\18266/", whole.ray / CONSTANTS])
    shell("raypatch status")
    (script,) = docs.blocks(PAGE, "sh", "Capture a hot fix")
    assert f"modified  ray/{CONSTANTS}" in shell(script).stdout
    assert "hot-fix" in whole.json("status", code=0)["fixes"]
    assert constants(whole, "DEFAULT_DASHBOARD_PORT") == "8266"
    shell("raypatch revert; raypatch verify")
    assert (whole.ray / CONSTANTS).read_text() == file_of("2.9.3", CONSTANTS)


@pytest.mark.long
def test_a_team_with_three_releases(shell, tools, tmp_path):
    shell(docs.blocks(PAGE, "sh", "Write or amend a fix")[0])
    shell("raypatch port --patches fixes --check --to 2.40.0", code=1)
    shell(docs.blocks(PAGE, "sh", "Support several releases")[0])
    for release in ("2.9.3", "2.20.0", "2.40.0"):
        node = Node(tmp_path / release, tools)
        with zipfile.ZipFile(wheel_of(release)) as wheel:
            kept = {f"ray/{path}" for path in (CONSTANTS, *real.touched_paths())}
            wheel.extractall(node.site, [n for n in wheel.namelist() if n in kept or "-info/" in n])
        run([node.python, tmp_path / "raypatch.pyz", "apply", "--no-trial"])
        assert re.search(r"MAX_OPEN_FILES.*400", (node.ray / CONSTANTS).read_text())
