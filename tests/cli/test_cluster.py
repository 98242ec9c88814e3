"""cluster, on a real cluster of three nodes, each with a venv of its own."""

import json
import shutil
import signal
import subprocess

import pytest

from tests.support import docs, front, needs, real, toy
from tests.support.node import Node, run
from tests.support.releases import write_fix
from tests.support.sandbox import ADDRESS, QUIET_RAY, Sandbox, wait_for

pytestmark = [pytest.mark.real, pytest.mark.slow]
WORKER = "_private/worker.py"
DASHBOARD = "http://127.0.0.1:8265"
NO_TOKENS = {"RAY_AUTH_MODE": "disabled"}
REQUEST = """
import http.client, json, os, sys
method, path, headers = sys.argv[1:]
headers = {"Authorization": "Bearer " + os.environ["RAY_AUTH_TOKEN"], **json.loads(headers)}
dashboard = http.client.HTTPConnection("127.0.0.1", 8265)
dashboard.request(method, path, headers={"User-Agent": "test", **headers})
response = dashboard.getresponse()
print(json.dumps([response.status, response.read().decode()]))
"""


class Rig:
    def __init__(self, box, nodes, caller=None):
        """A `caller` goes through the dashboard. Without one, the command runs on the head."""
        self.box, self.nodes = box, nodes
        self.head, self.caller = nodes[0], caller

    def command(self, *words):
        if self.caller:
            return ["env", f"RAY_ADDRESS={DASHBOARD}", *self.caller.command("cluster", *words)]
        return self.head.command("cluster", *words)

    def __call__(self, *words, code=0, **settings):
        done = self.box.run(self.command(*words), code=code, **settings)
        assert QUIET_RAY["RAY_AUTH_TOKEN"] not in done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def reports(self, *words, **settings):
        """In the order of the venvs."""
        nodes = json.loads(self(*words, "--json", **settings).stdout)["nodes"]
        return sorted(nodes, key=lambda node: node["ray"]["path"] or "~")

    def states(self):
        return [node.state() for node in self.nodes]

    def request(self, method, path, **headers):
        words = [self.head.python, "-Sc", REQUEST, method, path, json.dumps(headers)]
        return json.loads(self.box.run(words).stdout)

    def jobs(self):
        jobs = json.loads(self.request("GET", "/api/jobs/")[1])
        return [job for job in jobs if job["type"] == "SUBMISSION"]

    def add_victim(self):
        """A further node on the last venv. Gives its id, and what signals its raylet.

        It must not be the node with the last id, which has the trial. Nor may it be the one that
        drivers attach to, which Ray picks as it likes among nodes with one IP address.
        """
        script = (
            "import json, ray; ray.init('auto'); ids = sorted(n['NodeID'] for n in ray.nodes());"
            "print(json.dumps([ray.get_runtime_context().get_node_id(), ids]))"
        )
        known = {report["node_id"] for report in self.reports("status", code=None)}
        parents = {}
        while True:
            parent = self.box.start_worker(self.nodes[-1], "--num-cpus=1")
            own, ids = json.loads(self.box.run([self.head.python, "-c", script]).stdout)
            (new,) = set(ids) - known - parents.keys()
            parents[new] = parent
            for victim in parents.keys() - {own, ids[-1]}:
                raylet = self.box.run(["pgrep", "-P", parents[victim], "-x", "raylet"]).stdout
                return victim, lambda name, pid=raylet: self.box.run(["kill", f"-{name}", int(pid)])


@pytest.fixture(scope="module")
def running(tmp_path_factory, tools):
    folder = tmp_path_factory.mktemp("cluster")
    nodes = [real.copy_whole(Node(folder / f"node{n}", tools)) for n in range(3)]
    for node in nodes:
        node("apply", "--with", "security")
    wrong = folder / "wrong"  # the jobs' PATH starts with a Python that is not the raylet's
    wrong.mkdir()
    for name in ("python", "python3"):
        (wrong / name).symlink_to("/bin/false")
    prefix = ["env", f"PATH={wrong}:/usr/bin:/bin", "RAY_raylet_start_wait_time_s=120"]
    with Sandbox() as box:
        # Or the GCS would notice a stopped node before our own time-out does.
        config = json.dumps({"health_check_failure_threshold": 1000})
        box.start_head(
            nodes[0], "--num-cpus=0", f"--system-config={config}", dashboard=True, prefix=prefix
        )
        for node in nodes[1:]:
            box.start_worker(node, "--num-cpus=1")
        yield Rig(box, nodes)
    shutil.rmtree(folder)


@pytest.fixture
def cluster(running):
    for node in running.nodes:
        node("revert", "--force")
    return running


@pytest.fixture(scope="module")
def laptop(tmp_path_factory, tools):
    """It has no Ray, and its Python is not the cluster's."""
    return Node(tmp_path_factory.mktemp("laptop"), tools, needs.python("3.8"))


@pytest.fixture
def remote(running, laptop):
    return Rig(running.box, running.nodes, laptop)


def test_in_force_on_every_node_through_the_dashboard(remote, tmp_path):
    """First, while the cluster's processes still run what is on disk."""
    assert remote.request("DELETE", "/api/jobs/none", Origin="http://page")[0] in (403, 405)
    assert remote("status", "--live", "--with", "security").stdout.startswith("3 nodes: patched")
    said = remote("audit", code=int(not real.at_least(2, 61))).stdout
    assert said.startswith("3 nodes: passed")
    token = "required" if real.at_least(2, 61) else "not required"
    assert f"On 3 nodes: token {token}, TLS off." in said

    certificate = tmp_path / "certificate.pem"
    run(front.certificate_command(needs.program("openssl"), certificate))
    log, _ = remote.box.start([remote.head.python, front.__file__, certificate, 8443, "/ray/a"])
    wait_for(lambda: log.exists() and "listening" in log.read_text(), "the proxy")
    fewer = ["--skip", "ssh-control-persist"]
    env = {"SSL_CERT_FILE": certificate, "RAY_JOB_HEADERS": '{"X-Team": "platform"}'}
    reports = remote.reports("apply", *fewer, "--address=https://127.0.0.1:8443/ray/a/", env=env)
    assert [report["ray"]["path"] for report in reports] == [str(n.ray) for n in remote.nodes]
    assert all(report["changed"] for report in reports)
    assert "passed" in [report["trial"] for report in reports]
    assert {report["fingerprint"] for report in reports} == {
        node.json("status", *fewer, code=0)["fingerprint"] for node in remote.nodes
    }
    said = remote("status", "--live", *fewer, code=1).stdout
    assert said.startswith("3 nodes: patched")
    assert "old code on 3 nodes" in said
    assert remote.jobs() == []


def test_verify_and_audit_name_the_odd_node(cluster):
    cluster.nodes[0]("apply")
    toy.write(cluster.nodes[1].ray, {"stray.py": ""})
    reports = cluster.reports("verify", code=4)
    toy.write(cluster.nodes[1].ray, {"stray.py": None})
    assert [r["files"] for r in reports] == [[], [{"path": "stray.py", "state": "extra"}], []]
    advisories = cluster.nodes[1].json("audit")["advisories"]
    unclosed = [each["id"] for each in advisories if each["fix"] and each["state"] == "open"]
    if real.version() == "2.9.3":
        assert {"CVE-2025-62593", "CVE-2025-1979"} <= set(unclosed)
    said = cluster("audit", "--allow", "CVE-2023-48022", code=1).stdout
    assert said.startswith("2 nodes: failed")
    assert {said.count(f"open {name},") for name in unclosed} == {1}


@pytest.mark.long
def test_both_routes_say_the_same(cluster, remote):
    cluster.nodes[1]("apply")
    with open(cluster.nodes[1].ray / WORKER, "a") as stream:
        stream.write("# mine\n")
    for words, code in (
        (["status", "-v"], 1),
        (["verify"], 4),
        (["audit"], 1),
        (["apply"], 4),
        (["revert", "--check", "--force"], 1),
        (["status", "--node", "nonsense"], 2),
    ):
        here, there = (rig(*words, code=code) for rig in (cluster, remote))
        assert (here.stdout, here.stderr) == (there.stdout, there.stderr)
    assert f"ray/{WORKER} is modified" in remote("verify", code=4).stdout
    remote("revert", "--force")
    assert remote("verify").stdout == f"3 nodes: intact, Ray {real.version()}\n"


def test_a_wrong_or_missing_token_is_named(running, remote):
    if not real.at_least(2, 61):
        pytest.skip("only the latest releases turn tokens on by default")
    for rig in (running, remote):
        for env in ({"RAY_AUTH_TOKEN": "wrong-token"}, {"RAY_AUTH_TOKEN": ""}, NO_TOKENS):
            said = rig("status", env=env, code=6).stderr
            assert "token" in said.splitlines()[0]
            assert "RAY_AUTH_TOKEN" in said.splitlines()[1]
            assert "wrong-token" not in said


def test_under_uv_run_the_nodes_own_ray_is_patched(cluster, tmp_path):
    if not real.at_least(2, 47):
        pytest.skip("earlier releases do not look for `uv run`")
    uv = [needs.program("uv"), "run", "--offline", "--no-project", "--python", cluster.head.python]
    cluster.box.run([*uv, *cluster.command("apply")], cwd=tmp_path)
    assert cluster.states() == ["patched"] * 3


@pytest.mark.long
def test_a_task_that_gets_another_ray_than_the_raylets_changes_nothing(cluster):
    head, other = cluster.nodes[:2]
    divert = (
        f"import os, sys; 'RAY_RAYLET_PID' in os.environ and sys.path.insert(0, '{other.site}')"
    )
    toy.write(head.site, {"divert.pth": divert + "\n"})
    try:
        said = cluster("apply", code=3).stderr
    finally:
        toy.write(head.site, {"divert.pth": None})
    assert f"import the Ray in {other.ray}, but its raylet is {head.ray}/" in said
    assert cluster.states() == ["stock"] * 3


def test_drift_is_found_mended_and_confirmed(cluster, tmp_path):
    """The head's request is not the default one, and has a fix whose folder is gone."""
    write_fix(cluster.head, tmp_path / "fixes", "mine")
    for node in cluster.nodes[:2]:
        flags = ["--no-trial", "--only", "base,mine", "--patches", tmp_path / "fixes"]
        fingerprint = node.json("apply", *flags, code=0)["fingerprint"]
    shutil.rmtree(tmp_path / "fixes")
    odd = cluster.reports("status", code=1)[2]
    assert odd["state"] == "stock"
    assert {"node_id", "address", "hostname"} < odd.keys() >= cluster.head.json("status").keys()
    said = cluster("status", code=1).stdout.splitlines()
    assert said[0].startswith("2 nodes: patched")
    assert said[1].startswith("1 node: stock")
    assert said[2].startswith(f"  {odd['node_id'][:12]} (127.0.0.1")
    assert "1 node: stock" in cluster("apply", "--check", code=1).stdout
    assert cluster.states() == ["patched", "patched", "stock"]
    assert [report["changed"] for report in cluster.reports("apply")] == [False, False, True]
    reports = cluster.reports("status", "--address", ADDRESS, env={"RAY_ADDRESS": "127.0.0.1:1"})
    assert {report["fingerprint"] for report in reports} == {fingerprint}
    monitors = cluster.box.run(["pgrep", "-f", r"_private/log_monitor\.py"]).stdout.split()
    stale = [set(map(str, report["restart_needed"])) for report in reports]
    assert [len(pids.intersection(monitors)) for pids in stale] == [1, 1, 1]
    said = cluster("apply").stdout
    assert "old code on 3 nodes" in said
    assert "join later" in said
    cluster("status", "--skip", "progress-bars", code=1)
    said = cluster("revert").stdout
    assert said.startswith("3 nodes: no fixes")
    assert "stock" not in said
    assert cluster.states() == ["stock"] * 3


@pytest.mark.long
def test_one_hand_edited_node_blocks_all_changes(cluster):
    cluster.nodes[2]("apply", "--only", "progress-bars")
    with open(cluster.nodes[2].ray / WORKER, "a") as stream:
        stream.write("# mine\n")
    edited = cluster.reports("status", code=1)[2]["node_id"]
    for action in (["apply", "--defaults"], ["revert"]):
        said = cluster(*action, code=4).stderr
        assert edited[:12] in said
        assert f"ray/{WORKER}" in said
    assert cluster.states() == ["stock", "stock", "modified"]
    assert len(cluster.reports("apply", "--force", "--node", edited[:8])) == 1
    assert cluster.states() == ["stock", "stock", "patched"]
    cluster("apply")
    assert cluster.states() == ["patched"] * 3
    cluster("status", "--node", "nonsense", code=2)


@pytest.mark.parametrize(
    ("path", "module"),
    [
        ("__init__.py", "ray"),
        pytest.param(
            "dashboard/modules/job/cli.py", "ray.dashboard.modules.job.cli", marks=pytest.mark.long
        ),
    ],
)
def test_a_fix_that_breaks_an_import_stops_at_the_first_node(cluster, tmp_path, path, module):
    broken = (cluster.head.ray / path).read_text() + "import no_such_module\n"
    toy.author(cluster.head, tmp_path / "fixes", "broken", {path: broken}, "--force")
    cluster("apply", "--only", "progress-bars")
    before = [node.snapshot(bytecode=False) for node in cluster.nodes]
    assert (
        f"`import {module}` fails"
        in cluster("apply", "--patches", tmp_path / "fixes", code=5).stderr
    )
    assert [node.snapshot(bytecode=False) for node in cluster.nodes] == before


@pytest.mark.long
def test_an_old_backport_of_a_standard_module_does_not_blind_the_trial(cluster, tmp_path):
    path = "dashboard/modules/job/cli.py"
    broken = (cluster.head.ray / path).read_text() + "import no_such_module\n"
    toy.author(cluster.head, tmp_path / "fixes", "broken", {path: broken}, "--force")
    for node in cluster.nodes:
        toy.write(node.site, {"dataclasses.py": "raise TypeError\n"})
    said = cluster("apply", "--patches", tmp_path / "fixes", code=5).stderr
    for node in cluster.nodes:
        toy.write(node.site, {"dataclasses.py": None})
    assert "no_such_module" in said
    assert cluster.states() == ["stock"] * 3


@pytest.mark.long
def test_the_trial_requires_ray_to_import_even_if_it_did_not_before(cluster):
    # Only the trial's processes have this setting, so Ray's workers still start.
    block = "import os, sys; os.getenv('RAY_ENABLE_AUTO_CONNECT') == '0' and "
    for node in cluster.nodes:
        toy.write(node.site, {"block.pth": block + "sys.modules.update(msgpack=None)\n"})
    try:
        said = cluster("apply", code=5).stderr
    finally:
        for node in cluster.nodes:
            toy.write(node.site, {"block.pth": None})
    assert "`import ray` fails" in said
    assert cluster.states() == ["stock"] * 3


def gated_fix(cluster, folder, then=""):
    """A fix whose trial waits, so that a test can act midway. Gives its two signal files."""
    began, go = folder / "began", folder / "go"
    path = "dashboard/modules/job/cli.py"
    wait = f"open('{began}', 'w').close()\nwhile not os.path.exists('{go}'): time.sleep(0.05)\n"
    go.touch()  # `commit` has a trial too
    toy.author(
        cluster.head,
        folder / "fixes",
        "gated",
        {path: (cluster.head.ray / path).read_text() + wait + then},
        "--force",
    )
    toy.write(folder, {"began": None, "go": None})
    return began, go


def start_apply(cluster, folder, *words):
    command = cluster.box.command(cluster.command("apply", "--patches", folder / "fixes", *words))
    return subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize("route", ["remote", pytest.param("running", marks=pytest.mark.long)])
def test_ctrl_c_during_a_trial_leaves_every_node_whole(cluster, request, route, tmp_path):
    began, go = gated_fix(cluster, tmp_path, then="raise SystemExit\n")
    with start_apply(request.getfixturevalue(route), tmp_path) as driver:
        wait_for(began.exists, "the trial")
        pid = cluster.box.run(["pgrep", "-f", "[-]m raypatch cluster"]).stdout
        cluster.box.run(["kill", "-INT", int(pid)])
        assert "interrupted" in driver.communicate()[1]
    assert driver.returncode == 130
    assert cluster.jobs() == []
    wait_for(
        lambda: cluster.box.run(["pgrep", "-f", "^ray::on_node"], code=None).returncode,
        "the task to end",
    )
    go.touch()
    wait_for(
        lambda: cluster.box.run(["pgrep", "-f", " serve -$"], code=None).returncode, "its verdict"
    )
    assert cluster.states() == ["stock"] * 3


@pytest.mark.long
def test_a_full_node_a_hook_and_a_runtime_env(cluster, tmp_path):
    hog = "import ray, time; ray.init('auto'); A = ray.remote(num_cpus=1)(type('A', (), {})); "
    hog += "a = [A.remote() for _ in 'ab']; ray.get([x.__ray_ready__.remote() for x in a]); "
    log, pid = cluster.box.start(
        [cluster.head.python, "-uc", hog + "print('full'); time.sleep(999)"]
    )
    wait_for(lambda: log.exists() and "full" in log.read_text(), "the nodes to fill")
    toy.write(tmp_path, {"ray/__init__.py": "raise SystemExit('the wrong Ray')\n"})
    job = json.dumps({"runtime_env": {"env_vars": {"PYTHONPATH": str(tmp_path)}}, "metadata": {}})
    reports = cluster.reports("apply", env={"RAY_JOB_CONFIG_JSON_ENV_VAR": job}, cwd=tmp_path)
    assert [report["ray"]["path"] for report in reports] == [
        str(node.ray) for node in cluster.nodes
    ]
    cluster.nodes[1]("hook", "install")
    cluster("revert")
    cluster.box.run(["kill", pid])
    cluster.nodes[1]("hook", "status", code=1)


@pytest.mark.long
def test_the_commands_in_the_docs(cluster, laptop):
    on_a_node, anywhere = docs.blocks("docs/deployment.md", "sh", "Two ways in")
    for script, caller in ((on_a_node, cluster.head), (anywhere, laptop)):
        said = cluster.box.run(["bash", "-ec", script], env=docs.activate(caller)).stdout
        assert "3 nodes: patched" in said


@pytest.mark.long
def test_a_ray_of_another_version(cluster, whole):
    for path in (whole.ray / "_version.py", whole.ray / "__init__.py"):
        if path.exists():
            path.write_text(path.read_text().replace(f'"{real.version()}"', '"2.0.1"'))
    said = cluster("status", "--python", whole.folder, code=3).stderr
    assert "2.0.1" in said
    assert real.version() in said


@pytest.mark.long
def test_nodes_that_share_an_install_hang_or_die(cluster, tmp_path):
    """Last, since the cluster does not get over it."""
    extra, signal_it = cluster.add_victim()
    reports = cluster.reports("apply")
    assert [report["changed"] for report in reports].count(True) == 3
    ids = [report["node_id"] for report in reports]
    signal_it("STOP")
    reports = cluster.reports("revert", "--timeout", "12", code=6)
    all_but_one = {**dict.fromkeys(ids, "patched"), extra: "unreachable"}
    assert {report["node_id"]: report["state"] for report in reports} == all_but_one
    cluster("revert", "--timeout", "12", "--skip-unreachable")
    assert cluster.states() == ["stock"] * 3
    signal_it("CONT")

    # It dies after the check, while another node has the trial.
    began, go = gated_fix(cluster, tmp_path)
    with start_apply(cluster, tmp_path, "--json", "--timeout", "15") as driver:
        wait_for(began.exists, "the trial")
        signal_it("KILL")
        go.touch()
        output, errors = driver.communicate()
    assert driver.returncode == 6
    assert extra[:12] in errors
    states = {report["node_id"]: report["state"] for report in json.loads(output)["nodes"]}
    assert states == all_but_one
    assert cluster.states() == ["patched"] * 3


DRAIN = """
import sys, time, ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy as On
ray.init("auto")
(node,) = [n["NodeID"] for n in ray.nodes() if "leaving" in n["Resources"]]
actor = ray.remote(num_cpus=1)(type("Busy", (), {})).options(scheduling_strategy=On(node, False))
busy = actor.remote()  # an idle node would be gone at once
ray.get(busy.__ray_ready__.remote())
gcs, preemption = ray._private.worker.global_worker.gcs_client, 2
try:
    gcs.drain_node(node, preemption, "test", 2**62)
except TypeError:  # before deadlines
    gcs.drain_node(node, preemption, "test")
while not ray._private.state.state.get_draining_nodes():
    time.sleep(0.1)
print("draining", node, flush=True)
time.sleep(999)
"""


@pytest.mark.long
def test_a_draining_node_is_named_and_left_out(whole, sandbox, tmp_path, tools):
    leaving = real.copy_whole(Node(tmp_path / "leaving", tools))
    sandbox.start_head(whole, "--num-cpus=0")
    sandbox.start_worker(leaving, "--num-cpus=1", '--resources={"leaving": 1}')
    log, _ = sandbox.start([whole.python, "-c", DRAIN])
    wait_for(lambda: log.exists() and "\ndraining " in "\n" + log.read_text(), "the drain")
    cluster, node_id = Rig(sandbox, [whole, leaving]), log.read_text().split()[-1]
    assert f"1 node: draining, and left out\n  {node_id[:12]}" in cluster("apply").stdout
    assert cluster.states() == ["patched", "stock"]


@pytest.mark.long
def test_the_death_of_the_drivers_own_node_is_not_blamed_on_the_others(whole, sandbox, tmp_path):
    sandbox.start_head(whole, "--num-cpus=0")
    cluster = Rig(sandbox, [whole])
    began, _ = gated_fix(cluster, tmp_path)
    with start_apply(cluster, tmp_path, "--json", "--skip-unreachable", "--timeout=30") as driver:
        wait_for(began.exists, "the trial")
        sandbox.run(["kill", "-KILL", int(sandbox.run(["pgrep", "-x", "raylet"]).stdout)])
        output, errors = driver.communicate()
    (node,) = json.loads(output)["nodes"]
    assert (driver.returncode, node["state"]) == (6, "unknown")
    assert f"went through node {node['node_id'][:12]}" in errors


@pytest.mark.parametrize(
    "address", [None, "127.0.0.1:1", pytest.param("127.0.0.1:7777", marks=pytest.mark.long)]
)
def test_no_cluster(bare, sandbox, address):
    real.link_dependencies(bare)
    (bare.site / "ray").symlink_to(real.SITE / "ray")  # imported, never patched
    silent = "import socket, time; s = socket.create_server(('127.0.0.1', 7777)); time.sleep(99)"
    sandbox.start([bare.python, "-c", silent])
    command = bare.command("cluster", "status", "--timeout", "5")
    said = sandbox.run(command, env={"RAY_ADDRESS": address or ""}, code=6).stderr
    assert len(said.splitlines()) == 2
    assert "--address" in said
    sandbox.run(["pgrep", "raylet|gcs_server"], code=1)
