"""Equal-opportunity penalties on the losses of cells (Shen et al. 2022, "Optimising ...")."""

from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor

from evenhand.losses.equal import cell_distances
from evenhand.methods.base import Axis, Method, Shape, Step, half_decades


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
        distances = cell_distances(step.losses, *step.on_host, step.mean(step.losses))
        return self.value("strength", step.shape) * distances


@dataclass(frozen=True, kw_only=True)
class EoCla(_EqualLosses):
    """Pull each (class, group) cell's loss towards its class's."""

    name: ClassVar[str] = "eo-cla"
    summary: ClassVar[str] = "pulls each group's loss towards that of its class"

    def penalty(self, step: Step) -> Tensor:
        return self.value("strength", step.shape) * cell_distances(step.losses, *step.on_host, None)
