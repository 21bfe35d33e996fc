import numpy as np
import pytest


def strangers(count):
    """Two words of a queue, which make its probability high, among six of another subject."""
    random = np.random.default_rng(0)
    words = ["golf", "swing", "weather", "pizza", "recipe", "guitar", "chord", "planet", "orbit"]
    return [f"b{n % 25} b{n // 25} " + " ".join(random.choice(words, 6)) for n in range(count)]


def test_it_keeps_most_usual_texts_and_catches_strangers(classifier, make_tickets):
    usual = classifier.familiarity(make_tickets(1000, seed=1)[0])
    assert np.mean(usual >= 0.05) == pytest.approx(0.95, abs=0.03)
    assert usual.mean() == pytest.approx(0.5, abs=0.07)
    assert np.mean(classifier.familiarity(strangers(100)) < 0.05) > 0.7
    assert classifier.familiarity([""]).tolist() == [0] and not len(classifier.familiarity([]))


def test_route_gives_a_reason_for_each_text_that_it_leaves(classifier):
    sure, torn = "b1 b2 b3 b4 b5 b6 b7 b8", "b1 b2 b3 b4 d5 d6 d7 d8"
    routes = classifier.route([sure, torn, strangers(1)[0], "golf"], min_confidence=0.9)
    assert [each.reason for each in routes] == [None, "unsure", "unfamiliar", "no known word"]
    assert [each.label for each in routes] == ["billing", None, None, None]
    assert routes[0].confidence == pytest.approx(classifier.predict_proba([sure]).max())
    assert routes[2].confidence < 0.05
    assert classifier.route(strangers(1), min_familiarity=0)[0].label == "billing"
    with pytest.raises(ValueError, match="between 0 and 1"):
        classifier.route([sure], min_confidence=90)


def test_the_report_foretells_what_is_routed(classifier, make_tickets):
    texts, labels = make_tickets(2000, seed=1)
    advice = classifier.report()["routing"][0]
    routes = zip(classifier.route(texts, advice["min_confidence"]), labels, strict=True)
    right = [route.label == label for route, label in routes if not route.reason]
    assert len(right) / 2000 == pytest.approx(advice["share"], abs=0.05)
    assert np.mean(right) == pytest.approx(0.9, abs=0.03)


def test_texts_from_one_template_are_familiar(fit):
    forms = ["b1 b2 b3 failed on node {}", "d1 d2 d3 is full on disk {}"]
    texts = [forms[n % 2].format(1000 + 7 * n) for n in range(260)]
    routes = fit(texts[:200], [0, 1] * 100).route(texts[200:])
    assert np.mean([each.reason is None for each in routes]) > 0.85
