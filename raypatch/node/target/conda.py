"""conda's own lists of Ray's files, which stand in for the RECORD that its older builds lack."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator

from raypatch.errors import UnsupportedError
from raypatch.node.files.documents import member
from raypatch.node.files.names import path_of
from raypatch.node.files.reading import CONDA_LIST_LIMIT, read_file
from raypatch.node.target.interpreter import prefix_of
from raypatch.node.target.record import quoted, row_tail


def conda_packages(site: str, release: str) -> dict[str, str]:
    """conda splits Ray into ray-core and others. Gives the path of each one's list."""
    folder = f"{prefix_of(site)}/conda-meta"
    pattern = re.compile(rf"(ray(?:-[a-z]+)*)-{re.escape(release)}-.+\.json")
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return {match[1]: f"{folder}/{match[0]}" for match in map(pattern.fullmatch, names) if match}


def record_from_conda(site: str, release: str) -> bytes:
    """What conda installed under ray/, as a RECORD."""
    inside = os.path.relpath(site, prefix_of(site)) + "/"
    rows = [row for path in conda_packages(site, release).values() for row in _rows(path, inside)]
    if not rows:
        raise UnsupportedError(
            f"The Ray in {site} has no RECORD, and conda lists none of its files, "
            "so raypatch cannot tell original files from edited ones.",
            "Reinstall Ray with pip, uv or conda.",
        )
    return "".join(rows).encode(errors="surrogateescape")


def _rows(source: str, inside: str) -> Iterator[str]:
    try:
        package = json.loads(read_file(source, CONDA_LIST_LIMIT) or b"")
        for entry in member(member(package, "paths_data", dict, {}), "paths", list, []):
            path = member(entry, "_path", str)
            # The first differs where conda wrote the environment's own path into the file.
            digest = member(entry, "sha256_in_prefix", str, "") or member(entry, "sha256", str, "")
            if digest and path.startswith(inside) and path_of(path[len(inside) :]):
                tail = row_tail(digest, member(entry, "size_in_bytes", int, 0))
                yield f"{quoted(path[len(inside) :])},{tail}\n"
    except (ValueError, RecursionError) as error:
        message = f"{source} is damaged, so raypatch cannot tell original files from edited ones."
        raise UnsupportedError(message, "Create the conda environment again.") from error
