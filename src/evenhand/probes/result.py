"""What every probe returns."""

import copy
from typing import Any

import pyarrow as pa

from evenhand.auditing.report.flat import REPORT_FORMATS
from evenhand.data.writing import write_table
from evenhand.display.html import to_html, to_notebook_html
from evenhand.files import PathLike, check_output, check_suffix, to_json, write_text
from evenhand.frames import to_frame
from evenhand.messages import Notes
from evenhand.probes.gate import Condition
from evenhand.probes.report import page

_SCHEMA = pa.schema(
    dict.fromkeys(("measure", "part", "group"), pa.string())
    | dict.fromkeys(("value", "low", "high"), pa.float64())
    | {"n": pa.int64(), "few_rows": pa.bool_(), "p_value": pa.float64(), "p_adjusted": pa.float64()}
)


class Probe:
    """The figures and findings of one probe. It has one shape, whatever the kind."""

    def __init__(self, summary: dict[str, Any]) -> None:
        self._summary = summary

    @property
    def findings(self) -> list[str]:
        """What the probe caught, the weightiest first. Empty if it caught nothing."""
        return [finding["sentence"] for finding in self._summary["findings"]]

    def holds(self, condition: str) -> bool:
        """Whether a condition such as "flip_rate>0.05" holds. One on an undefined value raises."""
        return Condition.parse(condition).judge(self._summary, Notes())["holds"]

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with --json."""
        return copy.deepcopy(self._summary)

    def to_frame(self, backend: str = "pandas") -> Any:
        """One row per measure, part and group: a "pandas", "polars" or "pyarrow" frame."""
        return to_frame(self._table(), backend)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the page (.html), everything (.json), or the figures (.csv and other tables)."""
        file = check_output(path, folder=False, overwrite=overwrite)
        if (suffix := check_suffix(file, REPORT_FORMATS)) in (".html", ".json"):
            write_text(
                file, to_json(self._summary) if suffix == ".json" else to_html(page(self._summary))
            )
        else:
            write_table(self._table(), file)

    def _table(self) -> pa.Table:
        return pa.Table.from_pylist(self._summary["estimates"], _SCHEMA)

    def __repr__(self) -> str:
        return "\n".join(self._summary["finding"])

    def _repr_html_(self) -> str:
        return to_notebook_html(page(self._summary))
