"""`KDTree.trace_query` and `KDTree.format_tree`."""

import math
import pickle
import re

import numpy as np
import pytest

from reference import kd_tree
from reference.kd_tree_refinements import choose_axis_by_variance
from tests.support.generators import make_gaussian_points, make_lattice_points
from tests.support.metrics import parametrize_metrics

TEXTBOOK_POINTS = [(2, 3), (5, 4), (9, 6), (4, 7), (8, 1), (7, 2)]


def test_textbook_search_has_the_steps_worked_by_hand(knn):
    trace = knn.KDTree(TEXTBOOK_POINTS).trace_query((2, 4.5))
    first, second = math.sqrt(10.25), math.sqrt(9.25)
    assert [(step.action, step.index, step.distance, step.radius) for step in trace] == [
        ("descend", 5, -5, math.inf),
        ("descend", 1, 0.5, math.inf),
        ("descend", 3, -2, math.inf),
        ("measure", 3, first, first),
        ("measure", 1, second, second),
        ("backtrack", 1, 0.5, second),
        ("descend", 0, 0, second),
        ("measure", 0, 1.5, 1.5),
        ("measure", 5, math.sqrt(31.25), 1.5),
        ("prune", 2, 5, 1.5),
    ]
    assert (len(trace), trace[-1].point, trace[:2]) == (10, (9, 6), trace.steps[:2])
    assert (trace.distances, trace.indices) == ([1.5], [0])
    assert "to plane x = 7: 5 > 1.5" in str(trace)


@parametrize_metrics()
@pytest.mark.parametrize("make_points", [make_gaussian_points, make_lattice_points])
def test_trace_finds_what_query_finds(knn, metric, make_points):
    points = metric.make_valid_points(make_points(70, 2, seed=1))
    tree = knn.KDTree(points[:60], **metric.options)
    for query, k in zip(points[55:], [1, 2, 7, 20, 60] * 3):
        trace = tree.trace_query(query, k)
        assert (trace.distances, trace.indices) == tree.query(query, k)
        measured = [(step.distance, step.index) for step in trace if step.action == "measure"]
        assert sorted(measured)[:k] == list(zip(trace.distances, trace.indices))
        pruned = [step for step in trace if step.action == "prune"]
        assert len(measured) + sum(step.point_count for step in pruned) == 60
        assert all(step.distance > step.radius for step in pruned)


@pytest.mark.parametrize(
    ("split", "choose_axis"),
    [("cycle", kd_tree.choose_axis_by_depth), ("variance", choose_axis_by_variance)],
)
def test_trace_searches_the_tree_that_build_tree_builds(knn, split, choose_axis):
    points = [[x, 5 * y, z] for x, y, z in make_lattice_points(90, 3)]
    expected = []
    kd_tree.find_nearest(
        kd_tree.build_tree(points, choose_axis),
        points[0],
        4,
        record_step=lambda action, node, *_: expected.append((action, node.row, node.axis)),
    )
    trace = knn.KDTree(points, split=split).trace_query(points[0], 4)
    assert [(step.index, step.axis) for step in trace if step.action == "measure"] == [
        (index, axis) for action, index, axis in expected if action == "measure"
    ]


def test_leaf_size_changes_neither_output_and_both_say_so(knn):
    plain, bucketed = knn.KDTree(TEXTBOOK_POINTS), knn.KDTree(TEXTBOOK_POINTS, leaf_size=4)
    note = "\nThis tree has one point per node, whatever leaf_size is."
    assert str(bucketed.trace_query((2, 4.5))) == str(plain.trace_query((2, 4.5))) + note
    assert bucketed.format_tree() == plain.format_tree() + note


def test_format_tree_counts_the_points_below_max_depth(knn):
    assert knn.KDTree(TEXTBOOK_POINTS).format_tree(max_depth=1).splitlines() == [
        "root: (7, 2), index 5, axis x",
        "  left: (5, 4), index 1, axis y, 2 more below",
        "  right: (9, 6), index 2, axis y, 1 more below",
        "3 points are below max_depth=1.",
    ]


def test_text_is_short_for_thousands_of_ties_in_many_dimensions(knn):
    tree = knn.KDTree([[1.0] * 50] * 3000)
    trace = tree.trace_query([0.0] * 50, k=2000)
    for text in (str(trace), repr(trace), tree.format_tree()):
        assert len(text.splitlines()) < 50 and max(map(len, text.splitlines())) < 160
    assert f"{len(trace) - 40:,} steps omitted" in str(trace) and "and 1,995 more" in str(trace)
    assert "2,969 points are below" in tree.format_tree()
    assert len(tree.format_tree(max_depth=99).splitlines()) == 3000


def test_printed_comparison_has_enough_digits_to_be_true(knn):
    text = str(knn.KDTree([[-1], [1.000001], [5]]).trace_query([0]))
    assert "1.000001 > 1, so skip" in text


def test_array_and_single_row_table_give_the_same_trace(knn):
    expected = knn.KDTree(TEXTBOOK_POINTS).trace_query((2, 4))
    tree = knn.KDTree(np.array(TEXTBOOK_POINTS))
    assert tree.trace_query(np.array([2, 4])) == tree.trace_query([[2, 4]]) == expected


def test_cached_trees_are_not_pickled(knn):
    tree = knn.KDTree(TEXTBOOK_POINTS)
    expected = pickle.dumps(tree)
    trace = tree.trace_query((2, 4.5))
    assert tree.root is tree.root
    assert pickle.dumps(tree) == expected
    assert pickle.loads(expected).trace_query((2, 4.5)) == pickle.loads(pickle.dumps(trace))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([(1, 2, 3)], "query has 3 columns"),
        ([(1, math.nan)], "NaN"),
        ([(1, "a")], "query"),
        ([[(1, 2), (3, 4)]], "one point, not 2 rows"),
        ([[]], "one point"),
        ([(1, 2), 7], "k is 7"),
        ([(1, 2), 0], "k must"),
    ],
)
def test_invalid_query_is_rejected(knn, arguments, message):
    with pytest.raises((ValueError, TypeError), match=re.escape(message)):
        knn.KDTree(TEXTBOOK_POINTS).trace_query(*arguments)


@pytest.mark.parametrize("max_depth", [-1, 1.5, "2"])
def test_invalid_max_depth_is_rejected(knn, max_depth):
    with pytest.raises((ValueError, TypeError), match="max_depth"):
        knn.KDTree(TEXTBOOK_POINTS).format_tree(max_depth)
