"""`knn evaluate`: score predictions on held-out rows."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, compress
from operator import itemgetter
from struct import iter_unpack
from types import ModuleType
from typing import Any
lazy import json

from .._api.base import get_fitted_model
from .._core.backend import copy_as_float64
from .._core.matrix import Matrix
from .._io.dataset import Dataset, EncodedRows, select_items
from .._io.messages import format_count, format_list
from .._io.model_schema import get_table
from .._io.schema import Schema, count_missing
from .._io.text import format_source, is_model
from ..cross_validation import make_folds
from ..scores import compute_accuracy
from .arguments import Options, reject_options
from .inputs import adapt_to_metric, load_estimator, make_read_options, translate_errors
from .output import (
    STANDARD_OUTPUT,
    check_paths,
    check_table_suffix,
    format_values,
    join_titles,
    write_table,
)
from .report import (
    Results,
    compute_finite_r_squared,
    format_results,
    score_classification,
    score_regression,
)
from .terminal import Terminal, UsageError
from .training import Trainer
lazy from .._io.query_reader import QueryBatch, QueryReader
lazy from .queries import map_queries
lazy from .shown_columns import list_targets

DEFAULT_FOLD_COUNT = 5


def run_subcommand(knn: ModuleType, options: Options, terminal: Terminal) -> None:
    """Predict the rows of --test, or of each fold of DATA, and write the scores."""
    if options.output and options.output in STANDARD_OUTPUT:
        raise UsageError("-o needs the name of a file, as the scores go to standard output")
    check_table_suffix(options.output)
    for output in {None, options.output}:
        check_paths(output, options.data, *filter(None, [options.test]))
    if options.test is not None:
        reject_options(options, ["--cv", "--seed"], "with --test")
    evaluation = Evaluation(options, terminal)
    results = (evaluation.score_model if is_model(options.data) else evaluation.score_table)(knn)
    terminal.write_result(json.dumps(results) + "\n" if options.json else format_results(results))


class Evaluation:
    """The held-out rows' labels, and their predictions for each k of a list, or for the one k."""

    def __init__(self, options: Options, terminal: Terminal) -> None:
        self.options, self.terminal = options, terminal
        self.compared_ks: list[int] = options.k if isinstance(options.k, list) else []
        options.k = max(self.compared_ks, default=options.k)  # One fit serves the smaller ks too.
        self.titles = [f"prediction (k={k})" for k in self.compared_ks] or ["prediction"]
        self.y_true: list[Any] = []
        self.y_preds: list[list[Any]] = [[] for _ in self.titles]
        self.has_copy: list[bool] = []  # Whether training has a row with the same features.
        self.fitted_ks: list[int] = []

    def score_model(self, knn: ModuleType) -> Results:
        """Return the results of the model DATA on --test."""
        options = self.options
        if options.test is None:
            raise UsageError("a model needs --test FILE, as it has seen all of its own rows")
        estimator = load_estimator(knn, options, self.terminal, "predict")
        searcher, y = get_fitted_model(estimator).searcher, list_targets(estimator)
        if isinstance(y[0], list):
            raise ValueError(f"{options.data} predicts several targets, but a table has one label")
        options.regress = not hasattr(estimator, "classes_")
        y = y if options.regress else list(map(str, y))

        def hash_points(points: memoryview[float]) -> Iterator[int]:
            rows = Matrix.from_buffer(points, "d", len(points), estimator.n_features_in_)
            return _hash_rows(searcher.space.transform_points(searcher.backend, rows, "X"))

        hashes = set(_hash_rows(copy_as_float64(searcher.backend, searcher.index.get_points())))
        self._predict_test_file(estimator, set(y), hashes, hash_points)
        return self._compute_results(get_table(estimator).schema, y)

    def score_table(self, knn: ModuleType) -> Results:
        """Return the results of fitting on the table DATA, on --test or on its folds."""
        options, trainer = self.options, Trainer(knn, self.options, self.terminal)
        read_options = make_read_options(options)
        if options.output and options.test is None:
            read_options = read_options._replace(kept_columns="all")
        dataset = trainer.read_dataset(read_options)
        adapted = adapt_to_metric(dataset, options.metric)
        if options.test is None:
            self._predict_folds(trainer, adapted)
        else:
            estimator = trainer.fit_dataset(dataset, rows := adapted.encode_rows()).estimator
            hashes = set(_hash_points(rows.points))  # Those that --reduce removes count too.
            self._predict_test_file(estimator, set(dataset.y), hashes, _hash_points)
        return self._compute_results(dataset.schema, dataset.y)

    def _predict_rows(self, estimator: Any, points: Any) -> list[list[Any]]:
        return [
            list(estimator.set_params(n_neighbors=k).predict(points))
            for k in self.compared_ks or [estimator.n_neighbors]
        ]

    def _predict_test_file(
        self, estimator: Any, y: set[Any], hashes: set[int], hash_points: Any
    ) -> None:
        """Predict --test. Training has the labels `y`, and these `hashes` by `hash_points`."""
        options, terminal, source = self.options, self.terminal, format_source(self.options.test)
        classes, convert = (set(), float) if options.regress else (y, str)
        read_options = make_read_options(options)
        queries = QueryReader(options.test, get_table(estimator).schema, read_options, classes)

        def predict_batch(batch: QueryBatch, _: range) -> list[Sequence[str]]:
            columns = list(batch.cells)
            for y_pred, values in zip(self.y_preds, self._predict_rows(estimator, batch.points)):
                y_pred += batch.select_usable(values := list(map(convert, values)))
                if options.output:
                    columns.append(format_values(values, queries.decimal_mark, batch.unusable_rows))
            self.y_true += batch.select_usable(batch.y)
            has_copy = list(map(hashes.__contains__, hash_points(batch.points)))
            self.has_copy += batch.select_usable(has_copy)
            return columns

        def generate_batches() -> Iterator[list[Sequence[str]]]:
            yield from map_queries(predict_batch, queries, estimator.n_neighbors, terminal)
            if not self.y_true:  # Raised here, it leaves the file of -o unchanged.
                raise ValueError(f"{source}: the table has no rows with a label to test on")

        self.fitted_ks.append(estimator.n_neighbors)
        if options.output:
            header = join_titles(queries.titles, self.titles)
            write_table(options.output, header, generate_batches(), terminal, queries.delimiter)
        else:
            deque(generate_batches(), maxlen=0)
        if classes and (unknown := sorted(set(self.y_true) - classes)):
            note = f"classes not in the training rows, and so always missed: {format_list(unknown)}"
            terminal.add_notices([note], source)

    def _predict_folds(self, trainer: Trainer, dataset: Dataset) -> None:
        options, terminal = self.options, self.terminal
        fold_count = options.cv or max(2, min(DEFAULT_FOLD_COUNT, dataset.row_count))
        if fold_count > dataset.row_count:
            rows = format_count(dataset.row_count, "row")
            raise ValueError(f"{fold_count} folds are too many for {rows}")
        hashes = dataset.duplicate_hashes
        copy_counts, row_numbers, fits = Counter[int | None](hashes.values()), list[int](), []
        for number, (train, test) in enumerate(_split_dataset(dataset, fold_count, options), 1):
            terminal.progress_prefix = f"fold {number} of {fold_count}: "
            fit = trainer.fit_rows(train)
            terminal.set_progress("predicting")
            with translate_errors(options.data, test.schema, test.row_numbers):
                predictions = self._predict_rows(fit.estimator, test.points)
            for y_pred, values in zip(self.y_preds, predictions):
                y_pred += values
            self.y_true += test.y
            row_numbers += test.row_numbers if options.output else ()
            if hashes:
                counts = Counter(keys := list(map(hashes.get, test.row_numbers)))
                shared = {key for key, count in counts.items() if count < copy_counts.get(key, 0)}
                self.has_copy += map(shared.__contains__, keys)
            fits.append(fit._replace(estimator=None))  # Frees the fold's points.
        trainer.report_fits(fits)
        self.fitted_ks = [fit.k for fit in fits]
        if options.output:
            self._write_folds(dataset, row_numbers)

    def _write_folds(self, dataset: Dataset, tested_row_numbers: list[int]) -> None:
        """Write the rows of `dataset` in the file's order, each with its predictions."""
        order = sorted(range(dataset.row_count), key=tested_row_numbers.__getitem__)
        sources, schema = dataset.source_columns, dataset.schema
        columns = [each.select_rows(dataset.row_numbers).list_cells() for each in sources]
        columns += [format_values(select_items(y, order), schema.mark or ".") for y in self.y_preds]
        header = join_titles([each.title for each in sources], self.titles)
        delimiter = (schema.delimiter or ",")[0]
        write_table(self.options.output, header, [columns], self.terminal, delimiter)

    def _compute_results(self, schema: Schema, training_y: list[Any]) -> Results:
        """Return the results for the best k. `training_y` gives the majority class."""
        compute_score: Callable[[list[Any], list[Any]], float | None]
        if self.options.regress:
            score, compute_score = score_regression, compute_finite_r_squared
        else:
            counts, compute_score = Counter(training_y), compute_accuracy
            majority_class = max(sorted(counts), key=counts.__getitem__)
            score = partial(score_classification, majority_class=majority_class)
        all_scores = [score(self.y_true, y_pred) for y_pred in self.y_preds]
        if any(self.has_copy):
            is_kept = [not has_copy for has_copy in self.has_copy]
            y_true = list(compress(self.y_true, is_kept))
            for scores, y_pred in zip(all_scores, self.y_preds):
                kept_score = (
                    compute_score(y_true, list(compress(y_pred, is_kept))) if y_true else None
                )
                scores.update(duplicates=sum(self.has_copy), score_without_duplicates=kept_score)
        ks, label = self.fitted_ks, schema.label or 0
        results = {
            "rows": len(training_y),
            "label": schema.get_name(label) or label + 1,
            "features": [feature.name or feature.position + 1 for feature in schema.features],
            "tested": len(self.y_true),
            "folds": len(ks) if self.options.test is None else None,
            "k": ks[0] if len(set(ks)) == 1 else ks,
        }
        if not self.compared_ks:
            return results | all_scores[0]
        by_k = [{"k": k, **scores} for k, scores in zip(self.compared_ks, all_scores)]
        loss = "root_mean_squared_error" if self.options.regress else "errors"
        return results | min(by_k, key=itemgetter(loss)) | {"by_k": by_k}


def _hash_rows(rows: Matrix) -> Iterator[int]:
    """Return a 64-bit hash of each of the float64 `rows`, which takes less memory than a copy."""
    return map(hash, iter_unpack(f"{8 * rows.column_count}s", rows.data))


def _hash_points(points: memoryview[float]) -> Iterator[int]:
    return _hash_rows(Matrix.from_buffer(points, "d", *points.shape or ()))


def _split_dataset(
    dataset: Dataset, fold_count: int, options: Options
) -> Iterator[tuple[EncodedRows, EncodedRows]]:
    """Yield each fold's training and test rows, encoded by a schema fitted on the former."""
    strata = [0] * dataset.row_count if options.regress else dataset.y
    folds = make_folds(strata, fold_count, options.seed or 0)
    if any(isinstance(values, list) or count_missing(values) for values in dataset.columns):
        for train, test in folds:
            training_rows = dataset.select_rows(train).encode_rows()
            yield training_rows, dataset.select_rows(test).encode_rows(training_rows.schema)
    else:  # Without missing values or categories there is nothing to fit, so one encoding suffices.
        subsets = dataset.encode_rows(dataset.schema).select_subsets(chain.from_iterable(folds))
        yield from zip(subsets, subsets)
