"""Exact k-nearest neighbors in C, with vector instructions and threads.

It has the names of `reference`, bound to the C backend, and returns the same results to the bit.
"""

import reference
from reference import choose_k, plot_k, read_bitmaps, read_table, save
from reference._api.binding import BackendBound, rebind_backend

from ._backend.c_backend import CBackend
from ._backend.simd import simd_level


class _CBound(BackendBound):
    _backend = CBackend()

    def __init_subclass__(cls) -> None:
        """Let `help` show the documentation of the class in `reference`."""
        super().__init_subclass__()
        cls.__doc__ = cls.__doc__ or cls.__bases__[-1].__doc__


class KDTree(_CBound, reference.KDTree): ...


class LinearScan(_CBound, reference.LinearScan): ...


class NearestNeighbors(_CBound, reference.NearestNeighbors): ...


class KNeighborsClassifier(_CBound, reference.KNeighborsClassifier): ...


class KNeighborsRegressor(_CBound, reference.KNeighborsRegressor): ...


class KNeighborsDensity(_CBound, reference.KNeighborsDensity): ...


class MinMaxScaler(_CBound, reference.MinMaxScaler): ...


class StandardScaler(_CBound, reference.StandardScaler): ...


distance = rebind_backend(reference.distance, _CBound._backend)
pairwise_distances = rebind_backend(reference.pairwise_distances, _CBound._backend)
find_neighbors = rebind_backend(reference.find_neighbors, _CBound._backend)
top_k = rebind_backend(reference.top_k, _CBound._backend)
edit = rebind_backend(reference.edit, _CBound._backend)
condense = rebind_backend(reference.condense, _CBound._backend)
merge_neighbors = rebind_backend(reference.merge_neighbors, _CBound._backend)
load = rebind_backend(reference.load, _CBound._backend)
plot_regions = rebind_backend(reference.plot_regions, _CBound._backend)
plot_tree = rebind_backend(reference.plot_tree, _CBound._backend)

__version__ = reference.__version__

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
    "simd_level",
    "top_k",
]
