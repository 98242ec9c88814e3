"""Rotate a worker's log under the log monitor, and see whether its next line is published."""

import os
import sys
from pathlib import Path
from unittest import mock

try:
    from ray._private.log_monitor import LogMonitor
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

publisher = mock.Mock()
LogMonitor.get_is_autoscaler_v2 = lambda *_: False  # There is no cluster to ask.
monitor = LogMonitor("127.0.0.1", os.getcwd(), publisher, lambda pid: True)


def poll():
    publisher.reset_mock()
    for _ in range(2):
        monitor.update_log_filenames()
        monitor.open_closed_files()
        monitor.check_log_files_and_publish_updates()
    return [line for call in publisher.publish_logs.call_args_list for line in call[0][0]["lines"]]


log = Path("worker-abcd-01000000-123.out")
log.write_text("a long line before the rotation\n")
assert poll() == ["a long line before the rotation"]
log.rename(f"{log}.1")
log.write_text("after\n")
lines = poll()
if not lines:
    print("What a worker wrote after its log rotated was never published.")
    sys.exit(10)
assert lines == ["after"], lines

monitor._close_all_files()  # as it does when it has too many open
assert poll() == []
monitor._close_all_files()
log.rename(f"{log}.2")
log.write_text("end\n")
if poll() != ["end"]:
    print("What a worker wrote was not published, after its log rotated while it was closed.")
    sys.exit(10)
