"""Everyday questions about documents: duplicates, themes, outliers, a map, a model's worth."""

from docrnn.analysis.clustering import Theme, themes
from docrnn.analysis.copies import duplicates
from docrnn.analysis.evaluation import Score, evaluate
from docrnn.analysis.isolation import Outlier, outliers
from docrnn.analysis.maps import save_map

__all__ = ["Outlier", "Score", "Theme", "duplicates", "evaluate", "outliers", "save_map", "themes"]
