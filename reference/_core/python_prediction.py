"""The Python backend's votes and means: a search result, read one query at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, islice, pairwise, repeat
from typing import NamedTuple

from .. import regression, tie_averaging, voting, weighting
from .backend import WeightedNeighbors
from .matrix import Matrix

WEIGHT_FUNCTIONS: dict[str, Callable[[Sequence[float]], list[float]]] = {
    "uniform": weighting.compute_uniform_weights,
    "distance": weighting.compute_inverse_distance_weights,
    "custom": weighting.rescale_weights,
}


class Neighborhood(NamedTuple):
    """One query's neighbors, nearest first."""

    distances: Sequence[float]
    indices: Sequence[int]
    counts: list[int]  # the number of points that each neighbor stands for
    weights: list[float]  # by rank

    def iterate_tiers(self, ks: Sequence[int]) -> Iterator[list[tie_averaging.Tier]]:
        ranks = list(accumulate(self.counts, initial=0))
        return tie_averaging.iterate_tiers(self.distances, ranks, self.weights, ks)


def iterate_neighborhoods(neighbors: WeightedNeighbors) -> Iterator[Neighborhood]:
    all_distances, all_indices, offsets = neighbors.result
    size, k = len(all_indices.data), neighbors.ks[-1]
    bounds = offsets.data if offsets else range(0, size + 1, all_indices.column_count)
    for query, (begin, end) in enumerate(pairwise(bounds)):
        distances, indices = all_distances.data[begin:end], all_indices.data[begin:end]
        rows = [(distance, index, 1) for distance, index in zip(distances, indices)]
        if neighbors.counts:
            own_group = neighbors.own_groups.data[query] if neighbors.own_groups else -1
            rows = [(d, i, neighbors.counts.data[i] - (i == own_group)) for d, i, _ in rows]
        columns = [list(column) for column in zip(*(row for row in rows if row[2]))]
        values = list(islice(chain.from_iterable(map(repeat, columns[0], columns[2])), k))
        if neighbors.custom_weights:
            [values] = neighbors.custom_weights.slice_rows(query, query + 1).to_float_rows()
        weights = WEIGHT_FUNCTIONS[neighbors.weighting](values)
        yield Neighborhood(columns[0], columns[1], columns[2], weights)


def iterate_probabilities(
    neighbors: WeightedNeighbors, class_weights: Matrix
) -> Iterator[list[voting.Votes]]:
    """For each query, its class probabilities at each k."""
    fractions, ks = class_weights.to_rows(), neighbors.ks
    for row in iterate_neighborhoods(neighbors):
        row_classes = [neighbors.values.data[index] for index in row.indices]
        if neighbors.average_ties:
            votes = tie_averaging.accumulate_votes(row.iterate_tiers(ks), row_classes, row.counts)
        else:
            votes = voting.accumulate_votes(row_classes, row.weights, ks)
        yield [voting.compute_probabilities(votes_at_k, fractions) for votes_at_k in votes]


def iterate_means(neighbors: WeightedNeighbors) -> Iterator[Iterator[float]]:
    """For each query and then each target column, its mean at each k."""
    targets, own_groups, own_sums = neighbors.values, neighbors.own_groups, neighbors.own_sums
    column_count = targets.column_count
    for query, row in enumerate(iterate_neighborhoods(neighbors)):
        for column in range(column_count):
            values = [targets.data[index * column_count + column] for index in row.indices]
            if own_groups and own_sums and own_groups.data[query] in row.indices:
                own_position = row.indices.index(own_groups.data[query])
                values[own_position] = own_sums.data[query * column_count + column]
            if neighbors.average_ties:
                yield tie_averaging.accumulate_means(row.iterate_tiers(neighbors.ks), values)
            else:
                yield regression.accumulate_means(values, row.weights, neighbors.ks)
