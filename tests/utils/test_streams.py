from docrnn.utils.streams import in_batches


def test_a_batch_is_bounded_in_size_and_in_items_and_a_large_item_comes_alone():
    batches = in_batches([1, 1, 1, 1, 9, 2, 3, 1], lambda n: n, most_size=5, most_items=3)
    assert list(batches) == [[1, 1, 1], [1], [9], [2, 3], [1]]
    assert list(in_batches([], len, 5, 3)) == []
