"""Clusters of two nodes that are closed with tokens and TLS, by the recipe in docs/security.md."""

import json
import shutil
from pathlib import Path

import pytest

from tests.fixes.behaviour.conftest import probe
from tests.support import docs, guarded, needs
from tests.support.guarded import AGENT_PORT, CHROMIUM_FLAGS
from tests.support.sandbox import Sandbox

pytestmark = [pytest.mark.guards, pytest.mark.slow]
DASHBOARD = "http://127.0.0.1:8265"
AGENT_PORTS = [AGENT_PORT, AGENT_PORT + 500]
# The fixes that each release gets, and where its token is. The recipe's place is the first.
CLUSTERS = {
    "2.9.3": ("--with=security", "RAY_AUTH_TOKEN_PATH"),
    "2.33.0": ("--only=dashboard-token", "RAY_AUTH_TOKEN"),
    "2.47.1": ("--with=security", "home"),
    "2.52.0": ("--with=security", "RAY_AUTH_TOKEN"),
    "2.54.0": ("--with=security", "RAY_AUTH_TOKEN_PATH"),
}
BACKPORTED = ["2.9.3", "2.33.0", "2.47.1"]
CERTIFICATE, TOKEN, OPEN = "wants a certificate", "wants a token", "open"
PORTS = {
    "GCS": {CERTIFICATE},
    "raylet": {CERTIFICATE},
    "worker or driver": {CERTIFICATE},
    "Ray Client": {CERTIFICATE},
    "runtime-env agent": {TOKEN},
    "dashboard": {TOKEN, OPEN},  # and perhaps gRPC. Those that are open serve metrics
    "agent": {TOKEN, CERTIFICATE, OPEN},
    "autoscaler": {OPEN},
    "Serve proxy": {OPEN, CERTIFICATE},  # your application, and the proxy as a worker
}


class Cluster:
    def __init__(self, box, node, release):
        self.box, self.node, self.release = box, node, release
        self.ray = node.folder / "bin" / "ray"

    def follow_recipe(self, place):
        """Gives the token. The variables that the recipe exports go to all that starts later."""
        box = self.box
        del box.env["RAY_AUTH_TOKEN"]
        *making, exports, _ = docs.blocks("docs/security.md", "bash", "Close a cluster")
        needs.program("openssl")
        for script in making:
            box.run(["bash", "-ec", script], env={"NODE_IP": "127.0.0.1"})
        lines = box.run(["bash", "-ec", f"{exports}\nenv"]).stdout.splitlines()
        box.env.update(line.split("=", 1) for line in lines if line.startswith("RAY_"))
        token = Path(box.env["RAY_AUTH_TOKEN_PATH"]).read_text().strip()
        (box.folder / "token").write_text(token)  # for the probes
        if place != "RAY_AUTH_TOKEN_PATH":
            del box.env["RAY_AUTH_TOKEN_PATH"]
        if place == "home":
            (box.folder / ".ray").mkdir()
            (box.folder / ".ray/auth_token").write_text(f"{token}\n")
        elif place == "RAY_AUTH_TOKEN":
            box.env[place] = token
        return token

    def start(self):
        self.box.env["RAY_SERVE_USE_GRPC_BY_DEFAULT"] = 1  # so that a replica's own port is used
        guarded.start(self.box, self.node, "--ray-client-server-port=10001")
        self.box.start_worker(self.node, "--num-cpus=0")

    def audit(self, *words, **settings):
        command = self.node.command("cluster", "audit", "--timeout=240", *words)
        return self.box.run(command, **settings)

    def submit(self, ray, **settings):
        words = [
            ray,
            "job",
            "submit",
            f"--address={DASHBOARD}",
            "--",
            "expr",
            "6000",
            "+",
            "543210",
        ]
        done = self.box.run(words, **settings)
        return done.stdout + done.stderr


@pytest.fixture(scope="module")
def newest(tmp_path_factory, tools):
    """The `ray` command of a stock Ray 2.61.0."""
    node = guarded.install(tmp_path_factory.mktemp("newest"), tools, "2.61.0", "default")
    yield node.folder / "bin" / "ray"
    shutil.rmtree(node.folder)


@pytest.fixture(scope="module", params=list(CLUSTERS))
def installed(request, tmp_path_factory, tools):
    node = guarded.install(tmp_path_factory.mktemp("tokens"), tools, request.param, "default,serve")
    node("apply", CLUSTERS[request.param][0])
    yield node
    shutil.rmtree(node.folder)


@pytest.fixture(scope="module")
def closed(installed):
    with Sandbox() as box:
        cluster = Cluster(box, installed, installed.version)
        cluster.token = cluster.follow_recipe(CLUSTERS[cluster.release][1])
        cluster.start()
        cluster.answers = probe(box, installed, "token_requests", *AGENT_PORTS)
        cluster.clients = probe(box, installed, "guard_clients")
        yield cluster


def only_backported(release):
    if release not in BACKPORTED:
        pytest.skip("this release has tokens of its own")


def test_the_head_and_every_agent_want_the_token(closed):
    for case, success in (("read", 200), ("job", 400)):  # 400 is the answer to an empty job
        head = {"none": 401, "wrong": 403, "right": success, "second header": success}
        cookie = 401 if closed.release in BACKPORTED else success  # one that holds the token
        assert closed.answers[f"head {case}"] == {**head, "cookie": cookie}
        assert closed.answers[f"agent {case}"] == [{**head, "cookie": cookie}] * 2


def test_health_probes_need_no_token(closed):
    assert closed.answers["health"] == [200] * 3


def test_jobs_work(closed):
    status, log = closed.clients["job"]
    assert status == "SUCCEEDED"
    assert "words from an upload" in log
    assert "words from an upload" in closed.clients["followed"]
    assert closed.clients["deleted"]


def test_logs_and_the_state_api_work(closed):
    assert "words from an upload" in closed.clients["log"]
    assert ["raylet.out" in names for names in closed.clients["log files"]] == [True, True]
    assert "ServeController" in closed.clients["actors"]
    assert any("env_vars" in each for each in closed.clients["environments"])


def test_serve_deploy_works(closed):
    assert closed.clients["greeting"] == "hello"


def test_every_port_but_metrics_and_the_application_wants_credentials(closed):
    found = {name: set(v) for name, v in probe(closed.box, closed.node, "token_ports").items()}
    found["dashboard"].discard(CERTIFICATE)
    assert found == PORTS


def test_a_stock_newer_client_works(closed, newest):
    only_backported(closed.release)
    assert "549210" in closed.submit(newest)
    assert "Forbidden" in closed.submit(newest, env={"RAY_AUTH_TOKEN": "another"}, code=1)


def test_a_client_with_tokens_off_is_told_what_to_set(closed):
    only_backported(closed.release)
    said = closed.submit(closed.ray, env={"RAY_AUTH_MODE": ""}, code=1)
    assert "401 Client Error: Unauthorized: no token was sent. Set RAY_AUTH_MODE=token" in said


def test_raypatch_cluster_confirms_it(closed):
    # With dashboard-token alone, advisories are left open.
    code = int(CLUSTERS[closed.release][0].startswith("--only"))
    said = closed.audit(f"--address={DASHBOARD}", code=code).stdout
    assert "On 2 nodes: token required, TLS on." in said
    assert "not in force" not in said
    nodes = json.loads(closed.audit("--json", code=code).stdout)["nodes"]
    assert [(node["token"], node["tls"]) for node in nodes] == [("required", True)] * 2
    states = {each["id"]: each["state"] for each in nodes[0]["advisories"]}
    assert states["CVE-2023-48022"] == "open"


def test_logging_in_through_chromium(closed, tmp_path):
    """The screenshots are kept in pytest's temporary folder if this fails."""
    only_backported(closed.release)
    chromium = [needs.program("chromium"), *CHROMIUM_FLAGS]
    found = probe(closed.box, closed.node, "token_login", tmp_path, *chromium)
    assert "sdk-job" not in found["form"] + found["wrong"]
    assert "cat note.txt" in found["jobs"]
    assert "words from an upload" in found["log"]
    (cookie,) = found["cookies"]
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")
    assert closed.token not in found["seen by scripts"]


def test_the_token_is_in_no_log_or_command_line_and_rays_own_calls_have_it(closed):
    assert closed.token not in closed.box.run(["ps", "-eww", "-o", "args"]).stdout
    folder = closed.box.folder
    logs = [*folder.glob("*.log"), *(folder / "ray/session_latest/logs").rglob("*.*")]
    texts = {path.name: path.read_text(errors="replace") for path in logs if path.is_file()}
    assert {"dashboard.log", "runtime_env_agent.log", "raylet.out"} <= texts.keys()
    assert [name for name, text in texts.items() if closed.token in text] == []
    assert [name for name, text in texts.items() if "401, message" in text] == []


def test_with_no_token_or_a_bad_one_ray_does_not_start(installed):
    only_backported(installed.version)
    start = [installed.folder / "bin" / "ray", "start", "--head", "--node-ip-address=127.0.0.1"]
    with Sandbox() as box:
        for token, words in (("", "no token can be read"), ("made-up\ntoken", "not one line")):
            done = box.run(start, env={"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token}, code=1)
            assert words in done.stderr
            assert "made-up" not in done.stdout + done.stderr
        box.run(["pgrep", "raylet|gcs_server"], code=1)


def test_a_containers_worker_gets_the_token_by_name(installed):
    only_backported(installed.version)
    with Sandbox() as box:
        box.env.update(RAY_AUTH_TOKEN="made-up-token", RAY_RAYLET_PID=1)
        command = probe(box, installed, "token_container")
    assert " --env RAY_AUTH_TOKEN --" in command
    assert "made-up-token" not in command


def test_without_the_variable_nothing_changes(installed):
    only_backported(installed.version)
    with Sandbox() as box:
        (box.folder / "token").write_text(box.env["RAY_AUTH_TOKEN"])
        guarded.start(box, installed)
        found = probe(box, installed, "token_requests", AGENT_PORT)
    for case, success in (("read", 200), ("job", 400)):
        assert {*found[f"head {case}"].values(), *found[f"agent {case}"][0].values()} == {success}


def test_audit_finds_the_node_that_ignores_the_variable(tmp_path, tools):
    head, worker = (guarded.install(tmp_path / n, tools, "2.9.3", "default") for n in ("a", "b"))
    head("apply", "--with", "security")
    worker("apply", "--with", "security", "--skip", "dashboard-token")
    with Sandbox() as box:
        box.env["RAY_AUTH_MODE"] = "token"
        (box.folder / "token").write_text(box.env["RAY_AUTH_TOKEN"])
        guarded.start(box, head)
        box.start_worker(worker, "--num-cpus=0")
        probe(box, head, "token_requests", *AGENT_PORTS)  # which waits for the agents
        done = Cluster(box, head, "2.9.3").audit("--json", code=1)
    nodes = sorted(json.loads(done.stdout)["nodes"], key=lambda node: node["ray"]["path"])
    assert [(node["state"], node["token"], node["tls"]) for node in nodes] == [
        ("passed", "required", False),
        ("passed", "not required", False),
    ]
