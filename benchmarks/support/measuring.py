"""What the speed benchmarks share."""

import time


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
