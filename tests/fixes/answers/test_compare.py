"""The comparison itself tells apart what it must."""

import pytest

from tests.fixes.answers.compare import DIFFERS, FAILS, FAILS_TOO, LISTED, SAME, compare
from tests.fixes.answers.differences import NAN

ERROR = {"error": "TypeError: no"}
TEXT = {"pandas": "object", "values": ["a", None]}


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
        (ERROR, ERROR, FAILS_TOO),
        ({"error": "ImportError: no Count"}, {"error": "ImportError: no Count"}, FAILS),
        ({"rows": ERROR, "batch": [1]}, {"rows": ERROR, "batch": [2]}, DIFFERS),
    ],
)
def test_verdicts(then, now, verdict):
    assert compare("2.9.3", "operation", then, now)[0] == verdict
