"""fix.json: the description of a fix, which its author may edit."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from raypatch.node.catalog import validation
from raypatch.node.catalog.model import (
    PORTED,
    PROCESSES,
    THREADS,
    CheckNeeds,
    Fix,
    Required,
    Symptom,
)
from raypatch.node.catalog.requirements import check_required
from raypatch.node.catalog.validation import check_line, check_name
from raypatch.node.files.documents import about, member, strings
from raypatch.node.files.names import path_of

FIX_FILE = "fix.json"
FORMAT = 2


def _check_python(text: str) -> str:
    if not re.fullmatch(r"(3\.\d{1,2})?", text):
        raise ValueError(f"{text[:80]!r} is not a version of Python, such as 3.10")
    return text


def _check_process(text: str) -> str:
    if text not in PROCESSES:
        raise ValueError(f"{text[:80]!r} is not one of {', '.join(PROCESSES)}")
    return text


def check_requirement(text: str) -> str:
    if not check_line(text)[:1].isalnum():  # or the installer would take it for an option
        raise ValueError(f"{text[:80]!r} is not a requirement, such as click==8.3.1")
    return text


def _needs(document: Any, key: str) -> CheckNeeds:
    entry = member(document, key, dict)
    with about(key):
        _refuse_unknown(entry, CheckNeeds._fields)
        return CheckNeeds(
            _check_python(member(entry, "python", str, "")),
            strings(entry, "extras", check_name) if "extras" in entry else CheckNeeds().extras,
            strings(entry, "packages", check_requirement),
            strings(entry, "fixes", check_name),
            strings(entry, "preload", check_name),
            _reasons(entry, "absent", validation.check_span),
            _reasons(entry, "unnoticed", check_line),
            member(entry, "starts_cluster", bool, False),
            strings(entry, "stands_in_for", check_required),
        )


def _reasons(entry: Any, key: str, check: Callable[[str], str]) -> tuple[tuple[str, str], ...]:
    reasons = member(entry, key, dict, {})
    with about(key):
        return tuple((check(each), check_line(member(reasons, each, str))) for each in reasons)


def _text(check: Callable[[str], str]) -> Callable[[Any, str], str]:
    def read(document: Any, key: str) -> str:
        text = member(document, key, str)
        with about(key):
            return text and check(text)

    return read


def _list(check: Callable[[str], str]) -> Callable[[Any, str], tuple[str, ...]]:
    return lambda document, key: strings(document, key, check)


def _caveats(document: Any, key: str) -> tuple[str, ...]:
    value = document[key]
    return strings({key: [value] if isinstance(value, str) else value}, key, check_line)


def _symptoms(document: Any, key: str) -> tuple[Symptom, ...]:
    symptoms = []
    for item in member(document, key, list):
        entry = {"text": item} if isinstance(item, str) else item
        with about(key):
            text, file = check_line(member(entry, "text", str)), member(entry, "file", str, "")
            _refuse_unknown(entry, Symptom._fields)
            if not text.strip():
                raise ValueError("a text is empty")
            symptoms.append(Symptom(text, file and validation.check_path(path_of(file) or file)))
    return tuple(symptoms)


def _requires(document: Any, key: str) -> tuple[Required, ...]:
    required = []
    for item in member(document, key, list):
        entry = {"package": item} if isinstance(item, str) else item
        with about(key):
            package, only = member(entry, "package", str), member(entry, "only", str, "")
            _refuse_unknown(entry, Required._fields)
            required.append(Required(check_required(package), only and validation.check_span(only)))
    return tuple(required)


def _check_folder(text: str) -> str:
    return validation.check_path((path_of(text) if text.startswith("ray/") else text).rstrip("/"))


def _threads(document: Any, key: str) -> tuple[int, ...]:
    texts = (str(item).replace("/pull/", "/issues/") for item in member(document, key, list))
    numbers = [text.replace(THREADS, "").lstrip("#") for text in texts]
    if not all(text.isascii() and text.isdecimal() and len(text) < 10 for text in numbers):
        raise ValueError(f'each of "{key}" must be the number or the address of a thread of Ray')
    return tuple(map(int, numbers))


KEYS: dict[str, Callable[[Any, str], Any]] = {
    "reason": _text(check_line),
    "link": _text(check_line),
    "optional": lambda document, key: member(document, key, bool),
    "groups": _list(check_name),
    "advisories": _list(check_name),
    "threads": _threads,
    "symptoms": _symptoms,
    "patch_on": _list(_check_process),
    "caveats": _caveats,
    "switch": _text(check_line),
    "needs": _list(check_name),
    "requires": _requires,
    "removes": _list(_check_folder),
    "only": _list(validation.check_span),
    "upstream_from": _text(validation.check_release),
    "check": _needs,
    "ported": lambda document, key: member(document, key, bool),
}
"""Each key, with the function that parses its value."""


def fix_from_json(document: Any, name: str, origin: str) -> Fix:
    """A fix with no rows yet. Raises ValueError."""
    member(document, "reason", str)
    _refuse_unknown(document, ["format", *KEYS])
    values = {key: read(document, key) for key, read in KEYS.items() if key in document}
    origin = PORTED if values.pop("ported", False) else origin
    needs = values.pop("check", CheckNeeds())
    return Fix(check_name(name), **values, check_needs=needs, origin=origin)


def fix_to_json(fix: Fix) -> dict[str, object]:
    needs = fix.check_needs._asdict()
    needs.update((key, dict(needs[key])) for key in ("absent", "unnoticed"))
    given = zip(CheckNeeds._fields, fix.check_needs, CheckNeeds())
    values = {
        **fix._asdict(),
        "check": {key: needs[key] for key, value, default in given if value != default},
        "symptoms": [each._asdict() if each.file else each.text for each in fix.symptoms],
        "requires": [each._asdict() if each.only else each.package for each in fix.requires],
        "ported": fix.origin == PORTED,
    }
    return {"format": FORMAT, "reason": fix.reason, **{k: values[k] for k in KEYS if values[k]}}


def _refuse_unknown(document: dict[str, object], known: list[str] | tuple[str, ...]) -> None:
    for key in document:
        if key not in known:
            raise ValueError(f'"{key[:80]}" is not one of its keys, which are {", ".join(known)}')
