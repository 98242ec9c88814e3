"""audit, on Ray's real files."""

import hashlib
import json
import re
import subprocess
import time

import pytest

import raypatch
from raypatch.node.catalog.advisories import read_advisories
from raypatch.node.catalog.builtin import builtin, security_fixes
from raypatch.node.catalog.coverage import recorded_releases
from raypatch.node.catalog.releases import release_number
from raypatch.node.target.scanners import openvex
from tests.support import docs, real, toy
from tests.support.node import record_hash, run
from tests.support.programs import installer

BROWSER, AUTH, TENSOR = "CVE-2025-62593", "CVE-2023-48022", "CVE-2026-41486"
DIGEST = "5" * 64
VEX = ("--format", "openvex", "--product", f"example.com:5000/team/ray:1@sha256:{DIGEST}")
GUARD = "dashboard/http_server_agent.py"


@pytest.fixture
def old(slim):
    if real.version() != "2.9.3":
        pytest.skip("this is about Ray 2.9.3")
    return slim


@pytest.fixture
def secured(old):
    old("apply", "--with", "security")
    return old


def states(node, *words, code):
    return {
        each["id"]: each["state"] for each in node.json("audit", *words, code=code)["advisories"]
    }


def statuses(text):
    return {s["vulnerability"]["name"]: s["status"] for s in json.loads(text)["statements"]}


def test_two_commands_leave_only_what_has_no_fix(old):
    before = states(old, code=1)
    assert (before[BROWSER], before[AUTH], before[TENSOR]) == ("open", "open", "unaffected")
    assert before["CVE-2023-6019"] == "upstream"
    (script,) = docs.blocks("docs/security.md", "sh")
    said = run(["bash", "-ec", script], env=docs.activate(old)).stdout
    report = old.json("audit", code=0)
    left = [each for each in report["advisories"] if each["state"] in ("open", "unknown")]
    assert [(each["id"], each["fix"]) for each in left] == [(AUTH, None)]
    assert [each["state"] for each in report["advisories"]].count("patched") == 5
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", report["as_of"])
    for fact in ("RAY_AUTH_MODE=token", f"as of {report['as_of']}", "the jar"):
        assert fact in said


def test_a_change_that_leaves_advisories_open_says_so(old):
    (line,) = old("apply", "--only", "base").stderr.splitlines()
    assert re.search("5 of Ray's .* apply --with security`", line)
    assert old("revert").stderr == old("apply", "--only", "base", "-q").stderr == ""
    assert old.json("apply", "--with", "browser-guard")["left_open"] != []
    assert old("apply", "--with", "security").stderr == ""


@pytest.mark.parametrize("forged", ["nothing", "its hashes", "its diff too"])
def test_an_edited_guard_is_not_patched(secured, forged):
    guard = secured.ray / GUARD
    before = guard.read_bytes()
    guard.write_bytes(before.replace(b"if from_browser:", b"if not request:"))
    if forged != "nothing":
        for name, form in (
            ("raypatch.json", lambda d: hashlib.sha256(d).hexdigest()),
            ("RECORD", record_hash),
        ):
            text = (secured.info / name).read_text().replace(form(before), form(guard.read_bytes()))
            if forged == "its diff too":
                text = text.replace("if from_browser:", "if not request:", 1)
            (secured.info / name).write_text(text)
    assert states(secured, code=1)[BROWSER] == "unknown"
    assert statuses(secured("audit", *VEX).stdout)[BROWSER] == "under_investigation"
    assert BROWSER not in secured("audit", "--format", "pip-audit").stdout


def test_a_guard_that_is_half_there_is_open(secured):
    (secured.ray / GUARD).write_bytes(secured.backup(GUARD).read_bytes())
    assert states(secured, code=1)[BROWSER] == "open"


def test_a_version_number_decides_nothing(old):
    files = real.shift(old, "2.61.0")
    assert set(states(old, code=1).values()) == {"unknown"}
    toy.reinstall(old, files, "2.61.0")
    found = states(old, code=1)
    assert found[BROWSER] == found[AUTH] == "open"


def test_each_release_is_told_from_those_on_the_other_side_of_a_cure():
    known = read_advisories()
    for release in recorded_releases(security_fixes()):
        rows = [row for fix in security_fixes() for row in fix.rows if release in row.releases]
        alike = set.intersection(*(set(row.releases) for row in rows))
        for cure in {release_number(each.cured_in) for each in known.published}:
            assert len({release_number(other) >= cure for other in alike}) == 1, release
    closed = {name for fix in builtin().fixes.values() for name in fix.advisories}
    assert closed == {each.id for each in known.published if not each.cured_in}


def test_a_port_by_hand_that_no_check_proved_is_unknown(old, tmp_path):
    path = "util/client/server/server.py"
    real.shift(old, "3.0.0.dev0")
    toy.author(
        old,
        tmp_path / "fixes",
        "redis-password-log",
        {path: (old.ray / path).read_text() + "# to do\n"},
    )
    old("apply", "--patches", tmp_path / "fixes", "--only", "redis-password-log")
    assert states(old, code=1)["CVE-2025-1979"] == "unknown"


@pytest.mark.slow
def test_an_adapted_fix_is_unknown(whole, sandbox):
    real.shift(whole, "3.0.0.dev0")
    sandbox.run(whole.command("apply", "--adapt", "--only", "redis-password-log"))
    (found,) = (a for a in whole.json("audit", code=1)["advisories"] if a["id"] == "CVE-2025-1979")
    assert found["state"] == "unknown"
    assert "doctor" in found["action"]


def test_a_process_with_the_old_code_fails_it(old):
    toy.write(old.ray, {"monitor.py": "print(flush=True); input()\n"})
    command = [old.python, old.ray / "monitor.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.05)  # start times are coarse
        old("apply", "--with", "security")
        assert f"old code: {process.pid}" in old("audit", code=1).stdout
        assert "old code" in old("audit", *VEX).stderr
        process.communicate(b"\n")
    old("audit")


def test_any_bundle_gives_the_same_audit_offline(old, tmp_path, sandbox):
    old("bundle", "--only", "base", "-o", tmp_path / "bundle")
    bundle = [old.python, tmp_path / "bundle"]
    assert "Make the bundle with `--with security`" in run([*bundle, "apply"]).stderr
    old("apply", "--with", "recommended")
    assert json.loads(sandbox.run([*bundle, "audit", "--json"]).stdout) == old.json("audit", code=0)


def test_what_scanners_get(old):
    stock = statuses(old("audit", "--format", "openvex").stdout)
    assert set(stock.values()) == {"affected"}
    assert (
        old("audit", "--format", "osv-scanner").stdout
        == old("audit", "--format", "pip-audit").stdout
        == ""
    )
    old("apply", "--with", "security")
    assert "--product" in old.refuses("audit", "--format", "openvex", code=2)
    old.refuses("audit", *VEX[:-1], "ray:latest", code=2)
    epoch = {"SOURCE_DATE_EPOCH": "86400"}
    text = old("audit", *VEX, env=epoch).stdout
    found = statuses(text)
    assert (found[BROWSER], found[AUTH], found[TENSOR]) == ("fixed", "affected", "not_affected")
    assert json.loads(text)["timestamp"] == "1970-01-02T00:00:00Z"
    ray = {"@id": "pkg:pypi/ray@2.9.3"}
    image = {"@id": f"pkg:oci/ray@sha256%3A{DIGEST}", "subcomponents": [ray]}
    assert all(each["products"] == [image] for each in json.loads(text)["statements"])
    assert "ignoreUntil = 1970-02-01" in old("audit", "--format", "osv-scanner", env=epoch).stdout
    for name in ("osv-scanner", "pip-audit"):
        text = old("audit", "--format", name).stdout
        assert ("GHSA-q279-jhrf-cc6v" in text, AUTH in text, TENSOR in text) == (True, False, False)


@pytest.mark.slow
def test_a_wheel(old, tmp_path):
    assert states(old, "--wheel", real.wheel(), code=1)[BROWSER] == "open"
    built = old.json("wheel", real.wheel(), "--with", "security", "-o", tmp_path, code=0)
    assert states(old, "--wheel", built["path"], code=0)[BROWSER] == "patched"
    vex = old("audit", "--wheel", built["path"], "--format", "openvex").stdout
    assert f'"pkg:pypi/ray@2.9.3%2Braypatch.h{built["fingerprint"]}"' in vex
    assert "with -r" in old("audit", "--wheel", built["path"], "--format", "pip-audit").stderr
    installer("uv", old, "install", "--no-deps", "--link-mode=copy", built["path"])
    assert "ray==2.9.3" in old("audit", "--format", "requirements").stdout.splitlines()
    old("audit", "--format", "openvex")
    old("apply", "--skip", "progress-bars")  # its version no longer names these files
    old.refuses("audit", "--format", "openvex", code=2)


def test_a_built_in_fix_is_judged_by_its_own_pairs_beside_a_users(old, tmp_path):
    folder, changed = tmp_path / "fixes", {GUARD: (old.ray / GUARD).read_text() + "MINE = 1\n"}
    toy.author(old, folder, "mine", changed, "--advisory", "CVE-2099-1")
    old("apply", "--with", "security", "--patches", folder)
    found = states(old, code=0)
    assert (found["CVE-2099-1"], found[BROWSER]) == ("patched", "patched")
    toy.describe(folder, "mine", advisories=[BROWSER, "CVE-2026-27482"])
    done = old.json("apply", "--with", "security", "--skip", "browser-guard", "--patches", folder)
    assert BROWSER in done["left_open"]
    assert states(old, code=1)[BROWSER] == "open"
    assert BROWSER not in old("audit", "--format", "pip-audit").stdout
    toy.write(old.ray, {GUARD: changed[GUARD] + "MORE = 1\n"})
    assert states(old, code=1)[BROWSER] == "unknown"


def test_openvex_has_a_statement_even_where_nothing_is_open_or_patched():
    stated = statuses(openvex(raypatch.audit(ray_version="2.61.0")))
    assert stated[BROWSER] == "fixed"
    assert AUTH not in stated
