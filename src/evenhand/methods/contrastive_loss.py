"""The supervised contrastive loss, SCL, in the two forms of Shen et al. 2022.

`paper` is the printed formula: a sum over anchors, on unit vectors. `reference` is what the
authors' code ran: a mean over anchors, on raw vectors. An anchor's *positives* are the other rows
with its label, and an anchor without any contributes nothing.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import torch
from torch import Tensor

Form: TypeAlias = Literal["paper", "reference"]

# Terms this far below a row's largest add nothing in float64, even beside the reference form's
# floor of 1e-20. Cutting them off keeps subnormal numbers, which are slow, out of the gradient.
_NEGLIGIBLE = -75.0


def _index(labels: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's label among those present, and the sizes of those."""
    _, index, sizes = labels.unique(return_inverse=True, return_counts=True)
    return index, sizes


def _inverse_norms(hidden: Tensor) -> tuple[Tensor, Tensor]:
    norms = torch.linalg.vector_norm(hidden, dim=1)
    return norms, 1 / norms.clamp(min=1e-12)


@dataclass(frozen=True)
class Contrast:
    """One batch of rows, ready to be scored under any labelling of them."""

    vectors: Tensor
    energies: Tensor  # each anchor's log-sum-exp of similarities, which no labelling changes
    temperature: float
    form: Form

    @classmethod
    def of(cls, hidden: Tensor, temperature: float, form: Form) -> "Contrast":
        vectors = hidden * _inverse_norms(hidden)[1].unsqueeze(1) if form == "paper" else hidden
        if len(hidden) < 2:
            return cls(vectors, hidden.new_zeros(len(hidden)), temperature, form)
        return cls(vectors, _Energies.apply(vectors, temperature, form), temperature, form)

    def loss(self, labels: Tensor) -> Tensor:
        index, sizes = _index(labels)
        sums = self.vectors.new_zeros(len(sizes), self.vectors.shape[1])
        sums = sums.index_add(0, index, self.vectors)
        squares = self.vectors.new_zeros(len(sizes)).index_add(
            0, index, self.vectors.square().sum(1)
        )
        energies = self.energies.new_zeros(len(sizes)).index_add(0, index, self.energies)
        # For each label, the sum over its anchors and their positives of (energy - similarity).
        totals = (sizes - 1) * energies - (sums.square().sum(dim=1) - squares) / self.temperature
        divisors = sizes - 1 if self.form == "paper" else sizes * len(labels)
        return (totals[sizes > 1] / divisors[sizes > 1]).sum()


class _Energies(torch.autograd.Function):
    """Each row's log-sum-exp of its similarities to the others, in one B × B buffer.

    Autograd would allocate six such matrices and do three products; this does two products.
    """

    @staticmethod
    def forward(
        ctx: torch.autograd.function.FunctionCtx, vectors: Tensor, temperature: float, form: Form
    ) -> Tensor:
        similarities = (vectors / temperature) @ vectors.T
        if form == "paper":
            similarities.fill_diagonal_(-torch.inf)
        peaks = similarities.amax(dim=1, keepdim=True)
        terms = similarities.sub_(peaks).clamp_(min=_NEGLIGIBLE).exp_().fill_diagonal_(0)
        totals = terms.sum(dim=1, keepdim=True)
        if form == "reference":  # its peak may be the row's own, far above every term
            totals += len(vectors) * 1e-20
        ctx.save_for_backward(vectors / temperature, terms.div_(totals))
        return (peaks + totals.log()).squeeze(1)

    @staticmethod
    def backward(
        ctx: torch.autograd.function.FunctionCtx, *gradients: Tensor
    ) -> tuple[Tensor, None, None]:
        scaled, shares = ctx.saved_tensors  # type: ignore[attr-defined]
        pulls = shares * gradients[0].unsqueeze(1)
        pulls = torch.nn.functional.hardshrink(pulls + pulls.T, 1e-30)
        return pulls @ scaled, None, None


def within_class_loss(
    hidden: Tensor, labels: Tensor, groups: Tensor, n_classes: int, temperature: float, form: Form
) -> Tensor:
    """The mean over classes of SCL(groups), each class's rows being a batch of their own."""
    order, sizes = labels.argsort(stable=True), _index(labels)[1].tolist()
    blocks = zip(hidden[order].split(sizes), groups[order].split(sizes), strict=True)
    losses = [Contrast.of(rows, temperature, form).loss(own) for rows, own in blocks]
    return torch.stack(losses).sum() / (n_classes if form == "paper" else len(sizes))


def loss_difference(hidden: Tensor, labels: Tensor, groups: Tensor, temperature: float) -> Tensor:
    """SCL(labels) - SCL(groups) in the `paper` form, exactly, in time linear in the batch.

    An anchor's energy cancels unless it has positives under just one labelling. What remains are
    similarities within a label, and their sum follows from the sum of that label's vectors.
    """
    norms, inverse = _inverse_norms(hidden)
    (label, label_sizes), (group, group_sizes) = _index(labels), _index(groups)
    sizes = torch.cat([label_sizes, group_sizes])
    members = hidden.new_zeros(len(sizes), len(hidden))
    members.scatter_(0, torch.stack([label, group + len(label_sizes)]), 1.0)
    # Scaling the memberships, not `hidden`, saves every pass over the large matrix but two.
    sums = (members * inverse) @ hidden
    squares = members @ (norms * inverse).square()
    signs = torch.cat([-torch.ones_like(label_sizes), torch.ones_like(group_sizes)]) * (sizes > 1)
    total = (signs * (sums.square().sum(dim=1) - squares) / (sizes - 1).clamp(min=1)).sum()
    total = total / temperature

    surplus = (label_sizes[label] > 1).long() - (group_sizes[group] > 1).long()
    if len(alone := surplus.nonzero().squeeze(1)):
        anchors = hidden[alone] * (inverse[alone] / temperature).unsqueeze(1)
        similarities = (anchors @ hidden.T * inverse).scatter(1, alone.unsqueeze(1), -torch.inf)
        total = total + (surplus[alone] * similarities.logsumexp(dim=1)).sum()
    return total
