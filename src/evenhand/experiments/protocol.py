"""The order of work: check, encode, search on dev, choose, and only then open the test rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.attacks.panel import Attack
from evenhand.data.corpus import Corpus
from evenhand.data.examples import Examples
from evenhand.data.splits import DEV, TEST, TRAIN
from evenhand.encoders import Encoder
from evenhand.encoders.choice import EncoderChoice
from evenhand.errors import TrialError
from evenhand.experiments.goal import Goal
from evenhand.experiments.scoring import Scored, score_all
from evenhand.experiments.search import Search, Tuned
from evenhand.experiments.workers import default_jobs
from evenhand.messages import Notes, Progress
from evenhand.methods.recipe import Recipe
from evenhand.training.schedule import Schedule
from evenhand.training.trials import Problem


@dataclass(frozen=True, kw_only=True)
class Options:
    recipes: Sequence[Recipe]  # `ce` among them
    seeds: Sequence[int]
    goal: Goal
    schedule: Schedule
    encoder: EncoderChoice
    jobs: int | None


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """All that a finished comparison knows."""

    corpus: Corpus
    encoder: Encoder | None
    truncated: int
    search: Search
    ranking: list[Tuned]  # by dev, best first
    eligible: list[Tuned]  # those that may be recommended, best first
    test: Examples
    scores: dict[str, dict[int, Scored]]
    shuffled: Attack | None  # the panel on `ce`, with the groups shuffled within class

    @cached_property
    def constant(self) -> Scored:
        """The commonest training class for all. It has no representation that could leak."""
        problem = self.search.problem
        predictions = np.full(len(self.test), problem.commonest_class)
        return Scored.of(self.test, predictions, Attack.on_nothing(problem.train, self.test))

    def method(self, name: str) -> Tuned:
        return next(method for method in self.ranking if method.recipe.name == name)


def run_experiment(
    corpus: Corpus, options: Options, notes: Notes, progress: Progress
) -> Experiment:
    encoder, (features, truncated) = options.encoder.encode(corpus, notes, progress)
    train, dev = corpus.examples(features, TRAIN), corpus.examples(features, DEV)
    jobs = options.jobs or default_jobs(len(train))
    problem = Problem.of(train, dev, options.schedule, options.seeds, notes)
    search = Search(problem, options.seeds, options.goal, jobs, progress)
    ranking = search.run(options.recipes)
    _note_failures(search, notes)
    eligible = [
        method
        for method in ranking
        if search.rank(method)[0] == 0
        and not method.recipe.whole_table
        and (options.goal.allow_groups or not method.recipe.needs_groups)
    ]

    test = corpus.examples(features, TEST)
    scores, shuffled = score_all(ranking, problem, test, jobs, progress)
    for method in ranking:
        if method.runs and not scores[method.recipe.name]:
            notes.add(
                f"{method.recipe.name} has no test figures: it needs the group, and a test row "
                "has a group that no training row has."
            )
    return Experiment(
        corpus=corpus,
        encoder=encoder,
        truncated=truncated,
        search=search,
        ranking=ranking,
        eligible=eligible,
        test=test,
        scores=scores,
        shuffled=shuffled,
    )


def _note_failures(search: Search, notes: Notes) -> None:
    failures: dict[tuple[str, str], int] = {}
    for trial, outcome in search.outcomes.items():
        if isinstance(outcome, TrialError):
            key = trial.recipe.name, str(outcome)
            failures[key] = failures.get(key, 0) + 1
    for (name, cause), failed in failures.items():
        total = sum(trial.recipe.name == name for trial in search.outcomes)
        notes.add(f"{failed} of {total} trials of {name} failed: {cause}.")
