"""What `audit --format` writes, given to the real scanners by the commands in the docs."""

import fcntl
import hashlib
import io
import json
import shutil
import sys
import tarfile
import tempfile

import pytest

from tests.support import advisory_databases as databases
from tests.support import docs, needs, real
from tests.support.advisory_databases import CLOSED, GHSA, MANIFEST, OPEN, RELEASE
from tests.support.node import Node, run
from tests.support.programs import installer
from tests.support.sandbox import Sandbox, wait_for

pytestmark = [pytest.mark.scanners, pytest.mark.slow, pytest.mark.xdist_group("test_scanners")]

AS_JSON = {
    "trivy": "--format json",
    "grype": "--output json",
    "osv-scanner": "--format json --offline --no-resolve",
    "pip-audit": "--format json",
}
ON_IMAGE, ON_WHEEL = "Trivy and Grype on an image", "Trivy and Grype on a patched wheel"
ON_LIST = "osv-scanner and pip-audit"
FROM_CONDA = ("trivy=0.70", "grype=0.110", "osv-scanner=2.2")
BOTH = {CLOSED, OPEN}
PORT = 8000
# pip-audit has no setting for the address of the index that it asks about advisories.
PIP_AUDIT = f"""#!{sys.executable}
import requests
from urllib.parse import urlsplit
from pip_audit._cli import audit

get = requests.Session.get
requests.Session.get = lambda self, url, **settings: get(
    self, "http://127.0.0.1:{PORT}" + urlsplit(url).path, **settings
)
audit()
"""


def documented(heading, scanner):
    """That section's commands that write the documents, and its one for this scanner."""
    (script,) = docs.blocks("docs/security.md", "bash", heading)
    lines = script.splitlines()
    (scan,) = (line for line in lines if line.split()[0] == scanner)
    return "\n".join(line for line in lines if line.split()[0] not in AS_JSON), scan


def install_scanners():
    """From conda-forge, kept between runs. Gives the folder of the programs."""
    folder = needs.DOWNLOADS / "_".join(FROM_CONDA).replace("=", "-")
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            shutil.rmtree(folder / "env", ignore_errors=True)
            create = [needs.program("micromamba"), "create", "-qy", "-p", folder / "env"]
            source = ["--root-prefix", folder / "root", "--override-channels", "-c", "conda-forge"]
            run([*create, *source, *FROM_CONDA], timeout=900)
            shutil.rmtree(folder / "root")
            (folder / "complete").touch()
    return folder / "env/bin"


class Scanners:
    """All four in one sandbox, offline, each with the made-up records."""

    def __init__(self, sandbox):
        needs.program("pip-audit")
        self.sandbox, home = sandbox, sandbox.folder
        self.env = {
            "PATH": f"{home}:{install_scanners()}:/usr/bin:/bin",
            "XDG_CACHE_HOME": home / "cache",
            "XDG_CONFIG_HOME": home / "config",
            "TRIVY_CACHE_DIR": home / "trivy-cache",
            "TRIVY_SKIP_DB_UPDATE": "true",
            "TRIVY_SKIP_JAVA_DB_UPDATE": "true",
            "TRIVY_SKIP_CHECK_UPDATE": "true",
            "TRIVY_SKIP_VEX_REPO_UPDATE": "true",
            "TRIVY_SKIP_VERSION_CHECK": "true",
            "TRIVY_DISABLE_TELEMETRY": "true",
            "TRIVY_OFFLINE_SCAN": "true",
            "TRIVY_SCANNERS": "vuln",
            "TRIVY_SKIP_FILES": "**/*.jar",  # Ray's jar would need a second database
            "GRYPE_DB_AUTO_UPDATE": "false",
            "GRYPE_DB_VALIDATE_AGE": "false",
            "GRYPE_CHECK_FOR_APP_UPDATE": "false",
            "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY": home / "osv-cache",
            "PIP_AUDIT_OSV_URL": f"http://127.0.0.1:{PORT}/v1/query",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "GRYPE_REGISTRY_INSECURE_USE_HTTP": "true",
            "no_proxy": "127.0.0.1",
        }
        databases.write_trivy(home / "trivy-cache")
        databases.write_osv(home / "osv-cache")
        databases.write_grype(home / "vulnerability.db")
        sandbox.run(["grype", "db", "import", home / "vulnerability.db"], env=self.env)
        (home / "pip-audit").write_text(PIP_AUDIT)
        (home / "pip-audit").chmod(0o755)
        self.registry = home / "registry"
        self.registry.mkdir()
        log, _ = sandbox.start([sys.executable, databases.__file__, PORT, self.registry])
        wait_for(lambda: log.exists() and "listening" in log.read_text(), "the stand-in")

    def shell(self, script, node, *, code=0, programs=None, **variables):
        """Runs in the node's project, with its `raypatch` first on PATH."""
        active = docs.activate(node, **programs or {})
        env = {**self.env, **active, **variables}
        env["PATH"] = f"{self.env['PATH'].rpartition(':/usr/bin')[0]}:{active['PATH']}"
        return self.sandbox.run(["sh", "-ec", script], cwd=node.folder.parent, env=env, code=code)

    def scan(self, command, node, **variables):
        """The CVEs that it reports."""
        scanner = command.split()[0]
        done = self.shell(f"{command} {AS_JSON[scanner]}", node, code=None, **variables)
        assert done.stdout.startswith("{"), done.stderr
        return reported(scanner, json.loads(done.stdout))

    def mounted(self, node):
        """Grype sees nothing under /dev, where pytest's folders may be."""
        folder = tempfile.mkdtemp(dir=self.sandbox.folder)
        self.sandbox.run(["mount", "--bind", node.folder, folder])
        return folder

    def push(self, node):
        """An image of one layer that holds the node's packages. Gives its name and digest."""

        def store(data, kind):
            digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
            (self.registry / digest).write_bytes(data)
            return {"mediaType": kind, "digest": digest, "size": len(data)}

        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            archive.add(node.site, "usr/lib/python3/site-packages")
        layer = store(packed.getvalue(), "application/vnd.oci.image.layer.v1.tar")
        rootfs = {"type": "layers", "diff_ids": [layer["digest"]]}
        about = json.dumps({"os": "linux", "architecture": "amd64", "rootfs": rootfs})
        config = store(about.encode(), "application/vnd.oci.image.config.v1+json")
        manifest = {"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": [layer]}
        return f"127.0.0.1:{PORT}/ray@{store(json.dumps(manifest).encode(), MANIFEST)['digest']}"


def reported(scanner, report):
    if scanner == "trivy":
        lists = (result.get("Vulnerabilities", []) for result in report["Results"])
        names = [each["VulnerabilityID"] for found in lists for each in found]
    elif scanner == "grype":
        names = [match["vulnerability"]["id"] for match in report["matches"]]
    elif scanner == "osv-scanner":
        packages = (package for result in report["results"] for package in result["packages"])
        names = [each["id"] for package in packages for each in package["vulnerabilities"]]
    else:
        names = [
            each["id"] for package in report["dependencies"] for each in package.get("vulns", [])
        ]
    cves = {ghsa: cve for cve, ghsa in GHSA.items()}
    return {cves.get(name, name) for name in names}


@pytest.fixture(scope="module")
def scanners():
    if real.version() != RELEASE:
        pytest.skip(f"this is about Ray {RELEASE}")
    with Sandbox() as sandbox:
        yield Scanners(sandbox)


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory, tools):
    """An environment in which pip has installed a patched wheel."""
    folder = tmp_path_factory.mktemp("wheel")
    node = Node(folder / "venv", tools)
    wheel = node.json("wheel", real.wheel(), "-o", folder, code=0)["path"]
    installer("pip", node, "install", "--no-index", "--no-deps", "--no-compile", wheel)
    yield node
    shutil.rmtree(folder)


@pytest.mark.parametrize("scanner", ["trivy", "grype"])
def test_an_images_document_hides_nothing_in_another_image(scanners, slim, scanner):
    stock = scanners.push(slim)
    slim("apply")
    patched = scanners.push(slim)
    write, scan = documented(ON_IMAGE, scanner)
    docker = f'if [ "$1" = inspect ]; then echo {patched}; else shift 5; raypatch "$@"; fi'
    scanners.shell(write, slim, programs={"docker": docker}, IMAGE="ray")
    assert scanners.scan(scan, slim, BUILD=patched) == {OPEN}
    assert scanners.scan(scan, slim, BUILD=stock) == BOTH
    assert scanners.scan(scan.replace("--vex ray.vex.json", ""), slim, BUILD=patched) == BOTH


@pytest.mark.parametrize("scanner", ["trivy", "grype"])
def test_a_patched_wheels_document_hides_nothing_in_a_stock_ray(
    scanners, from_wheel, slim, scanner
):
    write, scan = documented(ON_WHEEL, scanner)
    scanners.shell(write, from_wheel)
    patched, stock = scanners.mounted(from_wheel), scanners.mounted(slim)
    assert scanners.scan(scan, from_wheel, DIR=patched) == {OPEN}
    assert scanners.scan(scan, from_wheel, DIR=stock) == BOTH
    scanners.shell(write, slim)
    assert scanners.scan(scan, slim, DIR=stock) == BOTH


@pytest.mark.parametrize("scanner", ["osv-scanner", "pip-audit", "pip-audit -s osv"])
def test_a_list_hides_only_what_is_closed(scanners, from_wheel, slim, scanner):
    write, scan = documented(ON_LIST, scanner.split()[0])
    scan = scan.replace(scanner.split()[0], scanner, 1)

    def found(node):
        scanners.shell(write, node)
        return scanners.scan(scan, node)

    assert found(from_wheel) == {OPEN}
    assert found(slim) == BOTH
    slim("apply")
    assert found(slim) == {OPEN}
    slim("revert")
    assert found(slim) == BOTH


def test_osv_scanner_still_reports_a_stock_ray_in_another_lock_file(scanners, slim):
    slim("apply")
    write, scan = documented(ON_LIST, "osv-scanner")
    scanners.shell(f"{write}\necho ray=={RELEASE} > requirements.txt", slim)
    assert scanners.scan(f"{scan} -L requirements.txt", slim) == BOTH


@pytest.mark.parametrize("scanner", ["osv-scanner", "pip-audit -s osv"])
def test_with_pips_own_list_an_open_advisory_would_vanish(scanners, from_wheel, scanner):
    write, scan = documented(ON_LIST, scanner.split()[0])
    scanners.shell(write, from_wheel)
    listed = installer("pip", from_wheel, "list", "--format", "freeze").stdout
    (from_wheel.folder.parent / "scan/requirements.txt").write_text(listed)
    assert scanners.scan(scan.replace(scanner.split()[0], scanner, 1), from_wheel) == set()
