from benchmarks import classify, corpora, store
from benchmarks.__main__ import main
from benchmarks.options import Options
from docrnn import DocRNN, DocRNNClassifier


def test_the_suite_runs_without_data(tmp_path, monkeypatch):
    model = DocRNN(corpora.load("topics", Options(quick=True)).train.texts, vector_size=16, order=0)
    monkeypatch.setattr(classify, "classifier", lambda *_, **__: DocRNNClassifier(model=model))
    assert main(["routing", "--quick", "--out", str(tmp_path)]) == 0
    results = store.read(tmp_path, "routing")
    assert results.pop("familiarity")["topics"]["auc"] > 0.8
    assert len(results) == 3 and min(row["topics"]["micro"] for row in results.values()) > 0.7
