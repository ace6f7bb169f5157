"""Worked examples from textbooks, with their published results."""

import zipfile

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import accel
from tests.support.assertions import assert_backends_equal
from tests.support.bits import to_bits
from tests.support.generators import make_column


def count_errors(y_pred, y_true):
    return sum(predicted != label for predicted, label in zip(y_pred, y_true, strict=True))


def test_movie_example_predicts_romance(knn, algorithm):
    films = [(3, 104), (2, 100), (1, 81), (101, 10), (99, 5), (98, 2)]
    model = knn.KNeighborsClassifier(3, algorithm=algorithm).fit(
        films, ["romance"] * 3 + ["action"] * 3
    )
    assert model.predict([(18, 90)]) == ["romance"]
    assert [round(d, 2) for d in model.kneighbors([(18, 90)])[0][0]] == [18.87, 19.24, 20.52]


def test_seven_point_example_predicts_class_b(knn, algorithm):
    points = [(6.27, 5.5), (1.24, -2.86), (-6.88, -5.4), (-2.96, -0.5)]
    points += [(17.05, -12.79), (7.75, -22.68), (10.8, -5.03)]
    model = knn.KNeighborsClassifier(3, algorithm=algorithm).fit(points, list("AABBCCC"))
    assert model.predict([(-1, -5)]) == ["B"]
    assert model.kneighbors([(-1, -5)], return_distance=False) == [[1, 3, 2]]


@pytest.mark.parametrize(("k", "expected_label"), [(3, "triangle"), (5, "square")])
def test_triangle_and_square_example_depends_on_k(knn, k, expected_label):
    model = knn.KNeighborsClassifier(k).fit(
        make_column(range(1, 6)), ["triangle"] * 2 + ["square"] * 3
    )
    assert model.predict([[0]]) == [expected_label]


def test_hundred_point_example_finds_the_published_neighbor(build_index, data):
    points = np.loadtxt(data / "hundred-points.txt")[:, :2]
    assert build_index(points).query((3, 9.8)) == ([1.274386503897463], [82])


def test_two_gaussian_decision_regions_match_scikit_learn(knn):
    noise = np.random.default_rng(0).normal(size=(200, 2)) * np.sqrt([0.3, 0.35])
    y = np.repeat([0, 1], 100)
    X = noise + 1.25 * y[:, None]
    grid = np.mgrid[-30:31, -30:31].reshape(2, -1).T / 10
    regions = knn.KNeighborsClassifier(11).fit(X, y).predict(grid)
    assert to_bits(regions) == to_bits(KNeighborsClassifier(11).fit(X, y).predict(grid))
    assert set(regions[grid.sum(axis=1) < 0]) == {0}
    assert set(regions[grid.sum(axis=1) > 2.5]) == {1}


@pytest.fixture
def dating_data(data):
    table = np.loadtxt(data / "book" / "datingTestSet2.txt")
    return table[:, :3].tolist(), table[:, 3].astype(int).tolist()


def test_dating_has_32_errors_when_scaled_over_all_rows(knn, algorithm, dating_data):
    X, y = dating_data
    X = knn.MinMaxScaler().fit_transform(X)
    model = knn.KNeighborsClassifier(3, algorithm=algorithm).fit(X[500:], y[500:])
    assert count_errors(model.predict(X[:500]), y[:500]) == 32


def test_dating_has_34_errors_when_scaled_by_the_training_half(knn, dating_data):
    X, y = dating_data
    model = knn.KNeighborsClassifier(3, scale="minmax").fit(X[500:], y[500:])
    assert model.score(X[:500], y[:500]) == (500 - 34) / 500


def load_bitmaps(data, directory):
    with zipfile.ZipFile(data / "book" / "digits.zip") as archive:
        names = sorted(
            n for n in archive.namelist() if n.startswith(directory) and n.endswith(".txt")
        )
        pixels = b"".join(b"".join(archive.read(name).split()) for name in names)
    X = (np.frombuffer(pixels, np.uint8) - ord("0")).reshape(len(names), 1024)
    return X, np.array([int(name.split("/")[-1][0]) for name in names])


def test_handwriting_has_12_errors_in_946(data, algorithm):
    X, y = load_bitmaps(data, "testDigits")
    model = accel.KNeighborsClassifier(3, algorithm=algorithm).fit(
        *load_bitmaps(data, "trainingDigits")
    )
    assert (len(y), count_errors(model.predict(X), y)) == (946, 12)


def test_backends_classify_a_handwriting_sample_identically(data):
    training_set, (X, y) = load_bitmaps(data, "trainingDigits"), load_bitmaps(data, "testDigits")

    def predict_sample(knn):
        model = knn.KNeighborsClassifier(3).fit(*training_set)
        return model.predict(X[::240]), model.kneighbors(X[::240])

    assert to_bits(assert_backends_equal(predict_sample)[0]) == to_bits(y[::240])
