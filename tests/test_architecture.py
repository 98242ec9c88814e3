"""Imports point one way, and a node needs only the standard library."""

import ast
import re
import zipfile
from pathlib import Path

import raypatch
from raypatch.node import NODE_COMMANDS

PACKAGE = Path(raypatch.__file__).parent
LAYERS = """
    version errors node.__init__ node.hints node.stamp node.import_hook
    node.files node.diffs node.catalog node.target node.explain node.sandbox node.bundle node.hook
    node.change
    node.repeat node.cluster node.operations
    desk.__init__ desk.output desk.diffs desk.source desk.checks desk.stock desk.folder desk.port
    desk.author desk.importing desk.ship desk.doctor desk.cure
    api __init__ cli __main__
""".split()  # noqa: SIM905
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path
    for path in PACKAGE.rglob("*.py")
    if "patches" not in path.relative_to(PACKAGE).parts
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
    for module, imported in graph.items():
        for other in imported:
            assert layer_of(other) <= layer_of(module), f"{module} imports {other}"
    while graph:
        leaves = {module for module, imported in graph.items() if imported.isdisjoint(graph)}
        assert leaves, f"there is a cycle among {sorted(graph)}"
        graph = {module: imported for module, imported in graph.items() if module not in leaves}


def test_a_bundle_holds_node_and_its_commands_and_all_that_they_import(bare, tmp_path):
    bare("bundle", "-o", tmp_path / "bundle")
    held = {name for name in zipfile.ZipFile(tmp_path / "bundle").namelist() if name[-3:] == ".py"}
    modules = {name[len("raypatch/") : -3].replace("/", ".") for name in held if "/" in name}
    assert {module for module in MODULES if module.startswith("node.")} < modules
    assert {f"cli.{name}" for name in NODE_COMMANDS} < modules
    lacking = {(module, other) for module in modules for other in own_imports_of(module)}
    # A bundle has neither the Python API nor the flag --adapt.
    assert {pair for pair in lacking if pair[1] not in modules} == {
        ("__init__", "api"),
        ("cli.apply", "desk.port.adapt"),
    }


def test_no_test_file_imports_another():
    for path in Path(__file__).parent.rglob("*.py"):
        assert not re.search(r"(?m)^\s*(from|import) tests\b.*\btest_", path.read_text()), path


def test_only_the_cluster_driver_imports_ray():
    assert [m for m in MODULES if any(n.partition(".")[0] == "ray" for n in imports_of(m))] == [
        "node.cluster.driver"
    ]


def test_every_module_imports(bare):
    """Aliases are evaluated, and Python 3.8 lacks some generic types."""
    names = [f"raypatch.{name}" for name in MODULES if "__" not in name]
    bare.eval(f"list(map(__import__, {names}))", env={"PYTHONPATH": bare.tools})


def layer_of(module):
    return LAYERS.index("cli" if module.startswith("cli.") else ".".join(module.split(".")[:2]))
