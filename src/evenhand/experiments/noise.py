"""Whether one method leads another on test by more than noise.

There are two kinds of noise: which rows happen to be in the test split, and which seeds were run.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse, stats

from evenhand.data.examples import Examples
from evenhand.experiments.goal import Goal
from evenhand.experiments.scoring import Scored
from evenhand.metrics.gaps import Recalls
from evenhand.metrics.rates import ALPHA, Floats

_DRAWS = 1000
_DRAWS_AT_ONCE = 50


def verdict(first: Sequence[Scored], second: Sequence[Scored], test: Examples, goal: Goal) -> str:
    """How `first` stands to `second` on the goal: "better", "worse" or "within_noise"."""
    value = np.vectorize(goal.value)
    sides = [np.array([list(run.figures.values()) for run in runs]) for runs in (first, second)]
    lead = goal.value(*sides[1].mean(axis=0)) - goal.value(*sides[0].mean(axis=0))

    resampled = _resample([*first, *second], test)
    halves = np.split(resampled, [len(first)])
    row_variance = np.var(value(*halves[1].mean(axis=0)) - value(*halves[0].mean(axis=0)), ddof=1)
    seed_parts = [
        (np.var(value(*side.T), ddof=1) / len(side), len(side) - 1)
        for side in sides
        if len(side) > 1
    ]
    variance = row_variance + sum(part for part, _ in seed_parts)
    # Welch and Satterthwaite: a spread taken over three seeds is itself uncertain.
    doubt = row_variance**2 / _DRAWS + sum(part**2 / degrees for part, degrees in seed_parts)
    margin = stats.t.ppf(1 - ALPHA / 2, variance**2 / doubt) * np.sqrt(variance) if doubt else 0
    return "better" if lead > margin else "worse" if lead < -margin else "within_noise"


def _resample(runs: Sequence[Scored], test: Examples) -> Floats:
    """Runs × (accuracy, gap, leakage) × draws, all runs on the same redrawn rows.

    Rows that agree in cell and in every outcome are interchangeable, so only counts are drawn.
    """
    shape = runs[0].recalls.sizes.shape
    outcomes = [flags for run in runs for flags in (run.right, run.exposed)]
    patterns, sizes = np.unique(
        np.column_stack([test.labels * shape[1] + test.groups, *outcomes]),
        axis=0,
        return_counts=True,
    )
    to_cells = sparse.csr_array(
        (np.ones(len(sizes)), (np.arange(len(sizes)), patterns[:, 0])),
        shape=(len(sizes), shape[0] * shape[1]),
    )
    rng = np.random.default_rng(0)
    figures = np.empty((len(runs), 3, _DRAWS))
    for start in range(0, _DRAWS, _DRAWS_AT_ONCE):
        counts = rng.multinomial(len(test), sizes / len(test), size=_DRAWS_AT_ONCE)
        cell_sizes = (counts @ to_cells).reshape(-1, *shape)
        for index, own in enumerate(figures[:, :, start : start + _DRAWS_AT_ONCE]):
            right, exposed = patterns[:, 1 + 2 * index], patterns[:, 2 + 2 * index]
            recalls = Recalls(((counts * right) @ to_cells).reshape(-1, *shape), cell_sizes)
            own[:] = recalls.accuracy, recalls.gap, counts @ exposed / len(test)
    return figures
