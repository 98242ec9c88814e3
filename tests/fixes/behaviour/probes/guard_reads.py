"""What Ray Data makes of small files, on the local cluster. Takes their folder, and the cases.

The first run, on stock Ray, writes the files, so they are what a user would already have.
The only things pickled are the integer 7, tensors' shapes, a range, and a type that does nothing.
"""

import io
import json
import os
import pickle
import sys
import tarfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import ray.data
from PIL import Image
from ray.data import extensions

FILES, CASES = Path(sys.argv[1]), sys.argv[2:]

if "type" in CASES:

    class IdleType(pa.PyExtensionType):
        def __init__(self):
            super().__init__(pa.int64())

        def __reduce__(self):
            return IdleType, ()


def write_column(name, column):
    pq.write_table(pa.table({"x": column}), FILES / f"{name}.parquet")


def write_files():
    FILES.mkdir()
    for extension, content in {"cls": b"7", "pkl": pickle.dumps(7)}.items():
        with tarfile.open(FILES / f"{extension}.tar", "w") as archive:
            member = tarfile.TarInfo(f"sample.{extension}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    for name, kind in {"plain": "PNG", "other": "PCX"}.items():
        Image.new("L", (2, 1), 7).save(FILES / f"{name}.png", kind)
    np.save(FILES / "plain.npy", np.array([7]))
    np.save(FILES / "pickled.npy", np.array([7], dtype=object))
    tensors = extensions.ArrowTensorArray.from_numpy(np.array([[7]]))
    write_column("stock tensor", tensors)
    metadata = {
        "ARROW:extension:name": tensors.type.extension_name,
        "ARROW:extension:metadata": pickle.dumps(range(1, 2), protocol=0),
    }
    schema = pa.schema([pa.field("x", tensors.type.storage_type, metadata=metadata)])
    pq.write_table(pa.table([tensors.storage], schema=schema), FILES / "tensor.parquet")
    if "object" in CASES:
        write_column("object", extensions.ArrowPythonObjectArray.from_objects([7]))
    if "type" in CASES:
        write_column("type", pa.ExtensionArray.from_storage(IdleType(), pa.array([7])))


def read(reader, name, column, **options):
    (row,) = getattr(ray.data, f"read_{reader}")(str(FILES / name), **options).take_all()
    return np.asarray(row[column]).item()


def read_image(name):
    (row,) = ray.data.read_images(str(FILES / name)).take_all()
    return int(row["image"][0][0])


def round_trip():
    ray.data.from_numpy(np.array([[7]])).write_parquet(str(FILES / "written"))
    return read("parquet", "written", "data")


READS = {
    "webdataset": lambda: read("webdataset", "pkl.tar", "pkl"),
    "numpy": lambda: read("numpy", "pickled.npy", "data"),
    "numpy allowed": lambda: read("numpy", "pickled.npy", "data", allow_pickle=True),
    "tensor": lambda: read("parquet", "tensor.parquet", "x"),
    "object": lambda: read("parquet", "object.parquet", "x"),
    "type": lambda: type(pq.read_schema(FILES / "type.parquet").field("x").type).__name__,
    "image": lambda: read_image("other.png"),
    "plain image": lambda: read_image("plain.png"),
    "plain webdataset": lambda: read("webdataset", "cls.tar", "cls"),
    "plain numpy": lambda: read("numpy", "plain.npy", "data"),
    "plain tensor": round_trip,
    "stock tensor": lambda: read("parquet", "stock tensor.parquet", "x"),
}

if not FILES.exists():
    write_files()
# Workers get the opt-ins that are documented as theirs too, and not the driver's own.
for_workers = {k: v for k, v in os.environ.items() if k.startswith("RAY_DATA_AUTOLOAD_")}
ray.init("127.0.0.1:6379", runtime_env={"env_vars": for_workers} if for_workers else None)
found = {}
for case in CASES:
    try:
        found[case] = READS[case]()
    except Exception as error:
        found[case] = f"{type(error).__name__}: {error}"
Path("read.json").write_text(json.dumps(found))
