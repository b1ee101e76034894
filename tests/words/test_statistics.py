import itertools
import math

import numpy as np
import pytest
from helpers import near
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evenhand.words.measures import permutation
from evenhand.words.measures.association import effect_size
from evenhand.words.measures.permutation import bounded, tail
from evenhand.words.measures.subspace import Subspace
from evenhand.words.vectors import unit

# Sevenths tie often, and their sums differ in the last bit with the order of adding.
SEVENTHS = st.lists(st.integers(-6, 6), min_size=1, max_size=7)
SEEDS = st.integers(0, 10**6)


def brute_force(x, y):
    sums = [sum(own) for own in itertools.combinations([*x, *y], len(x))]
    return sum(own >= sum(x) for own in sums) / len(sums)


@given(SEVENTHS, SEVENTHS)
def test_the_exact_p_is_that_of_brute_force_in_whole_numbers(x, y):
    assert tail(np.divide(x, 7), np.divide(y, 7), 0)[:2] == (brute_force(x, y), "exact")


@given(SEEDS, st.integers(1, 8), st.integers(1, 8), st.floats(-2, 2))
def test_the_exact_p_is_that_of_brute_force_without_ties(seed, m, n, shift):
    rng = np.random.default_rng(seed)
    x, y = (rng.normal(shift, size=m)).tolist(), rng.normal(size=n).tolist()
    assert tail(np.array(x), np.array(y), 0).p_value == brute_force(x, y)


@pytest.mark.parametrize(
    ("m", "n", "hits", "method"),
    [
        (25, 25, 23, "exact"),
        (30, 12, 19, "exact"),
        (32, 32, 21, "bounded"),
        (70, 30, 48, "bounded"),
    ],
)
def test_scores_of_0_and_1_give_the_hypergeometric_tail_within_the_bounds(m, n, hits, method):
    x, y = 1.0 * (np.arange(m) < hits), 1.0 * (np.arange(n) < 6)
    expected = stats.hypergeom.sf(hits - 1, m + n, hits + 6, m)
    found = tail(x, y, 0)
    assert (found.p_value, found.method) == (pytest.approx(expected, rel=1e-9), method)
    assert found.low <= expected * (1 + 1e-9) <= found.high * (1 + 2e-9)


@given(SEEDS, st.integers(1, 9), st.floats(-1, 3))
def test_the_bounds_hold_the_exact_p_even_on_a_coarse_grid(monkeypatch, seed, m, shift):
    monkeypatch.setattr(permutation, "_CELLS", 40)
    scores = np.random.default_rng(seed).normal(size=18) + shift * (np.arange(18) < m)
    exact = tail(scores[:m], scores[m:], 0).p_value
    found = bounded(scores, m, scores[:m].sum() - 1e-12)
    assert found.low <= exact <= found.high


def test_on_the_real_grid_the_bounds_are_tight():
    scores = np.random.default_rng(0).normal(size=40) + (np.arange(40) < 20)
    found = bounded(scores, 20, scores[:20].sum() - 1e-12)
    assert found.p_value == pytest.approx(tail(scores[:20], scores[20:], 0).p_value, rel=1e-3)
    assert found.high / found.low < 1.01


def test_a_sampled_p_is_near_the_true_one_and_never_0():
    x, y = 1.0 * (np.arange(60) < 34), 1.0 * (np.arange(60) < 26)
    found = tail(x, y, 0)
    assert found == (near(stats.hypergeom.sf(33, 120, 60, 60), 0.01), "sampled", None, None)
    assert tail(x + 5, y, 0).p_value == 1 / 10_000


@pytest.mark.parametrize(("m", "n", "shift"), [(8, 8, 0), (8, 8, 3), (4, 20, 1)])
def test_the_interval_of_the_effect_size_covers_95_percent(m, n, shift):
    rng, size = np.random.default_rng(0), m + n
    truth = shift * math.sqrt((size - 1) / (size - 2 + shift**2 * m * n / size))
    found = [effect_size(rng.normal(shift, size=m), rng.normal(size=n)) for _ in range(600)]
    assert all(own.low < own.value < own.high for own in found)
    assert np.mean([own.low <= truth <= own.high for own in found]) == near(0.95, 0.025)


@given(SEEDS, st.floats(-4, 4) | st.floats(-3000, 3000))
def test_the_interval_leaves_out_0_just_when_students_test_rejects(seed, shift):
    x, y = np.random.default_rng(seed).normal([[shift], [0]], size=(2, 6))
    found = effect_size(x, y)
    if found.low is None:
        assert abs(shift) > 100
    else:
        assert (found.low > 0 or found.high < 0) == (stats.ttest_ind(x, y).pvalue < 0.05)
        assert found.low <= found.value <= found.high


@pytest.mark.parametrize("components", [1, 3])
def test_the_floor_of_direct_bias_is_what_random_words_give(components):
    subspace = Subspace(np.eye(40)[:components], np.ones(1))
    random = unit(np.random.default_rng(0).normal(size=(20_000, 40)))
    assert subspace.floor == near(subspace.reach(random).mean(), 0.003)
