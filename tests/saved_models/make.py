"""Save small models in the current format, with the vectors they infer. Keeps existing files."""

import json
import random
from pathlib import Path

from docrnn import DocRNN, TaggedDocument
from docrnn.storage import FORMAT_VERSION

KINDS = {
    "recipe": lambda documents: DocRNN(documents, vector_size=6, hidden_size=5, ngrams=2),
    "free": lambda documents: DocRNN(documents, vector_size=6, hidden_size=5, pooling=False),
    "published": lambda documents: DocRNN.as_published(documents, vector_size=6),
}

if __name__ == "__main__":
    chance = random.Random(0)
    topics = ["cat purrs naps the .", "ship sails sinks the ."]
    texts = [" ".join(chance.choices(topics[n % 2].split(), k=20)) for n in range(90)]
    documents = [TaggedDocument(text.split(), [n]) for n, text in enumerate(texts)]
    probes = [texts[0], "ship", "the unheard cat naps", " ".join(texts[:15])]
    for kind, train in KINDS.items():
        path = Path(__file__).with_name(f"format-{FORMAT_VERSION}-{kind}.h5")
        if not path.exists():
            model = train(documents)
            model.save(path)
            vectors = model.infer_vectors(text.split() for text in probes).tolist()
            path.with_suffix(".json").write_text(json.dumps({"texts": probes, "vectors": vectors}))
