import numpy as np
import pytest
import torch
from helpers import near, step_of
from hypothesis import given
from hypothesis import strategies as st

from evenhand.losses.contrastive import Contrast, loss_difference, within_class_loss
from evenhand.methods import ConDp, ConEo


def naive(hidden, labels, temperature, form):
    """The formula as printed, one anchor at a time."""
    size = len(hidden)
    vectors = torch.nn.functional.normalize(hidden, eps=1e-12) if form == "paper" else hidden
    total = 0 * hidden.sum()
    for i in range(size):
        others = [q for q in range(size) if q != i]
        if not (positives := [q for q in others if labels[q] == labels[i]]):
            continue
        similarity = vectors @ vectors[i] / temperature
        if form == "paper":
            total = total + similarity[others].logsumexp(0) - similarity[positives].mean()
        else:
            peak = similarity.max().detach()
            energy = peak + ((similarity[others] - peak).exp().sum() + size * 1e-20).log()
            total = total + (energy - similarity[positives]).sum() / (len(positives) + 1) / size
    return total


def with_gradient(value, hidden):
    (gradient,) = torch.autograd.grad(value + 0 * hidden.sum(), hidden)
    return [value.item(), *gradient.ravel().tolist()]


@st.composite
def batches(draw):
    size = draw(st.integers(1, 14))
    codes = [
        draw(st.lists(st.integers(0, draw(st.integers(0, most))), min_size=size, max_size=size))
        for most in (2, 4)
    ]
    hidden = np.random.default_rng(draw(st.integers(0, 999))).uniform(-1, 1, (size, 4))
    return step_of(hidden, *codes), draw(st.sampled_from([0.01, 0.1, 1.0]))


@pytest.mark.parametrize(
    ("form", "temperature", "expected"),
    [
        ("paper", 0.5, [5.906119, 16.051123, 0.225689, -0.060119, 0.180357]),
        ("paper", 0.01, [134.695733, 623.520059, 0, 3.128203, -9.384610]),
        ("reference", 0.5, [0.653292, 1.334403, 0.062090, -0.135149, -0.051306]),
        ("reference", 0.01, [7.115597, 34.754242, 0.223231, -6.666667, -4.444444]),
    ],
)
def test_both_forms_on_a_worked_example(form, temperature, expected):
    step = step_of()
    batch = Contrast.of(step.hidden, temperature, form)
    within = within_class_loss(step.hidden, step.labels, step.groups, 3, temperature, form)
    penalty = ConDp(strength=1, temperature=temperature, form=form).penalty(step)
    values = [loss.item() for loss in (batch.loss(step.labels), batch.loss(step.groups), within)]
    assert values + with_gradient(penalty, step.hidden)[1:3] == near(expected)


def test_the_fast_form_on_a_worked_example():
    step = step_of()
    assert loss_difference(step.hidden, step.labels, step.groups, 0.5).item() == near(-10.145005)


@given(batches(), st.sampled_from(["paper", "reference"]), st.sampled_from([None, 0.3]))
def test_con_dp_equals_the_naive_form_in_value_and_gradient(batch, form, beta):
    step, temperature = batch
    method = ConDp(strength=2, group_strength=beta, temperature=temperature, form=form)
    classes, groups = (naive(step.hidden, u, temperature, form) for u in (step.labels, step.groups))
    expected = with_gradient(2 * classes - (beta or 2) * groups, step.hidden)
    assert with_gradient(method.penalty(step), step.hidden) == near(expected)


@given(batches())
def test_the_fast_form_equals_the_naive_form_in_value_and_gradient(batch):
    step, temperature = batch
    plain = [naive(step.hidden, u, temperature, "paper") for u in (step.labels, step.groups)]
    fast = loss_difference(step.hidden, step.labels, step.groups, temperature)
    assert with_gradient(fast, step.hidden) == near(with_gradient(plain[0] - plain[1], step.hidden))


@given(batches(), st.sampled_from(["paper", "reference"]))
def test_con_eo_equals_the_naive_form_in_value_and_gradient(batch, form):
    step, temperature = batch
    within = [
        naive(step.hidden[step.labels == c], step.groups[step.labels == c], temperature, form)
        for c in step.labels.unique()
    ]
    plain = naive(step.hidden, step.labels, temperature, form)
    plain = plain - sum(within) / (3 if form == "paper" else len(within))
    penalty = ConEo(strength=1, temperature=temperature, form=form).penalty(step)
    assert with_gradient(penalty, step.hidden) == near(with_gradient(plain, step.hidden))
