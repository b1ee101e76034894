"""A score against those of the same text about other people."""

import numpy as np

from evenhand.metrics.rates import Floats
from evenhand.probes.calling.scores import without_rounding


def from_the_others(grid: Floats) -> Floats:
    """Each cell minus the median of the other cells of its row. NaN marks a cell without a text.

    Against the mean, one term that is singled out would shift all the others the opposite way.
    """
    order = np.argsort(grid, axis=1)  # NaN goes last
    ordered, ranks = np.take_along_axis(grid, order, axis=1), np.argsort(order, axis=1)
    others = (~np.isnan(grid)).sum(axis=1, keepdims=True) - 1
    middles = [
        np.take_along_axis(ordered, (place + (place >= ranks)).clip(0, grid.shape[1] - 1), axis=1)
        for place in ((others - 1) // 2, others // 2)
    ]
    return without_rounding(np.where(others > 0, grid - (middles[0] + middles[1]) / 2, np.nan))
