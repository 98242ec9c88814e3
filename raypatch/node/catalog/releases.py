"""Release numbers, and spans of them such as 2.40.0..2.48.0."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby

_RELEASE = re.compile(r"(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?[\w.]*", re.ASCII)


def is_release(text: str) -> bool:
    return bool(_RELEASE.fullmatch(text)) and ".." not in text


def is_dev_build(release: str) -> bool:
    """Every nightly is 3.0.0.dev0, so such a number says nothing about what a Ray holds."""
    return "dev" in release


def release_number(release: str) -> int:
    """A release as one integer, for sorting releases and finding the nearest."""
    match = _RELEASE.match(release)
    major, minor, micro = map(int, match.groups("0")) if match else (0, 0, 0)
    return (major * 10_000 + minor) * 10_000 + micro


def in_order(releases: Iterable[str]) -> list[str]:
    return sorted(set(releases), key=lambda release: (release_number(release), release))


def nearest(releases: Iterable[str], to: str) -> str:
    return min(releases, key=lambda release: abs(release_number(release) - release_number(to)))


def first_after(releases: Iterable[str], known: Iterable[str]) -> str | None:
    """The first known release that is later than all of these. Dev builds do not count."""
    numbers = [release_number(release) for release in releases if not is_dev_build(release)]
    later = [each for each in known if numbers and release_number(each) > max(numbers)]
    return next((each for each in in_order(later) if not is_dev_build(each)), None)


def is_span(text: str) -> bool:
    """A release, or a range that includes its ends. One end may be left open."""
    first, dots, last = text.partition("..")
    ends = [end for end in (first, last) if end]
    ascending = not (dots and last) or release_number(first) <= release_number(last)
    return bool(ends) and all(map(is_release, ends)) and ascending


def in_span(release: str, span: str) -> bool:
    """A dev build is in a span only if the span names it."""
    first, dots, last = span.partition("..")
    if release in (first, last):
        return True
    number = release_number(release)
    within = release_number(first) <= number and (not last or number <= release_number(last))
    return bool(dots) and within and not is_dev_build(release)


def as_spans(releases: Iterable[str], known: Iterable[str]) -> list[str]:
    """The releases, with each run that skips no `known` release written as a range."""
    wanted = set(releases)
    spans = []
    for is_wanted, group in groupby(in_order([*wanted, *known]), wanted.__contains__):
        run = list(group) if is_wanted else []
        spans += [f"{run[0]}..{run[-1]}"] if len(run) > 2 else run
    return spans
