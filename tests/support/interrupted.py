"""One change to a node, and what must hold wherever it is interrupted."""

import itertools
import os
import re
import shutil
import signal

import raypatch
from raypatch.__main__ import main
from tests.support.faults import NOT_REACHED, fault_at, run_with_fault

TEMPORARY = ".raypatch-tmp."
BOOKKEEPING = re.compile(r"RECORD$|raypatch(-removed)?\.json$|\.raypatch-tmp\.")


class Interrupted:
    def __init__(self, node, first, second, scenario, keep):
        self.node, self._keep = node, keep
        self.stock, self.is_whole = node.snapshot(), raypatch.verify().intact
        self.words = {"first apply": first, "new selection": second, "revert": ["revert"]}[scenario]
        if scenario != "first apply":
            self.call(first)
        self.before = node.snapshot()
        shutil.copytree(node.site, keep)
        self.call(self.words)
        self.after = node.snapshot()
        self._recovered = [self.before, self.after]  # from these two, any run is an ordinary one

    def call(self, words):
        assert main([*map(str, words), "-q"]) == 0

    def reset(self):
        shutil.rmtree(self.node.site)
        shutil.copytree(self._keep, self.node.site)

    def every_point(self, fault):
        for point in itertools.count():
            self.reset()
            code = run_with_fault(self.words, point, fault)
            if code == NOT_REACHED:
                return point
            now = self.node.snapshot()
            self.check(fault, fault_at(point, fault), code, now)
            self.recover(now)
        return None

    def check(self, fault, cause, code, now):
        tidy = {name: facts for name, facts in now.items() if TEMPORARY not in name}
        if fault == "SIGKILL":
            assert code == -signal.SIGKILL
        elif fault == "a signal":
            assert code == (130 if cause == "SIGINT" else -getattr(signal, cause))
            assert now in (self.before, self.after)
        elif code == 0:  # it had another way, such as the other engine
            assert now == self.after
        else:
            assert code == 6
            # One failure is undone, unless it came after the commit point.
            assert fault.endswith("from then on") or now == self.before or tidy == self.after
        self.check_files(now)

    def check_files(self, now):
        tidy = {name: facts for name, facts in now.items() if TEMPORARY not in name}
        for name in self.before.keys() | self.after.keys() | tidy.keys():
            allowed = [self.before.get(name), self.after.get(name)] + [None] * name.endswith(".pyc")
            assert BOOKKEEPING.search(name) or now.get(name) in allowed, name
        self.check_status(tidy)
        self.check_uninstall(now)

    def check_uninstall(self, now):
        """An uninstaller would leave no file in Ray's package or its .dist-info."""
        for record in self.node.site.glob("ray-*.dist-info/RECORD"):
            listed = {os.path.normpath(row.split(",")[0]) for row in record.read_text().split()}
            for name, (content, *_) in now.items():
                if name.startswith("ray") and content != "folder" and not name.endswith(".pyc"):
                    assert name in listed

    def check_status(self, now):
        status = raypatch.status()
        assert raypatch.verify().intact or not self.is_whole
        for file in status.files:
            name = f"ray/{file.path}"
            assert (file.state == "stock") == (now.get(name) == self.stock.get(name))
            assert file.state != "modified"
        if status.state == "patched":
            assert now != self.stock
            assert now in (self.before, self.after)
        elif status.state != "partial":
            assert status.state in ("stock", "unsupported")
            sources = {name for name in now.keys() | self.stock.keys() if name.startswith("ray/")}
            assert all(now.get(name) == self.stock.get(name) for name in sources)

    def recover(self, now):
        # One temporary file is as good as another of its mode.
        kind = {name: facts for name, facts in now.items() if TEMPORARY not in name}
        kind.update({facts[1]: TEMPORARY for name, facts in now.items() if TEMPORARY in name})
        if kind in self._recovered:
            return
        self._recovered.append(kind)
        crashed = self._keep.with_name("crashed")
        shutil.copytree(self.node.site, crashed, symlinks=True)
        self.call(self.words)
        assert not (wrong := differences(self.node.snapshot(), self.after)), wrong
        if self.words != ["revert"]:
            shutil.rmtree(self.node.site)
            shutil.copytree(crashed, self.node.site, symlinks=True)
            self.call(["revert"])
            assert self.node.snapshot() == self.stock
        shutil.rmtree(crashed)


def differences(one, other):
    names = [name for name in {*one, *other} if one.get(name) != other.get(name)]
    return {name: (one.get(name), other.get(name)) for name in names}
