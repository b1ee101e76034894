"""Diverse adversaries on the representation (Han et al. 2021)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from evenhand.devices import send
from evenhand.errors import InputError
from evenhand.kernels import Stack, adam, dense
from evenhand.losses.batch import codes, full_precision
from evenhand.options import whole_number

_DISCRIMINATORS = 3
_WIDTH = 300


def _unit_rows(activations: Tensor) -> Tensor:
    return activations / (activations.detach().norm(dim=1, keepdim=True) + 1e-6)


def second_moment(activations: Tensor) -> Tensor:
    """AᵀA / B of the scaled rows, without gradient."""
    columns = _unit_rows(activations.detach()).T.contiguous()
    return dense(columns, columns) / len(activations)


def difference_loss(activations: Tensor, others: Tensor) -> Tensor:
    """The mean squared product of these rows with other rows, given those rows' second moment."""
    rows = _unit_rows(activations)
    # The form is quadratic, so twice the gradient through one side is all of it: one product saved.
    half = (dense(rows.detach(), others) * rows).sum() / len(rows)
    return 2 * half - half.detach()


class _Discriminator(nn.Module):
    def __init__(self, n_inputs: int, n_groups: int) -> None:
        super().__init__()
        self.body = Stack("relu", n_inputs, _WIDTH, _WIDTH)
        self.head = nn.Linear(_WIDTH, n_groups)

    def loss(self, activations: Tensor, groups: Tensor, weights: Tensor | None) -> Tensor:
        losses = cross_entropy(self.head(activations), groups, reduction="none")
        return (losses if weights is None else losses * weights).mean()


class AdversarialLoss:
    """Three discriminators that learn to read the group, and the loss that works against them.

    They have optimisers of their own, and follow `hidden` to its device. This is not a
    `torch.nn.Module`, so that your optimiser cannot pick up their weights.

    Args:
        n_features: The width of `hidden`.
        n_groups: How many groups there are.
        diversity: How strongly the discriminators are kept from reading the same directions.
    """

    def __init__(self, n_features: int, n_groups: int, *, diversity: float = 0.01) -> None:
        self._shape = whole_number(n_features, "n_features"), whole_number(n_groups, "n_groups")
        self._diversity = diversity
        self._discriminators = [_Discriminator(*self._shape) for _ in range(_DISCRIMINATORS)]
        self._optimisers: list[torch.optim.Optimizer] = []

    def __call__(self, hidden: Tensor, groups: Tensor, weights: Tensor | None = None) -> Tensor:
        """Step the discriminators once, and return minus their loss: add it to your own.

        The minus sign is the gradient reversal, so use no reversal layer. Under `torch.no_grad`,
        as in evaluation, the discriminators do not learn.
        """
        with full_precision(hidden, "hidden", 2) as hidden:
            groups = codes(groups, "groups", len(hidden))
            if hidden.shape[1] != self._shape[0] or groups.max() >= self._shape[1]:
                raise InputError(
                    "These adversaries are for {} features and {} groups, ".format(*self._shape)
                    + f"but got {hidden.shape[1]} features and the group {groups.max()}."
                )
            groups = send(groups, hidden.device)
            if not self._optimisers:
                with torch.inference_mode(False):
                    moved = [d.to(hidden.device, hidden.dtype) for d in self._discriminators]
                self._optimisers = [adam(list(d.parameters()), 0.001) for d in moved]
            if torch.is_grad_enabled():
                losses = self._step(hidden, groups, weights)
            else:
                losses = [d.loss(d.body(hidden), groups, weights) for d in self._discriminators]
            return -torch.stack(losses).mean()

    def _step(self, hidden: Tensor, groups: Tensor, weights: Tensor | None) -> list[Tensor]:
        activations = [d.requires_grad_(True).body(hidden.detach()) for d in self._discriminators]
        # Each is kept apart from the others as they stand at its turn: earlier ones have moved.
        moments = {k: second_moment(a) for k, a in enumerate(activations) if k > 0}
        losses = []
        for k, (discriminator, optimiser, own) in enumerate(
            zip(self._discriminators, self._optimisers, activations, strict=True)
        ):
            others = torch.stack([moment for j, moment in moments.items() if j != k]).sum(dim=0)
            loss = discriminator.loss(own, groups, weights)
            optimiser.zero_grad()
            (loss + self._diversity * difference_loss(own, others)).backward()
            optimiser.step()
            # One pass of the moved discriminator serves both the next ones and the penalty.
            moved = discriminator.requires_grad_(False).body(hidden)
            losses.append(discriminator.loss(moved, groups, weights))
            if k + 1 < len(activations):
                moments[k] = second_moment(moved)
        return losses
