"""From a run's flags and Ray's request to the selected fixes, and to their rows for one Ray."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from raypatch.errors import UnsupportedError, UsageError
from raypatch.node import IN_BUNDLE
from raypatch.node.catalog.builtin import builtin, carried_request
from raypatch.node.catalog.catalog import Catalog, extended, read_user_folder
from raypatch.node.catalog.flags import Flags
from raypatch.node.catalog.model import BUILTIN, PORTED, USER, Fix, Resolved, StockHash
from raypatch.node.catalog.names import OWN, Names
from raypatch.node.catalog.request import DEFAULT_REQUEST, Request, Selection, Step
from raypatch.node.hints import port_hint

_MOST_NAMES = 8


def available(flags: Flags, may_be_empty: str | None = None) -> Catalog:
    """Every fix that the flags could name. One folder may be new, as `port`'s target is."""
    return _base(flags).overlaid(_supplied(flags, _read_folders(flags, may_be_empty)))


def is_given(flags: Flags) -> bool:
    """Whether the run has a selection: from flags, settings, or the bundle that it runs from."""
    return flags.is_given or carried_request()[1]


def replaces(flags: Flags) -> bool:
    return flags.replaces or carried_request()[1]


def select(
    flags: Flags, earlier: Request = DEFAULT_REQUEST, may_be_empty: str | None = None
) -> Selection:
    """`earlier` is the request that Ray has."""
    base, change = _base(flags), change_by(flags, may_be_empty)
    start = _replaced(earlier, change, base) if replaces(flags) else earlier
    request = _with_own_fixes(start.followed_by(change.steps), change, base)
    catalog = base.overlaid(request.own)
    names = Names(catalog)
    carried, is_selection = carried_request()
    typed = [step for step in change.steps if not (is_selection and step in carried.steps)]
    # Once a user's fix has been skipped, only the request knows its name.
    names.require_known(name for name, adds in typed if adds or name not in earlier.names)
    chosen = names.chosen_by(request.steps)
    absent = chosen.difference(catalog.fixes)
    if asked := absent.intersection(names.chosen_by(change.steps)):
        raise UsageError(
            f"This bundle was made without {min(asked)}, which your selection includes.",
            "Make the bundle again with that fix, or select only fixes that the bundle contains.",
        )
    fixes = {name: catalog.fixes[name] for name in sorted(chosen - absent)}
    _require_needed(fixes, chosen)
    own = {name: fix for name, fix in request.own.items() if name in fixes}
    adapted = {name: version for name, version in request.adapted.items() if name in own}
    kept = not is_given(flags) and request.steps != DEFAULT_REQUEST.steps
    return Selection(Request(request.steps, own, adapted), fixes, names.groups, not absent, kept)


def change_by(flags: Flags, may_be_empty: str | None = None) -> Request:
    """The steps of a bundle, then of the settings, then of the flags, and the fixes they bring."""
    folders = _read_folders(flags, may_be_empty)
    supplied = _supplied(flags, folders)
    names = Names(_base(flags).overlaid(supplied))
    carried, is_selection = carried_request()
    layers = [flags._replace(patches=flags.folders)]
    if flags.settings and not flags._replace(settings=None).replaces:
        layers = [flags.settings, flags]
    if layers[0].only or not flags.has_builtin:
        steps = []
    elif flags.replaces and not is_selection:
        steps = list(DEFAULT_REQUEST.steps)
    else:
        steps = list(carried.steps)
    for layer in layers:
        in_folders = (fix for folder in layer.patches for fix in folders[folder].values())
        plain = [fix.name for fix in in_folders if not names.is_optional(fix.name)]
        steps += _steps(layer, layer.only or plain, names)
    if not flags.has_builtin:  # so that a later run does not take these for the built-in groups
        steps = [s._replace(name=OWN + s.name) if names.is_group(s.name) else s for s in steps]
    return Request((), supplied, carried.adapted).followed_by(steps)


def _steps(flags: Flags, first: Iterable[str], names: Names) -> list[Step]:
    """In one command, a fix's own name counts for more than its group, and --skip than --with."""
    named = [*map(Step, flags.with_), *(Step(name, adds=False) for name in flags.skip)]
    steps = [*map(Step, first), *sorted(named, key=lambda step: not names.is_group(step.name))]
    # These are named too, so that they stay if the fix that needs them is skipped later.
    needed = [name for step in steps if step.adds for name in names.needed_by(step.name)]
    return [*map(Step, needed), *steps]


def _base(flags: Flags) -> Catalog:
    return builtin() if flags.has_builtin else Catalog({})


def _read_folders(flags: Flags, may_be_empty: str | None) -> dict[str, dict[str, Fix]]:
    return {path: read_user_folder(path, required=path != may_be_empty) for path in flags.folders}


def _supplied(flags: Flags, folders: Mapping[str, dict[str, Fix]]) -> dict[str, Fix]:
    """The users' fixes that this run has at hand: a bundle's, and those of each folder in turn."""
    found = Catalog(dict(carried_request()[0].own) if flags.has_builtin else {})
    for fixes in folders.values():
        found = found.overlaid(fixes)
    return found.fixes


def _replaced(earlier: Request, change: Request, base: Catalog) -> Request:
    """What outlasts a new request: adapted rows, and named fixes whose folder is gone."""
    named = change.names.difference(base.fixes)
    adapted = {n for n in earlier.adapted if n in change.own or _only_adds_rows(earlier, n)}
    own = {name: fix for name, fix in earlier.own.items() if name in named | adapted}
    return Request((), own, earlier.adapted)


def _only_adds_rows(request: Request, name: str) -> bool:
    return name in request.own and request.own[name].origin == PORTED


def _with_own_fixes(request: Request, change: Request, base: Catalog) -> Request:
    """What is at hand replaces Ray's copy. An adapted row lasts until its fix changes."""
    held = {n: f for n, f in request.own.items() if f.origin != BUILTIN or n not in base.fixes}
    own, adapted = {**held, **change.own}, dict(request.adapted)
    at_hand = base.overlaid(change.own).fixes
    for name in adapted.keys() & held.keys() & at_hand.keys():
        if held[name].origin == USER and name not in change.own:
            continue
        if at_hand[name].version != adapted[name]:
            del adapted[name]
            if name not in change.own:
                del own[name]
        elif name in change.own:
            rows = [row for row in held[name].rows if row.adapted]
            own[name] = extended(own[name], held[name]._replace(rows=rows))
    return Request(request.steps, own, {**adapted, **change.adapted})


def _require_needed(fixes: Mapping[str, Fix], chosen: set[str]) -> None:
    for fix in fixes.values():
        if lacking := sorted(set(fix.needs) - chosen):
            raise UsageError(
                f"{fix.name} needs {lacking[0]}, which is skipped or is not available.",
                f"Add --skip {fix.name} too, or --with {lacking[0]}.",
            )


def resolve_all(fixes: Mapping[str, Fix], release: str, stock: StockHash) -> list[Resolved]:
    return require_rows({n: fixes[n].resolve(release, stock) for n in sorted(fixes)}, release)


def require_rows(found: Mapping[str, Resolved | None], release: str) -> list[Resolved]:
    """A selected fix with no row for this Ray is an error, never a skip."""
    missing = [name for name, resolved in found.items() if resolved is None]
    if missing:
        more = f" and {len(missing) - _MOST_NAMES} more" if len(missing) > _MOST_NAMES else ""
        port = f"add this Ray to a folder of fixes with `{port_hint()}`"
        raise UnsupportedError(
            f"This Ray {release} is not supported by {', '.join(missing[:_MOST_NAMES])}{more}: "
            "its files match no recorded release.",
            f"On a machine with raypatch installed, {port}. Then make the bundle, the package "
            "or the hook again, with that folder."
            if IN_BUNDLE
            else f"Add --adapt to `apply`, or {port} and select that folder.",
        )
    return [resolved for resolved in found.values() if resolved]


def all_support(fixes: Iterable[Fix], release: str, stock: StockHash) -> bool:
    return all(fix.resolve(release, stock) for fix in fixes)
