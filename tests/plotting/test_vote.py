"""`plot_regions` with a query, and with a pipeline."""

import math

import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import accel
import reference
from reference._plotting.chart import HEIGHT, WIDTH
from tests.support.generators import make_gaussian_points, make_noisy_labels
from tests.support.metrics import parametrize_metrics
from tests.support.pictures import (
    find_element,
    find_elements,
    get_numbers,
    get_vertices,
    list_legend_texts,
    list_texts,
)

X = [(1, 0), (0, -1.2), (-1.5, 0), (0, 2), (2, 1)]
Y = ["triangle"] * 2 + ["square"] * 3
LIMITS = [(-4, 4), (-3, 3)]  # 70 pixels per unit, with the origin at the center


def plot_vote(knn, k=3, points=X, y=Y, estimator_options=(), **options):
    estimator = knn.KNeighborsClassifier(k, **dict(estimator_options))
    return knn.plot_regions(estimator, points, y, **{"query": (0, 0), "steps": 3, **options})


def list_ball_points(ball):
    return [((x - WIDTH / 2) / 70, (HEIGHT / 2 - y) / 70) for x, y in get_vertices(ball)]


def test_each_k_has_its_radius_and_vote_counts(knn):
    picture = plot_vote(knn, ks=[5], limits=LIMITS)
    assert list_legend_texts(picture)[2:12] == [
        "query (0, 0)",
        "k = 3: radius 1.5",
        "k = 5: radius 2.236",
        "k = 3 predicts triangle",
        "2 votes for triangle (66.7%)",
        "1 vote for square (33.3%)",
        "k = 5 predicts square",
        "3 votes for square (60%)",
        "2 votes for triangle (40%)",
        "Neighbors",
    ]
    for ball, radius in zip(find_elements(picture, "ball"), (1.5, math.sqrt(5)), strict=True):
        assert all(abs(math.hypot(*point) - radius) < 0.01 for point in list_ball_points(ball))
    rings = [get_numbers(ring, "cx", "cy") for ring in find_element(picture, "neighbors")]
    assert sorted(rings) == sorted([280 + 70 * x, 210 - 70 * y] for x, y in X)
    assert list_texts(find_element(picture, "labels")) == list("12345")


@pytest.mark.parametrize(
    ("options", "compute_norm", "radius"),
    [
        ({"p": 1}, lambda x, y: abs(x) + abs(y), 1.5),
        ({"metric": "chebyshev"}, lambda x, y: max(abs(x), abs(y)), 1.5),
        ({"scale": "minmax"}, lambda x, y: math.hypot(x / 3.5, y / 3.2), 1.5 / 3.5),
    ],
)
def test_ball_has_the_shape_of_the_metric(knn, options, compute_norm, radius):
    ball = find_element(plot_vote(knn, estimator_options=options, limits=LIMITS), "ball")
    norms = [compute_norm(*point) for point in list_ball_points(ball)]
    assert len(norms) > 100 and norms == pytest.approx([radius] * len(norms), rel=0.005)


@pytest.mark.parametrize("query", [(0, 0), (2, 2), (300, -40)])
def test_frame_contains_the_whole_ball(query):
    ball = find_elements(plot_vote(accel, query=query), "ball")[0]
    assert all(0 < x < WIDTH and 0 < y < HEIGHT for x, y in get_vertices(ball))


def test_ball_across_the_date_line_is_not_drawn_as_one_polygon():
    points = [(0, 3.1), (0, -3.0), (1, 0)]
    options = {"metric": "haversine"}
    picture = plot_vote(accel, 2, points, list("aab"), options, query=(0.1, 2.4))
    assert not find_elements(picture, "ball") and "(not drawn)" in picture.svg


def test_shares_include_distance_and_class_weights(knn):
    options = {"weights": "distance", "class_weight": {"square": 3, "triangle": 1}}
    texts = list_legend_texts(plot_vote(knn, estimator_options=options))
    # The weights are 1 / 1, 1 / 1.2 and 3 / 1.5, which are 6, 5 and 12 parts of 23.
    assert texts[4:7] == [
        "k = 3 predicts square",
        "1 vote for square (52.2%)",
        "2 votes for triangle (47.8%)",
    ]
    assert texts[-1] == "3: row 2, at 1.5, weight 0.522"


def test_regression_lists_the_values_that_it_averages(knn):
    picture = knn.plot_regions(
        knn.KNeighborsRegressor(2), X, [1, 4, 9, 9, 9], query=(0, 0), steps=3
    )
    assert list_legend_texts(picture)[-4:] == [
        "k = 2 predicts 2.5",
        "Neighbors",
        "1: row 0, at 1, value 1",
        "2: row 1, at 1.2, value 4",
    ]


def test_thousands_of_tied_neighbors_are_counted_and_share_a_label():
    picture = plot_vote(accel, 3, [(1, 0)] * 3000 + [(0, 1)] * 1000, ["a"] * 3000 + ["b"] * 1000)
    texts = list_legend_texts(picture)
    assert {"3,000 votes for a (75%)", "1,000 votes for b (25%)", "and 3,990 more"} <= set(texts)
    assert len(find_element(picture, "neighbors")) == len(find_element(picture, "labels")) == 2


def test_small_neighborhood_is_magnified_with_labels_that_do_not_overlap():
    points = make_gaussian_points(20_000, 2)
    picture = plot_vote(accel, 12, points, make_noisy_labels(points))
    overview, magnified = ([x for x, _ in get_vertices(b)] for b in find_elements(picture, "ball"))
    assert max(overview) - min(overview) < 20 and max(magnified) - min(magnified) > 300
    labels = find_element(picture, "labels")
    centers = [tuple(map(float, label.get("transform")[10:-1].split())) for label in labels]
    assert len(centers) == 12
    assert min(math.dist(a, b) for i, a in enumerate(centers) for b in centers[:i]) >= 16


@parametrize_metrics()
def test_both_packages_draw_the_same_vote_for_every_metric(metric):
    query, *points = metric.make_valid_points(make_gaussian_points(21, 2))
    y = make_noisy_labels(points)
    expected, actual = (
        plot_vote(knn, 3, points, y, metric.options, query=query) for knn in (reference, accel)
    )
    assert actual.svg == expected.svg
    model = accel.KNeighborsClassifier(3, **metric.options).fit(points, y)
    assert f">k = 3 predicts {model.predict([query])[0]}" in actual.svg


def test_pipeline_is_drawn_in_the_original_units_and_left_unfitted(knn):
    pipeline = make_pipeline(MinMaxScaler(), knn.KNeighborsClassifier(3))
    picture = knn.plot_regions(pipeline, X, Y, query=(0, 0), limits=LIMITS, steps=15)
    expected = plot_vote(knn, estimator_options={"scale": "minmax"}, limits=LIMITS, steps=15)
    assert "after minmax scaling" in expected.svg and "after the pipeline" in picture.svg
    assert picture.svg.split("Distances are")[0] == expected.svg.split("Distances are")[0]
    assert not any(hasattr(step, "n_features_in_") for step in pipeline)


def test_pipeline_can_have_one_step_or_select_columns_by_name(knn):
    classifier = knn.KNeighborsClassifier(3)
    picture = knn.plot_regions(make_pipeline(classifier), X, Y, query=(0, 0), steps=3)
    assert picture.svg == plot_vote(knn).svg
    selector = make_column_transformer((StandardScaler(with_std=False), ["b"]))
    frame = pd.DataFrame(X, columns=["a", "b"])
    picture = knn.plot_regions(make_pipeline(selector, classifier), frame, Y, query=(9, 2), steps=3)
    assert "1: row 3, at 0" in picture.svg
