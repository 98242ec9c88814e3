"""Each symptom is in a real error of stock Ray, and `explain` names just its fix for that error.

A check provokes the defect and catches the error. Here it runs with every error that it catches
printed, as Python would print it.
"""

import ast
import os
from contextlib import contextmanager

import pytest

from raypatch.desk.stock.environments import Environments
from raypatch.desk.stock.rays import StockRays
from raypatch.node.catalog.builtin import builtin, known_releases
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.pairs import contents_with
from raypatch.node.catalog.pins import read_pins
from raypatch.node.catalog.selection import resolve_all
from raypatch.node.target.interpreter import find_interpreter

pytestmark = [pytest.mark.symptoms, pytest.mark.slow]

PINS = {pin.about.name: pin for pin in read_pins().pins}
ABOUT = {**builtin().fixes, **{name: pin.about for name, pin in PINS.items()}}
_RUN_OUT_OF_FILES = """
import resource
soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 10, hard))
JOBS = 200
try:
    asyncio.run(files_left_open())
finally:
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
"""
_REFUSE_THE_TOKEN = """
def refuse(*_, **__):
    response = requests.Response()
    response.status_code, response.reason = 401, "Unauthorized"
    return response
requests.Session.request = refuse
autoscaling_config.time.sleep = lambda seconds: None
try:
    provider._get("pods")
except requests.HTTPError:
    pass
producer._fetch_ray_cr_from_k8s_with_retries()
"""
_UPLOAD_A_MODULE = """
from ray._private.runtime_env import py_modules
received.clear()
py_modules.upload_package_if_needed = lambda *_, **__: upload()
wanted = inspect.signature(py_modules.upload_py_modules_if_needed).parameters
more = wanted.keys() & {"include_gitignore"}
py_modules.upload_py_modules_if_needed({"py_modules": ["code"]}, **dict.fromkeys(more, True))
"""
GOING_ON = {
    "job-fd-leak": _RUN_OUT_OF_FILES,
    "job-log-bytes": "manager.get_job_logs('job')",
    "kuberay-token": _REFUSE_THE_TOKEN,
    "runtime-env-fd-leak": _RUN_OUT_OF_FILES,
    "serve-jinja2": "del sys.modules['jinja2']; import ray.serve",
    "task-error-pickle": "import ray.util.client.client_pickler as c; c.loads_from_server(data)",
    "unpicklable-exceptions": "RayError.from_bytes(sent)",
    "working-dir-race": _UPLOAD_A_MODULE,
}
"""Where a check stops short of the error that a user gets: what runs after it, with its names."""
OTHER_PACKAGES = {
    "no-pkg-resources": [("setuptools==70.0.0",), ("setuptools==75.8.0",)],
    "pyarrow-autoload": [("fsspec", "numpy==1.26.4", "pandas==2.1.4", "pyarrow==21.0.0")],
}
"""Where the error depends on a package's version."""


def printing_errors(source):
    tree = ast.parse(source)
    for handler in (node for node in ast.walk(tree) if isinstance(node, ast.ExceptHandler)):
        handler.body.insert(0, ast.parse("__import__('traceback').print_exc()").body[0])
    return ast.unparse(tree)


def script_for(fix):
    with open(fix.check, encoding="utf-8") as stream:
        check = printing_errors(stream.read())
    # A stand-in in a check takes the place of a library, so its frames must look like one's.
    run = "exec(compile({!r}, '/site-packages/stand_in.py', 'exec'))\n"
    after = run.format(printing_errors(GOING_ON.get(fix.name, "")))
    return f"try:\n    {run.format(check)}except SystemExit:\n    pass\n{after}".encode()


def releases_for(fix):
    """One for each version of the fix, the most common first."""
    if fix.name in PINS:
        needing = list(filter(PINS[fix.name].is_for, known_releases()))
        found = [needing[0], needing[-1]]
    else:
        needing = [release for row in fix.rows if row.pairs for release in row.releases]
        found = [
            *{
                (*(p.files.stem for p in r.pairs),): r.releases[-1] for r in fix.rows if r.pairs
            }.values()
        ]
    return list(dict.fromkeys([*({"2.9.3"} & {*needing}), *reversed(found)]))


@contextmanager
def stock_ray(fix, release, needs):
    """With only the other fixes that the check needs, or for a pin, with the recommended ones."""
    with StockRays(find_interpreter(), print) as rays:
        survey = rays.survey(release)
        names = builtin().usual if fix.name in PINS else needs.fixes
        others = resolve_all({name: ABOUT[name] for name in names}, release, survey.stock_hash)
        contents = contents_with(load(others, survey.stock), survey.stock)
        environments = rays.enter_context(Environments(survey, rays, release))
        with environments.get(needs).checker.sandbox(contents, script_for(fix)) as box:
            yield box


def errors_of(fix, sandbox):
    variants = [
        fix.check_needs._replace(packages=each) for each in OTHER_PACKAGES.get(fix.name, ())
    ]
    for release in releases_for(fix):
        for needs in [fix.check_needs, *variants]:
            with stock_ray(fix, release, needs) as box:
                env = {k: v for k, v in box.environment.items() if os.environ.get(k) != v}
                words = ["sh", "-c", '"$@"; exit', "sh", *box.command]  # a check has a parent
                done = sandbox.run(words, env=env, cwd=f"{box.folder}/work", code=None)
            yield release, done.stderr + done.stdout


@pytest.mark.parametrize("name", [name for name, fix in ABOUT.items() if fix.symptoms])
def test_the_real_error_leads_to_its_fix_and_no_other(name, bare, sandbox, monkeypatch):
    monkeypatch.setenv("RAYPATCH_INSTALLER", "uv")
    fix, said = ABOUT[name], []
    unseen = set(fix.symptoms)
    for release, log in errors_of(fix, sandbox):
        said.append(log)
        if seen := {each for each in fix.symptoms if each.text in log and each.file in log}:
            found = bare.json("explain", "-", "--ray-version", release, input=log)
            assert [match["name"] for match in found["matches"]] == [name], log
            unseen -= seen
        if not unseen:
            return
    pytest.fail(f"no error had {unseen}:\n{said[0]}")
