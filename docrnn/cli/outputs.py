"""`--output`, and the one check that keeps it from destroying work."""

import json
import re
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from docrnn.persistence.container import PREFIX
from docrnn.readers.packing import unpacked
from docrnn.readers.sources import extension, format_of
from docrnn.search.storage.database import is_sqlite
from docrnn.utils.files import MODEL_MAGIC, check_writable, local_path
from docrnn.writers.tables import FORMATS

# The columns that mark each command's results. One name would not do: users have a "score" too.
_RESULTS = {
    "search, outliers": r"^id,score,text,.*\b(snippet|words)\b",
    "match": r"^id,match_id,score|match_1_id,\w*match_1_score",
    "duplicates": r"^group,id,text",
    "themes": r"size,words,typical|^theme,(id,text|theme_name)",
    "trends": r"^kind,.*\bseen,expected",
    "classify": r"label,\w*confidence,\w*reason",
    "evaluate": r"^method,f1,p10",
    "score": r"surprise,\w*position,\w*token",
    "infer": r"^tag,(v0\b|vector)|^\d+ \d+$",
}
_OPENING = 1 << 20  # bytes, enough for a first row


def output_argument(parser: ArgumentParser, metavar: str, help: str) -> None:
    """A required `-o`, with `--force`."""
    parser.add_argument("-o", "--output", required=True, metavar=metavar, help=help)
    force_argument(parser)


def force_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace an output that holds work")


def check_output(args: Namespace, *inputs: str | None, remakes: str | None = None) -> None:
    """Fail before the work starts if `args.output` can't be written, or holds work of its own.

    Args:
        inputs: The files that the command reads. Not even `--force` replaces one.
        remakes: "a model" or "a classifier", if the command makes one again.
    """
    check_apart(args.output, *inputs)
    work = None if args.force else _work_in(args.output, remakes)
    if work not in (None, remakes):
        keep = "To put documents into it, use `docrnn add`"
        advice = keep if work == "an index" else "To keep it, choose another name"
        raise ValueError(f"{args.output} is {work}. {advice}. To replace it, pass --force.")


def check_apart(output: str, *inputs: str | None) -> None:
    """Fail if a file can't be written, or if that would change one of the inputs."""
    if any(other and _overlaps(output, other) for other in inputs):
        raise ValueError(f"{output} is already in use by this command. Choose another name.")
    check_writable(output)


def _overlaps(output: str, other: str) -> bool:
    """Whether writing would change `other`: the same file by any name, or one in that folder."""
    written, used = local_path(output), local_path(other)
    if written is None or used is None:
        return output == other
    if not (written.exists() and used.exists()):
        return written.resolve() == used.resolve()
    return written.is_file() and (
        written.samefile(used) or used.resolve() in written.resolve().parents
    )


def _work_in(output: str, remakes: str | None) -> str | None:
    """What the file is, in words, unless it is a result that a command can make again."""
    if (path := local_path(output)) and not (path.is_file() and path.stat().st_size):
        return None
    if is_sqlite(output):
        return "an index"
    with suppress(OSError, ValueError), unpacked(output) as (file, _):  # a URL may still be free
        start = file.read(PREFIX.size)
        if start.startswith(MODEL_MAGIC) and len(start) == PREFIX.size:
            return _saved_work(json.loads(file.read(PREFIX.unpack(start)[2])))
        if remakes and (format_of(output) or extension(output) == ".txt"):  # as after `-o *.txt`
            return "a file of documents"
        if extension(output)[1:] in (*FORMATS, "txt"):
            return _work_in_table((start + file.read(_OPENING)).decode("utf-8-sig", "replace"))
    return None


def _work_in_table(opening: str) -> str | None:
    if opening.lstrip().startswith(("[", "{")):
        columns = ",".join(re.findall(r'"(\w+)" ?:', opening)) or opening.strip("[] \r\n")
    else:
        header, *rows = opening.strip().splitlines() or [""]
        columns = re.sub("[\t;]", ",", header) if rows else ""
    if columns.startswith("kind,id,label,suggested"):
        return "a review sheet"
    is_result = any(re.search(pattern, columns) for pattern in _RESULTS.values())
    return None if is_result or not columns else "a file of documents"


def _saved_work(header: dict) -> str:
    content = header["content"]
    kind = content.get("kind", "model")
    if kind == "model" and content["state"]:
        added = header["arrays"]["dv/vectors"]["shape"][0] > content["state"]["documents"]
        if added or len(content["state"]["corpora"]) > 1:
            return "a model that has been updated"
    return f"a {kind}"
