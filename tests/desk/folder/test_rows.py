"""Hashes and checks decide what a fix is on a Ray, and one folder serves many releases."""

import json
import re
import shutil

import pytest

from tests.support import needs, toy
from tests.support.node import run, snapshot
from tests.support.toy import WORKER

UTILS = "_private/utils.py"
MOVED = {**toy.FILES, WORKER: "import os\n" + toy.FILES[WORKER]}
REWRITTEN = {**toy.FILES, WORKER: "value_3 = 4\n"}


def outcomes(folder, name):
    return {
        release: row["outcome"] for row in toy.rows(folder, name) for release in row["releases"]
    }


@pytest.fixture
def checked(fixes, own):
    """Selects `early`, which now has a check."""
    toy.write(fixes, {"early/check.py": toy.SHOWS_3})
    return (*own, "--only", "early")


def test_each_distinct_pair_is_stored_once_and_is_a_plain_diff(node, fixes, own, tmp_path, engine):
    earlier = {**toy.FILES, WORKER: "# a\n# b\n" + toy.FILES[WORKER]}
    wheels = [toy.wheel(tmp_path, MOVED, "2.0.0"), toy.wheel(tmp_path, earlier, "0.9.0")]
    ported = node.json("port", *own, "--to", wheels[0], "--to", wheels[1], code=0)
    assert [each["ray"]["version"] for each in ported["releases"]] == ["2.0.0", "0.9.0"]
    assert sorted(path.name for path in (fixes / "late").iterdir()) == [
        "0.9.0",
        "fix.json",
        "hashes.json",
    ]
    for ending in ("diff", "patch"):
        toy.write(tmp_path, {"in": earlier[WORKER]})
        pair = fixes / f"late/0.9.0/{WORKER}.{ending}"
        assert "offset" not in run([needs.program("patch"), "-F0", tmp_path / "in", pair]).stdout
        assert (tmp_path / "in").read_text() == toy.changed(WORKER, 33, earlier)
    for version, files in (("1.0.0", toy.FILES), ("2.0.0", MOVED), ("0.9.0", earlier)):
        toy.reinstall(node, files, version)
        node("apply", *own, "--only", "late", *engine)
        assert (node.ray / WORKER).read_text() == toy.changed(WORKER, 33, files)


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_releases_and_ranges_are_fetched_once(node, fixes, own, tmp_path, installer):
    releases = {"1.1.0": MOVED, "1.2.0": toy.FILES, "1.3.0": MOVED}
    env = {
        **toy.index(tmp_path, releases),
        "RAYPATCH_INSTALLER": installer,
        "PATH": needs.SEARCH_PATH,
    }
    node("port", *own, "--to", "1.1.0..1.2.0", "--to", "1.3.0", env=env)
    assert [row["releases"] for row in toy.rows(fixes, "late")] == [
        ["1.0.0", "1.2.0"],
        ["1.1.0", "1.3.0"],
    ]
    assert "Cannot get Ray 1.4.0" in node.refuses("port", *own, "--to", "1.4.0", env=env, code=3)
    for wheel in tmp_path.glob("*.whl"):
        wheel.unlink()
    toy.author(node, fixes, "new", {WORKER: toy.changed(WORKER, 20)})
    node("port", *own, "--to", "1.1.0..1.3.0", env=env)
    assert sorted(outcomes(fixes, "new")) == ["1.0.0", *releases]
    node("drop", "--ray-version", "1.2.0..1.3.0", "--patches", fixes)
    assert sorted(outcomes(fixes, "late")) == sorted(outcomes(fixes, "new")) == ["1.0.0", "1.1.0"]


@pytest.mark.parametrize("target", ["2.48.0..2.40.0", "latest", "2.13.0..2.14.0", "no.whl"])
def test_a_target_that_means_nothing(node, own, target):
    node.refuses("port", *own, "--to", target, code=2)


def test_never_half_a_fix(node, fixes, own):
    """It changes one file on 1.0.0, and two on 2.0.0. Then only the second differs."""
    second = {**toy.FILES, UTILS: "# 2\n" + toy.FILES[UTILS]}
    third = {**toy.FILES, UTILS: "# 3\n# 3\n" + toy.FILES[UTILS]}
    toy.reinstall(node, second, "2.0.0")
    toy.author(node, fixes, "late", {UTILS: toy.changed(UTILS, 30, second)})
    toy.reinstall(node, third, "3.0.0")
    only = (*own, "--only", "late")
    node.refuses("apply", *only, code=3)
    node("port", *only)
    assert node.json("apply", *only, code=0)["changes"] == [UTILS, WORKER]
    toy.reinstall(node)  # whose second file was not available, so it is known by its number too
    assert node.json("apply", *only, code=0)["changes"] == [WORKER]
    toy.reinstall(node, version="1.0.1")
    node.refuses("apply", *only, code=3)
    toy.reinstall(node)
    node("port", *only)
    toy.reinstall(node, version="1.0.1")
    assert node.json("apply", *only, code=0)["changes"] == [WORKER]


def test_two_nightlies_are_both_served(node, fixes, own):
    reworded = {**toy.FILES, WORKER: toy.FILES[WORKER].replace("_32 = 32", "_32 = 0")}
    again = {**toy.FILES, WORKER: toy.FILES[WORKER].replace("_34 = 34", "_34 = 0")}
    for files in (reworded, again):
        toy.reinstall(node, files, "3.0.0.dev0")
        toy.author(node, fixes, "late", {WORKER: toy.changed(WORKER, 33, files)})
    for files in (reworded, again):
        toy.reinstall(node, files, "3.0.0.dev0")
        node("apply", *own, "--only", "late")
        assert (node.ray / WORKER).read_text() == toy.changed(WORKER, 33, files)


def test_two_ported_nightlies_are_both_served(node, own):
    nightlies = [{**toy.FILES, WORKER: top + toy.FILES[WORKER]} for top in ("# a\n", "# b\n# b\n")]
    for files in nightlies:
        toy.reinstall(node, files, "3.0.0.dev0")
        node("port", *own)
    for files in nightlies:
        toy.reinstall(node, files, "3.0.0.dev0")
        node("apply", *own, "--only", "late")
        assert (node.ray / WORKER).read_text() == toy.changed(WORKER, 33, files)


def test_a_check_overrules_a_declaration(node, fixes, own):
    only = (*own, "--only", "early")
    toy.write(fixes, {"early/check.py": toy.SHOWS_3})
    node("declare", "early", "--upstream-from", "1.5.1", "--patches", fixes)
    toy.reinstall(node, {**toy.FILES, WORKER: "value_3 = 1 + 2\n"}, "1.6.0")
    assert node.json("apply", *only, code=0)["declared"] == ["early"]
    node.refuses("apply", "--adapt", *only, code=3)
    node.refuses("port", *only, code=5)


def test_bundle_refuses_an_overlap_with_a_built_in_fix(slim, tmp_path):
    path = "dashboard/modules/job/cli.py"
    files = {str(p.relative_to(slim.ray)): p.read_bytes() for p in slim.ray.rglob("*.py")}
    new = files[path].decode().replace("list2cmdline(entrypoint)", "str(entrypoint)")
    toy.reinstall(slim, files, "2.9.4")
    toy.author(slim, tmp_path / "f", "mine", {path: new})
    said = slim.refuses("bundle", "--patches", tmp_path / "f", "-o", tmp_path / "b", code=5)
    assert "job-shell-command and mine overlap" in said


def test_a_nightly_label_does_not_make_a_fix_upstream(slim):
    files = {str(p.relative_to(slim.ray)): p.read_bytes() for p in slim.ray.rglob("*.py")}
    toy.reinstall(slim, files, "3.0.0.dev0")
    found = slim.json("apply", "--only", "click-sentinel", code=0)
    assert (found["selected"], found["upstream"]) == (["click-sentinel"], [])


def test_the_check_decides_each_row(node, fixes, checked, tmp_path):
    releases = {"0.5.0": REWRITTEN, "2.0.0": MOVED, "3.0.0": {**toy.FILES, WORKER: "value_3 = 5\n"}}
    env = {**toy.index(tmp_path, releases), "RAYPATCH_INSTALLER": "uv", "PATH": needs.SEARCH_PATH}
    assert "has not decided" in node("port", "--check", *checked, code=1).stdout
    node("port", *checked)
    node("port", *checked, "--to", ",".join(releases), env=env)
    expected = {"0.5.0": "unaffected", "1.0.0": "applies", "2.0.0": "applies", "3.0.0": "upstream"}
    assert outcomes(fixes, "early") == expected
    node("port", "--check", *checked)
    for version in ("0.5.0", "3.0.0"):
        toy.reinstall(node, releases[version], "3.0.0.dev0")
        result = node.json("apply", *checked, code=0)
        assert (result[expected[version]], result["declared"]) == (["early"], [])


def test_a_check_that_is_wrong_costs_no_pair_and_a_corrected_one_decides_again(
    node, fixes, checked
):
    toy.write(fixes, {"early/check.py": "exit(0)"})
    before = snapshot(fixes)
    assert "never shown the defect" in node.refuses("port", *checked, code=5)
    assert snapshot(fixes) == before
    only_on_1 = "import importlib.metadata as m\nif m.version('ray') != '1.0.0': exit(0)\n"
    toy.write(fixes, {"early/check.py": only_on_1 + toy.SHOWS_3})
    node("port", *checked)
    toy.reinstall(node, MOVED, "2.0.0")
    node("port", *checked)
    assert outcomes(fixes, "early")["2.0.0"] == "upstream"
    toy.write(fixes, {"early/check.py": toy.SHOWS_3})
    assert "Ray 2.0.0: early" in node("port", "--check", *checked, code=1).stdout
    node("port", *checked)
    assert outcomes(fixes, "early")["2.0.0"] == "applies"


def test_a_part_that_one_release_had_is_not_left_out_of_the_next(node, own):
    only = (*own, "--only", "early")
    toy.reinstall(node, {**toy.FILES, UTILS: toy.FIXES["early"][UTILS]}, "1.1.0")
    node("port", *only)
    toy.reinstall(node, {**toy.FILES, UTILS: "# 1.2\n" + toy.FILES[UTILS]}, "1.2.0")
    assert node.json("apply", "--adapt", *only, code=0)["changes"] == [UTILS, WORKER]


@pytest.mark.parametrize("by_hand", [False, True])
def test_having_the_hunks_of_an_older_version_is_not_upstream_for_ever(node, fixes, own, by_hand):
    toy.reinstall(node, {**toy.FILES, **toy.FIXES["late"]}, "2.0.0")
    node("port", *own, "--only", "late")
    toy.reinstall(node)
    if by_hand:
        diff = fixes / f"late/1.0.0/{WORKER}.diff"
        diff.write_text(diff.read_text().replace("= 99", "= 77"))
        assert "support Ray 2.0.0" in node("refresh", "--patches", fixes).stderr
    else:
        more = {WORKER: toy.changed(WORKER, 20, toy.FIXES["late"])}
        node.follow(toy.author(node, fixes, "late", more).stderr)
    assert outcomes(fixes, "late") == {"1.0.0": "applies"}


def test_refreshing_one_nightly_keeps_the_others_own_pair(node, fixes):
    nightlies = [{**toy.FILES, "notes.txt": f"{n}\n"} for n in (1, 2)]
    for files in nightlies:
        toy.reinstall(node, files, "3.0.0.dev0")
        work = node("edit", "x", "notes.txt", "old.py", "--patches", fixes).stdout.strip()
        toy.write(work, {"ray/notes.txt": "mine\n", "ray/old.py": "OLD = 2\n"})
        node("commit", "x", "--force", "--patches", fixes)
    (diff,) = fixes.glob("x/*/old.py.diff")
    diff.write_text(diff.read_text().replace("= 2", "= 3"))
    node("refresh", "--patches", fixes)
    assert len(list(fixes.glob("x/*/notes.txt.diff"))) == 2


def test_a_check_runs_with_the_packages_and_fixes_that_it_names(node, fixes, checked, tmp_path):
    package = tmp_path / "helper"
    info = "helper-1.dist-info"
    toy.write(
        package,
        {
            "helper.py": "",
            f"{info}/RECORD": "",
            f"{info}/METADATA": "Metadata-Version: 2.1\nName: helper\nVersion: 1\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        },
    )
    shutil.move(
        shutil.make_archive(str(package), "zip", package), tmp_path / "helper-1-py3-none-any.whl"
    )
    toy.write(fixes, {"early/check.py": "import helper, ray.extra.deep.new\n" + toy.SHOWS_3})
    toy.describe(fixes, "early", check={"packages": ["helper==1"], "fixes": ["shape"]})
    env = {**toy.index(tmp_path, {"1.0.0": toy.FILES}), "PATH": needs.SEARCH_PATH}
    node("port", *checked, env=env)
    assert toy.rows(fixes, "early")[0]["checked"]
    assert not list(tmp_path.glob("user-cache/raypatch/environments/*"))  # pip's are not kept


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("exit(77)", "skipped"),
        ("1 / 0", "ZeroDivisionError"),
        ("exit(10)", "and patched defect"),
    ],
)
def test_no_row_from_a_check_that_proves_nothing(node, fixes, checked, script, said):
    toy.write(fixes, {"early/check.py": script})
    toy.reinstall(node, MOVED, "2.0.0")
    before = snapshot(fixes)
    assert said in node.refuses("port", *checked, code=5)
    assert snapshot(fixes) == before


@pytest.mark.parametrize("at_hand", [False, True])
def test_a_witness_parts_releases_whose_files_are_the_same(node, fixes, checked, tmp_path, at_hand):
    cured = {**toy.FILES, "__init__.py": "SEEN = 0\n"}
    node("port", *checked)
    if at_hand:
        node(
            "port",
            *checked,
            "--to",
            toy.wheel(tmp_path, cured, "2.0.0"),
            env={"PATH": needs.SEARCH_PATH},
        )
    else:
        toy.reinstall(node, cured, "2.0.0")
        node("port", *checked)
    assert outcomes(fixes, "early") == {"1.0.0": "applies", "2.0.0": "upstream"}
    for files, version, key in ((toy.FILES, "1.0.0", "selected"), (cured, "7.0.0", "upstream")):
        toy.reinstall(node, files, version)
        assert node.json("apply", *checked, code=0)[key] == ["early"]
    toy.reinstall(node, version="7.0.0")
    node("apply", *checked, code=0 if at_hand else 3)


def test_a_file_that_has_moved_does_not_read_as_unaffected(node, fixes, own):
    toy.author(node, fixes, "head", {"dashboard/head.py": toy.changed("dashboard/head.py", 1)})
    check = "try: from ray.dashboard.head import head_1\nexcept ImportError: exit(0)\n"
    toy.write(fixes, {"head/check.py": check + "exit(10 if head_1 == 1 else 0)"})
    node("port", *own, "--only", "head")
    without = {path: text for path, text in toy.FILES.items() if "head" not in path}
    only = (*own, "--only", "head")
    toy.reinstall(node, without, "0.5.0")
    node("port", *only)
    assert node.json("apply", *only, code=0)["unaffected"] == ["head"]
    toy.reinstall(node, {**without, WORKER: MOVED[WORKER], "new/head.py": "x = 1\n"}, "2.0.0")
    node.refuses("apply", *only, code=3)


def test_declared_upstream_is_said_to_be_so_and_never_trusted_over_hunks(node, fixes, own):
    only = (*own, "--only", "late")
    node("declare", "late", "--upstream-from", "1.5.1", "--patches", fixes)
    for files, version, code in (
        (REWRITTEN, "1.5.0", 3),
        (REWRITTEN, "3.0.0.dev0", 3),
        (REWRITTEN, "1.5.1", 0),
    ):
        toy.reinstall(node, files, version)
        node("apply", *only, code=code)
    assert node.json("port", *only, code=0)["releases"][0]["fixes"][0]["declared"]
    assert node.json("apply", "--adapt", *only, code=0)["declared"] == ["late"]
    toy.reinstall(node, MOVED, "1.6.0")  # which lacks it after all
    assert "late (declared upstream)" in node("apply", *only).stdout
    assert "upstream (declared)" in node("list", *only).stdout
    assert node.json("apply", "--check", "--adapt", *only, code=1)["adapted"] == ["late"]
    node("port", *only)
    assert node.json("apply", *only, code=0)["selected"] == ["late"]
    node("declare", "late", "--upstream-from", "none", "--patches", fixes)
    toy.reinstall(node, REWRITTEN, "1.5.1")
    node.refuses("apply", *only, code=3)


def test_a_fix_that_is_only_for_some_releases(node, fixes, own):
    only = (*own, "--only", "late")
    node("declare", "late", "--only-for", "0.1.0..1.0.0,1.2.0", "--patches", fixes)
    for version, applies in (("1.0.0", True), ("1.1.0", False), ("1.2.0", True)):
        toy.reinstall(node, version=version)
        result = node.json("apply", *only, code=0)
        assert (result["selected"], result["declared"]) == (
            ["late"] * applies,
            ["late"] * (not applies),
        )
    toy.reinstall(node, MOVED, "3.0.0.dev0")
    node.refuses("apply", *only, code=3)
    for words in (["--only-for", "soon"], ["--upstream-from", "1..2"], []):
        node.refuses("declare", "late", *words, "--patches", fixes, code=2)


def test_a_new_fix_that_would_lose_releases_is_pointed_out(node, fixes, own, tmp_path):
    releases = {"2.0.0": MOVED, "3.0.0": {**toy.FILES, WORKER: "# 3\n" + toy.FILES[WORKER]}}
    env = toy.index(tmp_path, releases)
    node("port", *own, "--to", "2.0.0,3.0.0", env=env)
    node("port", "--check", *own)
    toy.author(node, fixes, "new", {WORKER: toy.changed(WORKER, 20)})
    before = snapshot(fixes, times=True)
    problems = node.json("port", "--check", *own, code=1)["releases"]
    assert [[*each["problems"]] for each in problems] == [[], ["new"], ["new"]]
    assert snapshot(fixes, times=True) == before
    for words in (["refresh", "--check", *own[1:]], ["bundle", *own, "-o", tmp_path / "bundle"]):
        said = node(*words).stderr
        assert "new is not known to support Ray 2.0.0, 3.0.0" in said
    node.follow(said, env=env)
    assert node.json("bundle", *own, "-o", tmp_path / "bundle")["releases"] == ["1.0.0", *releases]
    node("port", "--check", *own)


def test_an_overlap_is_found_across_releases_with_the_same_file(node, fixes, own, tmp_path):
    toy.reinstall(node, version="1.0.1")
    toy.author(node, fixes, "rival", {WORKER: toy.FILES[WORKER].replace("_33 = 33", "_33 = 8")})
    assert "late and rival overlap" in node.refuses("bundle", *own, "-o", tmp_path / "b", code=5)
    assert "overlap" in node("port", "--check", *own, env={"PIP_NO_INDEX": "1"}, code=1).stdout
    for name, release in (("late", "1.0.0"), ("rival", "1.0.1")):
        node("declare", name, "--only-for", release, "--patches", fixes)
    node("bundle", *own, "-o", tmp_path / "b")


def test_a_stock_ray_that_a_folder_or_a_hook_serves_is_stock(node, fixes, own):
    assert node.json("status", code=3)["state"] == "unsupported"
    assert node.json("status", "--patches", fixes, code=1)["state"] == "stock"
    assert node.json("status", env={"RAYPATCH_PATCHES": fixes}, code=1)["state"] == "stock"
    node("hook", "install", *own)
    assert node.json("status", *own, code=0)["has_selection"] is True
    assert "differs" in node("status", *own, "--skip", "late", code=1).stdout
    toy.reinstall(node)
    assert node.json("status", code=1)["state"] == "stock"


def without_a_pair(text):
    document = json.loads(text)
    document["rows"][0]["pairs"].popitem()
    return json.dumps(document)


def as_conflict(text):
    head, row, tail = re.split(r"(?m)(^.*\"releases\".*\n)", text)
    return f"{head}<<<<<<< ours\n{row}=======\n{row}>>>>>>> theirs\n{tail}"


@pytest.mark.parametrize(
    ("name", "damage", "key"),
    [
        ("hashes.json", without_a_pair, "rows[0]"),
        ("hashes.json", as_conflict, "rows"),
        ("hashes.json", lambda text: re.sub(r'(?<="result": ").', "g", text), "pairs"),
        ("hashes.json", lambda text: text.replace('"applies"', '"upstream"'), "outcome"),
        ("hashes.json", lambda text: text[:150], "patch"),
        ("hashes.json", lambda text: None, "missing"),
        ("fix.json", lambda text: text.replace("{", '{"optinal": true,'), "optinal"),
        ("fix.json", lambda text: text.replace("{", '{"groups": "bugs",'), "groups"),
        ("fix.json", lambda text: text.replace("{", '{"reason": "Twice",'), "reason"),
        (
            "fix.json",
            lambda text: text.replace("{", '{"check": {"packages": ["-i x"]},'),
            "packages",
        ),
        ("fix.json", lambda text: text.replace("\n}", "\n=======\n}"), "reason"),
    ],
)
def test_a_damaged_file_is_named_with_its_key_and_its_cure(node, fixes, own, name, damage, key):
    clean, path = snapshot(fixes), fixes / "early" / name
    toy.write(fixes, {path: damage(path.read_text())})
    for words in (["refresh", "--check", *own[1:]], ["apply", *own]):
        said = node.refuses(*words, code=5)
        assert str(path) in said
        assert key in said
    if name == "fix.json":  # what a person wrote is never dropped
        damaged = snapshot(fixes)
        node.refuses("refresh", *own[1:], code=5)
        assert snapshot(fixes) == damaged
    else:
        node.follow(said)
        assert snapshot(fixes) == clean


def test_two_branches_that_each_added_a_release_merge(node, fixes, own, tmp_path):
    git = [needs.program("git"), "-c", "user.name=T", "-c", "user.email=t@example.com"]
    releases = {"2.0.0": MOVED, "3.0.0": {**toy.FILES, WORKER: "# 3\n" + toy.FILES[WORKER]}}
    for words in (["init", "-qb", "base"], ["add", "."], ["commit", "-qm", "base"]):
        run([*git, *words], cwd=fixes)
    for version, files in releases.items():
        run([*git, "checkout", "-qb", version, "base"], cwd=fixes)
        node("port", *own, "--to", toy.wheel(tmp_path, files, version))
        run([*git, "commit", "-qam", version], cwd=fixes)
    run([*git, "merge", "2.0.0"], cwd=fixes, code=1)
    node.follow(node.refuses("apply", *own, code=5))
    for version, files in releases.items():
        toy.reinstall(node, files, version)
        assert node.json("apply", *own, code=0)["fixes"] == sorted(toy.FIXES)
