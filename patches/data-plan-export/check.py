"""Describe the last of a chain of operators, as Ray Data does before it runs them."""

import inspect
import sys

try:
    from ray.data._internal.logical.interfaces import LogicalOperator
    from ray.data._internal.logical.operators.input_data_operator import InputData
    from ray.data._internal.logical.operators.map_operator import MapRows
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(LogicalOperator, "_get_args"):
    sys.exit(20)  # This Ray exports no arguments.

from ray.data._internal.metadata_exporter import sanitize_for_struct

visits = []


class Argument:
    def __repr__(self):
        visits.append(self)
        return "argument"


def after(operator, *arguments):
    if "input_op" in inspect.signature(MapRows).parameters:
        return MapRows(operator, fn=abs, fn_args=arguments)
    return MapRows(fn=abs, fn_args=arguments, input_dependencies=[operator])


chain = after(InputData([]), Argument())
for _ in range(8):
    chain = after(chain)
sanitize_for_struct(chain._get_args())
if len(visits) > 8:
    print(f"To describe the 9th operator, Ray describes the first {len(visits)} times.")
    sys.exit(10)
