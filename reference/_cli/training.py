"""Fitting of an estimator under the command's options: its scaling, k and reduction."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any, NamedTuple

from .._api.model_selection import MAX_DEFAULT_K
from .._api.reduction import reduce_classifier
from .._io.dataset import Dataset, EncodedRows, ReadOptions, select_items
from .._io.labels import Vocabulary
from .._io.messages import format_count, format_list, quote_cell
from .._io.model_schema import attach_table
from .._io.number_formats import parse_number
from .arguments import Options, reject_options
from .inputs import adapt_to_metric, check_k, make_read_options, read_dataset, translate_errors
from .terminal import Terminal, UsageError

EDIT_K = 3

UNSCALED_METRICS = ("cosine", "mahalanobis", "haversine")


class FitResult(NamedTuple):
    """A fitted `estimator`, and the indices of the `kept_rows` among `row_count` training rows."""

    estimator: Any
    k: int
    row_count: int
    kept_rows: Sequence[int]
    erased_classes: set[str]  # The classes of which the reduction kept no row.


def make_search_parameters(options: Options, default_scale: str) -> dict[str, Any]:
    """Return the parameters in `options` that every estimator takes."""
    metric = options.metric or "minkowski"
    if metric != "minkowski":
        reject_options(options, ["-p"], f"with --metric {metric}")
    scale = options.scale or ("none" if metric in UNSCALED_METRICS else default_scale)
    if metric == "haversine" and scale != "none":
        reject_options(options, ["--scale"], "with --metric haversine")
    scale = None if scale == "none" else scale
    return {"metric": metric, "p": options.p or 2, "scale": scale, "n_jobs": options.jobs}


class Trainer:
    """Fits estimators under `options`. A fit uses only the rows that it is given."""

    def __init__(self, knn: ModuleType, options: Options, terminal: Terminal) -> None:
        self.knn, self.options, self.terminal = knn, options, terminal
        if options.regress:
            reject_options(options, ["--class-weight", "--reduce"], "with --regress")
        self.parameters = make_search_parameters(options, "minmax")
        self.parameters["weights"] = options.weights or "uniform"
        self.parameters["distance_ties"] = options.distance_ties or "average"
        self.k: Any = options.k or (1 if options.reduce == "condense" else "auto")
        self._class_weight = options.class_weight

    def read_dataset(self, read_options: ReadOptions | None = None) -> Dataset:
        """Return DATA, read with `read_options`, and resolve --class-weight against its classes."""
        read_options = read_options or make_read_options(self.options)
        dataset = read_dataset(self.options.data, read_options, self.terminal)
        if self.options.class_weight not in (None, "balanced"):
            self._class_weight = _parse_class_weights(self.options.class_weight, set(dataset.y))
        return dataset

    def fit_dataset(self, dataset: Dataset, rows: EncodedRows | None = None) -> FitResult:
        """Fit on `dataset`, or its encoded `rows`, and report the chosen k and the reduction."""
        rows = rows or adapt_to_metric(dataset, self.options.metric).encode_rows()
        fit = self.fit_rows(rows)
        row_numbers = rows.row_numbers
        if self.options.reduce:
            row_numbers = select_items(row_numbers, fit.kept_rows)
        attach_table(fit.estimator, rows.schema, row_numbers, dataset.source_columns)
        self.report_fits([fit])
        return fit

    def fit_rows(self, rows: EncodedRows) -> FitResult:
        """Fit on `rows`. A reduced model keeps the scaling of all the rows."""
        self.terminal.set_progress("fitting")
        estimator = self._create_estimator(rows.y)
        with translate_errors(self.options.data, rows.schema, rows.row_numbers):
            estimator.fit(rows.points, rows.y)
            kept = self._reduce_rows(estimator) if self.options.reduce else range(len(rows.y))
        k = self.k
        if k == "auto":
            # Condensing lowers the density, so k is chosen on the rows that remain.
            is_condensed = self.options.reduce == "condense"
            [tuning_rows] = rows.select_subsets([kept]) if is_condensed else [rows]
            max_k = min(MAX_DEFAULT_K, len(tuning_rows.y) - 1, len(kept))
            k = int(self.choose_k(tuning_rows, max_k).best_k) if max_k > 1 else 1
        estimator.n_neighbors = check_k(k, len(kept))
        erased = set(rows.y) - set(select_items(rows.y, kept)) if self.options.reduce else set()
        return FitResult(estimator, k, len(rows.y), kept, erased)

    def choose_k(self, rows: EncodedRows, max_k: int) -> Any:
        """Return the leave-one-out scores on `rows` of each k up to `max_k`."""
        self.terminal.set_progress("choosing k")
        with translate_errors(self.options.data, rows.schema, rows.row_numbers):
            estimator = self._create_estimator(rows.y)
            return self.knn.choose_k(estimator, rows.points, rows.y, range(1, max_k + 1))

    def report_fits(self, fits: list[FitResult]) -> None:
        """Add notices on the k and the reduction of `fits`, which has one item per fold."""
        notes = []
        if self.options.reduce:
            kept = format_list([f"{len(fit.kept_rows):,} of {fit.row_count:,}" for fit in fits], 5)
            notes.append(f"{self.options.reduce} kept {kept} training rows")
        if erased := sorted({label for fit in fits for label in fit.erased_classes}):
            count = format_count(len(erased), "class") + " in some fold" * (len(fits) > 1)
            notes.append(f"{self.options.reduce} erased {count}: {', '.join(erased)}")
        if self.k == "auto":
            ks = format_list([str(fit.k) for fit in fits])
            notes.append(f"k = {ks}, by leave-one-out on the training rows")
        self.terminal.add_notices(notes)

    def _create_estimator(self, y: list[Any]) -> Any:
        if self.options.regress:
            return self.knn.KNeighborsRegressor(**self.parameters)
        weights = self._class_weight
        if isinstance(weights, dict):  # A fold can lack some of the classes.
            weights = {label: weights[label] for label in sorted(weights.keys() & set(y))}
        return self.knn.KNeighborsClassifier(class_weight=weights, **self.parameters)

    def _reduce_rows(self, estimator: Any) -> list[int]:
        """Remove rows from the fitted estimator, and return the indices of those that stay."""
        self.terminal.set_progress("reducing")
        kept = reduce_classifier(estimator, self.options.reduce, EDIT_K)
        if not kept:
            raise ValueError("--reduce edit leaves no rows, as none agrees with its neighbors")
        return kept


def _parse_class_weights(text: str, classes: set[str]) -> dict[str, float]:
    vocabulary, weights = Vocabulary(classes), {}
    for item in text.split(","):
        name, equals, number = map(str.strip, item.rpartition("="))
        weight, label = parse_number(number, "."), vocabulary.find_value(name)
        if not equals or weight is None or weight < 0:
            raise UsageError(f"--class-weight is balanced, or like a=3,b=1; not {quote_cell(item)}")
        if label is None:
            known = f"the classes are {format_list(sorted(classes))}"
            raise UsageError(f"--class-weight names {quote_cell(name)}, but {known}")
        weights[label] = weight
    return weights
