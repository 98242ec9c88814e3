"""Follow a log from a server on loopback that ends properly once, and hangs up once."""

import asyncio
import inspect
import socket
import sys

try:
    from aiohttp import web
    from ray.dashboard.modules.job.common import JobStatus
    from ray.dashboard.modules.job.sdk import JobSubmissionClient
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


async def main():
    line_arrived = asyncio.Event()

    async def tail(request):
        stream = web.WebSocketResponse()
        await stream.prepare(request)
        if request.match_info["job"] != "never-started":
            await stream.send_str("line\n")
            await line_arrived.wait()
            line_arrived.clear()
        if request.match_info["job"] != "complete":
            request.transport.abort()
        return stream

    app = web.Application()
    app.router.add_get("/api/jobs/{job}/logs/tail", tail)
    runner = web.AppRunner(app)
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener).start()

    # The constructor would prefer RAY_ADDRESS, which may name a real cluster.
    client = JobSubmissionClient.__new__(JobSubmissionClient)
    client._address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    client._cookies = client._headers = client._ssl_context = None
    client._server_ray_version = "2.9.0"

    async def follow(job):
        lines = []
        async for line in client.tail_job_logs(job):
            lines.append(line)
            line_arrived.set()
        return lines

    assert await follow("complete") == ["line\n"]
    # An old head hangs up on a job that failed to start. Ray's own cure does not expect one.
    if "# raypatch: " in inspect.getsource(JobSubmissionClient.tail_job_logs):
        client.get_job_status = lambda job: JobStatus.FAILED
        assert await follow("never-started") == []
    try:
        await follow("dropped")
    except RuntimeError:
        return 0
    finally:
        await runner.cleanup()
    print("A lost connection looked like the end of the job's log.")
    return 10


sys.exit(asyncio.run(main()))
