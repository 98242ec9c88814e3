"""Ray 2.10.0, thread 44467: with a working_dir, workers lose the script's folder."""

import subprocess
import sys
import tempfile
from pathlib import Path

JOB = """
import ray, helper
settings = {"working_dir": "."}
ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8, runtime_env=settings)
assert ray.get(ray.remote(lambda: helper.answer()).remote()) == 5
"""
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "app").mkdir()
    Path(folder, "app/helper.py").write_text("def answer():\n    return 5\n")
    Path(folder, "app/run.py").write_text(JOB)
    subprocess.run([sys.executable, "app/run.py"], cwd=folder, check=True)
