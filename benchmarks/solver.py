"""The active-set solver against cvxopt on equation (6), over the 9 by 9 grid, on simulated data."""

import math
import time

import numpy as np

from benchmarks.report import print_table
from drusenstudio.glaucoma.dual import Dual, NotConvergedError
from drusenstudio.glaucoma.kernels import default_gamma, rbf
from drusenstudio.glaucoma.methods import snake
from drusenstudio.glaucoma.reference import solve_reference

SUBJECTS = 903  # four fifths of the paper's training half


def main() -> None:
    rng = np.random.default_rng(0)
    y = np.where(rng.random(SUBJECTS) < 0.2, 1.0, -1.0)
    x = rng.normal(size=(SUBJECTS, 60)) + 0.1 * y[:, None]
    given = rbf(x, x, default_gamma(x)), y, rng.normal(0.4, 0.7, SUBJECTS)
    Dual(*given, math.inf).solve(1, 1)  # loads the compiled code
    started, dual = time.perf_counter(), Dual(*given, math.inf)
    ours = {setting: dual.solve(setting.c, setting.lam).objective for setting in snake(math.inf)}
    quick, slow, gaps = time.perf_counter() - started, 0.0, []
    for setting, objective in ours.items():
        started = time.perf_counter()
        try:
            gaps.append(abs(solve_reference(*given, *setting).objective / objective - 1))
        except NotConvergedError:  # the time that cvxopt spent failing is not held against it
            continue
        slow += time.perf_counter() - started
    print_table(
        f"The whole grid at n={SUBJECTS}",
        [
            "Active set, s",
            "cvxopt, s",
            "Times quicker",
            "Points cvxopt solved",
            "Largest relative gap",
        ],
        [[quick, slow, round(slow / quick), f"{len(gaps)} of {len(ours)}", f"{max(gaps):.0e}"]],
    )


if __name__ == "__main__":
    main()
