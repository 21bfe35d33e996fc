import collections

import numpy as np
import pytest

from benchmarks import classify, corpora, store
from benchmarks.__main__ import main
from benchmarks.options import Options
from docrnn import DocRNN, DocRNNClassifier


def test_the_suite_runs_without_data(tmp_path, monkeypatch):
    texts = corpora.load("topics", Options(quick=True)).train.texts
    model = DocRNN(texts, vector_size=16, order=0)  # one training, not three
    monkeypatch.setattr(classify, "classifier", lambda *_, **__: DocRNNClassifier(model=model))
    methods = ["--methods", "docrnn", "tfidf", "suspects"]
    assert main(["classify", "--quick", "--out", str(tmp_path), *methods]) == 0
    results = store.read(tmp_path, "classify")
    assert results.pop("suspects")["topics"]["found"] > 0.8
    assert [list(cells) for cells in results.values()] == [["topics", "topics, few"]] * 2
    assert min(cell["f1"] for cells in results.values() for cell in cells.values()) > 0.8


def test_few_labels_are_ten_of_each_class_or_fifty_of_two():
    for classes, size in ((3, 10), (2, 50)):
        split = corpora.Split([corpora.Row("", "", n % classes) for n in range(300)])
        counts = collections.Counter(classify.few_labels(split, 1))
        assert [counts[label] for label in range(classes)] == [size] * classes


def test_the_calibration_error_does_not_let_opposite_gaps_cancel():
    confidences, right = np.repeat([0.6, 0.8], 10), np.repeat([True, False], 10)
    assert classify.calibration_error(confidences, right) == pytest.approx((0.4 + 0.8) / 2)
