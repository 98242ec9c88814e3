"""The recipes in docs/deployment.md: each patches a node before Ray starts, or stops it."""

import json
import re

import pytest
import yaml

from tests.support import docs, needs, real
from tests.support.node import run

PAGE = "docs/deployment.md"


def config(heading):
    return yaml.safe_load(docs.blocks(PAGE, "yaml", heading)[0])


def launcher():
    """Set-up and start commands run one by one, and the first failure fails the node."""
    recipe = config("Ray cluster launcher")
    assert recipe["file_mounts"]
    return "set -e\n" + "\n".join(recipe["setup_commands"] + recipe["worker_start_ray_commands"])


def kuberay():
    """This is how the operator joins a container's command to the one that it generates."""
    spec = config("KubeRay")["spec"]
    template = spec["headGroupSpec"]["template"]
    assert spec["workerGroupSpecs"][0]["template"] == template
    (container,) = template["spec"]["containers"]
    return " ".join(container["args"]) + " && ulimit -n 1024; ray start"


def skypilot():
    """`run` is skipped when `setup` fails, which is when its last command does."""
    task = config("SkyPilot")
    return f"(\n{task['setup']}) || exit\n{task['run']}"


def slurm():
    return docs.blocks(PAGE, "bash", "Slurm")[0]


def cloud_init():
    """It joins the lines into one script, which goes on after a failure."""
    return "\n".join(config("cloud-init")["runcmd"])


def dockerfile():
    (text,) = docs.blocks(PAGE, "dockerfile", "Dockerfile")
    return "\n".join(["set -e", *re.findall(r"(?m)^RUN (.*)", text), "ray start"])


@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize("recipe", [launcher, kuberay, skypilot, slurm, cloud_init, dockerfile])
def test_the_shell_lines(slim, tmp_path, recipe, fails):
    started = tmp_path / "started"
    slim("bundle", "-o", tmp_path / "raypatch.pyz")
    if fails:
        (slim.ray / "_private/worker.py").write_text("edited = 1\n")
    env = docs.activate(
        slim,
        ray=f'[ "$1" != start ] || raypatch status --json >> {started}',
        pip="true",
        srun='while [ "${1#-}" != "$1" ]; do shift; done; exec "$@"',
        scontrol="echo head; echo worker",
    )
    script = re.sub(r"(~|/[\w/]+)/raypatch\.pyz", f"{tmp_path}/raypatch.pyz", recipe())
    script = script.replace("/opt/ray/bin/", f"{slim.folder}/bin/")
    env.update(SLURM_JOB_NUM_NODES=2, SLURM_JOB_NODELIST="x", RAY_HEAD_IP="head")
    done = run(["bash", "-c", script], env=env, cwd=tmp_path, code=None)
    assert (done.returncode != 0, started.exists()) == (fails, not fails), done.stderr
    if fails:
        assert "edited by hand" in done.stderr
    else:
        assert {json.loads(line)["state"] for line in started.read_text().splitlines()} == {
            "patched"
        }


@pytest.mark.slow
def test_ray_up_ends_with_a_patched_node(whole, tmp_path, sandbox):
    needs.program("rsync")
    key, _ = sandbox.start_sshd(uid=0)
    # The launcher is the Ray beside the tests, and the node is a throwaway copy.
    whole("bundle", "-o", sandbox.folder / "local" / "raypatch.pyz")
    (sandbox.folder / ".bash_profile").write_text(f"export PATH={whole.folder}/bin:$PATH\n")
    (sandbox.folder / ".bashrc").touch()
    recipe = config("Ray cluster launcher")
    local_only = (
        " --node-ip-address=127.0.0.1 --include-dashboard=false --object-store-memory=100000000"
    )
    recipe["head_start_ray_commands"][-1] += local_only
    recipe.update(
        cluster_name=sandbox.folder.name.replace("_", ""),
        provider={"type": "local", "head_ip": "127.0.0.1", "worker_ips": []},
        auth={"ssh_user": "node", "ssh_private_key": str(key)},
    )
    (tmp_path / "cluster.yaml").write_text(yaml.safe_dump(recipe))
    up = [
        real.SITE.parents[2] / "bin/ray",
        "up",
        "-y",
        "--disable-usage-stats",
        "--no-config-cache",
    ]
    sandbox.run([*up, tmp_path / "cluster.yaml"], cwd=sandbox.folder / "local")
    (node,) = json.loads(sandbox.run(whole.command("cluster", "status", "--json")).stdout)["nodes"]
    assert (node["state"], node["ray"]["path"], node["restart_needed"]) == (
        "patched",
        str(whole.ray),
        [],
    )
