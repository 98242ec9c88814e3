"""Ray 2.9.3, thread 44236: rows of nested lists cannot differ in shape."""

import ray

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)


def boxes(batch):
    return {"boxes": [[[1, 2]], [[3], [4]]], "id": batch["id"]}


rows = ray.data.from_items([{"id": 0}, {"id": 1}]).repartition(1).map_batches(boxes).take_all()
assert [[list(box) for box in row["boxes"]] for row in rows] == [[[1, 2]], [[3], [4]]]
