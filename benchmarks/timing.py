"""Run one named task of a file of them, and print its seconds. Both sides are timed by this."""

import sys
import time


def best_of(work, times=5):
    """The shortest time of several, after one run that warms up."""
    work()
    return min(once(work) for _ in range(times))


def once(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main(tasks):
    print(tasks[sys.argv[1]](*sys.argv[2:]))
