"""Record what a change relied on, and what a repeat of it would print, for the short path."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping

from raypatch.node import BUILTIN_FIXES, IN_BUNDLE, stamp
from raypatch.node.catalog.builtin import shipped
from raypatch.node.catalog.formats.fix_json import FIX_FILE
from raypatch.node.catalog.formats.hashes_json import HASHES_FILE
from raypatch.node.catalog.model import Contents
from raypatch.node.change.plan import Plan
from raypatch.node.files.names import name_of
from raypatch.node.files.reading import digest
from raypatch.node.target.locate import Install
from raypatch.node.target.packages import find_required
from raypatch.node.target.removed import backup_folder, backup_name
from raypatch.node.target.results import Result
from raypatch.node.target.survey import Survey

_ENDINGS = (".json", ".diff", ".patch")


class Stamper:
    def __init__(
        self,
        folders: Iterable[str],
        answers: Callable[[Result, bool], Mapping[str, Iterable[tuple[int, str]]]],
    ) -> None:
        """`answers` gives the lines for each question, from the result that a repeat would have and
        whether a later run keeps the selection.

        The user's `folders` are observed now, before the run reads them. So an edit that is made
        during the run leaves a stamp that does not match.
        """
        self._answers = answers
        self._observed = {path: stamp.observe(path) for top in folders for path in _under(top)}

    def stamp(
        self, install: Install, survey: Survey, plan: Plan, files: Contents, repeat: Result
    ) -> dict[str, object]:
        """`files` has the new content of each name that changes."""
        contents = {**survey.contents, **files}
        record = contents.pop(survey.record_name) or b""
        del contents[survey.state_name]
        in_site = {name: digest(content) for name, content in contents.items()}
        in_site[install.metadata_name] = stamp.observe(install.path(install.metadata_name))
        in_site.update(_beside_the_pairs(install, plan))
        for name in [name for name, found in in_site.items() if found]:
            while name := os.path.dirname(name):
                in_site[name] = stamp.FOLDER  # and not a link
        observed = {
            **{f"{stamp.SITE}/{name}": found for name, found in sorted(in_site.items())},
            **{stamp.BUILTIN_MARK + n: stamp.observe(BUILTIN_FIXES + n) for n in _builtin(plan)},
            **self._observed,
        }
        paths = stamp.marks(install.site)
        answers = {
            asked: [(descriptor, _marked(text, paths)) for descriptor, text in lines]
            for asked, lines in self._answers(repeat, plan.selection.pinned).items()
        }
        whole = stamp.digest_of(list(observed.values()), record, b"")
        return {"answers": answers, "files": list(observed), "digest": whole}


def _beside_the_pairs(install: Install, plan: Plan) -> dict[str, str | None]:
    """The removed folders, their backups, and the required packages' metadata.

    Raises ValueError for a package that has none in Ray's own site-packages.
    """
    removed = plan.removal.journal
    observed: dict[str, str | None] = dict.fromkeys(map(name_of, removed.folders))
    if sizes := sorted(
        (os.path.basename(backup_name(install, name)), backup.size)
        for name, backup in removed.backups.items()
    ):
        observed[f"{backup_folder(install)}/*"] = stamp.hash_of(sizes)
    for package in find_required(install, plan.fixes).values():
        files = [each for each in (package and package.files) or () if len(each.parts) == 2]
        (file,) = (each for each in files if each.match("*-info/METADATA"))
        if (found := stamp.observe(install.path(str(file)))) is None:
            raise ValueError("the package is installed elsewhere")
        observed[str(file)] = found
    return observed


def _under(folder: str) -> Iterator[str]:
    """Each list of names, and each file that can be part of a fix."""
    for parent, folders, files in os.walk(folder, followlinks=True):
        yield parent + "/"
        if os.path.basename(parent) == ".work":  # only its list of fixes is read
            folders[:], files[:] = [], []
        folders[:] = sorted(name for name in folders if name not in (".git", "__pycache__"))
        yield from (f"{parent}/{name}" for name in sorted(files) if name.endswith(_ENDINGS))


def _builtin(plan: Plan) -> list[str]:
    """What a repeat reads of the built-in fixes. Of a bundle, that is its one file."""
    if IN_BUNDLE:
        return [""]
    selected = plan.selection.fixes
    looked_up = [n for n, f in shipped().fixes.items() if n in selected or f.advisories]
    stems = [pair.label for fix in plan.fixes for pair in fix.pairs]
    stems = [stem[len(BUILTIN_FIXES) :] for stem in stems if stem.startswith(f"{BUILTIN_FIXES}/")]
    return [
        "/",
        *(f"/{name}/{FIX_FILE}" for name in shipped().fixes),
        *(f"/{name}/{HASHES_FILE}" for name in looked_up),
        *(stem + ending for stem in stems for ending in (".diff", ".patch")),
    ]


def _marked(text: str, paths: dict[str, str]) -> str:
    """Raises ValueError for a text that would not come back the same."""
    marked = text
    for mark, path in sorted(paths.items(), key=lambda item: -len(item[1])):
        marked = marked.replace(path, mark)
    if stamp.filled(marked, paths) != text:
        raise ValueError("the text has a mark of its own")
    return marked
