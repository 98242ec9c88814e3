"""What Ray Data's readers make of a grey image in each format, on the local cluster.
Takes the formats. The workers get this process's RAY_DATA_EXTRA_IMAGE_FORMATS."""

import json
import os
import sys
import tarfile
from pathlib import Path

import ray.data
from PIL import Image

SWITCH = "RAY_DATA_EXTRA_IMAGE_FORMATS"


def first_value(reader, path, column):
    try:
        (row,) = reader(os.path.abspath(path)).take_all()
    except Exception as error:
        return str(error)
    return int(row[column].flat[0])


ray.init("127.0.0.1:6379", runtime_env={"env_vars": {SWITCH: os.environ.get(SWITCH, "")}})
found = {}
for kind in sys.argv[1:]:
    Image.new("RGB", (16, 16), (7, 7, 7)).save("image.png", kind, lossless=True)
    with tarfile.open("images.tar", "w") as archive:
        archive.add("image.png")
    found[kind] = [
        first_value(ray.data.read_images, "image.png", "image"),
        first_value(ray.data.read_webdataset, "images.tar", "png"),
    ]
Path("found.json").write_text(json.dumps(found))
