"""A model's answers, added to the rows of a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from evenhand.data.inputs import to_features, to_texts
from evenhand.data.reading import read_table
from evenhand.data.table import fold
from evenhand.errors import InputError
from evenhand.messages import Notes, Progress, listing
from evenhand.model.trained import Model


def predict_table(
    model: Model,
    table: Any,
    *,
    text: str | None,
    features: Any,
    group: Sequence[str],
    notes: Notes,
    progress: Progress,
) -> tuple[pa.Table, list[str]]:
    """Every row and column as given, then the new columns. Also returns the names of those."""
    if features is None:
        model.require_encoder()
        if (text := text or model.text_column) is None:
            raise InputError("Name the column of texts with --text.")
    group = (group or model.attributes) if model.network.needs_groups else ()
    cells = read_table(table, [*([text] if text else []), *group], keep_all=True)
    groups = model.group_codes({name: cells.column(name) for name in group}, len(cells))
    inputs: Any
    if features is None:
        inputs = to_texts(cells.column(text or ""))
        empty = inputs == ""
    else:
        inputs, empty = to_features(features, rows=len(cells)), np.zeros(len(cells), dtype=bool)
    if empty.any():
        notes.add(
            f"{empty.sum():,} of {len(cells):,} rows have no text, and so no prediction "
            f"(row {listing(np.flatnonzero(empty) + 1, limit=5, quote=False)})."
        )
    probabilities = np.zeros((len(cells), len(model.classes)))
    probabilities[~empty] = model.probabilities(
        model.features(inputs[~empty], notes, progress), None if groups is None else groups[~empty]
    )
    answers = {
        "prediction": pa.array(model.classes).take(pa.array(probabilities.argmax(1), mask=empty)),
        **{
            f"probability_{value}": pa.array(column, mask=empty)
            for value, column in zip(model.classes, probabilities.T, strict=True)
        },
    }
    suffix = _free_suffix(list(answers), cells.names)
    if suffix:
        notes.add(f"The table already has such columns, so the new ones end in {suffix}.")
    result = cells.cells
    for name, column in answers.items():
        result = result.append_column(name + suffix, column)
    return result, result.column_names[len(cells.names) :]


def _free_suffix(new: Sequence[str], old: Sequence[str]) -> str:
    taken = set(map(fold, old))
    suffixes = ("", *(f"_{number}" for number in range(2, len(old) + 2)))
    return next(s for s in suffixes if taken.isdisjoint(fold(name + s) for name in new))
