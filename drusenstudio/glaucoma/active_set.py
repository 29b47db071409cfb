"""A compiled active-set solver for the SVM+ dual in its short form of n + 2 variables.

    minimise    z'Qz / 2 - sum(alpha) + (a'z)^2 / (2 lam)
    subject to  y'z = 0,  sum(z) = total,  0 <= z <= upper

The last two entries of z are the multipliers of the slack's sign at the smallest and the largest
residual. Their rows of Q and their y are zero. The Cholesky factor over the free variables
depends on neither C nor lambda, so it is carried from each grid point to the next.
"""

import numpy as np
from numba import njit

_RIDGE = 1e-12  # keeps the factor defined for duplicate photographs; it is not in the objective
compiled = njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")


@compiled
def _forward(factor: np.ndarray, values: np.ndarray, count: int) -> None:
    """Solve L x = values in place, where L is the first `count` rows of the factor."""
    for i in range(count):
        row, total = factor[i], 0.0
        for j in range(i):
            total += row[j] * values[j]
        values[i] = (values[i] - total) / row[i]


@compiled
def _backward(factor: np.ndarray, values: np.ndarray, count: int) -> None:
    """Solve L'x = values in place, where L is the first `count` rows of the factor."""
    for i in range(count - 1, -1, -1):
        row = factor[i]
        solved = values[i] = values[i] / row[i]
        for j in range(i):
            values[j] -= row[j] * solved


@compiled
def release(
    q: np.ndarray,
    border: np.ndarray,
    factor: np.ndarray,
    solved: np.ndarray,
    free: np.ndarray,
    count: int,
    new: int,
) -> None:
    """Add a variable to the factor of Q + border'border, and to `solved`, the border under it."""
    free[count] = new
    row = factor[count]
    for k in range(count + 1):
        row[k] = q[new, free[k]]
        for side in range(3):
            row[k] += border[side, new] * border[side, free[k]]
    _forward(factor, row, count)
    row[count] = np.sqrt(max(row[count] - (row[:count] ** 2).sum(), 0.0) + _RIDGE)
    for side in range(3):
        solved[side, count] = (
            border[side, new] - (row[:count] * solved[side, :count]).sum()
        ) / row[count]


@compiled
def _bind(factor: np.ndarray, solved: np.ndarray, free: np.ndarray, count: int, place: int) -> None:
    """Take the variable at `place` out of the factor, by Givens rotations."""
    cosines, sines = np.empty(count), np.empty(count)
    for i in range(place, count - 1):
        free[i] = free[i + 1]
        row, below = factor[i], factor[i + 1]
        for j in range(place):
            row[j] = below[j]
        carried = below[place]
        for j in range(place, i):
            row[j] = cosines[j] * carried + sines[j] * below[j + 1]
            carried = cosines[j] * below[j + 1] - sines[j] * carried
        row[i] = np.hypot(carried, below[i + 1])
        cosines[i], sines[i] = carried / row[i], below[i + 1] / row[i]
        for side in range(3):
            left, right = solved[side, i], solved[side, i + 1]
            solved[side, i] = cosines[i] * left + sines[i] * right
            solved[side, i + 1] = cosines[i] * right - sines[i] * left


@compiled
def _add_rows(total: np.ndarray, q: np.ndarray, rows: np.ndarray, amounts: np.ndarray) -> None:
    """Add the given rows of `q`, each times its amount, to `total`."""
    for k in range(len(rows)):
        row, amount = q[rows[k]], amounts[k]
        if amount != 0:
            for i in range(len(total)):
                total[i] += amount * row[i]


@compiled
def _newton_step(
    factor: np.ndarray, solved: np.ndarray, gradient: np.ndarray, curvature: float
) -> tuple[np.ndarray, np.ndarray]:
    """The step to the best point on the free variables, and the border's multipliers there."""
    count = len(gradient)
    step = gradient.copy()
    _forward(factor, step, count)
    system, known = np.empty((3, 3)), np.empty(3)
    for i in range(3):
        known[i] = -(solved[i, :count] * step).sum()
        for j in range(3):
            system[i, j] = (solved[i, :count] * solved[j, :count]).sum()
    # The third border row is a penalty, not a constraint. The factor holds 1 of its curvature.
    system[2] *= curvature - 1
    known[2] *= curvature - 1
    system[2, 2] += 1
    multipliers = np.linalg.solve(system, known)
    for k in range(count):
        for side in range(3):
            step[k] += multipliers[side] * solved[side, k]
        step[k] = -step[k]
    _backward(factor, step, count)
    return step, multipliers


@compiled
def solve(
    q: np.ndarray,
    border: np.ndarray,
    upper: np.ndarray,
    curvature: float,
    tolerance: float,
    z: np.ndarray,
    factor: np.ndarray,
    solved: np.ndarray,
    free: np.ndarray,
    count: int,
) -> tuple[int, float, float]:
    """Improve the feasible `z` in place. `border` has the rows y, 1 and a; `curvature` is 1 / lam.

    Returns the number of free variables, the intercept, and the worst breach of the optimality
    conditions, which is above `tolerance` only if the solver gave up.
    """
    size = len(z)
    y, a, ones = border[0], border[2], np.abs(border[0])
    is_free = np.zeros(size, np.bool_)
    is_free[free[:count]] = True
    pull = -ones  # Qz - 1
    _add_rows(pull, q, np.arange(size), z)
    moved = np.zeros(size)  # what `pull` has yet to take in
    gradient = np.empty(size)
    intercept = offset = 0.0
    worst, stale = np.inf, True
    for _ in range(40 * size):
        if stale:
            slope = curvature * (a * z).sum()
            for k in range(count):
                gradient[k] = pull[free[k]] + slope * a[free[k]] + intercept * y[free[k]] + offset
            stale = False
        step, multipliers = _newton_step(factor, solved, gradient[:count], curvature)
        intercept, offset = intercept + multipliers[0], offset + multipliers[1]
        kinds = np.zeros(3, np.int64)
        for k in range(count):
            kinds[int(y[free[k]]) + 1] += 1
        length, blocked = 1.0, -1
        for k in range(count):
            i = free[k]
            if kinds[int(y[i]) + 1] == 1 and kinds.min() == 0:
                step[k] = 0  # the two equalities pin it; anything else is rounding
            room = upper[i] - z[i] if step[k] > 0 else z[i]
            if abs(step[k]) * length > room:
                length, blocked = room / abs(step[k]), k
        for k in range(count):
            i = free[k]
            new = min(max(z[i] + length * step[k], 0.0), upper[i])
            if k == blocked:
                new = upper[i] if step[k] > 0 else 0.0
            moved[i] += new - z[i]
            z[i] = new
            gradient[k] = (1 - length) * (gradient[k] + multipliers[0] * y[i] + multipliers[1])
        if blocked >= 0:
            is_free[free[blocked]] = False
            _bind(factor, solved, free, count, blocked)
            for k in range(blocked, count - 1):
                gradient[k] = gradient[k + 1]
            count -= 1
            continue
        _add_rows(pull, q, np.arange(size), moved)
        moved[:], stale = 0, True
        slope = curvature * (a * z).sum()
        worst, entering, breach = 0.0, -1, tolerance
        for i in range(size):
            reduced = pull[i] + slope * a[i] + intercept * y[i] + offset
            here = abs(reduced) if is_free[i] else -reduced if z[i] == 0 else reduced
            worst = max(worst, here)
            if not is_free[i] and here > breach:
                entering, breach = i, here
        if worst <= tolerance:
            return count, intercept, worst
        if entering >= 0:
            release(q, border, factor, solved, free, count, entering)
            is_free[entering] = True
            count += 1
    return count, intercept, np.inf
