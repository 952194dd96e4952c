"""Ridge regression, for several strengths from one scatter matrix."""

from collections.abc import Sequence

import numpy as np

from soundscene.arrays import Floats


def ridge_weights(data: Floats, wanted: Floats, shrinkages: Sequence[float]) -> list[Floats]:
    """For each shrinkage, `[features, outputs]` from `[rows, features]` to `[rows, outputs]`.

    Whichever of the two scatter matrices is smaller is solved.
    """
    from scipy.linalg import cho_factor, cho_solve

    is_wide = len(data) < data.shape[1]
    scatter = data @ data.T if is_wide else data.T @ data
    right_side = (wanted if is_wide else data.T @ wanted).astype(np.float64)
    # Under this, the rounding of float32 could leave the matrix without a solution.
    least = 1e-6 * float(scatter.trace())
    weights = []
    for shrinkage in shrinkages:
        shrunk = scatter.astype(np.float64)
        shrunk[np.diag_indices_from(shrunk)] += max(shrinkage, least)
        factor = cho_factor(shrunk.T, overwrite_a=True, check_finite=False)
        solution = cho_solve(factor, right_side, check_finite=False).astype(np.float32)
        weights.append(data.T @ solution if is_wide else solution)
    return weights
