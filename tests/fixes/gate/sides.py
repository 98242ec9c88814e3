"""One release of Ray twice, on the packages of its own day: stock, and patched."""

from typing import NamedTuple

from tests.fixes.workload.cluster import install, own_day_versions, shown
from tests.support.node import Node


class Side(NamedTuple):
    node: Node
    versions: list
    fingerprint: str


def both_sides(release, folder, tools):
    stock, patched = Node(folder / "stock", tools), Node(folder / "patched", tools)
    versions = own_day_versions(stock, release)
    for node in (stock, patched):
        install(node, versions)
    fingerprint = patched.json("apply", "--with", "recommended", code=0)["fingerprint"]
    print(f"Ray {release}, fingerprint {fingerprint}, with", *shown(versions), flush=True)
    return Side(stock, versions, "stock"), Side(patched, versions, fingerprint)
