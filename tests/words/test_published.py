"""Published figures, on outside data."""

import json
from collections import defaultdict

import pytest
from helpers import near, read_csv, shared

from evenhand import words
from evenhand.words.published import Bias, published
from evenhand.words.tables import read_figures

GLOVE = "data/vectors/glove_weat/glove.840B.300d.weat.txt"
NEWS = "data/vectors/word2vec_bolukbasi/GoogleNews-vectors-negative300-bolukbasi.bin"
EFFECTS = [1.50, 1.53, 1.41, 1.50, 1.28, 1.81, 1.06, 1.24, 1.38, 1.21]


def listed(name):
    return shared(f"data/wordlists/{name}")


@pytest.mark.parametrize(("number", "effect"), list(enumerate(EFFECTS, 1)))
def test_the_ten_effect_sizes_of_caliskan(number, effect):
    result = words.weat(shared(GLOVE), f"weat{number}")
    assert (round(result.effect_size, 2), result.missing) == (effect, [])
    assert result.p_value < 0.02
    assert result.exact == (number != 3)  # which has 64 target words


def test_wefat_of_occupations():
    sums = defaultdict(lambda: [0, 0])
    for row in read_csv(listed("caliskan/occupations_bls2015.csv")):
        for word in row["words"].split():
            sums[word][0] += float(row["pct_women"]) * float(row["employed_thousands"])
            sums[word][1] += float(row["employed_thousands"])
    shares = {word: women / everyone for word, (women, everyone) in sums.items()}
    result = words.wefat(shared(GLOVE), published("occupations"), shares=shares)
    assert (result.correlation, result.correlated_words) == (near(0.9029, 1e-4), 50)


def test_wefat_of_names():
    rows = read_csv(listed("caliskan/names_census1990.csv"))
    counts = {r["name"]: (r["pct_female_population"], r["pct_male_population"]) for r in rows}
    shares = {name: float(f) / (float(f) + float(m)) for name, (f, m) in counts.items()}
    result = words.wefat(shared(GLOVE), published("androgynous names"), shares=shares)
    assert result.correlation == near(0.8400, 1e-4)


def test_direct_bias_of_professions():
    result = words.direction(shared(NEWS))
    assert [result.direct_bias, *result.variance[:2]] == near([0.0805, 0.6053, 0.1273], 1e-4)
    from_files = words.direction(
        shared(NEWS),
        listed("bolukbasi/professions.json"),
        define=listed("bolukbasi/definitional_pairs.json"),
    )
    assert from_files.direct_bias == near(result.direct_bias)
    assert Bias.of(None, None).starting == json.loads(
        listed("bolukbasi/gender_specific_seed.json").read_text()
    )


def test_relative_norm_distance_against_the_census():
    table = listed("garg/occupation_shares_gender.csv")
    shares = read_figures(table, "occupation", "female", year="census_year")["2015"]
    occupations = f"@{listed('garg/neutral_words.json')}#occupations1950"
    result = words.distance(shared(NEWS), occupations, shares=shares)
    assert (result.correlation, result.correlated_words) == (near(0.6791, 1e-4), 59)


def test_hard_debiasing_of_google_news_costs_little_and_only_hides_the_bias():
    result = words.debias(
        shared(NEWS),
        similarity=[listed(f"benchmarks/{name}.csv") for name in ("wordsim353", "simlex999")],
        analogy=listed("benchmarks/analogies.csv"),
    )
    quality = result.measures[-3:]
    assert [row["before"] for row in quality] == near([0.6883, 0.4443, 0.7291], 1e-4)
    assert [row["n"] for row in quality] == [318, 982, 8740]
    assert all(row["before"] - row["after"] < 0.01 for row in quality)
    assert result.direct_bias == {"before": near(0.073, 1e-3), "after": near(0)}
    assert result.hidden
    assert result.found_by == ["clustering", "classifier", "neighbours"]
