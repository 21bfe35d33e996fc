"""`--output`, and the one check that keeps it from destroying work."""

import json
import re
from argparse import ArgumentParser, Namespace

from docrnn.persistence.container import PREFIX
from docrnn.readers.packing import unpacked
from docrnn.readers.sources import format_of
from docrnn.search.storage.database import is_sqlite
from docrnn.utils.files import MODEL_MAGIC, check_writable, local_path

# How a review sheet starts, as a table or as JSON.
_REVIEW_SHEET = re.compile(rb'\W*kind\W+id\W.*\bsuggested\b|[\s\[]*\{\s*"kind":[^}]*"suggested":')


def output_argument(parser: ArgumentParser, metavar: str, help: str) -> None:
    """A required `-o`, with `--force`."""
    parser.add_argument("-o", "--output", required=True, metavar=metavar, help=help)
    force_argument(parser)


def force_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace the output, whatever it is")


def check_output(args: Namespace, *inputs: str | None, remakes: str | None = None) -> None:
    """Fail before the work starts if `args.output` can't be written, or holds work of its own.

    Args:
        inputs: The files that the command reads. Not even `--force` replaces one.
        remakes: "a model", "a classifier" or "a review sheet", if the command makes one again.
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
    """What the file is, in words, if more than one run of a command may have gone into it."""
    if (path := local_path(output)) and not (path.is_file() and path.stat().st_size):
        return None
    if is_sqlite(output):
        return "an index"
    try:
        with unpacked(output) as (file, _):
            start = file.read(PREFIX.size)
            if start.startswith(MODEL_MAGIC) and len(start) == PREFIX.size:
                return _saved_work(json.loads(file.read(PREFIX.unpack(start)[2])))
            if _REVIEW_SHEET.match(start + file.read(1000)):
                return "a review sheet"
    except (OSError, ValueError):  # a URL that is still free, or a damaged file
        return None
    # As after `docrnn train -o *.csv`, where the name of the model was forgotten.
    return (
        "a file of documents"
        if remakes in ("a model", "a classifier") and format_of(output)
        else None
    )


def _saved_work(header: dict) -> str:
    content = header["content"]
    kind = content.get("kind", "model")
    if kind == "model" and content["state"]:
        added = header["arrays"]["dv/vectors"]["shape"][0] > content["state"]["documents"]
        if added or len(content["state"]["corpora"]) > 1:
            return "a model that has been updated"
    return f"a {kind}"
