"""Store an index in the current format: `python -m tests.saved_indexes.make`. Keep the old ones."""

import csv
import gzip
import random
import tempfile
from pathlib import Path

from docrnn import Index
from docrnn.analysis import rename_theme, themes
from docrnn.cli import main
from docrnn.search.storage.database import FORMAT_VERSION

TEXTS = {
    "t-1": "I was charged twice for order A-1042, please refund the payment",
    "t-2": "Please refund the payment, the invoice is wrong",
    "t-3": "The parcel is late and the courier never came",
    4: "The courier left the parcel at the café",
    "t-5": "東京都の天気は晴れです",
    "gone": "This one is removed",
}
SUBJECTS = (
    "lamp bulb shade switch socket cable dimmer fuse",
    "kettle water lid spout steam filter handle scale",
    "chair seat leg cushion wheel screw fabric armrest",
)
FOOTER = "\n\nThis message is confidential and meant for the addressee alone."


def sentence(subject, seed, length=8):
    return " ".join(random.Random(seed).choices(SUBJECTS[subject].split(), k=length)) + "."


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        table, path = Path(folder, "a.csv"), Path(folder, "index")
        rows = [(f"m-{n}", sentence(n % 3, n) + FOOTER * (n % 2)) for n in range(60)]
        rows.append(("report", "\f".join(sentence(n, n, 70) for n in range(3))))
        rows += [(id, text) for id, text in TEXTS.items() if str(id).startswith("t-")]
        with table.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("ref", "note"), *rows])
        options = ["--tag", "ref", "--text", "note", "--vector-size", "16", "--min-count", "1"]
        assert main(["index", str(table), "-o", str(path), *options]) == 0
        with Index.open(path) as index:
            metadata = ({"n": n, "day": f"2024-03-0{n}"} for n in range(1, 7))
            index.add(list(TEXTS), list(TEXTS.values()), metadata)
            themes(index, 3, save=True)
            rename_theme(index, 1, "first")
            index.remove(["gone"])
        with Path(__file__).with_name(f"format-{FORMAT_VERSION}.db.gz").open("xb") as file:
            file.write(gzip.compress(path.read_bytes(), mtime=0))
