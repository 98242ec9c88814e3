"""upscaling-speed-zero and strict-spread."""

import pytest

from tests.fixes.behaviour.conftest import probe
from tests.support import real
from tests.support.sandbox import Sandbox


@pytest.fixture(scope="module")
def runs(stock_ray, patched_ray):
    with Sandbox() as box:
        stock, patched = (probe(box, node, "autoscaler", "v1") for node in (stock_ray, patched_ray))
    return {case: (stock[case], patched[case]) for case in stock}


@pytest.mark.parametrize(
    ("case", "on_stock"),
    [
        ("zero, tasks", 5),
        ("zero, min_workers", 2),
        ("zero, request_resources", 2),
        ("zero, group", 2),
    ],
)
def test_speed_zero_launches_nothing(runs, case, on_stock):
    stock, patched = runs[case]
    assert stock["launched"] == ["cpu"] * on_stock
    assert patched == {"launched": [], "failures": 0, "events": []}


@pytest.mark.parametrize(
    ("case", "count"),
    [("legacy", 5), ("omitted", 5), ("idle, zero", 0), ("idle, one", 0), ("fits", 3)],
)
def test_what_worked_is_as_on_stock(runs, case, count):
    stock, patched = runs[case]
    assert patched == stock
    assert (patched["launched"], patched["failures"]) == (["cpu"] * count, 0)
    assert len(patched["events"]) == bool(count)


@pytest.mark.parametrize(
    ("case", "launched"),
    [("too big", []), ("too big, gpu", ["gpu"]), ("too big, fits", ["cpu"] * 2)],
)
def test_a_group_that_can_never_fit_is_skipped(runs, case, launched):
    stock, patched = runs[case]
    assert (patched["launched"], patched["failures"]) == (launched, 0)
    upstream = real.at_least(2, 44)
    assert (stock["launched"], stock["failures"]) == ((launched, 0) if upstream else ([], 1))


def test_autoscaler_v2_tells_zero_from_omitted(stock_ray, patched_ray, sandbox):
    if not real.at_least(2, 10):
        pytest.skip("this Ray has no autoscaler v2 that launches nodes")
    stock, patched = (probe(sandbox, node, "autoscaler", "v2") for node in (stock_ray, patched_ray))
    assert stock["zero"]["launched"]
    assert patched["zero"]["launched"] == []
    assert patched["omitted"]["launched"][:1] == stock["omitted"]["launched"][:1] == ["cpu"]


@pytest.mark.parametrize("path", ["autoscaler.py", "resource_demand_scheduler.py"])
def test_either_file_alone_is_no_worse_than_stock(runs, patched_ray, whole, sandbox, path):
    path = f"autoscaler/_private/{path}"
    (whole.ray / path).write_bytes((patched_ray.ray / path).read_bytes())
    for case, found in probe(sandbox, whole, "autoscaler", "v1").items():
        assert found in runs[case], case
