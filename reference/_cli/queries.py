"""The query loop that `predict`, `neighbors` and `evaluate --test` share."""

from collections.abc import Callable, Iterator

from .._io.query_reader import QueryBatch, QueryReader
from .._io.text import format_source
from .inputs import translate_errors
from .terminal import Terminal

# The values in the results of one batch. It bounds memory for any k; fewer need more calls.
BATCH_RESULT_COUNT = 1 << 19


def map_queries[T](
    function: Callable[[QueryBatch, range], T],
    queries: QueryReader,
    values_per_row: int,
    terminal: Terminal,
) -> Iterator[T]:
    """Yield `function(batch, row_numbers)` for each batch of `queries`, and report progress."""
    source, row_count = format_source(queries.source), 0
    terminal.set_progress("querying")
    for batch in queries.read_batches(max(16, BATCH_RESULT_COUNT // values_per_row)):
        row_numbers = range(row_count + 1, row_count + len(batch.points) + 1)
        with translate_errors(source, queries.schema, row_numbers):
            result = function(batch, row_numbers)
        yield result
        row_count = row_numbers[-1]
        terminal.set_progress(f"{row_count:,} rows processed")
    terminal.add_notices(queries.notes, source)
