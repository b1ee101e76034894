"""Each method's epoch time, as a ratio to the bare matrix products of the same network.

Runs are interleaved, so that a slow spell of the machine falls on all alike. Exits 1 if a target
is missed.
"""

import statistics
import sys
import time

import numpy as np
import torch

from evenhand.data.examples import Examples
from evenhand.methods import ConDp
from evenhand.methods.base import Run, Shape
from evenhand.methods.recipe import BUILT_IN, Recipe
from evenhand.network import WIDTH, one_thread
from evenhand.training.loop import Trainer
from evenhand.training.schedule import Schedule

ROWS, FEATURES, CLASSES, GROUPS, BATCH = 30_720, 768, 28, 2, 1024
ROUNDS = 7
MOST_CON_DP_TO_CE = 1.15


def examples():
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, CLASSES + 1) ** 1.5  # skewed, so some rows are alone in their batch
    labels = rng.choice(CLASSES, ROWS, p=shares / shares.sum())
    groups = rng.integers(GROUPS, size=ROWS)
    features = rng.normal(size=(ROWS, FEATURES)) + rng.normal(size=(CLASSES, FEATURES))[labels] / 8
    return Examples((features / FEATURES**0.5).astype(np.float32), labels, groups, CLASSES, GROUPS)


def bare_products():
    """The three forward and five backward products of each batch, and nothing else."""
    x, h, o = (torch.randn(BATCH, width) for width in (FEATURES, WIDTH, CLASSES))
    w1, w2, w3 = (
        torch.randn(size) for size in ((WIDTH, FEATURES), (WIDTH, WIDTH), (CLASSES, WIDTH))
    )
    pairs = [(x, w1.T), (h, w2.T), (h, w3.T), (o.T, h), (o, w3), (h.T, h), (h, w2), (h.T, x)]
    return lambda: [torch.mm(*pair).shape for _ in range(ROWS // BATCH) for pair in pairs]


def main():
    train, shape = examples(), Shape(CLASSES, GROUPS, BATCH)
    recipes = {name: Recipe.of(name) for name, m in BUILT_IN.items() if not m.after_training}
    recipes["con-dp, reference form"] = Recipe.of(ConDp(form="reference"))
    work = {"matrix products": bare_products()}
    for name, recipe in recipes.items():
        run = Run(train, shape, np.random.default_rng(0))
        work[name] = Trainer(recipe.parts, run, Schedule(batch_size=BATCH)).epoch
    seconds = {name: [] for name in work}
    for _ in range(1 + ROUNDS):  # the first round warms up
        for name, epoch in work.items():
            start = time.perf_counter()
            epoch()
            seconds[name].append(time.perf_counter() - start)

    def ratio(name, base):
        return statistics.median(np.divide(seconds[name], seconds[base])[1:])

    print(f"{ROWS:,} rows, {FEATURES} features, {CLASSES} classes, batch {BATCH}, one thread")
    print(f"{'':24}{'seconds':>8}{'to products':>13}{'to ce':>8}")
    for name, times in seconds.items():
        ratios = f"{ratio(name, 'matrix products'):13.2f}{ratio(name, 'ce'):8.2f}"
        print(f"{name:24}{statistics.median(times[1:]):8.2f}{ratios}")
    met = ratio("con-dp", "ce") <= MOST_CON_DP_TO_CE
    print(f"con-dp at most {MOST_CON_DP_TO_CE} times ce: {'met' if met else 'MISSED'}")
    return not met


if __name__ == "__main__":
    with one_thread():
        sys.exit(main())
