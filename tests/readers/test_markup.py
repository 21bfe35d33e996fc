import pytest

from docrnn.readers.markup import read_page, readable


@pytest.mark.parametrize(
    "text",
    [
        "a < b and c > d",
        "Map<String, List<B>> fails\n  at line 3",
        "How do I centre a <div> in a <p>?",
        "Put the <script> tag before </body>",
        "From: Support <help@example.org>",
        "<order><id>5</id></order>",
        "It fails:\n{code:xml}\n<source>1.8</source>\n<title>Lift</title>\n{code}",
        "It fails:\r\n```html\r\n<div><script>go()</script><br></div>\r\n```",
        "Between `<style>` and `</style>` nothing works",
        "R&D; AT&T, &nothing; ?a=1&copy=2",
        "",
    ],
)
def test_plain_text_is_left_alone(text):
    assert readable(text) == text


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<p>The caf&eacute; <b>clo</b>sed&nbsp;today</p>", "The café closed today"),
        ("It doesn&#39;t open &amp; close", "It doesn't open & close"),
        ("<DIV>one\ntwo</DIV>\n<div>three</div><p>four", "one two\nthree\n\nfour"),
        ("one<br>\ntwo<br /><br />three", "one\ntwo\n\nthree"),
        ("Subject\n\nSome <b>bold</b>\nwords", "Subject\n\nSome bold\nwords"),
        ("<table><tr><td>a</td><td>b</td></tr><tr><td>c</td></tr></table>", "a b\nc"),
        ("<style>p {top: 0}</style><p>a<script>if (x<y) go()</script><!-- b --></p>", "a"),
        ("<p>a<b, <me@example.org>, List<String></p>", "a<b, <me@example.org>, List<String>"),
        ("<b>Why</b> do <script> and <!-- fail?", "Why do <script> and <!-- fail?"),
        ("<b>Log</b>\n```\n<title>a</title>\n```", "Log\n```\n<title>a</title>\n```"),
        ("<p>```</p>\n<p>a</p>\n<p>```</p>", "```\n\na\n\n```"),
        ("<p>Hello<o:p></o:p> <my-tag a='1'>you</my-tag></p>", "Hello you"),
        ("<div><pre>one\n<b>two\nthree</b></pre></div>", "one\ntwo\nthree"),
        ('<p>Yes</p><blockquote type="cite">Is<br>it?</blockquote>', "Yes\n\n> Is\n> it?"),
        ("<blockquote><p>a</p><blockquote>b</blockquote></blockquote>c", "> a\n\n> > b\n\nc"),
        ('<div>a</div><div class="ydp1yahoo_quoted"><div>b</div></div>', "a\n> b"),
        ('<blockquote style="margin:0 0 0 40px;border:none;padding:0px">a</blockquote>', "a"),
        ('<div style="white-space: pre-wrap">a\nb</div>', "a\nb"),
        ("<ruby>請<rp>(</rp><rt>せい</rt><rp>)</rp></ruby>求", "請求"),
        ('<meta charset="koi8-r"><p>é \ud800</p></html>end', "é ?\n\nend"),
        ("<div>a" * 5000 + "</div>", "\n".join("a" * 5000)),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_html_comes_back_as_it_reads(cell, text):
    assert readable(cell) == text


def test_a_page_has_a_title_apart_from_its_text():
    page = "<!DOCTYPE html><html><head><title>A\n&amp; B</title></head><body><x>Hi</x></body>"
    assert read_page(page + "<svg><title>icon</title></svg>") == ("Hi", "A & B")


@pytest.mark.parametrize(
    "hidden",
    [
        "<div hidden><p>no</p></div>",
        '<span style="color: red; DISPLAY : none !important">no<br></span>',
        '<span style="visibility:hidden">no</span>',
        '<span style="max-height: 0px; font-size: 1px; overflow: hidden">no</span>',
        "<style>span.off {display: none}</style><span class=off>no</span>",
        "<video>no</video>",
        "<dialog>no</dialog>",
        "<iframe>no</iframe>",
        '<style>/* a */ p, .off {display: none}</style><span class="big off">no</span>',
        '<style>@media print {p {top: 0}} #off {display: none}</style><i id="off">no</i>',
        '<embed hidden="true">',
    ],
)
def test_what_a_page_hides_is_not_read(hidden):
    assert read_page(f"<div>sho{hidden}wn</div>")[0] == "shown"


@pytest.mark.parametrize(
    "sheet",
    [
        "@media print {p {top: 0} .tab {display: none}}",
        ".tab {display: none} .tab.active {display: block}",
        ".menu .tab {display: none}",
    ],
)
def test_a_rule_that_may_not_apply_hides_nothing(sheet):
    assert read_page(f'<style>{sheet}</style><p class="tab active">shown</p>')[0] == "shown"


def test_a_collapsed_section_that_a_browser_can_find_is_read():
    assert read_page('<div hidden="until-found">shown</div>')[0] == "shown"


def test_very_deep_pages_lose_no_text():
    page = "<table><tr><td>a " * 3000 + "</div>b " * 3000
    assert read_page(page)[0].split() == ["a"] * 3000 + ["b"] * 3000
