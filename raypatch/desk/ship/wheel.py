"""`wheel`: a Ray wheel with the fixes in it, just as `apply` would leave an install."""

from __future__ import annotations

import ast
import os
import re
import sys
import warnings
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

from raypatch.desk.output import whole_file
from raypatch.desk.ship.archive import ArchiveWriter
from raypatch.errors import PatchError, UsageError
from raypatch.node.catalog.model import UNAFFECTED, UPSTREAM, Contents, Resolved
from raypatch.node.catalog.request import Selection
from raypatch.node.change.bookkeeping import plan_bookkeeping
from raypatch.node.change.contents import render_plan
from raypatch.node.change.plan import make_plan
from raypatch.node.change.stamping import Question, stamp_for
from raypatch.node.diffs.engines import Renderer
from raypatch.node.files.names import name_of, path_of
from raypatch.node.files.reading import sha256
from raypatch.node.files.staging import scratch_folder
from raypatch.node.target.locate import release_of, version_of
from raypatch.node.target.record import Record, quoted, row_tail
from raypatch.node.target.removed import old_journal_name
from raypatch.node.target.survey import Survey
from raypatch.node.target.wheelfile import WheelFile, damaged


class Built(NamedTuple):
    path: str
    pin: str
    fingerprint: str
    fixes: tuple[str, ...]
    upstream: tuple[str, ...]
    unaffected: tuple[str, ...]
    declared: tuple[str, ...]
    untried: tuple[str, ...]
    """The fixes that `apply` would have given a trial. A wheel has no Ray to try them on."""


def build_wheel(wheel: WheelFile, selection: Selection, folder: str, engine: str) -> Built:
    # The tags come from the file name, as they do for installers: Ray's WHEEL file has others.
    named = re.fullmatch(r"ray-[^-]+((?:-[^-]+){3,4}\.whl)", os.path.basename(wheel.path))
    if not named:
        hint = "Restore its original name, such as ray-2.9.3-cp311-cp311-manylinux2014_x86_64.whl."
        raise UsageError(f"The name of {wheel.path} has lost its platform tags.", hint)
    survey = Survey(wheel)
    wheel.verify(survey.record)
    plan = make_plan(survey, selection, purge=True)
    plan.refuse_if_stuck(survey)
    if not plan.fixes:
        raise UsageError("No selected fix changes this Ray.", "Use the wheel as it is.")
    with scratch_folder() as scratch:
        contents = render_plan(plan, Renderer(engine, scratch), wheel.interpreter)
    _check_grammar(contents, survey, named[1])
    stamp = stamp_for(survey, plan, contents, Question())
    records = plan_bookkeeping(survey, plan, contents, {}, stamp)
    version = _local_version(version_of(wheel), records.state.fingerprint)
    files = {
        **{name_of(path): content for path, content in contents.items()},
        **{survey.backup_name(path): content for path, content in records.backups.items()},
        survey.state_name: records.state_bytes,
        **dict.fromkeys(plan.removal.leaving),
        old_journal_name(wheel): None,
        f"{wheel.info}/METADATA": _metadata(wheel, version, plan.fixes),
    }
    path = os.path.join(folder, f"ray-{version}{named[1]}")
    with whole_file(path) as stream:
        _write(stream, wheel, survey.record, files, version)
    names = tuple(fix.name for fix in plan.fixes)
    left_out = plan.left_out_as(UPSTREAM), plan.left_out_as(UNAFFECTED), plan.declared
    untried = tuple(fix.name for fix in plan.fixes if not fix.is_shipped)
    return Built(path, f"ray=={version}", records.state.fingerprint, names, *left_out, untried)


def _check_grammar(contents: Contents, survey: Survey, tags: str) -> None:
    """The wheel may be for an older Python than the one that compiled the results."""
    match = re.search(r"-cp3(\d+)-", tags)
    if not match or int(match[1]) >= sys.version_info.minor:
        return
    for path, content in contents.items():
        if content and path.endswith(".py"):
            problem = _syntax_error(content, int(match[1]))
            if problem and not _syntax_error(survey.stock(path) or b"", int(match[1])):
                message = f"{name_of(path)}:{problem}. This wheel is for Python 3.{match[1]}."
                raise PatchError(message, "Correct the fix, or leave it out with --skip.")


def _syntax_error(source: bytes, minor: int) -> str:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(source, feature_version=(3, minor))
    except SyntaxError as error:
        return f"{error.lineno}: {error.msg}"
    return ""


def _local_version(version: str, fingerprint: str) -> str:
    """The h keeps an all-digit fingerprint from being read as a number, and losing its zeros."""
    base = re.sub(r"[+.]raypatch\.h[0-9a-f]+$", "", version)
    return f"{base}{'.' if '+' in base else '+'}raypatch.h{fingerprint}"


def _metadata(wheel: WheelFile, version: str, fixes: Iterable[Resolved]) -> bytes:
    data = wheel.read(f"{wheel.info}/METADATA") or b""
    required = sorted({text for fix in fixes for text in fix.fix.required_on(release_of(wheel))})
    found = re.search(rb"(?m)^Version:[^\r\n]*(\r?\n)", data)
    if not found:
        raise damaged(wheel.path, "its METADATA has no version")
    lines = [f"Version: {version}", *(f"Requires-Dist: {text}" for text in required)]
    new = [line.encode() + found[1] for line in lines]
    others = set(data[found.end() :].splitlines(True))
    return data[: found.start()] + b"".join(n for n in new if n not in others) + data[found.end() :]


def _write(out: BinaryIO, wheel: WheelFile, record: Record, files: Contents, version: str) -> None:
    """`files` replace, add or with None remove members, by their installed names."""
    members = wheel.members
    library = members["ray/__init__.py"].filename[: -len("ray/__init__.py")]
    record_name = wheel.record_name

    def renamed(name: str) -> str:
        if name in members:
            name = members[name].filename
        elif path_of(name):
            name = library + name
        pattern = rf"^ray-{re.escape(version_of(wheel))}\.(?=(data|dist-info)/)"
        return re.sub(pattern, f"ray-{version}.", name)

    # A signature of the old RECORD would be false now. The .dist-info goes last, by custom.
    names = [name for name in {**members, **files} if not name.startswith(record_name)]
    names.sort(key=lambda name: name.startswith(wheel.info))
    writer = ArchiveWriter(out)
    rows = []
    with open(wheel.path, "rb") as source:
        for name in names:
            data = files.get(name)
            if data is not None:
                original = members.get(re.sub(r"-v[^/]*\.orig$", "", name), members[record_name])
                writer.add(renamed(name), data, original)
                rows.append(f"{quoted(renamed(name))},{row_tail(sha256(data), len(data))}\n")
            elif name not in files and not members[name].is_dir():
                writer.copy(renamed(name), members[name], source)
                rows.append(f"{quoted(renamed(name))},{record.row(name).tail}\n")
    rows.append(f"{renamed(record_name)},,\n")
    writer.add(renamed(record_name), "".join(rows).encode(), members[record_name])
    writer.finish()
