"""What a fix `requires`: a package's name, and limits on its version. A node has no `packaging`."""

from __future__ import annotations

import operator
import re

_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]*"
_LIMIT = r"([=!<>]=|[<>]) *([0-9]{1,9}(?:\.[0-9]{1,9})*)"


def check_required(text: str) -> str:
    if not re.fullmatch(rf"{_NAME}( *{_LIMIT}( *, *{_LIMIT})*)?", text):
        raise ValueError(f"{text[:80]!r} is not a requirement, such as psutil or psutil>=5.9,<8")
    return text


def package_of(requirement: str) -> str:
    return re.split("[^A-Za-z0-9._-]", requirement)[0]


def allows(requirement: str, version: str) -> bool:
    """Only the numbers that a version starts with count, so 2.0rc1 is taken for 2.0."""
    limits = re.findall(_LIMIT, requirement)
    return all(_COMPARISONS[sign](_numbers(version), _numbers(limit)) for sign, limit in limits)


def _numbers(version: str) -> list[int]:
    numbers = [int(part) for part in re.split("[^0-9.]", version)[0].split(".") if part]
    while numbers[-1:] == [0]:
        numbers.pop()
    return numbers
