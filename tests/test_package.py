"""However raypatch is installed, it finds its own fixes."""

import shutil
import sys
import tarfile
import zipfile

import pytest

import raypatch
from tests.support import docs, needs
from tests.support.node import run
from tests.support.programs import installer

pytestmark = [pytest.mark.real, pytest.mark.slow]


@pytest.fixture
def checkout(tmp_path):
    ignored = shutil.ignore_patterns(".*", "__pycache__", "dist")
    return shutil.copytree(needs.ROOT, tmp_path / "checkout", ignore=ignored)


@pytest.mark.parametrize(
    "form",
    ["wheel", "git", *(pytest.param(f, marks=pytest.mark.installs) for f in ("sdist", "editable"))],
)
def test_each_form_patches_ray_from_any_folder(slim, checkout, form):
    if form == "git":
        needs.program("git")
        script = (
            "git init -q; git add .; git -c user.name=T -c user.email=t@example.com commit -qm x"
        )
        run(["sh", "-ec", script], cwd=checkout)
        source = [f"git+{checkout.as_uri()}"]
    elif form == "editable":
        source = ["-e", checkout]
    else:
        run([needs.program("uv"), "build", f"--{form}", "--python", sys.executable], cwd=checkout)
        source = list(checkout.glob("dist/raypatch-*"))
    installer("uv", slim, "install", *source)
    command = slim.folder / "bin" / "raypatch"
    assert "library engine" in run([command, "apply"], env={"PATH": ""}).stdout
    said = run([command, "status"]).stdout
    assert f"Ray {slim.version} at {slim.ray}" in said
    assert run([slim.python, "-m", "raypatch", "status"]).stdout == said
    assert run([command, "status", "--skip", "bugs"], code=1).stdout.startswith(said[:40])
    assert "exit codes:" in run([command, "--help"]).stdout
    run([command, "bundle", "-o", checkout / "bundle"])


def test_what_the_wheel_and_the_sdist_hold(checkout):
    run([needs.program("uv"), "build", "--python", sys.executable], cwd=checkout)
    (wheel,), (sdist,) = checkout.glob("dist/*.whl"), checkout.glob("dist/*.tar.gz")
    info = f"raypatch-{raypatch.__version__}.dist-info"
    with zipfile.ZipFile(wheel) as archive:
        names, metadata = set(archive.namelist()), archive.read(f"{info}/METADATA").decode()
    assert {name.partition("/")[0] for name in names} == {"raypatch", info}
    fixes = {
        f"raypatch/{p.relative_to(checkout)}" for p in checkout.glob("patches/**/*") if p.is_file()
    }
    assert {
        *fixes,
        "raypatch/py.typed",
        f"{info}/licenses/LICENSE",
        f"{info}/licenses/NOTICE",
    } <= names
    required = [line for line in metadata.splitlines() if line.startswith("Requires-Dist")]
    assert [line for line in required if "extra" not in line] == [
        "Requires-Dist: packaging>=22",
        "Requires-Dist: patch==1.16",
        "Requires-Dist: tomli>=2.4; python_version < '3.15'",
    ]
    with tarfile.open(sdist) as archive:
        assert f"raypatch-{raypatch.__version__}/tox.ini" in archive.getnames()


@pytest.mark.installs
def test_the_readmes_first_command(checkout):
    install, test = docs.blocks("README.md", "sh")[:2]
    assert test.strip() in (needs.ROOT / ".ci/run").read_text()
    env = {
        "PIP_NO_COMPILE": "0",
        "PATH": needs.SEARCH_PATH,
    }  # to pip, this 0 means "do not compile"
    said = run(["sh", "-ec", install], cwd=checkout, env=env, timeout=900).stdout
    assert ("closed    CVE-" in said, len(said.splitlines()) <= 15) == (True, True)
    for command in ("status", "audit"):
        run([checkout / ".venv/bin/raypatch", command])
    shutil.rmtree(checkout)
