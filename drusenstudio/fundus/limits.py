"""The size, depth and shape of picture that can be measured."""

import numpy as np

MOST_PIXELS = 200_000_000
MOST_STRETCH = 1.3
"""Up to this, a mean scale gives true areas, and misplaces the grid's rings by under 15%."""
_DEPTHS = (8, 10, 12, 14, 16)


def check_size(rows: int, cols: int) -> None:
    """Raise ValueError if a picture has more than MOST_PIXELS."""
    if rows * cols > MOST_PIXELS:
        raise ValueError(f"{cols}x{rows} px is past the limit of {MOST_PIXELS // 10**6} megapixels")


def full_scale(values: np.ndarray) -> int:
    """The value of white at the depth really used. Cameras put 10 to 14 bits in 16-bit files."""
    return next(2**bits - 1 for bits in _DEPTHS if int(values.max()) < 2**bits)


def times_stretched(aspect: float) -> float:
    """How many times longer a picture was made in one direction, whichever that is."""
    return max(aspect, 1 / aspect)


def stretch_in_words(aspect: float) -> str:
    """The reason to give for not measuring a stretched picture."""
    return f"its pixels are not square, as it is stretched {times_stretched(aspect):.1f} to 1"
