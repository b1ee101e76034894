"""Logistic regressions for the methods that erase after training."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from evenhand.data.examples import Examples
from evenhand.data.levels import Codes
from evenhand.network import Network
from evenhand.projection import Eraser, Matrix


def fit_quietly(
    model: LogisticRegression, inputs: Matrix, targets: Codes, weights: Matrix | None = None
) -> Any:
    """Fit without warning of the iteration limit: dev judges the result in any case."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(inputs, targets, sample_weight=weights)


class HeadRefit:
    """Gives a frozen network an eraser and a new head. Each fit starts from the one before."""

    def __init__(self, network: Network, train: Examples, weights: Matrix) -> None:
        self.network, self.labels, self.weights = network, train.labels, weights
        self.hidden = network.represent(train.features, train.groups).astype(np.float64)
        self.binary = train.n_classes == 2
        # With two classes scikit-learn fits one vector w. The multinomial optimum is ±w/2, whose
        # penalty is half as large, so C = 2 here is C = 1 there.
        self.model = LogisticRegression(
            C=2.0 if self.binary else 1.0, warm_start=True, max_iter=200
        )

    def __call__(self, eraser: Eraser) -> Network:
        fit_quietly(self.model, eraser(self.hidden), self.labels, self.weights)
        weight, bias = self.model.coef_, self.model.intercept_
        if self.binary:
            weight, bias = np.vstack([-weight, weight]) / 2, np.hstack([-bias, bias]) / 2
        return self.network.erased(eraser, weight, bias)
