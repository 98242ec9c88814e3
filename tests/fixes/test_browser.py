"""The dashboard of a Ray with the security fixes, in a real browser."""

import html
import re
import shutil
import tempfile

import pytest

from tests.fixes.behaviour.conftest import probe
from tests.support import needs
from tests.support.guarded import AGENT_PORT, CHROMIUM_FLAGS, install, start
from tests.support.sandbox import Sandbox

pytestmark = [pytest.mark.guards, pytest.mark.slow]
FLAGS = [
    *CHROMIUM_FLAGS,
    "--virtual-time-budget=3000",  # this clock stands still while a request is pending
]
LOG = "job-driver-sdk-job.log"
PAGES = {
    "jobs": ("jobs", ["sdk-job", "cat note.txt", "SUCCEEDED"]),
    "logs": ("logs/?nodeId={node}", [LOG, "raylet.out"]),
    "log": (f"logs/viewer?nodeId={{node}}&fileName={LOG}", ["words from an upload"]),
    "serve": ("serve", ["greetings", "RUNNING"]),
}


def text_of(box, chromium, route, screenshot):
    profile = f"--user-data-dir={tempfile.mkdtemp(dir=box.folder)}"
    words = [chromium, *FLAGS, profile, f"--screenshot={screenshot}", "--dump-dom"]
    page = box.run([*words, f"http://127.0.0.1:8265/#/{route}"]).stdout
    markup = r"(?s)<(script|style)\b.*?</\1>|<[^>]*>"
    return html.unescape(re.sub(markup, "", page))


@pytest.fixture(scope="module")
def seen(tmp_path_factory, tools):
    """Each page's text. Its screenshot is kept in pytest's temporary folder if a test fails."""
    chromium = needs.program("chromium")
    folder = tmp_path_factory.mktemp("browser")
    node = install(folder / "venv", tools, "2.9.3")
    try:
        node("apply", "--with", "security")
        with Sandbox() as box:
            start(box, node)
            assert probe(box, node, "guard_requests", AGENT_PORT)["head job"]["Origin"] == 405
            found = probe(box, node, "guard_clients")
            return {
                name: text_of(box, chromium, route.format(**found), folder / f"{name}.png")
                for name, (route, _) in PAGES.items()
            }
    finally:
        shutil.rmtree(node.folder)


@pytest.mark.parametrize("page", PAGES)
def test_a_page_shows_what_is_on_the_cluster(seen, page):
    for words in PAGES[page][1]:
        assert words in seen[page]
