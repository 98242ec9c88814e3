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


def test_the_settings_replace_the_request_and_flags_amend_them(node, project, tmp_path):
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
    assert selected(env={"RAYPATCH_PATCHES": tmp_path / "other"}) == ["early", "mine", "shape"]
    assert selected("--only", "mine", "--patches", tmp_path / "other") == ["mine"]
    toy.write(project, {"pyproject.toml": '[project]\nname = "raypatch"\n'})
    assert selected() == ["early", "shape"]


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


def test_any_toml_that_has_the_table_is_used(node, project):
    inline = 'tool = { ruff = {}, raypatch = { patches = "../../fixes", only = "late" } }\n'
    toml_1_1 = '[tool.uv.sources]\nraypatch = {\n  path = "x",\n}\n' + TABLE.replace(
        '"fixes"', '"../../fixes"'
    )
    for text, selected in ((inline, ["late"]), (toml_1_1, ["early", "shape"])):
        toy.write(project, {"pyproject.toml": "\n" * 100_000 + text})
        assert node.json("apply", cwd=project, code=0)["selected"] == selected


@pytest.mark.parametrize(
    "name",
    [
        "tools.raypatch",
        "raypatch",
        "tool.ray-patch",
        "tool.uv.raypatch",
        "Tool.RayPatch",
        '"tool.raypatch"',
    ],
)
def test_a_near_miss_is_an_error_that_names_the_file(node, project, name):
    toy.write(project, {"pyproject.toml": TABLE.replace("tool.raypatch", name)})
    assert f"{project}/pyproject.toml cannot be used" in node.refuses("apply", cwd=project, code=2)


def test_broken_toml_matters_only_if_it_names_raypatch(node, project, own):
    toy.write(project, {"pyproject.toml": "[tool.raypatch\n"})
    node.refuses("apply", *own, cwd=project, code=2)
    toy.write(project, {"pyproject.toml": "[tool.ruff\n"})
    node("apply", *own, cwd=project)


def test_an_unreadable_file_is_an_error(node, project, tmp_path):
    (tmp_path / "pyproject.toml").chmod(0)
    os.chown(tmp_path / "pyproject.toml", *((1234, 1234) if os.geteuid() == 0 else (-1, -1)))
    without_roots_powers = [needs.program("unshare"), "-U"] if os.geteuid() == 0 else []
    said = run([*without_roots_powers, *node.command("apply")], cwd=project, code=6).stderr
    assert f"{tmp_path}/pyproject.toml cannot be used: Permission denied" in said


def test_a_nested_project_gets_the_settings_above_it_within_its_repository(node, project, tmp_path):
    toy.write(project, {"pyproject.toml": '[project]\nname = "member"\n'})
    (tmp_path / "a/.git").mkdir()
    node.refuses("apply", cwd=project, code=3)
    (tmp_path / "a/.git").rename(tmp_path / ".git")
    script = "import raypatch; print(*raypatch.apply().fixes)"
    assert node.eval(script, cwd=project, env={"PYTHONPATH": node.tools}) == "early shape"
