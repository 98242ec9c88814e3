"""port, and finishing a conflict by hand."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import needs, real, toy
from tests.support.node import on_a_terminal, run
from tests.support.toy import WORKER

STOCK = toy.FILES[WORKER]
MOVED = {**toy.FILES, WORKER: "import os\n" + STOCK}
REWRITTEN = {**toy.FILES, WORKER: STOCK.replace("value_4 = 4", "value_4 = 0")}


def port(node, own, *options, code=0):
    fixes = node.json("port", *own, *options, code=code)["releases"][-1]["fixes"]
    return {fix["name"]: fix["outcome"] for fix in fixes}


def test_unchanged_moved_and_upstream(node, own):
    toy.reinstall(node, {**toy.FILES, WORKER: "import os\n" + toy.FIXES["late"][WORKER]}, "2.0.0")
    assert "raypatch port" in node.refuses("apply", *own, code=3)
    assert port(node, own) == {"early": "moved", "late": "already upstream", "shape": "unchanged"}
    assert "late (upstream)" in node("apply", *own).stdout
    assert node.eval("import ray; print(ray.SEEN, ray.worker.value_33)") == "9 99"
    toy.reinstall(node)
    assert node.json("apply", *own)["fixes"] == ["early", "late", "shape"]


@pytest.mark.parametrize("to_wheel", [False, True])
def test_a_conflict_can_be_finished(node, fixes, own, tmp_path, to_wheel):
    options = ["--to", toy.wheel(tmp_path, REWRITTEN, "2.0.0")] * to_wheel
    if not to_wheel:
        toy.reinstall(node, REWRITTEN, "2.0.0")
    said = node("port", *own, *options, code=5).stderr
    why = "this Ray has other code" if to_wheel else "the hunk for line 1 does not match"
    assert f"ray/{WORKER}: {why}" in said
    listed = node.json("list", *own, "--ray-version", "2.0.0")["fixes"]
    assert [fix["name"] for fix in listed if fix["state"] != "unsupported"] == ["late", "shape"]
    editing = node("edit", "early", "--patches", fixes)
    assert f"{WORKER}:3\n" in editing.stderr
    work = Path(editing.stdout.strip(), "ray")
    assert (work / "_private/utils.py").read_text() == toy.FIXES["early"]["_private/utils.py"]
    assert "markers are left" in node.refuses("commit", "early", "--patches", fixes, code=5)
    toy.write(work, {WORKER: toy.changed(WORKER, 3, REWRITTEN)})
    node.follow(said)
    assert set(port(node, own, *options).values()) == {"unchanged"}
    toy.reinstall(node, REWRITTEN, "2.0.0")
    node("apply", *own)
    assert node.eval("import ray; print(ray.SEEN, ray.worker.value_4)") == "9 0"


def test_the_nearest_version_goes_first_and_then_the_others(node, fixes, own):
    toy.reinstall(node, REWRITTEN, "5.0.0")
    toy.author(node, fixes, "early", {WORKER: toy.changed(WORKER, 3, REWRITTEN)})
    for files, version, source in ((MOVED, "4.0.0", "1.0.0"), (REWRITTEN, "1.1.0", "5.0.0")):
        toy.reinstall(node, {**files, WORKER: files[WORKER] + f"# {version}\n"}, version)
        assert (
            node.json("port", *own, "--only", "early", code=0)["releases"][0]["fixes"][0]["from"]
            == source
        )


def test_a_failed_check_is_shown_and_not_the_conflict_of_another_version(
    node, fixes, own, tmp_path
):
    toy.reinstall(node, REWRITTEN, "5.0.0")
    toy.author(node, fixes, "early", {WORKER: toy.changed(WORKER, 3, REWRITTEN)})
    (fixes / "early" / "check.py").write_text("raise SystemExit(10)\n")
    options = ["--only", "early", "--to", toy.wheel(tmp_path, MOVED, "1.1.0")]
    assert "does not prove it" in node("port", *own, *options, code=5).stderr


def test_an_older_version_that_lacks_a_file_is_not_the_whole_fix(node, fixes, own):
    toy.reinstall(node, MOVED, "2.0.0")
    toy.author(node, fixes, "late", {"notes.txt": "one\n2\nthree\n"})
    toy.reinstall(node, {**MOVED, "notes.txt": "all new\n"}, "2.1.0")
    assert port(node, own, code=5)["late"] == "conflict"


@pytest.mark.parametrize("by_hand", [False, True])
def test_what_a_later_ray_had_already_is_not_left_out_of_an_earlier_one(node, fixes, own, by_hand):
    utils, whole = "_private/utils.py", toy.FIXES["early"]
    files = REWRITTEN if by_hand else toy.FILES
    toy.reinstall(node, {**files, utils: whole[utils]}, "3.0.0")
    if by_hand:
        toy.author(node, fixes, "early", {WORKER: toy.changed(WORKER, 3, files)})
    port(node, own)
    toy.reinstall(node, {**files, utils: "# 2.9\n" + toy.FILES[utils]}, "2.9.0")
    node.refuses("apply", *own, "--only", "early", code=3)
    if by_hand:
        assert port(node, own, code=5)["early"] == "conflict"
    else:
        port(node, own)
        assert node.json("apply", *own, "--only", "early")["changes"] == sorted(whole)


def test_an_import_that_was_partly_in_does_not_port_backwards(node, fixes, own):
    toy.reinstall(node, {**toy.FILES, "old.py": "OLD = 2\n"}, "3.0.0")
    diff = toy.diff("old.py", "OLD = 2\n") + toy.diff("notes.txt", "one\n2\nthree\n")
    node("import", "-", "--name", "two", "--patches", fixes, input=diff)
    toy.reinstall(node, version="2.0.0")
    assert "Import it again" in node("port", *own, "--only", "two", code=5).stderr
    node("edit", "two", "--patches", fixes)
    assert "in ray/old.py" in node.refuses("commit", "two", "--patches", fixes, code=5)
    toy.reinstall(node, {**toy.FILES, "old.py": "OLD = 2\n"}, "2.0.0")
    assert node.json("apply", *own, "--only", "two", code=0)["changes"] == ["notes.txt"]


def test_a_twin_that_looks_fixed_does_not_make_a_fix_upstream(bare, tmp_path):
    body, own = toy.numbered("v", 9), ("--no-builtin", "--patches", tmp_path / "fixes")
    fixed = body.replace("5 = 5", "5 = 0")
    toy.install(bare.site, {"__init__.py": f"# one\n{body}# two\n{fixed}"})
    toy.author(bare, own[-1], "first", {"__init__.py": f"# one\n{fixed}# two\n{fixed}"})
    diff = bare("diff", *own).stdout
    run([needs.program("patch"), "--dry-run", "-F0", "-p1"], input=diff, cwd=bare.site)
    reworded = body.replace("4 = 4", "4 = 0")
    toy.reinstall(bare, {"__init__.py": f"# one\n{reworded}# two\n{fixed}"}, "2.0.0")
    assert port(bare, own, code=5) == {"first": "conflict"}


def test_upstream_in_one_release_is_no_proof_for_the_next(node, own):
    cured = {**toy.FILES, WORKER: toy.FIXES["late"][WORKER]}
    only = (*own, "--only", "late")
    toy.reinstall(node, cured, "0.9.0")  # before the release that needed the fix
    assert port(node, only) == {"late": "already upstream"}
    toy.reinstall(node, MOVED, "1.1.0")
    node.refuses("apply", *only, code=3)
    toy.reinstall(node, cured, "2.0.0")
    assert port(node, only) == {"late": "already upstream"}
    toy.reinstall(node, {**toy.FILES, WORKER: "rewritten = 1\n"}, "2.1.0")
    assert port(node, only, code=5) == {"late": "conflict"}
    toy.reinstall(node, MOVED, "3.0.0")  # the defect is back
    assert port(node, only) == {"late": "moved"}


@pytest.mark.parametrize("reworded", [False, True])
def test_a_fix_to_repeated_code_never_moves_to_its_twin(bare, tmp_path, reworded):
    body, own = toy.numbered("v", 9), ("--no-builtin", "--patches", tmp_path / "fixes")
    toy.install(bare.site, {"__init__.py": f"# one\n{body}# two\n{body}"})
    fixed = f"# one\n{body}# two\n" + body.replace("5 = 5", "5 = 0")
    toy.author(bare, own[-1], "second", {"__init__.py": fixed})
    second = body.replace("4 = 4", "4 = 0") if reworded else body
    toy.reinstall(bare, {"__init__.py": f"# new\n# one\n{body}# two\n{second}"}, "2.0.0")
    port(bare, own, code=5 * reworded)
    if not reworded:
        bare("apply", *own)
        assert (bare.ray / "__init__.py").read_text() == "# new\n" + fixed


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({**toy.FILES, "old.py": "OLD = 1\nKEEP = 2\n"}, "shape"),
        ({**toy.FILES, "extra/deep/new.py": "THEIRS = 1\n"}, "shape"),
        ({path: text for path, text in toy.FILES.items() if "utils" not in path}, "early"),
    ],
)
def test_files_that_came_or_went(node, own, files, name):
    toy.reinstall(node, files, "2.0.0")
    assert [n for n, outcome in port(node, own, code=5).items() if outcome == "conflict"] == [name]


def test_a_fix_whose_file_has_gone_is_not_saved_by_halves(node, fixes, own):
    toy.reinstall(
        node, {path: text for path, text in toy.FILES.items() if "utils" not in path}, "2.0.0"
    )
    assert "utils.py:1\n" in node("edit", "early", "--patches", fixes).stderr
    node.refuses("commit", "early", "--patches", fixes, code=5)
    node("commit", "early", "--patches", fixes, "--force")


def test_amending_a_fix_that_was_ported_says_how_to_port_it_again(node, fixes, own, tmp_path):
    wheel = toy.wheel(tmp_path, MOVED, "2.0.0")
    port(node, own, "--to", wheel)
    said = toy.author(node, fixes, "late", {WORKER: toy.changed(WORKER, 35)}).stderr
    node.follow(said)
    assert port(node, own, "--to", wheel)["late"] == "moved"
    assert "value_35 = 99" in node("diff", *own, "--ray-version", "2.0.0").stdout


@pytest.mark.parametrize("at_hand", [False, True])
def test_an_edit_to_a_shared_pair_reaches_each_release_or_stops_it(
    node, fixes, own, tmp_path, at_hand
):
    env = toy.index(tmp_path, {"2.0.0": MOVED})
    node("port", *own, "--to", "2.0.0" if at_hand else next(tmp_path.glob("*.whl")), env=env)
    (diff,) = fixes.glob("late/**/*.diff")
    diff.write_text(diff.read_text().replace("= 99", "= 77"))
    said = node("refresh", "--patches", fixes).stderr
    assert ("late is not known to support Ray 2.0.0" in said) != at_hand
    toy.reinstall(node, MOVED, "2.0.0")
    if not at_hand:
        node.refuses("apply", *own, code=3)
        node.follow(said, env=env)
    node("apply", *own)
    assert node.eval("import ray; print(ray.worker.value_33)") == "77"


def test_an_edit_to_a_ported_built_in_fix_counts(slim, tmp_path):
    folder = ("--patches", tmp_path / "fixes")
    real.shift(slim, slim.version + ".1")
    port(slim, folder, "--only", "ssh-control-persist")
    (diff,) = tmp_path.rglob("fixes/**/command_runner.py.diff")
    diff.write_text(diff.read_text().replace("300s", "900s"))
    folder += ("--only", "ssh-control-persist")
    slim.refuses("apply", *folder, code=5)
    slim("refresh", *folder[:2])
    port(slim, folder)
    slim("apply", *folder)
    assert '"900s"' in (slim.ray / "autoscaler/_private/command_runner.py").read_text()


def test_a_ray_that_is_served_already_needs_no_copy(slim, tmp_path):
    folder = ("--patches", tmp_path / "fixes")
    assert set(port(slim, folder).values()) <= {"unchanged", "already upstream", "unaffected"}
    assert not list(tmp_path.glob("fixes/*/"))
    assert (
        slim.json("apply", *folder)["fingerprint"]
        == slim.json("apply", "--defaults")["fingerprint"]
    )


def test_a_port_must_compile(bare, tmp_path):
    stock, own = (
        "f(\n" + "".join(f"    {name}=1,\n" for name in "abcdefgh") + ")\n",
        tmp_path / "fixes",
    )
    toy.install(bare.site, {"__init__.py": stock})
    toy.author(bare, own, "new", {"__init__.py": stock.replace("b=", "z=")})
    toy.reinstall(bare, {"__init__.py": stock.replace("h=", "z=")}, "2.0.0")
    assert "does not compile" in bare.refuses("port", "--no-builtin", "--patches", own, code=5)
    assert [row["releases"] for row in toy.rows(own, "new")] == [["1.0.0"]]


def test_fixes_that_overlap_do_not_both_port(node, fixes, own):
    toy.author(node, fixes, "rival", {WORKER: STOCK.replace("value_3 = 3", "value_3 = 8")})
    toy.reinstall(node, MOVED, "2.0.0")
    assert "early and rival overlap" in node("port", *own, code=5).stderr


def test_built_in_fixes_port_into_a_new_folder_and_still_serve_their_own_release(slim, tmp_path):
    version, folder = slim.version, tmp_path / "fixes"
    base = ("--patches", folder, "--only", "base")
    fingerprint = slim.json("apply", *base[2:])["fingerprint"]
    slim("revert")
    files = real.shift(slim, version + ".1")
    assert slim.state() == "unsupported"
    ported = {fix["name"]: fix for fix in slim.json("port", *base, code=0)["releases"][0]["fixes"]}
    # This copy of Ray cannot be imported, so no check can vouch for the result.
    assert (ported["progress-bars"]["outcome"], ported["progress-bars"]["unproven"]) == (
        "moved",
        True,
    )
    slim("apply", *base)
    toy.reinstall(slim, files, version)
    assert slim.json("apply", *base, code=0)["fingerprint"] == fingerprint


def test_ok_counts_only_from_a_check_that_has_shown_the_defect(node, own, fixes, tmp_path):
    env = toy.index(tmp_path, {"1.0.0": toy.FILES})
    toy.reinstall(node, {**toy.FILES, WORKER: "value_3 = 4\n"}, "2.0.0")
    words = ("port", *own, "--only", "early")
    toy.write(fixes, {"early/check.py": "def test_it():\n    assert False\n"})
    assert "upstream" not in node(*words, env=env, code=5).stdout
    node.refuses("apply", *own, "--only", "early", code=3)
    shutil.rmtree(fixes / ".work")
    toy.write(fixes, {"early/check.py": toy.SHOWS_3})  # which first runs on its own release
    assert "already upstream" in node(*words, env=env).stdout
    node(*words, "--check", env=env)


def test_a_terminal_shows_progress(node, own):
    toy.reinstall(node, MOVED, "2.0.0")
    assert "Porting to Ray 2.0.0: 2 of 3 fixes" in on_a_terminal(node.command("port", *own))


def test_code_that_has_gone_is_no_cure_until_someone_says_why(node, fixes, own):
    check = 'import ray, sys\nif not hasattr(ray, "SEEN"):\n    sys.exit(20)\n' + toy.SHOWS_3
    toy.write(fixes, {"early/check.py": check})
    early = (*own, "--only", "early")
    port(node, early)
    renamed = {**MOVED, "__init__.py": toy.FILES["__init__.py"].replace("SEEN", "SHOWN")}

    toy.reinstall(node, {**renamed, WORKER: "# older\n" + STOCK}, "0.9.0")
    assert port(node, early) == {"early": "unaffected"}

    toy.reinstall(node, renamed, "2.0.0")
    assert node.json("doctor", *early)["checks"][0]["result"] == "absent"
    assert 'say so under "absent"' in node("port", *early, code=5).stderr
    node.refuses("apply", "--adapt", *early, code=3)
    decision = {"absent": {"2.0.0..": "Nothing reads the value any more."}}
    toy.describe(fixes, "early", check=decision)
    assert port(node, early) == {"early": "already upstream"}
    assert json.loads((fixes / "early/fix.json").read_text())["check"] == decision
