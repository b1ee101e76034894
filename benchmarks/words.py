"""An exact WEAT against WEFE's sampled one, and how debiasing grows with the vocabulary.

Times are CPU times on one thread. WEFE needs an older NumPy, so it gets an environment of its own,
in build/peers/wefe. Exits 1 if a target is missed.
"""

import json
import os
import resource
import subprocess
import sys
import time
import venv
from pathlib import Path

import numpy as np

PEER, PEER_FOLDER = "wefe==1.0.1", Path(__file__).resolve().parents[1] / "build/peers/wefe"
PERMUTATIONS, TIMED_PERMUTATIONS = 10_000, 300
SIZES, DIMENSIONS = (100_000, 400_000), 300
LEAST_SPEEDUP, MOST_GROWTH, MOST_MEMORY = 100, 1.2, 3
PLANTED = {"no association": 0.0, "a strong association": 1.6}  # the first is the slowest to count


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def association(shift):
    """Four sets of 25 words, and their vectors."""
    matrix = np.random.default_rng(0).normal(size=(4, 25, DIMENSIONS)).astype(np.float32)
    matrix[..., 0] += np.array([[1], [-1], [1], [-1]]) * shift
    sets = [[f"{role}{number}" for number in range(25)] for role in "xyab"]
    return sets, dict(zip(np.ravel(sets).tolist(), matrix.reshape(100, -1), strict=True))


def our_weat(shift):
    from evenhand import words

    sets, vectors = association(float(shift))
    result, seconds = timed(lambda: words.weat(vectors, dict(zip("xyab", sets, strict=True))))
    assert result.exact
    return result.statistic, result.p_value, seconds


def their_weat(shift):
    from gensim.models import KeyedVectors
    from wefe.metrics import WEAT
    from wefe.query import Query
    from wefe.word_embedding_model import WordEmbeddingModel

    sets, vectors = association(float(shift))
    keyed = KeyedVectors(DIMENSIONS)
    keyed.add_vectors(list(vectors), list(vectors.values()))
    given = Query(sets[:2], sets[2:]), WordEmbeddingModel(keyed)
    sampling = {"calculate_p_value": True, "p_value_iterations": TIMED_PERMUTATIONS}
    once = timed(lambda: WEAT().run_query(*given))[1]
    result, seconds = timed(lambda: WEAT().run_query(*given, **sampling))
    total = once + (seconds - once) * PERMUTATIONS / TIMED_PERMUTATIONS
    return float(result["weat"]), float(result["p_value"]), total


def debiasing(method, size):
    """The whole of `debias`, with the learning of specific words and the tests of what remains."""
    from evenhand import words
    from evenhand.messages import Notes
    from evenhand.words.published import Bias, published
    from evenhand.words.sets import members
    from evenhand.words.tasks import debias

    gender = Bias.of("gender", None)
    known = members([*gender.define, *gender.equalise, gender.starting, published("professions")])
    names = [*known, *(f"word{number}" for number in range(int(size) - len(known)))]
    matrix = np.random.default_rng(0).standard_normal((len(names), DIMENSIONS), np.float32)
    matrix[:20, 0] += np.tile([20, -20], 10)
    alone, inner = [], getattr(debias, method)

    def clocked(*arguments):  # the steps of fixed cost would hide how the method itself grows
        # The best of three, because the system's time to hand out fresh memory varies tenfold.
        alone.extend(timed(lambda: inner(*arguments))[1] for _ in range(2))
        result, seconds = timed(lambda: inner(*arguments))
        alone.append(seconds)
        return result

    setattr(debias, method, clocked)
    vectors = words.Vectors(names, matrix, Notes())
    result, seconds = timed(lambda: words.debias(vectors, method=method))
    assert result.direct_bias["after"] < result.direct_bias["before"] / 2
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    return min(alone), seconds - sum(alone[:2]), peak / matrix.nbytes


def apart(work, *arguments, python=sys.executable):
    """In a new process, so that its peak memory is its own."""
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    command = [python, __file__, work.__name__, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | threads)
    assert not done.returncode, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def against_wefe():
    python = PEER_FOLDER / "bin/python"
    if not list(PEER_FOLDER.glob("lib/*/site-packages/wefe")):
        venv.create(PEER_FOLDER, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", PEER], check=True)
    met = True
    for name, shift in PLANTED.items():
        statistic, p, ours = apart(our_weat, shift)
        their_statistic, their_p, theirs = apart(their_weat, shift, python=python)
        assert abs(statistic - their_statistic) < 1e-4
        print(f"25 + 25 words with {name}: evenhand {ours:.2f} s (exact p {p:.3g}), WEFE")
        print(f"  {theirs:,.0f} s for {PERMUTATIONS:,} permutations, from {TIMED_PERMUTATIONS}")
        print(f"  (p {their_p:.3g}): {theirs / ours:,.0f} times")
        met &= theirs / ours >= LEAST_SPEEDUP
    return met


def growth(method):
    costs = [apart(debiasing, method, size) for size in SIZES]
    for size, (alone, whole, memory) in zip(SIZES, costs, strict=True):
        print(
            f"{method}, {size:,} × {DIMENSIONS}: {alone:.2f} s, or {whole:.1f} s with all checks;"
        )
        print(f"  the process peaks at {memory:.2f} times the matrix")
    ratio = costs[1][0] / costs[0][0]
    print(f"  {SIZES[1] // SIZES[0]} times the words take {ratio:.1f} times as long")
    return ratio < MOST_GROWTH * SIZES[1] / SIZES[0] and costs[1][2] < MOST_MEMORY


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
        sys.exit()
    met = against_wefe() & growth("hard") & growth("soft")
    print("All targets met." if met else "A target was MISSED.")
    sys.exit(not met)
