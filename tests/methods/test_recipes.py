"""Names, settings, grids and combinations."""

import pytest

from evenhand import InputError
from evenhand.methods import Adv, AdvOutput, Balanced, ConDp, ConEo, EoCla, EoGlb, FairBatch
from evenhand.methods.base import Shape
from evenhand.methods.recipe import Recipe, apply_settings


def test_the_order_and_spelling_of_names_do_not_matter():
    assert Recipe.of("leace + ADV+balanced") == Recipe.of([Balanced(), "adv+leace"])
    assert Recipe.of("leace+con_dp+ce").name == "con-dp+leace"


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        ("balanced+fairbatch", "both choose or weight the training rows"),
        ("gate+balanced", "both choose or weight the training rows"),
        ("scrub+gate", "both choose or weight"),
        ("scrub+leace", "both erase"),
        ("offsets+rba", "both change the decision rule"),
        ("adv+adv", "with itself"),
        ("con", "The methods are ce, "),
    ],
)
def test_a_bad_combination_is_refused_with_the_reason(names, reason):
    with pytest.raises(InputError, match=reason):
        Recipe.of(names)


@pytest.mark.parametrize(
    ("method", "low", "high", "steps", "default"),
    [
        (Adv(), 0.01, 100, 9, 1),
        (FairBatch(), 0.001, 0.316, 6, 0.05),
        (EoGlb(), 0.001, 1, 7, 0.125),
        (EoCla(), 0.001, 1, 7, 0.125),
        (ConDp(form="reference"), 1e-5, 1, 11, 0.01),
        (ConEo(), 2e-7, 0.2, 13, 2e-4),
        (AdvOutput(), 0.01, 10, 7, 0.1),
    ],
)
def test_grids_and_defaults(method, low, high, steps, default):
    axis = method.axes(Shape(n_classes=4, n_groups=2, batch_size=512))["strength"]
    found = axis.values[0], axis.values[-1], len(axis.values), axis.default
    assert found == pytest.approx((low, high, steps, default))


def test_a_fixed_setting_is_not_searched():
    (recipe,) = apply_settings([Recipe.of("adv")], {"adv.strength": "0.5"})
    assert recipe.settings["adv.strength"] == 0.5
    assert [name for name, _ in recipe.open_axes(Shape(2, 2, 64))] == ["adv.diversity"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"adv.strenght": 1}, "adv.strength, adv.diversity"),
        ({"eo-glb.strength": 1}, "no setting 'eo-glb.strength'"),
        ({"adv.strength": "-1"}, "0 or more"),
        ({"adv.strength": "nan"}, "0 or more"),
        ({"balanced.mode": "up"}, "'reweight', 'resample', 'downsample'"),
    ],
)
def test_a_bad_setting_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        apply_settings([Recipe.of("adv+balanced")], settings)
