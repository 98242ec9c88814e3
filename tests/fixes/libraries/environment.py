"""An environment with one release of Ray and the libraries that the jobs use."""

import os
import shutil
import sys
import tempfile
from email import message_from_string
from pathlib import Path
from unittest import mock

from packaging.requirements import Requirement

from raypatch.node.catalog.pins import read_pins
from raypatch.node.catalog.releases import release_number
from tests.fixes.workload import cluster
from tests.support.node import run

TORCH = "torch==2.13.0+cpu"
# uv would take these from the index, with gigabytes of CUDA that no job uses.
NOT_FROM_UV = ["torch", "nvidia-nccl-cu12", "nvidia-nccl-cu13"]
HELD_BACK = ["setuptools<81"]  # for an earlier day: HyperOpt before 0.3 imports pkg_resources
LIBRARIES = [
    "ax-platform",
    "bayesian-optimization",
    "dask[array,dataframe]",
    "hyperopt",
    "joblib",
    "lightgbm",
    "optuna",
    "scikit-learn",
    "xgboost",
]


def install_torch(folder):
    """Into a folder of its own, which outlasts each change of Ray. Gives what it requires."""
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile"]
        run([*pip, "--target", partial, TORCH], timeout=1800)
        partial.rename(folder)
    (metadata,) = folder.glob("torch-*.dist-info/METADATA")
    requirements = message_from_string(metadata.read_text("utf-8")).get_all("Requires-Dist")
    # Without their limits, which the packages of an earlier day may not meet.
    return [Requirement(each).name for each in requirements if "extra ==" not in each]


def with_libraries(release, node, torch_folder):
    """What to install for every job but Modin's."""
    # Most of a job's time goes on its workers' imports, and much of that on collecting garbage.
    (node.site / "less_gc.pth").write_text("import gc; gc.set_threshold(100_000)\n")
    (node.site / "torch.pth").write_text(f"{torch_folder}\n")
    wanted = [f"ray[default,data,tune,train,rllib,client]=={release}", *LIBRARIES]
    if release_number(release) < release_number("2.10.0"):
        wanted += ["xgboost-ray", "lightgbm-ray"]
    return [*wanted, *install_torch(torch_folder)]


def with_modin(release):
    """Modin allows only one series of pandas, and would hold every other job back to it."""
    return [f"ray[default,data]=={release}", "modin[ray]"]


def pinned(release, left_out):
    pins = [pin for pin in read_pins().pins if pin.about.name not in left_out]
    return [each for pin in pins if pin.is_for(release) for each in pin.requirements]


def install(node, wanted, constraints, day):
    """Resolve as for a new environment. Gives each NAME==VERSION."""
    with tempfile.TemporaryDirectory() as folder:
        limits, left_out = Path(folder, "constraints"), Path(folder, "excludes")
        limits.write_text("\n".join([*constraints, *(HELD_BACK if day else [])]))
        left_out.write_text("\n".join(NOT_FROM_UV))
        with mock.patch.dict(os.environ, UV_EXCLUDE=str(left_out)):
            versions = cluster.resolve(node, [*wanted, "setuptools"], day, limits)
    if day:  # PyTorch is today's, and does not import with the typing-extensions of early 2024
        versions = [each for each in versions if not each.startswith("typing-extensions==")]
        versions.append("typing-extensions>=4.10")
    cluster.install(node, versions)
    return versions
