"""Real Ray with nothing bundled, by each route and installer: live, and as syft sees it."""

import json
import shlex
import shutil

import pytest

from tests.support import docs, needs, programs, toy
from tests.support.node import Node, run

pytestmark = [pytest.mark.unbundle, pytest.mark.slow]
SELECT = ["--with", "recommended,unbundle"]
JOB = """
import os, sys, psutil, ray
ray.init("auto")

@ray.remote
def look():
    import psutil
    return psutil.__file__, psutil.Process().cmdline()[0], os.environ.get("SEEN")

path, title, seen = ray.get(look.options(runtime_env={"env_vars": {"SEEN": "1"}}).remote())
assert (path, title[:9], seen) == (psutil.__file__, "ray::look", "1"), (path, title, seen)
assert not path.startswith(os.path.dirname(ray.__file__))

@ray.remote(runtime_env={"pip": [sys.argv[1]]})
def extra():
    import extra
    return extra.VALUE

assert ray.get(extra.remote()) == 7
"""


@pytest.fixture(scope="module")
def syft(tmp_path_factory):
    folder = tmp_path_factory.mktemp("syft")
    programs.conda(folder / "root", "create", "-p", folder / "env", "syft")
    yield folder / "env/bin/syft"
    shutil.rmtree(folder)


@pytest.fixture
def scan(syft, sandbox):
    def go(node):
        """What syft finds in Ray's package and beside RECORD, apart from Ray itself."""
        found = set()
        for folder in (node.ray, *node.site.glob("ray-*-info")):
            words = ["env", "-C", "/", syft, "scan", "-q", f"dir:{folder}", "-o", "json"]
            words.append("--override-default-catalogers=image")
            report = sandbox.run(words, env={"SYFT_CHECK_FOR_APP_UPDATE": "false"}).stdout
            found.update((e["name"], e["version"]) for e in json.loads(report)["artifacts"])
        return {each for each in found if each[0] != "ray"}

    return go


def install_what_is_required(node, tmp_path):
    """By the line that `apply` prints. Gives whether there was one."""
    done = node("apply", *SELECT, "--check", code=None)
    if done.returncode == 3:
        assert "Install them: " in node.refuses("apply", *SELECT, code=3)
        program, *words = shlex.split(done.stderr.partition("Install them: ")[2])
        if program == "conda":
            programs.conda(tmp_path / "conda", *words)
        else:
            run([needs.program(program), *words])
    return done.returncode == 3


def run_the_job(node, sandbox):
    files = {"extra.py": "VALUE = 7\n", "extra-1.dist-info/RECORD": ""}
    files["extra-1.dist-info/METADATA"] = "Metadata-Version: 2.1\nName: extra\nVersion: 1\n"
    files["extra-1.dist-info/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"
    toy.write(sandbox.folder / "extra", files)
    wheel = sandbox.folder / "extra-1-py3-none-any.whl"
    shutil.move(
        shutil.make_archive(sandbox.folder / "extra", "zip", sandbox.folder / "extra"), wheel
    )
    sandbox.env.update(PIP_NO_INDEX="1", RAY_raylet_start_wait_time_s="120")
    sandbox.start_head(node, "--num-cpus=1")
    sandbox.run([node.python, "-c", JOB, wheel], timeout=900)


@pytest.mark.parametrize(("name", "release"), [("uv", "2.9.3"), ("pip", "2.47.1")])
def test_in_place(bare, scan, sandbox, tmp_path, name, release):
    packages = [f"ray[default]=={release}", "pip", "setuptools"]
    programs.installer(name, bare, "install", *packages)
    audited = {(each["name"], each["version"]) for each in bare.json("audit")["bundled"]}
    found = scan(bare)
    print(f"Ray {release}: syft lists {len(found)} components")
    assert len(found) > 40
    assert {name for name, _ in found - audited} == {"ray_dist"}  # the jar itself
    assert install_what_is_required(bare, tmp_path)
    stock = bare.snapshot(bytecode=False)
    bare("apply", *SELECT)
    assert (bare.state(), scan(bare)) == ("patched", set())
    run_the_job(bare, sandbox)
    bare("verify")
    bare("revert")
    assert bare.snapshot(bytecode=False) == stock


def test_the_dockerfile_and_a_wheel(bare, scan, sandbox, tools, tmp_path):
    programs.installer("uv", bare, "install", "ray[default]==2.9.3", "pip")
    env = {**docs.activate(bare, pip=f'exec {bare.python} -m pip "$@"'), "PYTHONPATH": tools}
    (make,) = docs.blocks("docs/fixes.md", "sh", "An image with nothing bundled")
    (dockerfile,) = docs.blocks("docs/fixes.md", "dockerfile")
    lines = dockerfile.replace("/opt/", f"{tmp_path}/").partition("\nRUN ")[2]
    run(["sh", "-ec", make + lines], cwd=tmp_path, env=env)
    assert (scan(bare), list(bare.info.glob("raypatch-removed/*"))) == (set(), [])
    other = Node(tmp_path / "other", tools)
    built = bare.json("wheel", needs.download("ray==2.61.0"), *SELECT, "-o", tmp_path, code=0)
    programs.installer("uv", other, "install", f"{built['path']}[default]", "pip")
    assert (other.state(), scan(other)) == ("patched", set())
    run_the_job(other, sandbox)
    other("verify")
    shutil.rmtree(other.folder)


@pytest.mark.parametrize("release", ["2.39.0", "2.52.1"])
def test_conda_forges_builds(scan, sandbox, tools, tmp_path, release):
    packages = ["python=3.11", f"ray-default={release}"]
    programs.conda(tmp_path / "conda", "create", "-p", tmp_path / "env", *packages)
    node = Node(tmp_path / "env", tools, None)
    install_what_is_required(node, tmp_path)
    stock = node.snapshot(bytecode=False)
    print(f"Ray {release}: removed", node.json("apply", *SELECT, code=0)["deleted"])
    assert scan(node) == set()
    run_the_job(node, sandbox)
    node("verify")
    node("revert")
    assert node.snapshot(bytecode=False) == stock
    for large in ("env", "conda"):
        shutil.rmtree(tmp_path / large)
