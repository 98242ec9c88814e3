"""Stop one split's reader at each line in turn, and let the other's take a block meanwhile."""

import itertools
import sys
import threading
import traceback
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


def read_both(pause_at):
    """Gives the splits of the blocks that the readers got."""
    state, got, lines = finished_with([1, 0]), [], itertools.count()

    def read(split):
        got.append(state.get_output_blocking(split).output_split_idx)

    other = threading.Thread(target=read, args=[1], daemon=True)

    def trace(frame, event, _):
        if event == "line" and next(lines) == pause_at:
            other.start()
            other.join(0.05)  # It may be waiting for a lock that this thread has.
        return trace if frame.f_globals["__name__"] == OpState.__module__ else None

    sys.settrace(trace)
    try:
        read(0)
    finally:
        sys.settrace(None)
    if not other.ident:
        other.start()
    other.join(10)
    return sorted(got)


for line in range(20):
    try:
        splits = read_both(line)
    except (IndexError, StopIteration):
        traceback.print_exc()
        print("One split's reader fails if another takes a block at the same moment.")
        sys.exit(10)
    assert splits == [0, 1], splits
