"""Long documents are scored by their passages, and spoken of as wholes."""

import random

import numpy as np
import pytest

from docrnn.search.index import view

MODES = ("hybrid", "keyword", "vector")


def paragraph(topic, seed, extra=""):
    rng = random.Random(seed)
    return " ".join(f"t{topic}w{rng.randrange(30)}" for _ in range(120)) + f"{extra}."


PARTS = [paragraph(int(n == 5), n, " walrus" * (n == 5)) for n in range(8)]
REPORT = "\n\n".join(PARTS)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("loaded", [True, False])
def test_a_document_is_found_once_by_its_best_passage(index, monkeypatch, mode, loaded):
    monkeypatch.setattr("docrnn.search.storage.view._MOST_LOADED_AT_FIRST", 2**30 * loaded)
    index.add(["report"], [REPORT], [{"kind": "long"}])
    (hit,) = [hit for hit in index.search("t1w1 t1w2 walrus", 200, mode=mode) if hit.id == "report"]
    id, _, text, metadata = hit
    assert (id, text, metadata, hit.page) == ("report", REPORT, {"kind": "long"}, None)
    assert text[slice(*hit.span)] == PARTS[5]
    assert [hit.id for hit in index.search("t0w1", where={"kind": "long"}, mode=mode)] == [id]
    assert id not in [hit.id for hit in index.search("t0w1", 99, where={"topic": 0}, mode=mode)]


def test_a_short_text_is_its_own_passage(index):
    hit = index.search("t0w1")[0]
    assert hit.span == (0, len(hit.text))


def test_a_hit_names_its_page(index):
    index.add(["a.pdf", "b.pdf", "c.pdf"], ["t0w1\f\ft0w2 walrus\f", "t0w1 orca", "\ft0w1 narwhal"])
    pages = [index.search(word)[0].page for word in ("walrus", "orca", "narwhal")]
    assert pages == [3, 1, 2]


def test_a_span_lies_in_the_html_that_was_stored(index):
    page = "<html><style>p {}</style>" + "".join(f'<p class="a">{p}</p>' for p in PARTS) + "</html>"
    index.add(["page"], [page])
    start, end = index.search("walrus")[0].span
    assert page[start:end] == f'{PARTS[5]}</p><p class="a">'


def test_similar_and_the_view_see_whole_documents(index, trained_model, topic_texts):
    index.add(["report"], [REPORT])
    own, other = trained_model.encode([REPORT, topic_texts[0]])
    (hit,) = [hit for hit in index.similar(0, 200, mode="vector") if hit.id == "report"]
    assert hit.score == pytest.approx(own @ other, abs=1e-5)
    assert REPORT[slice(*hit.span)] in PARTS[:5] + PARTS[6:]
    assert "report" not in [hit.id for hit in index.similar("report", 200)]
    with view(index) as now:
        assert now.ids(now.slots) == [*range(120), "report"] and len(index) == 121
        np.testing.assert_allclose(now.vectors[now.slots[-1]], own, atol=1e-5)


def test_passages_go_with_their_document(index, path, trained_model):
    def slots_in_use():
        with view(index) as now:
            return np.count_nonzero(now.layout.owners >= 0)

    index.add(["report", "other"], [REPORT, REPORT.replace("walrus", "orca")])
    index.add(["report", 0], ["t0w1", REPORT.replace("walrus", "narwhal")])
    assert not index.search("walrus") and slots_in_use() == 122 + 16
    index.rebuild(trained_model)
    assert [index.search(word)[0].id for word in ("orca", "narwhal")] == ["other", 0]
    assert index.remove(["other", 0]) == 2 and slots_in_use() == 120
    assert b"narwhal" not in path.read_bytes()


def test_a_book_does_not_fill_every_place(index, monkeypatch):
    monkeypatch.setattr("docrnn.search.ranking.CANDIDATES", 10)
    index.add(["book"], ["\n\n".join(paragraph(0, n, " t0w1 t0w2" * 9) for n in range(30))])
    assert len({hit.id for hit in index.search("t0w1 t0w2")}) == 10
