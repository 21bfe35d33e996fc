"""Make a whole index: learn the boilerplate, train, stage the file and put it in place."""

import contextlib
import errno
import functools
import itertools
import os
import sqlite3
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from docrnn.cleaning import Cleaner
from docrnn.config import SETTINGS
from docrnn.errors import NothingToLearnError
from docrnn.model import DocRNN
from docrnn.persistence import models
from docrnn.readers.markup import readable
from docrnn.readers.options import option
from docrnn.search import documents, migrations
from docrnn.search.documents import Document
from docrnn.search.indexing import writing
from docrnn.search.indexing.preparing import Prepared, prepare, texts_to_embed
from docrnn.search.keywords import lexicon
from docrnn.search.storage import database, embedding, settings
from docrnn.search.storage.database import Change, Database
from docrnn.search.storage.embedding import Tokenizer
from docrnn.search.storage.faults import IndexFileError, explaining
from docrnn.search.storage.store import Store
from docrnn.tokenizer import tokenize
from docrnn.utils.files import check_writable, remove_partial_files
from docrnn.utils.progress import notices, progress_bar
from docrnn.utils.replay import Replay

_WIDE, _NARROW = 300, 100  # dimensions
_MOST_WIDE_BYTES = 1 << 30  # of vectors, which each query reads; and at most a share of memory
_MEMORY_SHARE = 1 / 8
_REMEMBERED = ({*SETTINGS} - {"workers"}) | {"order", "pretrained"}


class Recipe(NamedTuple):
    """How to get a vector space: from `model`, or else by training with these arguments."""

    model: DocRNN | None = None
    training: Mapping[str, Any] = {}
    tokenizer: Tokenizer | None = None
    keep_boilerplate: bool = False


class _Tagged(NamedTuple):
    words: Sequence[str]
    tags: list[int]


def check_free(path: Path, replace: bool = False) -> None:
    """Fail before the work starts if an index cannot be put at `path`."""
    database.check_sqlite()
    if _is_taken(path) and not replace:
        message = "The file exists. Open it with Index.open, or choose another name"
        raise FileExistsError(errno.EEXIST, message, str(path))
    check_writable(path)
    if _is_taken(path):
        try:
            with contextlib.closing(Database(path, None)) as old:
                old.check_writable()
        except IndexFileError as error:
            message = f"{path} exists, and is no index that can be replaced. Move it away."
            raise IndexFileError(message) from error


def build(
    path: Path,
    incoming: Iterable[Document],
    recipe: Recipe,
    *,
    replace: bool = False,
    first: Change | None = None,
) -> None:
    """`first` writes to the new index before its documents do. Nothing shows until the end."""
    check_free(path, replace)
    with (
        _learned(incoming, recipe, recipe.training.get("temp_dir") or path.parent) as learned,
        _staged(path, replace) as sql,
    ):
        model, cleaner, prepared, count = learned
        new = embedding.write(sql, model, cleaner, recipe.tokenizer)
        _remember(sql, recipe)
        if first:
            first(sql)
        with progress_bar(desc="indexing", unit=" documents", total=count) as bar:
            for batch in prepared:
                writing.write(sql, batch, new.embed(texts_to_embed(batch)), new)
                bar.update(len(batch))


def rebuild(
    store: Store,
    model: DocRNN | None,
    training: Mapping[str, Any],
    keep_boilerplate: bool | None = None,
) -> None:
    """Learn the boilerplate again, and the model unless it is given, in the same way as before."""
    with store.changing():
        with store.reading() as (sql, _):
            tokenizer, split = _tokenizer(store, sql, model), None
            if keep_boilerplate is None:
                keep_boilerplate = settings.get(sql, "keep_boilerplate", False)
            if model is None:
                training = _as_before(store, sql, training)
                split = store.embedder(sql).encoder.split
        recipe = Recipe(model, training, tokenizer, keep_boilerplate)
        folder = training.get("temp_dir") or store.database.path.parent
        with _learned(store.documents(), recipe, folder, split) as (model, cleaner, *_):
            pass
        with store.writing() as (sql, _):
            writing.embed_again(sql, embedding.write(sql, model, cleaner, tokenizer))
            lexicon.erase_unused(sql)
            _remember(sql, recipe)
        store.database.erase_stale_bytes()


def _tokenizer(store: Store, sql: sqlite3.Connection, model: Any) -> Tokenizer | None:
    if getattr(model, "tokenizer", None):  # the new model's words are docrnn's own
        return store.tokenizer
    (embedder := store.embedder(sql)).check_tokenizer()
    return embedder.tokenizer


@contextlib.contextmanager
def _learned(
    incoming: Iterable[Document], recipe: Recipe, folder: Path, split: Tokenizer | None = None
) -> Iterator[tuple[DocRNN, Cleaner, Replay[list[Prepared]], int]]:
    if recipe.model is None:
        from docrnn.training.tf import runtime

        model = DocRNN(**recipe.training)  # which checks its arguments before anything is read
        runtime.check_can_start()
    elif recipe.training:
        raise TypeError(f"A given model is not trained, so leave out {min(recipe.training)}.")
    elif isinstance(model := recipe.model, DocRNN):
        model._ready()
    else:
        raise TypeError(
            f"Expected a trained DocRNN, received {type(model).__name__}. Read a file with "
            "DocRNN.load(path), or leave the model out of Index.build to have one trained."
        )
    with Replay[list[Prepared]](folder) as prepared:
        with Replay[list[Document]](folder) as whole:
            whole.extend(documents.batches(incoming))
            texts = (readable(document.text) for batch in whole for document in batch)
            cleaner = Cleaner.none() if recipe.keep_boilerplate else Cleaner.learn(texts)
            prepared.extend([prepare(document, cleaner) for document in batch] for batch in whole)
        count, passages = _count(prepared)
        if recipe.model is None:
            if not count:
                raise ValueError("There are no documents to learn from, so nothing was written.")
            model = _trained(prepared, recipe, split, count + passages)
        yield model, cleaner, prepared, count


def _trained(
    prepared: Iterable[list[Prepared]], recipe: Recipe, split: Tokenizer | None, slots: int
) -> DocRNN:
    split, arguments = split or recipe.tokenizer or tokenize, dict(recipe.training)
    if isinstance(start := arguments.get("pretrained"), DocRNN):
        split = start._encoder(recipe.tokenizer).split
    else:
        arguments.setdefault("vector_size", _WIDE if 4 * _WIDE * slots <= _room() else _NARROW)
        arguments.setdefault("lm_share", 0)  # an index only infers vectors

    def train() -> DocRNN:
        texts = (part.cleaned for batch in prepared for each in batch for part in each.searched)
        filled = enumerate(filter(str.strip, texts))
        with warnings.catch_warnings():  # keywords find the texts whose words are all too rare
            warnings.filterwarnings("ignore", ".* no word that the model knows")
            model = DocRNN((_Tagged(split(text), [n]) for n, text in filled), **arguments)
        return model.compact(half_precision=True)

    try:
        return train()
    except NothingToLearnError:
        if "min_count" in arguments:
            raise
    arguments["min_count"] = 1  # a few short texts may share no word
    return train()


@functools.cache
def _room() -> float:
    with contextlib.suppress(AttributeError, ValueError):
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        return min(_MOST_WIDE_BYTES, _MEMORY_SHARE * memory)
    return _MOST_WIDE_BYTES


def _count(prepared: Iterable[list[Prepared]]) -> tuple[int, int]:
    """Return the documents and passages, and tell the user what was done to the texts."""
    count = long = passages = aside = kept = 0
    for each in itertools.chain.from_iterable(prepared):
        count, long, passages = count + 1, long + bool(each.passages), passages + len(each.passages)
        kept += sum(len(part.cleaned) for part in each.searched)
        aside += sum(len(part.set_aside) for part in each.searched)
    if (share := aside / (kept + aside or 1)) >= 0.0005:
        message = f"set aside {share:.1%} of the text as boilerplate and quotations"
        notices.info("%s; `docrnn info` shows it, and --keep-boilerplate keeps it", message)
    if long:
        notices.info(f"long documents: {long:,}, in {passages:,} passages")
    return count, passages


def _remember(sql: sqlite3.Connection, recipe: Recipe) -> None:
    """Keep what `rebuild` needs in order to do the same again."""
    given = {k: v for k, v in recipe.training.items() if k in _REMEMBERED and v is not None}
    if isinstance(source := given.get("pretrained"), str | os.PathLike):
        given["pretrained"] = os.path.abspath(source) if os.path.exists(source) else str(source)
    elif source is not None:
        given["pretrained"] = None  # an object, which the file cannot hold
    settings.put(sql, "training", None if recipe.model else models.plain(given))
    settings.put(sql, "keep_boilerplate", recipe.keep_boilerplate)


def _as_before(store: Store, sql: sqlite3.Connection, given: Mapping[str, Any]) -> dict[str, Any]:
    """Add the arguments that the index was trained with; or those that its given model shows."""
    if (before := settings.get(sql, "training")) is None:
        state = store.embedder(sql).encoder.state
        before = {name: getattr(state.config, name) for name in ("min_count", "ngrams", "seed")}
        before |= {"pretrained": None} if state.teacher else {}
    if before.get("pretrained", "") is None and "pretrained" not in given:
        warnings.warn(
            "The index's model learned from a teacher or another model, which the file does not "
            f"hold. The new one does without, unless given again with {option('pretrained')}.",
            stacklevel=4,
        )
    return before | dict(given)


def _is_taken(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


@contextlib.contextmanager
def _staged(path: Path, replace: bool) -> Iterator[sqlite3.Connection]:
    """Yield an empty index, which on success takes the place of whatever is at `path`."""
    with explaining(path), contextlib.closing(database.unnamed(path.parent)) as sql:
        sql.execute("BEGIN")
        migrations.create(sql)
        yield sql
        sql.commit()
        remove_partial_files(path)
        if replace and _is_taken(path):
            with contextlib.closing(Database(path, None)) as old:
                old.take(sql)  # renaming a file is unsafe beside its readers
        else:
            check_free(path)
            database.publish(sql, path)
