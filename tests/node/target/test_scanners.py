"""What `audit --format` writes, given to the real scanners by the commands in the docs."""

import fcntl
import hashlib
import json
import re
import shutil
import sys
import tarfile
import tempfile

import pytest

from tests.support import advisory_databases as databases
from tests.support import docs, needs, real
from tests.support.advisory_databases import CLOSED, GHSA, OPEN, RELEASE
from tests.support.node import Node, run
from tests.support.programs import installer
from tests.support.sandbox import Sandbox, wait_for

pytestmark = [pytest.mark.scanners, pytest.mark.slow, pytest.mark.xdist_group("test_scanners")]

SCANNERS = ("Trivy", "Grype", "osv-scanner", "pip-audit")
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


def documented(scanner):
    """Its row of the table: the command that writes the document, and the one that scans."""
    page = (needs.ROOT / "docs/security.md").read_text(encoding="utf-8")
    write = None
    for name, own, scan in re.findall(r"(?m)^\| (\S+) \| (?:`(.+)`|The same) \| `(.+)` \|$", page):
        write = own or write
        if name == scanner:
            return write, scan
    raise AssertionError(f"the docs have no row for {scanner}")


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
            "no_proxy": "127.0.0.1",
        }
        databases.write_trivy(home / "trivy-cache")
        databases.write_osv(home / "osv-cache")
        databases.write_grype(home / "vulnerability.db")
        sandbox.run(["grype", "db", "import", home / "vulnerability.db"], env=self.env)
        (home / "pip-audit").write_text(PIP_AUDIT)
        (home / "pip-audit").chmod(0o755)
        log, _ = sandbox.start([sys.executable, databases.__file__, PORT])
        wait_for(lambda: log.exists() and "listening" in log.read_text(), "the stand-in")

    def shell(self, script, node, **settings):
        return self.sandbox.run(["sh", "-c", script], cwd=node.folder.parent, **settings)

    def write(self, scanner, node, options=""):
        script = documented(scanner)[0].replace(" audit ", f" audit {options} ")
        return self.shell(script, node, env=docs.activate(node))

    def scan(self, scanner, node, options="", *, document=True):
        """The CVEs that it reports."""
        # Grype sees nothing under /dev, where pytest's folders may be.
        mounted = tempfile.mkdtemp(dir=self.sandbox.folder)
        self.sandbox.run(["mount", "--bind", node.folder, mounted])
        command = documented(scanner)[1].replace("DIR", mounted)
        if not document:
            command, count = re.subn(r" (--vex \S+|--config \S+|\$\(.*\))", "", command)
            assert count == 1
        added = {
            "Trivy": "--format json --exit-code 1",
            "Grype": "--output json",
            "osv-scanner": "--format json --offline --no-resolve",
            "pip-audit": f"--format json --path {node.site}",
        }
        done = self.shell(f"{command} {added[scanner]} {options}", node, env=self.env, code=None)
        assert done.stdout.startswith("{"), done.stderr
        found = reported(scanner, json.loads(done.stdout))
        assert done.returncode == (bool(found) and scanner != "Grype"), done.stderr
        return found


def reported(scanner, report):
    if scanner == "Trivy":
        lists = (result.get("Vulnerabilities", []) for result in report["Results"])
        names = [each["VulnerabilityID"] for found in lists for each in found]
    elif scanner == "Grype":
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


def write_requirements(node):
    pins = installer("pip", node, "list", "--format", "freeze").stdout
    (node.folder.parent / "requirements.txt").write_text(pins)
    return pins


def save_image(node):
    """An image of one layer that holds the node's packages, as `docker save` writes it."""
    folder = node.folder.parent
    with tarfile.open(folder / "layer.tar", "w") as layer:
        layer.add(node.site, "usr/lib/python3/site-packages")
    digest = hashlib.sha256((folder / "layer.tar").read_bytes()).hexdigest()
    config = {"os": "linux", "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}"]}}
    manifest = [{"Config": "config.json", "RepoTags": ["ray-patched"], "Layers": ["layer.tar"]}]
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "manifest.json").write_text(json.dumps(manifest))
    with tarfile.open(folder / "image.tar", "w") as image:
        for name in ("manifest.json", "config.json", "layer.tar"):
            image.add(folder / name, name)
    return folder / "image.tar"


@pytest.fixture(scope="module")
def scanners():
    if real.version() != RELEASE:
        pytest.skip(f"this is about Ray {RELEASE}")
    with Sandbox() as sandbox:
        yield Scanners(sandbox)


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory, tools):
    """An environment in which pip has installed a patched wheel, and that wheel."""
    folder = tmp_path_factory.mktemp("wheel")
    node = Node(folder / "venv", tools)
    wheel = node.json("wheel", real.wheel(), "--with", "security", "-o", folder, code=0)["path"]
    installer("pip", node, "install", "--no-index", "--no-deps", "--no-compile", wheel)
    assert f"ray=={RELEASE}+raypatch." in write_requirements(node)
    yield node, wheel
    shutil.rmtree(folder)


@pytest.mark.parametrize("scanner", SCANNERS)
def test_only_a_patched_rays_document_hides_and_only_what_is_closed(scanners, slim, scanner):
    write_requirements(slim)
    scanners.write(scanner, slim)
    assert scanners.scan(scanner, slim) == BOTH
    slim("apply", "--with", "security")
    assert scanners.scan(scanner, slim, document=False) == BOTH
    scanners.write(scanner, slim)
    assert scanners.scan(scanner, slim) == {OPEN}


@pytest.mark.parametrize("scanner", SCANNERS)
def test_a_patched_wheel(scanners, from_wheel, scanner):
    node, wheel = from_wheel
    options = "-s osv" if scanner == "pip-audit" else ""
    scanners.write(scanner, node, f"--wheel {real.wheel()}")
    assert scanners.scan(scanner, node, options) == BOTH
    assert scanners.scan(scanner, node, options, document=False) == BOTH
    scanners.write(scanner, node, f"--wheel {wheel}")
    assert scanners.scan(scanner, node, options) == {OPEN}


@pytest.mark.parametrize("scanner", SCANNERS)
def test_a_patched_wheels_document_on_a_stock_ray(scanners, from_wheel, slim, scanner):
    """OpenVEX names the version, and the other two formats name none."""
    write_requirements(slim)
    scanners.write(scanner, slim, f"--wheel {from_wheel[1]}")
    assert scanners.scan(scanner, slim) == (BOTH if scanner in ("Trivy", "Grype") else {OPEN})


def test_pip_audit_skips_a_patched_wheel_and_audit_warns_of_it(scanners, from_wheel):
    node, wheel = from_wheel
    for options in ("", f"--wheel {wheel}"):
        assert "`-s osv`" in scanners.write("pip-audit", node, options).stderr
    assert scanners.scan("pip-audit", node) == set()


def test_osv_scanner_skips_a_wheel_that_is_required_by_its_path(scanners, from_wheel, bare):
    node, wheel = from_wheel
    frozen = installer("pip", node, "freeze").stdout
    assert frozen.startswith("ray @ file:")
    (bare.folder.parent / "requirements.txt").write_text(frozen + "click==8.1.7\n")
    scanners.write("osv-scanner", bare, f"--wheel {wheel}")
    assert scanners.scan("osv-scanner", bare) == set()


def test_osv_scanner_needs_the_plain_version_for_a_record_that_ends_at_it(
    scanners, from_wheel, tmp_path, monkeypatch
):
    node, wheel = from_wheel
    databases.write_osv(tmp_path, databases.osv_records(("last_affected", RELEASE)))
    monkeypatch.setitem(scanners.env, "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY", tmp_path)
    scanners.write("osv-scanner", node, f"--wheel {wheel}")
    assert scanners.scan("osv-scanner", node) == set()
    (plain,) = docs.blocks("docs/security.md", "bash", "Scanners")
    pip = f'exec {sys.executable} -m pip --python {node.python} "$@"'
    try:
        scanners.shell(plain, node, env=docs.activate(node, pip=pip))
        assert scanners.scan("osv-scanner", node) == {OPEN}
    finally:
        write_requirements(node)


def test_the_scan_that_ends_the_recipe_for_an_image(scanners, slim):
    slim("apply", "--with", "security")
    scanners.write("Trivy", slim)
    (recipe,) = docs.blocks("docs/security.md", "bash", "An image, built and scanned in CI")
    scan = recipe.splitlines()[-1].replace("ray-patched", f"--input {save_image(slim)}")
    done = scanners.shell(f"{scan} --format json", slim, env=scanners.env, code=1)
    assert reported("Trivy", json.loads(done.stdout)) == {OPEN}
