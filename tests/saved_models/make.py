"""Store one small file of each kind that users keep, with the answers that it must give.

Run `python -m tests.saved_models.make VERSION` on the commit that introduces a format version.
Files that exist are kept: they are what a release wrote.
"""

import contextlib
import dataclasses
import gzip
import json
import pickle
import random
import sys
import tempfile
from pathlib import Path

from docrnn import DocRNN, TaggedDocument, read_corpus
from docrnn.sklearn import DocRNNTransformer

FOLDER = Path(__file__).parent
SMALL = {"vector_size": 6, "hidden_size": 5}
RESUMABLE = {**SMALL, "epochs": 4, "passes": 2}
TABLE = "id,text\na,The cat purrs\nb,The ship sails\n"

_chance = random.Random(0)
_topics = ["cat purrs naps the .", "ship sails sinks the ."]
TEXTS = [" ".join(_chance.choices(_topics[n % 2].split(), k=20)) for n in range(90)]
DOCUMENTS = [TaggedDocument(text.split(), [n]) for n, text in enumerate(TEXTS)]
LABELLED = [TaggedDocument(d.words, [n, f"class {n % 2}"]) for n, d in enumerate(DOCUMENTS * 6)]
MORE = [TaggedDocument(f"moon rises {text}".split(), [f"new {text}"]) for text in TEXTS[:20]]
PROBES = [TEXTS[0], "ship", "the unheard cat naps", " ".join(TEXTS[:15]), "the moon purrrs"]


def untrained():
    model = DocRNN(**SMALL)
    model.build_vocab(DOCUMENTS)
    return model


def updated():
    model = DocRNN(DOCUMENTS, **SMALL)
    model.build_vocab(MORE, update=True)
    model.train(MORE)
    return model


def grown():
    model = DocRNN(DOCUMENTS, **SMALL)
    model.add_documents(MORE)
    model.wv["my word"] = model.dv["my tag"] = model.dv[0]
    return model


KINDS = {
    "default": lambda: DocRNN(DOCUMENTS, **SMALL),
    "ngrams": lambda: DocRNN(DOCUMENTS, **SMALL, ngrams=2),
    "free": lambda: DocRNN(DOCUMENTS, **SMALL, pooling=False),
    "published": lambda: DocRNN.as_published(DOCUMENTS, vector_size=6),
    "no-recurrence": lambda: DocRNN(DOCUMENTS, **SMALL, lm_weight=0),
    "untrained": untrained,
    "updated": updated,
    "grown": grown,
    "ordered": lambda: DocRNN(DOCUMENTS, **SMALL, order=1.0),
    "steered": lambda: DocRNN(LABELLED, **SMALL, order=0),
}
FIRST_VERSIONS = {"ordered": 2, "steered": 3}


def answers(model):
    texts = [text.split() for text in PROBES]
    found = {"texts": PROBES, "vectors": model.infer_vectors(texts).tolist()}
    for name, table in (("dv", model.dv), ("wv", model.wv)):
        keys = [*table.index_to_key[:2], *table.index_to_key[-2:]]
        found[name] = {"size": len(table), "keys": keys, "vectors": table[keys].tolist()}
    found["fingerprint"] = model.fingerprint
    if model.lm_weight:
        found["scores"] = model.score(texts, model.infer_vectors(texts)).tolist()
        found["log_probabilities"] = model.score(texts).tolist()
        found["surprises"] = model.surprise(texts).tolist()
    return found


class Interrupt:
    def on_epoch_end(self, model):
        if len(model.history) == 2:
            raise KeyboardInterrupt


def make(folder, scratch):
    def keep(name, content):
        if not (folder / name).exists():
            packed = gzip.compress(content, mtime=0) if name.endswith(".gz") else content
            (folder / name).write_bytes(packed)

    def keep_answers(name, model):
        keep(f"{name}.json", json.dumps(answers(model)).encode())

    models = {kind: train() for kind, train in KINDS.items()}
    for kind, model in models.items():
        model.save(scratch / "model")
        keep(f"{kind}.h5.gz", (scratch / "model").read_bytes())
        keep_answers(kind, model)

    with contextlib.suppress(KeyboardInterrupt):
        DocRNN(DOCUMENTS, **RESUMABLE, checkpoint=scratch / "run", callbacks=[Interrupt()])
    keep("checkpoint.gz", (scratch / "run").read_bytes())
    keep_answers("checkpoint", DocRNN(DOCUMENTS, **RESUMABLE))

    for name in ("dv", "wv"):
        table = getattr(models["grown"], name)
        table.lifecycle_events = None  # gensim would note this machine's paths
        table.save(str(scratch / name))
        keep(f"{name}.kv.gz", (scratch / name).read_bytes())

    (scratch / "posts.csv").write_text(TABLE)
    corpus = read_corpus(scratch / "posts.csv", tag="id")
    here = tuple(file._replace(location="posts.csv", name="posts.csv") for file in corpus.files)
    transformer = DocRNNTransformer(**SMALL).fit(TEXTS)
    keep_answers("transformer", transformer.model_)
    for name, value in {
        "model": models["grown"],
        "dv": models["grown"].dv,
        "transformer": transformer,
        "corpus": dataclasses.replace(corpus, files=here),
        "documents": list(corpus),
    }.items():
        keep(f"{name}.pickle.gz", pickle.dumps(value))


if __name__ == "__main__":
    target = FOLDER / f"format-{int(sys.argv[1])}"
    target.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        make(target, Path(temporary))
