"""Store an index in the current format: `python -m tests.saved_indexes.make`. Keep the old ones."""

import gzip
import tempfile
from pathlib import Path

from docrnn import DocRNN, Index
from docrnn.search.database import FORMAT_VERSION

TEXTS = {
    "t-1": "I was charged twice for order A-1042, please refund the payment",
    "t-2": "Please refund the payment, the invoice is wrong",
    "t-3": "The parcel is late and the courier never came",
    4: "The courier left the parcel at the café",
    "t-5": "東京都の天気は晴れです",
    "gone": "This one is removed",
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path, texts = Path(folder, "index"), list(TEXTS.values())
        with Index.create(path, DocRNN(texts, vector_size=8, hidden_size=8, min_count=1)) as index:
            index.add(list(TEXTS), texts, ({"n": n, "day": f"2024-03-0{n}"} for n in range(1, 7)))
            index.remove(["gone"])
        with Path(__file__).with_name(f"format-{FORMAT_VERSION}.db.gz").open("xb") as file:
            file.write(gzip.compress(path.read_bytes(), mtime=0))
