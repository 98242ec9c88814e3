"""Copies of the real Ray that is installed beside the tests."""

import importlib.metadata
import shutil
import sysconfig
from pathlib import Path

from tests.support import needs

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
RECONCILER = "autoscaler/v2/instance_manager/reconciler.py"


def version():
    try:
        return importlib.metadata.version("ray")
    except importlib.metadata.PackageNotFoundError:
        return needs.missing("Ray, from the `ray` extra")


def at_least(*release):
    return tuple(map(int, version().split(".")[:3])) >= release


def default_files():
    return sorted([*SEVEN, RECONCILER] if at_least(2, 10) else SEVEN)


def wheel():
    return needs.download(f"ray=={version()}")


def copy_slim(node):
    """Ray's real RECORD and the files that fixes touch: quick to copy, but it can't be imported."""
    touched = {
        Path(*diff.relative_to(fix).parts).with_suffix("")
        for fix in (needs.ROOT / "patches").glob("*/*/")
        for diff in fix.rglob("*.diff")
    }
    info = f"ray-{version()}.dist-info"
    shutil.copytree(SITE / info, node.site / info)
    for path in touched:
        if (SITE / "ray" / path).exists():
            (node.ray / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(SITE / "ray" / path, node.ray / path)
    return node


def copy_whole(node):
    """A Ray that runs, with its `ray` command, and with neither raypatch nor the library."""
    for name in (f"ray-{version()}.dist-info", "ray"):
        shutil.copytree(SITE / name, node.site / name)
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
