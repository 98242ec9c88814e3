"""The shell lines of docs/deployment.md, with stand-ins for `ray`, `pip` and Slurm's commands."""

import os
import re
import shutil

import pytest

from tests.support import docs, needs, real, recipes
from tests.support.node import Node, run
from tests.support.recipes import config, text

# Runs a task for each node, side by side, and fails if one does.
SRUN = """
while [ "${1#-}" != "$1" ]; do shift; done
SLURM_PROCID=0 "$@" & head=$!
SLURM_PROCID=1 "$@"; worker=$?
wait $head && exit $worker
"""


class Machine:
    """Its `ray` notes each call and whether Ray was patched, and fails where FAIL matches."""

    def __init__(self, folder, tools):
        self.home, self.bundle, self.log = folder, folder / "raypatch.pyz", folder / "calls"
        self.node = real.copy_slim(Node(folder / "venv", tools))
        self.node("bundle", "-o", self.bundle)
        (folder / "raypatch").mkdir()
        shutil.copy(self.bundle, folder / "raypatch")
        shutil.copytree(self.node.site, folder / "stock")
        self.worker = self.node.ray / "_private/worker.py"
        ray = (
            f"grep -q raypatch: {self.worker} && state=patched || state=stock\n"
            f'echo "$state $*" >> {self.log}\n'
            'case "$state $*" in $FAIL) exit 1; esac'
        )
        path = docs.activate(self.node, ray=ray, pip="true", srun=SRUN, scontrol="echo n1; echo n2")
        self.env = {**path, "HOME": folder, "RAY_HEAD_IP": "n1", "SKYPILOT_NODE_IPS": "n1\nn2"}
        self.env.update(SLURM_JOB_NODELIST="n[1-2]", SLURM_JOB_NUM_NODES=2, SLURM_CPUS_PER_TASK=8)

    def reinstall(self):
        shutil.rmtree(self.node.site)
        shutil.copytree(self.home / "stock", self.node.site)

    def run(self, command, *, code=0, **env):
        """Gives the calls of `ray`, and what went to stderr."""
        self.log.write_text("")
        if isinstance(command, str):
            script = command.replace("/opt/ray/", f"{self.node.folder}/")
            command = ["bash", "-c", script.replace("/opt/raypatch.pyz", str(self.bundle))]
        done = run(command, env={**self.env, **env}, code=None)
        assert (done.returncode != 0) == (code != 0), done.stderr
        return self.log.read_text().splitlines(), done.stderr

    def check(self, command, **env):
        """What every recipe promises. Gives the calls of a good run."""
        self.worker.write_text("edited = 1\n")
        calls, errors = self.run(command, code=1, **env)
        assert set(calls) <= {"stock stop"}
        assert "edited by hand" in errors
        self.reinstall()
        calls, _ = self.run(command, **env)
        calls = [call for call in calls if call != "stock stop"]
        assert {call.split()[0] for call in calls} == {"patched"}
        # Where two nodes start, either one's failure must count.
        for call in [call for call in calls if " start " in call] or calls[-1:]:
            self.run(command, code=1, FAIL=call, **env)
        return [call.partition(" ")[2] for call in calls]

    def container(self, container, template, *, as_process_1):
        mounted = recipes.mount_config_map(container, template, self.bundle, self.home / "mount")
        as_root = [] if os.geteuid() == 0 else ["-r"]
        unshare = [needs.program("unshare"), *as_root, "-p", "-f", "--mount-proc"]
        return [*(unshare if as_process_1 else []), *recipes.command_line(mounted)]


@pytest.fixture(scope="module")
def running(tmp_path_factory, tools):
    return Machine(tmp_path_factory.mktemp("machine"), tools)


@pytest.fixture
def machine(running):
    running.reinstall()
    return running


pytestmark = pytest.mark.real


def test_dockerfile(machine):
    lines = re.findall(r"(?m)^RUN (.*)", text("Dockerfile", "dockerfile"))
    machine.check(" && ".join([*lines, "ray start --head"]))


def test_cloud_init(machine):
    machine.check("\n".join([*config("cloud-init")["runcmd"], "echo a later line"]))


def test_slurm(machine):
    calls = machine.check(text("Slurm", "bash"))
    assert {call for call in calls if call.startswith("start")} == {
        "start --head --port=6379 --num-cpus=8 --block",
        "start --address=n1:6379 --num-cpus=8 --block",
    }


@pytest.mark.parametrize(("rank", "role"), [(0, "--head"), (1, "--address=n1:6379")])
def test_skypilot(machine, rank, role):
    *_, start = machine.check(config("SkyPilot")["run"], SKYPILOT_NODE_RANK=rank)
    assert {role, "--block", "--dashboard-agent-listen-port=52366"} <= set(start.split())


def one_by_one(commands):
    """The launcher gives each command a shell of its own, and stops at the first that fails."""
    return " && ".join(f"({command})" for command in commands)


def test_the_launcher_patches_a_ray_that_does_not_run_until_then(machine):
    commands = config("Ray cluster launcher")["worker_start_ray_commands"]
    machine.check(one_by_one(commands))
    machine.reinstall()
    calls, _ = machine.run(one_by_one(commands), FAIL="stock *")
    assert calls[1] == "patched stop"


@pytest.mark.parametrize("provider", ["aws", "gcp", "azure"])
def test_the_launcher_keeps_rays_defaults(provider):
    recipe, defaults = config("Ray cluster launcher"), recipes.launcher_defaults(provider)
    assert not [key for key in recipe if key.endswith("setup_commands")]
    for key in ("head_start_ray_commands", "worker_start_ray_commands"):
        ours = recipe[key][-1].replace("python ~/raypatch/raypatch.pyz exec -- ", "")
        assert ours == defaults[key][-1].replace(" --dashboard-host=0.0.0.0", "")


def kuberay_container(name):
    """The container, and the template of its pod."""
    if name == "submitter":
        template = config("A RayJob")["spec"]["submitterPodTemplate"]
        return recipes.submitter_container(template), template
    spec = config("A RayCluster")["spec"]
    template = spec["headGroupSpec"]["template"]
    assert spec["workerGroupSpecs"][0]["template"] == template
    if name == "ray":
        return recipes.ray_container(template), template
    if name == "wait-gcs-ready":
        return recipes.init_container(template), template
    if name == "overwritten":
        template["spec"]["containers"][0].update(config("Your own start command"))
        return recipes.ray_container(template, overwrite=True), template
    options = spec["autoscalerOptions"]
    return recipes.autoscaler_container(options, takes_command=name == "autoscaler"), template


@pytest.mark.parametrize(
    ("name", "as_process_1", "last_call"),
    [
        # Those with `args` must not depend on BASH_ENV, which acts only in process 1.
        ("ray", False, "start --head"),
        ("overwritten", False, "start --head"),
        ("autoscaler", False, "kuberay-autoscaler --cluster-name test"),
        ("autoscaler-before-1.7", True, "kuberay-autoscaler --cluster-name test"),
        ("wait-gcs-ready", True, "health-check"),
        ("submitter", True, "job logs"),
    ],
)
def test_kuberay(machine, name, as_process_1, last_call):
    command = machine.container(*kuberay_container(name), as_process_1=as_process_1)
    assert machine.check(command)[-1].startswith(last_call)


def test_the_largest_built_in_bundle_fits_a_config_map(running, tmp_path):
    running.node("bundle", "--with", "all", "-o", tmp_path / "all.pyz")
    assert (tmp_path / "all.pyz").stat().st_size + len(text("A RayCluster", "bash")) < 2**20


def test_a_pod_makes_its_certificate_from_the_secret(tmp_path):
    openssl, added = needs.program("openssl"), config("Tokens and TLS")
    make_secret = docs.blocks("docs/security.md", "bash", "Close a cluster")[0]
    run(["bash", "-ec", make_secret], env={"HOME": tmp_path})
    (mount,) = added["volumeMounts"]
    env = {each["name"]: each.get("value", "192.0.2.7") for each in added["env"]}
    for name, value in env.items():
        moved = value.replace("/tmp/", f"{tmp_path}/")
        env[name] = moved.replace(mount["mountPath"], f"{tmp_path}/ray-secrets")
    as_root = [] if os.geteuid() == 0 else ["-r"]
    as_process_1 = [needs.program("unshare"), *as_root, "-p", "-f"]
    run([*as_process_1, "bash", "-c", text("Tokens and TLS", "bash")], env=env)
    verify = [openssl, "verify", "-CAfile", env["RAY_TLS_CA_CERT"], "-verify_ip", env["POD_IP"]]
    for name in ("NAME-head-svc", "NAME-head-svc.NAMESPACE.svc.cluster.local"):
        run([*verify, "-verify_hostname", name, env["RAY_TLS_SERVER_CERT"]])


def test_kuberays_own_probes_stay_and_patch_nothing(machine):
    container, template = kuberay_container("ray")
    assert not {"livenessProbe", "readinessProbe"} & set(container)
    probe = {**container, "command": ["bash", "-c"], "args": ["ray status"]}
    calls, _ = machine.run(machine.container(probe, template, as_process_1=False))
    assert calls == ["stock status"]
