"""Ray Data's fixes leave a job that was right on stock as it was."""

import json
from pathlib import Path

import pytest

from raypatch.node.catalog.builtin import builtin
from tests.fixes.answers.sides import QUIET, wanted
from tests.fixes.workload.cluster import cluster, held_back, install, published, resolve
from tests.support.node import Node

pytestmark = [pytest.mark.slow, pytest.mark.long]

JOBS = Path(__file__).with_name("data_jobs.py")
FIXES = [name for name in builtin().groups["compat"] if name.startswith(("data-", "pyarrow-"))]
SETTINGS = {**QUIET, "RAY_raylet_start_wait_time_s": "180"}
KEYS = list("abcdefgh")
UNION = [["k", "x"], [*KEYS, "z"], 9]
LISTS = [
    [
        "[ListType(list<element: int64>), ListType(list<element: string>),"
        " ListType(list<element: struct<a: int64>>)]",
        [
            {"ids": [1, 2], "tags": ["a", "b"], "records": [{"a": 1}]},
            {"ids": [3], "tags": ["c"], "records": []},
        ],
    ]
]


def install_own_day(node, release):
    install(node, resolve(node, [*wanted(release), *held_back(release)], published(node, release)))


def patch(node):
    node("apply", "--only", ",".join([*FIXES, "no-pkg-resources"]))


def outcomes(node, names, driver=None):
    with cluster(node, cpus=4, dashboard=False, settings=SETTINGS) as box:
        box.run([(driver or node).python, JOBS, "outcomes.json", *names], timeout=900)
        return json.loads((box.folder / "outcomes.json").read_text())


def compared_with_stock(node, names):
    """The patched outcomes, which are stock's, and take at most 1.2 times as many calls."""
    stock = outcomes(node, [*names, "work"])
    patch(node)
    patched = outcomes(node, [*names, "work"])
    before, after = stock.pop("work"), patched.pop("work")
    ratios = {name: after[name] / before[name] for name in before}
    assert (patched, {name: each for name, each in ratios.items() if each > 1.2}) == (stock, {})
    return patched


@pytest.mark.parametrize("release", ["2.9.3", "2.33.0"])
def test_nothing_changes_with_the_packages_of_its_own_day(bare, release):
    install_own_day(bare, release)
    found = compared_with_stock(bare, ["list_columns", "join_labelled_frames", "other_types"])
    assert found["list_columns"] == LISTS


def test_what_stock_does_right_with_pandas_3_stays(bare):
    install(bare, resolve(bare, wanted("2.55.1")))
    expected = {
        "join_file_with_frame": KEYS,
        "union_of_file_and_frame": UNION,
        "count_after_an_empty_frame": KEYS[:2],
        "join_labelled_frames": [0.5, 1.5],
        "text_of_a_frame": [["[DataType(large_string)]", [{"k": "a"}]]],
    }
    assert compared_with_stock(bare, expected) == expected


@pytest.mark.parametrize(
    ("release", "expected"),
    [
        ("2.9.3", {"list_columns": LISTS, "union_of_file_and_frame": UNION}),
        ("2.47.1", {"join_file_with_frame": KEYS, "union_of_file_and_frame": UNION}),
        ("2.55.1", {"join_table_with_frame": KEYS}),
    ],
    ids=["2.9.3", "2.47.1", "2.55.1"],
)
def test_jobs_that_were_right_with_pandas_2_are_right_with_pandas_3(bare, release, expected):
    install(bare, resolve(bare, wanted(release)))
    patch(bare)
    assert outcomes(bare, expected) == expected


@pytest.mark.parametrize("release", ["2.9.3", "2.55.1"])
def test_a_half_patched_cluster_works_both_ways_round(bare, tmp_path, tools, release):
    patched = Node(tmp_path / "patched", tools)
    expected = {"count_words": {"a": 2, "b": 1}}
    for node in (bare, patched):
        if release == "2.9.3":
            install_own_day(node, release)
        else:
            install(node, resolve(node, wanted(release)))
            expected["join_file_with_frame"] = KEYS
    patch(patched)
    assert outcomes(bare, expected, driver=patched) == expected
    assert outcomes(patched, expected, driver=bare) == expected


@pytest.mark.parametrize("release", ["2.47.1", "2.55.1"])
def test_polars_sorts_one_block_as_on_stock_and_several_in_order(bare, release):
    install(bare, resolve(bare, [*wanted(release), "polars"], published(bare, release)))
    ((one, several),) = outcomes(bare, ["sorts_with_polars"]).values()
    in_order = [1, 2, 3, 4, 5, 6, None, None, None]
    assert one == [None, 1, 4]
    assert several not in (in_order, [None] * 3 + in_order[:6])
    bare("apply")
    assert outcomes(bare, ["sorts_with_polars"]) == {"sorts_with_polars": [one, in_order]}
