"""What a released version stored must open in every later one. Never rewrite these folders.

Each is a model on `helpers.reviews`, six units wide, and between them they use every kind of layer.
"""

import json
from pathlib import Path

import pytest
from helpers import near

import evenhand

FORMAT_1 = Path(__file__).parent / "stored" / "model-1"


@pytest.mark.parametrize("name", ["scrub", "gate"])
def test_a_model_of_format_1_predicts_what_it_did_when_it_was_saved(name):
    expected = json.loads((FORMAT_1 / "expected.json").read_text())
    model = evenhand.load(FORMAT_1 / name)
    found = model.predict_proba(expected["texts"], sensitive_features=expected["groups"])
    assert found == near(expected["probabilities"][name], 1e-5)
    assert model.classes_.tolist() == ["bad", "good", "mixed"]
