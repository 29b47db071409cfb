"""The SVM+ dual exactly as the paper prints it, solved by cvxopt.

Tests and benchmarks check `dual.Dual` against it. The product never imports this module, since
cvxopt is under the GPL and has no wheel on some systems.
"""

import math

import numpy as np
from cvxopt import matrix, solvers, spmatrix

from drusenstudio.glaucoma.dual import (
    NotConvergedError,
    Solution,
    centred_residuals,
    class_weights,
    dual_objective,
)


def solve_reference(
    kernel: np.ndarray,
    y: np.ndarray,
    residuals: np.ndarray,
    c: float,
    lam: float,
    theta: float = math.inf,
) -> Solution:
    """Solve equation (6) in its 2n variables, at tight tolerances."""
    n, d = len(y), class_weights(y)
    r = np.tile(centred_residuals(residuals, d), 2)
    q = kernel * np.outer(y, y)
    # The variables are (alpha, beta) / C, which keeps them of one size over the whole grid.
    quadratic = c * (np.pad(q, (0, n)) + np.outer(r, r) / lam)
    linear = -np.r_[np.ones(n), np.zeros(n)]
    boxed = n if math.isfinite(theta) else 0
    signs = spmatrix(
        [-1.0] * 2 * n + [1.0] * boxed, range(2 * n + boxed), [*range(2 * n), *range(boxed)]
    )
    limits = np.r_[np.zeros(2 * n), theta * d[:boxed]]
    equalities = np.array([np.r_[y, np.zeros(n)], np.ones(2 * n)], float)
    result = solvers.qp(
        *(
            matrix(quadratic),
            matrix(linear),
            signs,
            matrix(limits),
            matrix(equalities),
            matrix([0.0, 2.0]),
        ),
        options={
            "show_progress": False,
            "abstol": 0.0,
            "reltol": 1e-7,
            "feastol": 1e-6,
            "maxiters": 60,
        },
    )
    if result["status"] != "optimal":
        raise NotConvergedError(
            f"SVM+ did not converge at C={c:g}, lambda={lam:g}, theta={theta:g}"
        )
    z = c * np.array(result["x"]).ravel()
    return Solution(z[:n], result["y"][0], dual_objective(q, z[:n], r @ z, lam))
