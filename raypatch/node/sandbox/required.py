"""Import the packages that fixes require, before Ray comes to depend on them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from raypatch.errors import UnsupportedError, seconds_setting
from raypatch.node.catalog.model import Resolved
from raypatch.node.sandbox.script import sandbox
from raypatch.node.target.locate import Install
from raypatch.node.target.packages import find_required

_TOP_MODULE = r"([A-Za-z]\w*)(?:/__init__\.py|\.py|\.[\w.-]*so)"
_SCRIPT = b"import sys; sys.path.append(sys.argv[1]); __import__(sys.argv[2])"


def require_importable(install: Install, fixes: Sequence[Resolved]) -> None:
    """A package may be installed and yet broken, as when it lacks a dependency of its own."""
    seconds = seconds_setting("RAYPATCH_CHECK_TIMEOUT", 120)
    for text, package in find_required(install, fixes).items():
        matches = (re.fullmatch(_TOP_MODULE, str(f)) for f in (package and package.files) or ())
        for module in sorted({match[1] for match in matches if match}):
            with sandbox(install, {}, _SCRIPT) as box:
                code, _, errors = box.run([install.site, module], seconds)
            if code != 0:
                reason = errors.decode(errors="replace").strip().rpartition("\n")[2][:300]
                raise UnsupportedError(
                    f"Ray would need {text}, but `import {module}` fails: {reason or 'it hung'}. "
                    "Ray was not changed.",
                    f"Install it with all that it needs: {install.install_command(text)}",
                )
