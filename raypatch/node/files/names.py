"""A file of Ray's has a path, such as _private/worker.py, and a name, ray/_private/worker.py.

Fixes, the state file and JSON output use paths. RECORD, wheels, diffs and messages use names.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

_PREFIX = "ray/"


def name_of(path: str) -> str:
    return _PREFIX + path


def path_of(name: str) -> str:
    """Gives "" for a name that is outside Ray's package."""
    return name[len(_PREFIX) :] if name.startswith(_PREFIX) else ""


def is_under(path: str, folders: Iterable[str]) -> bool:
    """For names too."""
    return any(path.startswith(f"{folder}/") for folder in folders)


def is_bytecode(name: str) -> bool:
    return name.endswith(".pyc") or "/__pycache__/" in name


_COMPILED = r"\.(c|cc|cpp|h|hpp|pyx|pxd|pxi|proto|fbs|java|so|jar)$|dashboard/client/src/"
_EDITORS_OWN = (
    r"(^|/)(__pycache__/|\.DS_Store$|\._|\.?#|\.nfs|Thumbs\.db$|4913$)"
    r"|(^|/)\.(idea|vscode|git|history|ipynb_checkpoints|\w+_cache)/"
    r"|(~|\.\w+-e|''|\.(sw.|orig|rej|bak|bk|backup|old|tmp|save(\.\d+)?))$"
)


def is_compiled(name: str) -> bool:
    return bool(re.search(_COMPILED, name))


def is_editors_own(name: str) -> bool:
    """A backup or a scratch file that an editor or `sed -i` leaves beside the real one."""
    return bool(re.search(_EDITORS_OWN, name))


def is_library(name: str) -> bool:
    return bool(re.search(r"\.(so(\.\d+)*|dylib)$", name))


def vendored_folder(path: str) -> str:
    """The folder of other projects' packages that a path lies in, or "" if it lies in none."""
    match = re.match(r"(.*/)?(thirdparty|pickle5)_files(?=/)", path)
    return match[0] if match else ""


def module_of(path: str) -> str:
    """The name under which Ray imports a file, or "" if it is not a module."""
    folder = vendored_folder(path)
    name = path[len(folder) + 1 :] if folder else name_of(path)
    parts = re.sub(r"(/__init__)?\.py$", "", name).split("/")
    is_module = path.endswith(".py") and all(map(str.isidentifier, parts))
    return ".".join(parts) if is_module and parts[-1] != "__main__" else ""
