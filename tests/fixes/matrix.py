"""Run every built-in fix's check, stock and patched, on every release, and compare with its row.

    python -m tests.fixes.matrix [--only NAME] [--skip NAME] [--constraints FILE] [RELEASE ...]

Environments and verdicts are kept in raypatch's cache folder, so a second run resumes. A verdict
is reused only for the same release, package versions, check and file contents.
"""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

from packaging.requirements import Requirement

from raypatch.desk.checks.run import in_parallel, is_checked
from raypatch.desk.stock.environments import Environments
from raypatch.desk.stock.installer import cache_path
from raypatch.desk.stock.rays import StockRays, expand_sources
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.flags import split_names
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import CheckNeeds
from raypatch.node.catalog.names import Names
from raypatch.node.catalog.pairs import contents_with
from raypatch.node.catalog.pins import read_pins
from raypatch.node.catalog.releases import release_number
from raypatch.node.catalog.request import Step
from raypatch.node.catalog.selection import resolve_all
from raypatch.node.target.interpreter import find_interpreter
from tests.support import needs, real
from tests.support.node import Node, make_tools, run
from tests.support.sandbox import Sandbox

UNBUNDLE = [builtin().fixes[name] for name in builtin().groups["unbundle"]]


def expected(resolved, release):
    """The outcome that the row must have, given where the fix's other rows apply."""
    if resolved.pairs:
        return "applies"
    needed = [release_number(r) for row in resolved.fix.rows if row.pairs for r in row.releases]
    latest = max(map(release_number, [release, *resolved.row.releases]))
    return "upstream" if min(needed) < latest else "unaffected"


def look(resolved, found, survey, environments):
    fix, row = resolved
    needed = [found[name] for name in fix.check_needs.fixes]
    sides = [(needed, "defect"), ([*needed, resolved], "ok")] if row.pairs else [(needed, "ok")]
    seen = [environments.check(fix, contents_with(fixes, survey.stock)) for fixes, _ in sides]
    problem = ""
    if not row.pairs and seen[0].result == "absent":
        sides = [(needed, "ok" if fix.absence_needs_a_decision(survey.release) else "absent")]
    if [verdict.result for verdict in seen] != [result for _, result in sides]:
        problem = f"its row says {row.outcome}, and its check says {', then '.join(map(str, seen))}"
    elif not (is_checked(fix, row) and row.is_complete and survey.release in row.releases):
        problem = "its row was not decided on this release: run `port`"
    elif row.outcome != expected(resolved, survey.release):
        problem = f"its row says {row.outcome}, against its other rows"
    return {"fix": fix.name, "outcome": row.outcome, "checks": len(seen), "problem": problem}


def look_at_pin(pin, found, survey, environments):
    """With the recommended fixes, the clash shows just where it is recorded. The pin cures it."""
    usual = [found[name] for name in builtin().usual]
    contents = contents_with(usual, survey.stock)
    sides = dict(zip(needs_of(pin, survey.release), ["defect", "ok"]))
    seen = [environments.check(pin.about._replace(check_needs=each), contents) for each in sides]
    wanted = list(sides.values()) if pin.is_for(survey.release) else ["ok"]
    problem = ""
    if [verdict.result for verdict in seen] != wanted:
        problem = f"its check should say {wanted}, and says {', then '.join(map(str, seen))}"
    outcome = "pin needed" if pin.is_for(survey.release) else "pin not needed"
    return {"fix": pin.about.name, "outcome": outcome, "checks": len(seen), "problem": problem}


def needs_of(pin, release):
    """The environment of its check, and where it is needed, the same with the pin."""
    own, names = pin.about.check_needs, {Requirement(each).name for each in pin.requirements}
    kept = [each for each in own.packages if Requirement(each).name not in names]
    return (
        [own, own._replace(packages=(*kept, *pin.requirements))] if pin.is_for(release) else [own]
    )


def check_applies(found, survey, site):
    """Each mix of fixes compiles, and the real command writes them all under either engine."""
    metadata = survey.tree.read(f"{survey.tree.info}/METADATA").decode()
    oldest = find_interpreter(
        needs.python(re.search(r"Requires-Python: >= ?(3\.\d+)", metadata)[1])
    )
    in_all = [each for each in found.values() if each.fix.is_only_pairs]
    together = contents_with(in_all, survey.stock)
    real.check_mixes(found.values(), survey, oldest)
    with tempfile.TemporaryDirectory() as folder:
        node = Node(Path(folder, "venv"), make_tools(Path(folder, "tools")))
        real.copy_slim(node, Path(site))
        stock = node.snapshot()
        for engine in ("system", "library"):
            node("apply", "--with", "all", "--engine", engine)
            assert {path: (node.ray / path).read_bytes() for path in together} == together
            node("revert")
            assert node.snapshot() == stock


def check_unbundles(site):
    """On a whole install, whose files are linked. A revert must bring those very files back."""
    with tempfile.TemporaryDirectory(dir=cache_path()) as folder:
        node = Node(Path(folder, "venv"), make_tools(Path(folder, "tools")))
        run(["cp", "-al", f"{site}/.", node.site])
        stock, record = linked_files(node), (node.info / "RECORD").read_bytes()
        assert node.json("audit")["bundled"]
        node("apply", "--only", "unbundle")
        assert node.json("audit")["bundled"] == []
        node("verify")
        node("revert")
        assert linked_files(node) == stock
        assert (node.info / "RECORD").read_bytes() == record


def linked_files(node):
    folders = [node.ray / path for fix in UNBUNDLE for path in fix.removes]
    return {p: p.stat().st_ino for top in folders for p in top.rglob("*") if p.is_file()}


@contextmanager
def environments_of(release):
    with StockRays(find_interpreter(), print) as rays:  # noqa: SIM117
        with Environments(rays.survey(release), rays, release) as environments:
            yield environments


def inside(release, fixes, pins):
    """This part has no network, so a check that needs one fails."""
    with environments_of(release) as environments:
        survey, environments.may_update = environments.survey, False
        every = resolve_all(builtin().fixes, release, survey.stock_hash)
        found = {each.name: each for each in load(every, survey.stock)}
        site, context = environments.get(CheckNeeds()).install.site, (found, survey, environments)
        jobs = [partial(look, found[name], *context) for name in fixes]
        jobs += [partial(look_at_pin, pin, *context) for pin in pins]
        applying = [partial(check_applies, found, survey, site)] if fixes else []
        if UNBUNDLE[0].name in fixes:  # no check may be writing bytecode meanwhile
            check_unbundles(environments.get(UNBUNDLE[0].check_needs).install.site)
        return list(filter(None, in_parallel(lambda job: job(), [*applying, *jobs])))


def prepare(release, fixes, pins, constraints):
    with environments_of(release) as environments:
        for_pins = [each for pin in pins for each in needs_of(pin, release)]
        for each in [CheckNeeds(), *(fix.check_needs for fix in fixes.values()), *for_pins]:
            has_own_pins = any(re.search("==|<|fastapi", package) for package in each.packages)
            setting = {"UV_CONSTRAINT": constraints} if constraints and not has_own_pins else {}
            with mock.patch.dict(os.environ, setting):
                environments.get(each)


def run_release(release, fixes, pins, constraints):
    for version in {
        "3.8",
        "3.9",
        *filter(None, (fix.check_needs.python for fix in fixes.values())),
    }:
        needs.python(version)
    prepare(release, fixes, pins, constraints)
    only = ",".join([*fixes, *(pin.about.name for pin in pins)])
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
    parser.add_argument(
        "--only",
        default="all,unbundle",
        help="fixes, pins or groups, with commas. `pins` is a group too",
    )
    parser.add_argument("--skip", default=(), help="likewise")
    parser.add_argument("--constraints", metavar="FILE", help="versions for new environments")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    os.environ["RAYPATCH_INSTALLER"] = "uv"  # whose environments are kept
    only, skip = split_names(arguments.only), split_names(arguments.skip)
    pins = {pin.about.name: pin for pin in read_pins().pins}
    catalog = builtin().overlaid(
        {name: pin.about._replace(groups=("pins",)) for name, pin in pins.items()}
    )
    known = Names(catalog)
    known.require_known([*only, *skip])
    names = sorted(known.chosen_by([*map(Step, only), *(Step(n, adds=False) for n in skip)]))
    fixes = {name: catalog.fixes[name] for name in names if name not in pins}
    pins = [pins[name] for name in names if name in pins]
    releases = expand_sources(arguments.releases, ())
    if arguments.inside:
        return print(json.dumps(inside(releases[0], fixes, pins)))
    began, every = time.monotonic(), []
    for number, release in enumerate(releases, 1):
        cells = run_release(release, fixes, pins, arguments.constraints)
        every += cells
        seconds = time.monotonic() - began
        print(
            f"[{number}/{len(releases)}] {seconds:.0f} s: Ray {release}: {summary(cells)}",
            flush=True,
        )
        for cell in filter(lambda cell: cell["problem"], cells):
            print(f"  FAILED {cell['fix']}: {cell['problem']}", flush=True)
    failed = sum(bool(cell["problem"]) for cell in every)
    print(f"{len(fixes)} fixes and {len(pins)} pins on {len(releases)} releases: {summary(every)}")
    print(f"{len(every) - failed} passed, {failed} failed")
    return int(bool(failed))


def summary(cells):
    counts = [f"{n} {outcome}" for outcome, n in Counter(c["outcome"] for c in cells).items()]
    return f"{', '.join(counts)}; {sum(cell['checks'] for cell in cells)} runs of a check"


if __name__ == "__main__":
    sys.exit(needs.run_or_skip(main))
