"""Tune each method on dev, and repeat its winner over seeds. Test rows never come here."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from evenhand.attacks.panel import dev_leakage, represented
from evenhand.errors import TrialError
from evenhand.experiments.goal import DevFigures, Goal
from evenhand.experiments.workers import run_all
from evenhand.messages import Progress
from evenhand.methods.recipe import Recipe
from evenhand.training.loop import Fitted
from evenhand.training.trials import Problem

FALLBACKS = 3  # settings tried after the winner, if it collapses or fails on another seed
STAGE = "Training"


class Trial(NamedTuple):
    recipe: Recipe  # with every setting spelled out
    seed: int


@dataclass(frozen=True)
class Trained:
    fitted: Fitted
    dev: DevFigures


@dataclass(frozen=True)
class Tuned:
    """A method at the setting that dev chose."""

    recipe: Recipe
    runs: dict[int, Trained]  # by seed; empty if it failed
    error: str | None = None

    @property
    def dev(self) -> DevFigures:
        return DevFigures.mean([run.dev for run in self.runs.values()])

    @property
    def status(self) -> str:
        return "failed" if self.error else "collapsed" if self.dev.collapsed else "ok"


class Search:
    """Runs all methods side by side, so that trials which train alike are trained once."""

    def __init__(
        self, problem: Problem, seeds: Sequence[int], goal: Goal, jobs: int, progress: Progress
    ) -> None:
        self.problem, self.seeds, self.goal = problem, seeds, goal
        self.jobs, self.progress = jobs, progress
        self.outcomes: dict[Trial, Trained | TrialError] = {}
        self.expected = 0

    def run(self, recipes: Sequence[Recipe]) -> list[Tuned]:
        """Best first. `ce` must be among the recipes: it sets the accuracy budget."""
        self.expected = sum(map(self._size, recipes))
        self.progress(STAGE, 0, self.expected)
        searches, tuned = {recipe: self._tune(recipe) for recipe in recipes}, {}
        while searches:
            wanted = []
            for recipe, search in list(searches.items()):
                try:
                    wanted += next(search)
                except StopIteration as end:
                    tuned[recipe] = end.value
                    del searches[recipe]
            self._train([trial for trial in dict.fromkeys(wanted) if trial not in self.outcomes])
        self.progress(STAGE, len(self.outcomes), len(self.outcomes))
        return sorted((tuned[recipe] for recipe in recipes), key=self.rank)

    @property
    def plain_accuracy(self) -> float:
        plain = self._over(Recipe(), self.seeds)
        return self.problem.guard.plain_accuracy if plain.error else plain.dev.accuracy

    def rank(self, tuned: Tuned) -> tuple[int, float, float]:
        return (3, 0, 0) if tuned.error else self.goal.rank(tuned.dev, self.plain_accuracy)

    def best_seed(self, tuned: Tuned) -> int:
        return min(tuned.runs, key=lambda seed: self.rank(self._over(tuned.recipe, [seed])))

    def _size(self, recipe: Recipe) -> int:
        axes = recipe.open_axes(self.problem.shape)
        steps = [len(axis.values) - (index > 0) for index, (_, axis) in enumerate(axes)]
        return max(sum(steps), 1) + len(self.seeds) - 1

    def _tune(self, recipe: Recipe) -> Generator[list[Trial], None, Tuned]:
        """Yields the trials that it needs before it can go on. Settings are searched in turn."""
        first = self.seeds[:1]
        ranked = [recipe.resolved(self.problem.shape)]
        tried: list[Recipe] = []
        for setting, axis in recipe.open_axes(self.problem.shape):
            candidates = [ranked[0].with_settings({setting: value}) for value in axis.values]
            yield [Trial(candidate, first[0]) for candidate in candidates]
            tried = list(dict.fromkeys(tried + candidates))
            ranked = sorted(tried, key=lambda candidate: self.rank(self._over(candidate, first)))
        repeated: list[Tuned] = []
        for candidate in ranked[: 1 + FALLBACKS]:
            if repeated and self._over(candidate, first).status != "ok":
                break
            yield [Trial(candidate, seed) for seed in self.seeds]
            repeated.append(self._over(candidate, self.seeds))
            if self.rank(repeated[-1])[0] == 0:
                break
        return min(repeated, key=self.rank)

    def _over(self, recipe: Recipe, seeds: Sequence[int]) -> Tuned:
        runs = {}
        for seed in seeds:
            outcome = self.outcomes[Trial(recipe, seed)]
            if isinstance(outcome, TrialError):
                return Tuned(recipe, {}, str(outcome))
            runs[seed] = outcome
        return Tuned(recipe, runs)

    def _train(self, trials: Sequence[Trial]) -> None:
        sharing: dict[Trial, list[Recipe]] = {}
        for recipe, seed in trials:
            sharing.setdefault(Trial(recipe.in_training, seed), []).append(recipe)
        tasks = [(self.problem, recipes, seed, self.goal) for (_, seed), recipes in sharing.items()]
        ended: dict[Trial, Trained | TrialError] = {}
        for index, outcomes in run_all(_train_together, tasks, self.jobs):
            _, recipes, seed, _ = tasks[index]
            ended.update(zip((Trial(recipe, seed) for recipe in recipes), outcomes, strict=True))
            done = len(self.outcomes) + len(ended)
            self.progress(STAGE, done, max(self.expected, done + 1))
        self.outcomes.update((trial, ended[trial]) for trial in trials)  # whichever ended first


def _train_together(
    problem: Problem, recipes: Sequence[Recipe], seed: int, goal: Goal
) -> list[Trained | TrialError]:
    def scored(fitted: Fitted, *, even_over_budget: bool) -> DevFigures:
        score = fitted.score
        figures = DevFigures(score.accuracy, score.gap, math.nan, score.collapsed)
        in_play = even_over_budget or goal.affords(figures, problem.guard.plain_accuracy)
        if goal.name != "leakage" or score.collapsed or not in_play:
            return figures
        train, dev = represented(fitted.network, problem.train, problem.dev)
        return replace(figures, leakage=dev_leakage(train, dev, seed))

    def rank(fitted: Fitted) -> tuple[float, ...]:
        return goal.rank(scored(fitted, even_over_budget=False), problem.guard.plain_accuracy)

    return [
        own if isinstance(own, TrialError) else Trained(own, scored(own, even_over_budget=True))
        for own in problem.run(recipes, seed, rank)
    ]
