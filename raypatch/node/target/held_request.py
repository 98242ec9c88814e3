"""The request that a Ray has: its state's, or after a reinstall its hook's, or the default one."""

from __future__ import annotations

from contextlib import suppress

from raypatch.errors import ModifiedError
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.catalog import by_name
from raypatch.node.catalog.flags import Flags
from raypatch.node.catalog.formats.old_request import (
    OldSelection,
    migrated,
    old_selection,
    own_parts,
)
from raypatch.node.catalog.model import Fix, Resolved
from raypatch.node.catalog.request import DEFAULT_REQUEST, Request, Selection
from raypatch.node.catalog.selection import is_given, replaces, select
from raypatch.node.files.documents import member, parse_document
from raypatch.node.hints import command
from raypatch.node.target.hook_settings import package_beside
from raypatch.node.target.survey import Survey


def selection_for(flags: Flags, survey: Survey) -> Selection:
    if not is_given(flags) and (packaged := package_selection(survey)):
        return packaged
    try:
        earlier = held_request(survey)
    except ModifiedError:
        if not replaces(flags):
            raise
        earlier = DEFAULT_REQUEST
    return select(flags, earlier)


def package_selection(survey: Survey) -> Selection | None:
    """An installed package decides, with its own version of each fix."""
    if (package := package_beside(survey.tree)) and (contents := hook_contents(survey)):
        return Selection(*contents, identity=package.holds)
    return None


def held_request(survey: Survey) -> Request:
    state = survey.state
    # The record of removed folders has the whole of a fix that an old bundle has rewritten.
    whole = {each.name: each.fix for each in survey.removed.fixes}
    applied = {name: whole.get(name, fix) for name, fix in applied_fixes(survey).items()}
    if not state.files or package_beside(survey.tree):
        return (hook_contents(survey) or (DEFAULT_REQUEST,))[0]
    if isinstance(state.request, OldSelection):
        request = _migrated(state.request, applied, survey)
    else:
        own = {**state.request.own, **own_parts(applied.values(), builtin())}
        request = state.request._replace(own=own)
    with suppress(ModifiedError):  # a damaged hook is about to be replaced
        if hooked := hook_contents(survey):
            return _with_whole_copies(request, hooked[0], survey)
    return request


def applied_fixes(survey: Survey) -> dict[str, Fix]:
    """As the state holds them, each with its one row."""
    return by_name(resolved.fix for resolved in survey.state.fixes)


def hook_contents(survey: Survey) -> tuple[Request, dict[str, Fix]] | None:
    """If there is an import hook, its request and the fixes that it restores."""
    bundle = survey.tree.hook_bundle
    try:
        return _read_hook(bundle, survey) if bundle else None
    except Exception as error:  # a damaged archive may raise anything
        raise ModifiedError(
            f"{bundle} is damaged, so the fixes that this Ray should have are not known.",
            f"Give a selection, such as --defaults, to `{command('hook', 'install')}`.",
        ) from error


def _read_hook(bundle: str, survey: Survey) -> tuple[Request, dict[str, Fix]]:
    from raypatch.node.catalog.formats import bundle as formats
    from raypatch.node.catalog.formats.format1 import joined
    from raypatch.node.catalog.formats.request_json import fixes_from_json
    from raypatch.node.catalog.formats.state_entry import unpack

    data = formats.read_member(bundle, formats.CARRIED)
    data = data or formats.read_member(bundle, "raypatch/carried.json") or b""  # from 0.1
    document = parse_document(data, formats.FORMAT, oldest=1)
    if document["format"] == formats.FORMAT:
        catalog, request, *_ = formats.carried_from_json(document)
        lacking = {name: fix for name, fix in catalog.fixes.items() if name not in builtin().fixes}
        own = catalog._replace(fixes=lacking).overlaid(request.own).fixes
        return request._replace(own=own), catalog.overlaid(request.own).fixes
    if document["format"] == 1:
        fixes = joined(map(unpack, member(document, "fixes", list)))
    else:
        entries = {**member(document, "fixes", dict), **member(document, "more", dict, {})}
        fixes = fixes_from_json(entries)
    return _migrated(old_selection(document), fixes, survey), fixes


def _migrated(old: OldSelection, fixes: dict[str, Fix], survey: Survey) -> Request:
    return migrated(old, fixes, builtin(), survey.release, lambda fix: _resolved(fix, survey))


def _with_whole_copies(request: Request, hooked: Request, survey: Survey) -> Request:
    """The state has one row of each fix. The hook has them all, so that it outlasts an upgrade."""

    def results(fix: Fix | None) -> object:
        return results_of(fix, survey) if fix else {}

    same = {n: fix for n, fix in hooked.own.items() if results(fix) == results(request.own.get(n))}
    # A state of raypatch 0.3 or earlier does not name a user's fix that this Ray does not need.
    is_old = isinstance(survey.state.request, OldSelection)
    unnamed = [s for s in hooked.steps if is_old and s.name in same.keys() - request.own.keys()]
    steps = Request().followed_by([*unnamed, *request.steps]).steps
    return Request(steps, {**request.own, **same}, request.adapted)


def results_of(fix: Fix, survey: Survey) -> dict[str, str | None] | None:
    """The hashes that it gives this Ray's files, or None if it does not support this Ray."""
    resolved = _resolved(fix, survey)
    return resolved.row.results if resolved else None


def _resolved(fix: Fix, survey: Survey) -> Resolved | None:
    return fix.resolve(survey.release, survey.stock_hash)
