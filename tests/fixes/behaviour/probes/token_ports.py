"""What each listening port in the sandbox does with a caller who has no credentials.

It sends one GET, or the greeting that opens an HTTP/2 connection, and calls no method. It comes
from 127.0.0.2, which to the cluster on 127.0.0.1 is another host.
"""

import json
import os
import re
import socket
import ssl
from pathlib import Path

import ray  # noqa: F401 (it puts its psutil on the path)

# isort: split
import psutil

GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"
GET = b"GET /metrics HTTP/1.1\r\nHost: localhost\r\nUser-Agent: test\r\n\r\n"
OWNERS = {
    "GCS": r"^\S*/gcs_server ",
    "raylet": r"^\S*/raylet ",
    "Ray Client": r"ray\.util\.client\.server",
    "dashboard": r"dashboard/dashboard\.py",
    "agent": r"dashboard/agent\.py|^ray::DashboardAgent",
    "runtime-env agent": r"runtime_env/agent/main\.py|^ray::RuntimeEnvAgent",
    "autoscaler": r"autoscaler/\w+/monitor\.py",
    "Serve proxy": r"^ray::ProxyActor",
    "worker or driver": r"^ray::|^ray-dashboard-|default_worker\.py|multiprocessing",
}


def answer(port, message, tls=None):
    try:
        with socket.create_connection(("127.0.0.1", port), 60, ("127.0.0.2", 0)) as plain:
            connection = tls.wrap_socket(plain) if tls else plain
            connection.sendall(message)
            return connection.recv(99)
    except (ConnectionResetError, BrokenPipeError, ssl.SSLError):
        return b""


def speaks_grpc(port, tls=None):
    return answer(port, GREETING, tls)[3:4] == b"\4"  # a SETTINGS frame


def tls_context(*certificate):
    context = ssl.create_default_context(cafile=os.environ["RAY_TLS_CA_CERT"])
    context.check_hostname = False
    context.set_alpn_protocols(["h2"])
    if certificate:
        context.load_cert_chain(*certificate)
    return context


def verdict(port):
    status = re.match(rb"HTTP/1\.\d (\d+)", answer(port, GET))
    if status:
        return "wants a token" if status[1] == b"401" else "open"
    if speaks_grpc(port) or speaks_grpc(port, tls_context()):
        return "open gRPC"
    own = tls_context(os.environ["RAY_TLS_SERVER_CERT"], os.environ["RAY_TLS_SERVER_KEY"])
    return "wants a certificate" if speaks_grpc(port, own) else "unknown"


found = {}
for each in psutil.net_connections("tcp"):
    if each.status == "LISTEN":
        try:
            command = " ".join(psutil.Process(each.pid).cmdline())
            seen = verdict(each.laddr.port)
        except (psutil.NoSuchProcess, ConnectionRefusedError):
            continue  # an idle worker has ended
        owner = next((name for name, text in OWNERS.items() if re.search(text, command)), command)
        found[owner] = sorted({*found.get(owner, ()), seen})
Path("found.json").write_text(json.dumps(found))
