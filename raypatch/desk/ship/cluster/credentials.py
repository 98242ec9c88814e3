"""Ray's token and RAY_JOB_HEADERS, taken from where Ray's own client takes them."""

from __future__ import annotations

import base64
import json
import os
import re
from typing import NamedTuple
from urllib.parse import quote

from raypatch.errors import RefusedError, UsageError
from raypatch.node.cluster.driver_process import TOKEN_HINT

_DEFAULT_FILE = "~/.ray/auth_token"
_LONGEST_TOKEN = 65_536
_SHORTEST_SECRET = 6  # to hide every "1" or "true" that a header holds would garble messages
_HEADER_NAME, _HEADER_VALUE = r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", r"[\t -~]*"


class Credentials(NamedTuple):
    headers: dict[str, str]
    sources: tuple[str, ...]
    """What the headers were made of, such as "the token in RAY_AUTH_TOKEN"."""
    secrets: frozenset[str]

    def hidden_in(self, text: str) -> str:
        """For whatever a server says, since an error page may repeat the request."""
        for secret in sorted(self.secrets, key=len, reverse=True):
            for form in (secret, quote(secret, safe=""), json.dumps(secret)[1:-1]):
                text = text.replace(form, "***")
        return text


def read_credentials(login: str) -> Credentials:
    """`login` is the USER:PASSWORD of the URL, if any."""
    headers = _job_headers()
    sources = ["RAY_JOB_HEADERS"] if headers else []
    # An Authorization header of the user's own goes before the token, as in Ray's client.
    token, origin = ("", "") if "Authorization" in headers else _token()
    if token:
        # With a login, that header is for the proxy. The dashboard also reads this other one.
        headers["X-Ray-Authorization" if login else "Authorization"] = f"Bearer {token}"
        sources.append(f"the token in {origin}")
    if login:
        headers["Authorization"] = "Basic " + base64.b64encode(os.fsencode(login)).decode()
        sources.append("the password in the address")
    words = {word for text in headers.values() for word in (text, *re.split(r"[\s;,=]+", text))}
    secrets = {word for word in words if len(word) >= _SHORTEST_SECRET} - {"Bearer"}
    secrets.update(filter(None, [token, login.partition(":")[2]]))
    return Credentials(headers, tuple(sources), frozenset(secrets))


def _job_headers() -> dict[str, str]:
    try:
        headers = json.loads(os.environ.get("RAY_JOB_HEADERS") or "{}")
    except (ValueError, RecursionError):
        headers = None
    if not isinstance(headers, dict) or not all(
        re.fullmatch(_HEADER_NAME, name)
        and isinstance(value, str)
        and re.fullmatch(_HEADER_VALUE, value)
        for name, value in headers.items()
    ):
        hint = """Set it like this, with one line of ASCII for each value: '{"NAME": "VALUE"}'"""
        raise UsageError("RAY_JOB_HEADERS is not a JSON object of HTTP headers.", hint)
    return {name.title(): value.strip() for name, value in headers.items()}


def _token() -> tuple[str, str]:
    """The token, which may be empty, and where it is from."""
    if os.environ.get("RAY_AUTH_MODE", "").lower() == "disabled":
        return "", ""
    token, origin = os.environ.get("RAY_AUTH_TOKEN", "").strip(), "RAY_AUTH_TOKEN"
    if not token:
        named = os.environ.get("RAY_AUTH_TOKEN_PATH")
        origin = f"{named} (RAY_AUTH_TOKEN_PATH)" if named else _DEFAULT_FILE
        try:
            with open(named or os.path.expanduser(_DEFAULT_FILE), "rb") as stream:
                token = stream.read(_LONGEST_TOKEN + 1).decode("latin-1").strip()
        except OSError as error:
            if named:
                message = f"The token in {origin} cannot be read: {error.strerror}."
                raise RefusedError(message, TOKEN_HINT) from None
    if len(token) > _LONGEST_TOKEN or not re.fullmatch(_HEADER_VALUE, token):
        raise RefusedError(f"The token in {origin} is not one short line of ASCII.", TOKEN_HINT)
    return token, origin
