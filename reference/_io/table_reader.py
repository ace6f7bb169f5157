"""A delimited file as a header and a stream of batches of cells."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice
from typing import NamedTuple

from .dataset import select_items
from .delimiters import Row, detect_layout, make_cell_size_error, parse_sample, split_lines
from .footer import (
    MAX_FOOTER_ROW_COUNT,
    ColumnSummer,
    find_footer_word,
    is_remark,
    is_totals_row,
    names_totals,
)
from .header import HeaderDetector, HeaderPredicate
from .messages import Omission, format_count, format_list
from .number_formats import detect_decimal_mark, has_fractions, is_number, strip_unit
from .text import IdleBlock

# The layout is detected from this many lines, or from fewer if they exceed SAMPLE_LENGTH.
SAMPLE_LINE_COUNT = 200
SAMPLE_LENGTH = 1 << 15
# Larger batches need fewer calls, but overflow the CPU cache.
BATCH_CELL_COUNT = 1 << 16

_COMMENT = re.compile(r"\s*(?:#+(?:\s|$)|```)")
_SENTINEL = "\ufdd0"  # Appended as the last line. An unclosed quotation mark absorbs it.
_UNCLOSED_QUOTE = "line {} has a quotation mark that is not closed"


class Batch(NamedTuple):
    """Consecutive rows as `columns` of cells, and the `lines` on which the rows start."""

    lines: Sequence[int]
    columns: list[Sequence[str]]

    def select_rows(self, indices: Sequence[int]) -> Batch:
        """Return the rows at `indices`."""
        return Batch(
            select_items(self.lines, indices),
            [select_items(cells, indices) for cells in self.columns],
        )


class TableReader:
    """Detects the layout from the first lines of `blocks`, then reads the data once.

    `mark` is the decimal mark, if known, and `missing_words` are further missing values.
    """

    row_noun = "line"
    _idle_line = 0  # The last line of the latest `IdleBlock`.

    def __init__(
        self,
        blocks: Iterable[str],
        is_header: HeaderPredicate,
        mark: str | None,
        missing_words: Sequence[str],
    ) -> None:
        self._line_count = 0
        lines = chain.from_iterable(map(self._split_block, blocks))
        offset, comment, head = self._read_head(lines, is_header)
        self.layout = detect_layout(["\n" if _COMMENT.match(line) else line for line in head], mark)
        rows = parse_sample(head, self.layout.delimiter, offset + 1)
        rows = [row for row in rows if not _COMMENT.match(row.cells[0]) or self._is_full(row.cells)]
        detector = HeaderDetector(rows, self.layout, is_header, missing_words)
        start = detector.find_data_start()
        header = detector.select_header(start)
        if rows and start == len(rows) and "\n" in rows[-1].cells[-1]:
            raise ValueError(_UNCLOSED_QUOTE.format(rows[-1].line))
        self.header = header.cells if header else self._parse_commented_header(comment)
        self.sample = list(filter(None, detector.conformed[start:]))
        sample_cells = set(chain.from_iterable(self.sample)).difference(missing_words)
        self.decimal_mark = detect_decimal_mark(map(strip_unit, sample_cells))
        self.notes: list[str] = []
        if skipped := [
            f"line {row.line}" for row in rows[:start] if not header or row.line != header.line
        ]:
            self.notes.append(Omission(f"skipped above the data: {format_list(skipped)}"))
        self._line_offset = rows[start].line - 1 if start < len(rows) else offset + len(head)
        self._lines = chain(head[self._line_offset - offset :], lines, [_SENTINEL])
        self._ragged_rows: dict[int, int] = {}  # Cell counts, by line.
        self._footer = Batch([], [()] * self.layout.width)  # The last rows, if they may be one.

    def resolve_names(self, first_column: Sequence[str]) -> list[str] | None:
        """Return a name per column, or None. A short header requires a key in `first_column`."""
        if self.header is None or len(self.header) == self.layout.width:
            return self.header
        distinct = set(map(str.strip, first_column))
        if len(distinct) == len(first_column) and not has_fractions(distinct):
            return ["", *self.header] + [""] * (self.layout.width - len(self.header) - 1)
        self.notes.append(
            f"the header has {len(self.header)} names for {self.layout.used_width} columns, and "
            "column 1 does not name the rows, so the names are not used"
        )
        return None

    def read_batches(
        self,
        sum_column: ColumnSummer,
        is_comment: Callable[[str], bool],
        cell_count: int = BATCH_CELL_COUNT,
    ) -> Iterator[Batch]:
        """Yield the data in batches of about `cell_count` cells, or fewer if the input is idle.

        Blank rows, comments and a footer are left out, and ragged rows are left for
        `list_problems`. `sum_column` covers the batches yielded so far. `is_comment` tells whether
        the text of a last row with no other cell is a remark, and not data.
        """

        def is_footer(cells: Sequence[str]) -> bool:
            return is_comment(cells[0]) if is_remark(cells) else is_totals_row(cells, sum_column)

        for batch in self._read_rows(max(16, cell_count // self.layout.width)):
            if batch.lines:
                yield batch
            # Deferred rows that are data even as the last rows need not wait for further input.
            rows = zip(*self._footer.columns)
            if self._footer.lines and self._idle_line and not any(map(is_footer, rows)):
                batch, self._footer = self._footer, self._footer.select_rows([])
                yield batch
        data_rows = []
        for index, (line, *cells) in enumerate(zip(self._footer.lines, *self._footer.columns)):
            location = f"{self.row_noun} {line}"
            if is_footer(cells):
                self.notes.append(Omission(f"left out {location}, as totals or a remark"))
                continue
            data_rows.append(index)
            if any(map(names_totals, cells)):
                self.notes.append(f"kept {location}, as its numbers are not sums or means")
        if data_rows:
            yield self._footer.select_rows(data_rows)

    def list_problems(self) -> list[str]:
        """Return a message on the ragged rows that were skipped so far, if there are any."""
        if not self._ragged_rows:
            return []
        line, *others = self._ragged_rows
        count = format_count(self._ragged_rows[line], "cell")
        message = f"line {line} has {count}, but the other rows have {self.layout.width}"
        return [message + f" (likewise line {format_list(list(map(str, others)))})" * bool(others)]

    def _split_block(self, block: str) -> Iterable[str]:
        self._line_count += block.count("\n")
        if isinstance(block, IdleBlock):
            self._idle_line = self._line_count
        return io.StringIO(block)

    def _read_head(
        self, lines: Iterator[str], is_header: HeaderPredicate
    ) -> tuple[int, str, list[str]]:
        """Return the number of leading comments and blank lines, the last one, and the sample."""
        offset, comment, count, length = 0, "", 0, 0
        head: list[str] = []
        for line in lines:
            if not head and (line.isspace() or _COMMENT.match(line)):
                offset, comment = offset + 1, line
                continue
            head.append(line)
            count, length = count + (not line.isspace()), length + len(line)
            if count == SAMPLE_LINE_COUNT or length > SAMPLE_LENGTH * (1 if count > 11 else 64):
                break
            if offset + len(head) == self._idle_line and _has_data_row(head, is_header):
                break
        return offset, comment, head

    def _read_rows(self, row_count: int) -> Iterator[Batch]:
        reader, offset = split_lines(self._lines, self.layout.delimiter), self._line_offset
        is_finished = False
        while not is_finished:
            first_line, rows = offset + reader.line_num + 1, []
            try:
                for row in islice(reader, row_count):
                    rows.append(row)
                    if self._idle_line and offset + reader.line_num == self._idle_line:
                        break
            except csv.Error:
                raise make_cell_size_error(_number_lines(rows, first_line)[-1]) from None
            lines: Sequence[int] = range(first_line, first_line + len(rows))
            if offset + reader.line_num != lines[-1]:
                lines = _number_lines(rows, first_line)[:-1]
                self._check_quotes(rows, lines)
            if is_finished := rows[-1] == [_SENTINEL]:
                rows, lines = rows[:-1], lines[:-1]
            yield self._defer_footer(self._transpose_rows(rows, lines))

    def _defer_footer(self, batch: Batch) -> Batch:
        """Prepend the deferred rows to `batch`, and defer the last rows that may be a footer."""
        if not batch.lines or self.layout.used_width < 2:
            return batch
        if self._footer.lines:
            pairs = zip(self._footer.columns, batch.columns)
            batch = Batch([*self._footer.lines, *batch.lines], [[*a, *b] for a, b in pairs])
        end = row_count = len(batch.lines)
        while end > max(0, row_count - MAX_FOOTER_ROW_COUNT):
            cells = [column[end - 1] for column in batch.columns]
            position = find_footer_word(cells)
            if position is None or batch.columns[position].count(cells[position]) > 1:
                break
            end -= 1
        self._footer = batch.select_rows(range(end, row_count))
        return batch if end == row_count else batch.select_rows(range(end))

    def _is_full(self, cells: list[str]) -> bool:
        return self.layout.width > 1 and self.layout.conform_row(cells) is not None

    def _parse_commented_header(self, comment: str) -> list[str] | None:
        """Return the names in a `comment` directly above the data, as NumPy writes them."""
        for _, cells in parse_sample([comment.lstrip("# "), comment], self.layout.delimiter):
            if self._is_full(cells) and not any(map(is_number, cells)):
                return self.layout.conform_row(cells)
        return None

    def _transpose_rows(self, rows: list[list[str]], lines: Sequence[int]) -> Batch:
        if set(map(len, rows)) == {self.layout.width}:
            columns: list[Sequence[str]] = list(zip(*rows))
            if all(map(str.strip, columns[0])) and "```" not in columns[0]:
                return Batch(lines, columns)
        kept = []
        for line, cells in zip(lines, rows):
            if not any(map(str.strip, cells)) or cells == ["```"]:
                continue
            if conformed := self.layout.conform_row(cells):
                kept.append(Row(line, conformed))
            elif not _COMMENT.match(cells[0]):
                self._ragged_rows[line] = len(cells)
        return Batch([row.line for row in kept], list(zip(*(row.cells for row in kept))))

    def _check_quotes(self, rows: list[list[str]], lines: Sequence[int]) -> None:
        """Allow a cell to span several lines, but not to contain complete rows."""
        delimiter, per_row = self.layout.delimiter[0], self.layout.width - 1
        for line, cells in zip(lines, rows):
            for cell in cells:
                breaks = cell.count("\n")
                if breaks and (_SENTINEL in cell or cell.count(delimiter) == per_row * breaks):
                    raise ValueError(_UNCLOSED_QUOTE.format(line))


def _has_data_row(head: list[str], is_header: HeaderPredicate) -> bool:
    """Return whether the lines `head` reach a data row, in any layout. It can err toward False."""
    has_header = False
    for line in head:
        cells = [cell.strip(' "\n') for cell in re.split(r"[,;|\t]", line)]
        cells = cells if len(cells) > 1 else line.split()
        if not any(cells) or _COMMENT.match(line):
            continue
        is_known_header = is_header(cells)
        value_count = sum(strip_unit(cell).lstrip("+-−.")[:1].isdigit() for cell in cells)
        # In a title, words outnumber or equal the numbers, and only spaces separate them.
        has_values = value_count > (len(cells) // 2 if cells == line.split() else 0)
        if not is_known_header and (has_header or has_values or is_known_header is False):
            return True
        has_header = has_header or bool(is_known_header)
    return False


def _number_lines(rows: list[list[str]], first_line: int) -> list[int]:
    """Return the line on which each of `rows` starts, and the line after the last."""
    return list(accumulate((1 + "".join(row).count("\n") for row in rows), initial=first_line))
