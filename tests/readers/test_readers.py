import bz2
import csv
import datetime
import gzip
import io
import json
import logging
import lzma
import os
import pickle
import pickletools
import sys
import threading
import tracemalloc
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import boto3
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from moto.server import ThreadedMotoServer

from docrnn.readers import read_corpus

WORDS = [["café", "open", "at", "last"], ["a", "big", "ship"], ["crème", "brûlée"]]
TAGGED = list(zip(WORDS, [["a"], ["b"], ["007"]], strict=True))
NUMBERED = list(zip(WORDS, [[0], [1], [2]], strict=True))
CSV = 'doc_id,text\na,"Café, open\nat last"\nb,"A ""big"" ship"\n007,Crème brûlée\n'
JSONL = (
    '{"doc_id": "a", "text": "Café, open\\nat last"}\n'
    '{"doc_id": "b", "text": "A \\"big\\" ship"}\n'
    '{"doc_id": "007", "text": "Cr\\u00e8me brûlée"}\n'
)
LINES = 'Café, open at last\nA "big" ship\nCrème brûlée\n'
SAMPLES = {"a.csv": CSV, "a.tsv": CSV.replace(",", "\t"), "a.jsonl": JSONL, "a.txt": LINES}


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_corpus(path, **options))

    return write_and_read


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_and_line_ends(read, name, encoding):
    for newline in ("\n", "\r\n", "\r"):
        assert read(name, SAMPLES[name].replace("\n", newline).encode(encoding)) == NUMBERED


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        (".gz", gzip.compress),
        (".bz2", bz2.compress),
        (".xz", lzma.compress),
        (".gz", bytes),
        ("", gzip.compress),
    ],
)
def test_compression_and_upper_case_names(read, name, suffix, compress):
    assert read((name + suffix).upper(), compress(SAMPLES[name].encode())) == NUMBERED


TABLES = {
    "semicolons": CSV.replace(",", ";"),
    "bars": CSV.replace(",", "|"),
    "tabs": CSV.replace(",", "\t"),
    "sep line": "sep=^\n" + CSV.replace(",", "^"),
    "title": "Reviews, 2024 and after\n\n" + CSV,
    "title without a gap": "Reviews\n" + CSV,
    "padded title": "Reviews,\n,\n" + CSV,
    "export details": "Exported,today\nRows,3\n\n" + CSV,
    "empty rows": "\n" + CSV.replace("\nb,", "\n\n , \nb,") + ",\n\n",
    "header spelling": CSV.replace("doc_id,text", " Doc ID , TEXT "),
    "padding": CSV.replace(',"', ', "').replace('"\n', '" \n'),
    "trailing delimiter": CSV.replace('"\n', '",\n').replace("text\n", "text,\n"),
    "header again": CSV.replace("\nb,", "\n\ufeffDoc_ID,Text\nb,"),
    "title that is a name": "Review,\n" + CSV,
    "totals": CSV + "Total,\n",
    "group names": "Ticket,\n" + CSV,
    "double spacing": CSV.replace('"\n', '"\r\r\n').replace("text\n", "text\r\r\n"),
    "no final line end": CSV.rstrip(),
}


@pytest.mark.parametrize("form", TABLES)
def test_tables_as_people_save_them(read, form):
    assert read("a.csv", TABLES[form], text="text", tag="doc_id") == TAGGED
    assert read("a.csv", TABLES[form]) == NUMBERED


def test_a_title_that_is_also_a_column_name(read):
    assert read("a.csv", "Text\n\n" + CSV) == NUMBERED
    assert read("a.csv", "Review\n\ntext\n" + LINES) == NUMBERED


def test_one_column_keeps_its_commas(read):
    assert read("a.csv", "text\n" + LINES) == NUMBERED
    assert read("a.csv", "note\n" + LINES, header_line=1) == NUMBERED
    assert read("a.csv", LINES, header_line=0) == NUMBERED


def test_a_data_cell_chooses_neither_header_nor_delimiter(read):
    texts = ["fine, content, late", "big, dear, slow"]
    expected = [(text.split(", "), [n]) for n, text in enumerate(texts)]
    assert read("a.tsv", "id\ttext\n" + "".join(f"a\t{text}\n" for text in texts)) == expected
    assert read("a.csv", "text\n" + "\n".join(texts)) == expected


def test_a_quoted_empty_row_of_one_column_keeps_its_number(read):
    assert read("a.csv", 'text\none\n""\n\ntwo\n') == [(["one"], [0]), ([], [1]), (["two"], [2])]


def test_columns_of_one_name_are_joined(read, tmp_path):
    assert read("a.csv", "Note,id,Note\nred,a,fox\n", text="Note") == [(["red", "fox"], [0])]
    assert next(read_corpus(tmp_path / "a.csv", "id").records()).fields == {"Note": "red\nfox"}


def test_columns_by_position_and_joined(read):
    assert read("a.csv", CSV.split("\n", 1)[1], text=1, tag=0, header_line=0) == TAGGED
    table = "id,title,body,topic\nx,Red,fox,wild\n"
    assert read("a.csv", table, text=["title", "body"], tag=["id", "topic"]) == [
        (["red", "fox"], ["x", "wild"])
    ]


def test_fields_make_a_txt_file_a_table_or_json(read):
    assert read("a.txt", SAMPLES["a.tsv"].encode("utf-16"), tag="doc_id") == TAGGED
    assert read("a.txt", JSONL, tag="doc_id") == TAGGED


def test_tab_separated_text_with_stray_quotes_loses_no_row(read):
    table = 'id\ttext\na\t"one\nb\ttwo\nc\t"three" more\nd\t"four\n'
    assert read("a.tsv", table, tag="id") == [
        (["one"], ["a"]),
        (["two"], ["b"]),
        (["three", "more"], ["c"]),
        (["four"], ["d"]),
    ]


def test_quoted_settles_a_table_that_reads_both_ways(read):
    table = 'id\ttext\na\t"one\nb\ttwo"\n'
    with pytest.raises(ValueError, match="line 2: .*quoted=True"):
        read("a.tsv", table)
    assert [d.words for d in read("a.tsv", table, quoted=True)] == [["one", "b", "two"]]
    assert [d.words for d in read("a.tsv", table, quoted=False)] == [["one"], ["two"]]


def test_a_very_long_field_leaves_the_csv_modules_limit_alone(tmp_path):
    limit = csv.field_size_limit()
    path = tmp_path / "a.csv"
    path.write_text('id,text\n1,"' + "some word\n" * 50_000 + '"\n2,end\n')
    documents = iter(read_corpus(path))
    assert len(next(documents).words) == 100_000
    assert csv.field_size_limit() == limit
    assert list(documents) == [(["end"], [1])]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    texts=st.lists(st.text(" ab,;|\"'\n\ré猫"), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;|\t"),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, texts, delimiter):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    assert list(read_corpus(path, tag="id", tokenizer=str.split)) == [
        (text.split(), [str(i)]) for i, text in enumerate(texts)
    ]


def test_empty_rows_are_skipped_and_rows_without_text_are_kept(read, caplog):
    with caplog.at_level(logging.INFO, "docrnn"):
        assert read("a.csv", "id,text\n,\n\n1,\n2,fox\n") == [([], [0]), (["fox"], [1])]
    assert "line 4: a row without text" in caplog.text


def test_each_line_is_a_document_even_if_blank(read):
    assert read("a.txt", "a\n\nb\x0cc\u2028d\n \n") == [
        (["a"], [0]),
        ([], [1]),
        (["b", "c", "d"], [2]),
        ([], [3]),
    ]


@pytest.mark.parametrize("name", SAMPLES)
def test_an_empty_file_has_no_documents(read, name):
    assert read(name, "") == read(name, "\ufeff") == []


def test_windows_1252_late_in_a_file_is_read_and_logged(read, caplog):
    documents = read("a.txt", b"plain\n" * 5000 + "“CAFÉ” – cœur\n".encode("cp1252"))
    assert documents[-1] == (["café", "cœur"], [5000])
    assert "read as cp1252" in caplog.text


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp1250", ["Przesyłka nie dotarła", "Proszę o zwrot pieniędzy", "SPÓŁKA Z O.O."]),
        ("cp1250", ["Zásilka ještě nedorazila", "Prosím o vrácení peněz"]),
        ("cp1251", ["привет", "он тут, а я там"]),
        ("cp1252", ["I don’t see the £20", "Mañana, José"]),
        ("cp1252", ["The over-worked and tiresome cliché, Bruce's sheriff has an estranged son"]),
        ("cp1252", ["Why was I charged an extra £1?", "There is a £1 fee on my statement"]),
        ("iso-8859-2", ["Przesyłka wciąż nie dotarła", "Proszę o odpowiedź w środę"]),
        ("cp1250", ["\x1b[31mPrzesyłka nie dotarła\x1b[0m", "Proszę o zwrot\x1a"]),
        ("cp1254", ["Kargom hâlâ gelmedi", "Lütfen paramı iade edin, teşekkürler"]),
        ("shift_jis", ["こんにちは"]),
        ("gbk", ["自然语言"]),
    ],
)
def test_a_code_page_is_detected(read, encoding, texts):
    content = "\n".join(["first", *texts]).encode(encoding)
    assert [" ".join(d.words) for d in read("a.txt", content, tokenizer=str.split)][1:] == texts


def test_valid_utf_8_is_never_taken_for_anything_else(read):
    for text in ("Ã©", "ӣ", "a nul at the end é\0"):
        assert read("a.txt", text, tokenizer=str.split)[0].words == text.split()
    joined = "Grüße\n".encode() + "Die Gebühr für März\n".encode("cp1252")
    assert [d.words[-1] for d in read("a.txt", joined)] == ["grüße", "märz"]


def test_a_named_encoding_outranks_detection(read):
    assert read("a.txt", "Grüße".encode("cp1252"), encoding="cp1251")[0].words == ["grьяe"]


RECORDS = [json.loads(line) for line in JSONL.splitlines()]


@pytest.mark.parametrize(
    "content",
    [
        JSONL.replace("\n", "\n\n"),
        JSONL.replace('"text"', '"Text"'),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    ],
    ids=["blank lines", "key case", "array", "indented array", "indented objects"],
)
def test_json_as_people_save_it(read, content):
    assert read("a.json", content, tag="doc_id") == TAGGED


def test_json_values(read):
    records = [
        {"post": {"body": ["New York", "Fox"]}, "id": 7},
        {"post": {"body": None}, "id": ["7", 8.0, True, "e\u0301"]},
    ]
    content = "\n".join(map(json.dumps, records))
    assert read("a.jsonl", content, text="post.body", tag="id") == [
        (["new", "york", "fox"], [7]),
        ([], ["7", 8, "true", "é"]),
    ]
    tokens = read("a.jsonl", content, text="post.body", tokenizer=str.split)[0].words
    assert tokens == ["New York", "Fox"]


COLUMNS = {name: [record[name] for record in RECORDS] for name in RECORDS[0]}


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def saved(kind, columns=COLUMNS, **options):
    getattr(pd.DataFrame(columns), f"to_{kind}")(buffer := io.BytesIO(), **options)
    return buffer.getvalue()


FORMS = {
    "columns.json": saved("json"),
    "keyed.json": saved("json", orient="index"),
    "split.json": saved("json", orient="split"),
    "table.json": saved("json", orient="table"),
    "lists.json": json.dumps(COLUMNS),
    "wrapped.json": json.dumps({"count": 3, "links": [{"to": "x"}], "data": RECORDS}, indent=1),
    "deep.json": json.dumps({"result": {"content": RECORDS}}),
    "index.csv": saved("csv"),
    "a.parquet": saved("parquet"),
    "parquet.unnamed": saved("parquet"),
    "a.xlsx": saved("excel", index=False),
    "offset.xlsx": saved("excel", startrow=3, startcol=2),
    "csv.zip": zipped({"data/a.csv": CSV, "__MACOSX/data/._a.csv": "x", "data/": ""}),
    "jsonl.zip": zipped({"a.jsonl": JSONL.encode("utf-16")}),
    "r.tsv": '"doc_id"\t"text"\n'
    + "".join(f'"{n}"\t"{t[0]}"\t"{" ".join(w)}"\n' for n, (w, t) in enumerate(TAGGED, 1)),
}


@pytest.mark.parametrize("name", FORMS)
def test_one_table_in_every_form(read, name):
    assert read(name, FORMS[name], text="text", tag="doc_id") == TAGGED
    assert read(name, FORMS[name]) == NUMBERED


@pytest.mark.parametrize(
    ("name", "record"),
    [
        ("a.json", {"text": ["red", "fox"]}),
        ("a.json", {"text": "red fox", "replies": RECORDS}),
        ("a.json", {"text": ["red fox"], "id": 7}),
        ("a.jsonl", {"text": ["red", "fox"], "parts": ["adjective", "noun"]}),
    ],
)
def test_one_record_is_not_taken_for_several(read, name, record):
    assert read(name, json.dumps(record)) == [(["red", "fox"], [0])]


def test_records_that_lack_the_text_are_empty(read):
    content = '{"id": "a"}\n{"id": "b", "body": "fox"}\n{"id": "c"}\n'
    assert read("a.jsonl", content) == [([], [0]), (["fox"], [1]), ([], [2])]


def test_a_workbook_of_several_sheets_needs_one_named_if_several_fit(read):
    with pd.ExcelWriter(buffer := io.BytesIO()) as book:
        pd.DataFrame({"text": ["notes"]}).to_excel(book, sheet_name="About")
        pd.DataFrame(COLUMNS).to_excel(book, sheet_name="Posts")
        pd.DataFrame({"key": ["value"]}).to_excel(book, sheet_name="Notes")
    assert read("a.xlsx", buffer.getvalue(), tag="doc_id") == TAGGED  # only one has that field
    assert read("a.xlsx", buffer.getvalue(), sheet="Posts") == NUMBERED
    for sheet in (None, "Absent"):
        with pytest.raises(ValueError, match="'About', 'Posts'.*sheet="):
            read("a.xlsx", buffer.getvalue(), sheet=sheet)


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [("a.xlsx", "openpyxl", "excel"), ("a.parquet", "pyarrow.parquet", "parquet")],
)
def test_a_missing_extra_is_named(read, monkeypatch, name, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=f'"{extra}" extra'):
        read(name, FORMS[name])


@pytest.mark.parametrize(
    ("kind", "stars", "day"),
    [
        ("csv", "4", "2024-05-01"),
        ("parquet", 4, "2024-05-01"),
        ("excel", "4", "2024-05-01"),
    ],
)
def test_records_hold_the_raw_text_and_the_other_fields(tmp_path, kind, stars, day):
    columns = {"id": ["a"], "text": ["Red, fox!"], "stars": [4], "day": [datetime.date(2024, 5, 1)]}
    (tmp_path / "a.csv").write_bytes(saved(kind, columns, index=False))
    records = read_corpus(tmp_path / "a.csv", tag="id").records()
    assert list(records) == [("a", "Red, fox!", {"stars": stars, "day": day})]


REFUSED = [
    ("a.csv", "id,note\n1,x\n", {}, r"line 1: .*\['id', 'note'\].*text="),
    ("a.csv", "body,review\nx,y\n", {}, "line 1: cannot tell which field"),
    ("a.csv", "text,id,id\nx,y,z\n", {"tag": "id"}, "line 1: there is more than one field"),
    ("a.csv", "1,review,it hums\n2,praise,it folds\n", {"text": 2}, "line 1: .*header_line=0"),
    ("a.csv", "a,text,it hums a bit\nb,image,it folds\n", {}, "line 1: .*header_line=0"),
    ("a.csv", ",kind,note\na,review,hums\nb,praise,folds\n", {}, "line 1: .*'note'"),
    ("a.csv", "id,kind\n1,praise\n\n2,review\n3,praise\n", {}, "line 1: .*'kind'"),
    ("a.csv", 'kind,note\npraise,"a\nb"\nreview,hums\n', {}, "line 1: .*'note'"),
    ("a.csv", "Review\n\nid,note\n1,hums\n", {}, "line 3: .*'note'"),
    ("a.csv", "kind\nreview\npraise\n", {}, "line 1: cannot tell whether"),
    ("a.tsv", "id\tnote\na\tfine, content, late\nb\tx, y, z\n", {}, "line 1: .*'note'"),
    ("a.csv", '"","x"\n"1","review"\n"2","it folds"\n', {}, "line 1: .*'x'"),
    ("a.csv", 'id,text,"stars\na,one,4\n', {}, "line 1: .*quote opens"),
    ("a.csv", 'id,text,"stars\na,it is one,4\n', {"text": 1}, "line 1: .*quote opens"),
    ("a.csv", 'id,"text\na,one\n', {}, "line 1: .*A quote opens"),
    ("a.csv", "id,text\n1,one, two\n2,three, four\n", {}, "line 2: expected 2 fields"),
    ("a.csv", "x, y\nz\nv, w\n", {"text": 0, "header_line": 0}, "is the delimiter.*delimiter="),
    ("a.csv", "text\none\ntext\n", {}, "line 3: this may be the header again.*header_line="),
    ("a.csv", "Text\nReview\nit hums a bit\n", {}, "line 2: .*header_line=2"),
    ("a.csv", "Description,Open\nbody,kind\nit hums,a\n", {}, "line 2: .*header_line=2"),
    ("a.csv", '"Description","Open"\n"note"\n"it hums a bit"\n', {}, "header_line="),
    (
        "a.csv",
        '"Al";"good, review, late"\n"Bo";"bad, too dear, slow"\n',
        {},
        "line 1: .*header_line=0",
    ),
    ("a.csv", "id,kind\nann,praise\nbob,praise\n\ncy,review\ndi,praise\n", {}, "'kind'"),
    ("a.csv", "a,text,it hums a bit\nb,Good,it folds\n", {}, "whether this row is a header"),
    ("a.csv", '"a","text","note"\n"1","Card lost","send one",\n', {}, "line 2: .*spare delim"),
    ("a.csv", CSV, {"tag": "label"}, "line 1: there is no field 'label'.*tag="),
    ("a.csv", "id,note\n1,x\n", {"text": 1}, "line 1: .*header_line=1.*header_line=0"),
    ("a.csv", "1,one\n2,two\n3,text\n4,four\n", {}, "line 1: .*header_line="),
    ("a.csv", "a,b;c\nd,e;f\n", {"text": 0, "header_line": 0}, "line 1: .*delimiter="),
    ("a.csv", CSV, {"header_line": 40}, "line 40: no header"),
    ("a.csv", CSV + "d,one, two\n", {}, "line 6: expected 2 fields, found 3"),
    ("a.csv", CSV + "d\n", {}, "line 6: expected 2 fields, found 1"),
    ("a.csv", CSV + 'd,"one\ne,two\n', {}, "line 6: a quote opens here.*quoted=False"),
    ("a.csv", CSV + 'd,"one\ne,"two"\n', {}, "line 6: a quote opens here"),
    ("a.csv", CSV + 'd,"cut', {}, "line 6: a quote opens here"),
    ("a.csv", CSV + ",one\n", {"tag": "doc_id"}, "line 6: the tag is empty"),
    ("a.jsonl", JSONL + '{"text": "cut\n' + JSONL, {}, "line 4: not valid JSON"),
    ("a.jsonl", JSONL + '{"text": "cut"\n' + JSONL, {}, "line 4: not valid JSON"),
    ("a.jsonl", "\r\n" + JSONL, {"text": "txt"}, "line 2: there is no field 'txt'"),
    ("a.json", json.dumps({"train": RECORDS, "test": RECORDS}), {}, "'train', 'test'"),
    ("a.jsonl", JSONL + '{"text": {"a": 1}}\n', {}, "line 4: the text is not a string"),
    ("a.jsonl", JSONL + "3\n", {}, "line 4: expected an object"),
    ("a.jsonl", '{"text": "x", "id": null}', {"tag": "id"}, "line 1: the tag is empty"),
    ("a.jsonl", '["a"]\n["b"]\n', {}, "line 2: more follows the array"),
    ("a.json", json.dumps(RECORDS)[:-1], {}, "never closed"),
    ("a.txt", JSONL, {}, "line 1: this looks like JSON.*format='jsonl'"),
    ("a.txt", CSV, {}, "line 1: this looks like a table's header.*format='csv'"),
    ("a.txt", "ok\nдва ".encode() + b"\xd0\n", {}, "line 2: the text is not valid"),
    ("a.txt", b"ok\ncaf\xe9\n", {"encoding": "utf-8"}, "line 2: the text is not valid utf-8"),
    ("a.txt", LINES.encode("utf-16")[:-1], {}, "not valid utf-16"),
    ("a.txt", bytes(range(256)), {}, "binary data"),
    ("a.txt.gz", gzip.compress(LINES.encode())[:-9], {}, "damaged or cut short"),
    ("a.zip", zipped({"a.csv": CSV, "b.csv": CSV}), {}, "ZIP archive of 2 files"),
    ("a.zip", zipped({"a.csv": CSV})[:-30], {}, "damaged or cut short"),
    ("a.parquet", saved("parquet")[:-30], {}, "damaged or cut short"),
    ("a.txt", b"%PDF-1.4\n1 0 obj\n", {}, "damaged, or no PDF"),
]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"), REFUSED, ids=[case[3] for case in REFUSED]
)
def test_a_doubtful_file_is_refused_by_name_and_line(read, name, content, options, message):
    with pytest.raises(ValueError, match=message) as caught:
        read(name, content, **options)
    assert name in str(caught.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "xml"}, "format must be"),
        ({"encoding": "klingon"}, "Unknown encoding"),
        ({"delimiter": "::"}, "one character"),
        ({"header_line": False}, "header_line must be"),
        ({"text": -1}, "text must be"),
        ({"tokenizer": "spaces"}, "tokenizer must be"),
        ({"format": "lines", "tag": "id"}, "has no fields"),
    ],
)
def test_bad_options_fail_before_anything_is_read(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        read_corpus(__file__, **options)


def test_bad_sources(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.csv"):
        read_corpus(tmp_path / "absent.csv")
    with pytest.raises(FileNotFoundError):
        read_corpus("")
    with pytest.raises(ValueError, match="holds no files"):
        read_corpus(tmp_path)
    with pytest.raises(TypeError, match="not an open file"):
        read_corpus(io.StringIO("text"))


def test_a_folder_has_a_document_for_each_text_file(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "b.TXT.gz").write_bytes(gzip.compress("two\nlines".encode("utf-16")))
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    (tmp_path / "a.txt").write_text("one")
    (tmp_path / "empty").touch()
    (tmp_path / ".DS_Store").write_bytes(bytes(64))
    assert list(read_corpus(tmp_path)) == [
        (["one"], ["a.txt"]),
        ([], ["empty"]),
        (["two", "lines"], ["sub/b.TXT"]),
    ]
    (tmp_path / "labels.csv").write_text("id,label\n")
    with pytest.raises(ValueError, match="both text .* and records .*format='files'"):
        read_corpus(tmp_path)


def test_numbers_run_on_through_a_folder_list_or_pattern_of_tables(tmp_path):
    paths = [tmp_path / "part-0.csv", tmp_path / "part-1.jsonl"]
    paths[0].write_text(CSV, encoding="utf-8")
    paths[1].write_text(JSONL, encoding="utf-8")
    expected = [(words, [i]) for i, words in enumerate(WORDS * 2)]
    for source in (tmp_path, paths, str(tmp_path / "part-*")):
        assert list(read_corpus(source)) == expected


def test_a_corpus_can_be_read_again_pickled_and_used_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a[1].csv").write_text(CSV, encoding="utf-8")
    corpus = read_corpus("a[1].csv", tag="doc_id")
    monkeypatch.chdir(tmp_path.parent)
    assert list(zip(corpus, corpus, strict=True)) == list(zip(TAGGED, TAGGED, strict=True))
    assert list(pickle.loads(pickle.dumps(corpus))) == TAGGED
    operations = pickletools.genops(pickle.dumps([corpus, *corpus], 2))
    names = {name for operation, name, _ in operations if operation.name == "GLOBAL"}
    assert {name for name in names if "docrnn" in name} == {
        f"docrnn {name}" for name in ("FileCorpus", "Tokens", "tokenize")
    }
    assert {document.words.tokenizer for document in corpus} == {"docrnn-1"}


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [("a.txt", "", "{}\n"), ("a.csv", "text\n", '"{}"\n'), ("a.jsonl", "", '{{"text": "{}"}}\n')],
)
def test_memory_does_not_grow_with_the_file(tmp_path, name, header, row):
    (tmp_path / name).write_text(header + row.format("x" * 1000) * 4000)
    corpus = read_corpus(tmp_path / name)
    tracemalloc.start()
    try:
        assert sum(1 for _ in corpus) == 4000
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs /dev/fd")
def test_a_pipe_is_read_in_one_go():
    reader, writer = os.pipe()
    with open(writer, "wb") as file:
        file.write(CSV.encode())
    with open(reader, "rb"):
        assert list(read_corpus(f"/dev/fd/{reader}", tag="doc_id")) == TAGGED


def test_a_url_with_a_query(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CSV.encode()))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/a.csv.gz?version=2"
            assert list(read_corpus(url)) == NUMBERED
        finally:
            server.shutdown()
            thread.join()


def test_an_object_on_s3(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
        monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
        client = boto3.client("s3")
        client.create_bucket(Bucket="corpora")
        client.put_object(Bucket="corpora", Key="a.csv.gz", Body=gzip.compress(CSV.encode()))
        assert list(read_corpus("s3://corpora/a.csv.gz", tag="doc_id")) == TAGGED
    finally:
        server.stop()
