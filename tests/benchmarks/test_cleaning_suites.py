from benchmarks import store
from benchmarks.__main__ import main


def test_cleaned_tickets_are_nearer_to_their_kind(tmp_path):
    settings = '{"order": 0, "lm_weight": 0, "vector_size": 32}'
    assert main(["cleaning", "--quick", "--settings", settings, "--out", str(tmp_path)]) == 0
    figures = store.read(tmp_path, "cleaning")["tickets"]
    assert figures["letters"]["p10"] > figures["letters, not cleaned"]["p10"]


def test_planted_copies_and_outliers_are_found(tmp_path):
    assert main(["questions", "--quick", "--out", str(tmp_path)]) == 0
    results = store.read(tmp_path, "questions")
    for figures in results["duplicates"].values():
        assert min(figures[key] for key in ("the same", "greeting", "is quoted", "precision")) > 0.8
    assert results["outliers"]["tickets, letters"]["found"] >= 25
