"""One release of Ray twice, on the packages of its own day: stock, and patched."""

from typing import NamedTuple

from raypatch.node.catalog.releases import release_number
from tests.fixes.answers.sides import HELD_BACK
from tests.fixes.workload.cluster import install, published, resolve, shown
from tests.support.node import Node


class Side(NamedTuple):
    node: Node
    versions: list
    fingerprint: str


def both_sides(release, folder, tools):
    stock, patched = Node(folder / "stock", tools), Node(folder / "patched", tools)
    limits = [
        limit
        for limit, last in HELD_BACK.items()
        if not last or release_number(release) <= release_number(last)
    ]
    wanted = [f"ray[default,data,serve,tune,train]=={release}", "setuptools", *limits]
    versions = resolve(stock, wanted, published(stock, release))
    for node in (stock, patched):
        install(node, versions)
    fingerprint = patched.json("apply", "--with", "recommended", code=0)["fingerprint"]
    print(f"Ray {release}, fingerprint {fingerprint}, with", *shown(versions), flush=True)
    return Side(stock, versions, "stock"), Side(patched, versions, fingerprint)
