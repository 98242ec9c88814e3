"""Other people's programs that change an install."""

import sys
import zipfile

from tests.support import needs
from tests.support.node import run


def installer(name, node, *words):
    if name == "pip":
        return run([sys.executable, "-m", "pip", "--python", node.python, *words])
    cache = ["--cache-dir", node.folder.parent / "cache"]
    return run([needs.program("uv"), "pip", *words, "--python", node.python, *cache])


def skypilot_patcher(folder):
    """SkyPilot's own patcher, from its wheel. It calls `sudo yum` unless `patch` is on PATH."""
    needs.program("patch")
    with zipfile.ZipFile(needs.download("skypilot==0.14.1", "--ignore-requires-python")) as wheel:
        wheel.extractall(folder, [name for name in wheel.namelist() if "/ray_patches/" in name])
    return [folder / "sky/skylet/ray_patches/apply_patches.py", "--ray-version", "2.9.3"]


def conda(root, action, *words):
    """`root` is where it keeps the packages that it has downloaded."""
    source = ["--root-prefix", root, "--override-channels", "-c", "conda-forge"]
    run([needs.program("micromamba"), action, "-qy", *source, *words], timeout=1800)
