"""Aligns two photographs of one eye on their vessels, which outlast any change in drusen."""

from contextlib import suppress

import cv2
import numpy as np

from drusenstudio.errors import DrusenStudioError
from drusenstudio.fundus.illumination import level

_LEAST_CORRELATION = 0.45
_LEAST_OVERLAP = 0.3


class RegistrationError(DrusenStudioError):
    """Two photographs could not be aligned."""


def vessel_map(picture: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Float32 from 0 to 1, at half the working scale: how much each pixel lies on a dark line."""
    # Clipping what is brighter than the background keeps the gaps between drusen out of it.
    green = cv2.GaussianBlur(cv2.pyrDown(np.minimum(level(picture, inside)[1], 0.3)), (0, 0), 1.2)
    xx, xy, yy = (cv2.Sobel(green, -1, *order) for order in ((2, 0), (1, 1), (0, 2)))
    lines = np.maximum(np.minimum(np.hypot(xx - yy, 2 * xy), xx + yy), 0) * _half(inside)
    return np.tanh(lines / (3 * cv2.GaussianBlur(lines, (0, 0), 25) + lines.mean() + 1e-6))


def _half(inside: np.ndarray) -> np.ndarray:
    return cv2.erode(inside[::2, ::2].astype(np.uint8), np.ones((9, 9), np.uint8))


def _by_keypoints(moving: np.ndarray, fixed: np.ndarray) -> np.ndarray | None:
    sift = cv2.SIFT.create(1500, contrastThreshold=0.02)
    (points, described), (targets, wanted) = (
        sift.detectAndCompute(cv2.convertScaleAbs(one, alpha=255), None) for one in (moving, fixed)
    )
    if min(len(points), len(targets)) < 10:
        return None
    pairs = [
        best
        for best, second in cv2.BFMatcher().knnMatch(described, wanted, 2)
        if best.distance < 0.9 * second.distance
    ]
    if len(pairs) < 4:
        return None
    source = np.array([points[pair.queryIdx].pt for pair in pairs])
    target = np.array([targets[pair.trainIdx].pt for pair in pairs])
    return cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=4, maxIters=20_000)[0]


def _by_shift(moving: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    rows, cols = np.maximum(moving.shape, fixed.shape) * 3 // 2
    spectra = [
        np.fft.rfft2(one - cv2.GaussianBlur(one, (0, 0), 8), (rows, cols))
        for one in (fixed, moving)
    ]
    peak = np.unravel_index(
        np.fft.irfft2(spectra[0] * spectra[1].conj(), (rows, cols)).argmax(), (rows, cols)
    )
    down, across = (
        (at + side // 2) % side - side // 2 for at, side in zip(peak, (rows, cols), strict=True)
    )
    return np.array([[1, 0, across], [0, 1, down]], float)


def register(
    moving: np.ndarray, moving_inside: np.ndarray, fixed: np.ndarray, fixed_inside: np.ndarray
) -> np.ndarray:
    """The (2, 3) affine map of (x, y) from one working picture to another."""
    source, target = vessel_map(moving, moving_inside), vessel_map(fixed, fixed_inside)
    size = target.shape[::-1]
    for guess in (_by_keypoints, _by_shift):
        if (move := guess(source, target)) is None:
            continue
        with suppress(cv2.error):  # a poor guess does not converge
            back = cv2.invertAffineTransform(move).astype(np.float32)
            for blur_px in (11, 3):
                stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-4
                back = cv2.findTransformECC(
                    target, source, back, cv2.MOTION_AFFINE, stop, _half(moving_inside), blur_px
                )[1].astype(np.float32)
            move = cv2.invertAffineTransform(back)
            both = (cv2.warpAffine(_half(moving_inside), move, size) & _half(fixed_inside)) > 0
            wide, narrow = np.linalg.svd(move[:, :2])[1]
            if both.sum() > _LEAST_OVERLAP * _half(
                fixed_inside
            ).sum() and 0.4 < narrow <= wide < min(2.5, 1.1 * narrow):
                correlation = np.corrcoef(cv2.warpAffine(source, move, size)[both], target[both])[
                    0, 1
                ]
                if correlation > _LEAST_CORRELATION:
                    return move * (1, 1, 2)
    raise RegistrationError("registration failed: its vessels do not match the first visit's")
