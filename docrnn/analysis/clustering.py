"""Themes: clusters of vectors, with the name, words and documents that describe each."""

import warnings
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from docrnn.search import Hit, Index, documents, theming
from docrnn.search.documents import Id, check_count
from docrnn.search.fields.filters import Where
from docrnn.search.storage import settings
from docrnn.search.view import View, view
from docrnn.themes import naming, partitions
from docrnn.themes import saved as saved
from docrnn.utils.matrices import blocks, sample, unit

_TYPICAL = 3


class _ThemeFields(NamedTuple):
    size: int
    words: list[str]
    typical: list[Hit]
    ids: list[Id]


class Theme(_ThemeFields):
    """A cluster of documents. It unpacks into `size`, `words`, `typical` and `ids`.

    Attributes:
        words: Those that most set it apart from the other themes.
        typical: The documents nearest to its centre, with their cosines to it.
        ids: Of all its documents, most typical first.
        number: From 1. A saved theme keeps it.
        name: A phrase from its documents, or what `rename_theme` gave it.
        share: Of the documents, in percent.
    """

    number: int = 0
    name: str = ""
    share: float = 0.0


class Group(NamedTuple):
    """A theme before it is described."""

    number: int
    name: str
    slots: np.ndarray


class Survey(NamedTuple):
    """`before` and `after` have the saved themes' names. `before` is None if none were fitted."""

    themes: list[Theme]
    are_saved: bool
    unassigned: list[Id]
    before: dict[int, str] | None
    after: dict[int, str]


def themes(
    index: Index,
    count: int | None = None,
    *,
    seed: int = 1,
    where: Where | None = None,
    save: bool = False,
    refit: bool = False,
) -> list[Theme]:
    """Return the index's saved themes by number, or else find some by k-means, largest first.

        for theme in themes(index, 12, save=True):
            print(theme.number, theme.name, f"{theme.share:.0f}%", theme.typical[0].text)

    Args:
        count: How many. By default, the number from 2 to 20 that separates them best. With
            another count than the saved themes', it finds new ones.
        seed: Fixes the samples and the start of k-means.
        where: Only these documents, as in `Index.search`.
        save: Keep the themes in the index, which then assigns each new document to one.
        refit: Find and save new themes. Those that survive keep their number and name.

    A document with no word that the model knows is in no theme, nor is one that fits no saved one.
    """
    return survey(index, count, seed, where, save, refit).themes


def survey(
    index: Index, count: int | None, seed: int, where: Where | None, save: bool, refit: bool
) -> Survey:
    """`themes`, with what the command tells beside them."""
    if count is not None:
        check_count("count", count)
    with view(index, where, write=save or refit) as now:
        before = saved.names(now.sql)
        are_saved = _uses_saved(now, count)
        is_saving = refit or (save and not are_saved)
        if is_saving:
            _save(now, count, seed)
        elif before and not are_saved and not where:
            warnings.warn(
                f"The index has {len(before)} saved themes. These {count} are others, with other "
                "numbers. To keep them instead, add refit=True (--refit).",
                stacklevel=3,
            )
        are_saved |= is_saving
        found = _saved_groups(now) if are_saved else groups(now, count, seed)
        rest = now.ids(now.slots[saved.numbers_of(now.sql, now.slots) == 0]) if are_saved else []
        names = before if is_saving else None, saved.names(now.sql)
        return Survey(_described(now, found), are_saved, rest, *names)


def rename_theme(index: Index, theme: int | str, name: str) -> None:
    """Give a name to the saved theme that has this number or name."""
    with view(index, write=True) as now:
        saved.rename(now.sql, theme, name)


def merge_themes(index: Index, themes: Iterable[int | str]) -> None:
    """Join saved themes, given by number or name. The first keeps its number and name."""
    if isinstance(themes, str | int):
        raise TypeError("Expected a list of themes to merge, such as [3, 7].")
    with view(index, write=True) as now:
        saved.merge(now.sql, themes)


def _uses_saved(now: View, count: int | None) -> bool:
    """Whether there are saved themes, and they are the ones that `count` asks for."""
    have = len(saved.names(now.sql))
    return have > 0 and count in (None, have, settings.get(now.sql, "theme_count"))


def groups(now: View, count: int | None, seed: int) -> list[Group]:
    """The themes of the documents in view: the saved ones, or else new ones."""
    if _uses_saved(now, count):
        return _saved_groups(now)
    slots = _with_vectors(now, now.slots, count)
    if not len(slots):
        return []
    centres = partitions.centres(now.vectors, slots, count, seed)
    labels, _ = partitions.nearest(now.vectors, slots, centres)
    describer, found = theming.describer_of(now.sql, now.slots), list[Group]()
    for number, label in enumerate(_largest_first(labels), 1):
        own = slots[labels == label]
        name = describer.name(_texts(now, own), [group.name for group in found])
        found.append(Group(number, name or f"theme {number}", own))
    return found


def _saved_groups(now: View) -> list[Group]:
    numbers = saved.numbers_of(now.sql, now.slots)
    found = (Group(n, name, now.slots[numbers == n]) for n, name in saved.names(now.sql).items())
    return [group for group in found if len(group.slots)]


def _save(now: View, count: int | None, seed: int) -> None:
    """The documents in view decide the themes. The others are assigned, as new ones would be."""
    sql, vectors = now.sql, now.vectors
    earlier = {number: saved.members(sql, number) for number in saved.names(sql)}
    chosen = _with_vectors(now, now.slots, count)
    if not len(chosen):
        raise ValueError("There are no documents with known words, so no themes to save.")
    if earlier and count is None and (asked := settings.get(sql, "theme_count")):
        count = min(asked, len(chosen))
    centres = partitions.centres(vectors, chosen, count, seed, theming.centres(sql)[1])
    slots = _with_vectors(now, documents.slots(sql), None)
    labels, cosines = partitions.nearest(vectors, slots, centres)
    fit = theming.fits(sql, now.encoder, theming.openings(now.sql, slots), cosines)
    floor = theming.floor_of(fit[np.isin(slots, chosen)])
    slots, labels = slots[fit >= floor], labels[fit >= floor]
    order = _largest_first(labels)
    members = [slots[labels == label] for label in order]
    theming.save(sql, partitions.survivors(earlier, members), centres[order], members, floor)
    settings.put(sql, "theme_count", count and int(count))


def _with_vectors(now: View, slots: np.ndarray, count: int | None) -> np.ndarray:
    slots = slots[np.vecdot(now.vectors, now.vectors)[slots] > 0]
    if count and count > len(slots):
        raise ValueError(
            f"{count} themes need as many documents with known words, and there are "
            f"{len(slots)}. Ask for fewer."
        )
    return slots


def _largest_first(labels: np.ndarray) -> list[int]:
    return [label for label, _ in Counter(labels.tolist()).most_common()]


def _texts(now: View, slots: np.ndarray) -> list[str]:
    return list(theming.openings(now.sql, sample(slots, naming.MOST_READ)))


def _described(now: View, found: list[Group]) -> list[Theme]:
    vectors, describer = now.vectors, theming.describer_of(now.sql, now.slots)
    described = []
    for number, name, slots in found:
        parts = blocks(slots, 8192)
        centre = unit(np.sum([vectors[part].sum(axis=0) for part in parts], axis=0))
        cosines = np.concatenate([vectors[part] @ centre for part in parts])
        order = np.argsort(-cosines, kind="stable")
        typical = now.hits(slots[order[:_TYPICAL]], cosines[order[:_TYPICAL]])
        words = describer.words(_texts(now, slots))
        theme = Theme(len(slots), words, typical, now.ids(slots[order]))
        theme.number, theme.name, theme.share = number, name, 100 * len(slots) / len(now.slots)
        described.append(theme)
    return described
