"""Find the fixes that `apply` would refuse together."""

from __future__ import annotations

from collections.abc import Iterable

from raypatch.errors import PatchError
from raypatch.node.catalog.model import BUILTIN, Pair, Resolved
from raypatch.node.catalog.pairs import combined_edits, combined_result
from raypatch.node.change.contents import check_compiles
from raypatch.node.target.survey import Survey


def find_overlaps(fixes: Iterable[Resolved], survey: Survey | None) -> dict[str, PatchError]:
    """Each loaded fix that does not go with those before it. With a Ray, the result must compile.

    Built-in fixes go first, so that an overlap is blamed on the fix that the user can change.
    """
    found: dict[str, PatchError] = {}
    accepted: dict[object, dict[str, Pair]] = {}
    for fix in sorted(fixes, key=lambda each: each.origin != BUILTIN):
        own = {(pair.path, pair.stock): pair for pair in fix.pairs}
        mixes = {file: {**accepted.get(file, {}), fix.name: pair} for file, pair in own.items()}
        try:
            for (path, _), pairs in mixes.items():
                if len(pairs) > 1 and survey:
                    stock = survey.stock(path)
                    change = (stock, combined_result(pairs, stock), " with ".join(pairs))
                    check_compiles({path: change}, survey.tree.interpreter)
                elif len(pairs) > 1:
                    combined_edits(pairs)
            accepted.update(mixes.items())
        except PatchError as error:
            found[fix.name] = error
    return found
