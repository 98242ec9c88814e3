"""Ray 2.9.3, thread 43714: GPU ids are not the text of CUDA_VISIBLE_DEVICES."""

import os

import ray

os.environ["CUDA_VISIBLE_DEVICES"] = "3"

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8, num_gpus=1)
assert ray.get(ray.remote(num_gpus=1)(lambda: ray.get_gpu_ids()).remote()) == ["3"]
