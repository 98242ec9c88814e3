"""wheel."""

import shutil
import sys
import zipfile

import pytest
from installer.sources import WheelFile
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

from tests.support import needs, real, toy
from tests.support.node import Node, make_tools, run
from tests.support.programs import installer


def build(node, source, folder, *options):
    built = node.json("wheel", source, "-o", folder, *options, code=0)
    with WheelFile.open(built["path"]) as wheel:
        wheel.validate_record()
    return built


def sources(node):
    return {
        name: facts
        for name, facts in node.snapshot(bytecode=False).items()
        if name.startswith("ray/")
    }


@pytest.mark.real
@pytest.mark.slow
def test_the_real_wheel(bare, tmp_path, tools, sandbox):
    source, version = real.wheel(), real.version()
    built = build(bare, source, tmp_path / "dist")
    (path,) = (tmp_path / "dist").iterdir()
    _, local, _, tags = parse_wheel_filename(path.name)
    assert str(local) == f"{version}+raypatch.h{built['fingerprint']}"
    assert tags == parse_wheel_filename(source.name)[3]
    assert local in Requirement(f"ray=={version}").specifier
    again = bare(
        "wheel", source, "-o", tmp_path / "again", "--engine", "library", env={"TZ": "Asia/Tokyo"}
    )
    assert f"ray=={local}" in again.stdout
    assert (tmp_path / "again" / path.name).read_bytes() == path.read_bytes()
    installer("uv", bare, "install", "--no-deps", source)
    stock = sources(bare)
    applied = bare.json("apply")
    assert applied["fingerprint"] == built["fingerprint"]
    changed = applied["changes"]
    after = {member.filename: member for member in zipfile.ZipFile(path).infolist()}
    for member in zipfile.ZipFile(source).infolist():
        if member.filename.startswith("ray/") and not member.is_dir():
            copy = after[member.filename]
            assert copy.external_attr == member.external_attr
            untouched = member.filename[len("ray/") :] not in changed
            assert (
                (copy.CRC, copy.compress_size) == (member.CRC, member.compress_size)
            ) == untouched

    for name in ("pip", "uv"):
        node = Node(tmp_path / name, tools)
        found = ["--no-index", "--find-links", tmp_path / "dist", f"ray=={version}"]
        installer(name, node, "install", "--no-deps", "--no-compile", *found)
        assert sources(node) == sources(bare)
        assert node.json("status", code=0)["fingerprint"] == built["fingerprint"]
        assert node.json("apply", "--ray-version", version)["changed"] is False
        node("revert")
        assert (node.state(), sources(node)) == ("stock", stock)
        node.check_record()
    node("apply")
    real.link_dependencies(node)
    assert (
        sandbox.run([node.python, "-c", "import ray; print(ray.__version__)"]).stdout
        == f"{version}\n"
    )


@pytest.mark.real
@pytest.mark.slow
@pytest.mark.long
def test_the_macos_wheel_keeps_its_layout(bare, tmp_path):
    options = ["--platform=macosx_11_0_arm64", "--python-version=3.11"]
    built = build(bare, needs.download("ray==2.9.3", *options), tmp_path)
    names = zipfile.ZipFile(built["path"]).namelist()
    stem = built["pin"].replace("==", "-")
    assert built["path"].endswith("-cp311-cp311-macosx_11_0_arm64.whl")
    assert f"{stem}.data/purelib/ray/_private/worker.py-v2.9.3.orig" in names
    assert {name.partition("/")[0] for name in names} <= {
        "ray",
        f"{stem}.data",
        f"{stem}.dist-info",
    }
    plain = shutil.copy(built["path"], tmp_path / f"{stem}-py3-none-any.whl")  # to install it here
    installer("pip", bare, "install", "--no-deps", "--no-compile", plain)
    assert bare.json("status", code=0)["fingerprint"] == built["fingerprint"]
    bare("revert")
    bare.check_record()


@pytest.mark.parametrize("name", ["pip", "uv"])
def test_a_users_fixes_and_a_second_patching(bare, tmp_path, own, name):
    source = toy.wheel(tmp_path, version="1.0.0+cu121")
    direct = build(bare, source, tmp_path / "direct", *own)
    first = build(bare, source, tmp_path / "first", *own, "--only", "late")
    built = build(bare, first["path"], tmp_path / "second", *own)
    assert built["pin"] == direct["pin"] == f"ray==1.0.0+cu121.raypatch.h{built['fingerprint']}"
    installer(name, bare, "install", built["path"])
    assert bare.json("apply", code=0)["kept"]
    assert bare.eval("import ray.extra.deep.new; print(ray.SEEN)") == "9"
    bare("revert")
    assert {path: (bare.ray / path).read_text() for path in toy.FILES} == toy.FILES
    assert not (bare.ray / "extra").exists()
    assert all((bare.site / row).exists() for row in bare.check_record())


def test_a_release_by_its_number_and_a_file_in_one_run(bare, own, tmp_path):
    env = {**toy.index(tmp_path / "index", {"1.0.0": toy.FILES}), "PATH": needs.SEARCH_PATH}
    words = ("wheel", "1.0.0", toy.wheel(tmp_path, version="1.1.0"), *own, "-o", tmp_path / "dist")
    built = bare.json(*words, env=env, code=0)["wheels"]
    assert [each["pin"].partition("+")[0] for each in built] == ["ray==1.0.0", "ray==1.1.0"]
    assert sorted(map(str, (tmp_path / "dist").iterdir())) == [each["path"] for each in built]


def test_a_fix_must_suit_the_wheels_python(node, tmp_path):
    if sys.version_info < (3, 10):
        pytest.skip("this Python has no grammar that 3.8 lacks")
    toy.author(node, tmp_path / "fixes", "modern", {"new.py": "match 1:\n    case _: pass\n"})
    old = toy.wheel(tmp_path).rename(tmp_path / "ray-1.0.0-cp38-cp38-any.whl")
    words = ["wheel", old, "-o", tmp_path, "--no-builtin", "--patches", tmp_path / "fixes"]
    assert "Python 3.8" in node.refuses(*words, code=5)


def test_bad_wheels_leave_no_output(bare, tmp_path, own):
    good = toy.wheel(tmp_path)
    data = good.read_bytes()
    member = zipfile.ZipFile(good).getinfo("ray/rllib/algorithm.py")
    middle = member.header_offset + 80
    toy.write(tmp_path / "tree-1.0.0", {"ray/notes.txt": "tampered\n"})
    run(
        [
            bare.python,
            "-m",
            "zipfile",
            "-c",
            tmp_path / "tampered",
            *(tmp_path / "tree-1.0.0").iterdir(),
        ]
    )
    run([bare.python, "-m", "zipfile", "-c", tmp_path / "other", make_tools(tmp_path / "tools")])
    for content, code, said in (
        (data[: len(data) // 2], 5, "damaged"),
        (data[:middle] + b"\xff\0\xff\0" + data[middle + 4 :], 5, "damaged"),
        (b"<html>", 5, "not a wheel"),
        ((tmp_path / "tampered").read_bytes(), 5, "ray/notes.txt"),
        ((tmp_path / "other").read_bytes(), 3, "not a wheel of Ray"),
    ):
        good.write_bytes(content)
        assert said in bare.refuses("wheel", good, *own, "-o", tmp_path / "out", code=code)
    good.write_bytes(data)
    bare.refuses("wheel", good, "-o", tmp_path / "out", code=3)
    bare.refuses("wheel", tmp_path / "none.whl", "-o", tmp_path / "out", code=2)
    assert not (tmp_path / "out").exists()
