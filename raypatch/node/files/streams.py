"""Write to a descriptor. Python's own streams may drop part of the data, and report nothing."""

import os


def write_whole(descriptor: int, data: bytes) -> None:
    remaining = memoryview(data)
    while remaining:
        try:
            remaining = remaining[os.write(descriptor, remaining) :]
        except BlockingIOError:  # whoever shares this pipe has made it non-blocking
            import select

            select.select([], [descriptor], [])
