from hypothesis import given
from hypothesis import strategies as st

from raypatch.desk.cure.search import fewest, nearest, some_that_suffice


def counting(function):
    seen = {}
    return seen, lambda given: seen.setdefault(repr(given), function(given))


@given(st.integers(0, 64))
def test_one_among_65_takes_eight_tests(needed):
    seen, suffices = counting(lambda some: needed in some)
    assert fewest(range(65), suffices) == [needed]
    assert len(seen) <= 8


@given(st.sets(st.integers(0, 40), min_size=1, max_size=4))
def test_several_that_are_all_needed(needed):
    assert set(fewest(range(41), needed.issubset)) == needed


@given(st.integers(0, 59), st.integers(0, 60))
def test_the_nearest_release_that_passes_before_those_that_tell_nothing(cured, unusable):
    seen, test = counting(lambda release: None if release >= unusable else release >= cured)
    found = nearest(range(60), test)
    assert found == ((cured - 1 if cured else None, cured) if cured < unusable else None)
    assert len(seen) <= 14


def test_a_release_that_tells_nothing_is_stepped_over():
    assert nearest(range(9), lambda release: None if release == 4 else release > 4) == (3, 5)


@given(st.permutations(range(30)))
def test_a_cure_in_two_parts_among_changes_that_spoil_the_run(ranked):
    def suffices(some):
        return None if 0 in some else {1, 2} <= set(some)

    assert set(some_that_suffice(ranked, suffices)) == {1, 2}


def test_changes_that_only_work_together():
    def suffices(some):
        return {0: False, 1: None, 2: True}[len({1, 5} & set(some))]

    assert set(some_that_suffice(range(8), suffices)) == {1, 5}
