"""`train` saves a model, an index and a classifier; `infer` must use them without TensorFlow."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import numpy as np

import docrnn

MOST_MEGABYTES = 450
TOPICS = ["café crème brûlée tart", "ship sail port tide"]
TEXTS = [f"{TOPICS[n % 2]} number {n}" for n in range(40)]


def train() -> None:
    model = docrnn.DocRNN(TEXTS, vector_size=8)
    model.save("model.h5")
    np.save("vectors.npy", model.encode(TEXTS))
    with docrnn.Index.create("index.db", model) as index:
        index.add(range(len(TEXTS)), TEXTS)
    classifier = docrnn.DocRNNClassifier(model=model, recurrent=True).fit(TEXTS, [0, 1] * 20)
    classifier.save("classifier.h5")
    np.save("probabilities.npy", classifier.predict_proba(TEXTS))


def infer() -> None:
    assert not importlib.util.find_spec("tensorflow") and not importlib.util.find_spec("keras")
    files = (path for path in Path(sys.prefix).rglob("*") if not path.is_symlink())
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    assert megabytes < MOST_MEGABYTES, megabytes

    model = docrnn.DocRNN.load("model.h5")
    np.testing.assert_allclose(model.encode(TEXTS), np.load("vectors.npy"), atol=1e-5)
    model.add_documents([docrnn.TaggedDocument(["ship", "tide"], ["new"])])
    assert model.dv.most_similar("new", topn=1)[0][0] % 2 == 1
    with docrnn.Index.open("index.db") as index:
        assert index.search("crème")[0].id % 2 == 0
    probabilities = docrnn.DocRNNClassifier.load("classifier.h5").predict_proba(TEXTS)
    np.testing.assert_allclose(probabilities, np.load("probabilities.npy"), atol=1e-5)

    Path("corpus.txt").write_text("\n".join(TEXTS), "utf-8")
    assert command("similar", "model.h5", "ship").returncode == 0
    assert command("classify", "classifier.h5", "corpus.txt").stdout.startswith("0\t0\t")
    refusal = command("train", "corpus.txt", "-o", "new.h5")
    assert refusal.returncode == 1 and "pip install" in refusal.stderr, refusal.stderr
    print(f"The install for inference takes {megabytes:.0f} MB. {refusal.stderr}")


def command(*arguments: str) -> subprocess.CompletedProcess[str]:
    program = Path(sys.prefix, "bin", "docrnn")
    return subprocess.run([program, *arguments], capture_output=True, text=True)


if __name__ == "__main__":
    assert Path(docrnn.__file__).is_relative_to(sys.prefix), docrnn.__file__
    {"train": train, "infer": infer}[sys.argv[1]]()
