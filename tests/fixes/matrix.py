"""Run every built-in fix's check, stock and patched, on every release, and compare with its row.

    python -m tests.fixes.matrix [--only NAME] [--skip NAME] [--constraints FILE] [RELEASE ...]

Environments and verdicts are kept in raypatch's cache folder, so a second run resumes. A verdict
is reused only for the same release, environment, check and file contents.
"""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

from raypatch.desk.checks.run import is_checked
from raypatch.desk.stock.environments import Environments
from raypatch.desk.stock.installer import cache_path
from raypatch.desk.stock.rays import StockRays, expand_sources
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import CheckNeeds
from raypatch.node.catalog.pairs import contents_with
from raypatch.node.catalog.releases import release_number
from raypatch.node.catalog.request import Request, split_names
from raypatch.node.catalog.selection import builtin, resolve_all, select
from raypatch.node.change.contents import check_compiles
from raypatch.node.sandbox.script import side_by_side
from raypatch.node.target.interpreter import find_interpreter
from tests.support import needs, real
from tests.support.node import Node, make_tools
from tests.support.sandbox import Sandbox


def expected(resolved, release):
    """The outcome that the row must have, given where the fix's other rows apply."""
    if resolved.pairs:
        return "applies"
    needed = [release_number(r) for row in resolved.fix.rows if row.pairs for r in row.releases]
    latest = max(map(release_number, [release, *resolved.row.releases]))
    return "upstream" if min(needed) < latest else "unaffected"


def look(resolved, found, survey, environments):
    fix, row = resolved
    needed = [found[name] for name in fix.needs.fixes]
    sides = [(needed, "defect"), ([*needed, resolved], "ok")] if row.pairs else [(needed, "ok")]
    seen = [environments.check(fix, contents_with(fixes, survey.stock)) for fixes, _ in sides]
    problem = ""
    if [verdict.result for verdict in seen] != [result for _, result in sides]:
        problem = f"its row says {row.outcome}, and its check says {', then '.join(map(str, seen))}"
    elif not (is_checked(fix, row) and row.is_complete and survey.release in row.releases):
        problem = "its row was not decided on this release: run `port`"
    elif row.outcome != expected(resolved, survey.release):
        problem = f"its row says {row.outcome}, against its other rows"
    return {"fix": fix.name, "outcome": row.outcome, "checks": len(seen), "problem": problem}


def check_applies(found, survey, site):
    """Each fix compiles alone, and the real command writes them all under either engine."""
    metadata = survey.tree.read(f"{survey.tree.info}/METADATA").decode()
    oldest = find_interpreter(
        needs.python(re.search(r"Requires-Python: >= ?(3\.\d+)", metadata)[1])
    )
    together = contents_with(found.values(), survey.stock)
    for contents in [*(contents_with([each], survey.stock) for each in found.values()), together]:
        check_compiles({path: (b"", data, path) for path, data in contents.items()}, oldest)
    with tempfile.TemporaryDirectory() as folder:
        node = Node(Path(folder, "venv"), make_tools(Path(folder, "tools")))
        real.copy_slim(node, Path(site))
        stock = node.snapshot()
        for engine in ("system", "library"):
            node("apply", "--with", "all", "--engine", engine)
            assert {path: (node.ray / path).read_bytes() for path in together} == together
            node("revert")
            assert node.snapshot() == stock


def inside(release, fixes):
    """This part has no network, so a check that needs one fails."""
    with StockRays(find_interpreter(), print) as rays, Environments(rays, release) as environments:
        survey = rays.survey(release)
        every = resolve_all(builtin().fixes, release, survey.stock_hash)
        found = {each.name: each for each in load(every, survey.stock)}
        check_applies(found, survey, environments.get(CheckNeeds()).install.site)
        return side_by_side(lambda name: look(found[name], found, survey, environments), [*fixes])


def prepare(release, fixes, constraints=None):
    with StockRays(find_interpreter(), print) as rays, Environments(rays, release) as environments:
        for each in [CheckNeeds(), *(fix.needs for fix in fixes.values())]:
            has_own_pins = any("==" in package for package in each.packages)
            setting = {"UV_CONSTRAINT": constraints} if constraints and not has_own_pins else {}
            with mock.patch.dict(os.environ, setting):
                environments.get(each)


def run_release(release, fixes, constraints):
    for version in {"3.8", "3.9", *filter(None, (fix.needs.python for fix in fixes.values()))}:
        needs.python(version)
    prepare(release, fixes, constraints)
    only = ",".join(fixes)
    settings = {name: value for name, value in os.environ.items() if name.startswith("RAYPATCH_")}
    env = {**settings, "XDG_CACHE_HOME": os.path.dirname(cache_path())}
    with Sandbox() as box:
        words = [sys.executable, "-m", "tests.fixes.matrix", "--inside", "--only", only, release]
        done = box.run(words, env=env, cwd=needs.ROOT, code=None, timeout=3600)
    if done.returncode:
        return [{"fix": "all", "outcome": "failed", "checks": 0, "problem": done.stderr[-1500:]}]
    return json.loads(done.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("releases", nargs="*", default=["all"])
    parser.add_argument("--only", default="all", help="fixes or groups, with commas")
    parser.add_argument("--skip", default=(), help="likewise")
    parser.add_argument("--constraints", metavar="FILE", help="versions for new environments")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    os.environ["RAYPATCH_INSTALLER"] = "uv"  # whose environments are kept
    fixes = select(
        Request(only=split_names(arguments.only), skip=split_names(arguments.skip))
    ).fixes
    releases = expand_sources(arguments.releases, ())
    if arguments.inside:
        return print(json.dumps(inside(releases[0], fixes)))
    began, every = time.monotonic(), []
    for number, release in enumerate(releases, 1):
        cells = run_release(release, fixes, arguments.constraints)
        every += cells
        seconds = time.monotonic() - began
        print(
            f"[{number}/{len(releases)}] {seconds:.0f} s: Ray {release}: {summary(cells)}",
            flush=True,
        )
        for cell in filter(lambda cell: cell["problem"], cells):
            print(f"  FAILED {cell['fix']}: {cell['problem']}", flush=True)
    failed = sum(bool(cell["problem"]) for cell in every)
    print(f"{len(fixes)} fixes on {len(releases)} releases: {summary(every)}")
    print(f"{len(every) - failed} passed, {failed} failed")
    return int(bool(failed))


def summary(cells):
    counts = [f"{n} {outcome}" for outcome, n in Counter(c["outcome"] for c in cells).items()]
    return f"{', '.join(counts)}; {sum(cell['checks'] for cell in cells)} runs of a check"


if __name__ == "__main__":
    sys.exit(needs.run_or_skip(main))
