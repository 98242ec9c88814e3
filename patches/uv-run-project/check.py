"""Start a script from outside a project, with the command that ray.init() gives its workers."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

try:
    import ray._private.runtime_env.uv_runtime_env_hook as uv_hook
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(20 if error.name == "ray._private.runtime_env.uv_runtime_env_hook" else 77)

said = subprocess.getoutput("uv --version") if shutil.which("uv") else ""
if [int(number) for number in re.findall(r"\d+", said)[:2]] < [0, 12]:
    print("It needs uv 0.12 or later on PATH.")
    sys.exit(77)

top = Path.cwd()
for folder in (top / "project", top / "project/inner"):
    folder.mkdir()
    (folder / "pyproject.toml").write_text(f'[project]\nname = "{folder.name}"\nversion = "1"\n')
(top / "worker.py").write_text("import sys\nprint(sys.prefix)\n")
os.chdir(top / "project")
for name in ("VIRTUAL_ENV", "UV_PROJECT", "UV_PROJECT_ENVIRONMENT"):
    os.environ.pop(name, None)
os.environ.update(UV_OFFLINE="1", UV_PYTHON=sys.executable, UV_CACHE_DIR=str(top / "cache"))

for options, project in (([], "project"), (["--project", "inner"], "project/inner")):
    uv, driver = mock.Mock(), mock.Mock()
    uv.cmdline.return_value = ["uv", "run", *options, "job.py"]
    driver.cmdline.return_value = ["python", "job.py"]
    driver.parent.return_value, driver.parents.return_value = uv, [uv]
    with mock.patch("psutil.Process", return_value=driver):
        command = uv_hook.hook({"working_dir": os.getcwd()})["py_executable"].split()
    prefix = subprocess.check_output([*command, str(top / "worker.py")], text=True).strip()
    if Path(prefix).resolve() != (top / project / ".venv").resolve():
        assert not options, prefix
        print(f"A worker would run in {prefix}, and not in the project's environment.")
        sys.exit(10)
