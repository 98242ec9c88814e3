import shutil
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.support import bundling, needs, real, releases, toy
from tests.support.node import Node, make_tools, run
from tests.support.repository import Repository
from tests.support.sandbox import Sandbox

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

EVERY_PYTHON = {
    f"test_{name}"
    for name in (
        "adapt",
        "architecture",
        "engines",
        "explain",
        "removal",
        "settings",
        "stored_by_0_1",
        "wheel",
    )
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    seen = set()
    for item in items:
        if {"slim", "whole", "stock_ray"} & set(item.fixturenames):
            item.add_marker("real")
        if "behaviour" in item.path.parts:
            item.add_marker("behaviour")
        # One case of each test that has several is enough to find what a Python version breaks.
        if item.path.stem in EVERY_PYTHON and item.originalname not in seen:
            seen.add(item.originalname)
            item.add_marker("every_python")
        # Tests that share a costly fixture of their module stay on one worker.
        if {"running", "runs", "seen", "waits"} & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


def pytest_sessionfinish(session, exitstatus):
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == 0 and "skipped" in outcomes and "passed" not in outcomes:
        session.exitstatus = needs.NOTHING_RAN


@pytest.fixture(autouse=True)
def _no_inherited_selection(monkeypatch):
    monkeypatch.delenv("RAYPATCH_PATCHES", raising=False)


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    folder = make_tools(tmp_path_factory.mktemp("tools"))
    run([sys.executable, "-m", "compileall", "-q", folder])
    return folder


@pytest.fixture
def bare(tmp_path, tools):
    """An environment with nothing in it."""
    yield Node(tmp_path / "venv", tools)
    shutil.rmtree(tmp_path / "venv", ignore_errors=True)  # with a whole Ray, it is large


@pytest.fixture
def node(bare):
    """The made-up Ray."""
    toy.install(bare.site)
    return bare


@pytest.fixture
def egg(bare):
    """The made-up Ray, with no RECORD."""
    toy.install_as_egg(bare)
    return bare


@pytest.fixture
def slim(bare):
    return real.copy_slim(bare)


@pytest.fixture
def whole(bare):
    return real.copy_whole(bare)


@pytest.fixture(scope="session")
def toy_set(tmp_path_factory, tools):
    folder = tmp_path_factory.mktemp("toy")
    desk = Node(folder / "venv", tools)
    toy.install(desk.site)
    for name, files in toy.FIXES.items():
        toy.author(desk, folder / "fixes", name, files)
    return folder / "fixes"


@pytest.fixture
def fixes(toy_set, tmp_path):
    """The made-up fixes, in a folder that the test may change."""
    return shutil.copytree(toy_set, tmp_path / "fixes")


@pytest.fixture
def own(fixes):
    """The flags that select the made-up fixes."""
    return ("--no-builtin", "--patches", fixes)


@pytest.fixture(scope="session")
def two_releases(tmp_path_factory):
    """An older and a newer raypatch, with small catalogues for the made-up Ray."""
    return releases.make_releases(tmp_path_factory.mktemp("releases"))


@pytest.fixture
def laden(bare):
    """A made-up Ray that bundles a package and a jar."""
    return bundling.install(bare)


@pytest.fixture(scope="session")
def unbundling_set(tmp_path_factory, tools):
    folder = tmp_path_factory.mktemp("unbundling")
    bundling.author(bundling.install(Node(folder / "venv", tools)), folder / "fixes")
    return folder / "fixes"


@pytest.fixture
def unbundle(unbundling_set):
    """The flags that select the fixes which remove what `laden` bundles."""
    return ("--no-builtin", "--patches", unbundling_set)


@pytest.fixture(params=["system", "library"])
def engine(request):
    if request.param == "system":
        needs.program("patch")
    return ("--engine", request.param)


@pytest.fixture
def both_engines():
    needs.program("patch")


@pytest.fixture
def sandbox():
    with Sandbox() as box:
        yield box


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository")


@pytest.fixture
def bring(node, tmp_path, both_engines):
    """Imports a diff, and with `gives`, applies it under both engines and compares the files."""
    folder, file = tmp_path / "fixes", tmp_path / "brought.diff"

    def go(diff, *options, gives=None, code=0):
        file.write_bytes(toy.as_bytes(diff))
        done = node("import", file, "--name", "fix", "--patches", folder, *options, code=code)
        if gives is None:
            assert [path.name for path in folder.glob("*")] in ([], [".work"])
        for engine in ("system", "library") if gives else ():
            changed = node.json("apply", "--no-builtin", "--patches", folder, "--engine", engine)
            files = {path: node.ray / path for path in changed["changes"]}
            assert {p: f.read_text() if f.exists() else None for p, f in files.items()} == gives
            node("revert")
        return done.stdout + done.stderr

    return go
