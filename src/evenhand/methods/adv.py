"""Diverse adversaries on the representation (Han et al. 2021)."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from evenhand.methods.base import Axis, Hooks, Method, Run, Step, half_decades
from evenhand.network import Network

_DISCRIMINATORS = 3
_WIDTH = 300


@dataclass(frozen=True, kw_only=True)
class Adv(Method):
    """Train against three discriminators that read the group from `h`, each in its own way."""

    name: ClassVar[str] = "adv"
    summary: ClassVar[str] = "trains against adversaries that read the group from the hidden layer"
    grid: ClassVar[dict[str, Axis]] = {
        "strength": Axis(half_decades(0.01, 100), 1.0),
        "diversity": Axis((0.01, 1.0, 100.0), 0.01),
    }

    strength: float | None = None
    diversity: float | None = None

    def start(self, run: Run) -> Hooks:
        return Adversaries(
            run.shape.n_groups,
            self.value("strength", run.shape),
            self.value("diversity", run.shape),
        )


def _unit_rows(activations: Tensor) -> Tensor:
    return activations / (activations.detach().norm(dim=1, keepdim=True) + 1e-6)


def second_moment(activations: Tensor) -> Tensor:
    """AᵀA / B of the scaled rows, without gradient."""
    rows = _unit_rows(activations.detach())
    return rows.T @ rows / len(rows)


def difference_loss(activations: Tensor, others: Tensor) -> Tensor:
    """The mean squared product of these rows with other rows, given those rows' second moment."""
    rows = _unit_rows(activations)
    # The form is quadratic, so twice the gradient through one side is all of it: one product saved.
    half = ((rows.detach() @ others) * rows).sum() / len(rows)
    return 2 * half - half.detach()


class _Discriminator(nn.Module):
    def __init__(self, n_inputs: int, n_groups: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(n_inputs, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU()
        )
        self.head = nn.Linear(_WIDTH, n_groups)
        self.optimiser = torch.optim.Adam(self.parameters(), lr=0.001, fused=True)

    def loss(self, activations: Tensor, step: Step) -> Tensor:
        return step.mean(cross_entropy(self.head(activations), step.groups, reduction="none"))


class Adversaries(Hooks):
    def __init__(self, n_groups: int, strength: float, diversity: float) -> None:
        self.n_groups, self.strength, self.diversity = n_groups, strength, diversity
        self.discriminators: list[_Discriminator] = []
        self.losses: list[Tensor] = []

    def shape_network(self, network: Network) -> None:
        width = network.head.in_features
        self.discriminators = [_Discriminator(width, self.n_groups) for _ in range(_DISCRIMINATORS)]

    def before_step(self, step: Step) -> None:
        hidden = step.hidden.detach()
        activations = [d.requires_grad_(True).body(hidden) for d in self.discriminators]
        # Each is kept apart from the others as they stand at its turn: earlier ones have moved.
        moments = {k: second_moment(a) for k, a in enumerate(activations) if k > 0}
        self.losses = []
        for k, (discriminator, own) in enumerate(
            zip(self.discriminators, activations, strict=True)
        ):
            others = torch.stack([moment for j, moment in moments.items() if j != k]).sum(dim=0)
            loss = discriminator.loss(own, step) + self.diversity * difference_loss(own, others)
            discriminator.optimiser.zero_grad()
            loss.backward()
            discriminator.optimiser.step()
            # One pass of the moved discriminator serves both the next ones and the penalty.
            moved = discriminator.requires_grad_(False).body(step.hidden)
            self.losses.append(discriminator.loss(moved, step))
            if k + 1 < len(activations):
                moments[k] = second_moment(moved)

    def penalty(self, step: Step) -> Tensor:
        # The minus sign is the gradient reversal.
        return -self.strength * torch.stack(self.losses).mean()
