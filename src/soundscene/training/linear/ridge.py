"""Ridge regression, for several strengths from one scatter matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from soundscene.arrays import Floats


@dataclass(frozen=True)
class Ridge:
    """The regression on `data`, which is `[rows, features]`, solved for any targets."""

    data: Floats
    factor: Any

    def weights(self, wanted: Floats) -> Floats:
        """`[features, outputs]`, for `[rows, outputs]`."""
        from scipy.linalg import cho_solve

        is_wide = _is_wide(self.data)
        right_side = (wanted if is_wide else self.data.T @ wanted).astype(np.float64)
        solution: Floats = cho_solve(self.factor, right_side, check_finite=False).astype(np.float32)
        return self.data.T @ solution if is_wide else solution


def ridges(data: Floats, shrinkages: Sequence[float]) -> Iterator[Ridge]:
    """Whichever of the two scatter matrices is smaller is factorised."""
    from scipy.linalg import cho_factor

    scatter = data @ data.T if _is_wide(data) else data.T @ data
    # Under this, the rounding of float32 could leave the matrix without a solution.
    least = 1e-6 * float(scatter.trace()) + 1e-12
    for shrinkage in shrinkages:
        shrunk = scatter.astype(np.float64)
        shrunk[np.diag_indices_from(shrunk)] += max(shrinkage, least)
        yield Ridge(data, cho_factor(shrunk.T, overwrite_a=True, check_finite=False))


def _is_wide(data: Floats) -> bool:
    return len(data) < int(data.shape[1])
