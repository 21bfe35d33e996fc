from benchmarks import corpora, methods, planting, store
from benchmarks.__main__ import main
from benchmarks.options import Options
from docrnn import DocRNN


def test_the_suites_run_without_data(tmp_path, monkeypatch):
    monkeypatch.delenv("DOCRNN_DATA", raising=False)
    model = DocRNN(corpora.load("topics", Options(quick=True)).train.texts, vector_size=16)
    monkeypatch.setattr(methods, "train_docrnn", lambda *_: model)  # one training, not five
    small = ["--quick", "--out", str(tmp_path)]
    assert [main([suite, *small]) for suite in ("search", "index")] == [0, 0]
    search = store.read(tmp_path, "search")
    assert search["hybrid"]["topics"]["ndcg"] > search["bm25"]["topics"]["ndcg"] > 0.5
    assert store.read(tmp_path, "index")["index"]["300"]["vectors_mb"] == 0.0192


def test_the_themes_suite_scores_both_levels(tmp_path):
    arguments = ["--methods", "labelled", "--settings", '{"order": 0, "vector_size": 32}']
    assert main(["themes", "--quick", *arguments, "--out", str(tmp_path)]) == 0
    figures = store.read(tmp_path, "themes")["labelled"]["topics"]
    assert figures["broad"][0] > 0.8 and figures["fine"][1] >= figures["broad"][1]


def test_the_trends_suite_finds_what_it_plants(tmp_path):
    settings = '{"order": 0, "vector_size": 32}'
    assert main(["trends", "--quick", "--settings", settings, "--out", str(tmp_path)]) == 0
    figures = store.read(tmp_path, "trends")["week"]["topics"]
    assert figures["tripled"] == [2, 2] and figures["alarms"] == [0, 5]


def test_groups_are_scored_by_their_pairs():
    changes = ["typos", "the same", "greeting", "is quoted", "negation"]
    planted = [planting.Planted(n, n + 10, change) for n, change in enumerate(changes)]
    figures = planting.score([[0, 10], [1, 5, 11], [6, 7], [4, 14]], planted)
    expected = {"recall": 2 / 4, "precision": 2 / 4, "strict": 2 / 6, "typos": 1, "is quoted": 0}
    assert expected.items() <= figures.items()
