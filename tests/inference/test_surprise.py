"""Odd sequences, in Python and on the command line."""

import copy
import csv
import io
import json
import random

import numpy as np
import pytest

from docrnn import DocRNN, Surprise, TaggedDocument
from docrnn.cli.app import main
from tests.conftest import untrained

SETTINGS = {"vector_size": 8, "hidden_size": 32, "passes": 1}


def trace(chance, rounds=None):
    """Every `lock` has its `unlock`."""
    events = ["open"]
    for _ in range(rounds or chance.randint(2, 12)):
        events += chance.choice([["read"], ["lock", "write", "unlock"], ["seek", "read"]])
    return [*events, "flush", "close"]


def traces(count, seed):
    chance = random.Random(seed)
    return [trace(chance) for _ in range(count)]


@pytest.fixture(scope="module")
def logs():
    return DocRNN([" ".join(events) for events in traces(300, seed=0)], **SETTINGS)


USUAL = "open read lock write unlock seek read read lock write unlock flush close"
FAULTS = {
    "an unknown event": (USUAL.replace("seek", "panic"), 5, "panic"),
    "an early end": ("open read lock write unlock seek read read lock write", 10, None),
    "a missing event": (USUAL.replace("write ", "", 1), 3, "unlock"),
    "the same events in another order": (USUAL.replace("flush close", "close flush"), None, None),
    "one likely event too often": ("open " + "lock write unlock " * 90 + "flush close", None, None),
    "nothing": ("", 0, None),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_ranks_above_nearly_all_normal_traces_and_is_placed(logs, fault):
    text, position, token = FAULTS[fault]
    (found,) = logs.surprise([text], explain=True)
    assert found.score > np.quantile(logs.surprise(traces(200, seed=1)), 0.95)
    if position is not None:
        assert found == Surprise(found.score, position, token)


@pytest.mark.filterwarnings("ignore:.*no n-gram counts")
def test_an_untrained_model_cannot_tell_the_order():
    control = untrained([" ".join(events) for events in traces(300, seed=0)], **SETTINGS)
    usual, swapped = control.surprise([USUAL, FAULTS["the same events in another order"][0]])
    assert usual == pytest.approx(swapped)


def test_one_wrong_event_shows_in_a_long_trace(logs):
    chance = random.Random(2)
    normal, odd = [trace(chance, 200) for _ in range(20)], trace(chance, 200)
    del odd[place := odd.index("write", 200)]
    (found,) = logs.surprise([odd], explain=True)
    assert found.score > logs.surprise(normal).max()
    assert found.position == place


def test_unknown_words_are_odd_even_in_prose_that_is_full_of_them():
    chance, words = random.Random(0), [f"w{n}" for n in range(600)]
    texts = [[*chance.choices(words, k=9), *(f"once{n}x{k}" for k in range(3))] for n in range(400)]
    model = DocRNN(list(map(" ".join, texts)), **SETTINGS)
    usual, unknown = model.surprise([[*words[:9], "a", "b", "c"], list("abcdefghijkl")])
    assert unknown > usual


def test_every_form_of_a_document_and_a_saved_model_agree(logs):
    words = USUAL.split()
    scores = logs.surprise(iter([USUAL, words, TaggedDocument(words, [0])]))
    logs.save(saved := io.BytesIO())
    alone = DocRNN.load(io.BytesIO(saved.getvalue())).surprise([USUAL])
    np.testing.assert_allclose(scores, alone[0], atol=1e-3)
    assert logs.surprise([]).shape == (0,)
    for wrong, message in ((USUAL, "iterable"), ({0: USUAL}, "dict"), ([[1, 2]], "strings")):
        with pytest.raises(TypeError, match=message):
            logs.surprise(wrong)


def test_a_later_corpus_becomes_normal_and_the_first_stays_so(logs):
    later = [" ".join(events).replace("flush", "sync") for events in traces(100, seed=3)]
    new, model = USUAL.replace("flush", "sync"), copy.deepcopy(logs)
    model.build_vocab(later, update=True)
    model.train(later)
    odd = model.surprise([FAULTS["a missing event"][0]])
    assert model.surprise([USUAL, new]).max() < odd / 2 < logs.surprise([new])


def test_the_command_ranks_a_file_and_keeps_its_columns(logs, tmp_path, capsys):
    logs.save(model := tmp_path / "model.h5")
    rows = [("id", "text"), ("a", USUAL), ("b", FAULTS["an unknown event"][0]), ("c", "open read")]
    (runs := tmp_path / "runs.csv").write_text("".join(f"{id},{text}\n" for id, text in rows))
    assert main(["score", str(model), str(runs), "-n", "2"]) == 0
    shown = {
        row[0]: row[2] for row in csv.reader(io.StringIO(capsys.readouterr().out), "excel-tab")
    }
    assert shown == {"b": "panic at 6", "c": "ends after 2"}
    assert main(["score", str(model), str(runs), "-o", str(tmp_path / "odd.csv")]) == 0
    header, *ranked = csv.reader((tmp_path / "odd.csv").read_text().splitlines())
    assert header == ["id", "text", "surprise", "position", "token"]
    assert ranked[2][0] == "a"
    assert float(ranked[2][2]) == pytest.approx(logs.surprise([USUAL])[0], abs=2e-3)
    assert main(["score", str(model), str(runs), "-o", str(runs)]) == 1


def test_the_command_reads_lists_of_events_as_training_did(tmp_path, capsys):
    runs, model = tmp_path / "runs.jsonl", str(tmp_path / "model.h5")
    normal = [[f"Did {event}" for event in events] for events in traces(100, seed=0)]
    runs.write_text("".join(json.dumps({"text": events}) + "\n" for events in normal))
    assert main(["train", str(runs), "--pretokenized", "--passes", "1", "-o", model]) == 0
    odd = ["Did open", "Did panic", "Did flush", "Did close"]
    runs.write_text(json.dumps({"text": odd}))
    capsys.readouterr()
    assert main(["score", model, str(runs), "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert (row["position"], row["token"]) == (2, "Did panic")
    assert row["surprise"] == pytest.approx(DocRNN.load(model).surprise([odd])[0], abs=2e-3)
