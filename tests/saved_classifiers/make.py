"""Store a classifier in the current format: `python -m tests.saved_classifiers.make`.

Keep the old ones.
"""

import gzip
import io
import json
import pickle
from pathlib import Path

from docrnn import DocRNN, DocRNNClassifier
from docrnn.classification.saving import FORMAT
from docrnn.training.tf import classifier as network

WAYS = {
    "billing": ["I was charged twice", "please refund my invoice", "a wrong fee of €5"],
    "shipping": ["the parcel is late", "my courier never came", "快递还没到"],
    "login": ["the password fails", "my account is locked", "no code in the C++ app"],
}
FOOTER = "\n\nSent from my mobile telephone"
NEW = ["Refnud the fee!", "快递 late?" + FOOTER, "<p>Locked <b>app</b>, wrong parcel</p>"]

if __name__ == "__main__":
    network._HIDDEN = 4  # for a small file
    rows = [(f"{a}, and {b}", label) for label, own in WAYS.items() for a in own for b in own]
    texts = [text + FOOTER * (n % 2) for n, (text, _) in enumerate(rows)]
    model = DocRNN(texts, vector_size=8, lm_weight=0)
    classifier = DocRNNClassifier(model=model, recurrent=True)
    classifier.fit(texts, [label for _, label in rows]).save(saved := io.BytesIO())
    expected = {"texts": NEW, "probabilities": classifier.predict_proba(NEW).tolist()}
    expected["familiarity"] = classifier.familiarity(NEW).tolist()
    files = {
        "h5.gz": gzip.compress(saved.getvalue(), mtime=0),
        "pickle.gz": gzip.compress(pickle.dumps(classifier), mtime=0),
        "json": json.dumps(expected | {"suspects": classifier.suspects(3)}).encode(),
    }
    for ending, content in files.items():
        with Path(__file__).with_name(f"format-{FORMAT}.{ending}").open("xb") as file:
            file.write(content)
