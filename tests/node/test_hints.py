"""A hint runs as printed, and following one loses no fix."""

import re
import shlex

from tests.support import toy
from tests.support.node import Node, run
from tests.support.toy import WORKER


def in_backticks(text):
    return shlex.split(re.search("`raypatch ([^`]*)`", text)[1])


def test_status_repeats_the_selection(node, own, tmp_path, tools):
    desk = Node(tmp_path / "desk", tools)
    flags = (*own, "--skip", "late", "--python", node.folder)
    desk(*in_backticks(desk("status", *flags, code=1).stdout))
    assert node.json("status")["fixes"] == ["early", "shape"]


def test_audit_repeats_the_python(node, tmp_path, tools):
    said = Node(tmp_path / "desk", tools)("audit", "--python", node.folder, code=1).stdout
    assert in_backticks(said) == ["doctor", "--only", "security", "--python", str(node.folder)]


def test_a_failed_adapt_leads_to_port_in_the_last_folder(node, own, fixes, tmp_path):
    toy.author(node, tmp_path / "first", "other", {"added.py": "A = 1\n"})
    own = ("--patches", tmp_path / "first", *own)
    toy.reinstall(node, {**toy.FILES, WORKER: "value_3 = 1 + 2\n"}, "1.6.0")
    node.follow(node.refuses("apply", "--adapt", *own, code=3), code=5)
    assert "<<<<<<<" in (fixes / ".work/early/ray" / WORKER).read_text()


def test_a_stale_pair_is_refreshed_from_the_wheel(bare, own, fixes, tmp_path):
    diff = fixes / f"early/1.0.0/{WORKER}.diff"
    diff.write_text(re.sub(r"(?m)^\+value_3 = .*", "+value_3 = 0", diff.read_text()))
    words = ("wheel", toy.wheel(tmp_path), *own, "-o", tmp_path / "out")
    bare.follow(bare(*words, code=5).stderr)
    bare(*words)


def test_with_settings_the_hint_is_to_change_them(slim, tmp_path):
    toy.write(tmp_path, {"pyproject.toml": '[tool.raypatch]\nonly = ["bugs"]\n'})
    assert f'Add "security" to `with` in {tmp_path}' in slim("apply", cwd=tmp_path).stderr
    said = slim("apply", "--with", "log-glob", cwd=tmp_path).stderr
    assert f'add ["log-glob"] to `with` in {tmp_path}' in said


def test_a_check_and_a_misplaced_flag_are_not_mistaken(slim):
    assert "and would be open" in slim("apply", "--check", "--skip", "security", code=1).stderr
    assert "options go after it" in slim.refuses("--with", "bugs", "apply", code=2)
    assert "Upgrading Ray also cures the " in slim("list").stdout


def test_a_bundle_with_no_security_fixes_says_to_make_another(slim, tmp_path):
    slim("bundle", "--only", "base", "-o", tmp_path / "bundle")
    bundle = [slim.python, tmp_path / "bundle"]
    assert "Make the bundle with `--with security`" in run([*bundle, "apply"]).stderr
    for words, code in (([], 1), (["--json"], 1), (["--format", "openvex"], 0)):
        said = run([*bundle, "audit", *words], code=code).stdout
        assert "Apply a bundle that has the group `security`" in said
        assert "usual flags" not in said


def test_a_folder_with_dashes_and_spaces_stays_one_word(node, fixes, tmp_path, tools):
    desk, folder = Node(tmp_path / "desk", tools), fixes.rename(tmp_path / "Q3 -- hot fixes")
    flags = ("--no-builtin", "--patches", folder, "--python", node.folder)
    desk.follow(desk("status", *flags, code=1).stdout.splitlines()[1])
    node("edit", "late", "--patches", folder)
    desk.follow(desk("apply", *flags).stderr)
    assert desk("apply", *flags).stderr == ""


def test_hook_install_takes_the_force_that_its_hint_names(node, own):
    node("apply", *own)
    toy.write(node.ray, {WORKER: "edited = 1\n"})
    assert "Add --force" in node.refuses("hook", "install", code=4)
    node("hook", "install", "--force")
    node("status")


def test_the_steps_of_verify_lead_to_an_intact_ray(node, tmp_path):
    toy.reinstall(node, {**toy.FILES, "jars/ray.jar": b"\0"})
    run(["sed", "-i.orig", "s/value_4 = 4/value_4 = 0/", node.ray / WORKER])
    node.follow(node("verify", code=4).stdout, cwd=tmp_path)
    node("apply", "--no-builtin", "--patches", tmp_path / "fixes")
    run(["sh", "-c", node("verify", code=4).stdout.splitlines()[-1]])
    node("verify")
    (node.ray / "jars/ray.jar").unlink()
    assert "Reinstall Ray: " in node("verify", code=4).stdout.splitlines()[-1]
