"""The settings of the import hook, which lie beside it."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from raypatch.node.files.documents import member, parse_document, strings
from raypatch.node.files.reading import read_file
from raypatch.node.target.locate import HOOK, Install, Tree

FORMAT = 1
MODULE = "_raypatch_hook"
STRICT, LENIENT = b"\n_STRICT = True", b"\n_STRICT = False"
"""The line of the hook's module that counts when the settings cannot be read."""


class HookSettings(NamedTuple):
    strict: bool = True
    trial: bool = True
    needs_raypatch: bool = False
    """Uninstalling raypatch switches the hook off, unless it came from another environment."""
    patches: tuple[str, ...] = ()
    """The folders that its fixes came from, as far as they are known."""
    fixes: tuple[str, ...] = ()
    holds: str = ""
    """The identity of its selection."""
    package: str = ""
    """If it was installed as a wheel, the name of that."""


def read_settings(site: str) -> HookSettings:
    """Raises ValueError."""
    document = parse_document(read_file(f"{site}/{HOOK}.json") or b"", FORMAT)
    return HookSettings(
        member(document, "strict", bool),
        member(document, "trial", bool, True),
        member(document, "needs_raypatch", bool),
        strings(document, "patches", str),
        strings(document, "fixes", str),
        member(document, "holds", str, ""),
        member(document, "package", str, ""),
    )


def settings_in(site: str) -> HookSettings:
    """If they are damaged, the hook's module still says whether it is strict."""
    with suppress(ValueError):
        return read_settings(site)
    return HookSettings(strict=LENIENT not in (read_file(f"{site}/{MODULE}.py") or b""))


def package_beside(tree: Tree) -> HookSettings | None:
    """The hook's settings, if it is that of a package."""
    settings = settings_in(tree.site) if isinstance(tree, Install) and tree.hook_bundle else None
    return settings if settings and settings.package else None
