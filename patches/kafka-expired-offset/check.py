"""See where a read starts in a partition that has only the offsets from 50 to 99."""

import sys
from unittest import mock

try:
    import ray.data  # noqa: F401
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

try:
    from ray.data._internal.datasource.kafka_datasource import _resolve_offsets
except ImportError:
    print("This Ray does not read Kafka.")
    sys.exit(20)

partition, consumer = mock.Mock(topic="events", partition=0), mock.Mock()
consumer.beginning_offsets.return_value = {partition: 50}
consumer.end_offsets.return_value = {partition: 100}
consumer.get_watermark_offsets.return_value = 50, 100

if _resolve_offsets(consumer, partition, 0, "latest") != (50, 100):
    print("read_kafka seeks to an offset that is gone, from which a client jumps to the end.")
    sys.exit(10)
assert _resolve_offsets(consumer, partition, 60, 70) == (60, 70)
assert _resolve_offsets(consumer, partition, "earliest", "latest") == (50, 100)
