"""The bugs on which `cure` is measured, in three sets."""

import re
from pathlib import Path
from typing import NamedTuple

from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.releases import in_order
from tests.support.sandbox import without_network

SETS = ["checks", "tuning", "held_out"]
# A check starts no cluster, and expects an empty working folder. Its codes for "the code is not
# there" and "cannot tell" become those that `cure` knows.
_AS_A_SCRIPT = (
    "import os, sys, tempfile; os.chdir(tempfile.mkdtemp(dir={!r})); "
    "sys.exit = lambda code=0, leave=sys.exit: leave({{20: 0, 77: 125}}.get(code, code))"
)
# Some load Ray's files by path, with stand-ins for the rest. `cure` wants to see Ray imported.
_IMPORT_RAY = "import ray; [sys.modules.pop(n) for n in [*sys.modules] if n.split('.')[0] == 'ray']"


class Case(NamedTuple):
    set: str
    name: str
    release: str
    script: Path

    def command(self, node, folder):
        """What `cure` is given."""
        if self.set != "checks":
            return ["--", *without_network([node.python, self.script])]
        script, text = folder / f"{self.name}.py", self.script.read_text()
        first = [] if re.search(r"(?m)^ *(import|from) ray\b", text) else [_IMPORT_RAY]
        script.write_text("\n".join([_AS_A_SCRIPT.format(str(folder)), *first, text]))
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
