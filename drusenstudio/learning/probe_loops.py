"""Compiled loops that fit and apply a network with one hidden layer."""

import numpy as np
from numba import njit

from drusenstudio.learning.features import CELL_PX, FINE_PLANES

_MOMENTUM, _MEMORY = np.float32(0.9), np.float32(0.99)
_FINE = len(FINE_PLANES)  # a constant, so that the loop over them is unrolled
_BLOCK = 256  # pixels whose planes stay in the first-level cache
_NEGLIGIBLE = 0.004  # a sample that is wrong by less than this is not worth a backward pass


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def descend(
    first: np.ndarray,
    second: np.ndarray,
    inputs: np.ndarray,
    offsets: np.ndarray,
    targets: np.ndarray,
    doubt: np.ndarray,
    weights: np.ndarray,
    batches: np.ndarray,
    rate: float,
    decay: np.ndarray,
) -> None:
    """Lower the weighted logistic loss by Adam's steps, changing both layers in place.

    `first` is (hidden, inputs), and `second` (hidden + 1,) with the bias last. The network's
    output is added to each sample's log-odds in `offsets`. `batches` lists each step's samples.
    A sample with `doubt` 1 pulls less the more it looks like the lesion, since it may be one.
    `decay` draws each input's weights towards zero.
    """
    hidden, width = first.shape
    first_slope, first_mean, first_square = np.zeros((3, hidden, width), np.float32)
    second_slope, second_mean, second_square = np.zeros((3, hidden + 1), np.float32)
    active = np.ones(hidden + 1, np.float32)
    for step in range(len(batches)):
        progress = step / len(batches)
        for sample in batches[step]:
            x, output = inputs[sample], offsets[sample] + second[hidden]
            for unit in range(hidden):
                total, row = np.float32(0), first[unit]
                for i in range(width):
                    total += row[i] * x[i]
                active[unit] = max(total, np.float32(0))
                output += active[unit] * second[unit]
            probability = 1 / (1 + np.exp(-min(max(output, -20), 20)))
            error = probability - targets[sample]
            if abs(error) < _NEGLIGIBLE:
                continue
            error *= weights[sample] * (1 - doubt[sample] * min(4 * progress, 1) * probability)
            for unit in range(hidden + 1):
                second_slope[unit] += error * active[unit]
                if unit < hidden and active[unit] > 0:
                    pull, row = np.float32(error * second[unit]), first_slope[unit]
                    for i in range(width):
                        row[i] += pull * x[i]
        unbiased = np.sqrt(1 - _MEMORY ** (step + 1)) / (1 - _MOMENTUM ** (step + 1))
        size = np.float32(rate * unbiased * min(2 * (1 - progress), 1))
        for unit in range(hidden):
            _adam(first[unit], first_slope[unit], first_mean[unit], first_square[unit], size)
            row = first[unit]
            for i in range(width):
                row[i] -= size * decay[i] * row[i]
        _adam(second, second_slope, second_mean, second_square, size)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _adam(
    values: np.ndarray, slope: np.ndarray, mean: np.ndarray, square: np.ndarray, size: np.float32
) -> None:
    one = np.float32(1)
    for i in range(len(values)):
        mean[i] = _MOMENTUM * mean[i] + (one - _MOMENTUM) * slope[i]
        square[i] = _MEMORY * square[i] + (one - _MEMORY) * slope[i] * slope[i]
        values[i] -= size * mean[i] / (np.sqrt(square[i]) + np.float32(1e-3))
        slope[i] = 0


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def add_network(
    total: np.ndarray,
    planes: np.ndarray,
    cells: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Add the hidden units' output to rows `start` to `stop` of float32 `total` (rows, cols).

    `first` (hidden, fine planes) weighs the fine ones, which come first in uint8 `planes`. `cells`
    (rows / 8, hidden, cols / 8) holds what all other inputs give each unit, and is interpolated.
    """
    hidden = len(first)
    cols, last_cell = total.shape[1], len(cells) - 1
    values = np.zeros((_FINE, _BLOCK), np.float32)
    widened, held = np.empty((2, hidden, cols), np.float32), -9
    for row in range(start, stop):
        cell = (row + CELL_PX // 2) // CELL_PX - 1
        if cell != held:
            if cell != held + 1:
                _widen(cells[max(cell, 0)], widened[cell % 2])
            _widen(cells[min(cell + 1, last_cell)], widened[(cell + 1) % 2])
            held = cell
        lower = np.float32((row + 0.5) / CELL_PX - 0.5 - cell)
        for left in range(0, cols, _BLOCK):
            out = total[row, left : left + _BLOCK]
            for plane in range(_FINE):
                source, target = planes[plane, row, left:], values[plane]
                for x in range(len(out)):
                    target[x] = source[x]
            for unit in range(hidden):
                above, below = widened[cell % 2, unit, left:], widened[(cell + 1) % 2, unit, left:]
                weights, say = first[unit], second[unit]
                for x in range(len(out)):
                    summed = above[x] + lower * (below[x] - above[x])
                    for plane in range(_FINE):
                        summed += weights[plane] * values[plane, x]
                    out[x] += say * max(summed, np.float32(0))


@njit(cache=True, nogil=True, fastmath=True)
def _widen(cells: np.ndarray, pixels: np.ndarray) -> None:
    """Interpolate each row of `cells` to the width of `pixels`."""
    last = cells.shape[1] - 1
    for unit in range(len(cells)):
        source, target = cells[unit], pixels[unit]
        target[: CELL_PX // 2] = source[0]
        for cell in range(last + 1):
            left = source[cell]
            slope = (source[min(cell + 1, last)] - left) / np.float32(CELL_PX)
            part = target[cell * CELL_PX + CELL_PX // 2 :][:CELL_PX]
            for x in range(len(part)):
                part[x] = left + slope * (np.float32(x) + np.float32(0.5))
