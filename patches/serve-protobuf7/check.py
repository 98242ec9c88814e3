"""A deployment's config survives the trip through protobuf that serve.run gives it."""

import sys

try:
    from ray.serve._private.config import DeploymentConfig
except ImportError as error:
    print(f"Serve cannot be imported: {str(error).splitlines()[0]}")
    sys.exit(77)

sent = DeploymentConfig(num_replicas=3).to_proto_bytes()
try:
    assert DeploymentConfig.from_proto_bytes(sent).num_replicas == 3
except (AttributeError, TypeError) as error:
    if "no attribute 'label'" in str(error):
        print("Serve cannot read a deployment's config with this protobuf.")
        sys.exit(10)
    if "including_default_value_fields" in str(error):
        print("The defect that protobuf5 fixes is in the way.")
        sys.exit(77)
    raise
