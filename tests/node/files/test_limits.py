"""No row, manifest, pair or state file reaches outside Ray, runs a command, or fills memory."""

import hashlib
import json
import resource
import shutil

import pytest

from tests.support import toy
from tests.support.needs import FORMAT_1
from tests.support.node import snapshot

ESCAPES = ["../victim.py", "a/../../victim.py", "{site}/victim.py", "", "a//b", "a\\..\\b", "a\nb"]


def rewrite(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def little_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (200 * 2**20,) * 2)


@pytest.fixture
def manifest(fixes):
    """Puts the same fixes in format 1."""
    shutil.rmtree(fixes)
    return shutil.copytree(FORMAT_1 / "set/1.0.0", fixes / "1.0.0") / "manifest.json"


def rewrite_row(fixes, name, change):
    """As someone would who knows the format well enough to give the row its checksum."""

    def resealed(document):
        (row,) = document["rows"]
        change(row, document["pairs"])
        diffs = sorted(hashes["diff"] for hashes in document["pairs"].values())
        text = json.dumps([{**row, "checksum": ""}, diffs], sort_keys=True)
        row["checksum"] = hashlib.sha256(text.encode()).hexdigest()[:12]

    rewrite(fixes / name / "hashes.json", resealed)


@pytest.mark.parametrize("path", [*ESCAPES, "__pycache__/x.pyc", "old.py-v1.0.0.orig", "fine.py"])
def test_a_path_in_a_row(node, own, fixes, path):
    def change(row, _):
        row["stock"][path.format(site=node.site)] = None

    rewrite_row(fixes, "late", change)
    if path == "fine.py":
        node("apply", *own)
    else:
        assert '"stock"' in node.refuses("apply", *own, code=5)


def test_a_pair_outside_the_fixs_folder(node, own, fixes):
    def change(row, table):
        row["pairs"][toy.WORKER]["from"] = "../early/1.0.0"
        table[f"../early/1.0.0/{toy.WORKER}"] = table.pop(f"1.0.0/{toy.WORKER}")

    rewrite_row(fixes, "late", change)
    assert "is not a release" in node.refuses("apply", *own, code=5)


@pytest.mark.parametrize("path", [*ESCAPES, "__pycache__/x.pyc", "old.py-v1.0.0.orig"])
def test_a_path_in_a_manifest(node, own, manifest, path):
    rewrite(manifest, lambda d: d["fixes"][2]["pairs"][0].update(path=path.format(site=node.site)))
    assert "manifest.json" in node.refuses("apply", *own, code=5)


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d["fixes"][0].update(name="../x"),
        lambda d: d["fixes"][0].update(reason="\x1b[2Jtwo\nlines"),
        lambda d: d["fixes"][0].update(pairs=[]),
        lambda d: d["fixes"][0]["pairs"][0].pop("stock"),
        lambda d: d["fixes"].append(d["fixes"][0]),
        lambda d: d.update(fixes={}),
        lambda d: d.update(format=2),
    ],
)
def test_a_malformed_manifest(node, own, manifest, change):
    rewrite(manifest, change)
    assert "manifest.json" in node.refuses("apply", *own, code=5)


@pytest.mark.parametrize("path", ESCAPES)
def test_a_path_in_the_state(node, own, path):
    node("apply", *own)
    (node.site / "victim.py").write_text("NEW = 1\n")
    state = node.info / "raypatch.json"
    escaped = json.dumps(path.format(site=node.site))
    state.write_text(state.read_text().replace('"extra/deep/new.py"', escaped))
    node.refuses("revert", "--force", code=4)


@pytest.mark.parametrize(
    "entry",
    [
        {"rows": {"../../victim": [0, ","]}},
        {"rows": {"ray/old.py": [0, ",\n../../victim,,"]}},
        {"bytecode": {"../__pycache__/victim.cpython-311.pyc": 0}},
    ],
)
def test_a_row_or_bytecode_in_the_state(node, own, entry):
    node("apply", *own)
    rewrite(node.info / "raypatch.json", lambda d: d["files"]["old.py"].update(entry))
    node.refuses("revert", code=4)


@pytest.mark.parametrize("folder", ["", "_private", "extra", "_private/__pycache__"])
def test_a_linked_folder(node, own, tmp_path, folder):
    inside, outside = node.ray / folder, tmp_path / "outside"
    inside.mkdir(exist_ok=True)
    inside.rename(outside)
    inside.symlink_to(outside)
    before = snapshot(outside, times=True)
    assert "is a link" in node.refuses("apply", *own, code=5)
    assert snapshot(outside, times=True) == before


def test_an_ed_script_with_a_matching_hash_never_runs(node, own, fixes, tmp_path, engine):
    script = f"1a\nx\n.\n!touch {tmp_path}/ran\n".encode()
    (fixes / f"late/1.0.0/{toy.WORKER}.patch").write_bytes(script)
    digest = hashlib.sha256(script).hexdigest()
    rewrite_row(fixes, "late", lambda _, table: table[f"1.0.0/{toy.WORKER}"].update(patch=digest))
    assert "worker.py.patch:1" in node.refuses("apply", *own, *engine, code=5)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "name",
    [
        "late/fix.json",
        "late/hashes.json",
        f"late/1.0.0/{toy.WORKER}.diff",
        "shape/1.0.0/old.py.patch",
    ],
)
def test_a_huge_file_is_refused_unread(node, own, fixes, name):
    with open(fixes / name, "wb") as stream:
        stream.truncate(2**33)
    assert "16 MiB" in node.refuses("apply", *own, code=5, preexec_fn=little_memory)


def test_an_endless_import_is_refused(node, fixes):
    with open("/dev/zero") as endless:
        words = ["import", "-", "--name", "x", "--patches", fixes]
        assert "16 MiB" in node.refuses(*words, stdin=endless, code=5, preexec_fn=little_memory)


def test_too_many_pairs(node, own, manifest):
    def flood(document):
        pair = document["fixes"][0]["pairs"][0]
        document["fixes"][0]["pairs"] = [{**pair, "path": f"{n}.py"} for n in range(10_001)]

    rewrite(manifest, flood)
    assert "limit of 10,000" in node.refuses("apply", *own, code=5, preexec_fn=little_memory)
