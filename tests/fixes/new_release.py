"""What is new in a release of Ray, once `port` has added its rows.

python -m tests.fixes.new_release RELEASE...
"""

import difflib
import re
import sys

from raypatch.desk.stock.rays import StockRays, expand_sources, is_number
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.coverage import recorded_releases
from raypatch.node.catalog.releases import release_number
from raypatch.node.target.interpreter import find_interpreter

_NOT_RAYS_CODE = r"thirdparty_files/|^core/generated/|(^|/)(tests|examples)/|^_version\.py"


def newly_upstream(fixes, earlier, release):
    def needs(fix, number):
        return {bool(row.pairs) for row in fix.rows if number in row.releases}

    return [fix.name for fix in fixes if (needs(fix, earlier), needs(fix, release)) == ({1}, {0})]


def python_changes(old, new):
    """For each Python file that differs, how many lines were added and removed."""
    for path in sorted({*old.stock_hashes, *new.stock_hashes}):
        is_rays_code = path.endswith(".py") and not re.search(_NOT_RAYS_CODE, path)
        if is_rays_code and old.stock_hash(path) != new.stock_hash(path):
            lines = ((each.stock(path) or b"").splitlines() for each in (old, new))
            signs = [line[:1] for line in difflib.diff_bytes(difflib.unified_diff, *lines, n=0)][2:]
            yield f"ray/{path} (+{signs.count(b'+')} -{signs.count(b'-')})"


def report(release, fixes, rays):
    known = recorded_releases(fixes)
    before = [each for each in known if release_number(each) < release_number(release)]
    if not before:
        return []
    earlier = before[-1]
    upstream = ", ".join(newly_upstream(fixes, earlier, release)) or "none"
    lines = [f"Ray {release}, beside {earlier}. Fixes that are now upstream: {upstream}"]
    if release.split(".")[:2] == earlier.split(".")[:2]:
        changes = list(python_changes(rays.survey(earlier), rays.survey(release)))
        lines.append(f"It is a patch release. Python files to read for bug fixes: {len(changes)}")
        lines += (f"  {change}" for change in changes)
    return lines


if __name__ == "__main__":
    with StockRays(find_interpreter(), print) as rays:
        for release in filter(is_number, expand_sources(sys.argv[1:], ())):
            print(*report(release, builtin().fixes.values(), rays), sep="\n")
