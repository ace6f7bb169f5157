"""The worked examples that need no path. Each yields its text as it computes the results."""

import math
import random
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType

from .._api.classifier import KNeighborsClassifier
from .._plotting.svg import Picture
from ..distances import Point
from ..scores import compute_accuracy

# Paragraphs, and a function that renders the picture if it is requested.
type DemoOutput = Iterator[str | Callable[[], Picture]]

DATA_DIRECTORY = Path(__file__).with_name("data")


def run_films(knn: ModuleType) -> DemoOutput:
    """The smallest classification."""
    X = [(3, 104), (2, 100), (1, 81), (101, 10), (99, 5), (98, 2)]
    y = ["romance"] * 3 + ["action"] * 3
    yield (
        "Six films are described by their fights and kisses. A new one has 18 fights and 90 "
        "kisses. Its three nearest films vote on its genre."
    )
    yield from _run_vote(knn, X, y, (18, 90), ["fights", "kisses"])


def run_seven_points(knn: ModuleType) -> DemoOutput:
    """The majority outvotes the nearest point."""
    X = [(6.27, 5.5), (1.24, -2.86), (-6.88, -5.4), (-2.96, -0.5)]
    X += [(17.05, -12.79), (7.75, -22.68), (10.8, -5.03)]
    yield (
        "Seven points in three classes, and the query (-1, -5). With k = 3, the very nearest "
        "point can be outvoted. Rows count from 0 here, as they do in Python."
    )
    yield from _run_vote(knn, X, list("AABBCCC"), (-1, -5), ["x", "y"])


def run_k_matters(knn: ModuleType) -> DemoOutput:
    """One query has different predictions for two values of k."""
    X = [(1, 0), (0, -1.2), (-1.5, 0), (0, 2), (2, 1)]
    y = ["triangle"] * 2 + ["square"] * 3
    yield (
        "From nearest to farthest, a query has two triangles and then three squares. With a small "
        "k the nearest few decide; with a large one the more frequent class wins."
    )
    for k in (3, 5):
        [prediction] = knn.KNeighborsClassifier(k).fit(X, y).predict([(0, 0)])
        yield f"  k = {k}: {prediction}"
    model = knn.KNeighborsClassifier(3)
    yield partial(knn.plot_regions, model, X, y, query=(0, 0), ks=[5], names=["x", "y"])


def run_nearest_point(knn: ModuleType) -> DemoOutput:
    """A traced search in a KD-tree."""
    points, query = knn.read_table(DATA_DIRECTORY / "hundred-points.txt").X, (3, 9.8)
    yield (
        "A KD-tree splits the plane in half recursively, so that a search can skip most of it. "
        'Here it holds 100 points from Harrington\'s "Machine Learning in Action", and finds the '
        "nearest to (3, 9.8). The radius is the smallest distance so far. Rows count from 0."
    )
    yield textwrap.indent(str(knn.KDTree(points).trace_query(query)), "  ")
    yield "A linear scan measures all 100, and has the same result:"
    for index_class in (knn.KDTree, knn.LinearScan):
        [distance], [row] = index_class(points).query(query)
        yield f"  {index_class.__name__}: row {row}, at {distance!r}"
    yield partial(knn.plot_tree, points, query, names=["x", "y"])


def run_two_gaussians(knn: ModuleType) -> DemoOutput:
    """Decision regions."""
    X = [*_sample_gaussian(0.0, seed=1), *_sample_gaussian(1.25, seed=2)]
    y = ["around (0, 0)"] * 100 + ["around (1.25, 1.25)"] * 100
    yield (
        "100 points are drawn around (0, 0) and 100 around (1.25, 1.25), with variances 0.3 and "
        "0.35. The vote of k = 11 at every node of a grid, from -3 to 3, divides the plane into "
        "two regions (. and #):"
    )
    model = knn.KNeighborsClassifier(11).fit(X, y)
    coordinates = [step / 10 for step in range(-30, 31)]
    for y_value in coordinates[::-4]:
        labels = model.predict([(x_value, y_value) for x_value in coordinates])
        yield "  " + "".join("." if label == y[0] else "#" for label in labels)
    yield partial(knn.plot_regions, model, X, y, names=["x", "y"], limits=[(-3, 3)] * 2)


def run_digits(knn: ModuleType) -> DemoOutput:
    """Both packages on the same real data."""
    table = knn.read_table(DATA_DIRECTORY / "digits.csv.gz")
    X, y, queries, y_true = table.X[:1500], table.y[:1500], table.X[1500:], table.y[1500:]
    yield (
        "Handwritten digits of 8 by 8 pixels, by E. Alpaydin and C. Kaynak (UCI). Each of "
        f"{len(queries)} is classified by its 3 nearest among {len(X):,} others."
    )
    results, seconds = [], []
    classifiers = {"reference": KNeighborsClassifier, knn.__name__: knn.KNeighborsClassifier}
    for package_name, classifier in classifiers.items():
        start = time.perf_counter()
        model = classifier(3).fit(X, y)
        y_pred = model.predict(queries)
        seconds.append(time.perf_counter() - start)
        results.append((y_pred, model.kneighbors(queries)))
        accuracy = compute_accuracy(y_true, y_pred, None)
        yield f"  {package_name:<10} accuracy {accuracy:.2%} in {1000 * seconds[-1]:,.1f} ms"
    if len(results) == 1:
        yield "To compare with accel, where it is built: python -m accel demo digits"
    elif results[0] == results[1]:
        yield "The answers are identical: the labels, the neighbors, and each distance to the bit."
        yield f"accel was {seconds[0] / seconds[1]:,.0f} times as fast."
    else:
        raise ValueError("the two packages gave different answers, which is a bug in twinknn")


def _run_vote(
    knn: ModuleType, X: Sequence[Point], y: list[str], query: Point, names: list[str]
) -> DemoOutput:
    model = knn.KNeighborsClassifier(3).fit(X, y)
    vote = model.explain_prediction(query)
    for row, label, distance in zip(vote.indices, vote.targets, vote.distances):
        yield f"  row {row}: {X[row]}, {label}, at {distance:.2f}"
    yield f"The vote says {vote.prediction}."
    yield partial(knn.plot_regions, model, X, y, query=query, names=names)


def _sample_gaussian(mean: float, seed: int) -> list[tuple[float, float]]:
    gauss = random.Random(seed).gauss
    return [(gauss(mean, math.sqrt(0.3)), gauss(mean, math.sqrt(0.35))) for _ in range(100)]
