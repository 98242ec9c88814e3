"""Keep the import hook in step with a change: it holds the request that Ray has."""

from __future__ import annotations

import os
from typing import NamedTuple

from raypatch.node import hook
from raypatch.node.catalog.identity import identity_of
from raypatch.node.catalog.request import Selection
from raypatch.node.files.transaction import Phases
from raypatch.node.target.hook_settings import HookSettings, settings_in
from raypatch.node.target.locate import Install

RENEWED, REMOVED = "renewed", "removed"


class HookChange(NamedTuple):
    kind: str | None = None
    settings: HookSettings = HookSettings()

    def phases(self, install: Install, selection: Selection) -> Phases:
        if self.kind == RENEWED:
            return hook.installing(install, self.settings, selection)
        return hook.removing(install.site) if self.kind else []


def plan_hook(
    install: Install, selection: Selection, folders: tuple[str, ...], asked: HookSettings | None
) -> HookChange:
    """`asked` is for `hook install`. Otherwise a hook that is there keeps its settings."""
    site = install.site
    if not (selection.fixes or asked):
        return HookChange(REMOVED if hook.has_any_part(site) else None)
    if not (install.hook_bundle or asked):
        return HookChange()
    before = settings_in(site)
    known = dict.fromkeys([*before.patches, *map(os.path.abspath, folders)])
    settings = (asked or before)._replace(
        patches=tuple(known) if selection.request.own else (),
        fixes=tuple(selection.fixes),
        holds=identity_of(selection),
    )
    if asked:  # which also mends damaged files
        is_current = not hook.installing(install, settings, selection)
    else:
        is_current = settings.holds == before.holds
    return HookChange(None if is_current else RENEWED, settings)
