"""What people ask before they change anything: is it worth an upgrade, and what will it do?"""

import raypatch
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.pins import read_pins
from tests.support import toy
from tests.support.node import run
from tests.support.programs import installer

GUARDED = ["CVE-2025-62593", "CVE-2026-27482"]


def test_a_release_by_number_is_judged_as_its_stock_install_is(slim):
    def facts(audit):
        return [
            [each[key] for key in ("id", "state", "fix", "cured_in")]
            for each in audit["advisories"]
        ]

    installed = slim.json("audit", code=1)
    toy.uninstall(slim.site)
    by_number = slim.json("audit", "--ray-version", installed["ray"]["version"], code=1)
    assert (facts(by_number), by_number["bundled"]) == (facts(installed), None)
    assert (
        "(browser-guard). Cured in Ray 2.54.0"
        in slim("audit", "--ray-version", "2.9.3", code=1).stdout
    )
    assert raypatch.audit(ray_version="2.61.0").passed
    slim.refuses("audit", "--ray-version", "2.9.3", "--format", "openvex", code=2)
    slim.refuses("audit", "--ray-version", "2.9.3", "--wheel", "any", code=2)
    slim.refuses("audit", "--ray-version", "1.13.0", code=3)


def test_list_says_which_release_has_each_cure(bare):
    listed = bare.json("list", "--ray-version", "2.9.0", code=0)
    cured = {each["name"]: each["cured_in"] for each in [*listed["fixes"], *listed["pins"]]}
    # Two releases in between only hide the defect of serve-fastapi.
    assert (cured["strict-spread"], cured["serve-fastapi"]) == ("2.44.0", "2.57.0")
    assert cured["progress-bars"] is None
    assert "until 2.44.0" in bare("list", "--ray-version", "2.9.0").stdout


def test_constraints_has_the_pins_of_a_release_and_both_installers_read_it(bare, tmp_path):
    pins = [pin for pin in read_pins().pins if pin.is_for("2.9.3")]
    text = bare("constraints", "--ray-version", "2.9.3").stdout
    lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    assert lines == [each for pin in pins for each in pin.requirements] != []
    assert all(f"# {pin.about.name}: {pin.about.reason}." in text for pin in pins)
    assert raypatch.constraints(ray_version="2.9.3+raypatch.h1").text == text
    found = bare.json("constraints", "--ray-version", "2.9.3", code=0)["pins"]
    assert [pin["name"] for pin in found] == [pin.about.name for pin in pins]
    assert "fastapi" not in bare("constraints", "--ray-version", "2.10.0").stdout
    (tmp_path / "pins.txt").write_text(text)
    for name in ("pip", "uv"):
        installer(
            name, bare, "install", "--no-index", "-c", tmp_path / "pins.txt", toy.wheel(tmp_path)
        )
    assert "no record of Ray 1.0.0" in bare.refuses("constraints", code=3)


def test_an_advisory_stands_for_its_fixes(slim, tmp_path):
    assert slim.json("apply", "--only", "ghsa-q279-jhrf-cc6v", code=0)["fixes"] == ["browser-guard"]
    assert "browser-guard" in slim.json("apply", "--with", GUARDED[1], code=0)["fixes"]
    assert not slim.json("apply", code=0)["changed"]
    done = slim("apply", "--with", GUARDED[1], "--skip", GUARDED[0].lower())
    assert "removed   browser-guard" in done.stdout
    assert "trusted machines" in slim.refuses("apply", "--with", "CVE-2023-48022", code=2)
    assert "Ray 2.8.1 and later" in slim.refuses("apply", "--skip", "CVE-2023-6019", code=2)
    slim.refuses("apply", "--with", "CVE-1999-0001", code=2)
    slim("bundle", "--only", "base", "-o", tmp_path / "bundle")
    done = run([slim.python, tmp_path / "bundle", "apply", "--with", GUARDED[0]], code=2)
    assert "made without browser-guard" in done.stderr


def test_an_advisory_of_a_users_fix(node, own, fixes):
    toy.describe(fixes, "late", advisories=["TEAM-1"])
    assert node.json("apply", *own, "--only", "team-1", code=0)["fixes"] == ["late"]
    assert node.json("revert", code=0)["reopened"] == ["TEAM-1"]


def test_what_is_added_and_removed_is_shown_with_its_caveats(slim):
    guard, glob = builtin().fixes["browser-guard"], builtin().fixes["log-glob"]
    assert slim.json("apply", "--only", "browser-guard,strict-spread")["added"] == [
        "browser-guard",
        "strict-spread",
    ]
    words = ["apply", "--only", "log-glob,strict-spread"]
    said = slim(*words, "--check", code=1).stdout
    assert f"to add    log-glob: {glob.reason}\n    caveats {' '.join(glob.cautions)}\n" in said
    assert f"to remove browser-guard: {guard.reason}\n" in said
    assert f"reopens   {', '.join(GUARDED)}\n" in said
    assert "strict-spread:" not in said
    assert f"reopened  {', '.join(GUARDED)}\n" in slim("revert").stdout
    assert "added     log-glob" in slim(*words).stdout
    assert "  added" not in slim(*words).stdout
