import pytest

from raypatch.desk.cure.failure import wording_of

TRACEBACK = 'Traceback (most recent call last):\n  File "bug.py", line 3, in <module>\n    go()\n'


def test_two_errors_of_one_name_differ_in_their_words_and_not_in_their_ids():
    first, again, other = (
        wording_of(f"{TRACEBACK}ValueError: {message}\n")
        for message in ("Task 4f2a has no schema", "Task 91c0 has no schema", "The bundle is gone")
    )
    assert first == again != other


def test_a_script_that_runs_another_has_the_words_of_that_ones_error():
    outer = f"{TRACEBACK}subprocess.CalledProcessError: Command 'job' returned non-zero status\n"
    first, other = (wording_of(f"{TRACEBACK}OSError: {m}\n{outer}") for m in ("no file", "no node"))
    assert first != other


@pytest.mark.parametrize("form", ["It has {}.\n", "E   ValueError: it has {}\n1 failed in 2s\n"])
def test_without_a_traceback_only_the_strict_wording_tells_errors_apart(form):
    one, other = (form.format(what) for what in ("3 rows", "3 null_rows"))
    assert wording_of(one) == wording_of(other)
    outputs = one, one.replace("3", "4"), other
    first, again, third = (wording_of(each, or_last_line=True) for each in outputs)
    assert first == again != third
