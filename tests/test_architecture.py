"""Imports point one way, and a node needs only the standard library."""

import ast
import re
import zipfile
from pathlib import Path

import raypatch

PACKAGE = Path(raypatch.__file__).parent
LAYERS = """
    __init__ errors node.__init__ node.hints node.stamp node.import_hook
    node.files node.diffs node.catalog node.target node.explain node.sandbox node.change
    node.repeat node.cluster
    desk.__init__ desk.output desk.diffs desk.checks desk.stock desk.folder desk.port desk.author
    desk.importing desk.ship desk.doctor
    prepare api node.commands desk.commands __main__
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
    graph["__init__"] = set()  # it imports the API only when that is used
    for module, imported in graph.items():
        for other in imported:
            assert layer_of(other) <= layer_of(module), f"{module} imports {other}"
            assert not (module.startswith("node.") and other.startswith("desk."))
    while graph:
        leaves = {module for module, imported in graph.items() if imported.isdisjoint(graph)}
        assert leaves, f"there is a cycle among {sorted(graph)}"
        graph = {module: imported for module, imported in graph.items() if module not in leaves}


def test_a_bundle_holds_all_the_code_but_desk(bare, tmp_path):
    bare("bundle", "-o", tmp_path / "bundle")
    held = {name for name in zipfile.ZipFile(tmp_path / "bundle").namelist() if name[-3:] == ".py"}
    code = {f"raypatch/{name.replace('.', '/')}.py" for name in MODULES if name[:5] != "desk."}
    assert held == {*code, "__main__.py", "patch.py"}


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
    return LAYERS.index(".".join(module.split(".")[:2]))
