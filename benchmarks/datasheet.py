"""The datasheet's growth with the rows, in processor time and in memory.

Exits 1 if a target is missed.
"""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

FEW, SOME, MANY = 1_000, 250_000, 1_000_000
MOST_GIGABYTES, MOST_GROWTH = 2, 1.2
WORDS_PER_TEXT = 20
# The emoji is a hard case: Python then stores every character of a text in four bytes.
COMMON = "the a of she is he and to my muslim friend gay women 🙂".split()  # noqa: SIM905


def write_table(rows, path):
    """Synthetic texts, whose vocabulary grows with the rows as a real one does."""
    rng = np.random.default_rng(0)
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label", "group", "split"])
        for _ in range(rows // FEW):
            for ranks in rng.zipf(1.2, size=(FEW, WORDS_PER_TEXT)).tolist():
                text = " ".join(COMMON[r - 1] if r <= len(COMMON) else f"w{r:x}" for r in ranks)
                split = ("train", "train", "train", "dev", "test")[ranks[2] % 5]
                writer.writerow([text, ranks[0] % 3, f"group {ranks[1] % 8}", split])


def cost(*arguments):
    """Processor seconds and peak gigabytes of a new process."""
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e9


def growth(folder):
    costs = {}
    for rows in (FEW, SOME, MANY):
        table = folder / f"{rows}.csv"
        cost(__file__, rows, table)  # apart, or this process's memory would count as theirs
        columns = [
            part for name in ("text", "label", "group", "split") for part in (f"--{name}", name)
        ]
        out = table.with_suffix(".html")
        costs[rows] = cost("-m", "evenhand", "datasheet", table, *columns, "--out", out)
        size = table.stat().st_size / 1e6
        print(f"{rows:>10,} rows, {size:3.0f} MB: {costs[rows][0]:5.1f} s, {costs[rows][1]:.2f} GB")
    some, many = ((costs[rows][0] - costs[FEW][0]) / (rows - FEW) for rows in (SOME, MANY))
    print(f"A row of {MANY:,} takes {many / some:.2f} times as long as a row of {SOME:,}.")
    return costs[MANY][1] < MOST_GIGABYTES and many / some < MOST_GROWTH


if __name__ == "__main__":
    if sys.argv[1:]:
        write_table(int(sys.argv[1]), sys.argv[2])
        sys.exit()
    with tempfile.TemporaryDirectory() as folder:
        met = growth(Path(folder))
    print("All targets met." if met else "A target was MISSED.")
    sys.exit(not met)
