"""`plot_tree`."""

import pytest

import accel
import reference
from reference._plotting.chart import HEIGHT, WIDTH
from tests.support.generators import make_gaussian_points, make_lattice_points
from tests.support.metrics import parametrize_metrics
from tests.support.pictures import (
    find_element,
    find_elements,
    get_numbers,
    list_legend_texts,
    list_texts,
    parse_picture,
)

TEXTBOOK_POINTS = [(2, 3), (5, 4), (9, 6), (4, 7), (8, 1), (7, 2)]


def list_pixels(picture, class_name):
    return [get_numbers(circle, "cx", "cy") for circle in find_element(picture, class_name)]


def test_each_point_has_a_split_and_each_neighbor_a_ring(knn):
    picture = knn.plot_tree(TEXTBOOK_POINTS, (2, 4.5), k=2)
    pixels = list_pixels(picture, "points")
    splits = [get_numbers(line, "x1", "y1", "x2", "y2") for line in find_element(picture, "splits")]
    assert len(splits) == 6
    assert splits[0] == [pixels[5][0], HEIGHT, pixels[5][0], 0]
    assert splits[1] == [0, pixels[1][1], pixels[5][0], pixels[1][1]]
    assert list_pixels(picture, "neighbors") == pixels[:2]
    assert list_legend_texts(picture)[-2:] == ["row 0, at 1.5", "row 1, at 3.041"]


def test_textbook_search_shades_the_pruned_cell_and_numbers_its_steps(knn):
    picture = knn.plot_tree(TEXTBOOK_POINTS, (2, 4.5))
    [cell], root_x = find_element(picture, "pruned"), list_pixels(picture, "points")[5][0]
    expected = [root_x, 0, WIDTH - root_x, HEIGHT]
    assert get_numbers(cell, "x", "y", "width", "height") == pytest.approx(expected)
    _, *nodes = find_element(picture, "diagram")
    assert sorted(map(list_texts, nodes)) == [
        ["(2, 3)", "row 0, axis x", "7", "8"],
        ["(4, 7)", "row 3, axis x", "3", "4"],
        ["(5, 4)", "row 1, axis y", "2", "5", "6"],
        ["(7, 2)", "row 5, axis x", "1", "9"],
        ["(8, 1)", "row 4, axis x"],
        ["(9, 6)", "row 2, axis y", "10"],
    ]
    labels = list_texts(find_element(picture, "labels"))
    assert labels == ["4", "5", "8", "9", "10", *map(str, TEXTBOOK_POINTS)]


@pytest.mark.parametrize("seed", range(4))
def test_pruned_cells_contain_exactly_the_points_that_are_not_measured(seed):
    query, *points = make_gaussian_points(61, 2, seed)
    picture = accel.plot_tree(points, query, k=3)
    trace = accel.KDTree(points).trace_query(query, k=3)
    cells = [get_numbers(r, "x", "y", "width", "height") for r in find_element(picture, "pruned")]
    outside = {
        index
        for index, (x, y) in enumerate(list_pixels(picture, "points"))
        if not any(
            0.02 < x - left < w - 0.02 and 0.02 < y - top < h - 0.02 for left, top, w, h in cells
        )
    }
    assert outside == {step.index for step in trace if step.action == "measure"}


@pytest.mark.parametrize("make_points", [make_gaussian_points, make_lattice_points])
def test_large_tree_gives_a_small_picture_that_says_what_it_omits(make_points):
    picture = accel.plot_tree(make_points(20_000, 2), (0.4, 0.7), k=5)
    assert len(picture.svg) < 600_000
    assert max(get_numbers(parse_picture(picture), "width", "height")) < 1800
    assert "The diagram" in picture.svg


@parametrize_metrics()
def test_steps_are_drawn_only_if_the_metric_searches_these_cells(metric):
    query, *points = metric.make_valid_points(make_gaussian_points(21, 2))
    picture = accel.plot_tree(points, query, 3, **metric.options)
    assert picture.svg == reference.plot_tree(points, query, 3, **metric.options).svg
    is_minkowski = "p" in metric.options
    assert len(find_elements(picture, "diagram")) == is_minkowski
    assert ("no steps are shown" in picture.svg) != is_minkowski
