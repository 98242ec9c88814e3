"""The state API turns a node's record into a dict, with the fields that are at their defaults."""

import sys

try:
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
