"""Ask for the schema of a plan whose first block has neither rows nor columns."""

import sys
from unittest import mock

try:
    import pyarrow as pa
    from ray.data._internal.execution.interfaces import RefBundle
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

plan_class = getattr(sys.modules.get("ray.data._internal.plan"), "ExecutionPlan", None)
if "schema" not in RefBundle.__dataclass_fields__ or not hasattr(plan_class, "schema"):
    sys.exit(20)  # This Ray's plans do not take their schema from a bundle.

schemas = [pa.schema([]), pa.schema({"id": "int64"})]
bundles = [RefBundle((), schema=schema, owns_blocks=False) for schema in schemas]
plan = mock.MagicMock(_schema=None)
plan.has_computed_output.return_value = False
plan._logical_plan.dag.infer_schema.return_value = None
plan.execute_to_iterator.return_value = (iter(bundles), None, mock.MagicMock())
plan.cache_schema = lambda schema: setattr(plan, "_schema", schema)
names = plan_class.schema(plan, fetch_if_missing=True).names
if not names:
    print("A dataset whose first block is empty is said to have no columns.")
    sys.exit(10)
assert names == ["id"], names
