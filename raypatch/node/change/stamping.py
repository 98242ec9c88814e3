"""Record which questions a change has answered, for the short path."""

from __future__ import annotations

import os
from typing import NamedTuple

from raypatch.node.catalog.identity import identity_of
from raypatch.node.catalog.model import Contents
from raypatch.node.change.plan import Plan
from raypatch.node.files.names import name_of
from raypatch.node.files.reading import digest
from raypatch.node.stamp import catalogue_hash, hash_of, observe
from raypatch.node.target import skypilot
from raypatch.node.target.locate import Install
from raypatch.node.target.packages import find_required
from raypatch.node.target.removed import backup_folder, backup_name
from raypatch.node.target.survey import Survey


class Question(NamedTuple):
    """What the command line asked. It is hashed before the run reads the folders."""

    digest: str = ""
    folders: tuple[str, ...] = ()


def stamp_for(
    survey: Survey, plan: Plan, contents: Contents, question: Question
) -> dict[str, object] | None:
    """The change also answers a plain `apply`, and any bundle that has the same selection."""
    required = _required_packages(survey, plan)
    if plan.stuck or required is None or not (survey.tree.has_record and plan.selection.is_whole):
        return None
    patched = {target.seen.path for target in plan.targets if target.pairs}
    files = {}
    for path in sorted(skypilot.CONTENTS.keys() - patched):
        files[name_of(path)] = digest(contents.get(path, survey.file(path).content))
        files[survey.backup_name(path)] = None
    removed = plan.removal.journal
    files.update(dict.fromkeys(map(name_of, removed.folders)))
    names = (os.path.basename(backup_name(survey.tree, name)) for name in removed.backups)
    if sizes := sorted(zip(names, (backup.size for backup in removed.backups.values()))):
        files[f"{backup_folder(survey.tree)}/*"] = hash_of(sizes)
    # A package's fixes need not be those that this raypatch has for the same request.
    own = () if plan.selection.identity else (catalogue_hash(), question.digest)
    return {
        "answers": sorted({identity_of(plan.selection), *own} - {""}),
        "folders": question.folders,
        "fingerprint": plan.fingerprint(contents),
        "files": {**files, **required},
    }


def _required_packages(survey: Survey, plan: Plan) -> dict[str, str | None] | None:
    """The hashes of their metadata. None unless each is installed in Ray's own site-packages."""
    install, hashes = survey.tree, {}
    if not isinstance(install, Install):
        return None if any(each.fix.requires for each in plan.fixes) else {}
    for package in find_required(install, plan.fixes).values():
        files = [each for each in (package and package.files) or () if len(each.parts) == 2]
        name = next((str(each) for each in files if each.match("*-info/METADATA")), None)
        hashes[str(name)] = name and observe(install.path(name))
    return hashes if all(hashes.values()) else None
