"""One recipe, one setting, one seed: from training rows to the network that dev chooses."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenhand.data.examples import Examples
from evenhand.errors import InputError, TrialError
from evenhand.messages import Notes, percent
from evenhand.methods.base import Plan, Run, Shape
from evenhand.methods.recipe import Recipe
from evenhand.metrics.gaps import Recalls
from evenhand.network import Network, one_thread, seeded
from evenhand.training.loop import Fitted, Trainer, fit
from evenhand.training.schedule import Schedule
from evenhand.training.selection import Guard, score

Rank = Callable[[Fitted], tuple[float, ...]]  # lower is better; it starts with 0 if sound


def _by_dto(fitted: Fitted) -> tuple[float, ...]:
    return fitted.score.rank


@dataclass(frozen=True)
class Problem:
    """All that trials on one table share."""

    train: Examples
    dev: Examples
    schedule: Schedule
    guard: Guard

    @classmethod
    def of(
        cls, train: Examples, dev: Examples, schedule: Schedule, seeds: Sequence[int], notes: Notes
    ) -> Self:
        """Train plainly, for accuracy alone, to learn what counts as collapsed."""
        problem, scores = cls(train, dev, schedule, Guard()), []
        for seed in seeds:
            (plain,) = problem.run([Recipe()], seed)
            if isinstance(plain, TrialError):
                raise InputError(
                    f"Plain {plain}. Lower the learning rate, or scale the features to about 1."
                )
            scores.append(plain.score)
        accuracy = float(np.mean([own.accuracy for own in scores]))
        # A class that plain training predicts only on a lucky seed cannot be asked of the others.
        classes = frozenset.intersection(*(own.predicted for own in scores))
        constant = Recalls.count(dev.labels, dev.groups, np.full(len(dev), problem.commonest_class))
        if np.isnan(constant.gap):
            notes.add(
                "No class has dev rows of two groups, so the gap is undefined there and every "
                "choice was made on accuracy alone."
            )
        if accuracy <= constant.accuracy:
            notes.add(
                f"Plain training does not beat the {percent(float(constant.accuracy))} dev "
                "accuracy of always giving one answer. Are there too few rows, or is the label "
                "not in the text?"
            )
        guard = Guard(float(constant.accuracy), accuracy, classes)
        return replace(problem, guard=guard)

    @property
    def shape(self) -> Shape:
        train = self.train
        return Shape(train.n_classes, train.n_groups, min(self.schedule.batch_size, len(train)))

    @property
    def commonest_class(self) -> int:
        return int(np.bincount(self.train.labels).argmax())

    def run(
        self, recipes: Sequence[Recipe], seed: int, rank: Rank = _by_dto
    ) -> list[Fitted | TrialError]:
        """Trials that differ only in what they do after training, which is therefore done once.

        `rank` chooses among the networks that a method offers after training.
        """
        with one_thread():
            try:
                with seeded(seed) as rng:
                    run = Run(self.train, self.shape, rng)
                    trainer = Trainer(recipes[0].in_training.parts, run, self.schedule)
                    trained, plan = fit(trainer, self.dev, self.schedule, self.guard)
            except TrialError as error:
                return [error] * len(recipes)
            return [self._finish(recipe, trained, plan, seed, rank) for recipe in recipes]

    def _finish(
        self, recipe: Recipe, fitted: Fitted, plan: Plan, seed: int, rank: Rank
    ) -> Fitted | TrialError:
        exposure, epoch = plan.exposure(len(self.train)), fitted.epoch

        def scored(networks: Iterable[Network]) -> list[Fitted]:
            return [Fitted(own, score(own, self.dev, self.guard), epoch) for own in networks]

        try:
            with seeded(seed) as rng:
                run = Run(self.train, self.shape, rng)
                for hooks in (part.start(run) for part in recipe.parts if part.after_training):
                    offers = scored(hooks.candidates(fitted.network, run, exposure))
                    fitted = min(offers, key=rank) if offers[1:] else offers[0]
                    rules = scored(hooks.decision_rules(fitted.network, run, self.dev))
                    fitted = min(rules, key=lambda rule: rank(rule)[0]) if rules[1:] else rules[0]
        except TrialError as error:
            return error
        return fitted
