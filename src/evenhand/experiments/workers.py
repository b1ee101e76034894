"""Independent tasks over several processes, one thread each."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import joblib

T = TypeVar("T")

MAX_DEFAULT_JOBS = 8  # each holds its own torch, about 0.4 GB
_FEW_ROWS = 500  # below this, starting a process costs more than it saves


def default_jobs(training_rows: int) -> int:
    return 1 if training_rows < _FEW_ROWS else min(joblib.cpu_count(), MAX_DEFAULT_JOBS)


def run_all(
    work: Callable[..., T], tasks: Sequence[tuple[Any, ...]], jobs: int
) -> Iterator[tuple[int, T]]:
    """Yield each task's position and result, as it ends."""
    # Tasks differ much in cost. Mixed, they keep all workers busy and the time left honest.
    order = random.Random(0).sample(range(len(tasks)), len(tasks))
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        # Large arrays are mapped, not copied. "c" makes them writable, as torch asks.
        parallel = joblib.Parallel(
            jobs, return_as="generator_unordered", mmap_mode="c", batch_size=1
        )
    yield from parallel(joblib.delayed(_numbered)(index, work, tasks[index]) for index in order)


def _numbered(index: int, work: Callable[..., T], task: tuple[Any, ...]) -> tuple[int, T]:
    return index, work(*task)
