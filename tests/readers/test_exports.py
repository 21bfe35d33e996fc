"""Tables as help desks, surveys, R, Excel and Spark write them."""

import io
import json
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from docrnn import read_corpus
from docrnn.readers.fields import usual_id

TEXTS = ["Card lost", "App crashes"]
SURVEY = (
    "id,text,What could we do better\n1,Card lost,Send one sooner\n2,App crashes,Test it more\n"
)


@pytest.fixture
def records(tmp_path):
    def write_and_read(content, name="a.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_corpus(tmp_path / name, **options).records())

    return write_and_read


@pytest.mark.parametrize(
    "table",
    [
        "Customer feedback\nReview\nCard lost\nApp crashes\n",
        "Feedback\nReview\nCard lost\nApp crashes\n",
        "Customer feedback\nid,text,note\n1,Card lost,urgent\n2,App crashes\n",
        ",,Report\nid,body,note\n1,Card lost\n2,App crashes\n",
        "Description,Open tickets\n\nid,text\n1,Card lost\n2,App crashes\n",
        "Text\nkey,body\na,Card lost\nb,App crashes\n",
        "name,review,2023,2024\nA,Card lost,4,5\nB,App crashes,1,2\n",
        "id,body,Description\n1,Card lost,a\n2,App crashes,b\n",
        SURVEY,
        SURVEY.replace("\n1,", "\na,").replace("\n2,", "\nb,"),
        "Review\n" + SURVEY,
    ],
)
def test_a_table_that_the_first_release_read(records, table):
    assert [record.text for record in records(table)] == TEXTS


@pytest.mark.parametrize(
    "table",
    ['"key";"text"\n"a";"late, and it hums"\n', 'kind,text\nreview,"late, and it hums"\n'],
)
def test_a_first_row_of_data_does_not_make_the_header_a_title(records, table):
    assert [record.text for record in records(table)] == ["late, and it hums"]


def test_one_word_answers_beside_a_year(records):
    assert [record.text for record in records("2023,text\n5,Good\n")] == ["Good"]


def test_ragged_rows_without_a_header_and_prose_under_a_title(records):
    assert [r.text for r in records("a,1\nb\nc,2\n", text=0, header_line=0)] == ["a", "b", "c"]
    assert [r.text for r in records("Review\n\nGood, late\nBad, dear\n")] == [
        "Good, late",
        "Bad, dear",
    ]


def test_a_stated_header_keeps_a_text_that_is_like_it(records):
    assert [record.text for record in records("text\none\ntext\n", header_line=1)] == [
        "one",
        "text",
    ]


@pytest.mark.parametrize(
    "table",
    [
        '"text","note"\n"1","Card lost",""\n"2","App crashes",""\n',
        '"text","note"\n"1","Card lost",\n"2","App crashes",\n',
        '"text"\t"note"\n"a7"\t"Card lost"\t""\n"b2"\t"App crashes"\t""\n',
        '"id"\t"text"\t"note"\n"1"\t"a"\t"Card lost"\t\n"2"\t"b"\t"App crashes"\t\n',
        '"title";"text";"note"\n"1";"A card";"Card lost";""\n"2";"An app";"App crashes";""\n',
        "text\tnote\n1\tCard lost\t\n2\tApp crashes\t\n",
        "id\ttext\n1\ta\tCard lost\n2\tb\tApp crashes\n",
        '"id" "text"\n"1" 7 "Card lost"\n"2" 8 "App crashes"\n',
        '"text"\n"1" "Card lost"\n"2" "App crashes"\n',
        # No row names: these rows merely end in a delimiter.
        '"id","text"\n"1","Card lost",\n"2","App crashes",\n',
        '"id","text","note"\n"1","Card lost","send one",\n"2","App crashes","test it",\n',
        '"key"\t"text"\t"n"\t""\n"a"\t"Card lost"\t"1"\t""\t\n"b"\t"App crashes"\t"2"\t""\t\n',
    ],
)
def test_row_names_from_r(records, table):
    assert [record.text for record in records(table)] == TEXTS


@pytest.mark.parametrize(
    ("header", "id"),
    [
        ("Ticket ID,Subject,Description", "Ticket ID"),
        ("Issue id,Issue key,Description", "Issue key"),
        ("number,short_description,description", "number"),
        ("Customer ID,Case Number,Subject", "Case Number"),
        ("Ticket #,ID,Message", "ID"),
        ("Customer ID,Order ID,Ticket Description", None),
    ],
)
def test_the_columns_of_a_help_desk(records, header, id):
    rows = "\n1,Review,Card lost\n2,Open,App crashes\n"
    for title in ("", "Open tickets\n", "Description,Open tickets\n\n"):
        found = records(title + header + rows)
        assert [(record.id, record.text) for record in found] == list(enumerate(TEXTS))
        assert usual_id(found[0].fields) == id


def test_a_wrappers_own_description_is_no_document(records):
    for name in ("text", "description"):
        wrapper = {"description": "An export", "tickets": [{name: text} for text in TEXTS]}
        assert [record.text for record in records(json.dumps(wrapper), "a.json")] == TEXTS
    ticket = {"id": 1, "description": TEXTS[0], "files": [{"description": "a photo"}]}
    assert [record.text for record in records(json.dumps(ticket), "a.json")] == TEXTS[:1]


def test_commands_learn_which_columns_were_taken_and_get_repeated_ones_as_lists(tmp_path):
    header = ["Labels", "Labels", "Description", "Labels"]
    (tmp_path / "a.csv").write_text(",".join(header) + "\na,,x,b\n,c,y,\n")
    (one, entry), (two, _) = read_corpus(tmp_path / "a.csv").described()
    assert [one.fields, two.fields] == [{"Labels": ["a", "b"]}, {"Labels": "c"}]
    assert (entry.text_fields, entry.tags) == (("Description",), None)
    assert (entry.names, entry.cells) == (header, ["a", "", "x", "b"])


def test_joined_exports_with_other_columns_are_not_read_askew(records):
    first, second = (
        "Key,Labels,Labels,Description\n1,a,b,x\n",
        "Key,Labels,Description,Votes\n2,a,y,0\n",
    )
    assert [record.text for record in records(first + first)] == ["x", "x"]
    with pytest.raises(ValueError, match="line 3: a header with other columns"):
        records(first + second)


def test_parquet_times_that_python_cannot_hold(tmp_path):
    far = pa.array([400_000_000_000_000], pa.timestamp("ms"))
    nested = pa.ListArray.from_arrays([0, 1], far)
    pq.write_table(pa.table({"text": ["a"], "far": far, "all": nested}), tmp_path / "a.parquet")
    (record,) = read_corpus(tmp_path / "a.parquet").records()
    assert record == (0, "a", {"far": "14645-06-30 15:06:40.000", "all": None})


def test_parquet_strings_that_are_stored_as_bytes(tmp_path):
    pq.write_table(pa.table({"text": ["café".encode()], "queue": [b"app"]}), tmp_path / "a.parquet")
    assert list(read_corpus(tmp_path / "a.parquet").records()) == [(0, "café", {"queue": "app"})]


def test_a_partitioned_parquet_folder(tmp_path):
    table = pa.table({"text": TEXTS, "year": [2024, 2025], "queue": ["a/b c", None]})
    pq.write_to_dataset(table, tmp_path, partition_cols=["year", "queue"])
    pq.write_metadata(table.schema, tmp_path / "_common_metadata")
    found = [{"text": r.text} | r.fields for r in read_corpus(tmp_path).records()]
    assert found == table.to_pylist()


def workbook(*rows, change=lambda sheet: None, edit=lambda name, part: part):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(edited := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(name, old.read(name)))
    return edited.getvalue()


@pytest.mark.parametrize(
    ("value", "shape", "shown"),
    [
        (7, "00000", "00007"),
        (123456, "0000", "123456"),
        (7, '"T-"000', "T-007"),
        (12345, "000\\-0000", "001-2345"),
        (1200, "#,##0.00", "1200"),
        (1200, '0" kg"', "1200"),
    ],
)
def test_an_id_in_a_workbook_keeps_its_zeros(records, value, shape, shown):
    def change(sheet):
        sheet["A2"].number_format = shape

    content = workbook(("id", "text"), (value, "a"), change=change)
    assert records(content, "a.xlsx", tag="id")[0].id == shown


def test_a_formatted_cell_at_the_far_edge_does_not_widen_the_table(tmp_path):
    def change(sheet):
        sheet["XFD1"].font = sheet["A4000"].font = openpyxl.styles.Font(bold=True)

    (tmp_path / "a.xlsx").write_bytes(workbook(("id", "text"), (1, "a"), change=change))
    ((record, entry),) = read_corpus(tmp_path / "a.xlsx").described()
    assert record.text == "a"
    assert len(entry.names) <= 256


def test_a_strict_or_damaged_workbook_is_named(records):
    def strict(name, part):
        part = part.replace(
            b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml"
        )
        return part.replace(
            b"schemas.openxmlformats.org/officeDocument/2006", b"purl.oclc.org/ooxml/officeDocument"
        )

    def cut(name, part):
        return part[:-60] if "sheet1" in name else part

    with pytest.raises(ValueError, match="a.xlsx .*Strict"):
        records(workbook(["text"], ["a"], edit=strict), "a.xlsx")
    with pytest.raises(ValueError, match="a.xlsx .*damaged"):
        records(workbook(["text"], ["a"], edit=cut), "a.xlsx")


@pytest.mark.parametrize(("offset", "byte", "cause"), [(8, 1, "password"), (10, 9, "Deflate64")])
def test_a_zip_that_python_cannot_open_is_named(records, offset, byte, cause):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "text\na\n")
    content = bytearray(buffer.getvalue())
    content[content.index(b"PK\x01\x02") + offset] = byte  # the flags, or the method
    with pytest.raises(ValueError, match=f"a.zip .*{cause}.* Unpack it"):
        records(content, "a.zip")
