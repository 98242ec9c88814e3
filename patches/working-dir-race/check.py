"""Upload a folder while another upload of it, from the same node, is under way."""

import inspect
import io
import os
import sys
import zipfile
from pathlib import Path

try:
    from ray._private.runtime_env import packaging
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

received = []


def upload():
    wanted = inspect.signature(packaging.upload_package_if_needed).parameters
    more = {"include_gitignore": True} if "include_gitignore" in wanted else {}
    packaging.upload_package_if_needed("gcs://_ray_pkg_1.zip", "scratch", "code", **more)


def store(uri, data):
    received.append(zipfile.ZipFile(io.BytesIO(data)).read("script.py"))
    if len(received) == 1:
        upload()


packaging.upload_package_to_gcs = store
packaging.package_exists = packaging.pin_runtime_env_uri = lambda *_, **__: False
for folder in ("code", "scratch"):
    os.mkdir(folder)
Path("code/script.py").write_text("pass")
try:
    upload()
except FileNotFoundError:
    print("One upload of a working_dir deleted the file that another was using.")
    sys.exit(10)
assert received == [b"pass", b"pass"], received
assert not os.listdir("scratch")
