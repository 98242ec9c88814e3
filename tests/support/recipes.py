"""The text of docs/deployment.md, and what KubeRay and Ray's launcher make of it."""

import re

import yaml

from tests.support import docs, real

PAGE = "docs/deployment.md"
RAY_START = "ray start --head --block"
AUTOSCALER_START = "ray kuberay-autoscaler --cluster-name test --cluster-namespace default"
BASH = ["/bin/bash", "-c", "--"]


def text(heading, language):
    return docs.blocks(PAGE, language, heading)[0]


def config(heading):
    return yaml.safe_load(text(heading, "yaml"))


def launcher_defaults(provider):
    real.version()
    return yaml.safe_load((real.SITE / f"ray/autoscaler/{provider}/defaults.yaml").read_text())


def ray_container(template, *, overwrite=False):
    """As BuildPod, in the operator's common/pod.go."""
    given = template["spec"]["containers"][0]
    container = _with_env(given, KUBERAY_GEN_RAY_START_CMD=RAY_START)
    own = "".join(f" {word} " for word in given.get("command", []) + given.get("args", []))
    if overwrite or "ray start" in own:
        return container
    generated = f"ulimit -n 65536; {RAY_START}"
    return {**container, "command": BASH, "args": [f"{own} && {generated}" if own else generated]}


def init_container(template):
    """As DefaultWorkerPodTemplate. The real one repeats the check until it passes."""
    worker = template["spec"]["containers"][0]
    copied = {key: worker[key] for key in ("env", "volumeMounts") if key in worker}
    return {**copied, "command": BASH, "args": ["ray health-check --address head:6379"]}


def autoscaler_container(options, *, takes_command):
    """As BuildAutoscalerContainer and mergeAutoscalerOverrides. Commands came with v1.7."""
    keys = ["env", "volumeMounts", *(["command", "args"] if takes_command else [])]
    container = {"command": BASH, "args": [AUTOSCALER_START]}
    container.update({key: options[key] for key in keys if key in options})
    if takes_command:
        return _with_env(container, KUBERAY_GEN_AUTOSCALER_START_CMD=AUTOSCALER_START)
    return container


def submitter_container(template):
    """As configureSubmitterContainer, in rayjob_controller.go, and BuildJobSubmitCommand."""
    given = template["spec"]["containers"][0]
    if given.get("command"):
        return given
    script = (
        "if ! ray job status id >/dev/null 2>&1 ; then ray job submit --no-wait -- true ; fi ; "
        "ray job logs --follow id"
    )
    return {**given, "command": ["/bin/bash", "-ce", "--"], "args": [script]}


def _with_env(container, **variables):
    added = [{"name": name, "value": value} for name, value in variables.items()]
    return {**container, "env": container.get("env", []) + added}


def mount_config_map(container, template, bundle, folder):
    """Put the ConfigMap's files in a folder. Gives the container with its paths leading there."""
    (mount,) = container["volumeMounts"]
    (volume,) = (v for v in template["spec"]["volumes"] if v["name"] == mount["name"])
    inside = re.compile(re.escape(mount["mountPath"]) + "(?=/)")
    keys = {
        "raypatch.pyz": bundle.read_bytes(),
        "patch.sh": inside.sub(str(folder), text("A RayCluster", "bash")).encode(),
    }
    folder.mkdir(exist_ok=True)
    for item in volume["configMap"]["items"]:
        (folder / item["path"]).write_bytes(keys[item["key"]])
    return yaml.safe_load(inside.sub(str(folder), yaml.safe_dump(container)))


def command_line(container):
    variables = [f"{entry['name']}={entry['value']}" for entry in container.get("env", [])]
    return ["env", *variables, *container.get("command", []), *container["args"]]
