"""The commands of docs/troubleshooting.md, by their own lines."""

import json

import pytest

from tests.support import docs, real
from tests.support.node import Node, run

PAGE = "docs/troubleshooting.md"


def test_questions_that_need_no_ray(bare, tmp_path):
    env = docs.activate(bare)
    (lines,) = docs.blocks(PAGE, "sh", "Patch or upgrade?")
    said = [run(["sh", "-c", line], env=env, code=None).stdout for line in lines.splitlines()]
    assert all("2.54.0" in each for each in said)
    run(["sh", "-c", *docs.blocks(PAGE, "sh", "constraints")], cwd=tmp_path, env=env)
    assert "\nfastapi<=" in (tmp_path / "constraints.txt").read_text()


@pytest.mark.slow
@pytest.mark.long
def test_a_canary_and_the_way_back(slim, tmp_path):
    earlier = slim.json("apply", "--only", "base,security", code=0)["fingerprint"]
    seen = []
    for script in docs.blocks(PAGE, "sh", "Before a change"):
        run(["sh", "-ec", script], cwd=tmp_path, env=docs.activate(slim))
        seen.append(slim.json("status", code=0)["fingerprint"])
    assert seen[0] == earlier == seen[2] != seen[1]
    ticket = (tmp_path / "ticket.txt").read_text()
    assert "to add    log-rotation: " in ticket
    assert "Unread lines of the old file are lost" in ticket


@pytest.mark.slow
@pytest.mark.long
def test_a_canary_in_a_running_cluster(whole, tools, sandbox, tmp_path):
    canary = real.copy_whole(Node(tmp_path / "canary", tools))
    (earlier,) = {
        n.json("apply", "--only", "base,security")["fingerprint"] for n in (whole, canary)
    }
    sandbox.start_head(whole, "--num-cpus=0")
    sandbox.start_worker(canary, "--num-cpus=1")
    nodes = json.loads(sandbox.run(whole.command("cluster", "status", "--json")).stdout)["nodes"]
    (node_id,) = [node["node_id"] for node in nodes if node["ray"]["path"] == str(canary.ray)]
    seen = []
    for script in docs.blocks(PAGE, "bash", "Before a change"):
        sandbox.run(["sh", "-ec", script], env={**docs.activate(whole), "CANARY": node_id})
        seen.append([node.json("status")["fingerprint"] == earlier for node in (whole, canary)])
    assert seen == [[True, False], [True, True]]
