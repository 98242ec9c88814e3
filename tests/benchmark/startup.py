"""A first and a repeat run beside the other tools, interleaved, and the cost of the hook."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from itertools import chain
from operator import truediv
from pathlib import Path
from statistics import median

from raypatch.node.catalog.builtin import builtin
from tests.benchmark.measuring import seconds, seconds_and_megabytes, table
from tests.support import needs, real, toy
from tests.support.node import Node, run
from tests.support.programs import installer, skypilot_patcher

ROUNDS, HOOK_ROUNDS, PACKAGE_ROUNDS = 19, 300, 40
HOOKS_CHECK = """
import sys, time
(finder,) = [each for each in sys.meta_path if "raypatch" in type(each).__module__]
began = time.perf_counter()
finder.find_spec("ray")
print(time.perf_counter() - began)
"""
PEERS = ["patch-package-py==0.2.1", "patch-package==0.1.4", "socket-patch==4.0.0"]


def measure(folder):
    node = Node(folder / "venv", None)
    options = ["--compile-bytecode", "--link-mode=copy"]
    unbundled = builtin().fixes["no-vendored"].required_on("2.9.3")
    installer("uv", node, "install", *options, f"{needs.ROOT}[ray]", *PEERS, *unbundled)
    skypilot_patcher(folder / "sky")
    # SkyPilot's patcher imports Ray, so the timing runs where there is no network.
    command = ["unshare", "-rn", sys.executable, "-m", __name__, folder]
    subprocess.run(command, check=True)


class Bench:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "venv/bin"
        (self.site,) = folder.glob("venv/lib/*/site-packages")
        self.files = [self.site / "ray" / path for path in real.SEVEN]
        self.record = self.site / "ray-2.9.3.dist-info/RECORD"
        self.state = self.record.with_name("raypatch.json")
        self.changed = self.files
        self.stock = {path: path.read_bytes() for path in [*self.files, self.record]}
        self.reset(bytecode=False)
        run([self.bin / "raypatch", "apply"])
        patched = json.loads(self.state.read_text())["files"]
        self.changed = [self.site / "ray" / path for path in patched if path.endswith(".py")]
        self.times, self.baselines = defaultdict(list), defaultdict(list)

    def write_peers_patches(self):
        """One line in each of the seven files, since patch-package fails on our own diff."""
        for name, prefixes in (("one/patches/ray+2.9.3", "ab"), ("two/patches/ray==2.9.3", "..")):
            diffs = []
            for path in self.files:
                old, names = (
                    path.read_text(),
                    [f"{p}/{path.relative_to(self.site)}" for p in prefixes],
                )
                diffs.append(
                    toy.diff(None, old.replace("\nimport ", "\nimport  ", 1), old=old, names=names)
                )
            toy.write(self.folder, {f"{name}.patch": "".join(diffs)})
        files = {}
        for path, old in ((path, path.read_bytes()) for path in self.files):
            new = old.replace(b"\nimport ", b"\nimport  ", 1)
            before, after = (
                hashlib.sha256(b"blob %d\0%s" % (len(d), d)).hexdigest() for d in (old, new)
            )
            files[str(path.relative_to(self.site))] = {"beforeHash": before, "afterHash": after}
            toy.write(self.folder, {f"three/.socket/blobs/{after}": new})
        patch = {
            "uuid": "00000000-0000-4000-8000-000000000000",
            "exportedAt": "2026-01-01T00:00:00Z",
            "files": files,
            "vulnerabilities": {},
            "description": "One line in each file",
            "license": "MIT",
            "tier": "free",
        }
        manifest = json.dumps({"patches": {"pkg:pypi/ray@2.9.3": patch}})
        toy.write(self.folder, {"three/.socket/manifest.json": manifest})
        os.environ["VIRTUAL_ENV"] = str(self.folder / "venv")

    def write_larger_catalogue(self):
        """A raypatch with nine more copies of each fix, none selected. Gives its command."""
        package = shutil.copytree(self.site / "raypatch", self.folder / "larger/raypatch")
        for fix in [path.parent for path in package.glob("patches/*/fix.json")]:
            for number in range(9):
                copy = shutil.copytree(fix, f"{fix}-{number}")
                toy.describe(fix.parent, Path(copy).name, optional=True, groups=[], advisories=[])
        # A script's own folder comes first on its search path.
        return shutil.copy(self.bin / "raypatch", self.folder / "larger/command")

    def reset(self, *, bytecode):
        if self.state.exists():
            run([self.bin / "raypatch", "revert"])
        for path in self.changed:
            for leftover in [
                *path.parent.glob("*.orig"),
                *path.parent.glob(f"*/{path.stem}.*.pyc"),
            ]:
                leftover.unlink()
        toy.write("/", self.stock)
        if bytecode:
            sources = filter(Path.exists, self.changed)
            run([self.bin / "python", "-m", "compileall", "-q", *sources])
        run(["sync"])

    def time(self, name, command, **settings):
        """Each run has a baseline of its own, since a shared machine's speed drifts."""
        self.baselines[name].append(seconds([self.bin / "python", "-c", "pass"]))
        self.times[name].append(seconds(command, **settings))

    def cell(self, name):
        if None in self.times[name]:
            return "fails"
        return f"{median(self.times[name]) * 1000:,.0f} ms ({self.ratio(name):.1f}x)"

    def ratio(self, name):
        return median(map(truediv, self.times[name], self.baselines[name]))

    def compare(self):
        raypatch, folder = self.bin / "raypatch", self.folder
        python, larger = self.bin / "python", self.write_larger_catalogue()
        bundle = [python, folder / "bundle", "apply"]
        tools = {
            "raypatch, on Ray as uv installs it": ([raypatch, "apply"], folder),
            "raypatch, as pip does, with `.pyc` files to rebuild": ([raypatch, "apply"], folder),
            "raypatch, `--engine library`": ([raypatch, "apply", "--engine=library"], folder),
            "raypatch, from a bundle": (bundle, folder),
            "raypatch, with ten times the catalogue": ([larger, "apply"], folder),
            "raypatch, `--only base`": ([raypatch, "apply", "--only", "base"], folder),
            "socket-patch 4.0.0": (
                [self.bin / "socket-patch", "apply", "--offline", "--no-telemetry"],
                folder / "three",
            ),
            "SkyPilot 0.14.1's patcher": (
                [self.bin / "python", *skypilot_patcher(folder / "sky")],
                folder,
            ),
            "patch-package-py 0.2.1": (
                [self.bin / "p12y", "apply", "-e", folder / "venv"],
                folder / "one",
            ),
            "patch-package 0.1.4": ([self.bin / "patch-package"], folder / "two"),
        }
        self.write_peers_patches()
        run([raypatch, "bundle", "-o", folder / "bundle"])
        changed = {}
        for number in range(ROUNDS):
            for name, (command, cwd) in tools.items():
                if "SkyPilot" in name and number % 6:  # it takes most of the time
                    continue
                self.reset(bytecode=".pyc" in name)
                self.time((name, "first"), command, cwd=cwd)
                assert all(path.read_bytes() != self.stock[path] for path in self.files), name
                self.time((name, "repeat"), command, cwd=cwd, check=name.startswith("raypatch"))
                if self.state.exists():
                    changed[name] = len(json.loads(self.state.read_text())["files"])
                if "uv" in name:
                    self.time("status", [raypatch, "status"])
                    self.time("bundle after command", bundle)
                if command is bundle:
                    self.time("command after bundle", [raypatch, "apply"], cwd=cwd)
        rows = [[name, self.cell((name, "first")), self.cell((name, "repeat"))] for name in tools]
        table(["Tool", "First apply", "Repeat"], rows)
        rows = [
            [name, count, f"{self.ratio((name, 'first')) * 100 / count:.1f}x"]
            for name, count in changed.items()
            if count > len(self.files)
        ]
        table(["First apply", "Files", "For each 100 files"], rows)
        self.reset(bytecode=True)
        everything = [raypatch, "apply", "--with", "unbundle"]
        peaks = [seconds_and_megabytes(everything)[1] for _ in range(2)]
        rows = [
            ["`python -c pass`", f"{median(chain(*self.baselines.values())) * 1000:.1f} ms"],
            ["`raypatch status`", self.cell("status")],
            ["A repeat from a bundle, after the command", self.cell("bundle after command")],
            ["A repeat by the command, after a bundle", self.cell("command after bundle")],
            [
                "Peak memory with `unbundle`: first apply, repeat",
                "{:.0f} MB, {:.0f} MB".format(*peaks),
            ],
            ["Size of the bundle", f"{(folder / 'bundle').stat().st_size / 1024:.0f} KiB"],
        ]
        table(["Other", "Figure"], rows + self.hook() + self.package())

    def hook(self):
        run([self.bin / "raypatch", "hook", "install"])
        on, off = self.site / "raypatch-hook.pth", self.site / "raypatch-hook.off"
        python = [self.bin / "python", "-c"]
        added = []
        for _ in range(HOOK_ROUNDS):
            hooked = seconds([*python, "pass"])
            shutil.move(on, off)
            added.append(hooked - seconds([*python, "pass"]))
            shutil.move(off, on)
        checks = [float(run([*python, HOOKS_CHECK]).stdout) for _ in range(ROUNDS)]
        return [
            ["What the hook adds to every start of Python", f"{median(added) * 1000:.1f} ms"],
            ["The hook's check on `import ray`, when patched", f"{median(checks) * 1000:.0f} ms"],
        ]

    def package(self):
        """Its whole cost to `import ray`: at the start of Python, and at the import."""
        raypatch, python = self.bin / "raypatch", [self.bin / "python", "-c", "import ray"]
        run([raypatch, "revert"])
        built = json.loads(run([raypatch, "package", "--json", "-o", self.folder]).stdout)
        pip = [sys.executable, "-m", "pip", "--python", python[0]]
        run([*pip, "install", "--no-index", "--no-deps", built["path"]])
        run(python)
        (on,) = self.site.glob("*raypatch*.pth")
        off, ratios = on.with_suffix(".off"), []
        for _ in range(PACKAGE_ROUNDS):
            packaged = seconds(python)
            shutil.move(on, off)
            ratios.append(packaged / seconds(python))
            shutil.move(off, on)
        return [
            ["Size of the package", f"{os.path.getsize(built['path']) / 1024:.0f} KiB"],
            ["What the package adds to `import ray`, when patched", f"{median(ratios) - 1:.1%}"],
        ]


if __name__ == "__main__":
    Bench(Path(sys.argv[1])).compare()
