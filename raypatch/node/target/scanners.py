"""An audit, written so that a vulnerability scanner takes note of the backports."""

from __future__ import annotations

import json
import os
import time
from urllib.parse import quote

from raypatch.errors import UsageError
from raypatch.node.files.reading import sha256
from raypatch.node.target.audit import OPEN, PATCHED, UNKNOWN
from raypatch.node.target.results import Advisory, Audit

_REASONS = {
    PATCHED: "raypatch's fix {} is installed, verified by hash.",
    "upstream": "This release of Ray has fixed it: the check of raypatch's fix {} passes on it.",
    "unaffected": "This release of Ray never had it: the check of raypatch's fix {} passes on it.",
}


def closed(audit: Audit) -> list[Advisory]:
    """The advisories to silence. There are none for a Ray with nothing patched."""
    verified = _verified(audit)
    return verified if any(each.state == PATCHED for each in verified) else []


def openvex(audit: Audit) -> str:
    product = {"@id": f"pkg:pypi/ray@{quote(audit.installed_version, safe='')}"}
    silenced = closed(audit)
    stated = [e for e in audit.advisories if e in silenced or e.state in (OPEN, UNKNOWN)]
    statements = [
        {
            "vulnerability": {"name": each.id, "aliases": each.aliases},
            "products": [product],
            **_vex_status(each),
        }
        for each in stated or _verified(audit)  # the format demands at least one
    ]
    document = {
        "@context": "https://openvex.dev/ns/v0.2.0",
        "@id": f"urn:raypatch:vex:{sha256(json.dumps(statements).encode())}",
        "author": "raypatch",
        "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(_now())),
        "version": 1,
        "statements": statements,
    }
    return json.dumps(document, indent=1) + "\n"


def osv_scanner(audit: Audit) -> str:
    """It ignores an advisory's aliases with it, but not a record that names none."""
    return "".join(
        f'[[IgnoredVulns]]\nid = "{name}"\nreason = "{_reason(each)}"\n\n'
        for each in closed(audit)
        for name in (each.id, *each.aliases)
    )


def pip_audit(audit: Audit) -> str:
    names = (name for each in closed(audit) for name in (each.id, *each.aliases))
    return "".join(f"--ignore-vuln {name}\n" for name in names)


FORMATS = {"openvex": openvex, "osv-scanner": osv_scanner, "pip-audit": pip_audit}


def _verified(audit: Audit) -> list[Advisory]:
    return [each for each in audit.advisories if each.fix and each.state in _REASONS]


def _vex_status(advisory: Advisory) -> dict[str, str]:
    if advisory.state == OPEN:
        return {"status": "affected", "action_statement": advisory.action}
    if advisory.state == UNKNOWN:
        return {"status": "under_investigation", "status_notes": advisory.action}
    if advisory.state == "unaffected":
        why = {"justification": "vulnerable_code_not_present"}
        return {"status": "not_affected", **why, "impact_statement": _reason(advisory)}
    return {"status": "fixed", "status_notes": _reason(advisory)}


def _reason(advisory: Advisory) -> str:
    return _REASONS[advisory.state].format(advisory.fix)


def _now() -> float:
    text = os.environ.get("SOURCE_DATE_EPOCH")
    if text and not (text.isascii() and text.isdecimal() and len(text) < 12):
        raise UsageError(f"SOURCE_DATE_EPOCH is {text!r}.", "Set it to a number of seconds.")
    return int(text) if text else time.time()
