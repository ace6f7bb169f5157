"""Model files: round trips, corruption, and atomic saving."""

import datetime
import decimal
import errno
import fractions
import math
import os
import pickle
import random
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import accel
import reference
from tests.support.bits import to_bits
from tests.support.paths import ROOT

VERSION_1 = Path(__file__).parent / "fixtures" / "version-1.knn"

next_random = random.Random(0).random
X, QUERIES = (
    [[next_random(), 1.5 * next_random()] for _ in range(row_count)] for row_count in (40, 15)
)
Y = ["abc"[int(3 * next_random())] for _ in X]
TARGETS = [[next_random(), next_random()] for _ in X]

CLASSIFIER_OPTIONS = [
    {},
    {"scale": "minmax", "weights": "distance", "class_weight": "balanced"},
    {"scale": "standard", "p": 3, "class_weight": {"a": 2.5}, "tie_break": "nearest"},
    {"p": math.inf, "algorithm": "kd_tree", "leaf_size": 2},
    {"metric": "cosine", "n_jobs": 2},
    {"metric": "haversine"},
    {"metric": "mahalanobis"},
    {"metric": "mahalanobis", "metric_params": {"VI": [[2, 0.5], [0.5, 1]]}},
]


@pytest.fixture
def model_path(tmp_path):
    return tmp_path / "model.knn"


@pytest.fixture
def saved_bytes(model_path):
    reference.save(reference.KNeighborsClassifier().fit(X, Y), model_path)
    return model_path.read_bytes()


@pytest.mark.parametrize("options", CLASSIFIER_OPTIONS, ids=str)
@pytest.mark.parametrize("writer", [reference, accel], ids=["saved_by_reference", "saved_by_accel"])
def test_loaded_classifier_returns_identical_results(knn, writer, model_path, options):
    model = writer.KNeighborsClassifier(4, **options).fit(X, Y)
    writer.save(model, model_path)
    loaded = knn.load(model_path)
    assert type(loaded) is knn.KNeighborsClassifier
    assert loaded.get_params() == model.get_params()
    for method in ("predict", "predict_proba", "kneighbors"):
        assert getattr(loaded, method)(QUERIES) == getattr(model, method)(QUERIES)
    assert pickle.loads(pickle.dumps(loaded)).predict(None) == model.predict(None)


@pytest.mark.parametrize(
    ("class_name", "options", "y", "method"),
    [
        ("KNeighborsRegressor", {}, TARGETS, "predict"),
        ("KNeighborsRegressor", {"weights": "distance"}, [a for a, _ in TARGETS], "predict"),
        ("NearestNeighbors", {"radius": 0.3}, None, "radius_neighbors"),
        ("KNeighborsDensity", {"scale": "standard"}, None, "score_samples"),
        ("MinMaxScaler", {"feature_range": (-1, 1)}, None, "transform"),
        ("StandardScaler", {}, None, "inverse_transform"),
    ],
)
def test_both_packages_write_identical_files_for_every_estimator(
    model_path, class_name, options, y, method
):
    contents = set()
    for writer, reader in ((reference, accel), (accel, reference)):
        model = getattr(writer, class_name)(**options).fit(X, y)
        writer.save(model, model_path)
        assert getattr(reader.load(model_path), method)(QUERIES) == getattr(model, method)(QUERIES)
        contents.add(model_path.read_bytes())
    assert len(contents) == 1


@pytest.mark.parametrize(
    "labels",
    [
        [1, 2**70],
        ["1", "é\n\ud800"],
        [1.0, 2],
        [False, True],
        [(1, "a"), (2, ("b",))],
        [b"a", b"\xff"],
        [decimal.Decimal("1.10"), fractions.Fraction(7, 3)],
        [datetime.date(2020, 1, 2), datetime.date(2021, 1, 1)],
        [np.int8(1), np.float32(2)],
        [np.str_("a"), np.str_("bb")],
        [np.datetime64(1, "ns"), np.datetime64(2, "ns")],
    ],
    ids=ascii,
)
def test_round_trip_preserves_label_types(knn, model_path, labels):
    knn.save(knn.KNeighborsClassifier(1).fit([[0], [1]], labels), model_path)
    assert list(map(repr, knn.load(model_path).predict([[0], [1]]))) == list(map(repr, labels))


def test_round_trip_preserves_label_dtype_and_feature_names(knn, model_path):
    frame = pd.DataFrame(np.float32(X), columns=["u", "v"])
    model = knn.KNeighborsClassifier().fit(frame, np.arange(40, dtype="i2") % 3)
    knn.save(model, model_path)
    loaded = knn.load(model_path)
    assert loaded.classes_.dtype == loaded.predict(frame).dtype == "i2"
    assert to_bits(loaded.kneighbors(QUERIES)) == to_bits(model.kneighbors(QUERIES))
    with pytest.raises(ValueError, match="feature names"):
        loaded.predict(frame[["v", "u"]])


def test_format_version_1_file_loads(knn, tmp_path):
    """Made by `knn fit -k 1` from: coat,mass,kind / long,1,10 / short,2,9 / long,9,007."""
    model = knn.load(VERSION_1)
    assert model.classes_ == sorted(model.classes_) == ["007", "9", "10"]
    (tmp_path / "new.csv").write_text("mass,coat\n7,long\nNA,long\n5,short\n")
    rows = knn.read_table(tmp_path / "new.csv", like=model, labelled=False).X
    assert rows == [[1, 0, 7], [1, 0, 2], [0, 1, 5]]
    assert model.predict(rows) == ["007", "10", "9"]
    assert model.kneighbors(rows)[0] == [[0.25], [0.125], [0.375]]


def test_column_encoding_is_kept_by_save_and_cleared_by_fit(knn, model_path):
    model = knn.load(VERSION_1)
    knn.save(model, model_path)
    assert b'"levels": ["long", "short"]' in model_path.read_bytes()
    knn.save(model.fit(X, Y), model_path)
    assert b"levels" not in model_path.read_bytes()


@pytest.mark.parametrize(
    ("make_model", "error_type", "message"),
    [
        (lambda knn: knn.KNeighborsClassifier(), ValueError, "not fitted"),
        (lambda knn: knn.KDTree(X), TypeError, "estimator must be one of"),
        (
            lambda knn: knn.NearestNeighbors(metric=math.dist).fit(X),
            TypeError,
            "metric: .*function",
        ),
        (lambda knn: knn.KNeighborsClassifier(weights=abs).fit(X, Y), TypeError, "weights: "),
        (
            lambda knn: knn.NearestNeighbors().fit(X).set_params(leaf_size=0),
            ValueError,
            "leaf_size",
        ),
    ],
)
def test_rejected_save_preserves_the_existing_file(
    knn, model_path, saved_bytes, make_model, error_type, message
):
    with pytest.raises(error_type, match=message):
        knn.save(make_model(knn), model_path)
    assert model_path.read_bytes() == saved_bytes


def test_load_rejects_every_truncation_and_every_modified_byte(model_path, saved_bytes):
    for offset in range(len(saved_bytes)):
        for content in (
            saved_bytes[:offset],
            saved_bytes[:offset] + bytes([saved_bytes[offset] ^ 1]) + saved_bytes[offset + 1 :],
        ):
            model_path.write_bytes(content)
            with pytest.raises(ValueError, match=r"damaged|not a twinknn model|version 3, newer"):
                reference.load(model_path)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (
            lambda saved_bytes: saved_bytes.replace(b"model 2", b"model 3"),
            "version 3, newer .* upgrade",
        ),
        (
            lambda saved_bytes: saved_bytes.replace(b"40, 2]", b"40000000000000, 2]"),
            "truncated or damaged",
        ),
        (lambda saved_bytes: saved_bytes + b"\0", "damaged"),
        (lambda saved_bytes: saved_bytes[:16] + b"[" * 100_000, "header cannot be read"),
        (lambda saved_bytes: pickle.dumps(X), "not a twinknn model"),
    ],
)
def test_load_error_names_the_cause(knn, model_path, saved_bytes, corrupt, message):
    model_path.write_bytes(corrupt(saved_bytes))
    with pytest.raises(ValueError, match=message):
        knn.load(model_path)


@pytest.mark.parametrize("function_name", ["fsync", "replace"])
@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_interrupted_save_preserves_the_existing_file(
    knn, model_path, saved_bytes, monkeypatch, function_name, failure
):
    def raise_failure(*_):
        raise failure

    monkeypatch.setattr(os, function_name, raise_failure)
    with pytest.raises(type(failure)):
        knn.save(knn.NearestNeighbors().fit(X), model_path)
    assert (model_path.read_bytes(), os.listdir(model_path.parent)) == (
        saved_bytes,
        [model_path.name],
    )


def save_in_subprocess(knn, model_path, setup_source):
    script = (
        f"import os, resource, signal, sys, {knn.__name__} as knn; {setup_source}\n"
        "knn.save(knn.NearestNeighbors().fit([[n] for n in range(9999)]), sys.argv[1])"
    )
    command = [sys.executable, "-B", "-c", script, model_path]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.skipif(os.name != "posix", reason="requires RLIMIT_FSIZE")
def test_write_error_during_save_preserves_the_existing_file(knn, model_path, saved_bytes):
    process = save_in_subprocess(
        knn, model_path, "resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))"
    )
    assert f"File too large: '{model_path}'" in process.stderr
    assert (model_path.read_bytes(), os.listdir(model_path.parent)) == (
        saved_bytes,
        [model_path.name],
    )


@pytest.mark.skipif(os.name != "posix", reason="requires SIGKILL")
def test_sigkill_during_save_preserves_the_existing_file(knn, model_path, saved_bytes):
    process = save_in_subprocess(
        knn, model_path, "os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)"
    )
    assert (process.returncode, model_path.read_bytes()) == (-signal.SIGKILL, saved_bytes)


@pytest.mark.skipif(os.name != "posix", reason="requires symlinks and POSIX permissions")
def test_save_preserves_symlink_and_permissions(model_path, saved_bytes):
    model_path.chmod(0o600)
    (link := model_path.with_name("link")).symlink_to(model_path)
    reference.save(reference.NearestNeighbors().fit(X), link)
    assert link.is_symlink()
    assert (type(reference.load(model_path)), model_path.stat().st_mode & 0o777) == (
        reference.NearestNeighbors,
        0o600,
    )
