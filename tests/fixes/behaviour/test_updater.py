"""refresh-node-state and ssh-control-persist."""

import pytest

from tests.fixes.behaviour.conftest import in_parallel, probe
from tests.support.sandbox import Sandbox


@pytest.fixture(scope="module")
def waits(stock_ray, patched_ray):
    with Sandbox() as box:
        return [probe(box, node, "updater") for node in (stock_ray, patched_ray)]


def test_a_dead_node_is_given_up_after_one_try(waits):
    stock, patched = (found["dead"] for found in waits)
    assert "timeout" in stock["outcome"]
    assert "terminated" in patched["outcome"]
    assert patched["tries"] == 1


def test_a_throttled_provider_does_not_abort_set_up(waits):
    stock, patched = (found["throttled"] for found in waits)
    assert stock["outcome"] == patched["outcome"] == "ready"
    assert patched["listings"] > 0


def test_a_node_that_answers_at_once_costs_no_listing(waits):
    assert (
        waits[1]["prompt"] == waits[0]["prompt"] == {"outcome": "ready", "tries": 1, "listings": 0}
    )


def test_200_updaters_share_one_refresh_an_interval(waits):
    crowd = waits[1]["crowd"]
    assert crowd["tries"] == 1000
    assert 1 <= crowd["listings"] <= crowd["intervals"] + 1


@pytest.mark.slow
def test_commands_share_a_connection_that_is_renewed_after_initialization(stock_ray, patched_ray):
    def look(box, node):
        return probe(box, node, "ssh", *box.start_sshd(uid=1000))

    stock, patched = in_parallel(look, stock_ray, patched_ray)
    assert (stock["persist"], stock["logins for two commands"]) == ("10", 2)
    assert (patched["persist"], patched["logins for two commands"]) == ("300", 1)
    assert "docker" not in stock["groups"]  # the trap: a reused login does not see new groups
    assert "docker" in patched["groups"]
    assert patched["logins for set-up"] == 3  # the wait, the initialization, and one for the rest
    assert (stock["port is held"], patched["port is held"]) == (True, False)
