"""`explain`, on a made-up Ray. tests/fixes/test_symptoms.py gives it the built-in fixes' errors."""

import gzip
import io
import json
import os
import re
import tarfile
import zipfile

import pytest

import raypatch
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.pins import read_pins
from tests.support import toy
from tests.support.node import run

ERROR = 'ValueError: it\'s "3" <here>'
RAYS = '  File "/home/ray/env/site-packages/ray/_private/worker.py", line 3, in f\n    f()\n'
OTHER = RAYS.replace("_private/worker", "util/other")
LIBRARY = RAYS.replace("ray/_private", "pandas")
MINE = '  File "/home/ray/train/main.py", line 1, in <module>\n    main()\n'
UPLOADED = MINE.replace("/home/ray/train", "/tmp/ray/session_1/runtime_resources/working_dir")


def traceback(*frames, error=ERROR):
    return f"Traceback (most recent call last):\n{''.join(frames)}{error}\n"


def each_line(form):
    return lambda text: "".join(form(line) + "\n" for line in text.splitlines()).encode()


SAVINGS = {
    "plain": str.encode,
    "Ray's prefix": each_line(lambda line: f"\x1b[36m(task pid=7, ip=10.0.0.1)\x1b[0m {line}"),
    "colours inside": lambda text: text.replace("it's", "\x1b[1;35mit\x1b[0m's").encode(),
    "kubectl": each_line(lambda line: f"[pod/head/ray] 2026-01-02T03:04:05.123456789Z {line}"),
    "Docker's JSON": each_line(
        lambda line: json.dumps({"log": f"{line}\n", "stream": "stderr"}).replace("<", "\\u003c")
    ),
    "a cloud's JSON": lambda text: json.dumps(
        [{**dict.fromkeys("abcdefghijklm", "x"), "text": line} for line in text.splitlines()],
        indent=2,
    ).encode(),
    "one JSON line": lambda text: json.dumps({"exc_text": text}).encode(),
    "a repr in JSON": lambda text: json.dumps({"message": repr(RuntimeError(text))}).encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "syslog": lambda text: text.replace("\n", "#012").encode(),
    "CSV": lambda text: ('1,"' + text.replace('"', '""') + '"').encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "not UTF-8": lambda text: b"\xff\xfe\x80\n" + text.encode()[:-1] + b" \xe9\n",
    "nested": lambda text: (
        traceback(MINE, OTHER, error="RayTaskError: ray::f()") + text.partition("\n")[2]
    ).encode(),
    "across chunks": lambda text: b"x" * (2**20 - 150) + b"\n" + text.encode(),
}


@pytest.fixture
def ask(node, fixes):
    symptoms = [{"text": "AssertionError", "file": "ray/_private/worker.py"}]
    toy.describe(fixes, "early", symptoms=['it\'s "3" <here>'], threads=[123], caveats=["Mind"])
    toy.describe(fixes, "late", symptoms=[*symptoms, "no attribute 'OddName'"])

    def go(*what, **settings):
        found = node.json("explain", *what, "--patches", fixes, **settings)
        return [match["name"] for match in found["matches"]]

    return go


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_log_as_people_have_it(ask, tmp_path, saving):
    """The user's own errors have the same words, and only Ray's second one counts."""
    log, save = tmp_path / "log", SAVINGS[saving]
    log.write_bytes(save(traceback(RAYS, MINE) + traceback(MINE, RAYS, error="AssertionError")))
    assert ask(log) == ["late"]
    log.write_bytes(save(traceback(RAYS, MINE, error="AssertionError") + traceback(MINE, RAYS)))
    assert ask(log) == ["early"]


def test_whose_error_it_is(ask, node, fixes, monkeypatch):
    monkeypatch.syspath_prepend(node.site)

    def names(text):
        return [match.name for match in raypatch.explain(text, patches=fixes).matches]

    assert names(traceback(MINE, RAYS, LIBRARY)) == names(ERROR) == ["early"]
    assert names(traceback(MINE, error="KeyError: 1") + f"WARNING {ERROR}") == ["early"]
    for frames in ([MINE], [MINE, LIBRARY], [RAYS, UPLOADED], [RAYS, MINE, LIBRARY]):
        assert names(traceback(*frames)) == []
    assert names(traceback(RAYS, error="KeyError") + traceback(OTHER, error="AssertionError")) == []
    assert names(traceback(RAYS, MINE, OTHER, error="AssertionError")) == ["late"]  # a callback
    assert names(traceback(MINE.replace("/home/ray/train", "/opt/ray"))) == []
    assert names(traceback(RAYS.replace("env/site-packages", "target"))) == ["early"]
    assert names(traceback(RAYS, LIBRARY, error=f"ImportError: {ERROR}")) == []
    assert names(traceback(MINE, RAYS, error=f"RaySystemError: System error: {ERROR}")) == []
    for between in ("(Worker pid=7) step 3 done\n", "main()\n"):  # the second lost its indentation
        assert names(traceback(MINE, between)) == []
        assert names(traceback(RAYS, between)) == ["early"]
    assert names("AssertionError") == names("attribute") == names("no attribute") == []
    assert names("OddName") == names("late") == ["late"]
    for thread in ("123", "#123", "https://github.com/ray-project/ray/pull/123/files"):
        assert names(thread) == ["early"]
    assert names("1234") == names("https://github.com/other/project/issues/123") == []


def test_a_folder_of_logs_and_a_pipe(ask, node, tmp_path):
    logs = tmp_path / "session"
    toy.write(logs, {"runtime_resources/a.txt": ERROR, "code.py": ERROR, "empty.out": ""})
    os.mkfifo(logs / "pipe")
    assert ask(logs) == []
    toy.write(logs, {"logs/old/a.err.1.gz": gzip.compress(ERROR.encode()), "bad.gz": b"\x1f\x8b?"})
    assert ask(logs) == ask(logs / "empty.out", logs / "logs") == ask("-", input=ERROR) == ["early"]
    assert "bad.gz could not be read" in node("explain", logs, code=1).stderr
    assert "There is no file" in node.refuses("explain", "missing.log", code=2)
    assert "'old/*.err'" in node.refuses("explain", logs, "old/*.err", code=2)
    node.refuses("explain", " ", code=2)


def tar(name, data):
    packed, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(data)
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def zipped(name, data):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("empty/", "")
        archive.writestr(name, data)
    return packed.getvalue()


def test_archives_are_read_or_named(node, fixes, ask, tmp_path):
    path, log = tmp_path / "dump", traceback(RAYS).encode()

    def read(data):
        path.write_bytes(data)
        found = node.json("explain", path, "--patches", fixes)
        return [match["source"] for match in found["matches"]], found["unread"]

    for outer in (tar, zipped):
        for inner in (tar, zipped):
            assert read(outer("node", inner("a.err", log))) == ([f"{path}/node/a.err"], [])
        assert read(outer("runtime_resources/a.err", log)) == ([], [])
        assert read(outer("a.xz", b"\xfd7zXZ\0")) == ([], [f"{path}/a.xz"])
        assert read(outer("a.err", os.urandom(20_000) + log)[:10_000])[1]
    for _ in range(20):
        log = gzip.compress(log)
    assert read(log) == ([], [str(path)])


def test_a_traceback_through_a_line_that_a_fix_wrote(slim):
    path = "autoscaler/_private/command_runner.py"
    stock = (slim.ray / path).read_text().splitlines()
    slim("apply", "--only", "base")
    written = next(line for line in (slim.ray / path).read_text().splitlines() if line not in stock)

    def matches(line):
        log = traceback(MINE, f'  File "{slim.ray / path}", line 9, in f\n    {line.strip()}\n')
        return slim.json("explain", "-", input=each_line("(pid=7) {}".format)(log).decode())[
            "matches"
        ]

    (match,) = matches(written)
    assert (match["name"], match["state"]) == ("ssh-control-persist", "applied")
    assert "raypatch cure" in match["action"]
    assert matches(stock[0]) == []


def test_words_search_names_and_reasons(bare):
    def names(text):
        return {m["name"] for m in bare.json("explain", text, "--ray-version", "2.52.1")["matches"]}

    assert names("nsight") == {"nsight-python"}
    assert "uv-run-project" in names("uv run")
    assert names("uv walk") == set()
    said = bare("explain", "aiohttp 3.9.1 CVE-2024-30251", "--ray-version", "2.9.3", code=1).stdout
    assert "raypatch apply --with unbundle" in said


def test_the_number_of_a_second_report_of_the_bug(bare):
    (match,) = bare.json("explain", "61029", "--ray-version", "2.54.0")["matches"]
    assert match["name"] == "driver-in-sidecar"


def test_the_command_cures_and_keeps_what_is_applied(ask, node, own, fixes):
    node("apply", *own, "--only", "shape")
    said = node("explain", ERROR, "--patches", fixes).stdout
    assert "early: needed" in said
    assert "caveat    Mind" in said
    node.follow(said)
    assert node.json("status")["fixes"] == ["early", "late", "shape"]
    found = node.json("explain", ERROR, "--patches", fixes, code=0)
    assert (found["matches"][0]["state"], found["cure"]) == ("applied", "")
    assert "No restart is due" in found["matches"][0]["action"]
    assert "raypatch doctor" in node("explain", "all is well", code=1).stdout


@pytest.mark.parametrize("skipped", ["browser-guard", "security"])
def test_the_command_cures_what_the_settings_skip(slim, tmp_path, skipped):
    settings = f'[tool.raypatch]\nwith = "security"\nskip = "{skipped}"\n'
    toy.write(tmp_path, {"pyproject.toml": settings})
    slim("apply", cwd=tmp_path)
    done = slim("explain", "CVE-2025-62593", cwd=tmp_path)
    assert f'add ["browser-guard"] to `with` in {tmp_path}/pyproject.toml' in done.stderr
    slim.follow(done.stdout, cwd=tmp_path)
    assert "browser-guard" in slim.json("status")["fixes"]


def test_after_a_reinstall_the_command_keeps_what_the_hook_would_restore(ask, node, own, fixes):
    node("hook", "install", *own, "--only", "shape")
    toy.reinstall(node)
    node.follow(node("explain", ERROR, "--patches", fixes).stdout)
    assert node.json("status")["fixes"] == ["early", "late", "shape"]


def test_nothing_of_a_log_reaches_the_terminal_or_the_command(ask, node, fixes, tmp_path):
    node("apply", "--no-builtin", "--patches", fixes, "--only", "shape")
    log = tmp_path / "\x1b[2J.log"
    log.write_text(f"\x1b]0;title\x07\x9b\u202e $(touch x) {ERROR}\r\x08; more\n", "utf-8")
    said = node("explain", log, "--patches", fixes, env={"PYTHONUTF8": 1}).stdout
    assert said.replace("\n", "").isprintable()
    assert said.count("$(touch x)") == 1
    assert said.splitlines()[-1] == f"  raypatch apply --patches {fixes} --with early"


@pytest.mark.slow
@pytest.mark.long
def test_it_neither_imports_ray_nor_grows_with_the_log(ask, node, fixes):
    toy.write(node.ray, {"__init__.py": "raise SystemExit(9)\n"})
    script = 'ulimit -v 200000; head -c 300M /dev/zero | tr \'\\0\' @ | cat - "$0" | "$@"'
    (node.folder / "end").write_text(ERROR)
    words = node.command("explain", "-", "--patches", fixes)
    assert "early: needed" in run(["sh", "-c", script, node.folder / "end", *words]).stdout


def test_a_release_that_is_not_installed(bare):
    def one(what, release):
        (match,) = bare.json("explain", what, "--ray-version", release, code=0)["matches"]
        return match

    needed = one("No module named 'pkg_resources'", "2.9.3")
    assert (needed["fix"], needed["cured_in"]) == ("no-pkg-resources", "2.10.0")
    assert needed["action"] == "raypatch apply --with no-pkg-resources"
    bare("explain", "No module named 'pkg_resources'", "--ray-version", "2.10.0", code=1)
    bare("explain", "OSError: [Errno 24] Too many open files", "--ray-version", "2.9.3", code=1)
    assert one("no-pkg-resources", "2.10.0")["state"] == "upstream"
    found = one("https://github.com/advisories/ghsa-q279-JHRF-cc6v", "2.9.3")
    assert [found[key] for key in ("advisory", "fix", "state")] == [
        "CVE-2025-62593",
        "browser-guard",
        "open",
    ]
    assert one("ray 2.9.3 | CVE-2023-48022 | CRITICAL", "2.9.3")["cured_in"] == "2.61.0"
    bare("explain", "keras 3.0 PYSEC-2025-234", "--ray-version", "2.9.3", code=1)
    assert one("PYSEC-2025-234, PYSEC-2025-23", "2.9.3")["advisory"] == "CVE-2025-1979"
    assert one("Failed to serialize the FastAPI app", "2.9.3")["pin"] == ["fastapi<=0.108.0"]
    assert one("Failed to serialize the FastAPI app", "2.40.0")["fix"] == "serve-fastapi"
    for what, words in (("CVE-2025-6259", "cannot say whether"), ("mylogs", "no file or folder")):
        assert words in bare("explain", what, "--ray-version", "2.9.3", code=1).stdout
    assert "--ray-version" in bare.refuses("explain", "x", code=3)
    assert "--ray-version" in bare.refuses("audit", code=3)
    bare.refuses("explain", "x", "--ray-version", "2.9.99", code=3)


def test_no_built_in_symptom_is_blamed_on_ray_when_a_users_code_raises_it(tmp_path):
    described = [*builtin().fixes.values(), *(pin.about for pin in read_pins().pins)]
    log = tmp_path / "log"
    with open(log, "w", encoding="utf-8") as stream:
        for text, file in (symptom for each in described for symptom in each.symptoms):
            rays = RAYS.replace("_private/worker.py", file or "_private/worker.py")
            stream.write(traceback(MINE, error=text) + traceback(rays, UPLOADED, error=text))
    for release in ("2.9.0", "2.9.3", "2.47.1", "2.52.1", "2.54.0", "2.58.0", "2.61.0"):
        assert raypatch.explain(log, ray_version=release).matches == ()


def test_an_error_of_workflows_is_not_taken_for_the_same_one_of_train():
    def names(file):
        frame = RAYS.replace("_private/worker.py", file)
        text = traceback(frame, error="pyarrow.lib.ArrowInvalid: URI has empty scheme: 'x'")
        return [match.name for match in raypatch.explain(text, ray_version="2.9.3").matches]

    assert names("train/_internal/storage.py") == ["relative-storage-path"]
    assert names("_private/storage.py") == []


def test_from_a_bundle(slim, tmp_path):
    slim("bundle", "--only", "strict-spread", "-o", tmp_path / "bundle")
    said = run([slim.python, tmp_path / "bundle", "explain", "strict-spread"]).stdout
    assert re.search(r"python \S+/bundle apply --with strict-spread\n$", said)
    said = run([slim.python, tmp_path / "bundle", "explain", "CVE-2025-62593"]).stdout
    assert "Make the bundle again, with browser-guard" in said
