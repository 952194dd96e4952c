"""Windows from many threads, run as full batches by one."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from soundscene.arrays import Floats


class Batcher:
    """Stands for `run`, which maps a batch to arrays with a row for each window.

    It never waits for a batch to fill: what arrives during one batch makes the next. Batches are
    padded to `size`, because a GPU plans its work anew whenever the shape changes.
    """

    def __init__(self, run: Callable[[Floats], Sequence[Floats]], size: int) -> None:
        self._run, self._size = run, size
        self._waiting: deque[tuple[Floats, Future[list[Floats]]]] = deque()
        self._thread = ThreadPoolExecutor(1)

    def __call__(self, windows: Floats) -> list[Floats]:
        answers = [Future[list[Floats]]() for _ in windows]
        self._waiting.extend(list(zip(windows, answers, strict=True)))
        self._thread.submit(self._run_all)
        rows = [answer.result() for answer in answers]
        return [np.stack(column) for column in zip(*rows, strict=True)]

    def _run_all(self) -> None:
        while count := min(len(self._waiting), self._size):
            windows, answers = zip(*(self._waiting.popleft() for _ in range(count)), strict=True)
            try:
                outputs = self._run(np.stack([*windows, *windows[:1] * (self._size - count)]))
            except Exception as error:
                for answer in answers:
                    answer.set_exception(error)
            else:
                for row, answer in enumerate(answers):
                    answer.set_result([output[row] for output in outputs])
