"""`explain`: work out what kind of thing was given, and find what it points to."""

from __future__ import annotations

import builtins
import io
import os
import re
import sys
from collections.abc import Sequence

from raypatch.errors import UsageError
from raypatch.node.explain.logs import Search, printable
from raypatch.node.explain.subjects import Subject, Subjects
from raypatch.node.target.listing import View
from raypatch.node.target.results import Explanation, Match, Ray

_THREAD = r"(?:.*ray-project/ray(?:/issues/|/pull/|#)|#)?([0-9]+)(?:[/?#].*)?"
_PATH = r"(?!https?://)\S*(/\S*|\.(log|txt|out|err|json|jsonl|t?gz|tar|zip))"
_MOST_WORDS = 4


def explain(
    what: Sequence[str], view: View, ray: Ray, restart_needed: tuple[int, ...]
) -> Explanation:
    """Several words are files, if they all exist or look like paths, and otherwise one message."""
    text = " ".join(what).strip()
    if not text:
        raise UsageError("There is nothing to explain.", "Give a log, a message, an id or a name.")
    subjects = Subjects(view, restart_needed)
    every = list(subjects)
    unread: list[str] = []
    matches = _named(text, every)
    if not matches:
        relevant = [subject for subject in every if subject.bears_on_this_ray]
        missing = [word for word in what if word != "-" and not os.path.exists(word)]
        if not missing:
            search = _search_of(what, relevant)
            matches, unread = subjects.sighted(relevant, search), search.unread
        elif all(re.fullmatch(_PATH, word) for word in missing):
            hint = "Name a log or a folder of logs, or give `-` and pipe one in."
            raise UsageError(f"There is no file {printable(missing[0])!r}.", hint)
        else:
            search = _search_of((), relevant)
            search.read_stream(io.BytesIO(text.encode(errors="replace")))
            matches = subjects.sighted(relevant, search) or _with_word(text, relevant)
            matches = matches or _described_by(text, relevant) or _described_by(text, every)
    completed = tuple(map(subjects.completed, matches))
    return Explanation(ray, completed, subjects.cure(matches), restart_needed, tuple(unread))


def _named(text: str, subjects: Sequence[Subject]) -> list[Match]:
    """An advisory's address ends in its id."""
    last = text.rstrip("/").rpartition("/")[2] if re.fullmatch(r"https?://\S+", text) else text
    thread = re.fullmatch(_THREAD, text)
    asked = {text.lower(), last.lower() if "-" in last else "", thread[1] if thread else ""}
    return [each.match for each in subjects if asked.intersection(map(str.lower, each.names))]


def _search_of(paths: Sequence[str], subjects: Sequence[Subject]) -> Search:
    search = Search(clue for subject in subjects for clue in subject.clues)
    for path in paths:
        if path != "-":
            search.read_path(path)
        elif sys.stdin:
            search.read_stream(sys.stdin.buffer)
    return search


def _with_word(word: str, subjects: Sequence[Subject]) -> list[Match]:
    """People search by the one name in an error that they do not know, such as pkg_resources."""
    is_a_name = re.fullmatch(r"[\w.]+", word) and re.search("[a-z][A-Z]|[a-z][_.][a-z]", word)
    if not is_a_name or hasattr(builtins, word):
        return []
    pattern = re.compile(rf"\b{re.escape(word)}\b")
    return [each.match for each in subjects if any(pattern.search(c.text) for c in each.clues)]


def _described_by(text: str, subjects: Sequence[Subject]) -> list[Match]:
    """A few plain words search the names and the reasons. The name of an error is too common."""
    asked = _words(text)
    if not 0 < len(asked) <= _MOST_WORDS or re.search(r"[:'\"]|Error\b|Exception\b", text):
        return []
    matches = (each.match for each in subjects)
    return [match for match in matches if asked <= _words(f"{match.name} {match.reason}")]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
