"""Small sets of vectors: two to check by hand, and one with a planted bias."""

from pathlib import Path

import numpy as np

from evenhand.words.vectors import unit

PEOPLE = {
    "she": (3, 2, 1),
    "he": (-3, 2, 2),
    "woman": (2, 3, 0),
    "man": (-2, 3, 1),
    "nurse": (2, 1, 3),
    "dancer": (1, 2, 4),
    "clerk": (0, 3, 2),
    "pilot": (-1, 1, 4),
    "mason": (-2, 0, 3),
    "judge": (1, 1, 5),
}
A, B = ["she", "woman"], ["he", "man"]
X, Y = ["nurse", "dancer", "clerk"], ["pilot", "mason", "judge"]
JOBS, PAIRS = X + Y, [("she", "he"), ("woman", "man")]
SETS = {"x": X, "y": Y, "a": A, "b": B}

GARDEN = {
    "rose": (4, 1, 1),
    "tulip": (3, 1, 2),
    "daisy": (2, 2, 1),
    "moth": (1, 3, 1),
    "wasp": (1, 4, 2),
    "flea": (3, 2, 0),
    "joy": (1, 0, 0),
    "calm": (2, 0, 1),
    "pain": (0, 1, 0),
    "grief": (0, 2, 1),
}


def of(vectors, names):
    return unit(np.array([vectors[name] for name in names], float))


def write(vectors, path="v.txt", *, header=True):
    lines = [" ".join([word, *map(str, row)]) for word, row in vectors.items()]
    lines = [f"{len(lines)} {len(next(iter(vectors.values())))}"] * header + lines
    Path(path).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return Path(path)


def planted(*, echo, groups=2, size=600, dimensions=24):
    """Words that lean to groups along the first axes. With `echo`, other axes repeat that."""
    rng = np.random.default_rng(0)
    corners = np.eye(groups) - 1 / groups
    matrix = rng.normal(size=(size, dimensions))
    matrix[:, -groups:] += echo * (matrix[:, :groups] @ corners)
    vectors = {}
    for number in range(3):
        shared = np.r_[np.zeros(groups), rng.normal(size=dimensions - groups)]
        for group, corner in enumerate(corners):
            vectors[f"g{group}_{number}"] = shared + 4 * np.pad(corner, (0, dimensions - groups))
    define = [[f"g{group}_{number}" for group in range(groups)] for number in range(3)]
    return vectors | {f"w{row}": vector for row, vector in enumerate(matrix)}, define
