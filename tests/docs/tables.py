"""The docs' tables that come from the catalogue. `python -m tests.docs.tables` rewrites them."""

import re
import textwrap

from raypatch.node.catalog.advisories import read_advisories
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.coverage import recorded_releases
from raypatch.node.catalog.model import THREADS
from raypatch.node.catalog.pins import read_pins
from raypatch.node.catalog.releases import as_spans, release_number
from tests.support import needs

FIXES = builtin().fixes.values()
RELEASES = recorded_releases(FIXES)
GROUPS = ["base", "security", "compat", "bugs", "unbundle", "by name"]


def spans(releases):
    if len(releases) == len(RELEASES):
        return "All"
    return ", ".join(as_spans(releases, RELEASES)).replace("..", " to ") or "None"


def needing(fix):
    return [release for row in fix.rows if row.pairs for release in row.releases]


def table(heading, rows):
    lines = [f"| {' | '.join(cells)} |" for cells in (heading, *rows)]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]]) + "\n"


def groups(fix):
    return list(fix.groups) or ["by name"]


def in_order():
    return sorted(FIXES, key=lambda fix: GROUPS.index(groups(fix)[0]))


def fixes():
    rows = [
        [
            f"[`{fix.name}`](#{fix.name.replace('.', '')})",
            ", ".join(groups(fix)),
            spans(needing(fix)),
            reason(fix),
        ]
        for fix in in_order()
    ]
    return table(["Fix", "Group", "Releases", "With it"], rows)


def reason(fix):
    return fix.reason if "`" in fix.reason else re.sub(r"(@[\w.]+)", r"`\1`", fix.reason)


def details():
    return "\n".join(f"### {fix.name}\n\n{about(fix)}" for fix in in_order())


def about(fix):
    texts = dict.fromkeys(
        f"`` {each.text} ``" if "`" in each.text else f"`{each.text}`" for each in fix.symptoms
    )
    links = [f"[{number}]({THREADS}{number})" for number in fix.threads]
    links += [f"[{fix.link.rpartition('/')[2]}]({fix.link})"] if fix.link else []
    parts = [" ".join(fix.cautions)]
    parts += [f"Without it you may see {' or '.join(texts)}."] if texts else []
    parts += [f"See {', '.join(links)}."] if links else []
    return " ".join(filter(None, parts)) + "\n"


def pins():
    rows = [
        [
            f"`{pin.about.name}`",
            " ".join(f"`{each}`" for each in pin.requirements),
            ", ".join(pin.releases).replace("..", " to "),
            f"{reason(pin.about)}. {about(pin.about).strip()}",
        ]
        for pin in read_pins().pins
    ]
    return table(["Name", "Pin", "Releases", "Why"], rows)


def advisories():
    rows = []
    for each in read_advisories().published:
        fix = next((fix for fix in FIXES if each.id in fix.advisories), None)
        before = [r for r in RELEASES if release_number(r) < release_number(each.cured_in)]
        closed_by = f"`{fix.name}`" if fix else f"Ray {each.cured_in}"
        releases = (
            spans(needing(fix) if fix else before)
            if fix or before
            else f"Only before {each.cured_in}"
        )
        rows.append(
            [", ".join([each.id, *each.aliases]), each.severity, each.summary, releases, closed_by]
        )
    return table(["Advisory", "Severity", "Flaw", "Open on", "Closed by"], rows)


def versions():
    return "```\n" + "\n".join(textwrap.wrap(" ".join(read_pins().tested_with), 100)) + "\n```\n"


PAGES = {
    needs.ROOT / "docs/fixes.md": [fixes, pins, versions, details],
    needs.ROOT / "docs/security.md": [advisories],
}


def up_to_date(page):
    text = page.read_text("utf-8")
    for make in PAGES[page]:
        head, start, rest = text.partition(f"<!-- {make.__name__} -->\n")
        text = head + start + make() + rest[rest.index("<!-- end -->") :]
    return text


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(up_to_date(path), "utf-8")
