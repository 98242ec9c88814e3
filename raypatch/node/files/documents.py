"""JSON documents with a format number, read strictly."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from raypatch.node.files.reading import as_utf8

T = TypeVar("T")


class NewerFormatError(ValueError):
    """A later raypatch wrote this document."""


def parse_document(
    data: bytes, known_format: int, *, default_format: bool = False, oldest: int = 0
) -> dict[str, Any]:
    """A JSON object with our format number. Raises ValueError, which the caller words.

    With `default_format`, for a file that people write, the number may be left out.
    With `oldest`, the formats from that one on are accepted too.
    """
    text = as_utf8(data).decode()
    try:
        document: dict[str, Any] = json.loads(text, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except json.JSONDecodeError as error:
        raise ValueError(_syntax_problem(text, error)) from None
    found = member(document, "format", int, known_format if default_format else None)
    if found > known_format:
        raise NewerFormatError(f"it has format {found}, and this raypatch reads {known_format}")
    if found < (oldest or known_format):
        raise ValueError(f'"format" cannot be {found}')
    return document


def dump_document(document: dict[str, Any]) -> bytes:
    return json.dumps(document, indent=1).encode() + b"\n"


def member(holder: object, key: str, kind: type[T], default: T | None = None) -> T:
    """A typed member of a JSON object. Raises ValueError."""
    if not isinstance(holder, dict):
        raise ValueError(f'expected an object with "{key}"')
    value = holder.get(key, default)
    if type(value) is not kind:
        raise ValueError(f'"{key}" is missing, or is not of type {kind.__name__}')
    return value


def strings(holder: object, key: str, check: Callable[[str], str]) -> tuple[str, ...]:
    """An optional list of strings, each of which passes `check`. Raises ValueError."""
    values = member(holder, key, list, [])
    if not values:
        return ()
    with about(key):
        if not all(type(value) is str for value in values):
            raise ValueError("each item must be a string")
        return tuple(map(check, values))


@contextmanager
def about(key: str) -> Iterator[None]:
    """Name the key in any ValueError."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f'in "{key}", {error}') from error


def _without_repeats(items: list[tuple[str, object]]) -> dict[str, object]:
    found = dict(items)
    if len(found) < len(items):
        ((repeated, _),) = Counter(key for key, _ in items).most_common(1)
        raise ValueError(f'"{repeated[:200]}" is there twice')
    return found


def _syntax_problem(text: str, error: json.JSONDecodeError) -> str:
    marker = re.search(r"(?m)^(<{7}|={7}|>{7})", text)
    at = marker.start() if marker else error.pos
    keys = re.findall(r'"([^"\n]{1,200})"\s*:', text[max(at - 4000, 0) : at])
    where = f"line {text.count(chr(10), 0, at) + 1}" + (f', after "{keys[-1]}",' if keys else "")
    return f"{where} {'has a merge conflict marker' if marker else f'is not JSON ({error.msg})'}"
