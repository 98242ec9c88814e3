"""Groups, and what `list` and `diff` show."""

import shutil

import pytest

from tests.support import toy
from tests.support.node import run


@pytest.fixture
def grouped(fixes, own):
    toy.describe(fixes, "early", optional=True, groups=["security"], advisories=["CVE-2000-1"])
    toy.describe(fixes, "late", optional=True, groups=["bugs", "shape"])
    return own


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ([], ["shape"]),
        (["--with", "security"], ["early", "shape"]),
        (["--only", "recommended"], ["early", "late"]),
        (["--with", "all", "--skip", "bugs"], ["early", "shape"]),
        (["--only", "shape"], ["shape"]),  # a fix's name wins over a group's
    ],
)
def test_a_group_works_wherever_a_name_does(node, grouped, words, names):
    assert node.json("apply", *grouped, *words, code=0)["fixes"] == names


def test_a_group_with_no_fix_is_not_an_empty_selection(node, grouped):
    assert "Did you mean security?" in node.refuses("apply", *grouped, "--with", "secure", code=2)
    node.refuses("apply", *grouped, "--only", "compat", code=2)


def test_a_bundle_does_not_pass_part_of_a_group_for_all_of_it(node, grouped, tmp_path):
    node("bundle", *grouped, "--with", "security", "-o", tmp_path / "bundle")
    bundle = [node.python, tmp_path / "bundle"]
    assert "without late" in run([*bundle, "apply", "--with", "recommended"], code=2).stderr
    for words in (["doctor"], ["apply", "--adapt"]):
        run([*bundle, *words], code=2)
    run([*bundle, "apply", "--only", "security"])
    assert "applied" in run([*bundle, "list", "early"]).stdout


def test_list_marks_what_the_same_request_would_add_today(node, fixes, grouped):
    node("apply", *grouped, "--with", "security")
    toy.author(node, fixes, "newer", {"notes.txt": "x\n"}, "--optional", "--group", "security")
    assert node.json("apply", code=0)["fixes"] == ["early", "shape"]
    lines = {line.split()[0]: line.split() for line in node("list", *grouped).stdout.splitlines()}
    assert lines["early"] == ["early", "yours,security", "applied", "Why", "early"]
    assert lines["newer"][2:4] == ["needed", "(new)"]
    assert lines["late"][2:4] == ["needed", "Why"]
    detail = node("list", "early", *grouped).stdout
    for fact in ("CVE-2000-1", "applies   1.0.0", f"changes   ray/{toy.WORKER}"):
        assert fact in detail


def test_applied_fixes_whose_folder_is_gone_are_shown_and_can_be_named(node, fixes, own):
    node("apply", *own)
    diff = node("diff", *own).stdout
    assert "\n-value_33 = 33\n+value_33 = 99\n" in diff
    shutil.rmtree(fixes)
    listed = node.json("list", code=0)["fixes"]
    assert [fix["name"] for fix in listed if fix["state"] == "applied"] == sorted(toy.FIXES)
    assert node("diff").stdout == diff
    assert node.json("apply", "--only", "late", code=0)["removed"] == ["early", "shape"]


def test_one_line_sums_up_what_is_left_out(node, fixes, own):
    for name in "abcd":
        toy.author(node, fixes, name, {f"{name}.txt": "x\n"})
        node("declare", name, "--only-for", "2.0.0", "--patches", fixes)
    assert "left out  4 declared unaffected" in node("apply", *own).stdout
    assert "d (declared unaffected)" in node("apply", "-v", *own).stdout
    assert node.json("apply", *own)["unaffected"] == list("abcd")


def test_a_fix_describes_itself(node, fixes, own):
    symptoms = ["Boom", {"text": "Bang", "file": f"ray/{toy.WORKER}"}]
    threads = [1, "#2", "https://github.com/ray-project/ray/pull/3"]
    toy.describe(fixes, "late", caveats="Mind", symptoms=symptoms, threads=threads)
    toy.author(node, fixes, "late", {toy.WORKER: toy.changed(toy.WORKER, 34)}, "--group", "ours")
    (fix,) = node.json("list", "late", *own, code=0)["fixes"]
    assert (fix["caveats"], fix["threads"], fix["link"][-9:]) == (["Mind"], [1, 2, 3], "/issues/1")
    assert fix["symptoms"] == [{"text": "Boom", "file": ""}, {"text": "Bang", "file": toy.WORKER}]
    saved = (fixes / "late/fix.json").read_bytes()
    for bad in (
        {"threads": ["soon"]},
        {"symptoms": [" "]},
        {"symptoms": [{"regex": "B"}]},
        {"caveats": [1]},
        {"patch_on": ["everywhere"]},
    ):
        toy.describe(fixes, "late", **bad)
        assert f'"{next(iter(bad))}"' in node.refuses("list", *own, code=5)
        toy.write(fixes, {"late/fix.json": saved})
