"""When a node keeps the selection that it was given earlier."""

from __future__ import annotations

from raypatch.errors import ModifiedError
from raypatch.node.catalog.catalog import by_name
from raypatch.node.catalog.model import Fix
from raypatch.node.catalog.request import Selection
from raypatch.node.hints import command
from raypatch.node.target.locate import Tree
from raypatch.node.target.survey import Survey


def selection_in_force(selection: Selection, survey: Survey) -> Selection:
    """A selection that someone gives now wins. Otherwise an earlier one goes before the defaults.

    That protects images and wheels that were patched with more than the defaults. A reinstall
    deletes the state file, and then the selection is read from the import hook, if there is one.
    """
    state = survey.state
    if selection.given:
        return selection
    if state.fixes:
        fixes = applied_fixes(survey)
        earlier = Selection(fixes, state.request, pinned=state.pinned, adapted=state.adapted)
    else:
        earlier = hook_selection(survey.tree) or selection
    is_kept = earlier is not selection and earlier.pinned
    return earlier._replace(given=True, kept=True) if is_kept else selection


def applied_fixes(survey: Survey) -> dict[str, Fix]:
    """As the state holds them, each with its one row."""
    return by_name(resolved.fix for resolved in survey.state.fixes)


def hook_selection(tree: Tree) -> Selection | None:
    """What the import hook restores, if there is one."""
    bundle = tree.hook_bundle
    if not bundle:
        return None
    from raypatch.node.catalog.formats.bundle import carried_by

    try:
        return carried_by(bundle).selection
    except Exception as error:  # zipimport passes on whatever a damaged archive raises
        raise ModifiedError(
            f"{bundle} is damaged, so the node's selection is not known.",
            f"Give a selection, such as --defaults, here and to `{command('hook', 'install')}`.",
        ) from error
