"""The security fixes refuse no harmless client or file, and each refusal names its switch."""

import json
import shutil

import pytest

from tests.fixes.behaviour.conftest import probe
from tests.fixes.workload.cluster import SETTINGS, cluster
from tests.support import front, needs
from tests.support.guarded import AGENT_PORT, CHROMIUM_FLAGS, install, start
from tests.support.sandbox import Sandbox, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.long]
HEAD = "http://127.0.0.1:8265"
FETCH = """
const [url, options] = process.argv.slice(1);
fetch(url, JSON.parse(options)).then(
  async reply => console.log(JSON.stringify([reply.status, await reply.text()])),
  () => console.log("[0]"),
);
"""


def fetch(box, url, **options):
    """The status and the text that Node.js gets."""
    return json.loads(
        box.run([needs.program("node"), "-e", FETCH, url, json.dumps(options)]).stdout
    )


def start_with_agent(box, node):
    box.env.update(SETTINGS)
    start(box, node, "--no-monitor")
    for url in (f"{HEAD}/api/version", f"http://127.0.0.1:{AGENT_PORT}/api/local_raylet_healthz"):
        wait_for(lambda url=url: fetch(box, url)[0], url)


def chromium():
    return [needs.program("chromium"), *CHROMIUM_FLAGS]


@pytest.fixture(scope="module")
def installed(tmp_path_factory, tools):
    """Gives a release, with only these fixes. Each `copy` is an environment of its own."""
    nodes = {}

    def get(release, fixes, copy=0):
        if (release, copy) not in nodes:
            folder = tmp_path_factory.mktemp("security")
            nodes[release, copy] = install(folder, tools, release, "default,data")
        node = nodes[release, copy]
        node(*(["apply", "--only", fixes] if fixes else ["revert"]))
        return node

    yield get
    for node in nodes.values():
        shutil.rmtree(node.folder)


@pytest.fixture(scope="module", params=["2.9.3", "2.52.0"])
def seen(request, installed):
    node = installed(request.param, "browser-guard,env-vars-browser")
    job = {
        "entrypoint": "true",
        "submission_id": "from-node",
        "runtime_env": {"env_vars": {"K": "made-up"}},
    }
    with Sandbox() as box:
        start_with_agent(box, node)
        return {
            "submit": fetch(box, f"{HEAD}/api/jobs/", method="POST", body=json.dumps(job)),
            "read": fetch(box, f"{HEAD}/api/jobs/from-node"),
            "agent": fetch(box, f"http://127.0.0.1:{AGENT_PORT}/api/local_raylet_healthz"),
            "chromium": probe(box, node, "guard_chromium", AGENT_PORT, *chromium()),
        }


def test_node_js_submits_a_job_and_reads_its_env_vars(seen):
    assert [seen[case][0] for case in ("submit", "read", "agent")] == [200] * 3
    assert json.loads(seen["read"][1])["runtime_env"]["env_vars"] == {"K": "made-up"}


@pytest.mark.parametrize("host", ["127.0.0.1", "dashboard.test"])
def test_chromium_is_refused_though_it_calls_itself_node_js(seen, host):
    answers = seen["chromium"][host]
    assert {case: status for case, (status, _) in answers.items()} == {
        **dict.fromkeys(["job", "delete", "kill"], 405),
        **dict.fromkeys(["agent read", "agent job"], 403),
        "read": 200,
    }
    for case in ("delete", "kill", "agent read"):
        assert "RAY_DASHBOARD_ALLOW_BROWSERS=1" in answers[case][1]
    assert "made-up" not in answers["read"][1]
    assert "RAY_DASHBOARD_REDACT_RUNTIME_ENV=0" in answers["read"][1]


def test_the_switches_let_a_browser_in(installed):
    node = installed("2.9.3", "browser-guard,env-vars-browser")
    page = {"Origin": "http://localhost"}
    job = {
        "entrypoint": "true",
        "submission_id": "job",
        "runtime_env": {"env_vars": {"K": "made-up"}},
    }
    with Sandbox() as box:
        box.env.update(RAY_DASHBOARD_ALLOW_BROWSERS=1, RAY_DASHBOARD_REDACT_RUNTIME_ENV=0)
        start_with_agent(box, node)
        assert (
            fetch(box, f"{HEAD}/api/jobs/", method="POST", body=json.dumps(job), headers=page)[0]
            == 200
        )
        assert "made-up" in fetch(box, f"{HEAD}/api/jobs/job", headers=page)[1]
        assert (
            fetch(box, f"http://127.0.0.1:{AGENT_PORT}/api/local_raylet_healthz", headers=page)[0]
            == 200
        )


@pytest.mark.parametrize("release", ["2.9.3", "2.52.0"])
def test_common_images_load_and_the_switch_allows_others(installed, release):
    node = installed(release, "image-formats")
    common = ["WEBP", "JPEG2000", "PPM", "TGA", "ICO"]
    with cluster(node, cpus=1, dashboard=False) as box:
        found = probe(box, node, "guard_images", *common, "PCX")
        box.env["RAY_DATA_EXTRA_IMAGE_FORMATS"] = "pcx"
        assert probe(box, node, "guard_images", "PCX") == {"PCX": [7, 7]}
    refusals = found.pop("PCX")
    assert found == {kind: [7, 7] for kind in common}
    assert ["RAY_DATA_EXTRA_IMAGE_FORMATS" in refusal for refusal in refusals] == [True, True]


@pytest.mark.parametrize("release", ["2.52.0", "2.54.0"])
def test_stock_and_patched_nodes_read_each_others_tensors(installed, release):
    stock, patched = installed(release, ""), installed(release, "tensor-metadata-pickle", copy=1)
    rows = [[300, 1, 1, 2, 2100], [300, 1, 3, 1, 2100]]
    with Sandbox() as box:
        box.env.update(SETTINGS)
        box.start_head(stock, "--num-cpus=2", '--resources={"stock": 1}', "--no-monitor")
        box.start_worker(patched, "--num-cpus=2", '--resources={"patched": 1}')
        for driver in (stock, patched):
            found = probe(box, driver, "guard_tensors")
            assert found == {case: sorted(rows * (2 if "both" in case else 1)) for case in found}
            assert len(found) == 6


def test_a_pickled_type_is_an_error_and_not_a_column_of_other_values(installed):
    node = installed("2.9.3", "pyarrow-autoload")
    script = """
import pyarrow as pa, ray.data
class Idle(pa.PyExtensionType):
    def __init__(self): super().__init__(pa.int64())
    def __reduce__(self): return Idle, ()
print(type(pa.ipc.read_schema(pa.schema({"x": Idle()}).serialize()).field("x").type).__name__)
"""
    with Sandbox() as box:
        assert (
            "RAY_DATA_AUTOLOAD_PYEXTENSIONTYPE=1"
            in box.run([node.python, "-c", script], code=1).stderr
        )
        box.env["RAY_DATA_AUTOLOAD_PYEXTENSIONTYPE"] = 1
        assert box.run([node.python, "-c", script]).stdout == "Idle\n"


@pytest.fixture(scope="module", params=["2.9.3", "2.47.1"])
def logins(request, installed):
    node = installed(request.param, "dashboard-token,browser-guard")
    with Sandbox() as box:
        box.env.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN="made-up-token")
        (box.folder / "token").write_text("made-up-token")
        box.run(front.certificate_command(needs.program("openssl"), "proxy.pem"))
        start_with_agent(box, node)
        found = probe(box, node, "token_cookie", "proxy.pem", *chromium())
        command = [node.folder / "bin" / "ray", "list", "nodes", f"--address={HEAD}"]
        found["list"] = box.run(command, env={"RAY_AUTH_MODE": ""}, code=None).stderr
        return found


def test_an_application_on_the_same_host_gets_no_cookie(logins):
    assert (
        logins["direct"]["application"].strip()
        == logins["proxy"]["application"].strip()
        == "Cookies:"
    )
    assert logins["after an old login"].strip() == "Cookies:"


def test_the_cookie_has_its_own_path_and_is_secure_behind_https(logins):
    cookies = [logins[way]["cookie"] for way in ("direct", "proxy")]
    assert [(cookie["path"], cookie["secure"]) for cookie in cookies] == [
        ("/ray-dashboard", False),
        ("/team/ray-dashboard", True),
    ]
    assert logins["direct"]["absolute"] == 200


def test_the_cookie_is_not_the_token_and_only_reads(logins):
    assert "made-up-token" not in logins["direct"]["cookie"]["value"]
    assert logins["with the cookie"] == {"read": 200, "job": 401, "kill": 401, "as a token": 403}


def test_ray_list_says_that_a_token_is_needed(logins):
    assert "no token was sent. Set RAY_AUTH_MODE=token" in logins["list"].splitlines()[-1]
