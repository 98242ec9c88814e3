"""Other releases of Ray, whole, each with the packages that it needs and the user lacks."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.metadata import Distribution, distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from raypatch.desk.source.source import Source
from raypatch.desk.stock.installer import cache_path, find_installer
from raypatch.errors import RefusedError
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.pairs import contents_with
from raypatch.node.catalog.releases import release_number
from raypatch.node.files.reading import sha256
from raypatch.node.files.staging import temporary_folder
from raypatch.node.target.locate import Install, locate_in
from raypatch.node.target.survey import Survey

MEGABYTES = 70
"""About the size of one wheel of Ray."""
_OTHERS = "the packages that it needs and you lack"


class Releases:
    def __init__(self, install: Install, say: Callable[[str], None]) -> None:
        self._interpreter, self._say = install.interpreter, say
        self._sources: dict[str, Source | None] = {}
        self._newest = self._last_fetched = ""
        self._installed: dict[str, str] = {}
        """The version of each package."""
        for about in (
            each.metadata for each in distributions(path=[*install.interpreter.search_path])
        ):
            self._installed.setdefault(canonicalize_name(about["Name"] or ""), about["Version"])
        ray = Distribution.at(install.path(install.info))
        # An extra counts as the user's if every package that it names is installed.
        self._extras = [
            extra
            for extra in ray.metadata.get_all("Provides-Extra") or []
            if all(_name(each) in self._installed for each in self._needs(ray, [extra]))
        ]

    def get(self, release: str) -> Source | None:
        """None if it has no wheel for this Python."""
        if release not in self._sources:
            is_too_new = self._newest and release_number(release) > release_number(self._newest)
            site = None if is_too_new else self._fetched(f"ray=={release}", f"Ray {release}")
            self._sources[release] = self._source(release, site) if site else None
        return self._sources[release]

    def _source(self, release: str, site: str) -> Source:
        survey, catalog = Survey(locate_in(site, self._interpreter)), builtin()
        # Without the last of these, a later Ray would ask cloud metadata servers where it runs.
        fixes = [*catalog.group("compat"), catalog.fixes["no-metadata-probe"]]
        found = filter(None, (fix.resolve(release, survey.stock_hash) for fix in fixes))
        contents = contents_with(load(found, survey.stock), survey.stock)
        return Source(release, site, contents, self._lacking(site))

    def _lacking(self, site: str) -> list[str]:
        """A folder for each package that is missing or too old. The user's other ones stay."""
        folders: dict[str, str] = {}
        queue = list(self._needs(_package_in(site), self._extras))
        for requirement in queue:
            name = _name(requirement)
            is_due = name not in {"ray", *folders} and not self._will_do(requirement)
            if is_due and (folder := self._fetched(f"{name}{requirement.specifier}", _OTHERS)):
                folders[name] = folder
                queue += self._needs(_package_in(folder), sorted(requirement.extras))
        return list(folders.values())

    def _needs(self, package: Distribution, extras: list[str]) -> Iterator[Requirement]:
        for text in package.requires or []:
            if requirement := _needed(text, self._interpreter.version, ("", *extras)):
                yield requirement

    def _will_do(self, requirement: Requirement) -> bool:
        version = self._installed.get(_name(requirement))
        lower = [each for each in requirement.specifier if each.operator in (">=", ">", "==", "~=")]
        with suppress(InvalidVersion):
            bounds = [Version(each.version.rstrip(".*")) for each in lower]
            return version is not None and all(Version(version) >= bound for bound in bounds)
        return version is not None

    def _fetched(self, requirement: str, what: str) -> str | None:
        name = f"{_name(Requirement(requirement))}-{sha256(requirement.encode())[:12]}"
        folder = cache_path("wheels", self._interpreter.tag, name)
        if not os.path.isdir(folder):
            if what != self._last_fetched:
                self._say(f"      Downloading {what}")
            self._last_fetched = what
            os.makedirs(os.path.dirname(folder), exist_ok=True)
            with temporary_folder(os.path.dirname(folder)) as scratch:
                try:
                    self._unpack(requirement, f"{scratch}/wanted")
                except RefusedError as error:
                    self._require_index(f"{scratch}/newest", error)
                    return None
                with suppress(OSError):  # another run was quicker
                    os.rename(f"{scratch}/wanted", folder)
        return folder

    def _require_index(self, folder: str, first: RefusedError) -> None:
        """An index that is down looks like one that lacks the wheel, until it is asked for any."""
        hint = "Check the network, the index settings and the free space. Then run it again."
        try:
            self._unpack("ray", folder)
        except RefusedError as error:
            raise RefusedError(
                f"No release of Ray can be fetched. {first.message}", hint
            ) from error
        self._newest = _package_in(folder).version

    def _unpack(self, requirement: str, folder: str) -> None:
        find_installer(self._interpreter).unpack(requirement, self._interpreter.version, folder)


@lru_cache(maxsize=None)  # each release has hundreds, and most are those of the last
def _needed(text: str, python: str, extras: tuple[str, ...]) -> Requirement | None:
    requirement = Requirement(text)
    facts = {"python_version": python, "python_full_version": f"{python}.99"}
    marker = requirement.marker
    is_needed = not marker or any(marker.evaluate({**facts, "extra": each}) for each in extras)
    return requirement if is_needed else None


def _name(requirement: Requirement) -> str:
    return canonicalize_name(requirement.name)


def _package_in(folder: str) -> Distribution:
    return next(iter(distributions(path=[folder])))
