"""`choose_k` on a Pipeline, and `scale` in `edit` and `condense`."""

import numpy as np
import pandas as pd
import pytest
from sklearn import compose, feature_selection, model_selection, neighbors, preprocessing
from sklearn.pipeline import make_pipeline


@pytest.mark.parametrize("cv", [None, model_selection.KFold(3)])
def test_pipeline_steps_are_fitted_inside_each_fold(knn, cv):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(18, 20))).add_prefix("x").assign(color=["r", "g", "b"] * 6)
    y = rng.integers(2, size=18)
    encoder = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(), ["color"]), remainder="passthrough"
    )
    steps = encoder, feature_selection.SelectKBest(k=5)  # Fitted on all rows, it would leak y.
    pipeline = make_pipeline(*steps, knn.KNeighborsClassifier())
    scores = knn.choose_k(pipeline, X, y, ks=[1, 3], cv=cv).scores
    for k in (1, 3):
        peer = make_pipeline(*steps, neighbors.KNeighborsClassifier(k))
        y_pred = model_selection.cross_val_predict(
            peer, X, y, cv=cv or model_selection.LeaveOneOut()
        )
        assert scores[k] == pytest.approx((y_pred == y).mean())
    assert not hasattr(steps[1], "scores_")


def test_pipeline_takes_lists_and_a_regressor(knn):
    X, y = [[n * n % 11, 100 * n] for n in range(12)], list(range(12))
    pipeline = make_pipeline(knn.MinMaxScaler(), knn.KNeighborsRegressor())
    expected = knn.choose_k(knn.KNeighborsRegressor(scale="minmax"), X, y, cv=3)
    assert knn.choose_k(pipeline, X, y, cv=3) == expected
    assert knn.choose_k(pipeline[1:], X, y) == knn.choose_k(pipeline[1], X, y)
    with pytest.raises(TypeError, match="Pipeline that ends in one, not MinMaxScaler"):
        knn.choose_k(pipeline[:1], X, y)


@pytest.mark.parametrize("name", ["edit", "condense"])
@pytest.mark.parametrize(
    ("scale", "scaler"),
    [("minmax", preprocessing.MinMaxScaler), ("standard", preprocessing.StandardScaler)],
)
def test_reduction_scales_the_rows_first(knn, name, scale, scaler):
    X = np.random.default_rng(0).normal(size=(60, 2)) * [1, 1000]
    reduce_rows, y = getattr(knn, name), X[:, 0] > 0
    expected = reduce_rows(scaler().fit_transform(X), y).tolist()
    assert reduce_rows(X, y, scale=scale).tolist() == expected != reduce_rows(X, y).tolist()
    with pytest.raises(ValueError, match="scale must be"):
        reduce_rows(X, y, scale="unit")
