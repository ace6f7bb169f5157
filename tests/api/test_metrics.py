"""The definition of each metric, and the order of its floating-point operations."""

import math
import pickle
import re
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from pytest import approx
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

import reference
from tests.support.bits import to_bits
from tests.support.generators import make_gaussian_points, make_lattice_points
from tests.support.metrics import METRICS, parametrize_metrics
from tests.support.oracle import compute_minkowski_distance
from tests.support.paths import ROOT

MIXING_MATRIX = np.array([[2.0, 0.5, 0.0], [0.0, 1.0, 0.8], [0.3, 0.0, 30.0]])
COVARIANCE = MIXING_MATRIX.T @ MIXING_MATRIX


def test_metric_list_covers_every_accepted_metric_name(knn):
    with pytest.raises(ValueError, match="metric must be one of") as error:
        knn.distance([0], [1], metric="?")
    accepted_names = set(re.findall(r"'(\w+)'", str(error.value)))
    assert accepted_names == {
        name
        for metric in METRICS.values()
        if metric.is_builtin
        for name in (metric.options.get("metric", "minkowski"), *metric.aliases)
    }


@parametrize_metrics(metrics=METRICS)
def test_pairwise_distances_match_the_oracle(knn, metric):
    queries = metric.make_valid_points(make_gaussian_points(10, 2, seed=1))
    points = metric.make_valid_points(make_gaussian_points(30, 2))
    distance = partial(metric.distance, points=points) if metric.is_fitted else metric.distance
    expected = [approx([distance(a, b) for b in points], rel=1e-9) for a in queries]
    assert knn.pairwise_distances(queries, points, **metric.options) == expected


@parametrize_metrics(lambda metric: not metric.is_fitted, METRICS)
def test_distance_is_bit_identical_to_pairwise_distances(knn, metric):
    points = metric.make_valid_points(make_lattice_points(10, 2) + make_gaussian_points(10, 2))
    distances = [[knn.distance(a, b, **metric.options) for b in points] for a in points]
    assert to_bits(distances) == to_bits(knn.pairwise_distances(points, **metric.options))


@pytest.mark.parametrize("p", [1, 1.5, 2, 3, math.inf])
@pytest.mark.parametrize("feature_count", [1, 3, 50])
def test_minkowski_sum_is_sequential_and_unfused(knn, p, feature_count):
    A, B = make_gaussian_points(20, feature_count), make_gaussian_points(20, feature_count, seed=1)
    expected = [[compute_minkowski_distance(a, b, p) for b in B] for a in A]
    assert to_bits(knn.pairwise_distances(A, B, p=p)) == to_bits(expected)
    assert to_bits([knn.distance(A[0], b, p=p) for b in B]) == to_bits(expected[0])


def test_minkowski_sum_is_not_compensated(knn):
    assert knn.distance([2**53, 1, 1], [0, 0, 0], p=1) == 2**53
    assert knn.distance([1, 1, 2**53], [0, 0, 0], p=1) == 2**53 + 2


@pytest.mark.parametrize(
    ("name", "p"),
    [(alias, metric.options["p"]) for metric in METRICS.values() for alias in metric.aliases],
)
def test_metric_alias_equals_minkowski_and_ignores_p(knn, name, p):
    points = make_gaussian_points(10, 5)
    expected = to_bits([[compute_minkowski_distance(a, b, p) for b in points] for a in points])
    assert to_bits(knn.pairwise_distances(points, metric=name, p=7)) == expected
    assert to_bits(knn.pairwise_distances(points, metric_params={"p": p})) == expected


@pytest.mark.parametrize("exponent", [-1000, -520, -460, 510, 990])
def test_pythagorean_triple_is_exact_at_every_magnitude(knn, exponent):
    unit = 2.0**exponent
    assert knn.distance([3 * unit, 0], [0, 4 * unit]) == 5 * unit
    assert knn.distance([3 * unit, 4 * unit, 5 * unit], [0] * 3, p=3) == approx(
        6 * unit, rel=1e-12, abs=0
    )


def test_minkowski_with_large_p_approaches_chebyshev(knn):
    assert knn.distance([0, 0], [10, 10], p=400) == 10 * 2 ** (1 / 400)
    assert knn.distance([0, 0], [0.01, 0.001], p=1e300) == 0.01


@pytest.mark.parametrize(
    ("options", "scipy_options"),
    [
        ({"p": 3}, {"metric": "minkowski", "p": 3}),
        ({"metric": "cosine"}, {"metric": "cosine"}),
        *(
            (
                {"metric": "mahalanobis", "metric_params": params},
                {"metric": "mahalanobis", "VI": np.linalg.inv(COVARIANCE)},
            )
            for params in ({"V": COVARIANCE}, {"VI": np.linalg.inv(COVARIANCE)})
        ),
    ],
)
def test_distances_match_scipy(knn, options, scipy_options):
    A, B = np.array(make_gaussian_points(10, 3)), np.array(make_gaussian_points(30, 3, seed=1))
    assert knn.pairwise_distances(A, B, **options) == approx(cdist(A, B, **scipy_options), rel=1e-9)


@pytest.mark.parametrize("p", [1, 2, 3, math.inf])
def test_searches_match_scipy(build_index, p):
    points, queries = (
        np.array(make_gaussian_points(200, 4)),
        np.array(make_gaussian_points(15, 4, seed=1)),
    )
    index, scipy_tree = build_index(points, p=p), KDTree(points)
    distances, indices = scipy_tree.query(queries, 6, p=p)
    assert index.query(queries, 6)[0] == approx(distances, rel=1e-12)
    assert to_bits(index.query(queries, 6)[1]) == to_bits(indices)
    expected_indices = scipy_tree.query_ball_point(queries, 1.5, p=p, return_sorted=True)
    assert [sorted(row) for row in index.query_radius(queries, 1.5)[1]] == list(expected_indices)


def test_mahalanobis_defaults_to_the_sample_covariance_of_the_points(knn, build_index):
    points, queries = (
        make_gaussian_points(40, 3) @ MIXING_MATRIX,
        np.array(make_gaussian_points(5, 3, seed=1)),
    )
    expected = cdist(queries, points, "mahalanobis", VI=np.linalg.inv(np.cov(points.T)))
    distances, indices = build_index(points, metric="mahalanobis").query(queries, 40)
    assert distances == approx(np.sort(expected), rel=1e-10)
    assert to_bits(indices) == to_bits(np.argsort(expected))
    assert to_bits(
        np.sort(knn.pairwise_distances(queries, points, metric="mahalanobis"))
    ) == to_bits(distances)


@pytest.mark.parametrize(
    ("factor", "offset"), [(1, 1.7e14), (1e290, 0), (1e-290, 0), (2.0**-1040, 0)]
)
def test_fitted_mahalanobis_is_invariant_to_scale_and_offset(knn, factor, offset):
    points = np.array([[1.0, 2], [2, 1], [5, 7], [0, 0]])
    expected = cdist(points, points, "mahalanobis", VI=np.linalg.inv(np.cov(points.T)))
    transformed_points = points * [factor, 1] + offset
    assert knn.pairwise_distances(transformed_points, metric="mahalanobis") == approx(
        expected, rel=1e-8
    )


def test_covariance_symmetry_check_tolerates_rounding(knn):
    params = {"V": [[2, 1], [math.nextafter(1, 2), 2]]}
    assert knn.distance([1, 1], [0, 0], metric="mahalanobis", metric_params=params) == approx(
        math.sqrt(2 / 3)
    )


def test_covariance_is_rejected_when_a_relative_pivot_is_below_1e_12(knn):
    def compute_distance(pivot):
        params = {"V": [[1e8, 1e8], [1e8, 1e8 * (1 + pivot)]]}
        return knn.distance([0, 0], [0, 1e4], metric="mahalanobis", metric_params=params)

    assert compute_distance(2e-12) == approx(2e-12**-0.5, rel=1e-3)
    with pytest.raises(ValueError, match="not positive definite"):
        compute_distance(0.5e-12)


def test_mahalanobis_rejects_linearly_dependent_columns(build_index):
    with pytest.raises(ValueError, match="columns are linearly dependent"):
        build_index([(0, 0), (1, 0.1), (2, 0.2), (3, 0.3)], metric="mahalanobis")


@pytest.mark.parametrize("magnitude", [1, 1e200, 1e-200])
def test_cosine_distance_is_scale_invariant(knn, magnitude):
    others = [[3 * magnitude, 0], [magnitude, magnitude], [0, magnitude], [-magnitude, 0]]
    [row] = knn.pairwise_distances([[magnitude, 0]], others, metric="cosine")
    assert row == approx([0, 1 - math.sqrt(0.5), 1, 2], rel=1e-15, abs=0)


def test_cosine_distance_is_exactly_one_without_a_common_column(knn):
    rows = [[0, 0, 0, 0], [-0.0, 0, 0, 0], [1, 0, 0, 0], [0, 1, 3, 0], [0, 0, 0, -7e-320]]
    expected = [[0.0 if a is b and any(a) else 1.0 for b in rows] for a in rows]
    assert to_bits(knn.pairwise_distances(rows, metric="cosine")) == to_bits(expected)
    assert [[knn.distance(a, b, metric="cosine") for b in rows] for a in rows] == expected


@pytest.mark.parametrize("feature_count", [15, 16, 17, 33, 48])
def test_cosine_distance_finds_a_common_column_at_every_position(knn, feature_count):
    rows = np.eye(feature_count)
    assert to_bits(knn.pairwise_distances(rows, metric="cosine")) == to_bits(1 - rows)
    distances = knn.pairwise_distances(rows, rows + 2 * rows[-1], metric="cosine")
    assert np.diag(distances)[:-1] == approx(1 - 5**-0.5)


def test_orthogonal_rows_with_a_common_column_keep_the_distance_of_their_chord(knn):
    component = 1 / math.sqrt(2)
    chord = compute_minkowski_distance([component, component], [component, -component])
    assert knn.distance([1, 1], [1, -1], metric="cosine") == chord * chord / 2 != 1


def test_cosine_searches_put_zero_vectors_at_distance_one(build_index):
    points = [[-1, 0], [0, 0], [0, 5], [3, 4], [0, 0]]
    index = pickle.loads(pickle.dumps(build_index(points, metric="cosine")))
    assert index.query([2, 0], 5) == ([approx(0.4), 1, 1, 1, 2], [3, 1, 2, 4, 0])
    assert index.query([0, 0], 3) == ([1, 1, 1], [0, 1, 2])
    assert index.count_radius([[2, 0], [0, 0]], 1) == [4, 5]
    assert index.count_radius([[2, 0], [0, 0]], math.nextafter(1, 0)) == [1, 0]


def test_condense_keeps_a_zero_vector_that_is_no_nearer_to_its_copy(knn):
    """Row 3 is at 1 from all of the kept rows, so its own copy cannot decide its class."""
    points = [[1, 0], [-1, 0], [0, 0], [0, 0]]
    assert knn.condense(points, list("acbb"), metric="cosine") == [0, 1, 2, 3]


@pytest.mark.parametrize("params", [{"V": [[9]]}, {"VI": [[1 / 9]]}])
def test_given_mahalanobis_takes_differences_first(knn, build_index, params):
    options = {"metric": "mahalanobis", "metric_params": params}
    a, b = [1.7e15], [1.7e15 + 1]
    assert knn.distance(a, b, **options) == 1 / 3
    assert knn.pairwise_distances([a], [b], **options) == [[1 / 3]]
    index = pickle.loads(pickle.dumps(build_index([[0], [1], [2], b], **options)))
    assert index.query(a) == ([1 / 3], [3])
    assert index.count_radius([a], 1 / 3) == [1]


@pytest.mark.parametrize("key", ["V", "VI"])
@pytest.mark.parametrize("feature_count", [7, 8, 9, 17])
def test_given_mahalanobis_is_invariant_to_an_exact_shift(knn, key, feature_count):
    rng = np.random.default_rng(feature_count)
    points = rng.integers(0, 99, (12, feature_count))
    matrix = np.cov(rng.normal(size=(feature_count, 50)))
    options = {"metric": "mahalanobis", "metric_params": {key: matrix}}
    distances = knn.pairwise_distances(points + 2**50, **options)
    assert to_bits(distances) == to_bits(reference.pairwise_distances(points, **options))
    inverse = matrix if key == "VI" else np.linalg.inv(matrix)
    assert distances == approx(cdist(points, points, "mahalanobis", VI=inverse), rel=1e-12)


def test_given_mahalanobis_survives_saving_and_loading(knn, tmp_path):
    model = knn.NearestNeighbors(metric="mahalanobis", metric_params={"V": [[9]]})
    knn.save(model.fit([[0], [1], [2], [1.7e15]]), tmp_path / "model.knn")
    assert knn.load(tmp_path / "model.knn").kneighbors([[1.7e15 + 1]], 1) == ([[1 / 3]], [[3]])


def test_format_1_mahalanobis_model_keeps_its_answers_when_saved_again(knn, tmp_path):
    """0.1.0 fitted it to 0 and 1.7e15 with V = 9, and returned this distance."""
    model = knn.load(ROOT / "tests/io/fixtures/version-1-given-mahalanobis.knn")
    knn.save(model, tmp_path / "model.knn")
    for loaded_model in (model, knn.load(tmp_path / "model.knn")):
        assert loaded_model.kneighbors([[1.7e15 + 1]], 1) == ([[0.375]], [[1]])


def test_format_1_cosine_model_is_at_exactly_one_from_disjoint_rows(knn):
    """0.1.0 fitted it to (0, 1, 3), (0, 1, 0) and (1, 1, 0)."""
    model = knn.load(ROOT / "tests/io/fixtures/version-1-cosine.knn")
    distances, indices = model.kneighbors([[1, 0, 0], [0, 0, 0]], 3)
    assert distances == [[approx(1 - math.sqrt(0.5)), 1, 1], [1, 1, 1]]
    assert indices == [[2, 0, 1], [0, 1, 2]]


def test_given_mahalanobis_rejects_points_whose_whitening_could_overflow(knn):
    options = {"metric": "mahalanobis", "metric_params": {"VI": [[1e20]]}}
    assert knn.distance([1e289], [-1e289], **options) == approx(2e299)
    with pytest.raises(ValueError, match="b: row 0, column 0 is above 1e300"):
        knn.distance([0], [1e291], **options)


def test_distance_between_antipodes_is_clamped_to_the_maximum(knn):
    """For this vector and several of these coordinates, the computed chord exceeds 2."""
    assert knn.distance([1, 13, 13], [-1, -13, -13], metric="cosine") == 2
    coordinates = np.array([[0.08, longitude / 100] for longitude in range(120)])
    antipodes = coordinates * [-1, 1] - [0, math.pi]
    assert knn.pairwise_distances(coordinates, antipodes, metric="haversine").max() == math.pi


def test_haversine_matches_scikit_learn(knn):
    coordinates = np.tanh(make_gaussian_points(30, 2)) * [math.pi / 2, math.pi]
    assert knn.pairwise_distances(coordinates, metric="haversine") == approx(
        haversine_distances(coordinates), rel=1e-9
    )


def test_haversine_wraps_around_the_date_line_and_the_pole(build_index):
    index = build_index([[0, 3.0], [0, -3.14], [math.pi / 2, 1]], metric="haversine")
    assert index.query([0, 3.14]) == ([approx(2 * math.pi - 6.28)], [1])
    assert index.query([math.pi / 2, -2]) == ([approx(0, abs=1e-15)], [2])


@pytest.mark.parametrize("container", [list, np.array], ids=["lists", "arrays"])
def test_callable_metric_receives_query_then_point_in_the_input_container(build_index, container):
    def compute_asymmetric_distance(a, b, slope):
        assert type(a) is type(b) is type(container([]))
        difference = b[0] - a[0]
        a[0] = b[0] = 99  # The arguments are copies, so this must not affect the index.
        return Fraction(slope * difference if difference > 0 else -difference)

    index = build_index(
        container([[0], [3], [7]]), metric=compute_asymmetric_distance, metric_params={"slope": 10}
    )
    assert to_bits(index.query([[2], [2]], 3)) == to_bits(
        ([[2.0, 10.0, 50.0]] * 2, [[0, 1, 2]] * 2)
    )


def test_exception_in_a_callable_metric_propagates(build_index):
    with pytest.raises(ZeroDivisionError):
        build_index([[0], [1]], metric=lambda a, b: 1 / a[0]).query([0])
