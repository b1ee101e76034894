"""The audit's speed against fairlearn, its growth with the rows, and its start-up.

Exits 1 if a target is missed.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from fairlearn import metrics
from sklearn.metrics import accuracy_score, precision_score

import evenhand

ROWS, GROUPS, RESAMPLES, TIMED_RESAMPLES = 100_000, 8, 1000, 4
LEAST_SPEEDUP, MOST_GIGABYTES, MOST_GROWTH = 1000, 2, 1.2
RATES = {  # five of the thirteen that the audit gives, for one of its two classes
    "tpr": metrics.true_positive_rate,
    "fpr": metrics.false_positive_rate,
    "selection_rate": metrics.selection_rate,
    "precision": precision_score,
    "accuracy": accuracy_score,
}


def columns(rows):
    rng = np.random.default_rng(0)
    labels, groups = rng.integers(2, size=rows), rng.integers(GROUPS, size=rows)
    scores = 1 / (1 + np.exp(rng.normal(1 - 2 * labels - groups / 20)))
    names = pa.array([f"group {number}" for number in range(GROUPS)]).take(groups)
    return {"label": labels, "prediction": (scores >= 0.5) * 1, "score": scores, "group": names}


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def against_fairlearn():
    table = columns(ROWS)
    rows = {"y_true": table["label"], "y_pred": table["prediction"]}
    rows["sensitive_features"] = np.array(table["group"].to_pylist())

    def theirs(**options):
        return seconds(lambda: metrics.MetricFrame(metrics=RATES, **rows, **options))

    evenhand.audit(**rows)
    ours = statistics.median(seconds(lambda: evenhand.audit(**rows)) for _ in range(5))
    once = theirs()
    each = (theirs(n_boot=TIMED_RESAMPLES, ci_quantiles=[0.025, 0.975]) - once) / TIMED_RESAMPLES
    total = once + RESAMPLES * each
    print(f"{ROWS:,} rows, {GROUPS} groups: evenhand {ours:.2f} s, fairlearn {total:,.0f} s")
    print(f"  ({RESAMPLES:,} resamples, from {TIMED_RESAMPLES}): {total / ours:,.0f} times")
    return total / ours >= LEAST_SPEEDUP


def command(*arguments):
    """Seconds and peak gigabytes of a new process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 1e9


def growth(folder):
    files = {rows: folder / f"{rows}.parquet" for rows in (100, 1_000_000, 10_000_000)}
    for rows, file in files.items():
        command(__file__, rows, file)  # apart, or this process's memory would count as theirs
    met = True
    for answers in ("prediction", "score"):
        options = "--label", "label", f"--{answers}", answers, "--group", "group"
        costs = {n: command("-m", "evenhand", "audit", file, *options) for n, file in files.items()}
        for rows, (elapsed, gigabytes) in costs.items():
            print(f"{rows:>12,} rows of {answers}s: {elapsed:5.1f} s, {gigabytes:.2f} GB")
        met &= costs[10_000_000][1] < MOST_GIGABYTES
        met &= costs[10_000_000][0] < MOST_GROWTH * 10 * costs[1_000_000][0]
    return met


if __name__ == "__main__":
    if sys.argv[1:]:
        pyarrow.parquet.write_table(pa.table(columns(int(sys.argv[1]))), sys.argv[2])
        sys.exit()
    with tempfile.TemporaryDirectory() as folder:
        met = growth(Path(folder)) & against_fairlearn()
    print("All targets met." if met else "A target was MISSED.")
    sys.exit(not met)
