"""Run the hook of ray.init() for uv, in a process that seems to come from `uv run -m`."""

import os
import sys
from unittest import mock

try:
    import ray._private.runtime_env.uv_runtime_env_hook as uv_hook
except ImportError as error:
    if error.name == "ray._private.runtime_env.uv_runtime_env_hook":
        sys.exit(20)  # This Ray has no hook for uv yet.
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

for command in (["-m", "package"], ["-m", "package", "--size=1"]):
    uv = mock.Mock()
    uv.cmdline.return_value = ["uv", "run", "--no-project", *command]
    driver = mock.Mock()
    driver.cmdline.return_value = ["python", *command]
    driver.parent.return_value = uv
    driver.parents.return_value = [uv]
    try:
        with mock.patch("psutil.Process", return_value=driver):
            words = uv_hook.hook({"working_dir": os.getcwd()})["py_executable"].split()
    except (AssertionError, SystemExit) as error:
        # Ray finds no command, or cuts off the module's name so that argparse exits with 2.
        if "suffix" not in str(error) and error.args != (2,):
            raise
        print(f"ray.init() would fail under `uv run {' '.join(command)}`.")
        sys.exit(10)
    assert words[:3] == ["uv", "run", "--no-project"], words
    assert not set(words) & set(command), words
