"""Regions, score against k, and what all pictures share."""

import math
import re
from xml.etree import ElementTree

import pandas as pd
import pytest

import accel
import reference
from reference._plotting.chart import HEIGHT, WIDTH
from tests.support.pictures import (
    find_element,
    get_numbers,
    get_vertices,
    list_legend_texts,
    list_texts,
    parse_picture,
)

X = [[1, 1], [2, 9], [8, 2], [9, 8]]
Y = ["left", "left", "right", "right"]
LIMITS = [(0, 10), (0, 10)]


def test_each_region_lies_under_its_points_in_their_color(knn):
    picture = knn.plot_regions(knn.KNeighborsClassifier(1), X, Y, limits=LIMITS, steps=21)
    regions, points = find_element(picture, "regions"), find_element(picture, "points")
    assert picture.svg.index('"regions"') < picture.svg.index('"points"')
    assert get_numbers(points[1], "cx", "cy") == [0.2 * WIDTH, pytest.approx(0.1 * HEIGHT)]
    for (x, y), point in zip(X, points):
        x, y = x / 10 * WIDTH, (1 - y / 10) * HEIGHT
        region_colors = [
            region.get("fill")
            for region in regions
            for box in re.findall(r"M(\S+) (\S+?)H(\S+?)V(\S+?)H\S+?z", region.get("d"))
            if float(box[0]) < x < float(box[2]) and float(box[3]) < y < float(box[1])
        ]
        assert region_colors == [point.get("fill")]
    assert list_legend_texts(picture) == ["left", "right"]
    assert points[0].get("fill") != points[2].get("fill") and points[0].tag != points[2].tag


def test_both_packages_draw_the_same_and_leave_the_estimator_unfitted():
    documents = set()
    for knn in (reference, accel):
        model = knn.KNeighborsRegressor(2, weights="distance")
        documents.add(knn.plot_regions(model, X, [0, 1, 2, 7], steps=15).svg)
        assert not hasattr(model, "n_features_in_")
    [svg] = documents
    assert ">0 to 1<" in svg and ">6 to 7<" in svg


def test_columns_are_chosen_by_name_or_index(knn):
    frame = pd.DataFrame({"a": [0, 1], "b": [500, 600], "c": [3, 4]})
    by_name = knn.plot_tree(frame, columns=("c", "b"))
    assert by_name.svg == knn.plot_tree(frame.values, columns=(2, 1), names=list("abc")).svg
    assert "query (3.5, 550)" in list_texts(parse_picture(by_name))


def test_best_k_is_marked_on_the_highest_point(knn):
    picture = knn.plot_k({1: 0.5, 2: 0.75, 3: 0.75, 4: 0.25}, score_name="accuracy")
    y_pixels = [float(element.get("cy")) for element in find_element(picture, "points")]
    assert y_pixels[1] == y_pixels[2] < y_pixels[0] < y_pixels[3]
    assert list_legend_texts(picture) == ["accuracy", "best: k = 2, 0.75"]
    choice = knn.choose_k(knn.KNeighborsClassifier(), X, Y)
    assert knn.plot_k(choice).svg == knn.plot_k(choice.scores).svg


def test_labels_and_names_stay_text(knn):
    labels = ["<script>x</script>", 'a&b"', "bell\a\ud800", "]]>"]
    picture = knn.plot_regions(
        knn.KNeighborsClassifier(1), X, labels, names=["<a", "&"], query=X[0], steps=3
    )
    assert {*labels[:2], r"bell\x07\ud800", "]]>", "<a", "&"} <= set(
        list_texts(parse_picture(picture))
    )
    assert parse_picture(picture).find(".//{*}script") is None


@pytest.mark.parametrize(
    "values",
    [[0, 0], [7, 7], [-1e299, 1e299], [1e-310, 2e-310], [1.7e9, 1.7e9 + 0.01], [1, 1 + 2e-16]],
)
def test_any_range_gets_finite_coordinates_and_distinct_ticks(knn, values):
    points = [[value, row] for row, value in enumerate(values)]
    for picture in (
        knn.plot_tree(points),
        knn.plot_regions(knn.KNeighborsRegressor(1), points, values, steps=3),
        knn.plot_regions(
            knn.KNeighborsClassifier(1), points, [0, 1], query=[values[0], 0.4], steps=3
        ),
    ):
        assert not re.search(r"\b(nan|inf)\b", picture.svg)
        x_axis = parse_picture(picture).find(".//{*}g[@text-anchor='middle']")
        texts = x_axis.iterfind(f"{{*}}text[@y='{HEIGHT + 20}']")
        ticks = [float(element.text) for element in texts]
        assert ticks and ticks == sorted(set(ticks))


def test_56_classes_have_distinct_areas_and_markers():
    points = [[n, n % 7] for n in range(56)]
    picture = accel.plot_regions(accel.KNeighborsClassifier(1), points, range(56), steps=3)
    entries = find_element(picture, "legend")
    assert len({b"".join(map(ElementTree.tostring, entry[:-2])) for entry in entries}) == 56
    assert len({ElementTree.tostring(entry[-2]) for entry in entries}) == 56


def test_class_that_names_a_shape_or_a_color_has_it(knn):
    labels = ["square", "red triangles", "circle", "other"]
    picture = knn.plot_regions(knn.KNeighborsClassifier(1), X, labels, steps=3)
    square, triangle, circle, other = find_element(picture, "points")
    (right, bottom), _, (left, top), _ = get_vertices(square)
    assert right - left == pytest.approx(bottom - top, abs=0.2) and right - left > 5
    assert (len(get_vertices(triangle)), triangle.get("fill")) == (3, "#d55e00")
    assert circle.tag.endswith("circle") and not other.tag.endswith("circle")


def test_cosine_regions_can_include_the_origin(knn):
    estimator = knn.KNeighborsClassifier(1, metric="cosine")
    for limits in (LIMITS, [(-10, 10), (-10, 10)]):
        picture = knn.plot_regions(estimator, X, Y, limits=limits, steps=5)
        assert len(find_element(picture, "regions")) == 2


def test_sample_of_many_points_includes_every_class():
    points = [[math.sin(n), n] for n in range(9000)]
    y = ["common"] * 8999 + ["rare"]
    picture = accel.plot_regions(accel.KNeighborsClassifier(), points, y, steps=3)
    assert len({element.get("fill") for element in find_element(picture, "points")}) == 2
    assert "3,001 of the 9,000 points are drawn" in picture.svg


def test_picture_has_a_notebook_representation_and_saves(knn, tmp_path):
    picture = knn.plot_tree(X, y=["é", "é", "狗", "狗"])
    picture.save(tmp_path / "a.svg")
    assert (tmp_path / "a.svg").read_bytes().decode() == picture._repr_svg_() == picture.svg
    assert parse_picture(picture).tag == "{http://www.w3.org/2000/svg}svg"


@pytest.mark.parametrize(
    ("plot", "message"),
    [
        (lambda knn: knn.plot_tree(X, columns=(0, 2)), "two different columns"),
        (lambda knn: knn.plot_tree([[1], [2]]), "two different columns"),
        (lambda knn: knn.plot_tree(X, names=["x"]), "names has 1 names"),
        (lambda knn: knn.plot_tree(X, (1, 2, 3)), "query must have"),
        (lambda knn: knn.plot_tree(X, k=5), "k is 5"),
        (lambda knn: knn.plot_tree([[0, 0]] * 57, y=range(57)), "up to 56 classes"),
        (lambda knn: knn.plot_regions(knn.NearestNeighbors(), X, Y), "estimator must be"),
        (lambda knn: knn.plot_regions(knn.KNeighborsClassifier(1), X, Y, steps=10**6), "steps"),
        (lambda knn: knn.plot_regions(knn.KNeighborsClassifier(1), X, Y, limits=X), "limits"),
        (lambda knn: knn.plot_regions(knn.KNeighborsClassifier(1), X, Y, ks=[2]), "needs a query"),
        (lambda knn: knn.plot_regions(knn.KNeighborsClassifier(1), X, Y, ks=[9]), "ks is 9"),
        (lambda knn: knn.plot_regions(knn.KNeighborsClassifier(1), X, Y, query=[1]), "query must"),
        (lambda knn: knn.plot_k({}), "at least one k"),
    ],
)
def test_error_names_the_invalid_argument(knn, plot, message):
    with pytest.raises((ValueError, TypeError), match=message):
        plot(knn)
