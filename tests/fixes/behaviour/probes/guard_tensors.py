"""Write tensors to Parquet on each of the local cluster's nodes, which have the resources `stock`
and `patched`. Read each node's files, and both together, on each, and pass them to the other."""

import json
import tempfile
from pathlib import Path

import numpy as np
import ray.data

FOLDER = Path(tempfile.mkdtemp())
NODES = {"stock": "patched", "patched": "stock"}


def on(node):
    return {"resources": {node: 0.01}}


def make(batch):
    ragged = np.empty(2, object)
    ragged[:] = [np.full((1, 2), 7), np.full((3, 1), 7)]
    return {"fixed": np.full((2, 300, 1), 7), "ragged": ragged}


def read(folder, node):
    rows = ray.data.read_parquet(str(folder), ray_remote_args=on(node))
    rows = rows.map_batches(lambda batch: batch, **on(NODES[node])).repartition(1).take_all()
    return sorted(
        [*row["fixed"].shape, *row["ragged"].shape, int(row["fixed"].sum())] for row in rows
    )


ray.init("127.0.0.1:6379")
for node in NODES:
    made = ray.data.range(1).map_batches(make, **on(node))
    made.write_parquet(str(FOLDER / node), ray_remote_args=on(node))
found = {
    f"{written or 'both'} on {node}": read(FOLDER / written, node)
    for written in (*NODES, "")
    for node in NODES
}
Path("found.json").write_text(json.dumps(found))
