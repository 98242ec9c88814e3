"""The state API turns a node's record into a dict, with the fields that are at their defaults."""

import os
import sys

try:
    from ray._private.event.event_logger import get_event_logger
    from ray.core.generated.event_pb2 import Event
    from ray.core.generated.gcs_pb2 import GcsNodeInfo
    from ray.util.state.common import protobuf_message_to_dict
except ImportError as error:
    print(f"The state API cannot be imported: {str(error).splitlines()[0]}")
    sys.exit(77)

try:
    node = protobuf_message_to_dict(GcsNodeInfo(node_id=b"\x01"), ["node_id"])
except TypeError as error:
    if "including_default_value_fields" not in str(error):
        raise
    print("The dashboard and the state API cannot list nodes or actors with this protobuf.")
    sys.exit(10)
assert (node["node_id"], node["state"]) == ("01", "ALIVE"), node
get_event_logger(Event.SourceType.JOBS, os.getcwd()).info("An event is a dict too.")
