"""What the speed benchmarks share."""

import contextlib
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import psutil


def seconds(work, *arguments, **options):
    """Processor time, which another program on the machine disturbs less than the clock."""
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start


class Targets:
    def __init__(self):
        self.missed = False

    def check(self, met):
        self.missed |= not met
        return "met" if met else "MISSED"


def outside_data(name):
    """A data set in a folder `shared` beside the project, or in the folder given as an argument."""
    beside = Path(__file__).resolve().parents[3] / "shared" / "data" / "train"
    if not (path := Path(sys.argv[1] if sys.argv[1:] else beside) / name).exists():
        print(f"Skipped: there is no {path}.")
        sys.exit()
    return path


def command(*arguments, cache=None):
    """Run evenhand. Returns its JSON, its processor time, and its peak of private memory in GB.

    Time and memory are summed over its processes. Pages of mapped files are not private.
    """
    environment = os.environ | ({} if cache is None else {"EVENHAND_CACHE": str(cache)})
    words = [sys.executable, "-m", "evenhand", *map(str, arguments), "--json"]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        process = psutil.Popen(words, stdout=out, stderr=err, env=environment)
        times, peak = {}, 0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                times |= {own.pid: sum(own.cpu_times()[:2]) for own in family}
                memories = [own.memory_info() for own in family]
                peak = max(peak, sum(own.rss - getattr(own, "shared", 0) for own in memories))
            time.sleep(0.1)
        out.seek(0), err.seek(0)
        if process.returncode:
            sys.exit(err.read())
        return json.load(out), sum(times.values()), peak / 1e9
