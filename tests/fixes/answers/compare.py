"""Compare two answers, part by part."""

from tests.fixes.answers.differences import DIFFERENCES

SAME = "same"
LISTED = "differ as listed"
FAILS_TOO = "fail on both sides, at least in part"
FAILS = "FAIL"
DIFFERS = "DIFFER"
BY_WEIGHT = [SAME, LISTED, FAILS_TOO, FAILS, DIFFERS]


def is_error(answer):
    return isinstance(answer, dict) and list(answer) == ["error"]


def findings(release, path, then, now):
    """Yield (verdict, path, then, now) for each smallest part that is not simply the same."""
    if is_error(now):
        # A failed import is a fault of the operation or of its environment, and no limit of Ray's.
        is_rays = is_error(then) and not then["error"].startswith(("ImportError", "ModuleNotFound"))
        yield FAILS_TOO if is_rays else FAILS, path, then, now
    elif repr(then) != repr(now) and any(each(release, path, then, now) for each in DIFFERENCES):
        yield LISTED, path, then, now
    elif isinstance(then, dict) and isinstance(now, dict) and list(then) == list(now):
        for key in then:
            yield from findings(release, f"{path}/{key}", then[key], now[key])
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for at, pair in enumerate(zip(then, now)):
            yield from findings(release, f"{path}/{at}", *pair)
    elif repr(then) != repr(now):  # with ==, True would pass for 1
        yield DIFFERS, path, then, now


def compare(release, name, then, now):
    """The operation's verdict, and the parts in which it is wrong."""
    parts = list(findings(release, name, then, now))
    verdict = max((part[0] for part in parts), key=BY_WEIGHT.index, default=SAME)
    return verdict, [part for part in parts if part[0] in (FAILS, DIFFERS)]
