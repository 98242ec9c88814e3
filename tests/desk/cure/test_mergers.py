"""Making a function's change in a version of it that differs."""

from raypatch.desk.cure import mergers
from raypatch.desk.cure.hunks import parts_of
from raypatch.desk.cure.renames import with_old_names

BEFORE = b"""\
def send(rows):
    log = open_log()
    count = len(rows)
    for row in rows:
        log.write(row)
    return count
"""


def changed(text, *edits):
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return text


def test_a_new_line_beside_one_that_differs_here():
    own, new = (b"for row", b"async for row"), (b"len(rows)\n", b"len(rows)\n    check(rows)\n")
    texts = BEFORE, changed(BEFORE, own), changed(BEFORE, new)
    assert mergers.by_lines(*texts) is None
    assert mergers.by_hunks(*texts) == changed(BEFORE, own, new)


def test_a_block_that_moves_in_takes_this_rays_lines_with_it():
    own = b"log.write(row)", b"log.add(row)"
    new = [
        (b"log = open_log()", b"with open_log() as log:"),
        *((b"    " + word, b"        " + word) for word in (b"count =", b"for", b"log.")),
    ]
    merged = mergers.by_hunks(BEFORE, changed(BEFORE, own), changed(BEFORE, *new))
    assert merged == changed(BEFORE, *new, own)


def test_a_change_to_lines_that_this_ray_lacks_is_left_out_only_on_request():
    own = b"    count = len(rows)\n", b""
    new = b"log.write(row)", b"log.write(row or b'')"
    texts = BEFORE, changed(BEFORE, own), changed(BEFORE, new, (b"len(rows)", b"size(rows)"))
    assert mergers.by_hunks(*texts) is None
    assert mergers.by_some_hunks(*texts) == changed(BEFORE, own, new)


def test_lines_that_were_split_off_are_changed_in_their_old_function_unless_they_return():
    larger = b"def serve():\n    while True:\n        rows = wait()\n"
    larger += b"".join(b"    " + line for line in BEFORE.splitlines(True)[1:-1])
    guard = b"    count =", b"    rows = [row for row in rows if row]\n    count ="
    merged = mergers.into_a_larger_function(BEFORE, larger, changed(BEFORE, guard))
    assert b"open_log()\n        rows = [row for row in rows if row]\n        count =" in merged
    leaving = b"    count =", b"    if not rows:\n        return 0\n    count ="
    assert mergers.into_a_larger_function(BEFORE, larger, changed(BEFORE, leaving)) is None


def test_a_whole_function_keeps_this_rays_name_and_decorators_unless_they_changed():
    before, ours = b"@api(group=1)\ndef new():\n    1\n", b"@api\ndef old():\n    0\n"
    after = changed(before, (b"    1", b"    2"))
    assert mergers.whole(before, ours, after) == b"@api\ndef old():\n    2\n"
    assert mergers.whole(before, ours, b"@cached\n" + after).startswith(b"@cached\n@api(group=1)")


def test_only_variables_get_their_old_names_back():
    after = changed(BEFORE, (b"count", b"total"), (b"log.write(row)", b"log.total(total=row)"))
    assert with_old_names(BEFORE, after) == changed(BEFORE, (b"write(row)", b"total(total=row)"))
    parameter = changed(BEFORE, (b"rows", b"lines"))
    assert with_old_names(BEFORE, parameter) == parameter
    another = changed(BEFORE, (b"count = len(rows)", b"last = rows[-1]"), (b"n count", b"n [last]"))
    assert with_old_names(BEFORE, another) == another


def test_a_part_of_a_change_has_the_hunks_that_it_needs_and_is_more_than_a_comment():
    text = (
        "def f():\n    # {}\n    a()\n    {}\n    b()\n    {}\n    c()\n    {}\n    d()\n    {}\n"
    )
    before = text.format("one", "old = 1", "e(old)", "pass", "pass").encode()
    after = text.format("two", "pass", "e()", "new = 2", "e(new)").encode()
    lines = [sorted(hunk.start for hunk in part) for part in parts_of(before, after)]
    assert lines == [[3, 5], [5], [7], [7, 9]]
    opened = text.format("", "e(", ",1)", "pass", "pass").replace("b()", "b").encode()
    assert len(parts_of(text.format("", *["pass"] * 4).replace("b()", "b").encode(), opened)) == 1


def test_a_change_gets_the_name_that_this_ray_has_in_the_same_place():
    own = b"rows", b"self.lines"
    texts = BEFORE, changed(BEFORE, own), changed(BEFORE, (b"len(rows)", b"sum(map(bool, rows))"))
    assert mergers.in_own_words(*texts) == changed(texts[2], own)
