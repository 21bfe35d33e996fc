import io
import sys
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from matplotlib.figure import Figure

from docrnn import plot

TOPICS = np.arange(120) % 3


@pytest.fixture
def ax():
    return Figure().add_subplot()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("method", ["pca", "tsne"])
def test_each_topic_is_a_cluster_of_its_own_colour(trained_model, ax, method):
    assert plot(trained_model, TOPICS, method=method, ax=ax) is ax
    groups = [np.asarray(dots.get_offsets()) for dots in ax.collections]
    centres = np.array([group.mean(axis=0) for group in groups])
    for topic, group in enumerate(groups):
        nearest = np.linalg.norm(group[:, None] - centres, axis=2).argmin(axis=1)
        assert nearest.tolist() == [topic] * 40
    assert legend(ax) == ["0", "1", "2"]
    assert len({tuple(dots.get_facecolor()[0]) for dots in ax.collections}) == 3


def test_a_sample_is_drawn_on_a_new_figure(trained_model):
    matplotlib.use("agg")
    import matplotlib.pyplot as plt

    ax = plot(trained_model, max_points=50)
    plt.close(ax.figure)
    assert len(ax.collections[0].get_offsets()) == 50
    assert "50 of 120" in ax.get_title()


def test_labels_by_tag_stay_text(trained_model, ax):
    plot(trained_model, {0: r"$\nonsense{$", 1: "_hidden", 2: "two\nlines", 3: np.nan}, ax=ax)
    ax.figure.savefig(io.BytesIO(), format="png")
    assert legend(ax) == [r"$\nonsense{$", "_hidden", "two lines", "(other)"]
    assert len(ax.collections[-1].get_offsets()) == 117


@pytest.mark.parametrize("tags", [range(6), list("abcdef")])
def test_a_series_is_matched_by_its_index(tags):
    dv = KeyedVectors(6)
    dv.add_vectors(list(tags), np.diag(np.ones(6)) + np.tri(6))
    labels = pd.Series(["z", "x", None, "z", "y", "x"], index=tags, dtype="string")

    def groups(labels):
        ax = plot(SimpleNamespace(dv=dv), labels, ax=Figure().add_subplot())
        return [dots.get_offsets().tolist() for dots in ax.collections]

    expected = groups(["z", "x", None, "z", "y", "x"])
    assert groups(labels.sort_values()) == groups(labels.dropna()) == expected
    assert groups(labels.set_axis(range(3, 15, 2))) == expected  # a filtered frame's row numbers


def test_many_names_share_a_grey_and_many_numbers_get_a_scale(trained_model, ax):
    assert len(legend(plot(trained_model, [f"n{i}" for i in range(120)], ax=ax))) == 21
    scaled = plot(trained_model, np.linspace(0, 1, 120), ax=Figure().add_subplot())
    assert scaled.get_legend() is None and scaled.collections[0].colorbar is not None


@pytest.mark.parametrize("method", ["pca", "tsne"])
@pytest.mark.parametrize("vectors", [np.ones((1, 4)), np.zeros((6, 4)), np.arange(-2, 4)[:, None]])
def test_degenerate_vectors_still_get_a_place(ax, method, vectors):
    dv = KeyedVectors(vectors.shape[1])
    dv.add_vectors([f"d{i}" for i in range(len(vectors))], vectors)
    points = plot(SimpleNamespace(dv=dv), method=method, ax=ax).collections[0].get_offsets()
    assert points.shape == (len(vectors), 2) and np.isfinite(points).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": [1, 2]}, "Expected 120 labels"),
        ({"labels": {"0": "a"}}, "No key of `labels` is a tag"),
        ({"method": "umap"}, "'pca' or 'tsne'"),
        ({"max_points": 0}, "at least 1"),
    ],
)
def test_bad_arguments_draw_nothing(trained_model, ax, options, message):
    with pytest.raises(ValueError, match=message):
        plot(trained_model, ax=ax, **options)
    assert not ax.collections


def test_a_missing_matplotlib_names_the_extra(trained_model, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[plot\]"'):
        plot(trained_model)
