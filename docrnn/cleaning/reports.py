"""Mark a tracker's markup, and all but the telling lines of stack traces and pasted logs."""

import re

from docrnn.cleaning.marks import Mark, Reason

_FIRST_FRAMES, _MOST_FRAMES = 3, 12  # of each trace, and in all
_FIRST_LOG_LINES, _MOST_LOG_LINES = 4, 10

_FILE = r"\.(?i:png|jpe?g|gif|svg|pdf|docx?|xlsx?|pptx?|txt|log|patch|zip|vcf|html?)"
_HEADINGS = (
    "(?:bug |problem |issue )?description|describe the \\w+|summary|(?:steps |how )?to reproduce"
    "|(?:reproduction |repro )steps|(?:expected|actual|current|observed)(?: behaviou?r| results?)?"
    "|environment|additional (?:context|information)|screenshots?|stack ?trace|what happened\\??"
)
_MARKUP = re.compile(
    r"\{(?:code|noformat|quote|color|panel)(?::[^}\n]{0,100})?\}|```[\w+#-]*(?=\s|\Z)"
    rf"|![^!\n|]{{1,100}}{_FILE}(?:\|[^!\n]{{0,100}})?!|!\[[^\]\n]{{0,100}}\]\([^)\s]{{0,300}}\)"
    r"|\[(?:[~^]|cid:|image: )[^\]\n]{1,100}\]|<!--(?s:.{0,1000}?)-->"
    r"|-----BEGIN PGP SIGNED MESSAGE-----(?:\s+Hash:.*)?"
    rf"|<<[^>\n]{{1,100}}{_FILE} ?>>|(?:https?://|www\.)[\w.:@-]++"
    rf"|\n[ \t]*+(?:(?:h\d\.|#++|\*++) ?\**+(?i:{_HEADINGS})[*: \r]*+(?=\n)|h\d\. )"
    rf"|\n(?i:{_HEADINGS}):[ \r]*+(?=\n)|\n - [^\n]{{1,80}}{_FILE}(?=\s*\n|\Z)"
)
_FRAME = (
    r"[ \t\xa0]*+(?:\[\w+\]\s+)?(?:at [\w$.<>/@ -]++\(.*\)|at \S+:\d+"
    r"|[\w$]++\.[\w$.<>/]++\(\w[\w .$]*+(?::\d+)?\)"
    r'|File ".*", line \d+.*(?:\n    .*)*|#\d+ +(?:0x|\S+\().*|\.\.\. \d+ (?:more|common.*))'
)
_TRACE = re.compile(rf"(?m)^(?P<frame>{_FRAME})(?: ~?\[.*\])?[ \t\r\xa0]*+(?:\n|\Z|(?=\{{))")
# A time alone makes no log line: the turns of a chat start with one too.
_LOG_LINE = re.compile(
    r"(?m)^(?:\W?|[^\n>]{0,24}?\d:\d\d:\d\d.{0,40}?)"
    r"\b(?:(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b|\w+\[\d+\]:).*\n?"
)
_TROUBLE = re.compile(r"ERROR|FATAL|WARN|Exception|Error|[Ff]ail")
_PASTED = re.compile(r"\n\s*\n|:\s*\n|```|\{code|\{noformat")
_HAS_MARKUP = re.compile(r"[{`!\[<\n]|://|www\.")


def markup(text: str) -> list[Mark]:
    if not _HAS_MARKUP.search(text):
        return []
    marks = [
        (max(0, m.start() - 1), m.end() - 1, Reason.MARKUP) for m in _MARKUP.finditer("\n" + text)
    ]
    return marks + _frames(text) + _log_lines(text) if "\n" in text else marks


def _frames(text: str) -> list[Mark]:
    traces: list[list[re.Match[str]]] = []
    for frame in _TRACE.finditer(text):
        if not traces or text[traces[-1][-1].end() : frame.start()].strip():
            traces.append([])
        traces[-1].append(frame)
    marks: list[Mark] = []
    shown = set[str]()
    for trace in traces:
        nearest_first = trace[::-1] if 'File "' in trace[0][0] else trace  # Python's end there
        for depth, frame in enumerate(nearest_first):
            if depth < _FIRST_FRAMES and len(shown) < _MOST_FRAMES and frame[0] not in shown:
                shown.add(frame[0])
            else:
                marks.append((*frame.span(), Reason.FRAMES))
    return marks


def _log_lines(text: str) -> list[Mark]:
    """A log that is the whole document, with no words that introduce it, stays whole."""
    lines = list(_LOG_LINE.finditer(text))
    if not lines or not _PASTED.search(text, 0, lines[0].start()):
        return []
    marks: list[Mark] = []
    shown = set[str]()
    for line in lines:
        shape = re.sub(r"\d+", "", line[0].strip())
        most = _MOST_LOG_LINES if _TROUBLE.search(shape) else _FIRST_LOG_LINES
        if len(shown) < most and shape not in shown:
            shown.add(shape)
        else:
            marks.append((*line.span(), Reason.LOG))
    return marks


def without_log_lines(text: str) -> str:
    """What a log repeats is its subject, so no boilerplate is learned from it."""
    return _LOG_LINE.sub("", re.sub(r"(?m)^.{0,24}\d:\d\d:\d\d.*", "", text))
