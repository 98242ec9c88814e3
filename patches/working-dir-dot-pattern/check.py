"""Package a folder with the pattern `.*`, in `excludes` and in an inner `.gitignore`."""

import inspect
import sys
import zipfile
from pathlib import Path

try:
    from ray._private.runtime_env.packaging import create_package
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

Path("code/inner").mkdir(parents=True)
for name in ("script.py", "inner/helper.py", "inner/.secret"):
    Path("code", name).write_text("pass")
Path("code/inner/.gitignore").write_text(".*\n")
more = dict.fromkeys(
    {"include_gitignore"} & set(inspect.signature(create_package).parameters), True
)
for excludes in ([], [".*"]):
    archive = Path(f"{len(excludes)}.zip")
    create_package("code", archive, excludes=excludes, **more)
    names = sorted(zipfile.ZipFile(archive).namelist())
    if names != ["inner/helper.py", "script.py"]:
        print(f"With the pattern `.*`, the package holds {names}.")
        sys.exit(10)
