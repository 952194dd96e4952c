"""Run one named task of a file of them, and print its seconds. Both sides are timed by this."""

import sys
import time
from pathlib import Path


def best_of(work, times=5):
    """The shortest time of several, after one run that warms up."""
    work()
    return min(once(work) for _ in range(times))


def each_file(work, folder, count=100):
    """The time for one of the folder's first files."""
    paths = sorted(Path(folder).iterdir())[: int(count)]
    return best_of(lambda: [work(path) for path in paths], 3) / len(paths)


def once(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main(tasks):
    print(tasks[sys.argv[1]](*sys.argv[2:]))
