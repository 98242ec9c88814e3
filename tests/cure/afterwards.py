"""Apply the backports, and see that the built-in checks and the workload say what they said."""

import json

from tests.fixes.workload import jobs
from tests.fixes.workload.cluster import run_jobs


def harm_done_by(node, folders):
    """Gives the number of cases of harm. Backports that change the same lines take turns."""
    left = [each / "fixes" for each in folders if list(each.glob("fixes/*/hashes.json"))]
    before, harm = _verdicts(node) if left else {}, []
    while left:
        applied = _applied_together(node, left)
        assert applied, f"{left[0]} cannot be applied to stock Ray"
        left = [folder for folder in left if folder not in applied]
        after, failed = _verdicts(node), _failing_jobs(node, jobs.JOBS)
        node("revert")
        # Ray may cure a bug by taking its code away. Only that bug's own check may then say so.
        own = {(folder.parent.name, "absent") for folder in applied}
        found = [
            f"the check of {name} said {was}, and now says {after[name]}"
            for name, was in before.items()
            if was != after[name]
            and not (was == "defect" and (after[name] == "ok" or (name, after[name]) in own))
        ]
        on_stock = _failing_jobs(node, failed) if failed else {}
        found += [f"job {name}: {error}" for name, error in failed.items() if name not in on_stock]
        print(
            f"Ray {node.version} with {len(applied)} backports: {len(after)} checks, and"
            f" {len(jobs.JOBS)} jobs of which {len(on_stock)} fail on stock too",
            *(f"  on stock, job {name}: {error[-300:]}" for name, error in on_stock.items()),
            *(f"  HARM {each}" for each in found),
            sep="\n",
            flush=True,
        )
        harm += found
    return len(harm)


def _applied_together(node, folders):
    """Gives those that fit. Each `--no-builtin` starts a new selection, so it names them all."""
    applied = []
    for folder in folders:
        words = [word for each in (*applied, folder) for word in ("--patches", each)]
        if node("apply", "--no-builtin", *words, code=None).returncode == 0:
            applied.append(folder)
    in_force = json.loads((node.info / "raypatch.json").read_text())["fixes"] if applied else []
    assert len(in_force) == len(applied)
    return applied


def _verdicts(node):
    checks = node.json("doctor", "--defaults", "--with", "all", timeout=None)["checks"]
    return {check["fix"]: check["result"] for check in checks}


def _failing_jobs(node, names):
    return {each["name"]: each["error"] for each in run_jobs(node, [*names]) if each["error"]}
