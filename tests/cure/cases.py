"""The bugs on which `cure` is measured, in three sets."""

import re
from pathlib import Path
from typing import NamedTuple

from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.releases import in_order
from tests.support.sandbox import without_network

SETS = ["checks", "tuning", "held_out"]


class Case(NamedTuple):
    set: str
    name: str
    release: str
    script: Path

    def command(self, node, folder):
        """What `cure` is given."""
        if self.set != "checks":
            return without_network([node.python, self.script])
        # A check starts no cluster, and expects an empty working folder.
        script = folder / f"{self.name}.py"
        first = f"import os, tempfile; os.chdir(tempfile.mkdtemp(dir={str(folder)!r}))\n"
        script.write_text(first + self.script.read_text())
        return [script]


def checks():
    """Of the fixes of `bugs` that Ray has cured, each from the oldest release that needs it."""
    for fix in builtin().group("bugs"):
        needing = in_order(release for row in fix.rows if row.pairs for release in row.releases)
        if fix.cured_in:
            yield Case("checks", fix.name, needing[0], Path(fix.check))


def scripts():
    """They use only Ray's public API, and each names its release first."""
    for path in sorted(Path(__file__).parent.glob("*/*.py")):
        release = re.match(r'"""Ray ([\d.]+)', path.read_text())[1]
        yield Case(path.parent.name, path.stem, release, path)


def chosen(names):
    """Each name is that of a case or of a set."""
    every = [*checks(), *scripts()]
    return [case for case in every if not names or {case.name, case.set} & {*names}]
