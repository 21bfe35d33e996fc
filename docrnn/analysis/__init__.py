"""Everyday questions: duplicates, themes, trends, outliers, a map, a model's worth."""

from docrnn.analysis.clustering import Theme, merge_themes, rename_theme, themes
from docrnn.analysis.copies import duplicates
from docrnn.analysis.evaluation import Score, evaluate
from docrnn.analysis.isolation import Outlier, outliers
from docrnn.analysis.maps import save_map
from docrnn.analysis.trending import Trend, trends

__all__ = [
    "Outlier",
    "Score",
    "Theme",
    "Trend",
    "duplicates",
    "evaluate",
    "merge_themes",
    "outliers",
    "rename_theme",
    "save_map",
    "themes",
    "trends",
]
