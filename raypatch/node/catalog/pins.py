"""What patches/pins/ holds: checks for clashes that only a pin cures, and the versions tested."""

from __future__ import annotations

from pathlib import Path

from raypatch.node import BUILTIN_FIXES
from raypatch.node.catalog.model import Fix


def clashes() -> list[Fix]:
    """Each as a fix that has only a check. Its message names the pin."""
    scripts = sorted(Path(BUILTIN_FIXES, "pins").glob("*.py"))
    return [Fix(script.stem, "", check=str(script)) for script in scripts]


def tested_versions() -> tuple[str, ...]:
    """The newest packages with which the compat fixes were proven, each as NAME==VERSION."""
    return tuple(Path(BUILTIN_FIXES, "pins", "tested.txt").read_text("utf-8").split())
