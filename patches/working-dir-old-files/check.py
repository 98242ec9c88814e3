"""Package a folder with a file from 1970."""

import inspect
import os
import sys
import zipfile
from pathlib import Path

try:
    from ray._private.runtime_env.packaging import create_package
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

Path("code").mkdir()
Path("code/script.py").write_text("pass")
os.utime("code/script.py", (1, 1))
more = {"include_gitignore"} & set(inspect.signature(create_package).parameters)
try:
    create_package("code", Path("code.zip"), **dict.fromkeys(more, True))
except ValueError as error:
    if "1980" not in str(error):
        raise
    print("A working_dir with a file from 1970 could not be packaged.")
    sys.exit(10)
assert zipfile.ZipFile("code.zip").read("script.py") == b"pass"
