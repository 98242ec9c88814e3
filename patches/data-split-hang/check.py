"""Read one split to its end, while a block for the other is still unread."""

import sys
from unittest import mock

try:
    from ray.data._internal.execution.interfaces import RefBundle
    from ray.data._internal.execution.streaming_executor_state import OpState
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


def finished_with(splits):
    """An operator that has ended, and left a bundle for each of these splits."""
    operator = mock.MagicMock(input_dependencies=[], **{"num_output_splits.return_value": 2})
    state = OpState(operator, [])
    queue = state.outqueue if hasattr(state, "outqueue") else state.output_queue
    schema = {"schema": None} if "schema" in RefBundle.__dataclass_fields__ else {}
    for split in splits:
        queue.append(RefBundle((), owns_blocks=False, output_split_idx=split, **schema))
    state.mark_finished()
    return state


state = finished_with([0, 1])
with mock.patch("time.sleep", side_effect=[None] * 100 + [TimeoutError]):
    for split in (0, 1):
        assert state.get_output_blocking(split).output_split_idx == split
        try:
            state.get_output_blocking(split)
        except StopIteration:
            continue
        except TimeoutError:
            print("A reader that has all its blocks waits until the others have read theirs.")
            sys.exit(10)
        raise AssertionError("A split got a block too many.")
