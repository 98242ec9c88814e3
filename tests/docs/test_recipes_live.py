"""docs/deployment.md on real Ray, with as much of each system as runs in a sandbox."""

import json
import re
import shutil
import sys

import pytest
import yaml

from tests.support import docs, needs, real, recipes
from tests.support.node import run
from tests.support.recipes import config, text
from tests.support.sandbox import ADDRESS, confine_ray_command, wait_for

pytestmark = [pytest.mark.recipes, pytest.mark.slow]

SKYPILOT = "skypilot==0.14.1"
CLOUD_INIT_NEEDS = ["configobj", "jinja2", "jsonpatch", "jsonschema", "pyyaml", "requests"]
SKYPILOT_SCRIPTS = """
import json, sys, sky
from sky.skylet.log_lib import make_task_bash_script as script
task = sky.Task.from_yaml(sys.argv[1])
print(json.dumps([task.num_nodes, task.file_mounts, script(task.setup), script(task.run)]))
"""
AWS_SET_UP = """
import json, sys
from ray.autoscaler._private.util import prepare_config
print(json.dumps(prepare_config({**json.load(sys.stdin), "provider": {"type": "aws"}})))
"""
HOLD_THE_AGENTS_PORT = """
import signal, socket
held = socket.create_server(("127.0.0.1", 52365))
print("listening", flush=True)
signal.pause()
"""


@pytest.fixture
def host(whole, sandbox):
    """A machine with a stock Ray on PATH, and the bundle in the home folder."""
    confine_ray_command(whole)
    whole("bundle", "-o", sandbox.folder / "raypatch.pyz")
    sandbox.env.update(docs.activate(whole, pip="true"))
    return whole


def environment_with(folder, *requirements):
    """Gives its Python. These packages do not go with Ray's pins."""
    uv = needs.program("uv")
    run([uv, "venv", "-q", "--python", sys.executable, folder])
    run([uv, "pip", "install", "-q", "--python", folder, *requirements], timeout=900)
    return folder / "bin" / "python"


def check_patched_nodes(sandbox, host, count):
    status = host.command("cluster", "status", "--json", "--address", ADDRESS)
    nodes = json.loads(sandbox.run(status).stdout)["nodes"]
    assert len(nodes) == count
    for node in nodes:
        assert (node["state"], node["restart_needed"]) == ("patched", [])
        assert node["ray"]["path"] == str(host.ray)


def start(sandbox, words, **env):
    """Gives the log, and a function that waits for the exit code."""
    log, _ = sandbox.start(["sh", "-c", '"$@"; echo "\nexit code $?"', "-", *words], env)

    def exit_code():
        wait_for(lambda: "\nexit code " in log.read_text(), f"the end of {words}", 300)
        return int(log.read_text().partition("\nexit code ")[2].split()[0])

    return log, exit_code


def wait_until_started(log):
    wait_for(lambda: re.search("block forever|\nexit code ", log.read_text()), "Ray to start", 400)
    assert "\nexit code " not in log.read_text(), log.read_text()


def raylets(sandbox, first_port):
    """The head's worker ports begin at 21000, and the worker's at 21500."""
    pattern = f"raylet/raylet .*--min_worker_port={first_port}"
    return sandbox.run([needs.program("pgrep"), "-f", pattern], code=None).stdout.split()


def test_slurm(host, sandbox):
    sandbox.start_slurm()
    job, output = sandbox.folder / "job.sh", sandbox.folder / "output"
    job.write_text(text("Slurm", "bash"))
    sbatch = ["sbatch", "--wait", "--nodes=1", "--ntasks-per-node=2", "--cpus-per-task=1"]
    sbatch += [f"--output={output}", job]

    worker = host.ray / "_private/worker.py"
    stock = worker.read_bytes()
    worker.write_bytes(stock + b"edited = 1\n")
    assert sandbox.run(sbatch, code=None).returncode != 0
    assert "edited by hand" in output.read_text()
    assert not (sandbox.folder / "ray").exists()

    worker.write_bytes(stock)
    _, exit_code = start(sandbox, sbatch)
    wait_for(lambda: output.read_text().count("block forever") == 2, "both nodes", 400)
    check_patched_nodes(sandbox, host, 2)
    sandbox.run(["kill", "-KILL", *raylets(sandbox, 21500)])
    assert exit_code() != 0
    wait_for(lambda: not raylets(sandbox, 21000), "the head to end with the job")


def test_skypilot(host, sandbox, tmp_path):
    python = environment_with(tmp_path / "skypilot", SKYPILOT)
    (sandbox.folder / "task.yaml").write_text(text("SkyPilot", "yaml"))
    quiet = {"SKYPILOT_DISABLE_USAGE_COLLECTION": 1, "AWS_EC2_METADATA_DISABLED": "true"}
    parsed = sandbox.run([python, "-c", SKYPILOT_SCRIPTS, "task.yaml"], env=quiet).stdout
    count, mounts, setup, script = json.loads(parsed.splitlines()[-1])
    assert list(mounts) == ["~/raypatch.pyz"]

    (sandbox.folder / "sky_workdir").mkdir()
    log, _ = sandbox.start([host.python, "-c", HOLD_THE_AGENTS_PORT])
    wait_for(lambda: log.exists() and "listening" in log.read_text(), "the port to be taken")
    sandbox.run(["bash", "-c", setup])
    assert host.state() == "patched"
    addresses = "127.0.0.1\n127.0.0.2"
    # The worker goes first, so that it has to wait for the head.
    (worker_log, worker), (head_log, head) = (
        start(sandbox, ["bash", "-c", script], SKYPILOT_NODE_RANK=n, SKYPILOT_NODE_IPS=addresses)
        for n in (1, 0)
    )
    wait_until_started(head_log)
    wait_until_started(worker_log)
    check_patched_nodes(sandbox, host, count)
    submit = ["ray", "job", "submit", "--address=http://127.0.0.1:8265", "--", "expr 6000 + 42"]
    assert "\n6042\n" in sandbox.run(submit).stdout
    for port, exit_code in ((21500, worker), (21000, head)):
        sandbox.run(["kill", "-KILL", *raylets(sandbox, port)])
        assert exit_code() != 0


def test_kuberays_head_and_its_probe(host, sandbox):
    template = config("A RayCluster")["spec"]["headGroupSpec"]["template"]
    bundle, mount = sandbox.folder / "raypatch.pyz", sandbox.folder / "mount"
    container = recipes.mount_config_map(recipes.ray_container(template), template, bundle, mount)
    probe = container["startupProbe"]["exec"]["command"]
    sandbox.run(probe, code=1)
    log, exit_code = start(sandbox, recipes.command_line(container))
    wait_until_started(log)
    sandbox.run(probe)
    host("revert")
    host("apply")
    sandbox.run(probe, code=1)
    sandbox.run(["kill", "-KILL", *raylets(sandbox, 21000)])
    assert exit_code() != 0


def test_ray_up_with_rays_default_set_up(host, sandbox, tmp_path):
    needs.program("rsync")
    # The node has no Ray until the default set-up asks pip for one.
    parts = [host.ray, host.info, host.folder / "bin" / "ray"]
    for number, part in enumerate(parts):
        part.rename(tmp_path / f"part{number}")
    install = "; ".join(f"mv {tmp_path}/part{n} {part}" for n, part in enumerate(parts))
    path = docs.activate(host, pip=f'case "$*" in *"ray[default]"*) {install}; esac')["PATH"]
    (sandbox.folder / ".bash_profile").write_text(f"export PATH={path}\n")
    (sandbox.folder / ".bashrc").touch()
    desk = sandbox.folder / "desk"
    (desk / "raypatch").mkdir(parents=True)
    shutil.move(sandbox.folder / "raypatch.pyz", desk / "raypatch")

    recipe = {**config("Ray cluster launcher"), "max_workers": 0}
    merged = sandbox.run([sys.executable, "-c", AWS_SET_UP], input=json.dumps(recipe)).stdout
    key, _ = sandbox.start_sshd(uid=0)
    recipe.update(
        setup_commands=[],  # Ray has put them in front of the head's
        head_setup_commands=json.loads(merged)["head_setup_commands"],
        cluster_name=sandbox.folder.name.replace("_", ""),
        provider={"type": "local", "head_ip": "127.0.0.1", "worker_ips": []},
        auth={"ssh_user": "node", "ssh_private_key": str(key)},
    )
    (desk / "cluster.yaml").write_text(yaml.safe_dump(recipe))
    ray = real.SITE.parents[2] / "bin/ray"
    up = [ray, "up", "-y", "--disable-usage-stats", "--no-config-cache", "cluster.yaml"]
    sandbox.run(up, cwd=desk, timeout=600)
    check_patched_nodes(sandbox, host, 1)

    with open(host.ray / "_private/worker.py", "a") as stream:
        stream.write("edited = 1\n")
    failed = sandbox.run(up, cwd=desk, timeout=600, code=1)
    assert "edited by hand" in failed.stdout + failed.stderr
    assert not raylets(sandbox, 21000)


def test_cloud_inits_schema_check(sandbox, tmp_path):
    # It is only unpacked, since an installed cloud-init would run at the machine's next boot.
    run([needs.program("apt-get"), "download", "cloud-init"], cwd=tmp_path)
    run([needs.program("dpkg-deb"), "-x", *tmp_path.glob("cloud-init_*.deb"), tmp_path / "deb"])
    python = environment_with(tmp_path / "venv", *CLOUD_INIT_NEEDS)
    env = {"PYTHONPATH": tmp_path / "deb/usr/lib/python3/dist-packages"}
    data = sandbox.folder / "user-data"
    check = [python, "-m", "cloudinit.config.schema", "--config-file", data]
    data.write_text(text("cloud-init", "yaml"))
    assert "Valid" in sandbox.run(check, env=env).stdout
    data.write_text(text("cloud-init", "yaml").replace(" || ", ": "))
    assert "runcmd" in sandbox.run(check, env=env, code=1).stderr
