"""torch-load leaves torch's safe loading on."""

import json
from pathlib import Path

import pytest

from tests.fixes.libraries.environment import install_torch
from tests.fixes.workload.cluster import install, resolve

pytestmark = [pytest.mark.slow, pytest.mark.long]

PROBE = Path(__file__).with_name("torch_probe.py")
RELEASE = "2.31.0"  # In this one, RLlib saves with torch too.


def test_only_layers_and_arrays_are_added_to_what_torch_allows(bare, sandbox, tmp_path):
    wanted = [f"ray[train,rllib]=={RELEASE}", "setuptools", *install_torch(tmp_path / "torch")]
    install(bare, resolve(bare, wanted))
    (bare.site / "torch.pth").write_text(f"{tmp_path / 'torch'}\n")
    bare("apply", "--only", "compat")

    def found(**settings):
        return json.loads(sandbox.run([bare.python, PROBE], env=settings).stdout.splitlines()[-1])

    assert found() == {
        "torch's layers": True,
        "the user's class": "refused",
        "the user's class, allowed": True,
        "another class": "refused",
        "RLlib's arrays": True,
        "RLlib, another class": "refused",
        "RLlib, an array of objects": "refused",
        "torch's list is as it was": True,
    }
    assert "refused" not in found(TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1).values()
