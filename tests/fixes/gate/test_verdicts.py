"""What the gate makes of two answers."""

import pytest

from tests.fixes.gate import pipelines, verdicts
from tests.fixes.gate.generator import VALUES, generate

RIGHT = {"values": ["[1]"], "types": ["x: list"], "is_right": True}
WRONG = {"values": ["[2]"], "types": ["x: list"], "is_right": False}
ERROR = {"error": "TypeError: no"}


@pytest.mark.parametrize(
    ("stock", "patched", "expected"),
    [
        (RIGHT, RIGHT, verdicts.SAME),
        (RIGHT, {**RIGHT, "types": ["x: struct"]}, verdicts.HARMED),
        (RIGHT, WRONG, verdicts.HARMED),
        (RIGHT, ERROR, verdicts.HARMED),
        (ERROR, WRONG, verdicts.HARMED),
        (ERROR, RIGHT, verdicts.CURED),
        (WRONG, ERROR, verdicts.CURED),
        ({**RIGHT, "types": ["x: arrow_pickled_object"]}, RIGHT, verdicts.CURED),
        (RIGHT, {**RIGHT, "types": ["x: arrow_pickled_object"]}, verdicts.HARMED),
        ({**RIGHT, "types": ["x: arrow_pickled_object", "y: int"]}, RIGHT, verdicts.HARMED),
        (WRONG, WRONG, verdicts.STILL_WRONG),
    ],
)
def test_only_a_cure_may_differ(stock, patched, expected):
    assert verdicts.verdict(stock, patched) == expected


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
    assert verdicts.has_its_input(pipeline, answer) is expected


@pytest.mark.parametrize(
    ("unfused", "without_the_map", "expected"),
    [("patched", "stock", True), ("stock", "stock", False), ("patched", "patched", False)],
)
def test_a_type_may_show_that_stock_skipped_a_step(monkeypatch, unfused, without_the_map, expected):
    monkeypatch.setattr(verdicts, "answers", lambda *_: [[unfused], [without_the_map]])
    pipeline = {"steps": [("map",), ("shuffle",)], "fused": True}
    assert verdicts.skips_a_step(pipeline, ["stock", "patched"], ()) is expected


def closer_look(monkeypatch, answered, elsewhere, sink="take_all"):
    """`elsewhere` has what each side answers for any other form of the pipeline."""
    monkeypatch.setattr(verdicts, "answers", lambda side, _, asked: [[side] for _ in asked])
    pipeline = {
        "steps": [("map",)],
        "sink": (sink,),
        "blocks": [1, 1],
        "fused": False,
        "columns": [],
    }
    sides = [(each, None) for each in elsewhere]
    return verdicts.on_a_closer_look(pipeline, answered, sides, verdicts.verdict)


@pytest.mark.parametrize(
    "earlier", [(WRONG, ERROR), (RIGHT, ERROR), (WRONG, RIGHT), (WRONG, {"error": "another"})]
)
def test_an_error_in_a_job_that_was_right_is_harm_whatever_came_before(monkeypatch, earlier):
    assert closer_look(monkeypatch, (RIGHT, ERROR), earlier) == verdicts.HARMED


@pytest.mark.parametrize(
    ("kind", "earlier", "sink", "expected"),
    [
        ("int64", WRONG, "take_all", verdicts.CURED),
        ("int64", RIGHT, "take_all", verdicts.HARMED),
        ("float64", WRONG, "take_all", verdicts.HARMED),
        ("int64", WRONG, "write_parquet", verdicts.HARMED),
    ],
)
def test_rows_may_have_numpys_numbers_after_a_cure(monkeypatch, kind, earlier, sink, expected):
    answered = [{**RIGHT, "types": [f"x: {each}"]} for each in ("int", kind)]
    assert closer_look(monkeypatch, answered, (earlier, RIGHT), sink) == expected


@pytest.mark.parametrize(("whole", "expected"), [(1, verdicts.CURED), (0, verdicts.HARMED)])
def test_an_unknown_answer_may_become_that_of_one_block(monkeypatch, whole, expected):
    answered = [{"values": [f'{{"n": {n}}}'], "types": [], "is_right": None} for n in (0, 1)]
    assert closer_look(monkeypatch, answered, (answered[whole], answered[1])) == expected


def test_a_seed_gives_the_same_varied_pipelines():
    generated = generate(40, 1)
    assert repr(generated[:10]) == repr(generate(10, 1)) != repr(generate(10, 2))
    assert len(generated) == 40
    assert len({c["kind"] for each in generated for c in each["columns"]}) > len(VALUES) / 2
