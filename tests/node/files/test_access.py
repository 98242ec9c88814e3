"""Root, an install's owner, and a stranger."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support import needs, toy
from tests.support.faults import kill_at_every_point
from tests.support.node import Node, make_tools, run

OWNER, STRANGER, TEAM = 65534, 12345, 4321


def as_user(uid, node, *words, group=None, **settings):
    groups = "--clear-groups" if group is None else f"--groups={group}"
    drop = [needs.program("setpriv"), f"--reuid={uid}", f"--regid={uid}", groups]
    return run([*drop, *node.command(*words)], **settings)


@pytest.fixture
def shared(toy_set):
    """A made-up Ray that belongs to an ordinary user, in a place that every user can reach."""
    needs.root()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        node = Node(
            folder / "venv", make_tools(folder / "tools"), needs.program("/usr/bin/python3")
        )
        toy.install(node.site)
        (node.ray / toy.WORKER).chmod(0o755)
        run([node.python, "-m", "compileall", "-q", node.ray])
        run(["chown", "-R", f"{OWNER}:{OWNER}", node.site])
        yield node, ("--no-builtin", "--patches", shutil.copytree(toy_set, folder / "fixes"))


def test_root_under_a_tight_umask_keeps_owners_and_modes(shared, engine):
    node, own = shared
    stock = node.snapshot()
    node("apply", *own, *engine, preexec_fn=lambda: os.umask(0o077))
    patched = node.snapshot()
    assert {facts[2:] for facts in patched.values()} == {(OWNER, OWNER)}
    assert all(patched[name][1] == stock[name][1] for name in stock.keys() & patched.keys())
    assert node.backup(toy.WORKER).stat().st_mode & 0o777 == 0o755
    assert (node.info / "raypatch.json").stat().st_mode == (node.info / "RECORD").stat().st_mode
    assert (node.ray / "extra/deep").stat().st_mode == node.ray.stat().st_mode
    as_user(OWNER, node, "status")
    as_user(OWNER, node, "revert")
    assert node.snapshot() == stock


def test_a_stranger_can_read_but_is_told_who_owns_it(shared):
    node, own = shared
    before = node.snapshot(times=True)
    assert f"(uid {OWNER})" in as_user(STRANGER, node, "apply", *own, code=6).stderr
    as_user(STRANGER, node, "apply", "--check", *own, code=1)
    assert node.snapshot(times=True) == before
    node("apply", *own)
    as_user(STRANGER, node, "apply", *own)
    as_user(STRANGER, node, "status")
    as_user(STRANGER, node, "revert", code=6)


def test_a_stranger_with_write_access_does_not_take_the_files_over(shared):
    node, own = shared
    run(["chmod", "-R", "a+w", node.site])
    assert "changing its owner" in as_user(STRANGER, node, "apply", *own, code=6).stderr


@pytest.mark.parametrize(("group", "mode"), [(0, "g=u"), (TEAM, "g=rX")], ids=["OpenShift", "team"])
def test_a_member_of_the_group_keeps_group_and_mode(shared, group, mode):
    node, own = shared
    run(["chgrp", "-R", group, node.site])
    run(["chmod", "-R", mode, node.site])
    run(["find", node.site, "-type", "d", "-exec", "chmod", "g+ws" if group else "g+w", "{}", "+"])

    def but_for_owners():
        return {name: (*facts[:2], facts[3]) for name, facts in node.snapshot().items()}

    stock = but_for_owners()
    done = as_user(STRANGER, node, "apply", *own, "--json", group=group)
    assert json.loads(done.stdout)["owner_changed"] == ["_private/utils.py", toy.WORKER]
    assert "owner of 2 files changed" in done.stderr
    patched = but_for_owners()
    assert {facts[2] for facts in patched.values()} == {group}
    assert all(patched[name][1] == stock[name][1] for name in stock.keys() & patched.keys())
    as_user(STRANGER + 1, node, "revert", group=group)
    assert but_for_owners() == stock


def test_nobody_takes_a_file_that_its_owner_could_then_not_read(shared):
    node, own = shared
    run(["chgrp", "-R", TEAM, node.site])
    run(["chmod", "-R", "g=u,o=", node.site])
    assert "owner's access" in as_user(STRANGER, node, "apply", *own, group=TEAM, code=6).stderr


def test_roots_files_in_a_users_venv(shared):
    """With fs.protected_hardlinks, the user can neither link nor copy them."""
    node, own = shared
    for words, seen in ((["apply", *own], "9"), (["revert"], "3")):
        for pyc in node.ray.rglob("*.pyc"):
            os.chown(pyc, 0, 0)
            pyc.chmod(0o600)
        os.chown(node.ray / toy.WORKER, 0, 0)
        as_user(OWNER, node, *words)
        assert node.eval("import ray; print(ray.SEEN)") == seen


def test_only_rays_own_folders_are_writable(shared):
    node, own = shared
    os.chown(node.site, 0, 0)
    stock = node.snapshot()
    as_user(OWNER, node, "apply", *own)
    toy.write(node.ray, {".raypatch-tmp.0": ""})
    as_user(OWNER, node, "revert")
    assert node.snapshot() == stock


def test_one_folder_that_cannot_be_written_changes_no_file(shared):
    node, own = shared
    (node.ray / "_private").chmod(0o555)
    before = node.snapshot(times=True)
    assert "chmod u+wx" in as_user(OWNER, node, "apply", *own, code=6).stderr
    assert node.snapshot(times=True) == before


def test_an_owner_outside_the_files_group_and_roots_bytecode(shared):
    node, own = shared
    run(["chgrp", "-R", "0", node.site])
    run(["chown", "-R", "0", node.ray / "_private/__pycache__"])
    as_user(OWNER, node, "apply", *own)
    assert node.eval("import ray; print(ray.SEEN)") == "9"


def test_a_read_only_file_system(node, own, sandbox):
    node("apply", *own)
    sandbox.run(["mount", "--bind", "-o", "ro", node.site, node.site])
    sandbox.run(node.command("apply", *own))
    said = sandbox.run(node.command("revert"), code=6).stderr
    assert f"{node.info} cannot be written: it is on a read-only file system" in said
    assert "mount it writable" in said
    assert "as root" not in said


def test_a_check_needs_no_temporary_folder(node, own, sandbox):
    script = 'for at; do mount --rbind "$at" "$at" && mount -o remount,bind,ro "$at" || exit; done'
    sandbox.run(["sh", "-c", script, "sh", "/tmp", "/var/tmp"])
    sandbox.run(["mount", "-o", "remount,bind,ro", "/"])
    inside = ["sh", "-c", 'cd / && exec "$@"', "sh"]
    sandbox.run([*inside, node.python, "-c", "import tempfile; tempfile.gettempdir()"], code=1)
    assert (
        "Would change 4"
        in sandbox.run([*inside, *node.command("apply", "--check", *own)], code=1).stdout
    )


@pytest.mark.parametrize("spare", [0, 12, 24])
def test_a_disk_that_really_fills(node, own, sandbox, tmp_path, spare):
    site, copy = node.site, shutil.copytree(node.site, tmp_path / "copy")
    fill = f"cp -a {copy}/. {site}; cat /dev/zero > {site}/full; truncate -s -{spare}K {site}/full"
    sandbox.run(["sh", "-c", f"mount -t tmpfs -o size=1m none {site} || exit; {fill}"])
    said = sandbox.run(node.command("apply", *own), code=6).stderr
    assert re.search(rf"{site}/ray\S+: No space left.*\n  Free some space", said)
    sandbox.run(["diff", "-r", "-x", "full", copy, site])
    sandbox.run(["rm", site / "full"])
    sandbox.run(node.command("apply", *own))


@pytest.mark.slow
def test_the_owner_can_clear_up_after_root_was_killed(shared, monkeypatch):
    node, own = shared
    stock = node.snapshot(bytecode=False)
    monkeypatch.syspath_prepend(node.site)
    for _ in kill_at_every_point(["apply", "--no-trial", *own], step=7):
        as_user(OWNER, node, "revert")
        assert node.snapshot(bytecode=False) == stock


def test_root_runs_checks_and_trials_as_rays_owner(shared, tmp_path):
    node, own = shared
    toy.write(own[-1], {"early/check.py": "import os, ray; open('x', 'w'); print(os.getuid())"})
    env = {"TMPDIR": tmp_path}  # which the owner cannot enter
    assert node.json("doctor", *own, env=env)["checks"][0]["detail"] == str(OWNER)
    toy.author(
        node, own[-1], "who", {"__init__.py": "import os; assert os.getuid() == 0\n"}, "--force"
    )
    node.refuses("apply", *own, env=env, code=5, preexec_fn=lambda: os.umask(0o077))


def test_a_new_request_for_the_same_files_passes_on_a_read_only_install(node, own, sandbox):
    node("apply", *own)
    sandbox.run(["mount", "--bind", "-o", "ro", node.site, node.site])
    said = sandbox.run(node.command("apply", *own, "--with", "late", "--json")).stdout
    assert '"changed": false' in said
    assert '"recorded": false' in said
