"""The situations that a node is found in."""

import json
import os
import py_compile
import resource
import shutil
import subprocess
import sys
import time

import pytest

from raypatch.node.target import processes
from tests.support import needs, toy
from tests.support.node import Node, run
from tests.support.toy import WORKER


def test_fixes_combine_add_and_delete_and_all_of_it_reverts(node, own, engine):
    run([node.python, "-m", "compileall", "-q", node.ray])
    stock = node.snapshot()
    node("apply", *own, *engine)
    script = "import ray.extra.deep.new as new, ray; print(ray.SEEN, ray.worker.value_33, new.NEW)"
    assert node.eval(script) == "9 99 1"
    node.eval("import ray.old", code=1)
    assert "ray/old.py" not in node.check_record()
    node("revert")
    assert node.snapshot() == stock


def test_a_ray_that_cannot_be_imported_is_repaired(bare, tmp_path):
    toy.install(bare.site, {**toy.FILES, "__init__.py": "import pkg_resources_is_gone\n"})
    toy.author(bare, tmp_path / "fixes", "repair", {"__init__.py": "OK = True\n"})
    bare("apply", "--no-builtin", "--patches", tmp_path / "fixes")
    assert bare.eval("import ray; print(ray.OK)") == "True"


def test_a_changed_fix_is_redone_and_a_dropped_one_undone(node, fixes, own, engine):
    node("apply", *own, *engine)
    toy.author(node, fixes, "late", {WORKER: toy.changed(WORKER, 35)})
    node("apply", *own, "--skip", "early,shape", *engine)
    assert (node.ray / WORKER).read_text() == toy.changed(WORKER, 35)
    assert [path.name for path in node.ray.rglob("*.orig")] == [node.backup(WORKER).name]
    assert not (node.ray / "extra").exists()
    node.check_record()


def test_nothing_needs_the_folder_of_fixes_afterwards(node, fixes, own):
    stock = node.snapshot()
    node("apply", "--no-builtin", env={"RAYPATCH_PATCHES": fixes})
    patched = node.snapshot()
    shutil.rmtree(fixes)
    assert node.json("status", code=0)["fixes"] == sorted(toy.FIXES)
    toy.write(node.ray, {WORKER: toy.FILES[WORKER]})  # as when conda puts its own file back
    assert node.state() == "partial"
    assert node.json("apply", code=0)["kept"]
    assert node.snapshot() == patched
    node("revert")
    assert node.snapshot() == stock


@pytest.mark.parametrize("damage", ["value_1 = 1\n", "", None])
@pytest.mark.parametrize("path", [WORKER, "old.py"])
@pytest.mark.parametrize("command", ["apply", "revert"])
def test_a_bad_backup_is_rebuilt(node, own, command, path, damage):
    expected = {"revert": node.snapshot()}
    node("apply", *own)
    expected["apply"] = node.snapshot()
    toy.write(node.ray, {node.backup(path): damage})
    assert node.state() == "partial"
    node(command)
    assert node.snapshot() == expected[command]


def test_a_bad_backup_that_cannot_be_rebuilt(node, own):
    node("apply", *own)
    toy.write(node.ray, {node.backup(WORKER): "cut", WORKER: "edited = 1\n"})
    for command in ("apply", "revert"):
        said = node.refuses(command, "--force", code=4)
        assert "pip install --force-reinstall --no-deps ray==1.0.0" in said


@pytest.mark.parametrize("command", ["apply", "revert"])
@pytest.mark.parametrize("path", [WORKER, "extra/deep/new.py", "old.py"])
def test_force_saves_the_edit_where_no_uninstall_takes_it(node, own, command, path):
    node("apply", *own)
    toy.write(node.ray, {path: "mine = 1\n"})
    node.refuses(command, code=4)
    said = node(command, "--force").stdout
    (saved,) = (file for file in (node.site / "raypatch-saved").rglob("*") if file.is_file())
    assert str(saved) in said
    node.check_record()
    toy.uninstall(node.site)
    assert saved.read_text() == "mine = 1\n"
    assert not node.ray.exists()


def test_a_file_in_the_way_of_a_new_one_is_not_lost(node, own):
    toy.write(node.ray, {"extra/deep/new.py": "mine = 1\n"})
    assert "extra/deep/new.py" in node.refuses("apply", *own, code=4)


def test_a_stray_orig_is_neither_trusted_nor_touched(node, own, engine):
    toy.write(node.ray, {f"{WORKER}.orig": "stray\n"})
    stock = node.snapshot()
    node("apply", *own, *engine)
    assert node.backup(WORKER).read_text() == toy.FILES[WORKER]
    node("revert")
    assert node.snapshot() == stock


@pytest.mark.parametrize("mode", list(py_compile.PycInvalidationMode))
def test_bytecode_is_rebuilt_at_every_level(node, own, mode):
    for level in (0, 1, 2):
        py_compile.compile(str(node.ray / WORKER), optimize=level, invalidation_mode=mode)
    foreign = node.ray / "_private/__pycache__/worker.cpython-37.pyc"
    compiled = {name: facts for name, facts in node.snapshot().items() if name.endswith(".pyc")}
    foreign.write_bytes(b"from another Python")
    node("apply", *own)
    assert {
        name: facts for name, facts in node.snapshot().items() if name.endswith(".pyc")
    } == compiled
    for level in ([], ["-O"], ["-OO"]):
        assert run([node.python, "-B", *level, "-c", "import ray; print(ray.SEEN)"]).stdout == "9\n"


def test_bytecode_that_lies_elsewhere_is_not_reused(node, own, tmp_path):
    env = {"PYTHONPYCACHEPREFIX": tmp_path / "cache"}
    script = "import ray; print(ray.SEEN, ray.worker.value_33)"
    assert node.eval(script, env=env) == "3 33"
    for name, values in (("early", "9 33"), ("late", "3 99")):  # all the same size
        node("apply", *own, "--only", name)
        assert node.eval(script, env=env) == values


def test_another_python_compiles_for_itself(tmp_path, tools, own, fixes):
    old = Node(tmp_path / "old", tools, needs.python("3.8"))
    toy.install(old.site)
    run([old.python, "-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", old.ray])
    ours = [sys.executable, "-m", "raypatch"]
    run([*ours, "apply", *own, "--python", old.folder])
    assert (old.ray / "_private/__pycache__/worker.cpython-38.pyc").exists()
    assert old.eval("import ray; print(ray.SEEN)") == "9"
    new = Node(tmp_path / "new", tools, needs.python("3.13"))
    toy.install(new.site)
    toy.author(new, fixes, "modern", {"match.py": "match 1:\n    case _: pass\n"})
    assert "cpython-38" in run([*ours, "apply", *own, "--python", old.folder], code=5).stderr


def test_the_last_file_cannot_be_patched(node, fixes, own, engine):
    diff = fixes / "shape/1.0.0/old.py.diff"
    diff.write_text(diff.read_text().replace("OLD", "ELSE"))
    node.refuses("apply", *own, *engine, code=5)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('{"format": 1, "fil', "damaged"),
        ("[]", "damaged"),
        ("[" * 100_000, "damaged"),
        ('{"format": 3}', "Upgrade raypatch"),
        (None, "missing"),
    ],
    ids=["cut", "list", "deep", "newer", "gone"],
)
def test_a_state_file_that_cannot_be_read(node, own, content, said):
    node("apply", *own)
    toy.write(node.info, {"raypatch.json": content})
    for words in (["status"], ["apply", *own], ["revert", "--force"]):
        assert said in node.refuses(*words, code=4)


def test_too_little_memory(node):
    with open(node.info / "RECORD", "ab") as stream:
        stream.truncate(63 * 2**20)

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (60 * 2**20,) * 2)

    said = node("status", code=6, preexec_fn=limit).stderr
    assert f"{node.info}/RECORD: Out of memory\n  Free some memory" in said


def test_two_dist_infos(node, own):
    toy.install(node.site, version="2.0.0")
    said = node.refuses("apply", *own, code=3)
    assert "ray-1.0.0.dist-info and ray-2.0.0.dist-info" in said
    (node.site / "ray-2.0.0.dist-info/METADATA").unlink()
    node("apply", *own)


def test_an_editable_ray(node, own, tmp_path):
    (tmp_path / "checkout").mkdir()
    node.ray.rename(tmp_path / "checkout" / "ray")
    (node.site / "ray.pth").write_text(f"{tmp_path / 'checkout'}\n")
    assert "editable" in node.refuses("apply", *own, code=3)


@pytest.mark.parametrize("unpacked_wheel", [False, True])
def test_a_ray_folder_in_the_working_directory(node, own, tmp_path, unpacked_wheel):
    toy.write(tmp_path / "here" / "ray", toy.FILES)
    if unpacked_wheel:
        toy.install(tmp_path / "here")
    assert node.json("apply", *own, cwd=tmp_path / "here")["ray"]["path"] == str(node.ray)
    assert (tmp_path / "here" / "ray" / WORKER).read_text() == toy.FILES[WORKER]


@pytest.mark.parametrize("how", [["main.py"], ["-c", "import main"]])
def test_the_api_patches_the_ray_that_its_caller_will_import(node, fixes, tmp_path, how):
    toy.install(tmp_path / "app")
    call = f"raypatch.apply(no_builtin=True, patches={str(fixes)!r})"
    (tmp_path / "app/main.py").write_text(f"import raypatch; {call}; import ray; print(ray.SEEN)")
    done = run([node.python, *how], cwd=tmp_path / "app", env={"PYTHONPATH": node.tools})
    assert done.stdout == "9\n"


def test_record_keeps_its_own_line_ends_and_quoting(bare, tmp_path):
    odd = 'a, "b".txt'
    toy.install(bare.site, {**toy.FILES, odd: "x\n"})
    record = bare.info / "RECORD"
    record.write_bytes(record.read_bytes().replace(b"\r\n", b"\n").rstrip())
    stock = bare.snapshot()
    toy.author(bare, tmp_path / "fixes", "odd", {odd: "y\n", "c,d é.txt": "z", "notes.txt": None})
    words = ["apply", "--no-builtin", "--patches", tmp_path / "fixes"]
    assert "PYTHONUTF8=1" in bare.refuses(*words, env={"LC_ALL": "C", "PYTHONUTF8": "0"}, code=6)
    bare(*words, env={"LC_ALL": "C"})
    bare.check_record()
    bare("revert")
    assert bare.snapshot() == stock


@pytest.fixture
def sleeper(node):
    """Starts one of the made-up Ray's scripts, as Ray starts its log monitor."""
    started = []

    def start(prefix=(), first=""):
        (node.ray / "monitor.py").write_text(f"{first}\nprint(flush=True); input()\n")
        command = [*prefix, node.python, node.ray / "monitor.py"]
        started.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        started[-1].stdout.readline()
        time.sleep(0.05)  # start times are coarse
        return started[-1].pid

    yield start
    for process in started:
        process.communicate(b"\n")


def test_processes_that_predate_the_change_are_listed(node, own, sleeper):
    old = sleeper()
    with subprocess.Popen(["tail", "-f", node.ray / WORKER], stdout=subprocess.DEVNULL) as viewer:
        said = node("apply", *own).stdout
        new = sleeper()
        listed = node.json("status", code=0)["restart_needed"]
        viewer.kill()
    assert f"old code: {old}\n" in said
    assert listed == [old]
    assert f"old code: {old}\n" in node("status", "--live", code=1).stdout
    assert "old code" not in node("apply").stdout
    assert node.json("revert")["restart_needed"] == node.json("status")["restart_needed"]
    assert node.json("status")["restart_needed"] == sorted([old, new])


def test_a_state_file_that_is_linked_to_a_cache_does_not_date_the_change(
    node, own, sleeper, tmp_path
):
    """uv links a patched wheel's files, and writes only RECORD afresh."""
    node("apply", *own)
    pid = sleeper()
    os.link(node.info / "raypatch.json", tmp_path / "in another venv")
    assert node.json("status", code=0)["restart_needed"] == []
    (node.info / "RECORD").write_bytes((node.info / "RECORD").read_bytes())
    assert node.json("status", code=0)["restart_needed"] == [pid]


def test_what_exec_starts_has_the_new_code(node, own, sleeper):
    sleeper(node.command("exec", "-q", *own, "--"))
    assert node.json("status", "--live", code=0)["restart_needed"] == []


def test_a_process_whose_import_ran_the_hook_has_the_new_code(node, own, sleeper):
    node("hook", "install", *own, "--no-trial")
    toy.reinstall(node)
    pid = sleeper(first="import ray")
    node("status", "--live")
    assert node.json("apply", *own, "--only", "late", "--no-trial")["restart_needed"] == [pid]


def test_processes_are_found_without_proc(node, sleeper, monkeypatch):
    needs.program("ps")
    pid = sleeper()
    exists, listdir = os.path.exists, os.listdir

    def listdir_without_proc(path):
        if str(path).startswith("/proc"):
            raise FileNotFoundError(path)
        return listdir(path)

    monkeypatch.setattr(os, "listdir", listdir_without_proc)
    monkeypatch.setattr(os.path, "exists", lambda p: not str(p).startswith("/proc") and exists(p))
    assert processes.older_processes(str(node.ray), time.time() + 1) == (pid,)
    assert processes.older_processes(str(node.ray), time.time() - 600) == ()


def test_the_state_names_no_path_of_the_machine(node, own, tmp_path):
    node("apply", *own)
    text = (node.info / "raypatch.json").read_text()
    assert json.loads(text)["format"] == 1
    assert os.fspath(tmp_path) not in text


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_backup_shares_its_content_with_no_other_file(node, own, tmp_path, is_shared):
    if is_shared:
        os.link(node.ray / toy.WORKER, tmp_path / "cached")
    node("apply", *own)
    backup = node.backup(toy.WORKER)
    assert (backup.stat().st_nlink, backup.read_text()) == (1, toy.FILES[toy.WORKER])
