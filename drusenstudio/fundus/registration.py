"""Aligns two photographs of one eye on their vessels, which outlast any change in drusen."""

import cv2
import numpy as np

from drusenstudio.errors import DrusenStudioError
from drusenstudio.fundus.field import Field
from drusenstudio.fundus.illumination import level

_LEAST_CORRELATION = 0.3  # different eyes stayed under 0.1 in 200 real pairs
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


class Vessels:
    """A working picture's vessels, ready to be aligned with any number of others."""

    def __init__(self, picture: np.ndarray, inside: np.ndarray) -> None:
        self.lines, self.inside = vessel_map(picture, inside), _half(inside)
        sift = cv2.SIFT.create(1500, contrastThreshold=0.02)
        self.keypoints = sift.detectAndCompute(cv2.convertScaleAbs(self.lines, alpha=255), None)


def _by_keypoints(moving: Vessels, fixed: Vessels) -> np.ndarray | None:
    (points, described), (targets, wanted) = moving.keypoints, fixed.keypoints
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


def _by_shift(moving: Vessels, fixed: Vessels) -> np.ndarray:
    rows, cols = np.maximum(moving.lines.shape, fixed.lines.shape) * 3 // 2
    spectra = [
        np.fft.rfft2(one - cv2.GaussianBlur(one, (0, 0), 8), (rows, cols))
        for one in (fixed.lines, moving.lines)
    ]
    peak = np.unravel_index(
        np.fft.irfft2(spectra[0] * spectra[1].conj(), (rows, cols)).argmax(), (rows, cols)
    )
    down, across = (
        (at + side // 2) % side - side // 2 for at, side in zip(peak, (rows, cols), strict=True)
    )
    return np.array([[1, 0, across], [0, 1, down]], float)


def _refined(move: np.ndarray, moving: Vessels, fixed: Vessels) -> np.ndarray | None:
    """The best affine map near a guess, or None if the guess was too poor to converge."""
    back = cv2.invertAffineTransform(move).astype(np.float32)
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-4
    try:
        for blur_px in (11, 3):
            back = cv2.findTransformECC(
                fixed.lines, moving.lines, back, cv2.MOTION_AFFINE, stop, moving.inside, blur_px
            )[1].astype(np.float32)
    except cv2.error:
        return None
    return cv2.invertAffineTransform(back)


def _could_be_a_camera(move: np.ndarray) -> bool:
    """Whether a map magnifies and stretches no more than a change of camera would."""
    wide, narrow = np.linalg.svd(move[:, :2])[1]
    return bool(0.4 < narrow <= wide < min(2.5, 1.1 * narrow))


def _vessels_match(move: np.ndarray, moving: Vessels, fixed: Vessels) -> bool:
    size = fixed.lines.shape[::-1]
    both = (cv2.warpAffine(moving.inside, move, size) & fixed.inside) > 0
    smaller_px = min(fixed.inside.sum(), moving.inside.sum() * abs(np.linalg.det(move[:, :2])))
    if both.sum() <= _LEAST_OVERLAP * smaller_px:
        return False
    moved = cv2.warpAffine(moving.lines, move, size)
    return bool(np.corrcoef(moved[both], fixed.lines[both])[0, 1] > _LEAST_CORRELATION)


def align(moving: Vessels, fixed: Vessels) -> np.ndarray | None:
    """The (2, 3) affine map of (x, y) from one working picture to another, or None if none fits."""
    for guess in (_by_keypoints, _by_shift):
        move = guess(moving, fixed)
        if move is None or not _could_be_a_camera(move):
            continue
        move = _refined(move, moving, fixed)
        if move is not None and _could_be_a_camera(move) and _vessels_match(move, moving, fixed):
            return move * (1, 1, 2)  # the vessels are at half the working scale
    return None


def register(
    moving: np.ndarray, moving_inside: np.ndarray, fixed: np.ndarray, fixed_inside: np.ndarray
) -> np.ndarray:
    """Like `align`, from two working pictures. Raises RegistrationError if they do not match."""
    move = align(Vessels(moving, moving_inside), Vessels(fixed, fixed_inside))
    if move is None:
        raise RegistrationError("registration failed: the vessels do not match")
    return move


def working_move(field: Field) -> np.ndarray:
    """The (3, 3) map from a photograph's (row, col, 1) to its working picture's (x, y, 1)."""
    step, (y, x) = 1 / field.px_per_working_px, field.point_in_working((0, 0))
    return np.array([[0, step, x], [step, 0, y], [0, 0, 1]])
