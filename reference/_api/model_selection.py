"""`choose_k`: the loop of `cross_validation.py`, with one search per fold."""

from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

lazy from sklearn import base as sklearn_base
lazy from sklearn import utils as sklearn_utils

from .._core import limits
from .._core.arguments import validate_count, validate_integer, validate_sequence
from .._core.frames import convert_to_ndarray
from .._core.matrix import Matrix
from .._core.prediction import build_predictor
from .._core.results import ARRAYS
from .._core.targets import ClassificationTargets, list_samples
from .._core.validation import ValidatedInput, validate_points
from .hints import Table
from .supervised import SupervisedEstimator
lazy from ..cross_validation import Fold, cross_validate, make_folds, select_best_k

MAX_DEFAULT_K = 30


class Choice(NamedTuple):
    """The result of `choose_k`."""

    best_k: int
    scores: dict[int, float]


def choose_k(
    estimator: Any,
    X: Table,
    y: Any,
    ks: Iterable[int] | None = None,
    cv: Any = None,
    seed: int = 0,
) -> Choice:
    """Score each k on held-out rows, by accuracy or R², and return `best_k` and the `scores`.

    Args:
        estimator: A classifier or a regressor, or a scikit-learn Pipeline that ends in one. It is
            not changed. A Pipeline's steps are fitted in each fold: with cv=None, once per row.
        X, y: The rows, and their labels or targets.
        ks: The values to try. By default 1 to 30, or as many as the data allow.
        cv: None for leave-one-out; a number of folds; (train, test) pairs of indices; or a
            scikit-learn splitter.
        seed: The shuffle of the rows, when `cv` is a number.
    """
    steps = None
    if hasattr(estimator, "named_steps"):
        steps, estimator = estimator[:-1], estimator[-1]
    if not isinstance(estimator, SupervisedEstimator):
        raise TypeError(
            "estimator must be a KNeighborsClassifier or a KNeighborsRegressor, or a Pipeline that "
            f"ends in one, not {type(estimator).__name__}"
        )
    if steps:  # X can hold text or missing values until the steps have transformed it.
        sklearn_utils.check_consistent_length(X, y)
        targets = estimator._validate_targets(y, len(y))
        cv = len(y) if cv is None else cv
    else:
        points, targets = estimator._validate_training_set(X, y)
    options = estimator._validate_options(ARRAYS if steps else points.output)
    backend = estimator._backend.with_threads(options.n_jobs)
    y_true = list_samples(targets.values)
    strata = y_true if isinstance(targets, ClassificationTargets) else [0] * len(y_true)
    folds, train_size = validate_folds(cv, X, y, strata, seed)
    candidates = validate_ks(ks, train_size)
    limits.check_memory_limit(len(targets.values.data) * len(candidates), name="the predictions")
    fold_numbers = count()

    def split_points(train: Matrix, test: Matrix) -> list[ValidatedInput]:
        number = next(fold_numbers)
        names = f"X[train {number}]", f"X[test {number}]"
        if steps:
            parts = transform_fold(steps, X, y, train.get_column(0), test.get_column(0))
            return [validate_points(backend, part, name) for part, name in zip(parts, names)]
        matrices = (backend.take_rows(points.matrix, rows) for rows in (train, test))
        return [points._replace(matrix=matrix, name=name) for matrix, name in zip(matrices, names)]

    def predict_fold(train: Sequence[int], test: Sequence[int]) -> dict[int, Iterable[Any]]:
        if cv is None:  # One model serves every row, by excluding that row from its own search.
            predictor, queries = build_predictor(*estimator._fit_space(points), targets), None
        else:
            if ks is None:  # The default stops at the smallest training set of any fold.
                del candidates[len(train) :]
            validate_count(candidates[-1], "a k in ks", len(train), "training rows")
            train_rows = Matrix.from_column(train, "q")
            training_points, queries = split_points(train_rows, Matrix.from_column(test, "q"))
            fitted = estimator._fit_space(training_points)
            predictor = build_predictor(*fitted, targets.take_rows(backend, train_rows))
        batches: dict[int, list[Matrix]] = {k: [] for k in candidates}
        for neighbors in predictor.iterate_neighbors(queries, candidates, options):
            predictions = predictor.targets.predict(backend, neighbors, options.tie_break)
            size = neighbors.result.query_count
            for position, k in enumerate(neighbors.ks):
                batches[k].append(predictions.slice_rows(position * size, (position + 1) * size))
        return {k: chain.from_iterable(map(list_samples, batches[k])) for k in candidates}

    scores = cross_validate(y_true, candidates, folds, predict_fold, targets.compute_score)
    return Choice(select_best_k(scores), scores)


def transform_fold(steps: Any, X: Any, y: Any, train: list[int], test: list[int]) -> list[Any]:
    """The `train` and `test` rows of `X`, transformed by a copy of `steps` fitted on the former."""
    steps, take_rows = sklearn_base.clone(steps), sklearn_utils._safe_indexing
    training_points = steps.fit_transform(take_rows(X, train), take_rows(y, train))
    return [training_points, steps.transform(take_rows(X, test))]


def validate_ks(ks: Iterable[int] | None, train_size: int) -> list[int]:
    if train_size < 1:
        raise ValueError("X has too few rows to hold any out: at least 2 are needed")
    if ks is None:
        return list(range(1, min(MAX_DEFAULT_K, train_size) + 1))
    if isinstance(ks, str) or not isinstance(ks, Iterable):
        raise TypeError(f"ks must be a sequence, not {type(ks).__name__}")
    distinct_ks = {validate_count(k, "a k in ks", train_size, "training rows") for k in ks}
    if not distinct_ks:
        raise ValueError("ks has no values to try")
    return sorted(distinct_ks)


def validate_folds(
    cv: Any, X: Table, y: Any, strata: list[int], seed: int
) -> tuple[Iterable[Fold], int]:
    """The folds, generated one at a time, and an upper bound on the smallest training size."""
    row_count = len(strata)
    if cv is None:
        return [(range(row_count), range(row_count))], row_count - 1
    if isinstance(cv, str) or not (isinstance(cv, Iterable) or hasattr(cv, "get_n_splits")):
        fold_count = validate_count(validate_integer(cv, "cv", 2), "cv", row_count, "rows")
        folds = make_folds(strata, fold_count, validate_integer(seed, "seed"))
        return folds, row_count - -(-row_count // fold_count)
    pairs = iter(cv.split(X, y) if hasattr(cv, "get_n_splits") else cv)
    first_fold = validate_fold(next(pairs, None), row_count)
    other_folds = (validate_fold(pair, row_count) for pair in pairs)
    return chain([first_fold], other_folds), len(first_fold[0])


def validate_fold(pair: Any, row_count: int) -> Fold:
    if not hasattr(pair, "__len__") or len(pair) != 2:
        raise ValueError("cv must be None, a number of folds, or (train, test) pairs of indices")
    train, test = pair
    return validate_rows(train, row_count), validate_rows(test, row_count)


def validate_rows(indices: Any, row_count: int) -> Sequence[int]:
    indices = convert_to_ndarray(indices).tolist() if hasattr(indices, "__array__") else indices
    rows = validate_sequence(indices, "each part of cv")
    if set(map(type, rows)) != {int}:
        rows = [validate_integer(row, "an index in cv") for row in rows]
    if not rows or min(rows) < 0 or max(rows) >= row_count:
        raise ValueError(
            f"each part of cv must hold at least one index, all from 0 to {row_count - 1}"
        )
    return Matrix.from_column(rows, "q").data
