"""Equal-opportunity penalties on the losses of cells (Shen et al. 2022, "Optimising ...")."""

from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor

from evenhand.methods.base import Axis, Method, Shape, Step, half_decades


def _means(losses: Tensor, keys: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For the keys present: the mean loss of each, each row's index among them, and their sizes.

    A cell that is absent from the batch has no loss, not a loss of zero.
    """
    _, index, sizes = keys.unique(return_inverse=True, return_counts=True)
    return losses.new_zeros(len(sizes)).index_add(0, index, losses) / sizes, index, sizes


@dataclass(frozen=True, kw_only=True)
class _EqualLosses(Method):
    strength: float | None = None

    def axes(self, shape: Shape) -> dict[str, Axis]:
        # The sum grows with the number of cells, so the default shrinks with it.
        return {"strength": Axis(half_decades(1e-3, 1), 0.5 / shape.n_classes)}


@dataclass(frozen=True, kw_only=True)
class EoGlb(_EqualLosses):
    """Pull each (class, group) cell's loss towards the batch's."""

    name: ClassVar[str] = "eo-glb"
    summary: ClassVar[str] = "pulls the loss of each class and group towards the overall loss"

    def penalty(self, step: Step) -> Tensor:
        means, _, _ = _means(step.losses, step.labels * step.shape.n_groups + step.groups)
        # Detached, so that cells move towards the target and do not drag it along.
        target = step.mean(step.losses).detach()
        return self.value("strength", step.shape) * (means - target).abs().sum()


@dataclass(frozen=True, kw_only=True)
class EoCla(_EqualLosses):
    """Pull each (class, group) cell's loss towards its class's."""

    name: ClassVar[str] = "eo-cla"
    summary: ClassVar[str] = "pulls each group's loss towards that of its class"

    def penalty(self, step: Step) -> Tensor:
        means, cell, sizes = _means(step.losses, step.labels * step.shape.n_groups + step.groups)
        class_means, label, class_sizes = _means(step.losses.detach(), step.labels)
        class_of_cell = label.new_empty(len(sizes)).scatter(0, cell, label)
        distances = (means - class_means[class_of_cell]).abs()
        has_company = sizes < class_sizes[class_of_cell]
        return self.value("strength", step.shape) * (distances * has_company).sum()
