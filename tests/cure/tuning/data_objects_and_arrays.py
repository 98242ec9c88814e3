"""Ray 2.9.3, thread 45287: a batch cannot hold both objects and tensors."""

import numpy as np
import ray

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)


class Token:
    pass


def both(batch):
    return {"token": [Token()], "image": np.zeros((1, 2, 2))}


(row,) = ray.data.range(1).map_batches(both).take_all()
assert row["image"].shape == (2, 2)
