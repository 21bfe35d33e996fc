import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from docrnn.themes import partitions
from docrnn.themes.saved import Group
from docrnn.utils.matrices import unit


def planted(subjects, parts, size):
    """Each subject has a direction, and each of its parts a weaker one."""
    rng = np.random.default_rng(0)
    fine = np.arange(size) % (subjects * parts)
    broad, own, noise = (rng.normal(size=(n, 64)) for n in (subjects, subjects * parts, size))
    return unit(broad[fine // parts] + 0.5 * own[fine] + 0.7 * noise).astype("f4"), fine


def found(vectors):
    slots = np.arange(len(vectors))
    centres, parents = partitions.fit(vectors, slots, None, 1)
    fine, _ = partitions.nearest(vectors, slots, centres)
    return parents[fine], fine


@pytest.mark.parametrize(("subjects", "parts", "size"), [(2, 6, 600), (8, 4, 800), (3, 1, 30)])
def test_both_levels_are_found_with_no_count(subjects, parts, size):
    vectors, truth = planted(subjects, parts, size)
    broad, fine = found(vectors)
    assert adjusted_rand_score(truth // parts, broad) > 0.95
    assert adjusted_rand_score(truth, fine) > 0.9
    np.testing.assert_array_equal(found(vectors), (broad, fine))


@pytest.mark.parametrize(("subjects", "distinct"), [(2, 2), (2, 6), (2, 8), (3, 9)])
def test_a_few_texts_sent_many_times_keep_their_subjects(subjects, distinct):
    vectors, truth = planted(subjects, 1, distinct)
    broad, _ = found(np.tile(vectors, (20, 1)))
    assert adjusted_rand_score(np.tile(truth, 20), broad) == 1


def test_a_group_continues_the_one_that_it_shares_most_with():
    def both_levels(spans, first):
        themes = [Group(first + n, "", None, np.arange(*span)) for n, span in enumerate(spans)]
        return [*themes, Group(first + len(spans), "", first, np.arange(*spans[0]))]

    earlier = both_levels([(0, 10), (10, 20), (20, 22)], 11)
    later = both_levels([(6, 10), (10, 22), (0, 6), (30, 40)], 1)
    assert partitions.survivors(earlier, later) == {2: 12, 3: 11, 5: 14}
