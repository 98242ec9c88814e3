"""What `exec` hands to its command: a patched Ray, and the caller's environment."""

import signal
import subprocess

import pytest

from tests.support import toy
from tests.support.node import Node, run

SEEN = "import ray; print(ray.SEEN)"


def give_ray_command(node, first_lines=None):
    script = node.folder / "bin" / "ray"
    script.write_text(f"{first_lines or f'#!{node.python}'}\n{SEEN}\n")
    script.chmod(0o755)
    return script


@pytest.fixture
def patched(node, own):
    node("apply", "--no-trial", *own)
    give_ray_command(node)
    return node


def test_a_checkout_that_the_command_would_import(patched, tmp_path):
    here = tmp_path / "checkout"
    toy.write(here, {"main.py": SEEN, "ray/__init__.py": "SEEN = 0\n"})
    python, ray = patched.python, patched.folder / "bin/ray"
    for command in ([python, "-c", SEEN], [python, "-uX", "dev", "-m", "main"]):
        done = patched("exec", "--", *command, cwd=here, code=3)
        assert (done.stdout, f"{here}/ray, which is not patched" in done.stderr) == ("", True)
    patched("exec", "--", python, here / "main.py", code=3)
    for command in ([python, "-Ic", SEEN], [ray]):
        assert patched("exec", "--", *command, cwd=here).stdout == "9\n"
    patched.tools = f"{patched.tools}:."
    for command in ([ray], ["sh", "start.sh"]):
        assert "PYTHONPATH" in patched("exec", "--", *command, cwd=here, code=3).stderr
    assert patched("exec", "--", python, "-E", ray, cwd=here).stdout == "9\n"


def test_another_venvs_ray(patched, tmp_path, tools, own):
    other = Node(tmp_path / "other", tools)
    toy.install(other.site)
    env = {"PATH": f"{other.folder}/bin:/usr/bin:/bin"}
    launcher = f"#!/bin/sh\n'''exec' \"{other.python}\" \"$0\" \"$@\"\n' '''"
    for first_lines, command in (
        (launcher, ["ray"]),
        ("#!/usr/bin/env python", ["nice", "-n", "1", "ray", "start"]),
        (None, ["sh", "-c", "ulimit -n 1024; exec ray start"]),
    ):
        give_ray_command(other, first_lines)
        done = patched("exec", "--", *command, env=env, code=3)
        assert (done.stdout, f"--python {other.python}" in done.stderr) == ("", True)
    ours = f"PATH={patched.folder}/bin"
    assert patched("exec", "--", "env", ours, "ray", env=env).stdout == "9\n"
    done = patched("exec", "--", "sh", "-c", f"export {ours}:$PATH; ray", env=env)
    assert done.stdout == "9\n"
    done = patched("exec", "--", "sh", "-c", "cd /; ray", env=env, code=3)
    assert (done.stdout, f"--python {other.folder}" in done.stderr) == ("", True)
    other("apply", "--no-trial", *own)
    assert patched("exec", "--", "ray", env=env).stdout == "9\n"


@pytest.mark.parametrize("locale", ["LANG=C", "LC_CTYPE=POSIX"])
def test_the_command_gets_exactly_the_callers_environment(node, own, locale):
    given = [locale, "ODD=a=\udcff\nb", "EMPTY="]
    words = node.command("exec", "--no-trial", *own, "--", "/usr/bin/env", "-0")
    seen = run(["env", "-i", *given, *words]).stdout
    assert seen.split("\0") == [*given, f"PYTHONPATH={node.tools}", ""]


def test_exec_becomes_the_command(node, own):
    script = "import os, sys, ray; print(os.getpid(), ray.SEEN, sys.argv[1:], flush=True); input()"
    words = node.command("exec", *own, "--", node.python, "-c", script, "--json", "--", "a b")
    with subprocess.Popen(
        words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout.readline() == f"{process.pid} 9 ['--json', '--', 'a b']\n"
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    node("exec", "--", "sh", "-c", "exit 42", code=42)
    node("exec", "--", "sh", "-c", "kill -PIPE $$", code=-signal.SIGPIPE)
    node("exec", "--", "no-such-program", code=127)
    node("exec", "--", code=2)


def test_exec_warns_of_a_ray_on_path_that_has_no_install_beside_it(node, own, tmp_path):
    for folder in (node.folder / "bin", tmp_path):
        (folder / "ray").write_text("#!/bin/sh\n")
        (folder / "ray").chmod(0o755)
        said = node("exec", *own, "--", "ray", env={"PATH": folder}).stderr
        assert ("another Ray" in said) == (folder == tmp_path)


def test_exec_runs_nothing_if_applying_fails(node, tmp_path):
    node.refuses("exec", "--", "touch", tmp_path / "ran", code=3)
    assert not (tmp_path / "ran").exists()
