"""The threads that read several files at once cope when an earlier file gives fewer blocks."""

import inspect
import sys
import traceback


def stop(code, message):
    print(message)
    sys.exit(code)


try:
    from ray.data._internal.util import make_async_gen
except (ImportError, AttributeError) as error:
    stop(77, f"Ray Data cannot be imported: {error}")


def read(sizes):
    for size in sizes:
        yield from ((size, block) for block in range(size))


options = {"num_workers": 2}
if "preserve_ordering" in inspect.signature(make_async_gen).parameters:
    options["preserve_ordering"] = True
try:
    blocks = list(make_async_gen(iter([1, 3]), read, **options))
except AssertionError:
    traceback.print_exc()
    stop(10, "Reading files of uneven size fails an assertion.")
assert sorted(blocks) == [(1, 0), (3, 0), (3, 1), (3, 2)], blocks
