"""The size and depth of picture that every decoder holds to."""

import numpy as np

MOST_PIXELS = 200_000_000
_DEPTHS = (8, 10, 12, 14, 16)


def check_size(rows: int, cols: int) -> None:
    if rows * cols > MOST_PIXELS:
        raise ValueError(f"{cols}x{rows} px is past the limit of {MOST_PIXELS // 10**6} megapixels")


def full_scale(values: np.ndarray) -> int:
    """White, at the depth really used: cameras put 10 to 14 bits in 16-bit files."""
    return next(2**bits - 1 for bits in _DEPTHS if int(values.max()) < 2**bits)
