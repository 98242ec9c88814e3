"""Two made-up records about Ray, in the form that each scanner reads.

The open one ends at its last affected release, as Ray's real record does, and that is 2.9.3 here.
As a program, this stands in for the two services that pip-audit asks, and for an image registry.
"""

import json
import sqlite3
import struct
import sys
import zipfile
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from packaging.version import Version

CLOSED, OPEN = "CVE-2025-62593", "CVE-2023-48022"
GHSA = {CLOSED: "GHSA-q279-jhrf-cc6v", OPEN: "GHSA-6wgj-66m2-xxp2"}
RELEASE, CURED_IN = "2.9.3", "2.52.0"
RANGE = {CLOSED: f"<{CURED_IN}", OPEN: f"<={RELEASE}"}
END = {CLOSED: {"fixed": CURED_IN}, OPEN: {"last_affected": RELEASE}}
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
DATE = "2026-01-01T00:00:00Z"
_PAGE = 4096
_GRYPE_TABLES = """
CREATE TABLE db_metadata (build_timestamp datetime, model integer, revision integer,
    addition integer);
CREATE TABLE providers (id text PRIMARY KEY);
CREATE TABLE blobs (id integer PRIMARY KEY, value text);
CREATE TABLE packages (id integer PRIMARY KEY, ecosystem text, name text);
CREATE TABLE vulnerability_handles (id integer PRIMARY KEY, name text, status text,
    provider_id text, blob_id integer);
CREATE TABLE vulnerability_aliases (name text, alias text);
CREATE TABLE affected_package_handles (id integer PRIMARY KEY, vulnerability_id integer,
    package_id integer, blob_id integer);
"""


def write_trivy(cache):
    """Trivy files a record under its CVE."""
    records = {cve: {"VulnerableVersions": [RANGE[cve]], "VendorIDs": [GHSA[cve]]} for cve in GHSA}
    buckets = {
        "pip::Made up": {"ray": {cve: json.dumps(record) for cve, record in records.items()}},
        "vulnerability": dict.fromkeys(GHSA, json.dumps({"Severity": "CRITICAL"})),
    }
    (cache / "db").mkdir(parents=True)
    (cache / "db/trivy.db").write_bytes(_bolt(buckets))
    dates = dict.fromkeys(("UpdatedAt", "NextUpdate", "DownloadedAt"), DATE)
    (cache / "db/metadata.json").write_text(json.dumps({"Version": 2, **dates}))


def _bolt(buckets):
    """A bbolt file: two meta pages, an empty free list, and one leaf page for each bucket."""
    leaf, meta, free_list = 0x02, 0x04, 0x10
    pages = [(free_list, 0, b"")]

    def add(bucket):
        heads, data = b"", b""
        for key, value in sorted(bucket.items()):
            nested = isinstance(value, dict)
            stored = struct.pack("<QQ", add(value), 0) if nested else value.encode()
            offset = 16 * len(bucket) - len(heads) + len(data)  # from this element's own head
            heads += struct.pack("<IIII", nested, offset, len(key), len(stored))
            data += key.encode() + stored
        pages.append((leaf, len(bucket), heads + data))
        return len(pages) + 1

    root = add(buckets)
    head = struct.pack("<IIIIQQQQQ", 0xED0CDAED, 2, _PAGE, 0, root, 0, 2, root + 1, 0)
    fnv1a = 0xCBF29CE484222325
    for byte in head:
        fnv1a = (fnv1a ^ byte) * 0x100000001B3 % 2**64
    pages[:0] = [(meta, 0, head + struct.pack("<Q", fnv1a))] * 2
    assert all(len(body) <= _PAGE - 16 for *_, body in pages)
    return b"".join(
        struct.pack(f"<QHHI{_PAGE - 16}s", number, kind, count, 0, body)
        for number, (kind, count, body) in enumerate(pages)
    )


def write_grype(path):
    """Grype files a record under its GHSA. `grype db import` adds the tables that this lacks."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(_GRYPE_TABLES)

        def insert(table, *row):
            marks = ", ".join("?" * len(row))
            return database.execute(f"INSERT INTO {table} VALUES ({marks})", row).lastrowid

        insert("db_metadata", DATE, 6, 1, 0)
        insert("providers", "github")
        ray = insert("packages", None, "python", "ray")
        for cve, ghsa in GHSA.items():
            about = insert("blobs", None, json.dumps({"id": ghsa, "aliases": [cve]}))
            record = insert("vulnerability_handles", None, ghsa, "active", "github", about)
            ranges = [{"version": {"type": "python", "constraint": RANGE[cve]}}]
            affected = insert("blobs", None, json.dumps({"cves": [cve], "ranges": ranges}))
            insert("affected_package_handles", None, record, ray, affected)
            insert("vulnerability_aliases", ghsa, cve)


def osv_record(cve):
    affected = {
        "package": {"ecosystem": "PyPI", "name": "ray"},
        "ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, END[cve]]}],
    }
    return {"id": GHSA[cve], "aliases": [cve], "modified": DATE, "affected": [affected]}


def write_osv(cache):
    (cache / "osv-scanner/PyPI").mkdir(parents=True)
    with zipfile.ZipFile(cache / "osv-scanner/PyPI/all.zip", "w") as archive:
        for cve, ghsa in GHSA.items():
            archive.writestr(f"{ghsa}.json", json.dumps(osv_record(cve)))


class _Services(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/v2/"):
            return self._registry()
        # The index knows only the versions that were uploaded to it.
        if self.path != f"/pypi/ray/{RELEASE}/json":
            return self.send_error(404)
        records = [{**osv_record(cve), "fixed_in": [CURED_IN]} for cve in GHSA]
        return self._answer(json.dumps({"vulnerabilities": records}).encode())

    def do_POST(self):
        """OSV sorts the version among a range's ends, and a local one comes after its release."""
        query = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        version = Version(query["version"])
        inside = {CLOSED: version < Version(CURED_IN), OPEN: version <= Version(RELEASE)}
        found = [osv_record(c) for c in GHSA if inside[c] and query["package"]["name"] == "ray"]
        self._answer(json.dumps({"vulns": found} if found else {}).encode())

    def _registry(self):
        """Manifests and layers are files of one folder, each named by its digest."""
        stored = Path(sys.argv[2], self.path.rpartition("/")[2])
        if self.path == "/v2/":
            return self._answer(b"{}")
        if not stored.is_file():
            return self.send_error(404)
        return self._answer(stored.read_bytes(), MANIFEST)

    def _answer(self, data, kind="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), _Services)
    print("listening", flush=True)
    server.serve_forever()
