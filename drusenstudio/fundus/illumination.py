"""Removes uneven illumination, exposure and haze, so that cameras look alike."""

import cv2
import numpy as np

_STEP_PX = 8
_WINDOW_STEPS = 19  # wider than the largest confluent drusen, so they stay out of the median
_DARK_LEVEL = 10.0  # keeps sensor noise in shadows from being amplified without limit
_LEAST_CONTRAST = 0.012


def illumination(picture: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The smooth background of RGB uint8 (rows, cols, 3) within bool `inside`, as float32."""
    size = picture.shape[1], picture.shape[0]
    coarse = max(size[0] // _STEP_PX, 1), max(size[1] // _STEP_PX, 1)
    small = cv2.resize(cv2.blur(picture, (_STEP_PX, _STEP_PX)), coarse).astype(np.float32)
    whole = cv2.resize(cv2.erode(inside.view(np.uint8), np.ones((9, 9), np.uint8)), coarse)
    known = cv2.merge([whole.astype(np.float32)] * 3)
    # Continue the retina outwards, or the black surround would drag the rim's median down.
    total, weight = (
        cv2.GaussianBlur(part, (0, 0), 2) + 1e-3 * cv2.GaussianBlur(part, (0, 0), 12)
        for part in (small * known, known)
    )
    filled = np.where(known > 0, small, total / (weight + 1e-12))
    median = cv2.medianBlur(np.rint(filled).astype(np.uint8), _WINDOW_STEPS)
    return cv2.resize(cv2.GaussianBlur(median.astype(np.float32), (0, 0), 2), size)


def level(picture: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Contrast against the background: float32 (3, rows, cols), zero outside the field.

    The unit is the picture's typical dark contrast in green. Vessels set it, so haze and camera
    gamma cancel, while bright lesions, however many, leave it alone.
    """
    background = cv2.split(illumination(picture, inside))
    levelled = np.empty((3, *inside.shape), np.float32)
    for out, channel, base in zip(levelled, cv2.split(picture), background, strict=True):
        # Blue is often nearly black, so each channel shares its denominator with green.
        light = cv2.addWeighted(base, 0.5, background[1], 0.5, _DARK_LEVEL)
        cv2.divide(cv2.subtract(channel, base, dtype=cv2.CV_32F), light, dst=out)
    green = levelled[1, ::3, ::3][inside[::3, ::3]]
    unit = np.sqrt(2 * np.sum(np.minimum(green, 0) ** 2) / max(green.size, 1))
    levelled *= inside * np.float32(1 / (unit + _LEAST_CONTRAST))
    return levelled


def relative_colour(picture: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Each pixel against the field's mean colour: float32 (3, rows, cols), and -1 outside the field.

    Unlike `level`, this keeps the shading, so a dark macula or a large pale patch still shows.
    """
    mean = cv2.mean(picture, inside.view(np.uint8))
    relative = np.full((3, *inside.shape), -1, np.float32)
    for out, channel, own in zip(relative, cv2.split(picture), mean, strict=False):
        gain = 1 / ((own + mean[1]) / 2 + 10)
        scaled = cv2.addWeighted(channel, gain, channel, 0, -own * gain, dtype=cv2.CV_32F)
        cv2.copyTo(scaled, inside.view(np.uint8), out)
    return relative
