"""PDF, Word, web pages and mail, alone and in folders."""

import base64
import gzip
import io
import mailbox
import pickle
import sys
import zipfile
import zlib
from contextlib import closing
from email.message import EmailMessage

import docx
import pytest

from docrnn import read_corpus
from docrnn.readers import options

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def pdf(*pages, title=b"", padding=0, locked=False, letters=None, field=None):
    """A PDF whose pages hold these lines. PDFium rebuilds the table of offsets itself."""
    kids = b" ".join(b"%d 0 R" % (5 + 2 * n) for n in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%s]/Count %d>>" % (kids, len(pages)),
        b"<</Title(%s)>>" % title,
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for page in pages:
        lines = b"".join(b"(%s)'" % line.encode("cp1252") for line in page.splitlines())
        content = zlib.compress(b"BT/F 12 Tf 14 TL 50 700 Td%s ET" % lines + b" " * padding)
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 4 0 R>>>>"
            b"/Contents %d 0 R>>" % (len(objects) + 2),
            b"<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (len(content), content),
        ]
    if letters:  # what each glyph stands for
        pairs = "".join(
            f"<{ord(g):02x}><{t.encode('utf-16-be').hex()}>" for g, t in letters.items()
        )
        table = b"begincmap %d beginbfchar%s endbfchar endcmap" % (len(letters), pairs.encode())
        objects.append(b"<</Length %d>>stream\n%s\nendstream" % (len(table), table))
        objects[3] = objects[3][:-2] + b"/ToUnicode %d 0 R>>" % len(objects)
    if field:  # with no picture of its value, as some programs fill a form
        objects.append(
            b"<</Type/Annot/Subtype/Widget/FT/Tx/T(a)/V(%s)/F 4/Rect[50 600 400 620]"
            b"/DA(/F 12 Tf)>>" % field
        )
        form = b"/AcroForm<</Fields[%d 0 R]/DR<</Font<</F 4 0 R>>>>>>>>" % len(objects)
        objects[0] = objects[0][:-2] + form
        objects[4] = objects[4][:-2] + b"/Annots[%d 0 R]>>" % len(objects)
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % item for item in enumerate(objects, 1))
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>" % (b"o" * 32, b"u" * 32)
    return b"%%PDF-1.4\n%strailer<</Root 1 0 R/Info 3 0 R%s>>\n%%%%EOF" % (body, lock * locked)


def word(*paragraphs, title="", xml=None):
    document = docx.Document()
    document.core_properties.title = title
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    if xml:
        document.element.body.append(docx.oxml.parse_xml(xml))
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def message(subject, body, **content):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Customer <customer@example.org>", subject
    mail["Date"] = "Tue, 06 May 2025 09:30:00 -0700"
    mail.set_content(body, **content)
    return mail


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content)
        return tmp_path

    return write


@pytest.fixture
def only(folder):
    def read(name, content, **options):
        path = folder({name: content}) / name
        (record,) = read_corpus(path, **options).records()
        assert record.id == str(path).removesuffix(".gz")
        return record.text, record.fields

    return read


@pytest.mark.parametrize(
    ("name", "pack"), [("a.PDF", bytes), ("a", bytes), ("a.gz", gzip.compress)]
)
def test_a_pdf_has_a_form_feed_between_pages(only, name, pack):
    content = pdf("", "Café pumps\nneed main-\ntenance", "The end", title=b"On pumps")
    text, fields = only(name, pack(content))
    assert text == "\fCafé pumps\nneed maintenance\fThe end"
    assert fields == {"title": "On pumps"}


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (pdf("A COVID-\n19 e-\nmail on main-\ntenance"), "A COVID-19 e-mail on maintenance"),
        (pdf("A self-\nservice desk is self-service"), "A self-service desk is self-service"),
        (pdf("A well-\nknown long-\nterm fault"), "A well-known long-term fault"),
        (pdf("Damage", field=b"It leaks"), "Damage\nIt leaks"),
        (pdf("abc", letters={"a": "م", "b": "لا", "c": "س"}), "سلام"),
        (pdf("Pump" + "x" * 1100, letters={"x": "\x03"}), "Pump"),
    ],
    ids=["hyphens", "a pair seen elsewhere", "compounds", "form", "ligature", "control characters"],
)
def test_a_pdf_reads_as_it_shows(only, content, text):
    assert only("a.pdf", content)[0] == text


def test_a_file_without_a_title_gets_its_first_line(only):
    assert only("a.pdf", pdf("On pumps\nThey leak", title=b"untitled"))[1] == {"title": "On pumps"}
    assert only("a.docx", word("On pumps", "They leak"))[1] == {"title": "On pumps"}


def test_a_pdf_that_is_mostly_scanned_warns(only, caplog):
    only("a.pdf", pdf("Cover", "", ""))
    assert "2 of 3 pages hold no text" in caplog.text


def test_word_gives_tables_boxes_and_tracked_changes_as_they_read(only):
    def run(text):
        return f"<w:r><w:t xml:space='preserve'>{text}</w:t></w:r>"

    box = f"<w:txbxContent><w:p>{run('Box')}</w:p></w:txbxContent>"
    xml = f"""<w:tbl {W} xmlns:mc="mc"><w:tr><w:tc><w:p>{run("Ce")}{run("ll ")}
        <w:r><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></w:r>
        <w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:moveFrom>{run("gone")}</w:moveFrom>
        <w:ins>{run("new")}</w:ins></w:p></w:tc></w:tr></w:tbl>"""
    text, fields = only("a.docx", word("One\ttwo", "", title="Notes", xml=xml))
    assert (text, fields) == ("One\ttwo\n\nCell new\n\nBox", {"title": "Notes"})


def edited(content, part, change):
    old = zipfile.ZipFile(io.BytesIO(content))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == part else old.read(name))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        ("<w:r><w:t>end</w:t><w:br w:type='page'/><w:t>Start</w:t></w:r>", "end\nStart"),
        ("<w:r><w:rPr><w:vanish/></w:rPr><w:t>no</w:t></w:r><w:r><w:t>yes</w:t></w:r>", "yes"),
        ("<w:r><w:rPr><w:vanish w:val='0'/></w:rPr><w:t>yes</w:t></w:r>", "yes"),
        (
            "<w:r><w:t>Name</w:t></w:r><w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>"
            "<w:sdtContent><w:r><w:t>Click here</w:t></w:r></w:sdtContent></w:sdt>",
            "Name",
        ),
        (
            "<w:r><w:ruby><w:rt><w:r><w:t>せい</w:t></w:r></w:rt>"
            "<w:rubyBase><w:r><w:t>請</w:t></w:r></w:rubyBase></w:ruby><w:t>求</w:t></w:r>",
            "請求",
        ),
    ],
    ids=["page break", "hidden", "not hidden", "prompt", "reading aid"],
)
def test_word_reads_as_it_shows(only, xml, text):
    assert only("a.docx", word(xml=f"<w:p {W}>{xml}</w:p>"))[0] == text


def test_word_with_embedded_html_a_dangling_link_and_macros(only):
    chunk = f'<w:altChunk {W} xmlns:r="r" r:id="body"/>'
    links = b'<Relationship Id="body" Target="/a.html"/><Relationship Id="b" Target="NULL"/></Rel'
    content = word("Report", xml=chunk)
    content = edited(content, "word/_rels/document.xml.rels", lambda x: x.replace(b"</Rel", links))
    content = edited(content, "[Content_Types].xml", lambda x: x.replace(b"document.m", b"macro.m"))
    with zipfile.ZipFile(buffer := io.BytesIO(content), "a") as archive:
        archive.writestr("a.html", "<p>It leaks</p>")
    assert only("a.docm", buffer.getvalue())[0] == "Report\n\nIt leaks"


def test_a_word_files_footer_follows_its_body(only):
    document = docx.Document(io.BytesIO(word("Body")))
    document.sections[0].footer.paragraphs[0].text = "Footer"
    document.save(buffer := io.BytesIO())
    assert only("a.docx", buffer.getvalue())[0] == "Body\n\nFooter"


@pytest.mark.parametrize(
    ("encoding", "declared", "body"),
    [
        ("utf-8", "", "Café"),
        ("utf-16", "utf-16", "Café"),
        ("cp1252", "utf-8", "Café"),
        ("utf-8", "ISO-8859-1", "Café"),
        ("cp1251", "windows-1251", "Привет"),
    ],
)
def test_a_web_page_is_read_without_scripts_and_styles(only, encoding, declared, body):
    page = f"""<!DOCTYPE html><html><head><meta charset="{declared}"><title>Menu</title>
        <style>p {{top: 0}}</style></head><body><script>go("<p>")</script><p>{body}</p></body>"""
    assert only("a.html", page.encode(encoding)) == (body, {"title": "Menu"})


def test_a_message_gives_its_subject_and_one_body(only):
    mail = message("Café closed", "It was closed.", charset="iso-8859-1", cte="quoted-printable")
    mail.add_alternative("<p>It was <b>closed</b>.</p>", subtype="html")
    mail.add_attachment("a log", filename="log.txt")
    text, fields = only("a.eml", bytes(mail))
    assert text == "Café closed\n\nIt was closed."
    assert fields == {
        "title": "Café closed",
        "from": "Customer <customer@example.org>",
        "date": "2025-05-06T09:30:00-07:00",
    }
    html = message("Hi", "<p>Caf&eacute;</p>", subtype="html", cte="base64")
    assert only("b.eml", bytes(html))[0] == "Hi\n\nCafé"


def test_a_careless_message_is_still_read(only):
    raw = "Subject: Café\nFrom: <<@\nDate: soon\nContent-Type: text/plain; charset=x\n\nCrème"
    text, fields = only("a.eml", raw.encode())
    assert (text, fields["date"]) == ("Café\n\nCrème", "soon")


@pytest.mark.parametrize(("name", "pack"), [("a.mbox", bytes), ("Inbox", gzip.compress)])
def test_a_mailbox_has_a_document_for_each_message(tmp_path, name, pack):
    mails = [message("One", "Hello,\n\nFrom now on\n"), message("Two", "Bye")]
    mails[0]["Message-ID"] = "<1@example.org>"

    def read(mails):
        with closing(mailbox.mbox(path := tmp_path / str(len(mails)))) as box:
            for mail in mails:
                box.add(mail)
        (tmp_path / name).write_bytes(pack(path.read_bytes()))
        return list(read_corpus(tmp_path / name).records())

    first, second = read(mails)
    assert (first.id, first.text) == ("1@example.org", "One\n\nHello,\n\nFrom now on")
    assert first.fields["mailbox"].endswith(name)
    assert read(mails[1:]) == [second]  # its id doesn't depend on its place


def test_a_line_that_starts_with_from_and_tells_a_time_starts_no_message(tmp_path):
    body = "Note this.\nFrom Monday at 10:00 we are closed.\nSorry."
    (tmp_path / "a.mbox").write_text(f"From - Tue May 06 09:30:00 2025\nTo: Ann\n\n{body}\n")
    assert [record.text for record in read_corpus(tmp_path / "a.mbox").records()] == [body]


def test_deleted_mail_is_left_out(tmp_path):
    start = "From - Tue May 06 09:30:00 2025\nX-Mozilla-Status: {}\n\n{}\n\n"
    (tmp_path / "Inbox").write_text(start.format("0009", "Gone") + start.format("0001", "Kept"))
    assert [record.text for record in read_corpus(tmp_path / "Inbox").records()] == ["Kept"]


PARTS = (
    b"--b\nContent-Type: text/plain\n\nView online\n--b\nContent-Type: text/html\n\n<p>Hi\n--b--"
)
BODIES = {
    "the best alternative": ("multipart/alternative; boundary=b", PARTS, "Hi"),
    "a wrong boundary": ("multipart/alternative; boundary=c", PARTS, "Hi"),
    "a space after base64": ("text/plain\nContent-Transfer-Encoding: base64 ", b"SGk=", "Hi"),
    "flowed": ("text/plain; format=flowed", b"> a \n> b\nc \nd\n-- \ne", "> a b\nc d\n-- \ne"),
    "delsp": ("text/plain; format=flowed; delsp=yes", b"reim \nbursed", "reimbursed"),
    "RFC 2231": ("text/plain; charset*=us-ascii'en'utf-8", "café".encode(), "café"),
    "UTF-16": ("text/plain; charset=utf-16be", "Привет ".encode("utf-16-be"), "Привет"),
    "no charset": ("text/plain", b"R\xfcckerstattung", "Rückerstattung"),
}
CHARSETS = [
    ("iso-8859-1", "cp1252", "don’t pay €5"),
    ("iso-8859-1", "utf-8", "apă și pâine"),
    ("windows-1250", "cp1250", "SPÓŁKA"),
    ("iso-8859-8-i", "iso-8859-8", "החבילה"),
    ("windows-874", "cp874", "พัสดุ"),
    ("gb2312", "gbk", "朱镕基"),
    ("shift_jis", "cp932", "①番"),
    ("ks_c_5601-1987", "cp949", "똠방각하"),
    ("iso-2022-jp", "iso-2022-jp", "請求書"),
]


@pytest.mark.parametrize("case", BODIES)
def test_the_body_of_a_message(only, case):
    kind, body, text = BODIES[case]
    assert only("a.eml", f"Content-Type: {kind}\n\n".encode() + body)[0] == text


@pytest.mark.parametrize(("label", "codec", "text"), CHARSETS)
def test_a_declared_charset_is_read_as_browsers_read_it(only, label, codec, text):
    subject = f"=?{label}?B?{base64.b64encode(text.encode(codec)).decode()}?="
    mail = f"Subject: {subject}\nContent-Type: text/plain; charset={label}\n\n{text}"
    assert only("a.eml", mail.encode(codec))[0] == f"{text}\n\n{text}"
    for start in (f"<meta charset={label}>", f"<?xml version='1.0' encoding='{label}'?>"):
        assert only("a.html", f"{start}<p>{text}".encode(codec))[0] == text
        assert only("a.html", f"{start}<p>{text}".encode("utf-8-sig"))[0] == text


UNREADABLE = {
    "scanned.pdf": (pdf("", ""), "holds no text.*scanned"),
    "locked.pdf": (pdf("Secret", locked=True), "locked with a password"),
    "cut.pdf": (pdf("Cut")[:40], "damaged"),
    "empty.pdf": (b"", "damaged"),
    "cut.docx": (word("Cut")[:-99], "damaged"),
    "broken.docx": (edited(word("Broken"), "word/document.xml", lambda _: "<w:"), "damaged"),
    "locked.docx": (b"\xd0\xcf\x11\xe0" + bytes(99), "password"),
    "app.html": (b"<script>go()</script>", "holds no text"),
    "deep.eml": (b"Content-Type: message/rfc822\n\n" * 2000, "nested too deeply"),
    "noise.eml": (bytes(range(256)), "no mail message"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_alone_is_refused(only, name):
    content, cause = UNREADABLE[name]
    with pytest.raises(ValueError, match=f"{name} .*{cause}"):
        only(name, content)


def test_a_folder_names_and_counts_what_it_cannot_read(folder, caplog):
    good = {
        "a.pdf": pdf("one"),
        "b/c.docx": word("two"),
        "d.htm": b"<p>three",
        "e.eml": b"Subject: four\n\n",
        "f.txt": b"five",
    }
    bad = {name: content for name, (content, _) in UNREADABLE.items()}
    bad |= {"d_files/a.js": b"go()", "list.csv": b"text\nsix", "a.png": b"\x89PNG\r\n\x1a\n\0\0"}
    bad |= {"old.doc": b"\xd0\xcf\x11\xe0\0", "a.rtf": rb"{\rtf1 seven}"}
    (path := folder(good | bad)).joinpath("gone.pdf").symlink_to("nowhere")
    corpus = pickle.loads(pickle.dumps(read_corpus(path)))
    words = ["one", "two", "three", "four", "five"]
    assert list(corpus) == [([w], [name]) for w, name in zip(words, good, strict=True)]
    assert [name for name in [*bad, "gone.pdf"] if name not in caplog.text] == []
    assert caplog.messages[-1] == "16 of 21 files were skipped."


def test_a_pattern_of_documents_is_read_like_a_folder(folder, monkeypatch):
    monkeypatch.chdir(folder({"a.pdf": pdf("one"), "b.pdf": b"", "c.txt": b"two\nlines"}))
    for given in ({}, {"format": "files"}):
        expected = [(["one"], ["a.pdf"]), (["two", "lines"], ["c.txt"])]
        assert list(read_corpus("*", **given)) == expected


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.pdf", lambda size: pdf("a", "b", padding=size // 2)),
        ("a.docx", lambda size: word("a" * size)),
        ("a.html.gz", lambda size: gzip.compress(b"a" * size)),
    ],
)
def test_the_limit_is_on_the_unpacked_size(only, monkeypatch, name, make):
    monkeypatch.setattr(options, "MOST_BYTES", 2_000_000)
    assert only(name, make(1_000_000))[0]
    with pytest.raises(ValueError, match="larger than .* 2 MB unpacked"):
        only(name, make(2_100_000))


def test_a_missing_extra_stops_a_folder(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(ImportError, match='"documents" extra'):
        list(read_corpus(folder({"a.pdf": b"x", "b.txt": b"y"})))
