"""Find the global names that a change uses and that nothing defines.

A backport often leans on an import or a helper that only the later release has. Importing the
module does not show that, since the name is looked up only when its function runs.
"""

from __future__ import annotations

import builtins
import symtable
import warnings

from raypatch.node.catalog.model import Contents, Stock
from raypatch.node.files.names import name_of


def undefined_name_warnings(contents: Contents, stock: Stock) -> list[str]:
    found = []
    for path, content in sorted(contents.items()):
        if content and path.endswith(".py") and b"import *" not in content:
            undefined = _undefined(content)
            names = sorted(undefined - _undefined(stock(path) or b"")) if undefined else []
            if listed := ", ".join(names):
                found.append(f"{name_of(path)} uses {listed}, which that file does not define.")
    return found


def _undefined(source: bytes) -> set[str]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tables = [symtable.symtable(source.decode("utf-8-sig"), "file", "exec")]
    except (SyntaxError, ValueError):  # it is for another Python, or in another encoding
        return set()
    used: set[str] = set()
    defined = set(dir(builtins))
    for table in tables:
        tables += table.get_children()
        for symbol in table.get_symbols():
            if table is tables[0] or symbol.is_global():
                is_set = symbol.is_assigned() or symbol.is_imported() or symbol.is_namespace()
                (defined if is_set else used).add(symbol.get_name())
    return {name for name in used - defined if not name.startswith(("__", "."))}
