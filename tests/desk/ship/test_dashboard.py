"""The dashboard route against stand-in servers: what it sends, and how it fails."""

import base64
import json
import random
import signal
import socket
import subprocess
import sys
import time

import pytest

from raypatch.__main__ import main
from raypatch.desk.ship.cluster.dashboard import ANSWER_LIMIT
from raypatch.errors import UsageError
from raypatch.node.cluster import job_log
from raypatch.node.cluster.job_log import outcome_lines, progress_line
from raypatch.node.cluster.rollout import ClusterResult, Order, carry_out
from tests.support import needs
from tests.support.front import certificate_command, serving
from tests.support.node import run
from tests.support.sandbox import wait_for
from tests.support.simulated import SimulatedDriver

TOKEN = "s3cret-token"
FAILURE = f"Traceback\nOSError: no room for {TOKEN}\nRunning entrypoint for job 1: sh"
PATCHED = {"state": "patched", "ray": {"version": "2.9.3", "path": "/ray"}, "fingerprint": "f"}


def log_of(count):
    driver = SimulatedDriver(count, lambda *_: {**PATCHED, "changed_at": random.random()})
    return outcome_lines(carry_out(driver, Order("status", 1)))


class JobsApi:
    """Ray's Jobs API, for a job that has this status and log."""

    def __init__(self, status="SUCCEEDED", log=None, message=""):
        self.status, self.message, self.exists = status, message, False
        self.log = "".join(log_of(1)) if log is None else log

    def __call__(self, request):
        method, path = request.command, request.path[request.path.index("/api/") :]
        if path == "/api/version":
            return request.answer({"ray_version": "2.9.3"})
        if path.startswith("/api/packages/"):
            return request.answer(status=404 if method == "GET" else 200)
        if path == "/api/jobs/":
            self.exists = True
            return request.answer(json.loads(request.body))
        if not self.exists or (method == "DELETE" and self.status in ("PENDING", "RUNNING")):
            return request.answer(status=500 if self.exists else 404)
        self.exists = method != "DELETE"
        self.status = "STOPPED" if path.endswith("/stop") else self.status
        return request.answer(
            {"status": self.status, "message": self.message, "logs": self.log, "stopped": True}
        )


@pytest.fixture
def ask(monkeypatch, tmp_path, capfd):
    """Runs `cluster` in this process, since there are many cases. Gives all that it printed."""
    for name in ("AUTH_MODE", "AUTH_TOKEN_PATH", "JOB_HEADERS", "ADDRESS", "API_SERVER_ADDRESS"):
        monkeypatch.delenv(f"RAY_{name}", raising=False)

    def command(address, *words, code=6, action="status", **env):
        with monkeypatch.context() as patch:
            for name, value in {"HOME": tmp_path, "RAY_AUTH_TOKEN": TOKEN, **env}.items():
                patch.setenv(name, str(value))
            found = main(["cluster", action, *(["--address", address] if address else []), *words])
        said = "".join(capfd.readouterr())
        assert found == code, said
        assert "s3cret" not in said
        assert "defect in raypatch" not in said
        return said

    return command


def trickle(request):
    request.wfile.write(b"HTTP/1.0 200 OK\r\nX-Slow: ")
    while True:
        request.wfile.write(b"x")
        time.sleep(0.05)


def endless(request):
    request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    while True:
        request.wfile.write(b" " * (ANSWER_LIMIT // 64))


@pytest.mark.parametrize(
    ("respond", "expected"),
    [
        (lambda r: r.answer(b"<html><title>Grafana</title>"), "not a Ray dashboard"),
        (lambda r: r.answer({"version": "1"}), "not a Ray dashboard"),
        (lambda r: r.answer(b"[" * 100_000), "not a Ray dashboard"),
        (lambda r: r.answer(status=404), "not a Ray dashboard"),
        (lambda r: r.wfile.write(f"SSH-2.0 {TOKEN}\r\n".encode()), "does not speak HTTP"),
        (endless, "is over 64 MiB"),
        (lambda r: None, "is down"),
        (lambda r: r.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 9\r\n\r\n{"), "cut off"),
        (lambda r: r.answer(b"<title>Bad Gateway</title>", 502), "page (HTTP 502: Bad Gateway)"),
        (lambda r: r.answer(r.headers["Authorization"].encode(), 500), "error page"),
        (lambda r: r.answer(status=403), "refuses the token in RAY_AUTH_TOKEN"),
    ],
)
def test_a_bad_answer_is_named(ask, respond, expected):
    with serving(respond) as server:
        said = ask(server.url, "-v")
    assert expected in said.splitlines()[-2]
    assert server.url in said.splitlines()[-2]


def test_a_dashboard_that_is_down_or_trickles(ask):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "is down" in ask(f"http://127.0.0.1:{closed.getsockname()[1]}")
    with serving(trickle) as server:
        said = ask(server.url, "--timeout", "0.5", "--json")
    assert "too slow" in json.loads(said.splitlines()[0])["error"]["message"]


def test_nothing_goes_to_a_proxy_or_after_a_redirect(ask):
    with serving(JobsApi()) as other:
        proxies = {f"{kind}_proxy": other.url for kind in ("http", "https", "all")}
        with serving(JobsApi()) as server:
            ask(server.url, code=0, no_proxy="", **proxies)
        with serving(lambda r: r.answer(status=307, Location=f"{other.url}/?t={TOKEN}")) as server:
            assert f"redirects to {other.url}/ " in ask(server.url)
    assert other.requests == []


def test_tls_is_verified(ask, tmp_path):
    certificate = tmp_path / "certificate.pem"
    run(certificate_command(needs.program("openssl"), certificate))
    with serving(JobsApi(), certificate) as server:
        assert "SSL_CERT_FILE" in ask(server.url)
        another_name = server.url.replace("127.0.0.1", "localhost")
        assert "fails verification" in ask(another_name, SSL_CERT_FILE=certificate)
        assert server.requests == []
        ask(server.url, code=0, SSL_CERT_FILE=certificate)
    with serving(JobsApi()) as server:
        assert "does not speak TLS" in ask(server.url.replace("http", "https"))


def test_the_token_is_taken_as_rays_client_takes_it(ask, tmp_path):
    (tmp_path / "named").write_text("s3cret-named\n")
    with serving(lambda request: request.answer(status=401)) as server:

        def sent(address=server.url, **env):
            ask(address, **env)
            return server.requests[-1].headers

        assert "wants a token" in ask(server.url, RAY_AUTH_TOKEN="")
        (tmp_path / ".ray").mkdir()
        (tmp_path / ".ray/auth_token").write_text("s3cret-home\n")
        named = {"RAY_AUTH_TOKEN_PATH": tmp_path / "named"}
        assert sent(**named)["Authorization"] == f"Bearer {TOKEN}"
        assert sent(**named, RAY_AUTH_TOKEN="")["Authorization"] == "Bearer s3cret-named"
        assert sent(RAY_AUTH_TOKEN="")["Authorization"] == "Bearer s3cret-home"
        assert "Authorization" not in sent(RAY_AUTH_MODE="disabled")
        own = sent(RAY_JOB_HEADERS='{"authorization": "Own s3cret"}')
        assert own.get_all("Authorization") == ["Own s3cret"]
        both = sent(server.url.replace("//", "//me:s3cret%2F@"))
        assert both["Authorization"] == "Basic " + base64.b64encode(b"me:s3cret/").decode()
        assert both["X-Ray-Authorization"] == f"Bearer {TOKEN}"

        del server.requests[:]
        assert "RAY_AUTH_TOKEN" in ask(server.url, RAY_AUTH_TOKEN="s3cret\nX: y")
        missing = tmp_path / "missing"
        assert str(missing) in ask(server.url, RAY_AUTH_TOKEN="", RAY_AUTH_TOKEN_PATH=missing)
        for headers in ("s3cret", '["s3cret"]', '{"A": "s3cret\\r\\nB: c"}', '{"s3cret": 1}'):
            assert "RAY_JOB_HEADERS" in ask(server.url, code=2, RAY_JOB_HEADERS=headers)
        assert server.requests == []


def test_a_proxy_that_passes_its_password_on_is_named(ask):
    def respond(request):
        """As Ray, which reads the second header only if the first is missing."""
        given = request.headers["Authorization"] or request.headers["X-Ray-Authorization"]
        request.answer(status=500 if given == f"Bearer {TOKEN}" else 403)

    with serving(respond) as server:
        cure = 'proxy_set_header Authorization "";'
        assert cure in ask(server.url.replace("//", "//me:s3cret@"))
        assert cure not in ask(server.url, RAY_AUTH_TOKEN="s3cret-other")


def test_which_address_is_used(ask):
    with serving(lambda request: request.answer(status=404)) as server:
        env = {"RAY_ADDRESS": f"{server.url}/c/#/overview"}
        ask(None, **env)
        env["RAY_API_SERVER_ADDRESS"] = f"{server.url}/b/"
        ask(None, **env)
        ask(f"{server.url}/a", **env)
        assert [request.path for request in server.requests] == [
            f"/{prefix}/api/version" for prefix in "cba"
        ]
    assert "--address http://127.0.0.1:8265\n" in ask("ray://127.0.0.1:10001", code=2)
    for bad in ("local", "ftp://127.0.0.1", "me:s3cret@127.0.0.1:1", "http://", "http://[::1"):
        assert "--address" in ask(bad, code=2)
    for bad in ("127.0.0.1:s3cret", "127.0.0.1:1/s3cret@127.0.0.1", "127.0.0.1:1/?s3cret"):
        assert "--address" in ask(f"http://{bad}", code=2)


def test_thousands_of_nodes_in_a_log_that_others_write_to(ask):
    lines = log_of(5000)
    assert sum(map(len, lines)) < 500_000
    noise = ["a warning with no end of line", progress_line("Asking", 1, 2), "raypatch-outcome\n"]
    api = JobsApi(log="".join(line + random.choice(noise) for line in lines))
    with serving(api) as server:
        assert ask(server.url, code=0).startswith("5,000 nodes: patched")
        assert not api.exists
        api.log = "".join(lines[1:])
        assert "with no outcome" in ask(server.url)
        api.log = "".join([*lines[:-1], lines[-1].partition("/")[0] + f"/{len(lines)} AAAA;"])
        assert "damaged" in ask(server.url)


def test_long_replies_that_are_alike_stand_once_in_the_log(ask, monkeypatch):
    draw = random.Random(0)
    # Together they are longer than zlib's window.
    caveats = {f"fix-{n}": f"{draw.getrandbits(800):0200x}" for n in range(300)}

    def reply_for(number, _):
        return {**PATCHED, "caveats": caveats, "hook": [True, 1, 1.0][number % 3]}

    outcome = carry_out(SimulatedDriver(200, reply_for), Order("status", 1))
    log = "".join(outcome_lines(outcome))
    assert len(log) < 2 * len(json.dumps(caveats))
    assert json.dumps(job_log.outcome_in(log).reports) == json.dumps(outcome.reports)
    with serving(JobsApi(log=log)) as server:
        assert ask(server.url, code=0).startswith("200 nodes: patched")
        monkeypatch.setattr(job_log, "OUTCOME_LIMIT", 100 * len(json.dumps(caveats)))
        assert "too large" in ask(server.url)


@pytest.mark.parametrize(
    ("api", "expected"),
    [
        (JobsApi("FAILED", "", FAILURE), "OSError: no room"),
        (JobsApi("PENDING", ""), "did not start within 2 s"),
        (JobsApi("RUNNING", progress_line("Trying", 0, 1)), "silent for 2 s"),
    ],
)
def test_a_job_that_gives_no_outcome_is_removed(ask, api, expected):
    with serving(api) as server:
        said = ask(server.url, "--timeout", "2", action="apply")
    assert expected in said
    assert "may have been changed" in said
    assert not api.exists


def test_a_proxy_that_fails_now_and_then(ask):
    api, failing = JobsApi(), {"/logs"}

    def respond(request):
        ending = "/" + request.path.rpartition("/")[2]
        if ending in failing:
            failing.remove(ending)
            return request.answer(status=503)
        return request.answer(status=405) if request.command == "DELETE" else api(request)

    with serving(respond) as server:
        said = ask(server.url, code=0)
    assert not failing
    assert "1 node: patched" in said
    assert "may be left on the cluster" in said


def test_a_job_is_removed_even_if_the_answer_to_its_submission_is_lost(ask):
    api = JobsApi("RUNNING", "")

    def respond(request):
        if request.path == "/api/jobs/":
            api.exists = True
        else:
            api(request)

    with serving(respond) as server:
        assert "is down" in ask(server.url)
    assert (api.status, api.exists) == ("STOPPED", False)


def test_a_job_that_ray_lists_again_is_deleted_again(ask):
    api, deletions = JobsApi(), []

    def respond(request):
        if request.path == "/api/version":
            request.answer({"ray_version": "2.61.0"})
        elif request.command == "DELETE" and not deletions:
            deletions.append(request.path)
            request.answer({"deleted": True})
        else:
            api(request)

    with serving(respond) as server:
        ask(server.url, "--timeout", "3", code=0)
    assert deletions
    assert not api.exists


def test_the_error_of_a_job_that_reached_no_node(ask):
    log = "".join(outcome_lines(ClusterResult([], UsageError("No such node.", "Look."))))
    with serving(JobsApi(log=log)) as server:
        assert ask(server.url, code=2) == "raypatch: No such node.\n  Look.\n"


@pytest.mark.every_python
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_and_deletes_the_job(tools, tmp_path, number):
    api = JobsApi("RUNNING", "")
    with serving(api) as server:
        caller = subprocess.Popen(
            [sys.executable, "-S", "-m", "raypatch", "cluster", "apply", "--address", server.url],
            env={"PYTHONPATH": str(tools), "HOME": str(tmp_path)},
            cwd=tmp_path,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        wait_for(lambda: any(r.path.endswith("/logs") for r in server.requests), "the job")
        caller.send_signal(number)
        assert caller.wait() in (128 + number, -number)
    assert (api.status, api.exists) == ("STOPPED", False)
