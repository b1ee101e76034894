"""From rows of text cells, as delimited files and spreadsheets hold them, to named columns."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pyarrow as pa

from evenhand.data.table import MAX_COLUMNS, find_column, fold
from evenhand.errors import InputError
from evenhand.messages import count

MAX_CELL_CHARACTERS = 1_000_000
MAX_ROWS_ABOVE_HEADER = 50

# The columns asked for tell which of these a file is in, so nothing is guessed from statistics.
# The last serves tab-separated corpora, whose texts often hold bare quotation marks.
_DIALECTS: tuple[dict[str, Any], ...] = (
    {"delimiter": ","},
    {"delimiter": ";"},
    {"delimiter": "\t"},
    {"delimiter": "|"},
    {"delimiter": "\t", "quoting": csv.QUOTE_NONE},
)

NumberedRows = Iterable[tuple[int, list[str]]]


@dataclass(frozen=True)
class Header:
    line: int
    names: list[str]
    matches: int  # how many of the columns asked for it holds


def find_header(rows: NumberedRows, wanted: Sequence[str]) -> Header:
    """The first row that holds all the columns asked for, or else the likeliest header."""
    folded = {fold(name) for name in wanted}
    best = Header(0, [], 0)
    for line, cells in islice(rows, MAX_ROWS_ABOVE_HEADER + 1):
        names = [cell.strip() for cell in cells]
        while names and not names[-1]:
            names.pop()
        row = Header(line, names, len(folded.intersection(map(fold, names))))
        if folded and row.matches == len(folded):
            return row
        # A title has one cell and an export's details have two; a data row is no better a guess.
        if (row.matches, min(len(names), 3)) > (best.matches, min(len(best.names), 3)):
            best = row
    return best


def to_columns(
    rows: NumberedRows, header: Header, wanted: Sequence[str], *, source: str, keep_all: bool
) -> pa.Table:
    """The data rows under a header. A row of another width would shift columns, so it stops us."""
    width = len(header.names)
    if not width:
        raise InputError(f"{source} is empty.")
    if width > MAX_COLUMNS:
        raise InputError(f"{source} has {width:,} columns; the limit is {MAX_COLUMNS:,}.")
    positions = {find_column(header.names, name, source=source) for name in wanted}
    kept = sorted(range(width) if keep_all or not positions else positions)
    columns: list[list[str]] = [[] for _ in kept]
    for line, cells in rows:
        if line <= header.line or not "".join(cells).strip() or _repeats(cells, header):
            continue
        if len(cells) < width or (len(cells) > width and "".join(cells[width:]).strip()):
            raise InputError(
                f"Line {line:,} of {source} has {count(len(cells), 'cell')}, but the header has "
                f"{width}. Remove the line if it is not data; put a cell in double quotes if it "
                "holds the separator or a line break."
            )
        for column, position in zip(columns, kept, strict=True):
            column.append(cells[position])
    arrays = [pa.array(column, pa.large_string()) for column in columns]
    return pa.table(arrays, names=[header.names[position] for position in kept])


def _repeats(cells: list[str], header: Header) -> bool:
    """The header again, as where files were joined. In one column it may just as well be data."""
    return len(header.names) > 1 and cells[: len(header.names)] == header.names


def read_delimited(text: str, wanted: Sequence[str], *, source: str, keep_all: bool) -> pa.Table:
    """Parse with the separator under which the header holds the columns asked for."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    top = text[: 2 * MAX_CELL_CHARACTERS]
    headers = [find_header(_rows(top, d, source, strict=False), wanted) for d in _DIALECTS]
    fits = [(h.matches, len(h.names) > 1, -h.line, len(h.names)) for h in headers]
    tables: list[pa.Table] = []
    errors = []
    for dialect, header, fit in zip(_DIALECTS, headers, fits, strict=True):
        # Bare quotation marks can pair up across lines and swallow rows. If every line is a whole
        # row without quoting, that reading wins.
        second_opinion = "quoting" in dialect and len(header.names) > 1
        if fit == max(fits) and (second_opinion or not tables):
            try:
                rows = _rows(text, dialect, source, strict=True)
                tables.append(to_columns(rows, header, wanted, source=source, keep_all=keep_all))
            except InputError as error:
                errors.append(error)
    if not tables:
        raise errors[0]
    return max(tables, key=len)


def _rows(
    text: str, dialect: dict[str, Any], source: str, *, strict: bool
) -> Iterator[tuple[int, list[str]]]:
    # Strict, because a quotation mark that is never closed would swallow the rows after it.
    reader = csv.reader(
        io.StringIO(text, newline=""), skipinitialspace=True, strict=strict, **dialect
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if not strict:
            return
        cause = (
            f"a cell of over {MAX_CELL_CHARACTERS:,} characters, which is the limit"
            if "field limit" in str(error)
            else "a quotation mark that is not closed where its cell ends. Put the whole cell in "
            "double quotes, and double those inside it"
        )
        raise InputError(f"Line {line:,} of {source} has {cause}.") from error
