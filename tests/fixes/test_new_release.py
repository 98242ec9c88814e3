"""The report of `tox -e add-release`, on made-up releases."""

from raypatch.desk.stock.rays import StockRays
from raypatch.node.catalog.catalog import read_user_folder
from raypatch.node.target.interpreter import find_interpreter
from tests.fixes.new_release import report
from tests.support import toy


def test_a_patch_release_lists_its_python_changes_and_what_is_now_upstream(
    node, own, fixes, tmp_path, monkeypatch
):
    cured = {**toy.FILES, **toy.FIXES["late"], "notes.txt": "new\n", "tests/test_it.py": "\n"}
    index = toy.index(tmp_path / "index", {"1.0.0": toy.FILES, "1.0.1": cured, "1.1.0": cured})
    for name, value in {**index, "XDG_CACHE_HOME": tmp_path / "cache"}.items():
        monkeypatch.setenv(name, str(value))
    node("port", *own, "--to", "1.0.1,1.1.0", env=index)
    known = read_user_folder(str(fixes)).values()
    with StockRays(find_interpreter(), print) as rays:
        heading, _, *changes = report("1.0.1", known, rays)
        assert heading.endswith("now upstream: late")
        assert changes == ["  ray/_private/worker.py (+1 -1)"]
        (heading,) = report("1.1.0", known, rays)
        assert heading.endswith("now upstream: none")
