"""The standard attacker of Shen et al. 2022, and the floors that its accuracy stands beside."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import cross_entropy

from evenhand.data.examples import Examples
from evenhand.data.inputs import Features
from evenhand.data.levels import Codes
from evenhand.network import Network, one_thread, seeded

# Fixed by the published protocol, so that figures can be compared with the literature's.
_WIDTH, _LEARNING_RATE, _BATCH, _MAX_EPOCHS, _PATIENCE = 300, 0.001, 1024, 100, 5


def standard_attacker(train: Examples, dev: Examples, seed: int) -> Callable[[Features], Codes]:
    """Learn the groups from the features of `train`, stopping on `dev`. Returns the guesser."""
    inputs, groups = torch.from_numpy(train.features), torch.from_numpy(train.groups)
    known = dev.groups < train.n_groups
    dev_inputs, dev_groups = map(torch.from_numpy, (dev.features[known], dev.groups[known]))
    with one_thread(), seeded(seed):
        attacker = nn.Sequential(
            nn.Linear(inputs.shape[1], _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, train.n_groups)
        )
        optimiser = torch.optim.Adam(attacker.parameters(), lr=_LEARNING_RATE, fused=True)
        best, lowest, waited = attacker, math.inf, 0
        for _ in range(_MAX_EPOCHS):
            for rows in torch.randperm(len(inputs)).split(_BATCH):
                optimiser.zero_grad()
                cross_entropy(attacker(inputs.index_select(0, rows)), groups[rows]).backward()
                optimiser.step()
            with torch.no_grad():
                loss = cross_entropy(attacker(dev_inputs), dev_groups).item()
            if loss < lowest:
                best, lowest, waited = copy.deepcopy(attacker), loss, 0
            elif (waited := waited + 1) >= _PATIENCE:
                break

    def guess(features: Features) -> Codes:
        with one_thread(), torch.no_grad():
            return best(torch.from_numpy(features)).argmax(dim=1).numpy()

    return guess


def attack(
    network: Network, train: Examples, dev: Examples, scored: Examples, seed: int
) -> NDArray[np.bool_]:
    """For each row of `scored`, whether the attacker reads its group from the network's `h`."""
    with one_thread():
        train, dev, scored = (
            replace(rows, features=network.represent(rows.features, rows.groups))
            for rows in (train, dev, scored)
        )
    return standard_attacker(train, dev, seed)(scored.features) == scored.groups


def commonest_group(train: Examples) -> int:
    """The best guess of an attacker who sees nothing."""
    return int(np.bincount(train.groups).argmax())


def guess_from_labels(train: Examples, labels: Codes) -> Codes:
    """The best guess of an attacker who sees only the label: its commonest group in training."""
    guesses = np.append(train.cell_sizes.argmax(axis=1), commonest_group(train))
    return guesses[np.minimum(labels, train.n_classes)]
