"""Make a whole index: learn the boilerplate, train, stage the file and put it in place."""

import contextlib
import errno
import itertools
import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from docrnn.cleaning import Cleaner
from docrnn.config import SETTINGS
from docrnn.errors import NothingToLearnError
from docrnn.model import DocRNN
from docrnn.persistence import models
from docrnn.readers.markup import readable
from docrnn.readers.options import option
from docrnn.search import documents
from docrnn.search.documents import Document
from docrnn.search.indexing import migrations, writing
from docrnn.search.indexing.preparing import Prepared, prepare
from docrnn.search.keywords import lexicon
from docrnn.search.storage import database, embedding
from docrnn.search.storage.database import Database
from docrnn.search.storage.embedding import Tokenizer
from docrnn.search.storage.faults import IndexFileError, explaining
from docrnn.search.storage.store import Store
from docrnn.search.storage.view import Cache, View
from docrnn.text import languages
from docrnn.tokenizer import tokenize
from docrnn.utils.files import check_writable, remove_partial_files
from docrnn.utils.progress import notices, progress_bar
from docrnn.utils.replay import Replay

_WIDE, _NARROW = 300, 100  # dimensions
_MOST_WIDE_BYTES = 1 << 30  # of vectors, which each query reads; and at most a share of memory
_MEMORY_SHARE = 1 / 8
_REMEMBERED = ({*SETTINGS} - {"workers"}) | {"order", "pretrained"}


class _Tagged(NamedTuple):
    words: Sequence[str]
    tags: list[int]


class Recipe:
    """The settings of `Index.build`, checked before any text is read."""

    def __init__(
        self,
        model: DocRNN | None = None,
        tokenizer: Tokenizer | None = None,
        keep_boilerplate: bool = False,
        language: str | None = None,
        **training: Any,
    ) -> None:
        self.model, self.tokenizer, self.training = model, tokenizer, training
        self.keep_boilerplate, self.language = keep_boilerplate, languages.checked(language)
        if model is None:
            from docrnn.training.tf import runtime

            DocRNN(**training)
            runtime.check_can_start()
        elif training:
            raise TypeError(f"A given model is not trained, so leave out {min(training)}.")
        elif isinstance(model, DocRNN):
            model._ready()
        else:
            raise TypeError(
                f"Expected a trained DocRNN, received {type(model).__name__}. Read a file with "
                "DocRNN.load(path), or leave the model out of Index.build to have one trained."
            )

    def scratch(self, path: Path) -> Replay:
        return Replay(self.training.get("temp_dir") or path.parent)

    def save(self, now: View, model: DocRNN, cleaner: Cleaner) -> None:
        """Store what was learned, and what `rebuild` needs in order to do the same again."""
        embedding.write(now, model, cleaner, self.tokenizer)
        given = {k: v for k, v in self.training.items() if k in _REMEMBERED and v is not None}
        if isinstance(source := given.get("pretrained"), str | os.PathLike):
            given["pretrained"] = os.path.abspath(source) if os.path.exists(source) else str(source)
        elif source is not None:
            given["pretrained"] = None  # an object, which the file cannot hold
        now.remember("training", None if self.model else models.plain(given))
        now.remember("keep_boilerplate", self.keep_boilerplate)
        if self.language:
            lexicon.set_language(now, self.language)


def check_free(path: Path, replace: bool = False) -> None:
    """Fail before the work starts if an index cannot be put at `path`."""
    database.check_sqlite()
    if _is_taken(path) and not replace:
        message = "The file exists. Open it with Index.open, or choose another name"
        raise FileExistsError(errno.EEXIST, message, str(path))
    check_writable(path)
    if _is_taken(path):
        try:
            with contextlib.closing(Database(path)) as old:
                old.check_writable()
        except IndexFileError as error:
            message = f"{path} exists, and is no index that can be replaced. Move it away."
            raise IndexFileError(message) from error


def build(
    path: Path,
    incoming: Iterable[Document],
    recipe: Recipe,
    replace: bool = False,
    first: writing.Change = lambda _: None,
) -> None:
    """`first` writes to the new index before its documents do. Nothing shows until the end."""
    check_free(path, replace)
    with recipe.scratch(path) as prepared:
        model, cleaner, count = _learn(incoming, prepared, recipe, path)
        with explaining(path), contextlib.closing(database.unnamed(path.parent)) as sql:
            sql.execute("BEGIN")
            migrations.create(now := View(sql, Cache(recipe.tokenizer)))
            recipe.save(now, model, cleaner)
            first(now)
            with progress_bar(desc="indexing", unit=" documents", total=count) as bar:
                for batch in prepared:
                    writing.write(now, batch, writing.vectors_of(batch, now.embedder))
                    bar.update(len(batch))
            sql.commit()
            remove_partial_files(path)
            if replace and _is_taken(path):
                with contextlib.closing(Database(path)) as old:
                    old.take(sql)  # renaming a file is unsafe beside its readers
            else:
                check_free(path)
                database.publish(sql, path)


def rebuild(store: Store, model: DocRNN | None, settings: dict[str, Any]) -> None:
    """Learn the boilerplate again, and the model unless it is given, in the same way as before."""
    with store.changing():
        with store.reading() as now:
            tokenizer, split = store.tokenizer, None
            if not getattr(model, "tokenizer", None):  # else the new model's words are docrnn's own
                now.embedder.check_tokenizer()
                tokenizer = now.embedder.tokenizer
            if settings.get("keep_boilerplate") is None:
                settings["keep_boilerplate"] = now.setting("keep_boilerplate", False)
            if model is None:
                settings, split = _as_before(now, settings), now.embedder.encoder.split
        recipe = Recipe(model, tokenizer, **settings)
        with recipe.scratch(path := store.database.path) as prepared:
            model, cleaner, _ = _learn(store.documents(), prepared, recipe, path, split)
        with store.writing() as now:
            recipe.save(now, model, cleaner)
            writing.embed_again(now)
            lexicon.erase_unused(now.sql)
        store.database.erase_stale_bytes()


def _learn(
    incoming: Iterable[Document],
    prepared: Replay[list[Prepared]],
    recipe: Recipe,
    path: Path,
    split: Tokenizer | None = None,
) -> tuple[DocRNN, Cleaner, int]:
    """Fill `prepared`, and return the model, the cleaner and the number of documents."""
    with recipe.scratch(path) as whole:
        whole.extend(documents.batches(incoming))
        texts = (readable(document.text) for batch in whole for document in batch)
        cleaner = Cleaner.none() if recipe.keep_boilerplate else Cleaner.learn(texts)
        prepared.extend([prepare(document, cleaner) for document in batch] for batch in whole)
    count, passages = _count(prepared)
    if recipe.model is None and not count:
        raise ValueError("There are no documents to learn from, so nothing was written.")
    return recipe.model or _trained(prepared, recipe, split, count + passages), cleaner, count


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
        texts = (part.cleaned for batch in prepared for each in batch for part in each.passages)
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


def _room() -> float:
    with contextlib.suppress(AttributeError, ValueError):
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        return min(_MOST_WIDE_BYTES, _MEMORY_SHARE * memory)
    return _MOST_WIDE_BYTES


def _count(prepared: Iterable[list[Prepared]]) -> tuple[int, int]:
    """Return the documents and long ones' passages, and tell what was done to the texts."""
    count = long = passages = aside = kept = 0
    for _, _, parts in itertools.chain.from_iterable(prepared):
        count, long, passages = count + 1, long + (len(parts) > 1), passages + len(parts)
        kept += sum(len(part.cleaned) for part in parts)
        aside += sum(len(part.set_aside) for part in parts)
    passages -= count - long
    if (share := aside / (kept + aside or 1)) >= 0.0005:
        message = f"set aside {share:.1%} of the text as boilerplate and quotations"
        notices.info("%s; `docrnn info` shows it, and --keep-boilerplate keeps it", message)
    if long:
        notices.info(f"long documents: {long:,}, in {passages:,} passages")
    return count, passages


def _as_before(now: View, given: dict[str, Any]) -> dict[str, Any]:
    """Add the arguments that the index was trained with; or those that its given model shows."""
    if (before := now.setting("training")) is None:
        state = now.embedder.encoder.state
        before = {name: getattr(state.config, name) for name in ("min_count", "ngrams", "seed")}
        before |= {"pretrained": None} if state.teacher else {}
    if before.get("pretrained", "") is None and "pretrained" not in given:
        warnings.warn(
            "The index's model learned from a teacher or another model, which the file does not "
            f"hold. The new one does without, unless given again with {option('pretrained')}.",
            stacklevel=4,
        )
    return before | given


def _is_taken(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0
