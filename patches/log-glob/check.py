"""Ask the log agent to list a file that lies beside its log folder."""

import asyncio
import os
import sys
from pathlib import Path
from types import SimpleNamespace

SWITCH = "RAY_DASHBOARD_ALLOW_ANY_LOG_GLOB"
os.environ.pop(SWITCH, None)
try:
    import grpc
    from ray.core.generated.reporter_pb2 import ListLogsRequest
    from ray.dashboard.modules.log.log_agent import LogAgentV1Grpc
except ImportError as error:
    print(f"The log agent cannot be imported: {error}.")
    sys.exit(77)


class RefusedError(Exception):
    pass


async def abort(code, details):
    assert code == grpc.StatusCode.INVALID_ARGUMENT
    raise RefusedError(details)


def list_logs(pattern):
    agent = LogAgentV1Grpc(SimpleNamespace(log_dir=str(logs), session_name="check"))
    call = agent.ListLogs(ListLogsRequest(glob_filter=pattern), SimpleNamespace(abort=abort))
    try:
        return list(asyncio.run(call).log_files)
    except RefusedError as error:
        refusals.append(str(error))
        return []


logs, refusals = Path("logs").absolute(), []
(logs / "old").mkdir(parents=True)
(logs / "old" / "a..log").touch()
Path("outside.txt").touch()

assert list_logs("*") == ["old/"]
assert list_logs("old/a..*") == ["old/a..log"]
for pattern in ["../outside.*", "old/../../outside.*"]:
    if list_logs(pattern):
        print(f"The glob {pattern} listed a file outside the log folder.")
        sys.exit(10)
if any(SWITCH in refusal for refusal in refusals):  # Ray's own cure has no switch
    os.environ[SWITCH] = "1"
    assert list_logs("../outside.*") == ["../outside.txt"]
