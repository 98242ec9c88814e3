"""Give Ray a zip with a text file whose name starts with "..", all inside this check's folder."""

import sys
from pathlib import Path
from zipfile import ZipFile

from ray._private.runtime_env import packaging


def make_zip(*members):
    with ZipFile("package.zip", "w") as archive:
        for member in members:
            archive.writestr(member, "text")
    return "package.zip"


def unzip(target, *members):
    packaging.unzip_package(make_zip(*members), str(Path(target).absolute()), True, True)


unzip("ordinary", "top/a..txt", "top/folder/b.txt")
assert Path("ordinary/a..txt").exists()
assert Path("ordinary/folder/b.txt").exists()

unzip("package", "a.txt", "../package-beside.txt")
assert Path("package/a.txt").exists()
if Path("package-beside.txt").exists():
    print("A member of a runtime_env zip was written outside its folder.")
    sys.exit(10)

# Only ask which folder Ray would move.
for member in ("../a.txt", "/a.txt"):
    if packaging.get_top_level_dir_from_compressed_package(make_zip(member)) is not None:
        print(f"For a runtime_env zip that holds {member}, Ray would move a folder outside it.")
        sys.exit(10)
