"""The import hook."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import real, toy
from tests.support.node import Node, make_tools, run
from tests.support.programs import conda, installer

SEEN = "import ray; print(ray.SEEN)"


def imports(node, script=SEEN, code=0):
    done = run([node.python, "-c", script], code=code)
    return done.stdout, done.stderr


@pytest.fixture
def hooked(node, own, fixes):
    node("hook", "install", *own)
    shutil.rmtree(fixes)
    return node


def test_the_next_import_restores_the_fixes_before_any_of_ray_loads(hooked):
    fingerprint = hooked.json("status", code=0)["fingerprint"]
    toy.reinstall(hooked)
    assert imports(hooked, "pass") == ("", "")
    assert hooked.state() != "patched"
    assert imports(hooked, "from ray._private.worker import value_3; print(value_3)") == ("9\n", "")
    assert hooked.json("status", code=0)["fingerprint"] == fingerprint


def test_python_that_never_imports_ray_loads_one_module(node, own):
    script = "import sys; print(*sys.modules)"
    (node.site / "other.pth").write_text("# Reading any .pth file may load a codec.\n")
    before = set(node.eval(script).split())
    node("hook", "install", *own)
    assert set(node.eval(script).split()) - before == {"_raypatch_hook"}


def test_a_patched_ray_starts_no_process(hooked):
    assert imports(hooked, "import sys, ray; print('subprocess' in sys.modules)") == ("False\n", "")


def test_50_workers_at_once(hooked):
    toy.reinstall(hooked)
    with ThreadPoolExecutor(50) as pool:
        assert set(pool.map(lambda _: imports(hooked), range(50))) == {("9\n", "")}
    hooked.check_record()


@pytest.mark.parametrize("trouble", ["upgrade", "edit", "bundle"])
def test_it_fails_or_with_no_strict_warns_once(node, own, trouble):
    twice = "import sys, ray; del sys.modules['ray']; import ray; print(ray.SEEN)"
    for strict in (False, True):
        toy.reinstall(node)
        node("hook", "install", *own, *([] if strict else ["--no-strict"]))
        toy.reinstall(
            node, {**toy.FILES, "old.py": "NEWER = 1\n"} if trouble == "upgrade" else toy.FILES
        )
        if trouble != "upgrade":
            toy.write(
                node.site, {"ray/old.py" if trouble == "edit" else "raypatch-hook.pyz": "x = 1\n"}
            )
        output, errors = imports(node, twice, code=int(strict))
        assert output == ("" if strict else "3\n")
        assert "Ray is not patched" in errors.splitlines()[-1]
        assert "ImportError" in errors if strict else len(errors.splitlines()) == 1


@pytest.mark.parametrize("words", [["revert"], ["apply", "--no-builtin"]])
def test_revert_removes_it(hooked, words):
    assert "hook      would be removed" in hooked(*words, "--check", code=1).stdout
    assert "hook      removed" in hooked(*words).stdout
    assert not list(hooked.site.rglob("*raypatch*"))
    assert imports(hooked) == ("3\n", "")


def test_status_and_remove(node, own):
    stock = node.snapshot()
    assert node.json("hook", "status", code=1)["installed"] is False
    node("hook", "install", *own, "--only", "late", "--strict")
    node("hook", "install")  # with no selection, the node's own
    installed = node.snapshot(times=True)
    node("hook", "install", "--strict")
    assert node.snapshot(times=True) == installed
    status = node.json("hook", "status", code=0)
    assert (status["strict"], status["fixes"]) == (True, ["late"])
    toy.write(node.site, {"_raypatch_hook.py": ""})
    assert "hook install" in run(node.command("hook", "status"), code=3).stderr
    run(node.command("hook", "install"))
    for damage in ("junk", None):
        toy.write(node.site, {"raypatch-hook.pyz": damage})
        assert "hook install" in node.refuses("hook", "status", code=4)
    node("hook", "remove")
    node("hook", "remove")
    assert node.state() == "patched"
    node("revert")
    assert node.snapshot() == stock


def test_no_hook_is_left_if_the_selection_cannot_be_applied(node):
    node.refuses("hook", "install", code=3)


def test_no_hook_is_left_where_python_would_never_start_it(bare, own, tmp_path):
    toy.install(tmp_path / "target")
    bare.tools = f"{bare.tools}:{tmp_path / 'target'}"
    assert "raypatch exec" in bare("hook", "install", "--strict", *own, code=3).stderr
    assert not list(tmp_path.glob("target/*raypatch*"))


def test_an_isolated_python_restores_in_isolation(hooked):
    toy.reinstall(hooked)
    assert run([hooked.python, "-I", "-c", SEEN], env={"PYTHONHOME": "/nowhere"}).stdout == "9\n"


def test_apply_renews_it_with_whole_copies_of_the_users_fixes(node, own, fixes):
    moved = {**toy.FILES, toy.WORKER: "import os\n" + toy.FILES[toy.WORKER]}
    node("port", *own, "--to", toy.wheel(fixes.parent, moved, "2.0.0"))
    node("hook", "install", *own)
    shutil.rmtree(fixes)
    node("apply", "--skip", "early")
    toy.reinstall(node, moved, "2.0.0")
    assert imports(node, "import ray; print(ray.SEEN, ray.worker.value_33)") == ("3 99\n", "")


@pytest.mark.parametrize("words", [["apply"], ["hook", "install"], ["exec", "--", "true"]])
def test_with_no_selection_a_reinstalled_ray_gets_the_hooks(hooked, words):
    toy.reinstall(hooked)
    hooked(*words)
    assert (
        hooked.json("status", code=0)["fixes"]
        == hooked.json("hook", "status")["fixes"]
        == sorted(toy.FIXES)
    )


def test_without_raypatch_it_is_off_and_warns_only_if_strict(node, own):
    (node.site / "raypatch-0.1.0.dist-info").mkdir()
    node("hook", "install", "--strict", *own)
    toy.uninstall(node.site)
    assert imports(node, code=1)[1].endswith("ModuleNotFoundError: No module named 'ray'\n")
    toy.install(node.site)  # the uninstall took the empty folder that stood for raypatch too
    seen, said = imports(node)
    assert (seen, "warning: Ray is not patched. The strict hook" in said) == ("3\n", True)
    assert "is off" in node.refuses("hook", "status", code=3)
    (node.site / "raypatch-0.2.0.dist-info").mkdir()
    assert imports(node) == ("9\n", "")
    node("hook", "install", "--no-strict")
    toy.reinstall(node)
    assert imports(node) == ("3\n", "")


@pytest.mark.installs
def test_python_3_15_needs_only_the_start_file(tmp_path, tools, own):
    conda(tmp_path / "conda", "create", "-p", tmp_path / "python", "python=3.15")
    node = Node(tmp_path / "venv", tools, tmp_path / "python/bin/python")
    toy.install(node.site)
    run([sys.executable, "-m", "raypatch", "hook", "install", *own, "--python", node.folder])
    for _ in range(2):
        toy.reinstall(node)
        assert run([node.python, "-Werror", "-c", SEEN]).stdout == "9\n"
        toy.write(node.site, {"raypatch-hook.pth": ""})


@pytest.mark.real
@pytest.mark.slow
def test_it_survives_a_real_reinstall(bare, sandbox):
    real.link_dependencies(bare)
    reinstall = ["install", "--no-deps", "--no-compile", "--force-reinstall", real.wheel()]
    installer("pip", bare, *reinstall)
    bare("hook", "install", "--strict")
    installer("uv", bare, *reinstall)
    assert bare.state() == "stock"
    sandbox.run([bare.python, "-c", "from ray._private.worker import _print_frame"])
    assert bare.state() == "patched"


def test_renewing_it_keeps_a_fix_that_only_this_ray_does_not_need(node, own):
    toy.reinstall(node, {**toy.FILES, **toy.FIXES["late"]}, "2.0.0")
    node("port", *own)
    node("hook", "install", *own)
    assert node.json("hook", "install", code=0)["fixes"] == sorted(toy.FIXES)
    toy.reinstall(node)
    assert imports(node, "import ray; print(ray.worker.value_33)") == ("99\n", "")


@pytest.mark.parametrize(
    "first",
    [
        "importlib.util.find_spec('ray')",
        "with contextlib.suppress(ZeroDivisionError): import ray",
    ],
    ids=["find_spec", "failed import"],
)
def test_a_reinstall_after_ray_was_looked_for(bare, own, tmp_path, first):
    """As in a notebook that runs pip between two cells."""
    files = {**toy.FILES, "__init__.py": "import ray._private, sys; 1 / sys.works\n"}
    toy.install(bare.site, files)
    stock = shutil.copytree(bare.site, tmp_path / "stock")
    bare("hook", "install", "--strict", "--no-trial", *own)
    script = f"""
import contextlib, importlib.util, shutil, sys
sys.works = 0
{first}
for name in ("ray", "ray-1.0.0.dist-info"):
    shutil.rmtree("{bare.site}/" + name)
    shutil.copytree("{stock}/" + name, "{bare.site}/" + name)
sys.works = 1
from ray._private.worker import value_3
print(value_3)
"""
    assert imports(bare, script) == ("9\n", "")


def test_with_damaged_settings_it_stays_strict(node, own):
    node("hook", "install", "--strict", "--no-trial", *own)
    toy.write(node.site, {"raypatch-hook.json": "{"})
    assert imports(node) == ("9\n", "")
    toy.reinstall(node)
    for damage in (None, "[]", '{"strict": 0, "needs_raypatch": false}', "{"):
        toy.write(node.site, {"raypatch-hook.json": damage})
        assert "json is damaged. Run `raypatch hook install`" in imports(node, code=1)[1]
    node.follow(node.refuses("hook", "status", code=4))
    assert node.json("hook", "status", code=0)["strict"]


def test_another_ray_that_python_finds_first(node, own, tmp_path):
    other, script = tmp_path / "other", [node.python, "-c", SEEN]
    toy.install(other)
    env = {"PYTHONPATH": other}
    node("hook", "install", "--no-strict", "--no-trial", *own)
    assert (
        f"warning: Ray is not patched. Python finds the Ray at {other}"
        in run(script, env=env).stderr
    )
    node("hook", "install", "--no-trial", "--strict")
    assert "ImportError" in run(script, env=env, code=1).stderr
    toy.write(tmp_path / "checkout/ray", toy.FILES)
    assert "ImportError" in run(script, cwd=tmp_path / "checkout", code=1).stderr
    node.tools = f"{node.tools}:{other}"
    assert f"{other}/ray, which is not patched" in node("hook", "status", code=1).stdout
    node("apply", "--no-trial", *own)
    node("hook", "status")
    assert run(script, env=env).stderr == ""


def test_status_gives_the_command_that_renews_it(node, fixes, own):
    node("hook", "install", "--strict", "--no-trial", *own, "--only", "late")
    node("hook", "status", *own, "--only", "late")
    said = node("hook", "status", *own, "--skip", "shape", code=1).stdout
    assert "lacks early," in said
    node.follow(said)
    toy.author(node, fixes, "late", {toy.WORKER: toy.changed(toy.WORKER, 35)})
    assert "lacks late," in node("hook", "status", *own, "--only", "late", code=1).stdout
    toy.reinstall(node, {**toy.FILES, toy.WORKER: "# 2.0\n" + toy.FILES[toy.WORKER]}, "2.0.0")
    (problem,) = node.json("hook", "status", code=1)["problems"]
    assert "early, late does not fit" in problem["message"]
    node("port", *own)
    node.follow(problem["hint"])
    status = node.json("hook", "status", code=0)
    assert (status["strict"], status["trial"], status["fixes"]) == (True, False, ["early", "late"])


def test_renewing_it_takes_the_rows_of_a_newer_raypatch(slim, tmp_path):
    """The older one knew only a made-up Ray."""
    older = Node(tmp_path / "older", make_tools(tmp_path / "tools"))
    toy.install(older.site)
    shipped = older.tools / "raypatch/patches"
    shutil.rmtree(shipped / "progress-bars")
    toy.author(older, tmp_path / "mine", "progress-bars", toy.FIXES["late"])
    shutil.copytree(tmp_path / "mine/progress-bars", shipped / "progress-bars")
    older("hook", "install", "--only", "progress-bars")
    for path in older.site.glob("*raypatch*"):
        shutil.copy(path, slim.site)
    slim.follow(slim("hook", "status", code=1).stdout)
    assert slim.json("hook", "status", code=0)["fixes"] == slim.json("status", code=0)["fixes"]


def test_a_ray_in_the_user_site(node, own, tmp_path):
    """A venv searches that folder last, so a .pth file gives the order of a Python outside one."""
    config = node.folder / "pyvenv.cfg"
    config.write_text(config.read_text().replace("packages = false", "packages = true"))
    env = {"PYTHONUSERBASE": tmp_path / "user"}
    user = tmp_path / "user" / node.site.relative_to(node.folder)
    node("hook", "install", "--strict", "--no-trial", *own)
    toy.install(user)
    first = "import site, sys; sys.path.insert(0, site.getusersitepackages())\n"
    toy.write(node.site, {"z.pth": first})
    assert "Ray is not patched" in run([node.python, "-c", "import ray"], env=env, code=1).stderr
    assert f"{user}/ray, which is not patched" in node("hook", "status", env=env, code=1).stdout
