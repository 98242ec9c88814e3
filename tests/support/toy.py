"""A small made-up Ray, and fixes for it, for breadth."""

import csv
import difflib
import hashlib
import json
import shutil
from pathlib import Path

from tests.support.node import record_hash

WORKER = "_private/worker.py"


def numbered(name, count=40):
    return "".join(f"{name}_{n} = {n}\n" + "\n" * (n % 5 == 0) for n in range(1, count + 1))


FILES = {
    "__init__.py": "from ray._private import worker\n\nSEEN = worker.value_3\n",
    "_private/__init__.py": "",
    WORKER: numbered("value"),
    "_private/utils.py": numbered("util"),
    "_raylet.pyx": "cdef int x\n",
    "dashboard/head.py": numbered("head"),
    "notes.txt": "one\ntwo\nthree\n",
    "old.py": "OLD = 1\n",
    "rllib/algorithm.py": numbered("step"),
    "util/worker.py": numbered("other"),
}


def changed(path, number, files=FILES):
    """The file with one of its values changed, and its size kept."""
    return files[path].replace(f"_{number} = {number}\n", f"_{number} = {'9' * len(str(number))}\n")


FIXES = {
    "early": {WORKER: changed(WORKER, 3), "_private/utils.py": changed("_private/utils.py", 7)},
    "late": {WORKER: changed(WORKER, 33)},
    "shape": {"extra/deep/new.py": "NEW = 1\n", "old.py": None},
}


def as_bytes(text):
    return text.encode() if isinstance(text, str) else text


def write(folder, files):
    for path, text in files.items():
        target = Path(folder, path)
        if text is None:
            target.unlink()
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(as_bytes(text))


def install(site, files=FILES, version="1.0.0", *, installed=True):
    info = f"ray-{version}.dist-info"
    contents = {f"ray/{path}": as_bytes(text) for path, text in files.items()}
    contents[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.1\nName: ray\nVersion: {version}\n".encode()
    )
    if installed:
        contents[f"{info}/INSTALLER"] = b"pip\n"
    contents[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    write(site, contents)
    rows = [(name, record_hash(data), len(data)) for name, data in contents.items()]
    with open(site / info / "RECORD", "w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(sorted([*rows, (f"{info}/RECORD", "", "")]))


def install_as_egg(node, files=FILES, version="1.0.0"):
    """As conda's older builds come: no RECORD, and the files in the lists of two packages."""
    write(node.ray, files)
    write(node.site, {f"ray-{version}-py3.11.egg-info/PKG-INFO": f"Version: {version}\n"})
    lists = {"ray-core": [], "ray-dashboard": []}
    for path in files:
        data = (node.ray / path).read_bytes()
        lists["ray-dashboard" if path.startswith("dashboard/") else "ray-core"].append(
            {
                "_path": (node.ray / path).relative_to(node.folder).as_posix(),
                "sha256": hashlib.sha256(data).hexdigest(),
                "size_in_bytes": len(data),
            }
        )
    for name, paths in lists.items():
        text = json.dumps({"paths_data": {"paths": paths}})
        write(node.folder, {f"conda-meta/{name}-{version}-py311_0.json": text})


def wheel(folder, files=FILES, version="1.0.0"):
    tree = Path(folder, f"tree-{version}")
    install(tree, files, version, installed=False)
    archive = Path(shutil.make_archive(str(tree), "zip", tree))
    return archive.rename(Path(folder, f"ray-{version}-py3-none-any.whl"))


def uninstall(site):
    """As pip does: what RECORD lists, and its bytecode."""
    for record in list(site.glob("ray-*.dist-info/RECORD")):
        for name, *_ in list(csv.reader(record.read_text().splitlines())):
            if (site / name).is_file():
                (site / name).unlink()
    for folder in sorted(site.rglob("*"), reverse=True):
        if folder.name == "__pycache__" and folder.parent != site:
            shutil.rmtree(folder)
        elif folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def restore(node, folder):
    """Put the files that an earlier raypatch stored into site-packages."""
    shutil.copytree(folder, node.site, dirs_exist_ok=True, copy_function=shutil.copyfile)


def reinstall(node, files=FILES, version="1.0.0"):
    uninstall(node.site)
    install(node.site, files, version)


def author(node, folder, name, files, *options, code=0):
    """Write a fix as a user does."""
    paths = [f"ray/{path}" for path in files]
    work = node("edit", name, *paths, "--patches", folder).stdout.strip()
    write(Path(work, "ray"), files)
    return node("commit", name, "-m", f"Why {name}", "--patches", folder, *options, code=code)


def diff(path, new, *, old=None, names=None, context=3):
    old = FILES[path] if old is None else old
    first, second = names or (f"a/python/ray/{path}", f"b/python/ray/{path}")
    lines = difflib.unified_diff(
        old.splitlines(True), new.splitlines(True), first, second, n=context
    )
    return "".join(lines)


SHOWS_3 = """
import sys, ray
print("SEEN is", ray.SEEN)
sys.exit(10 if ray.SEEN == 3 else 0)
"""
"""A check for the fix `early`."""


def describe(folder, name, **keys):
    """Edit a fix.json, as its author would."""
    path = Path(folder, name, "fix.json")
    path.write_text(json.dumps({**json.loads(path.read_text()), **keys}))


def rows(folder, name):
    return json.loads(Path(folder, name, "hashes.json").read_text())["rows"]


def index(folder, releases):
    """Settings under which pip and uv find just these made-up releases, by number."""
    for version, files in releases.items():
        wheel(folder, files, version)
    settings = Path(folder, "uv.toml")
    settings.write_text(f"[pip]\nno-index = true\nfind-links = [{json.dumps(str(folder))}]\n")
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": folder, "UV_CONFIG_FILE": settings}
