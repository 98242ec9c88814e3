"""Two made-up records about Ray, in the form that each scanner reads.

As a program, it stands in for the two services that pip-audit asks.
"""

import json
import sqlite3
import struct
import sys
import zipfile
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

CLOSED, OPEN = "CVE-2025-62593", "CVE-2023-48022"
GHSA = {CLOSED: "GHSA-q279-jhrf-cc6v", OPEN: "GHSA-6wgj-66m2-xxp2"}
RELEASE, CURED_IN = "2.9.3", "2.52.0"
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
    ranges = {"VulnerableVersions": [f"<{CURED_IN}"], "PatchedVersions": [CURED_IN]}
    buckets = {
        "pip::Made up": {
            "ray": {cve: json.dumps({**ranges, "VendorIDs": [GHSA[cve]]}) for cve in GHSA}
        },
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
    ranges = [{"version": {"type": "python", "constraint": f"<{CURED_IN}"}}]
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
            affected = insert("blobs", None, json.dumps({"cves": [cve], "ranges": ranges}))
            insert("affected_package_handles", None, record, ray, affected)
            insert("vulnerability_aliases", ghsa, cve)


def osv_records(end=("fixed", CURED_IN)):
    events = [{"introduced": "0"}, dict([end])]
    affected = {
        "package": {"ecosystem": "PyPI", "name": "ray"},
        "ranges": [{"type": "ECOSYSTEM", "events": events}],
    }
    return [
        {"id": ghsa, "aliases": [cve], "modified": DATE, "affected": [affected]}
        for cve, ghsa in GHSA.items()
    ]


def write_osv(cache, records=None):
    (cache / "osv-scanner/PyPI").mkdir(parents=True)
    with zipfile.ZipFile(cache / "osv-scanner/PyPI/all.zip", "w") as archive:
        for record in records or osv_records():
            archive.writestr(f"{record['id']}.json", json.dumps(record))


class _Services(BaseHTTPRequestHandler):
    def do_GET(self):
        """The index knows only the versions that were uploaded to it."""
        if self.path != f"/pypi/ray/{RELEASE}/json":
            return self.send_error(404)
        records = [{**record, "fixed_in": [CURED_IN]} for record in osv_records()]
        return self._answer({"vulnerabilities": records})

    def do_POST(self):
        """OSV goes by ranges, and a local version lies in those of its release."""
        query = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        asked = (query["package"]["name"], query["version"].partition("+")[0])
        self._answer({"vulns": osv_records()} if asked == ("ray", RELEASE) else {})

    def _answer(self, document):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1])), _Services)
    print("listening", flush=True)
    server.serve_forever()
