"""Copies of the real Ray that is installed beside the tests."""

import functools
import importlib.metadata
import shutil
import sysconfig
from itertools import combinations
from pathlib import Path

from raypatch.desk.checks.undefined_names import undefined_name_warnings
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.model import pairs_by_path
from raypatch.node.catalog.pairs import combined_result
from tests.support import needs, toy

SITE = Path(sysconfig.get_paths()["purelib"])
SEVEN = (
    "_private/log_monitor.py",
    "_private/worker.py",
    "autoscaler/_private/autoscaler.py",
    "autoscaler/_private/command_runner.py",
    "autoscaler/_private/resource_demand_scheduler.py",
    "autoscaler/_private/updater.py",
    "dashboard/modules/job/cli.py",
)
AUTOSCALER_V2 = ("autoscaler/v2/instance_manager/reconciler.py", "autoscaler/v2/scheduler.py")


def version():
    try:
        return importlib.metadata.version("ray")
    except importlib.metadata.PackageNotFoundError:
        return needs.missing("Ray, from the `ray` extra")


def at_least(*release):
    return tuple(map(int, version().split(".")[:3])) >= release


def base_files():
    return sorted([*SEVEN, *AUTOSCALER_V2] if at_least(2, 10) else SEVEN)


def wheel():
    return needs.download(f"ray=={version()}")


@functools.lru_cache(maxsize=None)
def touched_paths():
    """Those that any row of a built-in fix has a hash for."""
    rows = (row for fix in builtin().fixes.values() for row in fix.rows)
    return {path for row in rows for path in row.hashes}


def copy_slim(node, site=SITE):
    """Ray's real RECORD and the files that fixes touch: quick to copy, but it can't be imported."""
    (info,) = [*site.glob("ray-*.dist-info")] or [version()]
    shutil.copytree(info, node.site / info.name)
    for path in touched_paths():
        if (site / "ray" / path).exists():
            (node.ray / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(site / "ray" / path, node.ray / path)
    return node


def reinstall(node):
    for name in (f"ray-{version()}.dist-info", "ray"):
        shutil.rmtree(node.site / name, ignore_errors=True)
        shutil.copytree(SITE / name, node.site / name)


def copy_whole(node):
    """A Ray that runs, with its `ray` command, and with neither raypatch nor the library."""
    reinstall(node)
    link_dependencies(node)
    script = node.folder / "bin" / "ray"
    script.write_text(f"#!{node.python}\nfrom ray.scripts.scripts import main\nmain()\n")
    script.chmod(0o755)
    return node


def link_dependencies(node):
    folder = node.folder / "dependencies"
    folder.mkdir()
    for entry in SITE.iterdir():
        name = entry.name.partition("-")[0]
        if name not in ("ray", "raypatch", "patch", "patch.py", "__pycache__"):
            (folder / entry.name).symlink_to(entry)
    (node.site / "dependencies.pth").write_text(f"{folder}\n")


def shift(node, version):
    """Make it a Ray that no row knows, whose lines have all moved down. Gives the old files."""
    files = {
        path.relative_to(node.ray).as_posix(): path.read_bytes()
        for path in node.ray.rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }
    moved = touched_paths()
    toy.reinstall(
        node, {p: b"# next\n" * (p in moved) + data for p, data in files.items()}, version
    )
    return files


def check_mixes(fixes, survey, interpreter):
    """Every set of fixes that share a file compiles, and uses no name that it does not define."""
    mixes = {}
    for path, pairs in pairs_by_path(fixes).items():
        for names in (c for n in range(len(pairs)) for c in combinations(pairs, n + 1)):
            result = combined_result({name: pairs[name] for name in names}, survey.stock(path))
            assert not undefined_name_warnings({path: result}, survey.stock), names
            mixes[path, names] = result
    outcomes = interpreter.compile(
        [(data, ascii(mix), 0, 0, 0) for mix, data in mixes.items() if mix[0].endswith(".py")]
    )
    assert [outcome for outcome in outcomes if isinstance(outcome, str)] == []
    return list(mixes)
