"""FairBatch (Roh et al. 2021), for equal opportunity over any number of classes."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from evenhand.methods.balanced import CHOOSES_ROWS
from evenhand.methods.base import Axis, Hooks, Method, Plan, Run, half_decades
from evenhand.metrics.rates import Floats, ratio
from evenhand.network import Network


@dataclass(frozen=True, kw_only=True)
class FairBatch(Method):
    """Before each epoch, move each class's sampling towards the group with the higher loss."""

    name: ClassVar[str] = "fairbatch"
    summary: ClassVar[str] = "samples more often from the groups with a higher loss"
    grid: ClassVar[dict[str, Axis]] = {"strength": Axis(half_decades(1e-3, 0.316), 0.05)}
    claims: ClassVar[frozenset[str]] = frozenset({CHOOSES_ROWS})

    strength: float | None = None

    def start(self, run: Run) -> Hooks:
        return _Sampler(run, self.value("strength", run.shape))


def shift_shares(shares: Floats, cell_losses: Floats, sizes: Floats, step: float) -> Floats:
    """One class's new shares. All three arrays cover its non-empty cells."""
    excess = cell_losses - np.average(cell_losses, weights=sizes)
    furthest = np.abs(excess).argmax()
    change = np.full(len(shares), -1 / (len(shares) - 1))
    change[furthest] = 1
    shares = shares + np.sign(excess[furthest]) * step * change
    shares = shares - min(shares.min(), 0)
    return shares / shares.sum()


class _Sampler(Hooks):
    def __init__(self, run: Run, step: float) -> None:
        self.train, self.rng, self.step = run.train, run.rng, step
        self.sizes = run.train.cell_sizes
        self.class_sizes = self.sizes.sum(axis=1, keepdims=True)
        self.shares = self.sizes / np.maximum(self.class_sizes, 1)
        self.rows = run.train.rows_by_cell()

    def plan_epoch(self, network: Network) -> Plan:
        train = self.train
        logits = torch.from_numpy(network.logits(train.features, train.groups))
        losses = cross_entropy(logits, torch.from_numpy(train.labels), reduction="none")
        totals = np.bincount(train.cells, losses.numpy(), minlength=self.sizes.size)
        means = ratio(totals.reshape(self.sizes.shape), self.sizes)
        for shares, cell_losses, sizes in zip(self.shares, means, self.sizes, strict=True):
            if (filled := sizes > 0).sum() >= 2:
                shares[filled] = shift_shares(
                    shares[filled], cell_losses[filled], sizes[filled], self.step
                )
        # Quotas are rounded per epoch: rounding per batch would starve the small classes.
        quotas = np.floor(self.shares * self.class_sizes + 0.5).astype(int).ravel()
        drawn = [
            np.resize(self.rng.permutation(rows), quota)
            for rows, quota in zip(self.rows, quotas, strict=True)
        ]
        return Plan(np.concatenate(drawn))
