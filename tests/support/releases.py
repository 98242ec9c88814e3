"""Two made-up releases of raypatch, whose small catalogues are for the made-up Ray."""

import shutil
import sys

from tests.support import toy
from tests.support.node import Node, make_tools, run

OLDER = {
    "plain": ["base"],
    "guard": ["security"],
    "both": ["security", "bugs"],
    "amended": ["bugs"],
    "withdrawn": ["bugs"],
    "named": [],
}
NEWER = {**OLDER, "withdrawn": [], "fresh": ["bugs"]}
"""The groups of each fix. The newer release also has another version of `amended`."""
ADVISORY = "CVE-2025-62593"


def write_fix(desk, folder, name, value=1, **keys):
    """It adds the module ray.NAME."""
    diff = f"--- /dev/null\n+++ b/ray/{name}.py\n@@ -0,0 +1 @@\n+VALUE = {value}\n"
    desk("import", "-", "--name", name, "--force", "-m", name, "--patches", folder, input=diff)
    toy.describe(folder, name, **keys)


def make_releases(folder):
    """Gives what to put on PYTHONPATH for each."""
    older = make_tools(folder / "older")
    desk = Node(folder / "venv", older)
    toy.install(desk.site)
    for path in older.glob("raypatch/patches/*/fix.json"):
        shutil.rmtree(path.parent)
    for name in NEWER:
        write_fix(desk, folder / "fixes", name, advisories=[ADVISORY] * (name == "guard"))
    run([sys.executable, "-m", "compileall", "-q", older])
    newer = shutil.copytree(older, folder / "newer")
    for tools, groups in ((older, OLDER), (newer, NEWER)):
        for name in groups:
            toy.describe(folder / "fixes", name, groups=groups[name], optional=name != "plain")
            shutil.copytree(folder / "fixes" / name, tools / "raypatch/patches" / name)
        write_fix(desk, folder / "fixes", "amended", 2)
    return older, newer
