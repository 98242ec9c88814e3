"""The docs and the help say what is so, and their commands run."""

import re
import shlex

import pytest

import raypatch
from raypatch.__main__ import main
from tests.docs import tables
from tests.support import docs, needs, real
from tests.support.node import run

PAGES = [
    needs.ROOT / "README.md",
    *sorted((needs.ROOT / "docs").rglob("*.md")),
    needs.ROOT / "CHANGELOG.md",
]
REFERENCE = (needs.ROOT / "docs/reference.md").read_text(encoding="utf-8")


def help_of(command, capfd):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--help"])
    return capfd.readouterr().out


def test_each_command_has_an_example_and_each_flag_is_in_the_reference(capfd):
    commands = re.findall(r"(?m)^  ([a-z]+) ", help_of("", capfd).partition("\noption")[0])
    assert {"apply", "capture", "cluster"} < set(commands)
    for command in commands:
        options, _, examples = help_of(command, capfd).rpartition("\nexample")
        actions = re.findall(r"(?m)^    ([a-z]+) ", options.partition("ACTION\n")[2])
        commands += [f"{command} {action}" for action in actions]
        flags = set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", options)) - {"--help"}
        assert f"`{command}" in REFERENCE
        assert {flag for flag in flags if flag not in REFERENCE} == set()
        (example, *_) = re.findall(rf"raypatch {command}[^)\n]*", examples)
        assert set(re.findall(r" (--[a-z-]+)", example.partition(" -- ")[0])) <= flags
    assert "cluster verify" in commands


def test_the_public_api_is_what_the_reference_names():
    section = REFERENCE.partition("## Python API")[2].partition("\n## ")[0]
    assert set(re.findall(r"raypatch\.(\w+)", section)) == set(raypatch.__all__)
    for kind in (raypatch.Status, raypatch.Result, raypatch.Diagnosis, raypatch.Audit):
        assert all(f"`{name}`" in REFERENCE for name in kind._fields)


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            text = (page.parent / target if target else page).read_text("utf-8")
            headings = [
                re.sub(r"[^\w -]", "", h).lower() for h in re.findall(r"(?m)^#+ (.*)", text)
            ]
            assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", tables.PAGES, ids=lambda page: page.name)
def test_the_generated_tables_are_up_to_date(page):
    assert page.read_text("utf-8") == tables.up_to_date(page), "run: python -m tests.docs.tables"


@pytest.mark.slow
def test_the_readme_shows_real_output(whole, sandbox):
    whole("apply")
    (session,) = docs.blocks("README.md", "console")
    for step in session.split("$ raypatch ")[1:]:
        words, *shown = step.splitlines()
        pattern = "".join("(.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in shown)
        said = sandbox.run(whole.command(*shlex.split(words)), code=None).stdout
        assert re.fullmatch(pattern, said), said


@pytest.mark.slow
def test_a_newcomers_day(slim, tmp_path):
    """Patch, write a fix, and ship, by the docs' own lines."""
    env = docs.activate(slim)
    env.update(PIP_NO_INDEX=1, PIP_FIND_LINKS=real.wheel().parent)
    run(["pip", "install", "--force-reinstall", "ray==2.9.3"], env=env)
    (everyday,) = docs.blocks("README.md", "sh", "Other everyday jobs")
    scripts = [
        "raypatch apply",
        everyday.replace("verify", "verify || :").replace("--check", "--check || [ $? = 1 ]"),
        docs.blocks("docs/fixes.md", "sh")[0],
        *docs.blocks("docs/deployment.md", "sh", "The bundle"),
        *docs.blocks("docs/deployment.md", "sh", "The import hook"),
        *docs.blocks("docs/deployment.md", "sh", "A patched wheel"),
        *(f"python -c {shlex.quote(code)}" for code in docs.blocks("docs/reference.md", "python")),
        *docs.blocks("docs/authoring.md", "sh", "Write or amend a fix"),
        *docs.blocks("docs/authoring.md", "sh", "Edit a diff by hand"),
        "raypatch apply --patches fixes",
    ]
    env["XDG_CACHE_HOME"] = tmp_path / "cache"
    for script in scripts:
        run(["bash", "-ec", script], cwd=tmp_path, env={**env, "PYTHONPATH": slim.tools})
    status = slim.json("status", code=0)
    assert "more-open-logs" in status["fixes"]
    (leave,) = docs.blocks("docs/troubleshooting.md", "sh", "Uninstalling")
    run(["bash", "-ec", leave], env=env)
    assert slim.state() == "stock"
    assert not list(slim.site.glob("*raypatch*"))
