"""Batches, optimiser and early stopping. Methods act through their hooks alone."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from evenhand.data.examples import Examples
from evenhand.errors import TrialError
from evenhand.methods.base import Hooks, Method, Plan, Run, Step
from evenhand.network import Network
from evenhand.training.schedule import Schedule
from evenhand.training.selection import Guard, Score, score


class Trainer:
    """A new network, with all that it takes to train it for one more epoch."""

    def __init__(self, methods: Sequence[Method], run: Run, schedule: Schedule) -> None:
        self.run = run
        # Built before any method draws a number, so that one seed starts all methods alike.
        self.network = Network(run.train.features.shape[1], run.shape.n_classes)
        self.hooks: list[Hooks] = [method.start(run) for method in methods]
        for hook in self.hooks:
            hook.shape_network(self.network)
        self.parameters = list(self.network.parameters())
        self.optimiser = torch.optim.Adam(self.parameters, lr=schedule.learning_rate, fused=True)
        self.features, self.labels, self.groups = map(
            torch.from_numpy, (run.train.features, run.train.labels, run.train.groups)
        )

    def epoch(self) -> Plan:
        plans = (hook.plan_epoch(self.network) for hook in self.hooks)
        plan = next(filter(None, plans), Plan(np.arange(len(self.labels))))
        weights = None if plan.weights is None else torch.from_numpy(plan.weights).float()
        order = torch.from_numpy(self.run.rng.permutation(plan.rows))
        for rows in order.split(self.run.shape.batch_size):
            self._step(rows, None if weights is None else weights[rows])
        return plan

    def _step(self, rows: torch.Tensor, weights: torch.Tensor | None) -> None:
        labels, groups = self.labels[rows], self.groups[rows]
        hidden = self.network.hidden(self.features.index_select(0, rows), groups)
        logits = self.network.head(hidden)
        losses = cross_entropy(logits, labels, reduction="none")
        step = Step(hidden, logits, losses, labels, groups, weights, self.run.shape)
        for hook in self.hooks:
            hook.before_step(step)
        loss = step.mean(losses)
        for hook in self.hooks:
            if (penalty := hook.penalty(step)) is not None:
                loss = loss + penalty
        if not math.isfinite(loss.item()):
            raise TrialError("training diverged")
        self.optimiser.zero_grad()
        loss.backward(retain_graph=True)  # a hook may differentiate the same forward pass
        reached = [parameter for parameter in self.parameters if parameter.grad is not None]
        for hook in self.hooks:
            hook.rewrite_gradients(step, reached)
        self.optimiser.step()


@dataclass(frozen=True)
class Fitted:
    network: Network
    score: Score
    epoch: int


def fit(trainer: Trainer, dev: Examples, schedule: Schedule, guard: Guard) -> tuple[Fitted, Plan]:
    """Train until dev stops improving. Returns the best epoch, and the rows that it was given."""
    best: tuple[Fitted, Plan] | None = None
    lowest_loss, waited = math.inf, 0
    for epoch in range(1, schedule.max_epochs + 1):
        plan = trainer.epoch()
        current = score(trainer.network, dev, guard)
        waited += 1
        if best is None or current.rank < best[0].score.rank:
            trainer.optimiser.zero_grad()
            best, waited = (Fitted(copy.deepcopy(trainer.network), current, epoch), plan), 0
        elif best[0].score.collapsed and current.loss < lowest_loss:
            waited = 0  # a small table makes few steps an epoch, and may take many to get going
        lowest_loss = min(lowest_loss, current.loss)
        if waited >= schedule.patience:
            break
    assert best is not None
    return best
