"""The comparison itself tells apart what it must."""

import pytest

from tests.fixes.answers.compare import DIFFERS, FAILS, FAILS_TOO, LISTED, SAME, compare
from tests.fixes.answers.differences import NAN, NO_ANSWER

ERROR = {"error": "TypeError: no"}
TEXT = {"pandas": "object", "values": ["a", None]}
TIE = "OneHotEncoder_tie:pandas-full"
COUNTER = "other_aggregations:arrow-full/ValueCounter/value_counter(text)"
COUNTS = {"counts": [2, 1], "values": ["a", "b"]}


@pytest.mark.parametrize(
    ("then", "now", "verdict"),
    [
        ([{"n": 1}], [{"n": 1}], SAME),
        ([{"n": 1}], [{"n": True}], DIFFERS),
        ([{"text": None}], [{"text": NAN}], DIFFERS),
        ([1, 2], [1], DIFFERS),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, DIFFERS),
        ({"arrow": "string"}, {"arrow": "large_string"}, DIFFERS),
        (TEXT, {"pandas": "str", "values": ["a", NAN]}, LISTED),
        (TEXT, {"pandas": "str", "values": ["a", "nan"]}, DIFFERS),
        (TEXT, {"pandas": "object", "values": ["a", NAN]}, DIFFERS),
        ([1], ERROR, FAILS),
        (ERROR, [1], DIFFERS),
        (NO_ANSWER, [1], DIFFERS),
        (NO_ANSWER, ERROR, FAILS),
        (ERROR, ERROR, FAILS_TOO),
        ({"error": "ImportError: no Count"}, {"error": "ImportError: no Count"}, FAILS),
        ({"rows": ERROR, "batch": [1]}, {"rows": ERROR, "batch": [2]}, DIFFERS),
    ],
)
def test_verdicts(then, now, verdict):
    assert compare("2.9.3", "operation", then, now)[0] == verdict


@pytest.mark.parametrize(
    ("release", "name", "then", "now", "verdict"),
    [
        ("2.53.0", TIE, [0, 1, 0], [0, 1], LISTED),
        ("2.53.0", TIE, [0, 1, 0], [1, 0], DIFFERS),
        ("2.53.0", TIE, {"index": [0, 1, 2]}, {"index": [0, 1]}, DIFFERS),
        ("2.53.0", "OneHotEncoder:pandas-full", [0, 1, 0], [0, 1], DIFFERS),
        ("2.55.0", TIE, [0, 1, 0], [0, 1], DIFFERS),
        ("2.40.0", "group_by_missing:pandas-gaps", NO_ANSWER, [], DIFFERS),
        ("2.53.0", COUNTER, COUNTS, {"values": ["a", "b"], "counts": [2, 1]}, LISTED),
        ("2.53.0", COUNTER, COUNTS, {"values": ["b", "a"], "counts": [2, 1]}, DIFFERS),
    ],
)
def test_a_listed_difference_covers_no_other(release, name, then, now, verdict):
    assert compare(release, name, then, now)[0] == verdict
