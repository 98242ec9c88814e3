"""HTTP requests to Ray's dashboard, under one deadline, with an error that says what is wrong.

This uses http.client and not urllib, which follows redirects and takes proxies from the
environment. Nothing may go anywhere but to the address that was given.
"""

from __future__ import annotations

import http.client
import json
import queue
import re
import ssl
import threading
import time
from contextlib import closing
from typing import Any, NamedTuple

from raypatch.desk.ship.cluster.address import DashboardUrl
from raypatch.desk.ship.cluster.credentials import read_credentials
from raypatch.errors import RefusedError
from raypatch.node.cluster.driver_process import TOKEN_HINT
from raypatch.node.files.reading import MIB

ANSWER_LIMIT = 64 * MIB
_CHECK_ADDRESS = "Check --address. The dashboard's port is usually 8265, and it may have a prefix."
_PROXY_HINT = (
    "A proxy that takes the password must not pass it on, or Ray reads it as the token. "
    'In nginx, add: proxy_set_header Authorization "";'
)


class DashboardError(RefusedError):
    def __init__(self, message: str, hint: str, status: int = 0, *, may_pass: bool = False) -> None:
        super().__init__(message, hint)
        self.status = status
        """That of the HTTP answer, if there was one."""
        self.may_pass = may_pass
        """Whether the same request may succeed a moment later."""


class _Response(NamedTuple):
    status: int
    location: str
    body: bytes


class Dashboard:
    def __init__(self, url: DashboardUrl, seconds: float) -> None:
        self.url = url
        self._credentials = read_credentials(url.login)
        self._tls = ssl.create_default_context() if url.is_tls else None
        self.allow(seconds)

    def allow(self, seconds: float) -> None:
        """Set the deadline for all the requests from now on."""
        self._seconds, self._deadline = seconds, time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def fields(self, path: str, *names: str, document: object = None) -> dict[str, Any]:
        """The JSON object of a GET, or of a POST of `document`. It must have these text fields."""
        if document is None:
            body = self.request("GET", path)
        else:
            body = self.request("POST", path, json.dumps(document).encode(), "application/json")
        try:
            answer = json.loads(body)
        except (ValueError, RecursionError):
            answer = None
        if not (isinstance(answer, dict) and all(isinstance(answer.get(n), str) for n in names)):
            raise self._not_rays(f"it answers {path} with something else{self._gist(body)}")
        return answer

    def request(
        self, method: str, path: str, body: bytes | None = None, kind: str = "application/zip"
    ) -> bytes:
        # A socket's time-out covers neither the name look-up nor a server that trickles bytes.
        results: queue.Queue[_Response | Exception] = queue.Queue()

        def exchange() -> None:
            try:
                results.put(self._exchange(method, path, body, kind))
            except Exception as error:
                results.put(error)

        if self.seconds_left:
            threading.Thread(target=exchange, daemon=True).start()
        try:
            result = results.get(timeout=self.seconds_left)
        except queue.Empty:
            raise self._error(
                f"is too slow: it had not answered {method} {path} after {self._seconds:g} s",
                "Check the address and the head node, or give a longer --timeout.",
            ) from None
        if isinstance(result, Exception):
            raise self._failure(result)  # not chained: its text is the server's, and is not hidden
        if len(result.body) > ANSWER_LIMIT:
            raise self._not_rays(f"its answer to {path} is over {ANSWER_LIMIT // MIB} MiB")
        if result.status != http.client.OK:
            raise self._refusal(method, path, result)
        return result.body

    def quoted(self, text: str) -> str:
        """The last line of a text from the server, short and with no secret in it."""
        lines = self._credentials.hidden_in(text).strip().splitlines() or [""]
        return " ".join(lines[-1].split())[:200].rstrip(".")

    def _exchange(self, method: str, path: str, body: bytes | None, kind: str) -> _Response:
        host, port, seconds = self.url.host, self.url.port, self.seconds_left + 1
        connection = http.client.HTTPConnection(host, port, timeout=seconds)
        if self._tls:
            connection = http.client.HTTPSConnection(host, port, timeout=seconds, context=self._tls)
        headers = {"User-Agent": "raypatch", **self._credentials.headers}
        if body is not None:
            headers["Content-Type"] = kind
        with closing(connection):
            connection.request(method, self.url.prefix + path, body, headers)
            with connection.getresponse() as response:
                data = response.read(ANSWER_LIMIT + 1)
                if response.length and len(data) <= ANSWER_LIMIT:
                    raise ConnectionError("its answer was cut off")
                return _Response(response.status, response.getheader("Location", ""), data)

    def _failure(self, error: Exception) -> DashboardError:
        if isinstance(error, ssl.SSLCertVerificationError):
            return self._error(
                f"has a TLS certificate that fails verification: {error.verify_message}",
                "Use the host name in its certificate. For a private CA, set SSL_CERT_FILE.",
            )
        if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError):
            return self._error(
                f"does not speak TLS as expected: {error.reason or error.strerror}",
                "Ray's dashboard itself speaks plain HTTP. Try http:// in --address.",
            )
        if isinstance(error, (OSError, http.client.IncompleteRead)):
            reason = getattr(error, "strerror", None) or str(error)
            return self._error(
                f"is down or out of reach: {self.quoted(reason)}",
                "Check --address, and that the cluster runs. raypatch uses no HTTP proxy.",
                may_pass=True,
            )
        return self._not_rays("it does not speak HTTP")

    def _refusal(self, method: str, path: str, response: _Response) -> DashboardError:
        status, gist = response.status, self._gist(response.body)
        if status in (http.client.UNAUTHORIZED, http.client.FORBIDDEN):
            sent = " and ".join(self._credentials.sources)
            what = f"refuses {sent}" if sent else "wants a token, and none was given"
            hint = TOKEN_HINT
            if self.url.login:
                hint = f"{_PROXY_HINT} {TOKEN_HINT}"
            return self._error(f"{what} (HTTP {status}{gist})", hint, status)
        if response.location and status < http.client.BAD_REQUEST:
            target = re.sub(r"(?<=//)[^/]*@|[?#].*", "", self.quoted(response.location))
            return self._error(
                f"redirects to {target} (HTTP {status}), and raypatch follows no redirect",
                "Give --address the dashboard's final URL. If that is a login page, put the "
                "header or cookie that it wants in RAY_JOB_HEADERS.",
                status,
            )
        if status == http.client.NOT_FOUND and path == "/api/version":
            return self._not_rays(f"it has no {path} (HTTP {status}{gist})")
        return self._error(
            f"answers {method} {path} with an error page (HTTP {status}{gist})",
            "Check the head node's dashboard.log, and any proxy in front of it.",
            status,
            may_pass=status >= http.client.INTERNAL_SERVER_ERROR or status == 429,
        )

    def _gist(self, body: bytes) -> str:
        """A page's title, or else the last line, which in Ray's tracebacks has the cause."""
        text = body.decode(errors="replace")
        if text.lstrip().startswith("<"):
            title = re.search(r"(?i)<title>([^<]*)<", text)
            text = title[1] if title else ""
        return f": {self.quoted(text)}" if text.strip() else ""

    def _not_rays(self, why: str) -> DashboardError:
        return DashboardError(f"{self.url.shown} is not a Ray dashboard: {why}.", _CHECK_ADDRESS)

    def _error(
        self, what: str, hint: str, status: int = 0, *, may_pass: bool = False
    ) -> DashboardError:
        message = f"The dashboard at {self.url.shown} {what.rstrip('.')}."
        return DashboardError(message, hint, status, may_pass=may_pass)
