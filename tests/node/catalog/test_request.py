"""A Ray has one request. Flags amend it, and an upgrade of raypatch resolves it anew."""

import shutil

import pytest

from tests.support import toy
from tests.support.node import run
from tests.support.releases import ADVISORY, write_fix

RECOMMENDED = ["amended", "both", "guard", "plain", "withdrawn"]


@pytest.fixture
def older(node, two_releases):
    node.tools = two_releases[0]
    return node


def fixes_after(node, *words, **settings):
    return node.json("apply", *words, code=0, **settings)["fixes"]


def test_flags_change_what_they_name_and_nothing_else(older):
    assert fixes_after(older) == RECOMMENDED
    assert fixes_after(older, "--skip", "amended") == RECOMMENDED[1:]
    assert fixes_after(older, "--with", "named") == ["both", "guard", "named", "plain", "withdrawn"]
    assert fixes_after(older, "--skip", "security") == ["named", "plain", "withdrawn"]
    assert fixes_after(older, "--with", "guard") == ["guard", "named", "plain", "withdrawn"]
    assert not older.json("apply", code=0)["changed"]
    assert fixes_after(older, "--defaults") == RECOMMENDED
    assert fixes_after(older, "--skip", "bugs", "--with", "both") == ["both", "guard", "plain"]
    assert fixes_after(older, "--only", "base") == ["plain"]
    older("revert")
    assert fixes_after(older) == RECOMMENDED


def test_an_advisory_that_is_open_again_is_named_even_with_q(older):
    assert older("apply", "-q").stderr == ""
    for words in (["apply", "--skip", "guard"], ["revert"]):
        older("apply", "--defaults")
        done = older(*words, "-q")
        assert (done.stdout, ADVISORY in done.stderr) == ("", True)


def test_an_upgrade_changes_nothing_until_apply_runs(older, two_releases):
    older("hook", "install", "--skip", "guard")
    before = older.snapshot(times=True, bytecode=False)
    older.tools = two_releases[1]
    assert "would add or amend amended, fresh" in older("exec", "--", "true").stderr
    assert older.json("status", code=0)["would_add"] == ["amended", "fresh"]
    assert older.eval("import ray.amended as module; print(module.VALUE)") == "1"
    older("status", "--with", "plain", code=1)
    said = older("apply", "--check", "-v", code=1).stdout
    assert older.snapshot(times=True, bytecode=False) == before
    result = older.json("apply", code=0)
    assert [result[key] for key in ("added", "amended", "removed")] == [
        ["fresh"],
        ["amended"],
        ["withdrawn"],
    ]
    for fact in ("to amend  amended", f" to {result['fingerprint']}.", "-VALUE = 1\n+VALUE = 2\n"):
        assert fact in said
    toy.reinstall(older)
    assert older.eval("import ray.amended as module; print(module.VALUE)") == "2"
    assert older.json("status", code=0)["fixes"] == ["amended", "both", "fresh", "plain"]


def test_a_users_fix_stays_as_the_state_holds_it(older, tmp_path):
    write_fix(older, tmp_path / "fixes", "mine")
    assert "mine" in fixes_after(older, "--patches", tmp_path / "fixes")
    write_fix(older, tmp_path / "fixes", "mine", 2)
    assert older.json("apply", "--with", "named", code=0)["changes"] == ["named.py"]
    assert older.json("apply", "--patches", tmp_path / "fixes", code=0)["amended"] == ["mine"]
    for _ in range(2):  # a boot script may say it again
        assert "mine" not in fixes_after(older, "--skip", "mine")
    assert "--patches" in older.refuses("apply", "--with", "mine", code=2)


def test_no_builtin_lasts_and_its_groups_are_the_users_own(older, tmp_path):
    write_fix(older, tmp_path / "fixes", "mine", optional=True, groups=["bugs"])
    own = ["--no-builtin", "--patches", tmp_path / "fixes"]
    assert fixes_after(older, *own, "--with", "bugs") == fixes_after(older) == ["mine"]
    assert fixes_after(older, "--with", "guard") == ["guard", "mine"]


def test_a_replacement_stays_in_the_groups_of_the_built_in_fix(older, tmp_path):
    write_fix(older, tmp_path / "fixes", "guard", 7, optional=True, groups=[])
    older("apply", "--patches", tmp_path / "fixes")
    older("apply", "--skip", "plain")
    assert older.eval("import ray.guard as module; print(module.VALUE)") == "7"
    assert older.json("apply", "--defaults", code=0)["amended"] == ["guard"]


def test_a_fix_brings_what_it_needs(older, tmp_path):
    write_fix(older, tmp_path / "fixes", "mine", needs=["named"])
    assert fixes_after(older, "--only", "mine", "--patches", tmp_path / "fixes") == [
        "mine",
        "named",
    ]
    said = older.refuses("apply", "--skip", "named", code=2)
    assert "mine needs named" in said
    assert fixes_after(older, "--skip", "mine") == ["named"]


def test_settings_replace_the_request_and_the_hint_names_the_edit_that_lasts(older, tmp_path):
    toy.write(tmp_path, {"pyproject.toml": '[tool.raypatch]\nskip = ["bugs"]\n'})
    older("apply", "--only", "withdrawn")
    said = older("apply", "--with", "named", cwd=tmp_path).stderr
    assert f'add ["named"] to `with` in {tmp_path}/pyproject.toml' in said
    assert older.json("status", code=0)["fixes"] == ["guard", "named", "plain"]
    assert fixes_after(older, cwd=tmp_path) == ["guard", "plain"]


def test_what_is_built_for_others_does_not_depend_on_this_ray(older, tmp_path):
    older("apply", "--only", "named")
    wheel = toy.wheel(tmp_path)
    assert older.json("wheel", wheel, "-o", tmp_path, code=0)["fixes"] == RECOMMENDED
    built = older.json("bundle", "--skip", "amended", "-o", tmp_path / "bundle", code=0)
    assert built["fixes"] == RECOMMENDED[1:]


def test_a_bundle_renews_and_removes_the_hook(older, tmp_path):
    older("hook", "install", "--no-strict")
    older("bundle", "-o", tmp_path / "bundle")
    run([older.python, tmp_path / "bundle", "apply", "--with", "named"])
    hook = older.json("hook", "status", code=0)
    assert (hook["strict"], "named" in hook["fixes"]) == (False, True)
    run([older.python, tmp_path / "bundle", "revert"])
    assert not list(older.site.rglob("*raypatch*"))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("apply recommended", "apply --with recommended"),
        ("apply --dry-run", "apply --check"),
        ("revert guard both -q", "apply --skip guard,both -q"),
        ("help apply", "apply --help"),
    ],
)
def test_a_near_miss_gets_the_right_command(older, typed, meant):
    assert older.refuses(*typed.split(), code=2).endswith(f": raypatch {meant}\n")


def test_a_hint_runs_with_a_folder_that_starts_with_a_dash(node, fixes, tmp_path):
    shutil.move(fixes, tmp_path / "-dash")
    toy.reinstall(node, {**toy.FILES, toy.WORKER: "import os\n" + toy.FILES[toy.WORKER]}, "2.0.0")
    words = ["apply", "--no-builtin", "--patches=-dash"]
    node.follow(node.refuses(*words, cwd=tmp_path, code=3), cwd=tmp_path)
    node(*words, cwd=tmp_path)
