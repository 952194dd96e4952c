"""Settings that belong to the whole process, which a call may change only while it runs."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, RLock

# Held from saving a setting to restoring it. If two threads overlapped, the second would save
# the first one's change, and later put it back for good.
SETTINGS_LOCK = RLock()
_BLAS_LOCK = Lock()


@contextmanager
def ignoring_warnings(category: type[Warning] = Warning) -> Iterator[None]:
    """As `warnings.catch_warnings`, but safe on several threads."""
    with SETTINGS_LOCK, warnings.catch_warnings(action="ignore", category=category):
        yield


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Of calls that overlap, the first sets the limit and lifts it. The others do not wait.

    The last to leave cannot lift it, since threadpoolctl heeds only the thread that set it.
    """
    from threadpoolctl import threadpool_limits

    if not _BLAS_LOCK.acquire(blocking=False):
        yield
        return
    try:
        with threadpool_limits(1, user_api="blas"):
            yield
    finally:
        _BLAS_LOCK.release()


def keep_freed_memory() -> None:
    """Tune malloc. This cannot be undone, so it is only for processes that are soundscene's own.

    glibc hands freed memory back to the kernel until it has once freed a larger piece. Without
    this, every temporary array faults its pages in anew, which takes as long as the sums.
    """
    bytes(1 << 24)
