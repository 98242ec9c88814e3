"""Any sequence of events agrees with a simple model, and no edit is ever lost."""

import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import raypatch
from tests.support import toy
from tests.support.faults import KILLED, run_with_fault
from tests.support.toy import WORKER

PATHS = sorted({path for files in toy.FIXES.values() for path in files})
selections = st.frozensets(st.sampled_from(sorted(toy.FIXES)))


def contents_with(names):
    files = {path: toy.FILES.get(path) for path in PATHS}
    for name in names:
        files.update(toy.FIXES[name])
    if {"early", "late"} <= names:
        files[WORKER] = toy.changed(WORKER, 33, toy.FIXES["early"])
    return files


def touched_by(names):
    return {path for name in names for path in toy.FIXES[name]}


class Machine(RuleBasedStateMachine):
    folder = None

    def __init__(self):
        super().__init__()
        self.temporary = tempfile.TemporaryDirectory()
        self.site = Path(self.temporary.name)
        sys.path.insert(0, str(self.site))
        self.saved, self.edit_count = set(), 0
        self.reinstall()

    def teardown(self):
        sys.path.remove(str(self.site))
        self.temporary.cleanup()

    def on_disk(self):
        files = {path: self.site / "ray" / path for path in PATHS}
        return {path: file.read_text() if file.exists() else None for path, file in files.items()}

    def words(self, names):
        only = ["--only", ",".join(names)]
        return (
            ["apply", "--no-trial", "--no-builtin", "--patches", self.folder, *only]
            if names
            else ["revert"]
        )

    @rule()
    def reinstall(self):
        toy.uninstall(self.site)
        toy.write(self.site / "ray", {path: None for path, text in self.on_disk().items() if text})
        toy.install(self.site)
        # `applied` is None while a crash leaves it open. Backups may have outlived the uninstall.
        self.applied, self.edits = frozenset(), {}
        self.possible = [contents_with(frozenset())]

    @rule(names=selections, engine=st.sampled_from(["system", "library"]), force=st.booleans())
    def change(self, names, engine, force):
        before = self.on_disk()
        try:
            if names:
                raypatch.apply(
                    patches=self.folder,
                    no_builtin=True,
                    only=names,
                    engine=engine,
                    force=force,
                    no_trial=True,
                )
            else:
                raypatch.revert(force=force)
        except raypatch.ModifiedError:
            assert self.on_disk() == before
            assert self.edits.keys() & self.refused_if_edited(names, force)
            return
        replaced = {path for path, text in self.edits.items() if self.on_disk()[path] != text}
        assert force or not replaced
        assert not touched_by(names) & (self.edits.keys() - replaced)
        self.saved.update(self.edits.pop(path) for path in replaced)
        self.applied, self.possible = names, [contents_with(names)]
        assert not list(self.site.rglob(".raypatch-tmp.*"))

    def refused_if_edited(self, names, force):
        if self.applied is None:
            return set(PATHS)
        # With nothing applied or asked for, the built-in fixes' files are looked at.
        concerned = touched_by(names | self.applied) or {WORKER}
        # force needs a backup, which only a patched file has, or else no stock file at all.
        return (concerned - touched_by(self.applied)) & toy.FILES.keys() if force else concerned

    @rule(names=selections, point=st.integers(0, 130), force=st.booleans())
    def crash(self, names, point, force):
        code = run_with_fault([*self.words(names), *["--force"] * force], point, "SIGKILL")
        replaced = {path for path, text in self.edits.items() if self.on_disk()[path] != text}
        assert force or not replaced
        self.saved.update(self.edits.pop(path) for path in replaced)
        if code == KILLED:
            self.applied, self.possible = None, [*self.possible, contents_with(names)]
        elif code != 4:
            self.applied, self.possible = names, [contents_with(names)]

    @rule(path=st.sampled_from(PATHS))
    def edit_by_hand(self, path):
        self.edit_count += 1
        self.edits[path] = f"edit = {self.edit_count}\n"
        toy.write(self.site / "ray", {path: self.edits[path]})

    @invariant()
    def files_are_as_modelled(self):
        for path, text in self.on_disk().items():
            expected = (
                [self.edits[path]] if path in self.edits else [c[path] for c in self.possible]
            )
            assert text in expected

    @invariant()
    def replaced_edits_are_saved(self):
        files = (self.site / "raypatch-saved").rglob("*")
        assert self.saved <= {file.read_text() for file in files if file.is_file()}

    @invariant()
    def status_tells_the_truth(self):
        status = raypatch.status()
        if self.applied:
            edited = self.edits.keys() & touched_by(self.applied)
            assert status.state == ("modified" if edited else "patched")
        if status.state == "patched":
            names = frozenset(status.fixes)
            assert self.applied in (names, None)
            assert all(self.on_disk()[p] == contents_with(names)[p] for p in touched_by(names))


@pytest.mark.slow
@pytest.mark.usefixtures("both_engines")
def test_any_sequence_agrees_with_the_model(toy_set):
    Machine.folder = toy_set
    run_state_machine_as_test(Machine, settings=settings(max_examples=25, stateful_step_count=20))
