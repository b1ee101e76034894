"""Iterative nullspace projection (Ravfogel et al. 2020)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from sklearn.linear_model import LogisticRegression

from evenhand.data.levels import Codes
from evenhand.methods.base import Method, Run
from evenhand.methods.refit import HeadRefit, fit_quietly
from evenhand.network import Network
from evenhand.projection import Matrix, extend_basis, nullspace_eraser


@dataclass(frozen=True, kw_only=True)
class Inlp(Method):
    """Remove, one after another, the directions of `h` that tell the group within a class.

    Dev chooses how many. `refit="all"` offers it every iteration, not a thinned list.
    """

    name: ClassVar[str] = "inlp"
    summary: ClassVar[str] = "projects out, one by one, the directions that tell the group"
    after_training: ClassVar[bool] = True

    iterations: int = 300
    refit: Literal["some", "all"] = "some"

    def candidates(self, network: Network, run: Run, exposure: Matrix) -> Iterator[Network]:
        train = run.train
        refit = HeadRefit(network, train, exposure)
        width = refit.hidden.shape[1]
        basis = np.empty((0, width))
        yield refit(nullspace_eraser(basis))
        mixed_classes = np.flatnonzero((train.cell_sizes > 0).sum(axis=1) >= 2)
        offered = 0
        for iteration in range(1, self.iterations + 1 if mixed_classes.size else 0):
            rows = train.labels == run.rng.choice(mixed_classes)
            # Always from the original rows: a product of projections drifts.
            projected = nullspace_eraser(basis)(refit.hidden[rows])
            basis = extend_basis(basis, group_directions(projected, train.groups[rows]))
            last = iteration == self.iterations or len(basis) >= width
            due = self.refit == "all" or iteration in (1, 2, 3, 5, 7) or iteration % 10 == 0
            if (due or last) and len(basis) > offered:
                offered = len(basis)
                yield refit(nullspace_eraser(basis))
            if last:
                return


def group_directions(hidden: Matrix, groups: Codes) -> Matrix:
    """The rows along which a linear classifier tells the groups apart."""
    model = LogisticRegression(C=0.1, class_weight="balanced")
    weight = fit_quietly(model, hidden, groups).coef_
    return weight if len(weight) == 1 else weight - weight.mean(axis=0)
