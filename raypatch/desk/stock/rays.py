"""Where authoring commands get stock files: the installed Ray, a wheel, or a release by number."""

from __future__ import annotations

import glob
import os
import zipfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import chain

from raypatch.desk.output import whole_file
from raypatch.desk.stock.installer import cache_path, find_installer
from raypatch.errors import RaypatchError, RefusedError, UnsupportedError, UsageError
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.coverage import recorded_releases
from raypatch.node.catalog.formats.folder import files_under
from raypatch.node.catalog.model import Hashes, Row
from raypatch.node.catalog.releases import in_order, in_span, is_dev_build, is_release, is_span
from raypatch.node.files.reading import MIB
from raypatch.node.files.staging import temporary_folder
from raypatch.node.target.interpreter import Interpreter
from raypatch.node.target.locate import locate
from raypatch.node.target.survey import Survey
from raypatch.node.target.wheelfile import open_wheel

INSTALLED = ""
"""The source that is neither a wheel's path nor a release."""

_OTHER_PYTHONS = ("3.11", "3.13")
"""Ray's text files are the same for every Python, and each release has wheels for one of these."""
_LARGEST_KEPT = 2 * MIB
"""The cache leaves out Ray's libraries, which no fix can change."""


class StockRays(ExitStack):
    """Opens each source once, and closes them all at its end."""

    def __init__(self, interpreter: Interpreter, note: Callable[[str], None]) -> None:
        super().__init__()
        self.interpreter, self.note = interpreter, note
        self._surveys: dict[str, Survey] = {}
        self._unavailable: set[str] = set()

    def survey(self, source: str) -> Survey:
        if source not in self._surveys:
            if os.path.isdir(source) and not is_number(source):
                hint = "Name a release, such as 2.40.0, or a wheel."
                raise UsageError(f"{source} is a folder.", hint)
            path = self._fetched(source) if is_number(source) else source
            tree = self.enter_context(open_wheel(path, self.interpreter)) if path else None
            self._surveys[source] = Survey(tree or locate(self.interpreter))
        return self._surveys[source]

    @cached_property
    def installed(self) -> Survey | None:
        with suppress(RaypatchError, OSError):
            return self.survey(INSTALLED)
        return None

    def at_hand(self, release: str) -> Survey | None:
        """A Ray of this release that needs no download."""
        for survey in (*self._surveys.values(), self.installed):
            if survey and survey.release == release:
                return survey
        with suppress(RaypatchError, OSError):
            return self.survey(release) if os.path.exists(_cached(release)) else None
        return None

    def with_files_of(self, row: Row) -> Survey | None:
        """A Ray that has the row's stock files. It is fetched if none is at hand."""

        def fetched(release: str) -> Survey | None:
            if not (is_dev_build(release) or release in self._unavailable):
                with suppress(RaypatchError, OSError):
                    return self.survey(release)
                self._unavailable.add(release)
            return None

        opened, at_hand = [*self._surveys.values(), self.installed], map(self.at_hand, row.releases)
        candidates = chain(opened, at_hand, map(fetched, row.releases[:1]))
        for survey in filter(None, candidates):
            has_them = all(survey.stock_hash(pair.path) == pair.stock for pair in row.pairs)
            if has_them and not any(survey.file(pair.path).stock_is_lost for pair in row.pairs):
                return survey
        return None

    def source_with_files_of(self, row: Row) -> str | None:
        found = self.with_files_of(row)
        return next((source for source, each in self._surveys.items() if each is found), None)

    def hashes_at_hand(self, release: str) -> Hashes | None:
        survey = self.at_hand(release)
        return survey.stock_hashes if survey else None

    def _fetched(self, release: str) -> str:
        path = _cached(release)
        if not os.path.exists(path):
            self.note(f"Downloading Ray {release} for its stock files")
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with temporary_folder(os.path.dirname(path)) as folder:
                self._download(release, folder)
                _keep_text_files(folder, path)
        return path

    def _download(self, release: str, folder: str) -> None:
        installer, errors = find_installer(self.interpreter), []
        for python in dict.fromkeys([self.interpreter.version, *_OTHER_PYTHONS]):
            try:
                return installer.fetch(f"ray=={release}", python, folder)
            except RefusedError as error:
                errors.append(error)
        raise UnsupportedError(f"Cannot get Ray {release}. {errors[0].message}", errors[0].hint)


def is_number(source: str) -> bool:
    return is_release(source) and not os.path.isfile(source)


def absolute_source(source: str) -> str:
    """The same source from any working folder."""
    return source if source == INSTALLED or is_number(source) else os.path.abspath(source)


def expand_sources(targets: Iterable[str], users_releases: Iterable[str]) -> list[str]:
    """Wheels and releases, from those, ranges and `all`. A range has the releases that we know."""
    shipped = recorded_releases(builtin().fixes.values())
    known = in_order([*shipped, *users_releases])
    sources = []
    for target in targets:
        if os.path.isfile(target) or target.endswith(".whl") or "/" in target:
            sources.append(target)
            continue
        for span in map(str.strip, target.replace("all", "0.0..").split(",")):
            if not is_span(span):
                raise UsageError(
                    f"{target!r} is not a wheel, a release, a range of releases or `all`.",
                    "For example: --to 2.40.0, or --to 2.40.0..2.48.0, the earlier release first.",
                )
            # An end that is not a known release counts only if no known one could say otherwise.
            ends = [e for e in span.split("..") if e not in ("", "0.0") and not _among(e, shipped)]
            found = [span] if is_release(span) else in_order([*ends, *known])
            found = [release for release in found if in_span(release, span)]
            if not found:
                raise UsageError(f"No known release is in {span}.", "See `raypatch list NAME`.")
            sources += found
    return list(dict.fromkeys(sources))


def _among(release: str, releases: list[str]) -> bool:
    return bool(releases) and in_span(release, f"{releases[0]}..{releases[-1]}")


def _cached(release: str) -> str:
    return cache_path("stock", f"ray-{release}.zip")


def _keep_text_files(folder: str, path: str) -> None:
    wheels = glob.glob(f"{glob.escape(folder)}/*.whl")
    with whole_file(path) as stream, zipfile.ZipFile(
        stream, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
    ) as kept:
        if wheels:
            with zipfile.ZipFile(wheels[0]) as wheel:
                for member in wheel.infolist():
                    if member.file_size <= _LARGEST_KEPT and not member.is_dir():
                        kept.writestr(member, wheel.read(member), zipfile.ZIP_DEFLATED, 1)
        else:
            for file in files_under(folder):
                if os.path.getsize(file) <= _LARGEST_KEPT:
                    kept.write(file, os.path.relpath(file, folder), compresslevel=1)
