"""`[tool.raypatch]` in a project's pyproject.toml."""

import os

import pytest

import raypatch
from tests.support import needs, toy
from tests.support.node import run
from tests.support.savings import SAVINGS

TABLE = '[tool.raypatch]\npatches = "fixes"\nno-builtin = true\nskip = ["late"]\n'


@pytest.fixture
def project(fixes, tmp_path):
    """A folder deep in a project."""
    toy.write(
        tmp_path, {"pyproject.toml": SAVINGS["bom"](SAVINGS["crlf"](TABLE.encode())), "a/b/c": ""}
    )
    return tmp_path / "a/b"


def test_the_settings_are_a_given_selection_and_flags_go_first(node, project, tmp_path):
    def selected(*flags, **settings):
        return node.json("apply", *flags, cwd=project, code=0, **settings)["selected"]

    assert f"{tmp_path}/pyproject.toml" in node("apply", cwd=project).stderr
    assert node.json("status", cwd=project, code=0)["config"] == f"{tmp_path}/pyproject.toml"
    assert selected() == ["early", "shape"]
    assert selected("--with", "late") == ["early", "late", "shape"]
    assert selected("--only", "late") == ["late"]
    node("status", cwd=project, code=1)
    assert node("status", "--no-config", cwd=project).stderr == ""
    toy.author(node, tmp_path / "other", "mine", {"notes.txt": "x\n"})
    assert selected("--skip", "all", env={"RAYPATCH_PATCHES": tmp_path / "other"}) == []
    assert selected("--only", "mine", "--patches", tmp_path / "other") == ["mine"]
    toy.write(project, {"pyproject.toml": '[project]\nname = "raypatch"\n'})
    assert selected() == ["mine"]


def test_authoring_and_the_api_use_them_and_a_bundle_does_not(node, project, tmp_path, monkeypatch):
    node("import", "-", "--name", "more", input=toy.diff("notes.txt", "x\n"), cwd=project)
    monkeypatch.chdir(project)
    assert raypatch.apply(python=node.folder).fixes == ("early", "more", "shape")
    assert raypatch.status(python=node.folder, no_config=True).has_selection is None
    node("bundle", "--only", "late", "-o", tmp_path / "bundle", cwd=project)
    toy.write(tmp_path, {"pyproject.toml": "[tool.raypatch]\nbroken"})
    assert (
        "fixes     late\n" in run([node.python, tmp_path / "bundle", "apply"], cwd=project).stdout
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (TABLE + "whith = []\n", "no key 'whith'"),
        ("tool.raypatch.with = 1\n", "a list of texts"),
        ("[tool]\nraypatch = {no-builtin = 'yes'}\n", "true or false"),
        (TABLE + "only =\n", "line 5"),
    ],
)
def test_bad_settings_are_a_usage_error(node, project, text, said):
    toy.write(project, {"pyproject.toml": text})
    assert said in node.refuses("apply", cwd=project, code=2)


def test_a_strangers_file_is_refused(node, project, tmp_path):
    needs.root()
    os.chown(tmp_path / "pyproject.toml", 1234, 1234)
    assert "uid 1234" in node.refuses("apply", cwd=project, code=6)
    os.chown(node.ray, 1234, 1234)
    node("apply", "--no-trial", cwd=project)
