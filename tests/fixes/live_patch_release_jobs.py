"""Jobs for test_live_patch_releases.py. Arguments: the file for the outcomes, then fixes' names."""

import json
import logging
import os
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import ray


def happens(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)
    return condition()


def or_error(job):
    try:
        return job()
    except Exception as error:
        return type(getattr(error, "cause", None) or error).__name__


def started_serve():
    from ray import serve

    serve.start(proxy_location="HeadOnly")
    return serve


def serve_log(pattern):
    folder = Path(os.environ["RAY_TMPDIR"], "ray/session_latest/logs/serve")
    return [line for file in folder.glob(pattern) for line in file.read_text().splitlines()]


def serve_json_log():
    serve = started_serve()

    @serve.deployment(logging_config={"encoding": "JSON"}, ray_actor_options={"num_cpus": 0})
    def logs():
        logging.getLogger("ray.serve").info("50% done", extra={"log_to_stderr": False})

    serve.run(logs.bind(), name="logs", route_prefix=None).remote().result()
    messages = [json.loads(line).get("message", "") for line in serve_log("*logs*.log")]
    return [each.partition(" - ")[2] for each in messages if "done" in each]


def serve_websocket_close():
    from fastapi import FastAPI, WebSocket
    from websockets.sync.client import connect

    serve, app = started_serve(), FastAPI()

    @serve.deployment(ray_actor_options={"num_cpus": 0})
    @serve.ingress(app)
    class Greets:
        @app.websocket("/")
        async def greet(self, socket: WebSocket):
            await socket.accept()
            await socket.send_text("hello")

    serve.run(Greets.bind(), name="greets")
    with connect("ws://127.0.0.1:8000/") as socket:
        assert socket.recv() == "hello"
        logged = happens(lambda: any("WEBSOCKET 1" in line for line in serve_log("proxy*.log")), 5)
    return "logged" if logged else "not logged"


def serve_downscale():
    """Serve spares the head node, so the first replica goes on the other, and the second there."""
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    serve, marks = started_serve(), Path.cwd()
    (head,) = (node for node in ray.nodes() if "node:__internal_head__" in node["Resources"])
    on_head = NodeAffinitySchedulingStrategy(head["NodeID"], soft=False)

    @ray.remote(num_cpus=1, scheduling_strategy=on_head)
    class Occupant:
        pass

    @serve.deployment(version="1", graceful_shutdown_timeout_s=1)
    class Model:
        def __init__(self):
            if (marks / "first").exists():
                (marks / "second").touch()
                time.sleep(600)
            (marks / "first").touch()

    def scale(count, **options):
        serve.run(Model.options(num_replicas=count).bind(), name="m", route_prefix=None, **options)

    def states():
        found = serve.status().applications["m"].deployments["Model"].replica_states
        return {state: count for state, count in found.items() if count and state != "STOPPING"}

    occupant = Occupant.remote()
    ray.get(occupant.__ray_ready__.remote())
    scale(1)
    ray.kill(occupant)
    scale(2, _blocking=False)
    assert happens((marks / "second").exists, 120)
    time.sleep(2)  # for the controller to see that it has a node
    scale(1, _blocking=False)
    assert happens(lambda: sum(states().values()) == 1, 120)
    left = states()
    serve.delete("m")
    return "stopped the starting one" if "RUNNING" in left else "stopped the working one"


def serve_queue_deadline():
    serve = started_serve()

    @serve.deployment(ray_actor_options={"num_cpus": 0})
    class Distant:
        def __init__(self):
            from ray.serve._private.replica import RayServeReplica

            # As if the network took that long.
            RayServeReplica.get_num_pending_and_running_requests = lambda _: time.sleep(0.12) or 0

        def __call__(self):
            return "answered"

    response = serve.run(Distant.bind(), name="distant", route_prefix=None).remote()
    answers = []
    threading.Thread(target=lambda: answers.append(response.result()), daemon=True).start()
    return answers[0] if happens(lambda: answers, 8) else "hangs"


def data_split_hang():
    first, second = ray.data.from_items(list(range(40)), parallelism=40).streaming_split(
        2, equal=True
    )
    options, rows = {"batch_size": None, "prefetch_batches": 0}, []
    lagging = iter(second.iter_batches(**options))
    threading.Thread(target=next, args=[lagging], daemon=True).start()

    def read():
        for batch in first.iter_batches(**options):
            rows.extend(batch["item"])

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    assert happens(lambda: len(rows) == 20, 120), rows
    return "ended" if happens(lambda: not reader.is_alive(), 8) else "hangs"


def data_empty_schema():
    ray.data.DataContext.get_current().execution_options.preserve_order = True
    rows = ray.data.from_items(list(range(4)), override_num_blocks=2)
    return rows.flat_map(lambda row: [row] if row["item"] > 2 else []).columns()


def data_forwarded_blocks():
    blocks = ray.data.from_items(list(range(4)), override_num_blocks=2)
    (split,) = blocks.randomize_block_order().streaming_split(1)
    return or_error(lambda: sorted(row["item"] for row in split.iter_rows()))


def data_nested_nulls():
    lists = ray.data.from_arrow(pa.table({"lists": [[None, None], [None]]}))
    column = lists.take_batch(batch_format="pandas")["lists"]
    return "whole" if or_error(lambda: [*map(len, column)]) == [2, 1] else "damaged"


def one_batch(tables):
    (batch,) = ray.data.from_arrow(tables).iter_batches(batch_size=10, batch_format="pyarrow")
    return batch


def data_struct_blocks():
    from ray.data.extensions import ArrowTensorArray

    def block(fields):
        tensors = ArrowTensorArray.from_numpy(np.ones((1, len(fields))))
        return pa.table({"t": tensors, "s": [dict.fromkeys(fields, 1)]})

    batch = one_batch([pa.table({"s": [{"a": 1}, None]}), pa.table({"s": [{"b": 2}]})])
    late = or_error(lambda: list(one_batch([*map(block, ["a", "ab", "abc"])])["s"][0].as_py()))
    return {"missing": batch["s"][1].as_py(), "late": late}


def delta_table(name, stored_as):
    """With one row, whose `id` is 1."""
    folder = Path(name).resolve()
    (folder / "_delta_log").mkdir(parents=True)
    pyarrow.parquet.write_table(pa.table({stored_as or "id": [1]}), folder / "0.parquet")
    details = {"delta.columnMapping.id": 1, "delta.columnMapping.physicalName": stored_as}
    settings = {"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": "1"}
    field = {"name": "id", "type": "long", "nullable": True}
    field["metadata"] = details if stored_as else {}
    actions = {
        "protocol": {"minReaderVersion": 2, "minWriterVersion": 5},
        "metaData": {
            "id": "00000000-0000-0000-0000-000000000000",
            "format": {"provider": "parquet", "options": {}},
            "schemaString": json.dumps({"type": "struct", "fields": [field]}),
            "partitionColumns": [],
            "configuration": settings if stored_as else {},
        },
        "add": {
            "path": "0.parquet",
            "partitionValues": {},
            "size": (folder / "0.parquet").stat().st_size,
            "modificationTime": 0,
            "dataChange": True,
        },
    }
    if not stored_as:
        actions["protocol"] = {"minReaderVersion": 1, "minWriterVersion": 2}
    lines = [json.dumps({kind: action}) for kind, action in actions.items()]
    (folder / "_delta_log" / f"{0:020}.json").write_text("\n".join(lines))
    return str(folder)


def delta_column_mapping():
    plain, mapped = delta_table("plain", None), delta_table("mapped", "col-1")

    def read(path):
        return or_error(lambda: [row["id"] for row in ray.data.read_delta(path).take_all()])

    def write(path):
        ray.data.from_items([{"id": 2}]).write_delta(path)
        return "written"

    found = {"plain": read(plain), "mapped": read(mapped), "write": or_error(lambda: write(mapped))}
    write(plain)
    return found


if __name__ == "__main__":
    output, *names = sys.argv[1:]
    ray.init(address="auto")
    outcomes = {name: globals()[name.replace("-", "_")]() for name in names}
    Path(output).write_text(json.dumps(outcomes))
    os._exit(0)  # Some threads hang on purpose.
