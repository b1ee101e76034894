"""The chosen models on the test rows, after every choice has been made."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evenhand.attacks.standard import attack
from evenhand.data.examples import Examples
from evenhand.data.levels import Codes
from evenhand.experiments.search import Tuned
from evenhand.experiments.workers import run_all
from evenhand.messages import Progress
from evenhand.metrics.gaps import Recalls
from evenhand.network import Network, one_thread
from evenhand.training.trials import Problem

STAGE = "Testing"
_CHANCE_DRAWS = 1000


@dataclass(frozen=True)
class Scored:
    """One model on the test rows."""

    right: NDArray[np.bool_]  # for each row, whether the model got its label
    exposed: NDArray[np.bool_]  # and whether the attacker got its group
    recalls: Recalls
    gap_noise_floor: float

    @classmethod
    def of(cls, test: Examples, predictions: Codes, exposed: NDArray[np.bool_]) -> "Scored":
        recalls = Recalls.count(test.labels, test.groups, predictions)
        floor = recalls.gaps_by_chance(_CHANCE_DRAWS, np.random.default_rng(0)).mean()
        return cls(predictions == test.labels, exposed, recalls, float(floor))

    @property
    def figures(self) -> dict[str, float]:
        return {
            "accuracy": float(self.recalls.accuracy),
            "gap": float(self.recalls.gap),
            "leakage": float(self.exposed.mean()),
        }


def score_all(
    methods: Sequence[Tuned], problem: Problem, test: Examples, jobs: int, progress: Progress
) -> dict[str, dict[int, Scored]]:
    """By method and seed. A method that cannot predict every test row has no scores."""
    strangers = test.groups.max() >= test.n_groups
    keys, tasks = [], []
    for method in methods:
        for seed, run in method.runs.items():
            if not (strangers and method.recipe.needs_groups):
                keys.append((method.recipe.name, seed))
                tasks.append((run.fitted.network, problem, test, seed))
    progress(STAGE, 0, len(tasks))
    ended = {}
    for index, scored in run_all(_score, tasks, jobs):
        ended[index] = scored
        progress(STAGE, len(ended), len(tasks))
    scores: dict[str, dict[int, Scored]] = {method.recipe.name: {} for method in methods}
    for index, (name, seed) in enumerate(keys):
        scores[name][seed] = ended[index]
    return scores


def _score(network: Network, problem: Problem, test: Examples, seed: int) -> Scored:
    with one_thread():
        predictions = network.decide(network.logits(test.features, test.groups), test.groups)
    return Scored.of(test, predictions, attack(network, problem.train, problem.dev, test, seed))
