"""Contrastive debiasing (Shen et al. 2022): classes drawn together, groups mixed."""

from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor

from evenhand.errors import InputError
from evenhand.methods.base import Axis, Method, Shape, Step, half_decades
from evenhand.methods.contrastive_loss import Contrast, Form, loss_difference, within_class_loss


@dataclass(frozen=True, kw_only=True)
class _Contrastive(Method):
    strength: float | None = None  # α, on the classes
    group_strength: float | None = None  # β, on the groups; None: the same as α
    temperature: float = 0.01
    form: Form = "paper"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.temperature == 0:
            raise InputError(f"{self.name}.temperature must be above 0.")

    def axes(self, shape: Shape) -> dict[str, Axis]:
        if self.form == "reference":
            return {"strength": Axis(half_decades(1e-5, 1), 0.01)}
        scale = 1024 / shape.batch_size  # this form is a sum over the batch
        return {"strength": Axis(half_decades(1e-7, 0.1, times=scale), 1e-4 * scale)}

    def strengths(self, shape: Shape) -> tuple[float, float]:
        alpha = self.value("strength", shape)
        return alpha, alpha if self.group_strength is None else self.group_strength


@dataclass(frozen=True, kw_only=True)
class ConDp(_Contrastive):
    """Mix the groups across the whole batch: demographic parity."""

    name: ClassVar[str] = "con-dp"
    summary: ClassVar[str] = "draws each class together in the hidden layer, and mixes the groups"

    def penalty(self, step: Step) -> Tensor:
        alpha, beta = self.strengths(step.shape)
        if self.form == "paper" and alpha == beta:
            return alpha * loss_difference(step.hidden, step.labels, step.groups, self.temperature)
        batch = Contrast.of(step.hidden, self.temperature, self.form)
        return alpha * batch.loss(step.labels) - beta * batch.loss(step.groups)


@dataclass(frozen=True, kw_only=True)
class ConEo(_Contrastive):
    """Mix the groups within each class: equal opportunity."""

    name: ClassVar[str] = "con-eo"
    summary: ClassVar[str] = "draws each class together, and mixes the groups within it"

    def penalty(self, step: Step) -> Tensor:
        alpha, beta = self.strengths(step.shape)
        classes = Contrast.of(step.hidden, self.temperature, self.form).loss(step.labels)
        groups = within_class_loss(
            step.hidden, step.labels, step.groups, step.shape.n_classes, self.temperature, self.form
        )
        return alpha * classes - beta * groups
