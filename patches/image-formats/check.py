"""See whether each of Ray Data's image readers would let Pillow use its EPS decoder."""

import importlib.util
import os
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

SWITCH = "RAY_DATA_EXTRA_IMAGE_FORMATS"
os.environ.pop(SWITCH, None)
os.environ["RAY_DISABLE_PYARROW_VERSION_CHECK"] = "1"  # one PyArrow serves every release
try:
    import pyarrow as pa
    from ray.data import read_api
except Exception as error:
    print(f"Ray Data cannot be imported: {error!r}.")
    sys.exit(77)


class OpenedError(Exception):
    pass


class UnidentifiedImageError(OSError):
    pass


def open_image(file, mode="r", formats=None):
    assert set(formats or ()) <= set(INSTALLED)  # or Pillow raises KeyError
    raise (UnidentifiedImageError if is_unknown else OpenedError)(formats)


def formats_of(read):
    try:
        read()
    except OpenedError as opened:
        return opened.args[0]
    raise AssertionError(f"{read.__name__} opened no image")


# A stand-in, since Pillow may be missing. The real one tries every decoder unless it is told which.
INSTALLED = dict.fromkeys(
    ["BMP", "EPS", "GIF", "IPTC", "JPEG", "PCX", "PNG", "PPM", "TIFF", "WEBP"]
)
errors = {"UnidentifiedImageError": UnidentifiedImageError}
image = SimpleNamespace(open=open_image, init=MagicMock(), OPEN=INSTALLED, **errors)
pillow, is_unknown = MagicMock(Image=image, **errors), False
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
    formats = formats_of(read)
    if formats is None or {"EPS", "IPTC"} & set(formats):  # IPTC opens whatever it holds
        print(f"{read.__name__} lets Pillow decode any format, EPS included.")
        sys.exit(10)
    assert {"BMP", "GIF", "JPEG", "PNG", "TIFF"} <= set(formats)

if hasattr(sys.modules[read_api.ImageDatasource.__module__], "_ALLOWED_PIL_FORMATS"):
    sys.exit(0)  # Ray's own cure leaves out WebP, and has no switch.
os.environ[SWITCH] = "psd, pcx"
for read in readers:
    is_unknown = False
    assert {"WEBP", "PCX"} <= set(formats_of(read)), read.__name__
    is_unknown = True
    try:
        read()
        raise AssertionError(f"{read.__name__} took what is no image")
    except (ValueError, UnidentifiedImageError) as error:
        if SWITCH not in str(error):
            raise
