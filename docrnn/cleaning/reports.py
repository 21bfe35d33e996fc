"""Mark a tracker's markup, and all but the telling lines of stack traces and pasted logs."""

import re
from collections.abc import Iterator

from docrnn.cleaning.marks import Mark
from docrnn.cleaning.phrases import HEADINGS

_FIRST_FRAMES, _MOST_FRAMES = 3, 12  # of each trace, and in all
_FIRST_LOGS, _MOST_LOGS = 4, 10  # lines of any kind, and with those that tell of trouble
_FILE = r"\.(?i:png|jpe?g|gif|svg|pdf|docx?|xlsx?|pptx?|txt|log|patch|zip|vcf|html?)"
_MARKUP = re.compile(
    r"\{(?:code|noformat|quote|color|panel)(?::[^}\n]{0,100})?\}|```[\w+#-]*(?=\s|\Z)"
    rf"|!(?! )[^!\n|]{{1,100}}{_FILE}(?:\|[^!\n]{{0,100}})?!"
    r"|!\[[^\]\n]{0,100}\]\([^)\s]{0,300}\)"
    r"|\[(?:[~^]|cid:|image: )[^\]\n]{1,100}\]|<!--(?s:.{0,1000}?)-->"
    r"|-----BEGIN PGP (?:SIGNED MESSAGE-+(?:\s+Hash:.*)?|SIGNATURE(?s:.{0,2000}?)END PGP.*)"
    rf"|<<[^>\n]{{1,100}}{_FILE} ?>>|(?:https?://|www\.)[\w.:@-]++"
    rf"|\n[ \t]*+(?:(?:h\d\.|#++|\*++) ?\**+(?i:{HEADINGS})[*: \r]*+(?=\n)|h\d\. )"
    rf"|\n(?i:{HEADINGS}):[ \r]*+(?=\n)|\n - [^\n]{{1,80}}{_FILE}(?=\s*\n|\Z)"
)
_FRAME = re.compile(
    r"(?m)^[ \t\xa0]*+(?:\[\w+\]\s+|.{0,60}AndroidRuntime[( \d)]*:\s+)?"
    r"(?:at [\w$.<>/@`,\[\] -]++\(.*\)(?: in .*:(?:line )?\d+)?|at \S+:\d+|(?:from )?\S+:\d+:in .*"
    r"|\S++(?<=[,)]).*\n\t\S+\.go:\d+.*"
    r"|[\w$]++\.[\w$.<>/]++\(\w[\w .$]*+(?::\d+)?\)|File \".*\", line \d+.*(?:\n    .*)*"
    r"|#\d+ +(?:0x|\S+\().*|\.\.\. \d+ [mc]o[rm].*)(?: ~?\[.*\])?[ \t\r\xa0]*+(?:\n|\Z|(?=\{))"
)
_TRACE = re.compile(rf"(?m)(?:{_FRAME.pattern[4:]}(?:[ \r]*\n)*+)++")
# A time alone makes no log line: the turns of a chat start with one too.
_LOG_LINE = re.compile(
    r"(?m)^(?:\W?|[^\n>]{0,24}?\d:\d\d:\d\d.{0,40}?)"
    r"\b(?:(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b|\w+\[\d+\]:).*\n?"
)
LOGGED = re.compile(rf"{_LOG_LINE.pattern}|^.{{0,24}}\d:\d\d:\d\d.*")


def markup(text: str) -> Iterator[Mark]:
    for found in _MARKUP.finditer("\n" + text):
        yield max(0, found.start() - 1), found.end() - 1, "markup"
    shown = set[str]()
    for trace in _TRACE.finditer(text):
        frames = list(_FRAME.finditer(text, *trace.span()))
        for depth, frame in enumerate(frames[::-1] if 'File "' in trace[0] else frames):
            if depth < _FIRST_FRAMES and len(shown) < _MOST_FRAMES and frame[0] not in shown:
                shown.add(frame[0])
            else:
                yield *frame.span(), "stack frames"
    lines, shown = list(_LOG_LINE.finditer(text)), set()
    # A log that is the whole document, with no words that introduce it, stays whole.
    is_pasted = lines and re.search(r"[\n:]\s*\n|```|\{code|\{noformat", text[: lines[0].start()])
    for line in lines if is_pasted else ():
        is_trouble = re.search("(?i)error|fatal|warn|exception|fail", line[0])
        most = _MOST_LOGS if is_trouble else _FIRST_LOGS
        if len(shown) < most and (shape := re.sub(r"\d+", "", line[0].strip())) not in shown:
            shown.add(shape)
        else:
            yield *line.span(), "log lines"
