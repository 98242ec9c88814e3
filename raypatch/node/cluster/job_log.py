"""What the job says to its caller, as marked lines in a log that others write to as well.

Each line is short, is written whole, and has an end mark, so other output between or around
them does no harm. The reports of many nodes are nearly alike, but each is longer than zlib can
look back. So the outcome lists each distinct value once, and a report gives its values by number.
"""

from __future__ import annotations

import base64
import json
import re
import zlib

from raypatch.errors import RefusedError, error_from_json
from raypatch.node.cluster.rollout import ClusterResult, Report
from raypatch.node.files.reading import MIB

OUTCOME_LIMIT = 512 * MIB
"""Bounds both the decompressed outcome, and the reports as `--json` would write them out."""
_PART_LENGTH = 3000
_PROGRESS = re.compile(r"raypatch-progress (\w+) (\d{1,9})/(\d{1,9});")
_PART = re.compile(r"raypatch-outcome (\d{1,9})/(\d{1,9}) ([A-Za-z0-9+/=]+);")


def progress_line(step: str, done: int, total: int) -> str:
    return f"raypatch-progress {step} {done}/{total};\n"


def progress_in(log: str) -> list[tuple[str, int, int]]:
    return [(step, int(done), int(total)) for step, done, total in _PROGRESS.findall(log)]


def outcome_lines(outcome: ClusterResult) -> list[str]:
    numbers: dict[str, int] = {}
    nodes = [
        {key: numbers.setdefault(json.dumps(value), len(numbers)) for key, value in report.items()}
        for report in outcome.reports
    ]
    error = outcome.error and outcome.error.to_json()
    document = {"values": list(numbers), "nodes": nodes, "error": error}
    text = base64.b64encode(zlib.compress(json.dumps(document).encode())).decode()
    parts = [text[start : start + _PART_LENGTH] for start in range(0, len(text), _PART_LENGTH)]
    return [f"raypatch-outcome {n}/{len(parts)} {part};\n" for n, part in enumerate(parts, 1)]


def outcome_in(log: str) -> ClusterResult | None:
    """None until all of it is there."""
    found = _PART.findall(log)
    parts = {int(number): part for number, _, part in found}
    if not found or len(parts) != int(found[0][1]):
        return None
    try:
        packed = base64.b64decode("".join(parts[number] for number in sorted(parts)))
        stream = zlib.decompressobj()
        data = stream.decompress(packed, OUTCOME_LIMIT)
        if not stream.eof:  # its checksum is at the end
            raise ValueError
        document = json.loads(data)
        error = document["error"] and error_from_json(document["error"])
        return ClusterResult(_reports(document["nodes"], document["values"]), error)
    except (ValueError, LookupError, TypeError, AttributeError, zlib.error):
        hint = "Run the command again."
        raise RefusedError("The outcome in the job's log is damaged or too large.", hint) from None


def _reports(nodes: list[dict[str, int]], texts: list[str]) -> list[Report]:
    if sum(len(texts[number]) for node in nodes for number in node.values()) > OUTCOME_LIMIT:
        raise ValueError
    values = [json.loads(text) for text in texts]
    return [{key: values[number] for key, number in node.items()} for node in nodes]
