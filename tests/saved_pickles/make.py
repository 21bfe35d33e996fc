"""Pickle the small public classes: `python -m tests.saved_pickles.make NAME`. Keep the old files.

A pickle names a class by its inner path, so a move would break users and no other test.
"""

import gzip
import pickle
import sys
import tempfile
from pathlib import Path

from docrnn import DocRNN, Index
from docrnn.analysis import Score, Theme
from docrnn.langchain import DocRNNEmbeddings
from docrnn.readers.corpus import Record
from docrnn.search import Document, Hit

FOLDER = Path(__file__).parent


def values():
    hit = Hit("t-1", 0.5, "The parcel is late", {"n": 1})
    return {
        "hit": hit,
        "document": Document(4, "The parcel is late", {"n": 1}),
        "theme": Theme(2, ["parcel", "late"], [hit], ["t-1", 4]),
        "score": Score("DocRNN", 0.75, 0.5, 2.0),
        "record": Record("t-1", "The parcel is late", {"n": "1"}),
    }


if __name__ == "__main__":
    model = DocRNN.load(FOLDER.parent / "saved_models/format-2/default.h5.gz")
    index = Index.create(Path(tempfile.mkdtemp(), "saved.db"), model)
    index._store.database.path = Path("saved.db")  # it is pickled as its path
    objects = values() | {
        "index": index,
        "embeddings": DocRNNEmbeddings(model),
    }
    pickles = {name: pickle.dumps(each) for name, each in objects.items()}
    with (FOLDER / f"{sys.argv[1]}.pickle.gz").open("xb") as file:
        file.write(gzip.compress(pickle.dumps(pickles), mtime=0))
