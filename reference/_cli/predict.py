"""`knn predict`: append a prediction to each query row, or explain it."""

from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any
lazy import dataclasses

from .._api.base import get_fitted_model
from .._io.file_formats import get_other_format, split_suffixes
from .._io.model_schema import get_table
from .._io.query_reader import QueryBatch, QueryReader
from .._io.text import is_model
from .arguments import Options, reject_options
from .inputs import EARTH_RADIUS_KM, load_estimator, make_read_options
from .output import (
    check_paths,
    check_table_suffix,
    format_values,
    join_titles,
    write_table,
    write_text,
)
from .queries import BATCH_RESULT_COUNT, map_queries
from .terminal import Terminal, UsageError
from .training import Trainer
lazy from .._api.explanation import format_cell
lazy from .info import describe_search
lazy from .shown_columns import get_row_numbers, list_shown_columns

EXPLANATION_BATCH_SIZE = 256  # Fewer rows reach the output sooner, in more writes.


def run_subcommand(knn: ModuleType, options: Options, terminal: Terminal) -> None:
    """Write each query row with its prediction; or, with --explain, the neighbors behind it."""
    if options.explain:
        reject_options(options, ["--proba"], "with --explain, which shows the votes")
        suffix, _ = split_suffixes(options.output or "")
        if suffix in (".csv", ".tsv") or get_other_format(suffix):
            raise UsageError(f"--explain writes plain text, not {suffix}; use a name in .txt")
    else:
        reject_options(options, ["--show"], "without --explain")
        check_table_suffix(options.output)
    check_paths(options.output, options.data, options.queries)
    if options.proba:
        reject_options(options, ["--regress"], "with --proba, which needs classes")
    if is_model(options.data):
        reject_options(options, ["-k"], "with a model, which keeps the options of knn fit")
        estimator = load_estimator(knn, options, terminal, "predict")
    else:
        trainer = Trainer(knn, options, terminal)
        read_options = make_read_options(options, keeps_ids=bool(options.explain))
        estimator = trainer.fit_dataset(trainer.read_dataset(read_options)).estimator
    if options.proba and not hasattr(estimator, "predict_proba"):
        raise UsageError("--proba needs classes, but this model predicts a number")
    read_options = make_read_options(options, labelled=False)
    queries = QueryReader(options.queries, get_table(estimator).schema, read_options)
    if options.explain:
        write_text(
            options.output, _explain_queries(estimator, queries, options, terminal), terminal
        )
    else:
        _write_predictions(estimator, queries, options, terminal)


def _write_predictions(
    estimator: Any, queries: QueryReader, options: Options, terminal: Terminal
) -> None:
    titles = ["prediction"]
    targets = get_fitted_model(estimator).predictor.targets
    is_flat = getattr(targets, "is_flat", True)
    if options.proba:
        titles += [f"p({label})" for label in estimator.classes_]
    elif not is_flat and (target_count := targets.values.column_count) > 1:
        titles = [f"prediction {number + 1}" for number in range(target_count)]

    def append_predictions(batch: QueryBatch, _: range) -> list[Sequence[str]]:
        predictions = estimator.predict(batch.points)
        columns = [predictions] if is_flat else list(zip(*predictions))
        if options.proba:
            columns += zip(*estimator.predict_proba(batch.points))
        mark, empty_rows = queries.decimal_mark, batch.unusable_rows
        return [*batch.cells, *(format_values(column, mark, empty_rows) for column in columns)]

    values_per_row = estimator.n_neighbors + len(titles)
    batches = map_queries(append_predictions, queries, values_per_row, terminal)
    header = join_titles(queries.titles, titles)
    write_table(options.output, header, batches, terminal, queries.delimiter)


def _explain_queries(
    estimator: Any, queries: QueryReader, options: Options, terminal: Terminal
) -> Iterator[str]:
    """Yield the text of `explain_prediction` for each batch, with row numbers for the indices."""
    columns = list_shown_columns(estimator, queries, options.show or (), None)
    row_columns: dict[str, Any] = {"row": get_row_numbers(estimator, terminal).__getitem__}
    for title, _, cells in columns:
        if cells:
            row_columns[f"{title} (input)" if title in row_columns else title] = cells.__getitem__

    def explain_row(batch: QueryBatch, row: int, point: list[float], number: int) -> str:
        ids = "".join(
            f", {format_cell(title)} {format_cell(batch.cells[position][row].strip())}"
            for title, position, _ in columns
            if position is not None
        )
        if row in batch.unusable_rows:
            return f"\nquery {number}{ids}\nno prediction, as it lacks a coordinate\n"
        explanation = estimator.explain_prediction(point)
        if queries.schema.degrees:
            distances = [EARTH_RADIUS_KM * distance for distance in explanation.distances]
            explanation = dataclasses.replace(explanation, distances=distances)
        return f"\nquery {number}{ids}\n{explanation.format_text(row_columns)}\n"

    def explain_batch(batch: QueryBatch, numbers: range) -> str:
        estimator.kneighbors(batch.points, 1)  # Its errors give the row, unlike those for one row.
        points: Any = batch.points.tolist()
        texts = [explain_row(batch, row, points[row], n) for row, n in enumerate(numbers)]
        return f"{describe_search(estimator)}\n" * (numbers[0] == 1) + "".join(texts)

    return map_queries(
        explain_batch, queries, BATCH_RESULT_COUNT // EXPLANATION_BATCH_SIZE, terminal
    )
