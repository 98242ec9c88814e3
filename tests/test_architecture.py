"""Imports point one way, and a node needs only the standard library."""

import ast
from pathlib import Path

import raypatch
from tests.support.node import run

PACKAGE = Path(raypatch.__file__).parent
LAYERS = [
    {"__init__"},
    {"errors", "settled"},
    {"files"},
    {"diffs"},
    {"catalog"},
    {"target"},
    {"diagnose"},
    {"change"},
    {"api", "author", "ship"},
    {"api_diagnose"},
    {"cli"},
    {"__main__"},
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer}
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path
    for path in PACKAGE.rglob("*.py")
}


def imports_of(module):
    """Lazy ones too."""
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def own_imports_of(module):
    for name in imports_of(module):
        if name.startswith("raypatch."):
            inner = name[len("raypatch.") :]
            parent = inner.rpartition(".")[0]
            yield next(n for n in (inner, parent, f"{parent}.__init__", "__init__") if n in MODULES)


def test_imports_point_down_and_never_around():
    graph = {module: set(own_imports_of(module)) for module in MODULES}
    graph["__init__"] = set()  # it imports the API only when that is used
    for module, imported in graph.items():
        layer = module.partition(".")[0]
        for other in (name.partition(".")[0] for name in imported):
            assert other == layer or RANK[other] < RANK[layer], f"{module} imports {other}"
    while graph:
        leaves = {module for module, imported in graph.items() if imported.isdisjoint(graph)}
        assert leaves, f"there is a cycle among {sorted(graph)}"
        graph = {module: imported for module, imported in graph.items() if module not in leaves}


def test_only_the_cluster_driver_imports_ray():
    assert [m for m in MODULES if any(n.partition(".")[0] == "ray" for n in imports_of(m))] == [
        "ship.cluster.driver"
    ]


def test_every_module_imports(bare):
    """Aliases are evaluated, and Python 3.8 lacks some generic types."""
    names = ", ".join(f"raypatch.{name}" for name in MODULES if "__" not in name)
    bare.eval(f"import {names}", env={"PYTHONPATH": bare.tools})


def test_a_run_with_nothing_to_do_imports_nothing_heavy(node, own):
    node("apply", *own)
    log = node("apply", *own, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    baseline = run([node.python, "-X", "importtime", "-c", "import argparse, runpy"]).stderr
    imported, anyway = (
        {row.split("|")[-1].strip() for row in text.splitlines()} for text in (log, baseline)
    )
    heavy = {
        "dataclasses",
        "importlib.metadata",
        "patch",
        "pathlib",
        "shutil",
        "subprocess",
    }
    assert "raypatch.change.plan" in imported
    assert not (heavy | {"raypatch.diffs.engines"}) & (imported - anyway)
