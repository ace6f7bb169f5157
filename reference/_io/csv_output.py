"""CSV output that is safe to open in a spreadsheet: text never becomes a formula.

>>> print(format_csv([["=A1", "-1"], ["a,b", "+x"]]), end="")
'=A1,"a,b"
-1,'+x
"""

import re
from collections.abc import Sequence

from .number_formats import is_number

# Includes the delimiters at which a spreadsheet in another locale would split.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')
_FORMULA = re.compile(r"\s*[-=+@＝＋－＠].|[\t\r]", re.DOTALL)


def format_csv(columns: Sequence[Sequence[str]], delimiter: str = ",") -> str:
    """Return the rows of `columns`, with `delimiter` between cells and a line feed after each."""
    escaped = [_escape_column(cells, delimiter) for cells in columns]
    return "\n".join([*map(delimiter.join, zip(*escaped)), ""])


def _escape_column(cells: Sequence[str], delimiter: str) -> Sequence[str]:
    unsigned = ("\0" + "\0".join(cells)).replace("\0-", "").encode(errors="replace")
    plain = b"0123456789.\0" + b"," * (delimiter != ",")
    if not unsigned.translate(None, plain) and all(cells):  # Fast path for plain numbers.
        return cells
    return list(
        map({cell: _escape_cell(cell, delimiter) for cell in set(cells)}.__getitem__, cells)
    )


def _escape_cell(cell: str, delimiter: str) -> str:
    cell = cell.strip(" ")
    if _FORMULA.match(cell) and not is_number(cell):
        cell = "'" + cell
    needs_quotes = delimiter in cell or (_NEEDS_QUOTES.search(cell) and not is_number(cell))
    if needs_quotes or (delimiter == " " and len(cell.split()) != 1):
        return '"' + cell.replace('"', '""') + '"'
    return cell
