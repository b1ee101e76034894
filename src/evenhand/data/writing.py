"""Tables out, in the format that the file's name asks for."""

import csv
import json
import math
import re
from pathlib import Path

import pyarrow as pa

from evenhand.errors import InputError
from evenhand.files import check_suffix, replacing
from evenhand.messages import first_line

TABLE_FORMATS = (".csv", ".tsv", ".jsonl", ".parquet")
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"\s*[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?\s*")


def write_table(cells: pa.Table, path: Path) -> int:
    """Write a table, and return how many cells got an apostrophe so as to stay text.

    A spreadsheet runs a CSV cell that starts with =, +, - or @ as a formula. JSON Lines and
    Parquet have no such trouble and hold every cell as it is.
    """
    suffix = check_suffix(path, TABLE_FORMATS)
    with replacing(path) as temporary:
        if suffix in _SEPARATORS:
            return _write_delimited(cells, temporary, _SEPARATORS[suffix])
        if suffix == ".parquet":
            import pyarrow.parquet

            try:
                pyarrow.parquet.write_table(cells, temporary)
            except pa.ArrowNotImplementedError as error:
                raise InputError(
                    f"Cannot write {path}: {first_line(error)}. Use .jsonl."
                ) from error
        else:
            _write_json_lines(cells, temporary)
    return 0


def _write_json_lines(cells: pa.Table, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for batch in cells.to_batches(10_000):
            for row in batch.to_pylist():
                strict = {
                    name: None if isinstance(value, float) and not math.isfinite(value) else value
                    for name, value in row.items()
                }
                file.write(json.dumps(strict, ensure_ascii=False, default=str) + "\n")


def _write_delimited(cells: pa.Table, path: Path, separator: str) -> int:
    guarded = 0

    def as_text(cell: object) -> object:
        nonlocal guarded
        if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
            guarded += 1
            return "'" + cell
        return cell

    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(as_text, cells.column_names))
        for batch in cells.to_batches(10_000):
            columns = [map(as_text, column.to_pylist()) for column in batch.columns]
            writer.writerows(zip(*columns, strict=True))
    return guarded
