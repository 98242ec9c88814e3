"""Which cluster is meant: one that a Ray driver joins, or the URL of its dashboard."""

from __future__ import annotations

import os
import re
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from raypatch.errors import UsageError

_FORMS = (
    "Give --address http://HOST:8265 for the dashboard, "
    "or HOST:PORT as for `ray start --address`, where the port is usually 6379."
)


class DashboardUrl(NamedTuple):
    is_tls: bool
    host: str
    port: int
    prefix: str
    login: str
    """USER:PASSWORD, if the URL had that."""
    shown: str
    """For messages, and so without the login."""


def cluster_address(given: str | None) -> DashboardUrl | str:
    """No error repeats the address whole, since it may hold a password."""
    inherited = os.environ.get("RAY_API_SERVER_ADDRESS") or os.environ.get("RAY_ADDRESS")
    address = given or inherited or "auto"
    scheme, has_scheme, rest = address.partition("://")
    if has_scheme and scheme.lower() in ("http", "https"):
        return _dashboard_url(address)
    if has_scheme and scheme.lower() == "ray":
        host = re.match(r"\[[\w:.]+\]|[\w.-]+", rest.rpartition("@")[2])
        hint = f"Give the cluster's dashboard: --address http://{host[0] if host else 'HOST'}:8265"
        raise UsageError("raypatch does not connect through Ray Client (ray://).", hint)
    if has_scheme or "@" in address or address == "local":
        raise UsageError("The address is not that of a running cluster's GCS or dashboard.", _FORMS)
    return address


def _dashboard_url(address: str) -> DashboardUrl:
    try:
        parts = urlsplit(address)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        prefix = quote(parts.path.rstrip("/"), safe="/%:=,;+")
    except ValueError:
        raise _bad_url() from None
    # A browser's address bar ends in #/overview. An @ further on is from a password with a / in it.
    is_cut = "@" in parts.path + parts.fragment
    if not re.fullmatch(r"[\w.:%-]+", host) or port == 0 or parts.query or is_cut:
        raise _bad_url()
    is_tls = parts.scheme == "https"
    login, _, place = parts.netloc.rpartition("@")
    if login:
        login = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
    shown = f"{parts.scheme}://{place}{prefix}"
    return DashboardUrl(is_tls, host, port or (443 if is_tls else 80), prefix, login, shown)


def _bad_url() -> UsageError:
    return UsageError(
        "The dashboard's address is not of the form http(s)://[USER:PASSWORD@]HOST[:PORT][/PREFIX].",
        "Correct --address or RAY_ADDRESS. Write special characters in a password as %XX.",
    )
