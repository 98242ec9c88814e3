"""Ray 2.11.0, thread 44787: a replica's stdout has no encoding."""

import os
import sys

import ray
from ray import serve

os.environ["RAY_SERVE_LOG_TO_STDERR"] = "0"
ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)


@serve.deployment
def encoding():
    return getattr(sys.stdout, "encoding", None)


assert serve.run(encoding.bind()).remote().result()
