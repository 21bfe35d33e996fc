"""Checks that a command makes before its work starts."""

from collections.abc import Iterable

from docrnn.utils.files import check_writable, local_path


def check_output(output: str, others: Iterable[str | None]) -> None:
    """Fail before the work starts if its result can't be kept, or would overwrite an input."""
    if any(other and _overlaps(output, other) for other in others):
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
