"""The security fixes on live clusters, with harmless values: a header, a pickled integer."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.fixes.behaviour.conftest import PROBES, probe
from tests.support.guarded import AGENT_PORT, install, start
from tests.support.node import run
from tests.support.sandbox import Sandbox

pytestmark = [pytest.mark.guards, pytest.mark.slow]
# Nothing newer than the day after the release is installed. 2.9.3's Ray Data needs older still.
PICKLES = {
    "2.9.3": ["webdataset", "numpy", "type"],
    "2.52.0": ["webdataset", "numpy", "tensor", "object"],
}
OPT_INS = {
    "webdataset": "RAY_DATA_WEBDATASET_ALLOW_UNSAFE_DESERIALIZATION",
    "tensor": "RAY_DATA_AUTOLOAD_CLOUDPICKLE_TENSOR_METADATA",
    "object": "RAY_DATA_AUTOLOAD_PICKLE_OBJECT_SCALAR",
    "type": "RAY_DATA_AUTOLOAD_PYEXTENSIONTYPE",
}
PLAIN = ["plain webdataset", "plain numpy", "plain tensor", "stock tensor", "plain image"]


def read(box, node, cases, env=()):
    files = node.folder / "files"
    box.run([node.python, PROBES / "guard_reads.py", files, *cases], env=env)
    return json.loads((box.folder / "read.json").read_text())


def use_clients(box, node):
    found = probe(box, node, "guard_clients")
    submit = [node.folder / "bin" / "ray", "job", "submit", "--address=http://127.0.0.1:8265"]
    return {**found, "submit": box.run([*submit, "--", "expr", "6000", "+", "543210"], code=None)}


def look(node, release):
    pickles, found = PICKLES[release], {}
    with Sandbox() as box:
        start(box, node)
        found["stock"] = read(box, node, [*pickles, "image"])
        if "object" in pickles:
            found["stock readers"] = probe(box, node, "guard_readers")
        found["stock"].update(probe(box, node, "guard_requests", AGENT_PORT))

    node("apply", "--with", "security,no-profiling")
    if release == "2.9.3":  # whose dashboard, unlike later ones, works in an install made of links
        build = node.ray / "dashboard/client/build"
        run(["cp", "-rs", build.rename(node.folder / "build"), build])
    with ThreadPoolExecutor(1) as pool, Sandbox() as box:
        start(box, node)
        found["patched"] = probe(box, node, "guard_requests", AGENT_PORT)
        clients = pool.submit(use_clients, box, node)
        found["patched"].update(read(box, node, [*pickles, "image", "numpy allowed", *PLAIN]))
        settings = {OPT_INS[case]: 1 for case in pickles if case in OPT_INS}
        found["opted in"] = read(box, node, [case for case in pickles if case in OPT_INS], settings)
        found["clients"] = clients.result()
        found["secrets"] = probe(box, node, "guard_secrets")
        if "object" in pickles:
            found["patched readers"] = probe(box, node, "guard_readers")
    return found


@pytest.fixture(scope="module", params=list(PICKLES))
def seen(request, tmp_path_factory, tools):
    """From one stock cluster and then one patched cluster, which share a venv and its bytecode."""
    node = install(tmp_path_factory.mktemp("guards"), tools, request.param)
    try:
        return look(node, request.param)
    finally:
        shutil.rmtree(node.folder)


@pytest.mark.parametrize(
    ("case", "answer", "refusal"),
    [
        ("head upload", 200, 405),
        ("head job", 400, 405),  # 400 is the handler's own answer to an empty job
        ("agent read", 200, 403),
        ("agent job", 400, 403),
    ],
)
def test_a_browser_is_refused(seen, case, answer, refusal):
    stock, patched = seen["stock"][case], seen["patched"][case]
    assert stock["none"] == stock["Origin"] == answer
    assert patched == {**dict.fromkeys(stock, refusal), "none": answer}


def test_a_browser_may_still_read_from_the_head(seen):
    assert set(seen["patched"]["head read"].values()) == {200}


def test_a_browser_cannot_kill_an_actor(seen):
    stock, patched = seen["stock"]["head kill"], seen["patched"]["head kill"]
    assert stock["Origin"] == stock["none"] != 405
    assert patched == {**dict.fromkeys(stock, 405), "none": stock["none"]}


def test_profiling_is_off(seen):
    assert seen["stock"]["head profile"]["none"] == 500  # for the lack of a process id
    assert seen["patched"]["head profile"]["none"] == 403


def test_the_dashboards_script_is_served(seen):
    assert seen["patched"]["script"] == 200


def test_env_vars_reach_programs_and_no_browser(seen):
    assert {"/api/jobs/", "/api/v0/runtime_envs"} <= set(seen["secrets"]["program"])
    assert seen["secrets"]["browser"] == []
    assert set(seen["secrets"]["redacted"]) >= set(seen["secrets"]["program"])


def test_env_vars_are_not_in_the_runtime_env_agents_logs(seen):
    assert '"PASSWORD": "<redacted>"' in seen["secrets"]["logs"]
    assert "made-up-password" not in seen["secrets"]["logs"]


def test_an_image_in_another_format_is_refused(seen):
    assert seen["stock"]["image"] == 7
    assert "RAY_DATA_EXTRA_IMAGE_FORMATS" in seen["patched"]["image"]


def test_each_table_reader_refuses_pickles(seen):
    if "stock readers" not in seen:
        pytest.skip("this Ray has no object columns")
    assert len(seen["stock readers"]) == 6
    for reader, stock in seen["stock readers"].items():
        plain, pickled = seen["patched readers"][reader]
        assert stock == [7, 7]
        assert plain == 7
        assert OPT_INS["object"] in pickled, reader


def test_a_log_glob_stays_in_the_log_folder(seen):
    assert seen["stock"]["glob outside"] == ["../beside.txt"]
    status, text = seen["patched"]["glob outside"]
    assert status == 500
    assert "beside.txt" not in text
    assert "RAY_DASHBOARD_ALLOW_ANY_LOG_GLOB=1" in text
    assert seen["patched"]["glob inside"] == ["raylet.out"]


def test_pickles_are_refused_with_the_way_to_allow_them(seen):
    for case in seen["stock"].keys() & {"webdataset", "numpy", "tensor", "object"}:
        assert seen["stock"][case] == 7, case
        assert OPT_INS.get(case, "allow_pickle=False") in str(seen["patched"][case]), case
    if "type" in seen["stock"]:
        assert seen["stock"]["type"] == "IdleType"
        assert OPT_INS["type"] in seen["patched"]["type"]


def test_each_opt_in_reads_what_stock_reads(seen):
    assert seen["opted in"] == {case: seen["stock"][case] for case in seen["opted in"]}
    assert seen["patched"]["numpy allowed"] == 7


@pytest.mark.parametrize("case", PLAIN)
def test_ordinary_reads_work(seen, case):
    assert seen["patched"][case] == 7


def test_ray_job_submit_works(seen):
    done = seen["clients"]["submit"]
    assert done.returncode == 0, done.stderr
    assert "549210" in done.stdout


def test_the_job_sdk_works(seen):
    status, log = seen["clients"]["job"]
    assert status == "SUCCEEDED"
    assert "words from an upload" in log


def test_serve_deploy_works(seen):
    assert seen["clients"]["greeting"] == "hello"


def test_the_state_api_works(seen):
    assert "sdk-job" in seen["clients"]["jobs"]
    assert "ServeController" in seen["clients"]["actors"]
    assert "words from an upload" in seen["clients"]["log"]
