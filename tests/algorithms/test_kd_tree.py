"""The KD-tree's structure, balance and search cost."""

import math
import statistics

import pytest

from reference import kd_tree
from reference.distances import compute_euclidean_distance
from reference.kd_tree_refinements import RefinedTree, choose_axis_by_variance
from tests.support.generators import make_column, make_gaussian_points, make_lattice_points
from tests.support.oracle import rank_points

TEXTBOOK_POINTS = [(2, 3), (5, 4), (9, 6), (4, 7), (8, 1), (7, 2)]

SKEWED_POINT_SETS = {
    "sorted": [[i, i % 7] for i in range(1000)],
    "reversed": [[-i, i % 7] for i in range(1000)],
    "collinear": [[i / 2, i] for i in range(1000)],
    "geometric": make_column(2.0**-i for i in range(1000)),
    "outlier": [*make_gaussian_points(999, 2), [1e250, -1e250]],
    "duplicates": [[1, 2]] * 1000,
}


def list_subtree_indices(node):
    if node is None:
        return []
    return [
        node.row,
        *node.bucket,
        *list_subtree_indices(node.left),
        *list_subtree_indices(node.right),
    ]


def traverse_preorder(node, depth=0):
    if node is not None:
        yield node, depth
        yield from traverse_preorder(node.left, depth + 1)
        yield from traverse_preorder(node.right, depth + 1)


class CountingDistance:
    """Euclidean distance that counts its calls."""

    call_count = 0

    def __call__(self, a, b):
        self.call_count += 1
        return compute_euclidean_distance(a, b)


def test_six_point_example_builds_the_textbook_tree(knn):
    preorder = [
        (tuple(node.point), node.axis)
        for node, _ in traverse_preorder(knn.KDTree(TEXTBOOK_POINTS).root)
    ]
    assert preorder == [
        ((7, 2), 0),
        ((5, 4), 1),
        ((2, 3), 0),
        ((4, 7), 0),
        ((9, 6), 1),
        ((8, 1), 0),
    ]


@pytest.mark.parametrize("split", ["cycle", "variance"])
def test_each_node_holds_the_median_along_its_axis(knn, split):
    points = [[x, 3 * y, z] for x, y, z in make_gaussian_points(100, 3)]
    root = knn.KDTree(points, split=split).root
    assert sorted(node.row for node, _ in traverse_preorder(root)) == list(range(100))
    for node, depth in traverse_preorder(root):
        left_values, right_values = (
            [points[i][node.axis] for i in list_subtree_indices(child)]
            for child in (node.left, node.right)
        )
        assert node.point == points[node.row]
        assert (
            max(left_values, default=-math.inf)
            < node.point[node.axis]
            < min(right_values, default=math.inf)
        )
        assert len(left_values) - len(right_values) in (0, 1)
        variances = [
            statistics.pvariance(column)
            for column in zip(*(points[i] for i in list_subtree_indices(node)))
        ]
        assert node.axis == (depth % 3 if split == "cycle" else variances.index(max(variances)))


def test_leaf_holds_at_most_leaf_size_points(knn):
    root = knn.KDTree(make_lattice_points(100, 2), leaf_size=12).root
    assert sorted(list_subtree_indices(root)) == list(range(100))
    assert max(1 + len(node.bucket) for node, _ in traverse_preorder(root)) == 12


@pytest.mark.parametrize("points", SKEWED_POINT_SETS.values(), ids=SKEWED_POINT_SETS)
def test_tree_is_balanced_on_skewed_points(points):
    assert max(depth for _, depth in traverse_preorder(kd_tree.build_tree(points))) == 9


@pytest.mark.parametrize("points", SKEWED_POINT_SETS.values(), ids=SKEWED_POINT_SETS)
def test_search_is_exact_on_skewed_points(build_index, points):
    index = build_index(points)
    for query in (points[0], points[500], points[-1]):
        expected = rank_points(points, query, math.dist)[:3]
        distances, indices = index.query(query, 3)
        assert indices == [i for _, i in expected]
        assert distances == pytest.approx([d for d, _ in expected], rel=1e-15, abs=0)


def test_search_in_2d_computes_few_distances():
    points = make_gaussian_points(4096, 2)
    plain_distance, refined_distance = CountingDistance(), CountingDistance()
    root, tree = kd_tree.build_tree(points), RefinedTree(points, refined_distance)
    for query in make_gaussian_points(50, 2, seed=1):
        assert kd_tree.find_nearest(root, query, 1, plain_distance) == tree.find_nearest(query, 1)
    assert plain_distance.call_count < 50 * 40
    assert refined_distance.call_count < 50 * 40


@pytest.mark.parametrize("make_points", [make_gaussian_points, make_lattice_points])
@pytest.mark.parametrize("k", [1, 4, 60])
def test_plain_search_equals_the_definition(make_points, k):
    points = make_points(60, 3)
    root = kd_tree.build_tree(points)
    for query in make_points(20, 3, seed=1):
        assert kd_tree.find_nearest(root, query, k) == rank_points(points, query)[:k]


def test_plain_search_measures_while_backtracking():
    measured_points = []

    def record_distance(query, point):
        measured_points.append(point)
        return math.dist(query, point)

    kd_tree.find_nearest(kd_tree.build_tree(TEXTBOOK_POINTS), (2, 4.5), 1, record_distance)
    assert measured_points == [(4, 7), (5, 4), (2, 3), (7, 2)]


@pytest.mark.parametrize("choose_axis", [kd_tree.choose_axis_by_depth, choose_axis_by_variance])
@pytest.mark.parametrize("query", [[0, 0, 0], [0, 1, 1], [5, 0.5, 0.5], [-3, 9, 4]])
def test_search_among_duplicates_computes_few_distances(choose_axis, query):
    distance, points = CountingDistance(), [[0, 0, 0], [0, 1, 1]] * 1024
    tree = RefinedTree(points, distance, choose_axis=choose_axis)
    assert tree.find_nearest(query, 3) == rank_points(points, query)[:3]
    assert distance.call_count < 100
