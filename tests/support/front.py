"""Small HTTP servers on loopback: a stand-in for a dashboard, and a TLS proxy for a real one.

As a script, this is the proxy: it takes its certificate, its port and its path prefix.
"""

import http.client
import json
import ssl
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        with suppress(OSError):  # the client may have given up
            self.server.respond(self)

    do_GET = do_PUT = do_POST = do_DELETE = handle_any

    def answer(self, body=b"", status=200, **headers):
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def serving(respond, certificate=None, port=0):
    """Gives the server, with its `url` and the `requests` that it has had."""
    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.respond, server.requests = respond, []
        server.url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def certificate_command(openssl, path):
    """Writes a key, and a certificate for 127.0.0.1 that is its own CA, to one file."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", path]
    extensions = ["subjectAltName=IP:127.0.0.1", "keyUsage=digitalSignature,keyCertSign"]
    flags = [word for extension in extensions for word in ("-addext", extension)]
    return [openssl, "req", "-x509", *key, "-out", path, "-subj", "/CN=test", *flags]


def main(certificate, port, prefix):
    def forward(request):
        if not request.path.startswith(prefix + "/") or request.headers["X-Team"] != "platform":
            return request.answer(status=404)
        dashboard = http.client.HTTPConnection("127.0.0.1", 8265)
        dashboard.request(
            request.command, request.path[len(prefix) :], request.body, dict(request.headers)
        )
        response = dashboard.getresponse()
        return request.answer(response.read(), response.status)

    with serving(forward, certificate, int(port)):
        print("listening", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
