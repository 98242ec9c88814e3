"""Ask the log agent to list a file that lies beside its log folder."""

import asyncio
import os
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

SWITCH = "RAY_DASHBOARD_ALLOW_ANY_LOG_GLOB"
os.environ.pop(SWITCH, None)
try:
    import grpc
    from ray.core.generated.reporter_pb2 import ListLogsRequest
    from ray.dashboard.modules.log.log_agent import LogAgentV1Grpc
    from ray.util.state.exception import DataSourceUnavailable
    from ray.util.state.state_manager import StateDataSourceClient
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


def told_to_the_caller(refusal):
    """The dashboard passes on the text of this one error, and from Ray 2.45 of no other."""
    code, none = grpc.StatusCode.INVALID_ARGUMENT, grpc.aio.Metadata()
    error = grpc.aio.AioRpcError(code, none, none, refusal)
    stub = SimpleNamespace(ListLogs=mock.AsyncMock(side_effect=error))
    node, get_stub = "0" * 56, mock.AsyncMock(return_value=stub)
    head = SimpleNamespace(_log_agent_stub={node: stub}, get_log_service_stub=get_stub)
    try:
        asyncio.run(StateDataSourceClient.list_logs(head, node, "../outside.*"))
    except DataSourceUnavailable as told:
        return str(told)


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
    assert SWITCH in told_to_the_caller(refusals[0])
    os.environ[SWITCH] = "1"
    assert list_logs("../outside.*") == ["../outside.txt"]
