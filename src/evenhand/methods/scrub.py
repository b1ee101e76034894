"""Scrub: a model whose representation tells nothing of the group beyond what the label does."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from evenhand.data.examples import Examples
from evenhand.methods.balanced import CHOOSES_ROWS
from evenhand.methods.base import Axis, Hooks, Method, Plan, Run, Step
from evenhand.methods.gate import SHAPES_NETWORK
from evenhand.methods.leace import ERASES
from evenhand.network import Erase, Network
from evenhand.projection import Eraser, leace_eraser

_RAMP_EPOCHS = 10  # at full strength from the start, the easiest match is to learn nothing
_ERASER_ROWS = 100_000  # bounds the memory; the largest cells give way first


@dataclass(frozen=True, kw_only=True)
class Scrub(Method):
    """Erase the group from the input, keep `h` no wider than the answer, and match what is left.

    Erasure removes the group's mean, but not its higher moments. A narrow `h` has no spare
    direction for those to hide in, and is small enough for a kernel to compare whole distributions.
    """

    name: ClassVar[str] = "scrub"
    summary: ClassVar[str] = (
        "erases the group, narrows the hidden layer and matches the groups in it"
    )
    grid: ClassVar[dict[str, Axis]] = {"strength": Axis((1.0, 2.0, 4.0), 2.0)}
    claims: ClassVar[frozenset[str]] = frozenset({CHOOSES_ROWS, SHAPES_NETWORK, ERASES})

    strength: float | None = None

    def start(self, run: Run) -> Hooks:
        return _Scrubbing(run.train, self.value("strength", run.shape))


def input_eraser(train: Examples) -> Eraser:
    """LEACE of the group *within* classes, so that a group which implies a class spares it."""
    rows = train.take(train.sample(_ERASER_ROWS))
    filled = rows.cell_sizes > 0
    expected = filled / filled.sum(axis=1, keepdims=True)
    concept = np.eye(rows.n_groups)[rows.groups] - expected[rows.labels]
    return leace_eraser(rows.features.astype(np.float64), concept, rows.balancing_weights())


def discrepancy(hidden: Tensor, groups: Tensor) -> Tensor | None:
    """Half the squared MMD, averaged over the pairs of groups with two rows or more each."""
    _, index, sizes = groups.unique(return_inverse=True, return_counts=True)
    if (n_groups := int((sizes > 1).sum())) < 2:
        return None
    # Standardised with its gradient, so that making the group faint gains nothing.
    centred = hidden - hidden.mean(dim=0)
    points = centred * (centred.square().mean(dim=0) + 1e-12).rsqrt() / hidden.shape[1] ** 0.5
    squares = points.square().sum(dim=1)
    # The floor keeps subnormal numbers, which are slow, out of the narrow kernel.
    wide = (torch.addmm(-squares / 2, points, points.T) - squares[:, None] / 2).clamp(min=-10).exp()
    members = (index[:, None] == torch.nonzero(sizes > 1).T).to(hidden.dtype)
    sizes = sizes[sizes > 1].to(hidden.dtype)
    sums = members.T @ (wide + wide.square().square()) @ members / 2
    # Without each row's likeness to itself, which would reward squeezing a class into one point.
    means = (sums - sizes.diag()) / (sizes.outer(sizes) - sizes.diag())
    return means.trace() / n_groups - (means.sum() - means.trace()) / (n_groups * (n_groups - 1))


class _Scrubbing(Hooks):
    def __init__(self, train: Examples, strength: float) -> None:
        self.train, self.strength, self.epoch = train, strength, 0
        self.plan = Plan(np.arange(len(train)), train.balancing_weights())

    def shape_network(self, network: Network) -> None:
        network.input_erasers.append(Erase(input_eraser(self.train)))
        network.add_neck(self.train.n_classes - 1)  # all that a softmax can use

    def plan_epoch(self, network: Network) -> Plan:
        self.epoch += 1
        return self.plan

    def penalty(self, step: Step) -> Tensor | None:
        classes = (step.labels == label for label in step.labels.unique())
        parts = (discrepancy(step.hidden[rows], step.groups[rows]) for rows in classes)
        if not (defined := [part for part in parts if part is not None]):
            return None
        return self.strength * min(1, self.epoch / _RAMP_EPOCHS) * torch.stack(defined).mean()
