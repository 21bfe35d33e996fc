"""An index that any release wrote still opens, answers and takes changes."""

import contextlib
import gzip
import sqlite3
from pathlib import Path

import pytest

from docrnn import Index
from docrnn.analysis import themes
from docrnn.cli import main
from docrnn.search.storage.database import FORMAT_VERSION

FOLDER = Path(__file__).parent.parent / "saved_indexes"


def unpacked(version, folder):
    saved = gzip.decompress((FOLDER / f"format-{version}.db.gz").read_bytes())
    (folder / "a.db").write_bytes(saved)
    return folder / "a.db"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_saved_index_still_works(version, tmp_path):
    with Index.open(unpacked(version, tmp_path)) as index:
        assert len(index) == {1: 5, 2: 66, 3: 66}[version]
        assert index.fingerprint == index.model.fingerprint
        firsts = [index.search(query)[0].id for query in ("A-1042", "invoices", "cafe", "東京")]
        assert firsts == ["t-1", "t-2", 4, "t-5"]
        where = {"n": [1, 2], "day": {">": "2024-03-01"}}
        assert [hit.id for hit in index.search("refnud", where=where)] == ["t-2"]
        # A vector made today must equal the one that was stored.
        index.add(["copy"], [index["t-3"].text])
        assert index.similar("copy")[0][:2] == ("t-3", pytest.approx(1, abs=1e-5))
        assert index.remove(["t-1"]) == 1 and not index.search("charged", mode="keyword")


def test_format_2_keeps_its_passages_boilerplate_themes_and_fields(tmp_path):
    path = unpacked(2, tmp_path)
    with Index.open(path) as index:
        own, footer = index["m-0"].text, index["m-1"].text.split("\n\n")[1]
        (tmp_path / "new.csv").write_text(f'id,text,ref,note\n1,,copy,"{own}\n\n{footer}"\n')
        assert main(["index", str(tmp_path / "new.csv"), "-o", str(path), "--update"]) == 0
        assert index.similar("copy")[0][:2] == ("m-0", pytest.approx(1, abs=1e-5))
        (hit,) = [hit for hit in index.search("kettle", 99) if hit.id == "report"]
        assert hit.page == 2 and hit.text[slice(*hit.span)] == hit.text.split("\f")[1]
        found = themes(index)
        assert len(found) == 3 and any({"m-0", "copy"} <= set(theme.ids) for theme in found)
        assert index.search("lamp kettle chair", where={"theme": "first"})


def test_format_2_keeps_each_themes_number_name_and_members(tmp_path):
    tables = "themes JOIN theme_centres USING (number) JOIN theme_members USING (centre)"
    with contextlib.closing(sqlite3.connect(path := unpacked(2, tmp_path))) as sql:
        old = set(sql.execute(f"SELECT number, name, id FROM {tables} JOIN documents USING (slot)"))
    with Index.open(path) as index:
        assert {(t.number, t.name, id) for t in themes(index) for id in t.ids} == old != set()
        fine = themes(index, fine=True)
        assert {(t.parent, t.name, id) for t in fine for id in t.ids} == old


def test_format_1_is_updated_by_the_command(tmp_path):
    path = unpacked(1, tmp_path)
    (tmp_path / "new.csv").write_text("id,text\n4,The parcel came\n")
    assert main(["index", str(tmp_path / "new.csv"), "-o", str(path), "--update"]) == 0
    with Index.open(path) as index:
        assert len(index) == 5 and index[4].text == "The parcel came"


def test_format_2_keeps_named_types_and_the_order_of_its_fields(tmp_path):
    with contextlib.closing(sqlite3.connect(path := unpacked(2, tmp_path))) as sql, sql:
        sql.execute("INSERT INTO field_types (name, type) VALUES ('day', 'text'), ('gone', 'text')")
    with Index.open(path) as index:
        assert list(index.fields.items()) == [("n", "number"), ("day", "text")]
