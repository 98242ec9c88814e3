"""Have the Nsight plugin wrap a worker's command, and see which interpreter it would run."""

import asyncio
import os
import sys
from unittest import mock

try:
    from ray._private.runtime_env.context import RuntimeEnvContext
    from ray._private.runtime_env.nsight import NsightPlugin
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

plugin = NsightPlugin(os.path.abspath("resources"))
plugin.nsight_cmd = ["nsys", "profile"]
context = RuntimeEnvContext(py_executable="/venv/bin/python")
plugin.modify_context([], {"_nsight": "default"}, context)

if context.py_executable == "nsys profile python":
    print("Profiling replaced the worker's interpreter with the `python` on PATH.")
    sys.exit(10)
assert context.py_executable == "nsys profile /venv/bin/python", context.py_executable

# The plugin first tries its options, on an empty program.
with mock.patch("asyncio.create_subprocess_exec", side_effect=FileNotFoundError) as start:
    asyncio.run(plugin._check_nsight_script({}))
assert sys.executable in start.call_args.args, start.call_args
