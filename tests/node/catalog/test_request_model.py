"""Any sequence of commands agrees with a small model, and drops only the fixes that it names."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support import toy
from tests.support.node import Node, run
from tests.support.releases import NEWER, OLDER, write_fix

DEFAULT = [("recommended", True)]
GROUPS = ["base", "bugs", "recommended", "security"]
names = st.sampled_from([*GROUPS, *OLDER])
flags = st.tuples(st.lists(names, max_size=2), st.lists(names, max_size=2))
SETTINGS = '[tool.raypatch]\nwith = ["named"]\nskip = ["security"]\n'


def members(name, catalogue):
    groups = {"base", "security", "bugs"} if name == "recommended" else {name}
    return {fix for fix in catalogue if groups & {*catalogue[fix]}} if name in GROUPS else {name}


def steps_of(with_, skip):
    steps = [(name, True) for name in with_] + [(name, False) for name in skip]
    return sorted(steps, key=lambda step: step[0] not in GROUPS)


def words_of(with_, skip):
    return [f"--with={name}" for name in with_] + [f"--skip={name}" for name in skip]


class Machine(RuleBasedStateMachine):
    releases = shared = None

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.node = Node(self.folder / "venv", self.releases[0])
        toy.install(self.node.site)
        self.catalogue, self.has_hook, self.is_patched = OLDER, False, False
        self.request, self.fixes = DEFAULT, {}
        """The fixes that Ray has or that its hook restores, with their groups."""

    def teardown(self):
        shutil.rmtree(self.folder)

    def expect(self, steps, catalogue, *, start=None):
        """With no `start`, the steps amend Ray's request."""
        known = {**({} if start is not None else self.fixes), "mine": [], **catalogue}
        self.request, chosen = (self.request if start is None else start) + steps, set()
        for name, adds in self.request:
            chosen = chosen | members(name, known) if adds else chosen - members(name, known)
        if start is None:
            skipped = {fix for name, adds in steps if not adds for fix in members(name, known)}
            regrouped = {fix for fix in self.fixes if self.fixes[fix] != known[fix]}
            assert self.fixes.keys() - chosen <= skipped | regrouped
        self.fixes, self.is_patched = {fix: known[fix] for fix in chosen}, bool(chosen)
        if not chosen:
            self.request, self.has_hook = DEFAULT, False

    @rule(given=flags, has_folder=st.booleans())
    def amend(self, given, has_folder):
        folder = ["--no-trial", "--patches", self.shared / "fixes"] * has_folder
        self.node("apply", "--no-trial", *words_of(*given), *folder)
        self.expect([("mine", True)] * has_folder + steps_of(*given), self.catalogue)

    @rule(name=st.sampled_from([None, *GROUPS, *OLDER]))
    def replace(self, name):
        self.node("apply", f"--only={name}" if name else "--defaults")
        self.expect([], self.catalogue, start=[(name or "recommended", True)])

    @rule(given=flags)
    def apply_in_a_project(self, given):
        self.node("apply", *words_of(*given), cwd=self.shared / "project")
        start = DEFAULT + steps_of(["named"], ["security"])
        self.expect(steps_of(*given), self.catalogue, start=start)

    @rule(given=flags)
    def apply_a_plain_bundle_of_the_older_release(self, given):
        run([self.node.python, self.shared / "plain.pyz", "apply", "--no-trial", *words_of(*given)])
        self.expect(steps_of(*given), OLDER)

    @rule()
    def apply_a_bundle_with_a_selection(self):
        run([self.node.python, self.shared / "chosen.pyz", "apply"])
        self.expect([], OLDER, start=[*DEFAULT, ("guard", False)])

    @rule()
    def boot(self):
        self.node("exec", "--no-trial", "--", "true")
        if not self.is_patched:
            self.expect([], self.catalogue)

    @rule()
    def install_the_hook(self):
        self.node("hook", "install", "--no-trial")
        self.expect([], self.catalogue)
        self.has_hook = True

    @rule(imports_next=st.booleans())
    def reinstall_ray(self, imports_next):
        toy.reinstall(self.node)
        if not self.has_hook:
            self.request, self.fixes = DEFAULT, {}
        self.is_patched = self.has_hook and imports_next
        if imports_next:
            self.node.eval("import ray")

    @precondition(lambda self: self.catalogue is OLDER)
    @rule()
    def upgrade_raypatch(self):
        self.node.tools, self.catalogue = self.releases[1], NEWER

    @rule()
    def revert(self):
        self.node("revert")
        self.expect([], {}, start=[])

    @invariant()
    def ray_has_those_fixes(self):
        added = {path.stem for path in self.node.ray.glob("*.py")} - {"__init__", "old"}
        assert added == (self.fixes.keys() if self.is_patched else set())
        assert (self.node.site / "raypatch-hook.pth").exists() == self.has_hook


@pytest.mark.slow
@pytest.mark.parametrize("examples", [5, pytest.param(60, marks=pytest.mark.long)])
def test_any_sequence_agrees_with_the_model(node, two_releases, tmp_path, examples):
    node.tools = two_releases[0]
    write_fix(node, tmp_path / "fixes", "mine")
    toy.write(tmp_path, {"project/pyproject.toml": SETTINGS})
    node("bundle", "-o", tmp_path / "plain.pyz")
    node("bundle", "--skip", "guard", "-o", tmp_path / "chosen.pyz")
    Machine.releases, Machine.shared = two_releases, tmp_path
    limits = settings(max_examples=examples, stateful_step_count=20)
    run_state_machine_as_test(Machine, settings=limits)
