"""cluster's report and order of work, on simulated nodes with real replies."""

import json
import os
import pty
import sys
from types import SimpleNamespace

from raypatch.cli.cluster import report
from raypatch.cli.console import Console
from raypatch.node.cluster.driver import run_everywhere
from raypatch.node.cluster.rollout import Order, carry_out
from tests.support import toy
from tests.support.simulated import SimulatedDriver

STATUS, APPLY = Order("status", seconds=1), Order("apply", seconds=1)


def test_1000_healthy_nodes_are_one_line_and_the_odd_ones_stand_out(node, own, capfd):
    node("apply", *own)
    healthy = node.json("status")
    toy.write(node.ray, {toy.WORKER: "mine = 1\n"})
    odd = {1000: node.json("status"), 1001: None}
    for count, code, lines in ((1000, 0, 1), (1001, 1, 3), (1002, 6, 5)):
        link = SimulatedDriver(count, lambda number, _: odd.get(number, healthy))
        assert report(carry_out(link, STATUS), Console(), STATUS) == code
        said = capfd.readouterr().out.splitlines()
        assert len(said) == lines
    assert said[0].startswith("1,000 nodes: patched")
    assert said[2] == f"  0000000003e8 (192.0.2.232, host-1000): ray/{toy.WORKER} is modified"


def test_what_many_nodes_say_alike_is_kept_once(node, own):
    checked, done = (json.dumps(node.json("apply", *flags, *own)) for flags in (["--check"], []))
    driver = SimulatedDriver(3, lambda _, request: json.loads(checked if request.check else done))
    reports = carry_out(driver, APPLY).reports
    assert [each["files"] for each in reports] == [json.loads(done)["files"]] * 3
    assert len({id(each["files"]) for each in reports}) == 1


def test_a_change_shows_its_caveats_and_what_it_opens_again(node, own, fixes, capfd):
    def shown(action, reply):
        order = Order(action, seconds=1, check=True)
        report(carry_out(SimulatedDriver(3, lambda *_: reply), order), Console(), order)
        return capfd.readouterr().out

    toy.describe(fixes, "early", caveats=["Mind the driver."], advisories=["CVE-2030-1"])
    assert shown("apply", node.json("apply", "--check", *own)).count("Mind the driver.") == 1
    node("apply", *own)
    assert "reopens   CVE-2030-1" in shown("revert", node.json("revert", "--check"))


def test_a_node_that_is_lost_in_its_trial_hands_the_trial_on(node, own):
    checked, done = node.json("apply", "--check", *own), node.json("apply", *own)
    asked = []

    def reply_for(number, request):
        asked.append((number, "check" if request.check else "trial" if request.is_first else "go"))
        return checked if request.check else None if number == 2 else done

    outcome = carry_out(SimulatedDriver(3, reply_for), APPLY._replace(skip_unreachable=True))
    assert asked[3:] == [(2, "trial"), (1, "trial"), (0, "go")]
    assert outcome.error is None


def test_one_node_of_each_kind_has_a_trial(node, own):
    checks = []
    for had in ("early", "shape", "early,shape", "early", "late", "early,late"):
        node("apply", *own, "--only", had)
        checks.append(node.json("apply", "--check", *own, "--skip", "late"))
    tried = []

    def reply_for(number, request):
        tried.extend([number] * request.is_first)
        return checks[number]

    assert carry_out(SimulatedDriver(6, reply_for), APPLY).error is None
    assert sorted(tried) == [1, 3, 4, 5]


def test_the_worst_node_decides(capfd):
    def code(order, *replies, live=False):
        driver = SimulatedDriver(len(replies), lambda number, _: replies[number])
        return report(carry_out(driver, order), Console(), order, live=live)

    verify, intact, modified = Order("verify", 1), {"state": "intact"}, {"state": "modified"}
    no_ray = {"error": {"code": 3, "message": "There is no Ray.", "hint": ""}}
    assert code(verify, intact, intact) == 0
    assert code(verify, intact, no_ray) == 3
    assert code(verify, intact, no_ray, modified) == 4
    assert code(verify, modified, None) == 6
    assert code(verify._replace(skip_unreachable=True), modified, None) == 4
    fresh, stale = {"state": "patched"}, {"state": "patched", "restart_needed": [7]}
    assert [code(STATUS, fresh, stale, live=live) for live in (False, True)] == [0, 1]
    capfd.readouterr()
    assert code(STATUS, fresh, {"state": "draining"}, live=True) == 0
    assert "1 node: draining, and left out\n  000000000001" in capfd.readouterr().out
    assert code(APPLY, {"state": "draining"}) == 6


def test_tasks_in_flight_are_bounded():
    flying = []

    def wait(tasks, **_):
        flying.append(len(tasks))
        return tasks[-1:], tasks[:-1]

    ray = SimpleNamespace(wait=wait, get=str.upper)
    nodes = [f"n{number}" for number in range(100)]
    messages = list(run_everywhere(ray, str, nodes, 60, 8))
    assert {message["node"]: message["reply"] for message in messages} == {
        n: n.upper() for n in nodes
    }
    assert max(flying) == 8


def test_a_terminal_shows_progress(monkeypatch):
    ours, theirs = pty.openpty()
    with open(theirs, "w") as terminal:
        monkeypatch.setattr(sys, "stderr", terminal)
        carry_out(SimulatedDriver(3, lambda *_: None), STATUS, Console().progress)
        shown = b""
        while shown.count(b"\r") < 4:
            shown += os.read(ours, 999)
    os.close(ours)
    assert b"Asking: 2 of 3 nodes" in shown
