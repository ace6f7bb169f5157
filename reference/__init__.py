"""Exact k-nearest neighbors in plain Python, written to be read.

Start with `knn.py`, which is the whole method on one page. Each other algorithm has its own file
beside it. The subpackages, whose names start with an underscore, turn the algorithms into a
library. `accel` has the same names, and returns the same results.

>>> films = [(3, 104), (2, 100), (1, 81), (101, 10), (99, 5), (98, 2)]  # fights, kisses
>>> KNeighborsClassifier(3).fit(films, ["romance"] * 3 + ["action"] * 3).predict([(18, 90)])
['romance']
"""

from ._api.classifier import KNeighborsClassifier
from ._api.functions import distance, find_neighbors, pairwise_distances, top_k
from ._api.indexes import KDTree, LinearScan
from ._api.merging import merge_neighbors
from ._api.model_selection import choose_k
from ._api.neighbors import KNeighborsDensity, NearestNeighbors
from ._api.reduction import condense, edit
from ._api.regressor import KNeighborsRegressor
from ._api.scalers import MinMaxScaler, StandardScaler
from ._io.api import load, read_bitmaps, read_table, save
from ._plotting.api import plot_k, plot_regions, plot_tree

__version__ = "0.2.0.dev0"  # pyproject.toml reads it from here.

__all__ = [
    "KDTree",
    "KNeighborsClassifier",
    "KNeighborsDensity",
    "KNeighborsRegressor",
    "LinearScan",
    "MinMaxScaler",
    "NearestNeighbors",
    "StandardScaler",
    "choose_k",
    "condense",
    "distance",
    "edit",
    "find_neighbors",
    "load",
    "merge_neighbors",
    "pairwise_distances",
    "plot_k",
    "plot_regions",
    "plot_tree",
    "read_bitmaps",
    "read_table",
    "save",
    "top_k",
]
