"""Whether a score of 0.8 means 80%, group by group."""

import numpy as np

from evenhand.data.levels import Codes
from evenhand.metrics.rates import Floats, Z, ratio

BINS = 10


def calibration(
    scores: Floats,
    positive: Floats,
    groups: Codes,
    n_groups: int,
    weights: Floats | None = None,
    bins: int = BINS,
) -> dict[str, dict[str, Floats]]:
    """By measure, each group's value with its limits, or for ECE with its noise floor."""
    weight = np.ones(len(scores)) if weights is None else weights
    total = np.bincount(groups, weight, n_groups)

    def mean(values: Floats, least: float) -> dict[str, Floats]:
        value = np.bincount(groups, weight * values, n_groups) / total
        squares = np.bincount(groups, (weight * (values - value[groups])) ** 2, n_groups)
        margin = Z * ratio(np.sqrt(squares), total * (squares > 1e-18))
        low, high = np.clip([value - margin, value + margin], least, 1)
        return {"value": value, "low": low, "high": high}

    def by_bin(values: Floats) -> Floats:
        return np.bincount(cells, values, n_groups * bins).astype(float).reshape(n_groups, bins)

    errors = scores - positive
    cells = groups * bins + np.minimum(bins * scores, bins - 1).astype(np.int64)
    # ECE is never negative, so even perfect scores give this much of it on so few rows.
    floor = np.sqrt(2 / np.pi * by_bin(weight**2 * scores * (1 - scores))).sum(axis=1)
    ece = np.abs(by_bin(weight * errors)).sum(axis=1)
    return {
        "ece": {"value": ece / total, "noise_floor": floor / total},
        "brier": mean(errors**2, 0),
        "calibration_offset": mean(errors, -1),
    }
