"""The built-in fixes' own files. tests/fixes/matrix.py runs them against each release."""

import json
import re

import pytest

from raypatch.desk.checks.run import is_checked
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.coverage import recorded_releases
from raypatch.node.catalog.loading import load_every_row
from tests.support import needs, real

FIXES = builtin().fixes
RELEASES = recorded_releases(FIXES.values())


@pytest.mark.parametrize("name", FIXES)
def test_a_check_decided_every_release_and_each_pair_says_why(name):
    fix = load_every_row(FIXES[name])
    assert fix.check
    assert fix.patch_on
    assert sorted(release for row in fix.rows for release in row.releases) == sorted(RELEASES)
    assert (fix.only, fix.upstream_from) == ((), "")
    for row in fix.rows:
        assert is_checked(fix, row)
        assert row.is_complete
        for pair in row.pairs:
            assert re.search(rb"(?m)^\+.*# raypatch: ", pair.diff), pair.label


def test_the_readme_names_the_releases():
    said = f"all {len(RELEASES)} releases from {RELEASES[0]} to {RELEASES[-1]}"
    assert said in " ".join((needs.ROOT / "README.md").read_text("utf-8").split())


def test_they_are_in_step_and_fit_together(bare):
    folder = ("--patches", needs.ROOT / "patches")
    assert bare("refresh", "--check", *folder).stderr == ""
    bare(
        "port",
        "--check",
        "--no-builtin",
        *folder,
        "--with",
        "all,unbundle",
        env={"PIP_NO_INDEX": "1"},
    )


@pytest.mark.slow
def test_doctor_shows_six_defects_and_its_cure_works(whole, sandbox):
    def doctor(code):
        return sandbox.run(whole.command("doctor", "--only", "base"), code=code).stdout

    said = doctor(1)
    assert f"{5 if real.at_least(2, 44) else 6} defects, 0 errors, 0 skipped" in said
    whole.follow(said)
    assert "0 defects, 0 errors, 0 skipped, 6 ok" in doctor(0)


@pytest.mark.slow
@pytest.mark.long
def test_a_nightly_is_adapted_by_its_checks(whole, sandbox):
    real.shift(whole, "3.0.0.dev0")
    whole.refuses("apply", code=3)
    only = ["--only", "progress-bars,strict-spread"]
    said = sandbox.run(whole.command("apply", "--adapt", *only)).stdout
    assert f"adapted   progress-bars{'' if real.at_least(2, 44) else ', strict-spread'}\n" in said
    assert "unproven" not in said
    sandbox.run(whole.command("doctor", *only))


@pytest.mark.slow
@pytest.mark.real
@pytest.mark.long
def test_no_check_addresses_anything_but_loopback(whole, sandbox, tmp_path):
    calls = "trace=connect,sendto,sendmsg,sendmmsg,execve"
    trace = [
        needs.program("strace"),
        "-fqs200",
        "--seccomp-bpf",
        "-e",
        calls,
        "-o",
        tmp_path / "calls",
    ]
    done = sandbox.run([*trace, *whole.command("doctor", "--with", "all", "--json")], code=1)
    assert sum(check["result"] == "defect" for check in json.loads(done.stdout)["checks"]) > 20
    text = (tmp_path / "calls").read_text(errors="replace")
    assert 'inet_addr("127.0.0.1")' in text  # so the checks' own calls are traced
    assert set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', text)) <= {"127.0.0.1", "::1"}
    assert not re.search(r'execve\("[^"]*(raylet|gcs_server)', text)
