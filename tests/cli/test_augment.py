import pytest
from helpers import read_csv, write_csv

AUGMENT = "augment t.csv --text text --out a.csv"


@pytest.fixture(autouse=True)
def table(own_folders):
    texts = ["She is a Sikh.", "No one", "", "He ran", "His dog", "She ran"]
    write_csv({"text": texts, "label": list("abcdef"), "split": ["train"] * 4 + ["dev", "Test"]})


def test_only_training_rows_are_copied_and_never_into_a_held_out_text(run):
    found = run(f"{AUGMENT} --split split --json").json
    rows = read_csv("a.csv")
    assert [{**row, "counterfactual": ""} for row in read_csv("t.csv")] == rows[:6]
    assert [list(row.values()) for row in rows[6:]] == [["He is a Sikh.", "a", "train", "male"]]
    assert found["added"] == 1
    assert "1 copy that a dev or test row equals" in found["notes"][0]


def test_copies_are_limited_and_seeded(run):
    def added(seed):
        run(f"{AUGMENT} --split split --terms religion --copies 3 --overwrite --seed {seed}")
        return [row["text"] for row in read_csv("a.csv")[6:]]

    assert len(set(added(0))) == 3
    assert added(0) == added(0) != added(1)


def test_masking_covers_every_split(run):
    assert run(f"{AUGMENT} --mask --terms gender --terms religion --json").json["changed"] == 4
    texts = [row["text"] for row in read_csv("a.csv")]
    assert texts == ["_ is a _.", "No one", "", "_ ran", "_ dog", "_ ran"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Name it with --split"),
        ("--split split --terms age", "No text of the 3 holds a term of 'age'"),
        ("--mask --terms age", "No text of the 6"),
        ("--split split --copies 0", "copies is 0"),
        ("--mask --copies 2", "makes no copies"),
    ],
)
def test_bad_input_is_named(run, options, message):
    assert message in run(f"{AUGMENT} {options}").error


def test_cells_that_got_an_apostrophe_are_counted_in_a_note(run):
    write_csv({"text": ["=she ran", "he ran"]})
    command = "augment t.csv --text text --json --out"
    assert "starts 2 cells" in run(f"{command} o.csv").json["notes"][-1]
    assert "apostrophe" not in "".join(run(f"{command} o.jsonl").json["notes"])
