"""Leave out each hunk of each fix in turn. Its check must notice, or its fix.json say why not.

python -m tests.fixes.gate.hunks [--only NAME] [--release RELEASE]

A fix is tried on 2.9.3 if that needs it, and otherwise on the last release that does.
"""

import argparse
import json
import os
import re
import sys
from collections import defaultdict

from raypatch.desk.checks.run import in_parallel
from raypatch.desk.stock.installer import cache_path
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.flags import make_flags
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.pairs import contents_with, hunks_of, with_texts
from raypatch.node.catalog.releases import in_order
from raypatch.node.catalog.selection import resolve_all, select
from raypatch.node.diffs.model import context_of, edits_of
from tests.fixes.matrix import environments_of, prepare
from tests.support import needs
from tests.support.sandbox import Sandbox


def release_for(fix, wanted):
    needing = in_order(release for row in fix.rows if row.pairs for release in row.releases)
    return wanted if wanted in needing else needing[-1]


def without_each_hunk(resolved):
    """Gives the path, the hunk, and the fix without it."""
    for pair in resolved.pairs:
        others, hunks = [each for each in resolved.pairs if each is not pair], hunks_of(pair)
        for hunk in hunks:
            rest = [each for each in hunks if each is not hunk]
            smaller = [with_texts(pair, edits_of(rest), context_of(rest))] if rest else []
            yield pair.path, hunk, resolved.with_pairs([*others, *smaller])


def reason_for(fix, path, hunk):
    """Of the longest key of `check.unnoticed` that starts the path, or is in the hunk."""
    text = b"".join(hunk.lines).decode()
    entries = sorted(fix.check_needs.unnoticed, key=lambda entry: -len(entry[0]))
    return next((why for key, why in entries if path.startswith(key) or key in text), "")


def other_check(reason):
    """A reason may say that another fix's check notices. That is then tested."""
    named = re.search(r"check of `([\w.-]+)`", reason)
    return named and builtin().fixes[named[1]]


def inside(release, names):
    """This part has no network."""
    with environments_of(release) as environments:
        survey, environments.may_update = environments.survey, False
        every = resolve_all(builtin().fixes, release, survey.stock_hash)
        found = {each.name: each for each in load(every, survey.stock)}

        def notices(checked, smaller):
            names = dict.fromkeys([*checked.check_needs.fixes, checked.name])
            fixes = [smaller if name == smaller.name else found[name] for name in names]
            result = environments.check(checked, contents_with(fixes, survey.stock)).result
            return result in ("defect", "error")

        def look(case):
            path, hunk, smaller = case
            reason = reason_for(smaller.fix, path, hunk)
            if notices(smaller.fix, smaller):
                outcome = "noticed"
            elif other := other_check(reason):
                outcome = "noticed" if notices(other, smaller) else "UNNOTICED"
            else:
                outcome = "excused" if reason else "UNNOTICED"
            return [smaller.name, f"{path}:{hunk.start + 1}", outcome]

        return in_parallel(look, [case for n in names for case in without_each_hunk(found[n])])


def run_release(release, fixes):
    others = [other_check(why) for fix in fixes.values() for _, why in fix.check_needs.unnoticed]
    prepare(release, {**fixes, **{fix.name: fix for fix in others if fix}}, [], None)
    env = {"RAYPATCH_INSTALLER": "uv", "XDG_CACHE_HOME": os.path.dirname(cache_path())}
    words = [sys.executable, "-m", __spec__.name, "--inside", "--release", release]
    with Sandbox() as box:
        done = box.run([*words, "--only", ",".join(fixes)], env=env, cwd=needs.ROOT, timeout=None)
    return json.loads(done.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="all", help="fixes or groups, with commas")
    parser.add_argument("--release", default="2.9.3", help="for the fixes that it needs")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    os.environ["RAYPATCH_INSTALLER"] = "uv"  # whose environments are kept
    if arguments.inside:
        return print(json.dumps(inside(arguments.release, arguments.only.split(","))))
    by_release, outcomes = defaultdict(dict), []
    for name, fix in select(make_flags(only=arguments.only)).fixes.items():
        by_release[release_for(fix, arguments.release)][name] = fix
    for release in in_order(by_release):
        for name, place, outcome in run_release(release, by_release[release]):
            outcomes.append(outcome)
            if outcome == "UNNOTICED":
                print(f"  UNNOTICED {name} on Ray {release}: {place}", flush=True)
    failed = outcomes.count("UNNOTICED")
    print(f"{len(outcomes)} hunks: {outcomes.count('excused')} excused, {failed} unnoticed")
    print(f"{len(outcomes) - failed} passed, {failed} failed")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(needs.run_or_skip(main))
