"""Choose files by extension, where their paths have a question mark."""

import sys

try:
    from ray.data.datasource.path_util import _has_file_extension
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

for path in ("/images/why?.png", "/what?/cat.PNG"):
    if not _has_file_extension(path, ["png"]):
        print(f"A reader of png files skips {path}.")
        sys.exit(10)
assert _has_file_extension("/images/cat.png", ["png"])
assert not _has_file_extension("/images/why?.txt", ["png"])
