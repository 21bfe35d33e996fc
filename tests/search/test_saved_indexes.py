"""An index that any release wrote still opens, answers and takes changes."""

import gzip
from pathlib import Path

import pytest

from docrnn import Index
from docrnn.search.database import FORMAT_VERSION

FOLDER = Path(__file__).parent.parent / "saved_indexes"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION))
def test_a_saved_index_still_works(version, tmp_path):
    saved = gzip.decompress((FOLDER / f"format-{version}.db.gz").read_bytes())
    (tmp_path / "a.db").write_bytes(saved)
    with Index.open(tmp_path / "a.db") as index:
        assert len(index) == 5 and index.fingerprint == index.model.fingerprint
        firsts = [index.search(query)[0].id for query in ("A-1042", "invoices", "cafe", "東京")]
        assert firsts == ["t-1", "t-2", 4, "t-5"]
        where = {"n": [1, 2], "day": {">": "2024-03-01"}}
        assert [hit.id for hit in index.search("refnud", where=where)] == ["t-2"]
        # A vector made today must equal the one that was stored.
        index.add(["copy"], [index["t-3"].text])
        assert index.similar("copy")[0][:2] == ("t-3", pytest.approx(1, abs=1e-5))
        assert index.remove(["t-1"]) == 1 and not index.search("charged", mode="keyword")
