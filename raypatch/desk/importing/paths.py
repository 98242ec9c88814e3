"""Map the file names in someone's diff to paths under Ray's package."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from raypatch.node.catalog.validation import check_path
from raypatch.node.diffs.model import FileDiff
from raypatch.node.files.names import is_compiled, name_of

_PACKAGE_PARENTS = {"python", "site-packages", "dist-packages"}
_INSIDE_PACKAGE = {"dashboard", "rllib"}  # top-level folders of Ray's repository
_NOT_THE_PACKAGE = {"src", "cpp", "java", "doc", "release", "ci", "docker", "bazel"}
_TEST = r"(^|/)(tests?/|conftest\.py$)"
_AUXILIARY = (
    r"(^|/)(docs?|release|ci|\.buildkite|\.github|(tuned_)?examples)/"
    r"|\.(md|rst|ipynb)$|(^|/)(BUILD(\.bazel)?|test_[^/]*|[^/]*_test\.\w+)$"
)


_VERSION_ENDING = r"(\.(orig|new|old|bak|patched|fixed|modified)|~)$"
_COPY_OF_RAY = r"(?i)(ray\b.*|ray_.*|[ab]|old|new|orig|original|stock|patched|before|after)"
"""What people call a folder that holds Ray's package. Any other may be another project's."""


class PathMapper:
    """Raises ValueError with the reason for a name that cannot be part of a fix."""

    def __init__(self, stock_paths: Iterable[str]) -> None:
        self._by_basename: dict[str, set[str]] = {}
        self._roots: set[tuple[str, str]] = set()
        """How names that did not say where the package is began, and what that stood for."""
        for path in stock_paths:
            self.add(path)

    def add(self, path: str) -> None:
        self._by_basename.setdefault(path.rpartition("/")[2], set()).add(path)

    def note_new_file(self, diff: FileDiff) -> None:
        """A later commit may change it, and a log has that commit first."""
        paths = _package_paths(_without_prefixes(diff)[0])
        if paths and not re.search(_TEST, paths[0]):
            self.add(paths[0])

    def resolve(self, diff: FileDiff, fits: Callable[[str], bool]) -> str | None:
        """The path that a diff changes, or None for a test or a doc that the wheel lacks."""
        names = _without_prefixes(diff)
        name = "/".join(names[0])
        exact = [path for parts in names for path in _package_paths(parts)]
        alike = [] if exact or diff.old is None else self._ending_in(names)
        if not (exact or alike):
            exact = self._beside_others(name)
        known = [path for path in exact if self._has(path)]
        # In the package, a new file may be needed whatever its name, unless it is among tests.
        is_new_in_package = diff.old is None and bool(exact)
        unshipped = _TEST if is_new_in_package else f"{_TEST}|{_AUXILIARY}"
        within = exact[0] if exact else name
        if "__pycache__" in names[0]:
            return None
        if not known and re.search(unshipped, within) and not any(map(fits, alike)):
            return None
        if is_compiled(name):
            raise ValueError("it has to be compiled, so a fix without it would be incomplete")
        if diff.obstacle:
            raise ValueError(diff.obstacle)
        if exact:
            return check_path((known or exact)[0])
        if not alike:
            raise ValueError("it is not a file of Ray's package")
        # In a folder that is not known to hold Ray, only the hunks can show that a file is Ray's.
        is_sure = len(alike) == 1 and len(name) <= len(alike[0])
        fitting = alike if is_sure else list(filter(fits, alike))
        if len(fitting) != 1:
            listed = ", ".join(name_of(path) for path in (fitting or alike)[:8])
            raise ValueError(
                f"its hunks match {'each' if fitting else 'none'} of {listed}. "
                "If it is for one of those, write that whole path in the diff's header"
            )
        shorter = min(name, fitting[0], key=len)  # the longer one ends with it
        self._roots.add((name[: -len(shorter)], fitting[0][: -len(shorter)]))
        return fitting[0]

    def _beside_others(self, name: str) -> list[str]:
        """A new file's path, if the diff's other files agree on where its names begin."""
        paths = {root + name[len(top) :] for top, root in self._roots if name.startswith(top)}
        return list(paths) if len(paths) == 1 else []

    def _has(self, path: str) -> bool:
        return path in self._by_basename.get(path.rpartition("/")[2], ())

    def _ending_in(self, names: list[list[str]]) -> list[str]:
        """The files that a shortened name, such as worker.py or /some/copy/ray/actor.py, can be."""
        found = set()
        for parts in (parts for parts in names if parts[0] not in _NOT_THE_PACKAGE):
            name, paths = "/".join(parts), self._by_basename.get(parts[-1], ())
            found |= {
                p for p in paths if f"/{p}".endswith(f"/{name}") or name.endswith(f"/ray/{p}")
            }
        return sorted(found)


def _without_prefixes(diff: FileDiff) -> list[list[str]]:
    """The parts of the new name and of the old, less a/ and b/ or the two compared folders."""
    names = [
        [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")] or ["."]
        for name in (diff.new, diff.old, diff.absent)
        if name is not None
    ]
    stems = {re.sub(_VERSION_ENDING, "", parts[-1]) for parts in names}
    if len(stems) == 1 < len({parts[-1] for parts in names}):  # worker.py.orig and worker.py.new
        names = [[*parts[:-1], *stems] for parts in names]
    if any(".." in parts for parts in names):
        raise ValueError('a path with ".." leads outside Ray')
    tops = {parts[0] for parts in names}
    has_prefix = len(tops) > 1 or tops <= {"a", "b"}
    return [
        parts[1:] if has_prefix and len(parts) > 1 and not _is_the_package(parts) else parts
        for parts in names
    ]


def _is_the_package(parts: list[str]) -> bool:
    """A compared folder may be the package or a part of it. But a clone of Ray is named ray too."""
    is_clone = parts[1] in {"python", *_NOT_THE_PACKAGE}
    return parts[0] in _INSIDE_PACKAGE or (parts[0] == "ray" and not is_clone)


def _package_paths(parts: list[str]) -> list[str]:
    """What a name means if it says where the package is, the likeliest first."""
    if parts[0] in _INSIDE_PACKAGE and len(parts) > 1:
        return ["/".join(parts)]
    if parts[0] in _NOT_THE_PACKAGE:
        return []
    starts = [
        index + 1
        for index, part in enumerate(parts[:-1])
        if part == "ray"
        if index == 0
        or parts[index - 1] in _PACKAGE_PARENTS
        or (index == 1 and re.fullmatch(_COPY_OF_RAY, parts[0]))
    ]
    return ["/".join(parts[start:]) for start in reversed(starts)]
