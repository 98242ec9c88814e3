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
_PATH = r"(?!https?://)\S*(/\S*|\.(log|txt|out|err|json|jsonl|gz))"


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
            matches, unread = _in_logs(what, relevant)
        elif all(re.fullmatch(_PATH, word) for word in missing):
            hint = "Name a log or a folder of logs, or give `-` and pipe one in."
            raise UsageError(f"There is no file {printable(missing[0])!r}.", hint)
        else:
            matches = _in_message(text, relevant) or _with_word(text, relevant)
    completed = tuple(map(subjects.completed, matches))
    return Explanation(ray, completed, subjects.cure(matches), restart_needed, tuple(unread))


def _named(text: str, subjects: Sequence[Subject]) -> list[Match]:
    """An advisory's address ends in its id."""
    last = text.rstrip("/").rpartition("/")[2] if re.fullmatch(r"https?://\S+", text) else text
    thread = re.fullmatch(_THREAD, text)
    asked = {text.lower(), last.lower() if "-" in last else "", thread[1] if thread else ""}
    return [each.match for each in subjects if asked.intersection(map(str.lower, each.names))]


def _in_logs(paths: Sequence[str], subjects: Sequence[Subject]) -> tuple[list[Match], list[str]]:
    search = Search(clue for subject in subjects for clue in subject.clues)
    for path in paths:
        if path != "-":
            search.read_path(path)
        elif sys.stdin:
            search.read_stream(sys.stdin.buffer)
    return _sighted(subjects, search), search.unread


def _in_message(text: str, subjects: Sequence[Subject]) -> list[Match]:
    search = Search(clue for subject in subjects for clue in subject.clues)
    search.read_stream(io.BytesIO(text.encode(errors="replace")))
    return _sighted(subjects, search)


def _with_word(word: str, subjects: Sequence[Subject]) -> list[Match]:
    """People search by the one name in an error that they do not know, such as pkg_resources."""
    is_a_name = re.fullmatch(r"[\w.]+", word) and re.search("[a-z][A-Z]|[a-z][_.][a-z]", word)
    if not is_a_name or hasattr(builtins, word):
        return []
    pattern = re.compile(rf"\b{re.escape(word)}\b")
    return [each.match for each in subjects if any(pattern.search(c.text) for c in each.clues)]


def _sighted(subjects: Sequence[Subject], search: Search) -> list[Match]:
    matches = []
    for subject in subjects:
        if seen := [search.found[clue] for clue in subject.clues if clue in search.found]:
            matches.append(subject.match._replace(line=seen[0].line, source=seen[0].source))
    return matches
