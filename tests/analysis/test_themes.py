import pickle
import random

import pytest

from docrnn import DocRNN, Index
from docrnn.analysis import merge_themes, rename_theme, themes
from docrnn.search.index import view
from docrnn.themes import partitions, saved


def texts_of(documents):
    return [" ".join(document.words) for document in documents]


def numbers(index):
    return {id: theme.number for theme in themes(index) for id in theme.ids}


def passing(index, **where):
    with view(index, where) as now:
        return set(now.ids(now.slots))


@pytest.mark.parametrize("count", [3, None])
def test_themes_are_the_planted_topics(index, count, monkeypatch):
    monkeypatch.setattr(partitions, "_MOST_FITTED", 90)
    index.add(["blank"], [""])
    index.remove([0, 3, 1])
    found = themes(index, count)
    assert [(theme.number, theme.size) for theme in found] == [(1, 40), (2, 39), (3, 38)]
    for theme, topic in zip(found, (2, 1, 0), strict=True):
        size, words, typical, ids = theme
        assert {id % 3 for id in ids} == {topic}
        assert [word[:2] for word in words] == [f"t{topic}"] * 8
        assert [hit.id for hit in typical] == ids[:3]
        assert typical[0].score >= typical[2].score > 0.5
        assert f"t{topic}w" in theme.name and theme.share == pytest.approx(100 * size / 117)
    assert pickle.loads(pickle.dumps(found[1])).name == found[1].name


@pytest.mark.filterwarnings("error")
def test_too_few_documents(empty_index):
    assert themes(empty_index) == []
    with pytest.raises(ValueError, match="no themes to save"):
        themes(empty_index, save=True)
    empty_index.add(range(3), ["t0w1 t0w2"] * 3)
    assert [t.size for t in themes(empty_index)] == [t.size for t in themes(empty_index, 2)] == [3]
    assert themes(empty_index)[0].words == ["t0w1", "t0w2"]
    with pytest.raises(ValueError, match="Ask for fewer"):
        themes(empty_index, 4)
    assert [(t.name, t.share) for t in themes(empty_index, 2, save=True)] == [("t0w1 t0w2", 100)]


def test_new_documents_join_saved_themes_and_no_old_one_moves(index, make_topics):
    themes(index, 7, save=True)  # more than there are topics, so that a new fit would differ
    before = numbers(index)
    index.add(range(120, 180), texts_of(make_topics(60, seed=1)))
    index.add(range(120), [index[id].text for id in range(120)])
    index.add(["odd", "blank"], ["t0w1 leek potato soup with cream and nutmeg", ""])
    with Index.open(index._store.database.path) as again:
        after = numbers(again)
    assert before.items() <= after.items() and "odd" not in after and "blank" not in after
    topic_of = {number: id % 3 for id, number in before.items()}
    assert sum(topic_of.get(after.get(id)) == id % 3 for id in range(120, 180)) >= 57
    assert themes(index, 7, save=True) == themes(index)
    assert "odd" in passing(index, theme="unassigned")


def test_a_document_with_a_new_text_is_assigned_again(index):
    themes(index, 3, save=True)
    index.add([0], [index[1].text])
    assert numbers(index)[0] == numbers(index)[1] != numbers(index)[3]


def test_rename_and_merge(index, make_topics):
    first, second, third = themes(index, 3, save=True)
    rename_theme(index, third.name, "  Lost  cards")
    merge_themes(index, ["lost cards", 1])
    assert [(t.number, t.name, t.size) for t in themes(index)] == [
        (2, second.name, 40),
        (3, "Lost cards", 80),
    ]
    index.add(range(120, 150), texts_of(make_topics(30, seed=1)))
    assert [theme.size for theme in themes(index)] == [50, 100]


def test_a_refused_edit_changes_nothing(index):
    refused = [
        (rename_theme, (9, "x"), "no theme 9. The themes are: 1 'cards'"),
        (rename_theme, (2, "CARDS"), "Theme 1 has the name"),
        (rename_theme, (2, "3"), "already means"),
        (rename_theme, (2, "Unassigned"), "already means"),
        (rename_theme, (2, " "), "1 to 200"),
        (merge_themes, ([1, "cards"],), "two or more"),
        (merge_themes, ([1, 2, 9],), "no theme 9"),
    ]
    for call, arguments, _ in refused:
        with pytest.raises(ValueError, match="no saved themes"):
            call(index, *arguments)
    themes(index, 3, save=True)
    rename_theme(index, 1, "cards")
    before = [(theme.name, theme.ids) for theme in themes(index)]
    for call, arguments, message in refused:
        with pytest.raises(ValueError, match=message):
            call(index, *arguments)
    assert [(theme.name, theme.ids) for theme in themes(index)] == before


def test_a_refit_keeps_the_survivors_and_never_uses_a_number_again(index, make_topics):
    old = {theme.ids[0] % 3: theme for theme in themes(index, 3, save=True)}
    rename_theme(index, old[1].number, "mine")
    index.add(range(120, 170), texts_of(make_topics(50, seed=1, topics=[2])))
    merge_themes(index, [old[1].number, old[0].number])
    index.remove(range(0, 30, 3))
    new = {min(theme.ids) % 3: (theme.number, theme.name) for theme in themes(index, refit=True)}
    assert new[1] == (old[1].number, "mine") and new[2] == (old[2].number, old[2].name)
    assert new[0][0] > 3 and "t0w" in new[0][1]


def test_another_count_leaves_the_saved_themes_alone_unless_it_is_saved(index):
    themes(index, 3, save=True)
    with pytest.warns(UserWarning, match="3 saved themes"):
        assert len(themes(index, 2)) == 2
    assert len(themes(index)) == 3
    assert len(themes(index, 2, save=True)) == len(themes(index)) == 2


def test_themes_survive_a_rebuild(index, topic_documents, make_topics):
    themes(index, 3, save=True)
    rename_theme(index, 2, "mine")
    before, names = numbers(index), [theme.name for theme in themes(index)]
    index.rebuild(DocRNN(topic_documents, vector_size=12, order=0, lm_weight=0, seed=2))
    assert numbers(index) == before and [theme.name for theme in themes(index)] == names
    index.add(range(120, 150), texts_of(make_topics(30, seed=1)))
    assert numbers(index) == {id: before[id % 3] for id in range(150)}


@pytest.mark.parametrize("replaced", [False, True])
def test_remove_erases_a_name_with_its_last_text(index, replaced):
    secret = range(0, 90, 3)
    plain = [index[id].text for id in secret]
    index.add(secret, [f"{text}. Zanzibar quokka." for text in plain])
    assert "Zanzibar quokka" in [theme.name for theme in themes(index, 3, save=True)]
    index.remove(secret[:5])
    assert "Zanzibar quokka" in [theme.name for theme in themes(index)]
    if replaced:
        index.add(secret, plain)
    index.remove([] if replaced else secret)
    assert sorted(theme.name.count("t0w") > 0 for theme in themes(index)) == [False, False, True]
    files = index._store.database.path.parent.iterdir()
    index.close()
    assert not any(b"anzibar" in file.read_bytes() for file in files if file.exists())


def test_a_theme_goes_with_its_last_document(index):
    first, *others = themes(index, 3, save=True)
    index.remove(first.ids)
    index.add(["reuses a slot"], [""])
    assert [(t.number, t.size) for t in themes(index)] == [(t.number, t.size) for t in others]


def test_theme_is_a_field_unless_the_user_has_one(index):
    first, second, third = themes(index, 3, save=True)
    assert passing(index, theme=1) == passing(index, Theme=first.name.upper()) == set(first.ids)
    assert passing(index, theme=["2", third.name]) == passing(index, theme={"!=": 1})
    assert passing(index, theme={"!=": 1}) == {*second.ids, *third.ids}
    assert index[0].metadata == {"topic": 0, "n": "0"}
    with pytest.raises(ValueError, match="no order"):
        passing(index, theme={">": 1})
    with pytest.warns(UserWarning, match="no theme 'cards'"):
        assert not passing(index, theme="cards")
    index.add(["own"], ["t0w1"], [{"theme": 1}])
    assert passing(index, theme=1) == {"own"}


def test_where_narrows_the_documents(index):
    assert [{id % 3 for id in t.ids} for t in themes(index, 2, where={"topic": 1})] == [{1}, {1}]
    number_of = {theme.ids[0] % 3: theme.number for theme in themes(index, 3, save=True)}
    (theme,) = themes(index, where={"topic": 1, "n": {"<": 60}})
    assert (theme.number, theme.size, theme.share) == (number_of[1], 20, 100)


@pytest.fixture
def nested(empty_index):
    """Document n is about topic n % 3, in one of two sets of its words: n % 6 tells which."""
    empty_index.add(range(120), nested_texts(120))
    return empty_index


def nested_texts(count, seed=0):
    rng = random.Random(seed)
    own = [[f"t{n % 3}w{4 * (n // 3) + word}" for word in range(4)] for n in range(6)]
    return [" ".join([*own[n % 6], f"t{n % 3}w{rng.randrange(8, 30)}"]) for n in range(count)]


def kinds(found):
    return sorted(sorted({id % 6 for id in theme.ids}) for theme in found)


def test_subthemes_share_out_their_themes(nested):
    broad, fine = themes(nested, 3), themes(nested, 3, fine=True)
    assert kinds(broad) == [[0, 3], [1, 4], [2, 5]] and kinds(fine) == [[n] for n in range(6)]
    assert [each for theme in broad for each in theme.subthemes] == fine
    assert [(each.number, each.parent) for each in fine] == [(4 + n, 1 + n // 2) for n in range(6)]
    assert len({each.name for each in fine}) == 6 and broad[0].parent is None


def test_subthemes_are_saved_renamed_merged_filtered_and_assigned(nested):
    first, second, third, *_ = themes(nested, 3, fine=True, save=True)
    rename_theme(nested, first.number, "mine")
    nested.add(range(120, 132), nested_texts(12, seed=1))
    assert passing(nested, subtheme="Mine") == set(range(first.ids[0] % 6, 132, 6))
    with pytest.raises(ValueError, match="A theme and a subtheme"):
        merge_themes(nested, [1, third.number])
    merge_themes(nested, ["mine", third.number])  # of another theme, which loses its documents
    assert [theme.size for theme in themes(nested)] == [66, 22, 44]
    assert passing(nested, subtheme=first.number) | passing(
        nested, subtheme=second.name
    ) == passing(nested, theme=1)
    assert "mine" in [each.name for each in themes(nested, fine=True, refit=True)]


@pytest.mark.parametrize("fine", [False, True])
def test_remove_erases_a_word_from_a_name_that_the_user_gave(nested, fine):
    nested.add(["secret"], ["t0w0 t0w1 t0w2 t0w3 for Zoë Quokka"])
    first, second, *_ = themes(nested, 3, fine=fine, save=True)
    rename_theme(nested, first.number, "Quokka's case")
    rename_theme(nested, second.number, "Wombats")
    with pytest.warns(UserWarning, match=f"Theme {first.number} has a new name"):
        nested.remove(["secret"])
    assert "Wombats" in [theme.name for theme in themes(nested, fine=fine)]
    folder = nested._store.database.path.parent
    nested.close()
    assert not any(b"uokka" in file.read_bytes() for file in folder.iterdir())


def test_merged_themes_keep_their_shapes_when_a_removal_moves_the_centres(index):
    def centres():
        with view(index) as now:
            return saved.centres(now.sql).vectors

    themes(index, 3, save=True)
    merge_themes(index, [1, 2])
    before = centres()
    index.remove([0])
    assert 0 < abs(centres() - before).max() < 0.05


def test_a_name_comes_from_titles_that_are_a_field(index):
    titles = ["Lost card", "Late parcel", "Broken kettle"]
    fields = [{"Title": titles[n % 3]} for n in range(120)]
    index.add(range(120), [index[n].text for n in range(120)], fields)
    assert {theme.name for theme in themes(index, 3, save=True)} == set(titles)
    index.remove([0])
    assert {theme.name for theme in themes(index)} == set(titles)
