import numpy as np
import pytest


def reported(fit, texts, labels):
    order = np.random.default_rng(0).permutation(len(texts))
    return fit([texts[n] for n in order], [labels[n] for n in order])


def test_shuffled_near_copies_do_not_flatter_the_report(fit, make_tickets):
    originals, labels = make_tickets(450, signal=0.3)
    ways = ["{}", "please {}", "{} thanks", "hello {} ?"]
    texts = [
        way.format(text[: -1 if n % 2 else None])
        for n, way in enumerate(ways)
        for text in originals
    ]
    classifier = reported(fit, texts, labels * 4)
    new = classifier.score(*make_tickets(2000, seed=1, signal=0.3))
    assert new < 0.85 and classifier.report()["f1"] == pytest.approx(new, abs=0.03)


@pytest.mark.parametrize("reply", ["RE: {}\n\n{}", "{1}\n\n> {0}"])
def test_a_shuffled_thread_does_not_vouch_for_its_own_labels(fit, make_tickets, reply):
    subjects, bodies = make_tickets(80)[0], iter(make_tickets(320, seed=1)[0])
    noise = np.random.default_rng(0).integers(2, size=80).repeat(4)

    def f1(form):
        texts = [form.format(subject, next(bodies)) for subject in subjects for _ in range(4)]
        order = np.random.default_rng(0).permutation(320)
        return fit(np.array(texts)[order], noise[order], keep_boilerplate=True).report()["f1"]

    unmarked = f1("{} {}")
    bodies = iter(make_tickets(320, seed=1)[0])
    assert f1(reply) < 0.62 < unmarked
