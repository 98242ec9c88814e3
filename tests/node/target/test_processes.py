"""The Kubernetes probe of the docs, run from the bundle against a real Ray."""

import json

import pytest

from tests.support import real, recipes

pytestmark = [pytest.mark.slow, pytest.mark.long]


@pytest.mark.parametrize("route", ["exec", "hook"])
def test_it_passes_until_ray_is_changed_under_its_processes(whole, sandbox, tmp_path, route):
    bundle = tmp_path / "raypatch.pyz"
    whole("bundle", "-o", bundle)
    template = recipes.config("A RayCluster")["spec"]["headGroupSpec"]["template"]
    _python, _bundle, *words = template["spec"]["containers"][0]["startupProbe"]["exec"]["command"]
    probe = [whole.python, bundle, *words]
    if route == "hook":
        whole("hook", "install", "--strict")
        real.reinstall(whole)
    sandbox.run(probe, code=1)
    prefix = [whole.python, bundle, "exec", "--"] if route == "exec" else []
    sandbox.start_head(whole, "--num-cpus=1", prefix=prefix)
    sandbox.run(probe)
    whole("apply", "--skip", "progress-bars")
    sandbox.run([whole.python, bundle, "status"])
    stale = json.loads(sandbox.run([*probe, "--json"], code=1).stdout)["restart_needed"]
    assert int(sandbox.run(["pgrep", "-x", "raylet"]).stdout) in stale
