"""What `cluster audit` says of tokens and TLS, with stand-in servers and simulated nodes."""

import socket

import pytest

from raypatch.cli.cluster import report
from raypatch.cli.console import Console
from raypatch.node.cluster.driver import access_to
from raypatch.node.cluster.rollout import Order, carry_out
from tests.support.front import serving
from tests.support.simulated import SimulatedDriver

AUDIT = Order("audit", seconds=1)
PASSED = {"state": "passed", "ray": {"version": "2.9.3", "path": "/ray"}, "as_of": "2026-01-01"}
CLOSED = {"token": "required", "tokens_on": True, "tls": True}
OFF = {"token": "not required", "tokens_on": False, "tls": False}


@pytest.fixture
def page(monkeypatch):
    """Gives the address of a page that answers with a status."""
    monkeypatch.delenv("RAY_AUTH_MODE", raising=False)
    monkeypatch.delenv("RAY_USE_TLS", raising=False)
    monkeypatch.setenv("RAY_AUTH_TOKEN", "made-up-token")
    with serving(lambda request: request.answer(status=int(request.path[1:]))) as server:
        yield lambda status: f"127.0.0.1:{server.server_port}/{status}"
    assert not any("made-up-token" in str(request.headers) for request in server.requests)


@pytest.mark.parametrize(
    ("statuses", "token"),
    [
        ([401], "required"),
        ([401, 401], "required"),
        ([200], "not required"),
        ([404], "not required"),
        ([200, 401], "not required"),
        ([500, 200], "not required"),
        ([403], "unknown"),
        ([401, 500], "unknown"),
    ],
)
def test_a_token_is_required_only_if_every_page_asks_for_it(page, statuses, token):
    found = access_to(list(map(page, statuses)), 30)
    assert found == {"token": token, "tokens_on": 401 in statuses, "tls": False}


def test_a_server_that_is_missing_or_silent_is_unknown(page):
    assert access_to([None, page(401)], 30)["token"] == "unknown"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}/"
        assert access_to([address], 0.05)["token"] == "unknown"


def test_the_variable_turns_tokens_on_and_proves_nothing(page, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_MODE", "TOKEN")
    monkeypatch.setenv("RAY_USE_TLS", "1")
    assert access_to([page(200)], 30) == {**CLOSED, "token": "not required"}


@pytest.mark.parametrize(
    ("nodes", "code", "words"),
    [
        ([OFF, OFF], 0, "On 2 nodes: token not required, TLS off."),
        ([OFF, {**OFF, "token": "unknown"}], 0, "On 1 node: token unknown, TLS off."),
        ([CLOSED, CLOSED], 0, "On 2 nodes: token required, TLS on."),
        ([CLOSED, {**CLOSED, "token": "not required"}], 1, "host-1): it answers with no token"),
        ([{**OFF, "tokens_on": True}], 1, "host-0): it answers with no token"),
        ([CLOSED, {**OFF, "tls": True}], 1, "host-1): Ray was started there without RAY_AUTH_MODE"),
        ([CLOSED, {**CLOSED, "token": "unknown"}], 1, "host-1): its agent or dashboard did not"),
    ],
)
def test_tokens_that_are_on_must_be_in_force_on_every_node(capfd, nodes, code, words):
    driver = SimulatedDriver(len(nodes), lambda number, _: {**PASSED, **nodes[number]})
    assert report(carry_out(driver, AUDIT), Console(), AUDIT, allows_anyone=True) == code
    said = capfd.readouterr().out
    assert words in said
    assert ("Tokens are on, but" in said) == bool(code)


@pytest.mark.parametrize(
    ("release", "access", "code"),
    [
        ("2.9.3", CLOSED, 0),
        ("2.9.3", {**CLOSED, "tls": False}, 1),
        ("2.52.0", {**CLOSED, "tls": False}, 0),
        ("2.61.0", {**OFF, "tls": True}, 1),
    ],
)
def test_a_cluster_that_runs_anyones_code_fails(capfd, release, access, code):
    reply = {**PASSED, "ray": {"version": release, "path": "/ray"}, **access}
    assert report(carry_out(SimulatedDriver(2, lambda *_: reply), AUDIT), Console(), AUDIT) == code
    assert ("--allow CVE-2023-48022" in capfd.readouterr().out) == bool(code)


def test_a_node_that_is_out_of_reach_has_the_keys_and_no_verdict():
    driver = SimulatedDriver(2, lambda number, _: None if number else {**PASSED, **CLOSED})
    outcome = carry_out(driver, AUDIT._replace(skip_unreachable=True))
    assert [outcome.reports[1][key] for key in CLOSED] == ["unknown", None, None]
    assert outcome.unguarded == []
