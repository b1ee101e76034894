"""An audit's rates as one flat table."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from evenhand.auditing.views import describe
from evenhand.errors import InputError

_FORMATS = (".html", ".json", ".csv", ".tsv", ".jsonl", ".parquet")


def check_report_format(path: Path) -> str:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"The name of {path} must end in one of {', '.join(_FORMATS)}.")
    return path.suffix.lower()


def rates_table(summary: dict[str, Any]) -> pa.Table:
    """The same columns for one attribute or three. A crossed group reads "female / old"."""
    return pa.Table.from_pylist(
        [
            {
                "prediction": entry["prediction"],
                "attributes": " / ".join(entry["group"]),
                "group": describe(entry["group"]),
                **{name: entry[name] for name in ("class", "metric", "value", "low", "high", "n")},
            }
            for entry in summary["rates"]
        ]
    )
