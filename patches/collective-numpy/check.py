"""Ask both backends for the type of a float64 array, with stand-ins for CuPy and pygloo."""

import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

try:
    import numpy
except ImportError as error:
    print(f"Cannot import NumPy: {error}")
    sys.exit(77)

FOLDER = Path(find_spec("ray").origin).parent / "util/collective/collective_group"
cupy, pygloo = mock.MagicMock(ndarray=type("ndarray", (), {})), mock.MagicMock()
nccl = cupy.cuda.nccl
sys.modules.update({"cupy": cupy, "cupy.cuda": cupy.cuda, "cupy.cuda.nccl": nccl, "pygloo": pygloo})
# The rest of Ray is slow to import, and on some releases this package needs PyTorch.
ray = mock.MagicMock(torch_available=lambda: False)
for name in ("experimental.internal_kv", "_raylet", "util.collective.types", "util.queue"):
    sys.modules[f"ray.{name}"] = ray
sys.modules["ray"] = ray
on_gpu = cupy.ndarray()
on_gpu.dtype = numpy.dtype("float64")

try:
    for backend, array, wanted in (
        ("nccl", on_gpu, (nccl.NCCL_FLOAT64, nccl.NCCL_DOUBLE)),
        ("gloo", numpy.zeros(1), (pygloo.glooDataType_t.glooFloat64,)),
    ):
        if (path := FOLDER / f"{backend}_util.py").exists():
            assert runpy.run_path(str(path))[f"get_{backend}_tensor_dtype"](array) in wanted
except AttributeError as error:
    if "'numpy' has no attribute" not in str(error):
        raise
    print("`ray.util.collective` cannot be imported if CuPy or pygloo is installed.")
    sys.exit(10)
