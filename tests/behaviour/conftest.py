"""Each test here runs Ray's real code twice, so that it shows the defect as well as the cure."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import real
from tests.support.node import Node

PROBES = Path(__file__).parent / "probes"


@pytest.fixture(scope="session")
def stock_ray(tmp_path_factory, tools):
    node = real.copy_whole(Node(tmp_path_factory.mktemp("stock"), tools))
    yield node
    shutil.rmtree(node.folder)


@pytest.fixture(scope="session")
def patched_ray(tmp_path_factory, tools):
    node = real.copy_whole(Node(tmp_path_factory.mktemp("patched"), tools))
    # Porting first lets these tests run on a release between the shipped ones.
    if node.state() == "unsupported":
        node("port", "--patches", node.folder / "ported")
        node("apply", "--patches", node.folder / "ported")
    node("apply")
    yield node
    shutil.rmtree(node.folder)


def probe(box, node, name, *words):
    """What a script in probes/ found."""
    box.run([node.python, PROBES / f"{name}.py", *words])
    return json.loads((box.folder / "found.json").read_text())
