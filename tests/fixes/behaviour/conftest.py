"""Each test here runs Ray's real code twice, so that it shows the defect as well as the cure."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support import real
from tests.support.node import Node
from tests.support.sandbox import Sandbox

PROBES = Path(__file__).parent / "probes"


@pytest.fixture(scope="session")
def stock_ray(tmp_path_factory, tools):
    node = real.copy_whole(Node(tmp_path_factory.mktemp("stock"), tools))
    yield node
    shutil.rmtree(node.folder)


@pytest.fixture(scope="session")
def patched_ray(tmp_path_factory, tools):
    node = real.copy_whole(Node(tmp_path_factory.mktemp("patched"), tools))
    node("apply", "--only", "base")
    yield node
    shutil.rmtree(node.folder)


def probe(box, node, name, *words):
    """What a script in probes/ found."""
    box.run([node.python, PROBES / f"{name}.py", *words])
    return json.loads((box.folder / "found.json").read_text())


def in_parallel(look, *subjects):
    """`look(box, subject)` for each, at once and in a sandbox of its own. They mostly wait."""

    def in_sandbox(subject):
        with Sandbox() as box:
            return look(box, subject)

    with ThreadPoolExecutor(len(subjects)) as pool:
        return list(pool.map(in_sandbox, subjects))
