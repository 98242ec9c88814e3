"""The other projects' packages and Java libraries inside Ray, which scanners report."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Iterator

from raypatch.node.target.locate import Tree
from raypatch.node.target.results import Component

_PACKAGE = re.compile(r".*/([\w.]+)-(\d[\w.!+]*)(-py[\d.]+)?\.(dist|egg)-info/(METADATA|PKG-INFO)")
_LARGEST_PROPERTIES = 64 * 1024


def bundled_components(tree: Tree) -> tuple[Component, ...]:
    """From the files that are there, since someone may have upgraded or deleted one by hand."""
    names = tree.sizes_under("ray") or {}
    packages = filter(None, map(_PACKAGE.fullmatch, names))
    found = {Component(match[1], match[2]) for match in packages}
    for name in names:
        if name.endswith(".jar"):
            found.update(_libraries(tree, name) or [Component(name.rpartition("/")[2], "unknown")])
    return tuple(sorted(found))


def _libraries(tree: Tree, name: str) -> list[Component]:
    """Those that Maven has described. A jar that cannot be read has none."""
    try:
        with tree.open(name) as stream, zipfile.ZipFile(stream) as jar:
            return list(_described(jar))
    except (zipfile.BadZipFile, zlib.error, EOFError):
        return []


def _described(jar: zipfile.ZipFile) -> Iterator[Component]:
    for member in jar.infolist():
        if member.filename.endswith("/pom.properties"):
            with jar.open(member) as stream:
                text = stream.read(_LARGEST_PROPERTIES).decode("latin-1")
            values = dict(re.findall(r"(?m)^(\w+) *= *(\S+)", text))
            if "artifactId" in values:
                yield Component(values["artifactId"], values.get("version", "unknown"))
