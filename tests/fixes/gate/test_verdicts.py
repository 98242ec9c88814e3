"""What the gate makes of two answers."""

import pytest

from tests.fixes.gate import pipelines
from tests.fixes.gate.generator import VALUES, generate

RIGHT = {"values": ["[1]"], "types": ["x: list"], "is_right": True}
WRONG = {"values": ["[2]"], "types": ["x: list"], "is_right": False}
ERROR = {"error": "TypeError: no"}


@pytest.mark.parametrize(
    ("stock", "patched", "expected"),
    [
        (RIGHT, RIGHT, pipelines.SAME),
        (RIGHT, {**RIGHT, "types": ["x: struct"]}, pipelines.HARMED),
        (RIGHT, WRONG, pipelines.HARMED),
        (RIGHT, ERROR, pipelines.HARMED),
        (ERROR, WRONG, pipelines.HARMED),
        (ERROR, RIGHT, pipelines.CURED),
        (WRONG, ERROR, pipelines.CURED),
        ({**RIGHT, "types": ["x: arrow_pickled_object"]}, RIGHT, pipelines.CURED),
        (RIGHT, {**RIGHT, "types": ["x: arrow_pickled_object"]}, pipelines.HARMED),
        ({**RIGHT, "types": ["x: arrow_pickled_object", "y: int"]}, RIGHT, pipelines.HARMED),
        (WRONG, WRONG, pipelines.STILL_WRONG),
    ],
)
def test_only_a_cure_may_differ(stock, patched, expected):
    assert pipelines.verdict(stock, patched) == expected


@pytest.mark.parametrize(
    ("answer", "failures"),
    [
        (RIGHT, 0),
        (ERROR, 0),
        ({**RIGHT, "is_right": None}, 0),
        ({**WRONG, "wanted": ["[1]"]}, 1),
        ({"error": "It hung."}, 1),
    ],
)
def test_the_oracle_prints_each_wrong_answer_and_hang(monkeypatch, capsys, answer, failures):
    monkeypatch.setattr(pipelines, "answers", lambda *_: [[answer]])
    assert pipelines.against_the_oracle(None, [{"sink": "its sink"}]) == failures
    assert capsys.readouterr().out.count("its sink") == failures


@pytest.mark.parametrize(("found", "expected"), [("[]", True), ("null", False), ("[1]", False)])
def test_a_row_must_have_the_value_that_was_generated_for_it(found, expected):
    pipeline = {"columns": [{"values": [[1], []]}], "steps": [("map",)]}
    answer = {"values": ['{"id": 0, "x": [1]}', f'{{"id": 101, "x": {found}}}']}
    assert pipelines.has_its_input(pipeline, answer) is expected


@pytest.mark.parametrize(
    ("unfused", "without_the_map", "expected"),
    [("patched", "stock", True), ("stock", "stock", False), ("patched", "patched", False)],
)
def test_a_type_may_show_that_stock_skipped_a_step(monkeypatch, unfused, without_the_map, expected):
    monkeypatch.setattr(pipelines, "answers", lambda *_: [[unfused], [without_the_map]])
    pipeline = {"steps": [("map",), ("shuffle",)], "fused": True}
    assert pipelines.skips_a_step(pipeline, ["stock", "patched"], ()) is expected


def test_a_seed_gives_the_same_varied_pipelines():
    generated = generate(40, 1)
    assert repr(generated[:10]) == repr(generate(10, 1)) != repr(generate(10, 2))
    assert len(generated) == 40
    assert len({c["kind"] for each in generated for c in each["columns"]}) > len(VALUES) / 2
