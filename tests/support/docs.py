"""Read the commands out of the docs, and run them as a user would."""

import re
import sys

from tests.support import needs


def blocks(page, language, heading=None):
    text = (needs.ROOT / page).read_text(encoding="utf-8")
    if heading:
        text = re.split(r"(?m)^##+ ", re.split(rf"(?m)^##+ {re.escape(heading)}\n", text)[1])[0]
    found = re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)
    assert found, f"{page} has no {language} block"
    return found


def activate(node, **scripts):
    """Give a venv its `raypatch` and `pip` commands, and any stand-ins. Gives the PATH to use."""
    pip = f'PIP_NO_DEPS=1 exec {sys.executable} -m pip -q --python {node.python} "$@"'
    raypatch = f'PYTHONPATH={node.tools} exec {node.python} -m raypatch "$@"'
    for name, script in {"pip": pip, "raypatch": raypatch, **scripts}.items():
        (node.folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (node.folder / "bin" / name).chmod(0o755)
    return {"PATH": f"{node.folder}/bin:/usr/bin:/bin"}
