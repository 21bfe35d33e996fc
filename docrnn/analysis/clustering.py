"""An index's themes and subthemes, with the name, words and documents that describe each."""

import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from docrnn.search import Hit, Index
from docrnn.search.documents import Id, check_count
from docrnn.search.fields.filters import Where
from docrnn.search.index import view
from docrnn.search.indexing import theming
from docrnn.search.storage.view import View
from docrnn.themes import naming, partitions, saved
from docrnn.themes.saved import Group
from docrnn.utils.matrices import blocks, unit
from docrnn.utils.progress import notices

_TYPICAL = 3


class _ThemeFields(NamedTuple):
    size: int
    words: list[str]
    typical: list[Hit]
    ids: list[Id]


class Theme(_ThemeFields):
    """A theme or a subtheme. It unpacks into `size`, `words`, `typical` and `ids`.

    Attributes:
        words: Those that most set it apart from the other documents.
        typical: The documents nearest to its centre, with their cosines to it.
        ids: Of all its documents, most typical first.
        number: From 1, and the subthemes' follow the themes'. A saved one keeps it.
        name: Phrases from its documents, or what `rename_theme` gave it.
        share: Of all the documents, in percent.
        parent: For a subtheme, the number of its theme.
        subthemes: For a theme, its subthemes, largest first. They share out its documents.
    """

    number: int = 0
    name: str = ""
    share: float = 0.0
    parent: int | None = None
    subthemes: Sequence["Theme"] = ()


def themes(
    index: Index,
    count: int | None = None,
    *,
    fine: bool = False,
    seed: int = 1,
    where: Where | None = None,
    save: bool = False,
    refit: bool = False,
) -> list[Theme]:
    """Return the index's saved themes by number, or else find some, largest first.

        for theme in themes(index, save=True):
            print(theme.name, f"{theme.share:.0f}%", [each.name for each in theme.subthemes])

    Args:
        count: How many broad themes. By default, as many as the documents fall into. With
            another count than the saved themes', it finds new ones.
        fine: Return the subthemes, in the order of their themes.
        seed: Fixes the samples and the random starts.
        where: Only these documents, as in `Index.search`.
        save: Keep both levels in the index, which then assigns each new document to them.
        refit: Find and save new themes. Those that survive keep their number and name.

    A document with no word that the model knows is in no theme, nor is one that fits no saved one.
    """
    found, _ = survey(index, count, seed, where, save, refit)
    return [each for theme in found for each in theme.subthemes] if fine else found


def survey(
    index: Index, count: int | None, seed: int, where: Where | None, save: bool, refit: bool
) -> tuple[list[Theme], list[Id]]:
    """The broad `themes`, and the documents that are in none."""
    with view(index, where, write=save or refit) as now:
        before, read = saved.names(now.sql), theming.reader(now)
        is_new = not _uses_saved(now, count)
        if is_saving := refit or (save and is_new):
            _save(now, count, seed, read)
            count = None
        elif before and is_new and not where:
            warnings.warn(
                f"The index has {len(before)} saved themes. These {count} are others, with other "
                "numbers. To keep them instead, add refit=True (--refit).",
                stacklevel=3,
            )
        describer = naming.Describer(now.slots, read, theming.stemmer(now))
        found = describer.named(_groups(now, count, seed))
        ids = np.full(len(now.vectors), None)
        ids[now.slots] = now.ids(now.slots)
        described = [_described(now, group, describer, ids) for group in found]
        rest = np.setdiff1d(now.slots, np.concatenate([now.slots[:0], *(g.slots for g in found)]))
        after = saved.names(now.sql)
    if is_saving:
        notices.info(_changes(before, after))
    broad = [theme for theme in described if theme.parent is None]
    for theme in broad:
        own = (each for each in described if each.parent == theme.number)
        theme.subthemes = sorted(own, key=lambda each: -each.size)
    return broad, ids[rest].tolist()


def rename_theme(index: Index, theme: int | str, name: str) -> None:
    """Give a name to the saved theme or subtheme that has this number or name."""
    with view(index, write=True) as now:
        saved.rename(now.sql, theme, name)


def merge_themes(index: Index, themes: Iterable[int | str]) -> None:
    """Join saved themes, or subthemes, given by number or name. The first takes in the others."""
    if isinstance(themes, str | int):
        raise TypeError("Expected a list of themes to merge, such as [3, 7].")
    with view(index, write=True) as now:
        saved.merge(now.sql, themes)


def _groups(now: View, count: int | None, seed: int) -> list[Group]:
    """Both levels for the documents in view: the saved ones, or else new ones without names."""
    if _uses_saved(now, count):
        whole = saved.groups(now.sql)
        found = (g._replace(slots=g.slots[np.isin(g.slots, now.slots)]) for g in whole)
        return [group for group in found if len(group.slots)]
    if not len(slots := _with_vectors(now, now.slots, count)):
        return []
    centres, parents = partitions.fit(now.vectors, slots, count, seed)
    return partitions.grouped(slots, partitions.nearest(now.vectors, slots, centres)[0], parents)[0]


def named_groups(now: View, count: int | None, seed: int) -> list[Group]:
    describer = naming.Describer(now.slots, theming.reader(now), theming.stemmer(now))
    return describer.named(_groups(now, count, seed))


def _uses_saved(now: View, count: int | None) -> bool:
    """Whether there are saved themes, and they are the ones that `count` asks for."""
    if count is not None:
        check_count("count", count)
    have = len(saved.names(now.sql))
    return have > 0 and count in (None, have, now.setting("theme_count"))


def _save(now: View, count: int | None, seed: int, read: theming.Reader) -> None:
    """The documents in view decide the themes. The others are assigned, as new ones would be."""
    sql, earlier = now.sql, saved.groups(now.sql)
    if not len(chosen := _with_vectors(now, now.slots, count)):
        raise ValueError("There are no documents with known words, so no themes to save.")
    if earlier and count is None and (asked := now.setting("theme_count")):
        count = min(asked, len(chosen))
    centres, parents = partitions.fit(now.vectors, chosen, count, seed, earlier)
    slots = _with_vectors(now, now.all_slots(), None)
    labels, cosines = partitions.nearest(now.vectors, slots, centres)
    fits = theming.fitting(now, read, slots, cosines, np.isin(slots, chosen))
    found, order = partitions.grouped(slots[fits], labels[fits], parents)
    saved.replace(sql, found, partitions.survivors(earlier, found), centres[order])
    now.remember("theme_count", count and int(count))
    theming.name_unnamed(now, saved.groups(sql), read)


def _changes(before: dict[int, str], after: dict[int, str]) -> str:
    if not before:
        return f"saved {len(after):,} themes"
    changes = {
        "new": [f"{n} {name!r}" for n, name in after.items() if n not in before],
        "gone": [f"{n} {name!r}" for n, name in before.items() if n not in after],
    }
    told = (f"; {change}: {', '.join(names)}" for change, names in changes.items() if names)
    return f"kept {len(before) - len(changes['gone'])} of {len(before)} themes{''.join(told)}"


def _with_vectors(now: View, slots: np.ndarray, count: int | None) -> np.ndarray:
    slots = slots[np.vecdot(now.vectors, now.vectors)[slots] > 0]
    if count and count > len(slots):
        raise ValueError(
            f"{count} themes need as many documents with known words, and there are "
            f"{len(slots)}. Ask for fewer."
        )
    return slots


def _described(now: View, group: Group, describer: naming.Describer, ids: np.ndarray) -> Theme:
    vectors, slots, parts = now.vectors, group.slots, blocks(group.slots, 8192)
    centre = unit(np.sum([vectors[part].sum(axis=0) for part in parts], axis=0))
    cosines = np.concatenate([vectors[part] @ centre for part in parts])
    order = np.argsort(-cosines, kind="stable")
    typical = now.hits(slots[order[:_TYPICAL]], cosines[order[:_TYPICAL]])
    theme = Theme(len(slots), describer.words(slots), typical, ids[slots[order]].tolist())
    theme.number, theme.name, theme.parent, _ = group
    theme.share = 100 * len(slots) / len(now.slots)
    return theme
