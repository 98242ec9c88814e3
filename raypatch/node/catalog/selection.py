"""From a request to the selected fixes, and from those to their rows for one Ray."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from raypatch.errors import UnsupportedError, UsageError
from raypatch.node import IN_BUNDLE
from raypatch.node.catalog.builtin import as_made, builtin, security_fixes
from raypatch.node.catalog.catalog import SECURITY, Catalog, read_user_folder
from raypatch.node.catalog.model import Fix, Resolved, StockHash
from raypatch.node.catalog.request import Request, Selection
from raypatch.node.hints import port_hint

NO_FIXES = Selection({}, given=True)


def available(request: Request, may_be_empty: str | None = None) -> Catalog:
    """Every fix that the request could name. One folder may be new, as `port`'s target is."""
    catalog = Catalog({}) if request.no_builtin else builtin()
    for folder in request.patches:
        catalog = catalog.overlaid(read_user_folder(folder, required=folder != may_be_empty))
    return catalog


def select(request: Request, applied: Callable[[], Mapping[str, Fix]] = dict) -> Selection:
    """A request may also name one of a node's `applied` fixes, whose folder is gone."""
    catalog = available(request)
    known = {*catalog.fixes, *catalog.groups}
    if not known.issuperset(request.names):
        named = {n: fix for n, fix in applied().items() if n in request.names and n not in known}
        catalog = catalog.overlaid(named)
    return choose(request, catalog)


def choose(request: Request, catalog: Catalog) -> Selection:
    names = chosen_names(request, catalog)
    if absent := names.difference(catalog.fixes):
        raise UsageError(
            f"This bundle was made without {min(absent)}, which your selection includes.",
            "Make the bundle again with that fix, or select only fixes that the bundle contains.",
        )
    made = as_made()[1]
    earlier = made.request or Request()
    whole = request._replace(
        no_builtin=request.no_builtin or earlier.no_builtin,
        only=request.only or earlier.only,
        skip=earlier.skip + request.skip,
        with_=request.with_ + (() if request.only else earlier.with_),
    )
    fixes = {name: catalog.fixes[name] for name in sorted(names)}
    given = request.is_given or made.given
    pinned = request._replace(defaults=False).is_given or made.pinned
    selection = Selection(fixes, whole, given, pinned, groups=catalog.groups, adapted=made.adapted)
    return selection._replace(skipped=frozenset(named_by(request.skip, catalog)))


def chosen_names(request: Request, catalog: Catalog) -> set[str]:
    only, with_, skip = (named_by(n, catalog) for n in (request.only, request.with_, request.skip))
    base = only if request.only else {fix.name for fix in catalog.defaults}
    return (base | with_) - skip


def named_by(names: Iterable[str], catalog: Catalog) -> set[str]:
    """The fixes that these fixes, groups and advisories stand for."""
    groups, found = catalog.groups, set()
    for name in names:
        if name in catalog.fixes:
            found.add(name)
        else:
            found.update(groups[name] if name in groups else _closing(name, catalog))
    return found


def _closing(name: str, catalog: Catalog) -> list[str]:
    from raypatch.node.catalog.advisories import find_advisory

    published = find_advisory(name)
    ids = set(map(str.upper, published.ids if published else [name]))
    # A bundle knows the security fixes that it was made without.
    absent = [fix for fix in security_fixes() if fix.name in catalog.absent.get(SECURITY, ())]
    fixes = [*catalog.fixes.values(), *absent]
    if closing := [fix.name for fix in fixes if ids.intersection(map(str.upper, fix.advisories))]:
        return closing
    if published is None:
        hint = _suggest(name, [*catalog.fixes, *catalog.groups])
        raise UsageError(f"There is no fix named {name!r}, and no such group or advisory.", hint)
    cure = published.cured_in and f"Ray {published.cured_in} and later releases do not have it."
    hint = published.action or cure or "A built-in fix does, so leave out --no-builtin."
    raise UsageError(f"No available fix closes {published.id}.", hint)


def resolve_all(fixes: Mapping[str, Fix], release: str, stock: StockHash) -> list[Resolved]:
    return require_rows({n: fixes[n].resolve(release, stock) for n in sorted(fixes)}, release)


def require_rows(found: Mapping[str, Resolved | None], release: str) -> list[Resolved]:
    """A selected fix with no row for this Ray is an error, never a skip."""
    missing = [name for name, resolved in found.items() if resolved is None]
    if missing:
        port = f"add this Ray to a folder of fixes with `{port_hint()}`"
        raise UnsupportedError(
            f"This Ray {release} is not supported by {', '.join(missing)}: its files match no "
            "recorded release.",
            f"On a machine with raypatch installed, {port}. Then make the bundle or the hook "
            "again, with that folder."
            if IN_BUNDLE
            else f"Add --adapt to `apply`, or {port} and select that folder.",
        )
    return [resolved for resolved in found.values() if resolved]


def all_support(fixes: Iterable[Fix], release: str, stock: StockHash) -> bool:
    return all(fix.resolve(release, stock) for fix in fixes)


def _suggest(name: str, known: Iterable[str]) -> str:
    import difflib

    if name in ("default", "defaults"):
        return "The flag --defaults selects the default fixes."
    close = difflib.get_close_matches(name, list(known), n=1)
    if close:
        return f"Did you mean {close[0]}?"
    return (
        "See `list` for the names. Your own fixes need --patches DIR, "
        "and a bundle contains only the fixes that it was made with."
    )
