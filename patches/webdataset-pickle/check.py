"""Give read_webdataset's datasource an archive that holds a pickled integer."""

import io
import os
import pickle
import sys
import tarfile
import types

OPT_IN = "RAY_DATA_WEBDATASET_ALLOW_UNSAFE_DESERIALIZATION"
os.environ.pop(OPT_IN, None)
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # never start or join a cluster
os.environ["RAY_DISABLE_PYARROW_VERSION_CHECK"] = "1"  # one PyArrow serves every release
try:
    import pyarrow as pa
    import ray
    from ray.data.read_api import WebDatasetDatasource
except Exception as error:
    print(f"Ray Data cannot be imported: {error!r}.")
    sys.exit(77)

ray.put = lambda value: value  # a datasource puts its paths in the object store


def read(extension, content, on_its_way=lambda source: None):
    path = os.path.abspath(f"{extension}.tar")
    with tarfile.open(path, "w") as archive:
        member = tarfile.TarInfo(f"sample.{extension}")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    source = WebDatasetDatasource(path)
    on_its_way(source)
    with pa.OSFile(path) as file:
        (block,) = source._read_stream(file, path)
    return block[extension][0]


assert str(read("txt", b"seven")) == "seven"
# A stand-in, since torch is large and may be missing.
sys.modules["torch"] = types.SimpleNamespace(load=lambda file, **_: pickle.load(file))
for extension in ["pkl", "pickle", "pt", "pth"]:
    try:
        read(extension, pickle.dumps(7))
    except ValueError as error:
        if OPT_IN not in str(error):
            raise
    else:
        print(f"read_webdataset unpickled a .{extension} member without being asked to.")
        sys.exit(10)

del sys.modules["torch"]
os.environ[OPT_IN] = "1"
# The driver's choice counts on a worker that lacks the variable.
assert str(read("pkl", pickle.dumps(7), lambda _: os.environ.pop(OPT_IN))) == "7"
# An unpatched driver makes no choice.
assert str(read("txt", b"7", lambda source: vars(source).pop("_allow_unsafe", None))) == "7"
