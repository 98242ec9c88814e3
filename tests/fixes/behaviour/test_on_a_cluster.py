"""job-shell-command and progress-bars, on real local clusters."""

import re

import pyte
import pytest

from tests.fixes.behaviour.conftest import PROBES, in_parallel
from tests.support import real
from tests.support.sandbox import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.long]
PREFIX = r"\(Writer pid=\d+\) ?"
PLAIN_DRIVERS = ("AS_WINDOWS", "AS_CLIENT", "WITH_RAYS_BAR")
JOBS = {
    "command line": ["echo hi > f1 && cat f1"],
    "operator": ["echo", "hi", ">", "f2"],
    "python": ["python", "-c", "print('a b')"],
    "bash": ["bash", "-c", "echo one two"],
    "printf": ["printf", "[%s]", "a b", "", "c"],
    "path": ["./my script"],
    "quoted path": ["'./my script'"],
}


def submit(box, node, words):
    ray = [node.folder / "bin" / "ray", "job", "submit", "--address=http://127.0.0.1:8265"]
    return box.run([*ray, "--", *words], code=None)


def screen(box, driver, *cases, **settings):
    """What a terminal shows when the driver's output file is tailed, by case."""
    env = {"RAY_DEDUP_LOGS": 0, **settings}
    output = box.run([driver.python, PROBES / "bars.py", *cases], env=env, errors=None).stdout
    terminal = pyte.Screen(300, 200)
    pyte.ByteStream(terminal).feed(output.replace(b"\n", b"\r\n"))
    shown = {}
    for line in filter(None, map(str.rstrip, terminal.display)):
        line = re.sub(r"pid=\d+", "pid=N", re.sub(PREFIX, "> ", line)).rstrip()
        if re.fullmatch(r"(> )?== \w+", line):
            lines = shown[line.rpartition(" ")[2].replace("_", " ")] = []
        elif shown:
            lines.append(line)
    return shown


@pytest.fixture(scope="module")
def seen(stock_ray, patched_ray):
    """By the Ray of the cluster, and of the driver."""
    rays = {"stock": stock_ray, "patched": patched_ray}
    found = {}

    def look(box, name):
        node = rays[name]
        (box.folder / "my script").write_text("#!/bin/sh\n")
        (box.folder / "my script").chmod(0o755)
        box.start_head(node, "--num-cpus=1", dashboard=True)
        for driver in rays:
            found[name, driver] = screen(box, rays[driver])
            found[name, driver, "dedup"] = screen(box, rays[driver], "two bars", RAY_DEDUP_LOGS=1)
        for setting in PLAIN_DRIVERS:
            found[name, setting] = screen(box, node, "trailing", **{setting: 1})
        found[name, "closed"] = screen(box, node, "trailing", WITH_RAYS_BAR="closed")
        wait_for(lambda: submit(box, node, ["true"]).returncode == 0, "the job server")
        found[name] = {case: submit(box, node, words) for case, words in JOBS.items()}
        found[name, "files"] = {path.name: path.read_text() for path in box.folder.glob("f[12]")}

    in_parallel(look, *rays)
    return found


def test_a_lone_argument_is_a_command_line(seen):
    stock, patched = seen["stock"]["command line"], seen["patched"]["command line"]
    assert stock.returncode != 0
    assert "not found" in stock.stdout
    assert patched.returncode == 0
    assert "f1" not in seen["stock", "files"]
    assert seen["patched", "files"]["f1"] == "hi\n"


def test_a_lone_path_with_spaces_needs_its_own_quotes(seen):
    assert seen["stock"]["path"].returncode == seen["patched"]["quoted path"].returncode == 0
    assert seen["patched"]["path"].returncode != 0


def test_a_lone_operator_is_joined_as_on_stock(seen):
    written = None if real.at_least(2, 56) else "hi\n"  # from there on, Ray quotes it
    assert seen["stock", "files"].get("f2") == seen["patched", "files"].get("f2") == written


@pytest.mark.parametrize(
    ("case", "line"), [("python", "a b"), ("bash", "one two"), ("printf", "[a b][][c]")]
)
def test_several_arguments_keep_their_quoting(seen, case, line):
    for name in ("stock", "patched"):
        assert seen[name][case].returncode == 0
        assert re.search(rf"(?m)^{re.escape(line)}", seen[name][case].stdout)


@pytest.mark.parametrize(
    ("case", "on_stock", "ours"),
    [
        ("trailing", 3, ["a done"]),
        ("leading", 3, ["b 2"]),
        ("at once", 1, ["c done"]),
        ("crlf", 3, ["one", "two", "three"]),
        ("split crlf", 3, ["four", "five"]),
        ("other worker", 2, ["final result 100%", "hi"]),
        ("text after a bar", 4, ["d 1", "careful", "d 2"]),
        ("next task", 2, ["e 100%", "hello"]),
        ("shorter", 2, ["short"]),
        ("coloured", 3, ["f 2"]),
        ("spaced", 3, ["g 2"]),
        ("stray", 1, ["it said [no]"]),
        ("left open", 1, ["last words"]),
    ],
)
def test_a_bar_redraws_one_line_and_loses_no_text(seen, case, on_stock, ours):
    assert len(seen["stock", "stock"][case]) == on_stock
    assert seen["patched", "patched"][case] == [f"> {line}" for line in ours]


def test_stock_overwrites_the_prefix(seen):
    assert re.match(r"c doner pid=N\) c 1", seen["stock", "stock"]["at once"][0])


@pytest.mark.parametrize("rays", [("stock", "stock"), ("patched", "patched"), ("patched", "stock")])
def test_deduplicated_bars_stay_readable(seen, rays):
    first, summary = seen[(*rays, "dedup")]["two bars"]
    assert first == "> loading shard 1 of 0"
    assert summary.startswith("> loading shard 3 of 1 [repeated 5x across cluster]")


@pytest.mark.parametrize("setting", PLAIN_DRIVERS)
def test_a_driver_that_cannot_redraw_is_as_stock(seen, setting):
    assert seen["patched", setting] == seen["stock", setting]
    assert seen["patched", setting]["trailing"] == ["> a 1", "> a 2", "> a done"]


def test_bars_redraw_again_once_rays_own_have_closed(seen):
    assert seen["patched", "closed"]["trailing"] == ["> a done"]


def test_a_task_that_writes_only_returns_cannot_stall_or_crash_the_monitor(patched_ray, sandbox):
    script = (
        "from types import SimpleNamespace as S; from ray._private.log_monitor import _read_frame;"
        "print(_read_frame(S(file_handle=S(readline=lambda: b'\\r'))))"
    )
    assert sandbox.run([patched_ray.python, "-c", script]).stdout == "b''\n"


def test_a_patched_driver_alone_is_as_stock(seen):
    assert seen["stock", "patched"] == seen["stock", "stock"]


def test_a_patched_node_alone_shows_every_frame_with_its_prefix(seen):
    half = dict(seen["patched", "stock"])
    assert half.pop("at once") == ["> c done"]
    assert half.pop("next task") == ["> e 100%", "> hello"]
    assert half.pop("stray") == ["> it said [no]"]
    assert half.pop("coloured") == ["> f 1", "> f 2", ">"]
    assert half.pop("spaced") == ["> g 1", "> g 2", ">"]
    for case, lines in half.items():
        stock = [re.sub(r"^(\w \d).*", r"> \1", line) for line in seen["stock", "stock"][case]]
        assert lines == stock
