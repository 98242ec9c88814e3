"""An audit, written so that a vulnerability scanner takes note of the backports.

No document may silence an advisory for a Ray that lacks its fix. So OpenVEX names one build, and
the formats that can name none list only what a fix has closed, and lie beside what is scanned.
"""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterable
from urllib.parse import quote

from raypatch.errors import UsageError
from raypatch.node.files.reading import is_working_folder, sha256
from raypatch.node.target.audit import OPEN, PATCHED, UNKNOWN
from raypatch.node.target.results import Advisory, Audit

FORMATS = ("openvex", "osv-scanner", "pip-audit", "requirements")
_REASONS = {
    PATCHED: "raypatch's fix {} is installed, verified by hash.",
    "upstream": "This release of Ray has fixed it: the check of raypatch's fix {} passes on it.",
    "unaffected": "This release of Ray never had it: the check of raypatch's fix {} passes on it.",
}
_GET_DIGEST = (
    "Name the image that holds this Ray with --product NAME@sha256:DIGEST, as "
    "`docker inspect -f '{{index .RepoDigests 0}}' IMAGE` prints it once the image is pushed."
)
_IGNORED_SECONDS = 30 * 86_400


def openvex(audit: Audit, image: str | None = None) -> str:
    """`image` is NAME@sha256:DIGEST."""
    verified = [each for each in audit.advisories if each.fix and each.state in _REASONS]
    silenced = verified if _patched(audit) else []
    stated = [e for e in audit.advisories if e in silenced or e.state in (OPEN, UNKNOWN)]
    product = _product(audit, image)
    statements = [
        {
            "vulnerability": {"name": each.id, "aliases": each.aliases},
            "products": [product],
            **_vex_status(each),
        }
        for each in stated or verified  # the format demands at least one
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
    until = time.strftime("%Y-%m-%d", time.gmtime(_now() + _IGNORED_SECONDS))
    return "".join(
        f'[[IgnoredVulns]]\nid = "{name}"\nignoreUntil = {until}\nreason = "{_reason(each)}"\n\n'
        for each in _patched(audit)
        for name in (each.id, *each.aliases)
    )


def pip_audit(audit: Audit) -> str:
    names = (name for each in _patched(audit) for name in (each.id, *each.aliases))
    return "".join(f"--ignore-vuln {name}\n" for name in names)


def requirements(audit: Audit, search_path: Iterable[str]) -> str:
    """The installed packages, each by its public version, which is all that databases know.

    A local part sorts after that version, and so falls out of a range that ends there.
    """
    from importlib.metadata import distributions

    folders = [folder for folder in search_path if not is_working_folder(folder)]
    versions = {"ray": audit.ray.version}
    for package in distributions(path=folders):
        name = re.sub(r"[-_.]+", "-", package.metadata["Name"] or "").lower()
        if name and package.version:
            versions.setdefault(name, package.version.partition("+")[0])
    return "".join(f"{name}=={version}\n" for name, version in sorted(versions.items()))


def _patched(audit: Audit) -> list[Advisory]:
    return [each for each in audit.advisories if each.fix and each.state == PATCHED]


def _product(audit: Audit, image: str | None) -> dict[str, object]:
    ray = {"@id": f"pkg:pypi/ray@{quote(audit.installed_version, safe='')}"}
    if image is not None:
        found = re.fullmatch(
            r"(?:\S*/)?([a-z0-9][\w.-]*)(?::[\w.-]+)?@sha256:([0-9a-f]{64})", image
        )
        if not found:
            raise UsageError(f"--product is {image!r}, and not an image's digest.", _GET_DIGEST)
        return {"@id": f"pkg:oci/{found[1]}@sha256%3A{found[2]}", "subcomponents": [ray]}
    if _patched(audit) and not audit.installed_version.endswith(f"raypatch.h{audit.fingerprint}"):
        raise UsageError(
            f"This Ray was patched in place, so a document for ray {audit.installed_version} would "
            "also silence any Ray of that version that lacks the fixes.",
            f"{_GET_DIGEST} Outside an image, install a wheel from `raypatch wheel`.",
        )
    return {**ray}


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
