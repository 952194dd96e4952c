"""Where work runs. None of these options changes a result, so none enters a journal's key."""

import os
import re
from dataclasses import dataclass

from soundscene.errors import UsageError

MOST_THREADS = 1024
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True, kw_only=True)
class RuntimeOptions:
    """Without `threads`, all cores are used. `scheduler` is the address of a Dask cluster."""

    threads: int | None = None
    device: str = "auto"
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.threads is not None and not 1 <= self.threads <= MOST_THREADS:
            raise UsageError(f"threads must be from 1 to {MOST_THREADS:,}, not {self.threads}.")
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", self.device):
            raise UsageError(f'there is no device "{self.device}". Give auto, cpu, cuda or mps.')

    @property
    def cores(self) -> int:
        return int(self.threads or cores())

    @property
    def for_worker(self) -> "RuntimeOptions":
        """For work that shares the cores with more of its kind. Only its parent takes a GPU."""
        return RuntimeOptions(threads=1, device="cpu")

    @property
    def device_beside_torch(self) -> str:
        """For a model file, where `device` was meant for training. torch may have more devices."""
        return "cpu" if self.device == "cpu" else "auto"


def cores() -> int:
    """As many as the affinity mask, a container's quota and `SOUNDSCENE_THREADS` allow."""
    from loky import cpu_count

    available: int = cpu_count()
    cap = os.environ.get("SOUNDSCENE_THREADS", "")
    return max(min(int(cap), available), 1) if cap.isdecimal() else available


def limit_threads(count: int) -> None:
    """Cap this process and its workers, in the libraries already loaded and in those to come."""
    from threadpoolctl import threadpool_limits

    os.environ["SOUNDSCENE_THREADS"] = str(count)
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(cores())))
    threadpool_limits(cores())
