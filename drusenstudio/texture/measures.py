"""The classical texture measures of Lee et al. (2008), each as a plane: one value a pixel."""

from functools import cache

import cv2
import numpy as np

_TINY = np.float32(1e-6)


def local_mean(plane: np.ndarray, window_px: int) -> np.ndarray:
    """The mean over a square window around each pixel."""
    return cv2.blur(plane, (window_px, window_px))


@cache
def disk(radius_px: int) -> np.ndarray:
    """A flat, circular structuring element."""
    rows, cols = np.ogrid[-radius_px : radius_px + 1, -radius_px : radius_px + 1]
    return (np.hypot(rows, cols) <= radius_px + 0.3).astype(np.uint8)


def morph(grey: np.ndarray, operation: int, radius_px: int) -> np.ndarray:
    """An OpenCV morphological operation with a disk. Large disks work on a reduced copy."""
    step = max(1, radius_px // 4)
    if step == 1:
        return cv2.morphologyEx(grey, operation, disk(radius_px))
    rows, cols = grey.shape
    small = cv2.resize(local_mean(grey, step), (cols // step, rows // step))
    return cv2.resize(cv2.morphologyEx(small, operation, disk(radius_px // step)), (cols, rows))


def top_hat(grey: np.ndarray, radius_px: int) -> np.ndarray:
    """Equation (1): what an opening with a disk takes from a uint8 picture."""
    return cv2.subtract(grey, morph(grey, cv2.MORPH_OPEN, radius_px))


def edge_histogram(grey: np.ndarray, window_px: int, threshold: float) -> list[np.ndarray]:
    """MPEG-7's share of vertical, horizontal, 45°, 135° and undirected edges in each window."""
    root = np.sqrt(2)
    kernels = np.array(
        [[1, -1, 1, -1], [1, 1, -1, -1], [root, 0, 0, -root], [0, root, -root, 0], [2, -2, -2, 2]]
    )
    strengths = [np.abs(cv2.filter2D(grey, -1, kernel.reshape(2, 2))) for kernel in kernels]
    strongest = np.maximum(np.maximum.reduce(strengths), threshold)
    return [local_mean((one == strongest).astype(np.float32), window_px) for one in strengths]


def co_occurrence(levels: np.ndarray, window_px: int) -> list[np.ndarray]:
    """Contrast, homogeneity and correlation of each window's co-occurrence matrix.

    Each is a mean over neighbouring pairs of grey `levels`, so no matrix has to be built.
    """
    right, down = (np.square(levels - np.roll(levels, -1, axis)) for axis in (1, 0))
    contrast = local_mean((right + down) / 2, window_px)
    homogeneity = local_mean((1 / (1 + right) + 1 / (1 + down)) / 2, window_px)
    variance = local_mean(levels * levels, window_px) - local_mean(levels, window_px) ** 2
    return [contrast, homogeneity, 1 - contrast / (2 * np.maximum(variance, 0) + 0.1)]


def tamura_coarseness(grey: np.ndarray, window_px: int) -> np.ndarray:
    """The mean, in octaves from 0 to 3, of the block size at which neighbours differ most."""
    best, octaves = np.zeros_like(grey), np.zeros_like(grey)
    for octave in range(4):
        size = 2**octave
        mean = local_mean(grey, size)
        across, along = (
            cv2.absdiff(np.roll(mean, size // 2, axis), np.roll(mean, size // 2 - size, axis))
            for axis in (0, 1)
        )
        difference = np.maximum(across, along)
        np.maximum(octaves, (difference > best) * np.float32(octave), out=octaves)
        np.maximum(best, difference, out=best)
    return local_mean(octaves, window_px)


def tamura_contrast(grey: np.ndarray, window_px: int) -> np.ndarray:
    """The standard deviation over the fourth root of the kurtosis."""
    squared = np.square(grey - local_mean(grey, window_px))
    fourth = np.maximum(local_mean(squared * squared, window_px), _TINY)
    return local_mean(squared, window_px) / np.sqrt(np.sqrt(fourth))


def tamura_directionality(grey: np.ndarray, window_px: int) -> np.ndarray:
    """How concentrated the gradient's directions are, from 0 (blobs) to 1 (lines)."""
    across, down = cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)
    xx, yy, xy = (local_mean(p, window_px) for p in (across * across, down * down, across * down))
    return cv2.magnitude(xx - yy, 2 * xy) / (xx + yy + 1e-3)


def gabor_energy(grey: np.ndarray, wavelength_px: float) -> list[np.ndarray]:
    """The strongest and the weakest response over four orientations."""
    energies = []
    for angle in np.arange(4) * np.pi / 4:
        even, odd = (
            cv2.getGaborKernel((7, 7), 0.45 * wavelength_px, angle, wavelength_px, 1, phase)
            for phase in (0, np.pi / 2)
        )
        responses = [cv2.filter2D(grey, -1, (k - k.mean()) / np.abs(k).sum()) for k in (even, odd)]
        energies.append(cv2.magnitude(responses[0], responses[1]))
    return [np.maximum.reduce(energies), np.minimum.reduce(energies)]
