"""See whether each of Ray Data's image readers would let Pillow use its EPS decoder."""

import importlib.util
import os
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

os.environ["RAY_DISABLE_PYARROW_VERSION_CHECK"] = "1"  # one PyArrow serves every release
try:
    import pyarrow as pa
    from ray.data import read_api
except Exception as error:
    print(f"Ray Data cannot be imported: {error!r}.")
    sys.exit(77)


class OpenedError(Exception):
    pass


def open_image(file, mode="r", formats=None):
    raise OpenedError(formats)


# A stand-in, since Pillow may be missing. The real one tries every decoder unless it is told which.
pillow = MagicMock(UnidentifiedImageError=OSError, Image=SimpleNamespace(open=open_image))
sys.modules.update({"PIL": pillow, "PIL.Image": pillow.Image})


def read_images():
    list(read_api.ImageDatasource._read_stream(MagicMock(), MagicMock(readall=bytes), "a.png"))


def read_webdataset():
    sys.modules[read_api.WebDatasetDatasource.__module__]._default_decoder({"png": b""})


def read_lerobot():
    module = importlib.import_module(LEROBOT)
    module._decode_image_frames(SimpleNamespace(image_keys=["camera"]), pa.table({"camera": [b""]}))


LEROBOT = read_api.ImageDatasource.__module__.replace("image", "lerobot")
readers = [read_images, read_webdataset]
if importlib.util.find_spec(LEROBOT):
    readers.append(read_lerobot)
for read in readers:
    try:
        read()
        raise AssertionError(f"{read.__name__} opened no image")
    except OpenedError as opened:
        (formats,) = opened.args
    if formats is None or "EPS" in formats:
        print(f"{read.__name__} lets Pillow decode any format, EPS included.")
        sys.exit(10)
    assert {"BMP", "GIF", "JPEG", "PNG", "TIFF"} <= set(formats)
