import os
import subprocess
import sys
import time

os.environ["RAY_AUTH_MODE"] = "token"
import ray
from ray.experimental.internal_kv import _internal_kv_list

ray.init(num_cpus=0, object_store_memory=10**8)
# On a busy machine, the node's agent starts after this.
while not _internal_kv_list("DASHBOARD_AGENT_ADDR_IP", namespace="dashboard"):
    time.sleep(0.2)
words = ["logs", "cluster", "raylet.out", "--tail=1"]
subprocess.run([sys.executable, "-m", "ray.scripts.scripts", *words], check=True)
