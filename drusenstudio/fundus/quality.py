"""Tells a fundus photograph from other pictures, and a gradable one from a poor one."""

import cv2
import numpy as np


def fills_an_aperture(inside: np.ndarray) -> bool:
    """Whether a field fills as much of its box as a round aperture does."""
    return bool(0.72 < inside.mean() < 0.92)


def looks_like_fundus(picture: np.ndarray, inside: np.ndarray, has_landmarks: bool = False) -> bool:
    """Whether a picture is smooth, and of one warm hue or grey, as a retina is.

    `picture` is the field, about 256 px wide.
    """
    red, green, blue = picture[inside].T.astype(np.float32) + 10
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32) + 10
    roughness = (np.abs(grey - cv2.GaussianBlur(grey, (0, 0), 3)) / grey)[inside].mean()
    if fills_an_aperture(inside):
        return bool(roughness < 0.15 and np.mean((red > 0.9 * blue) & (red > 0.7 * green)) > 0.25)
    # With no aperture to go by, the look must be unmistakable.
    if np.percentile(np.abs(red - blue), 98) < 3:
        return bool(0.002 < roughness < (0.075 if has_landmarks else 0.028))
    orange = np.mean((red > 0.95 * green) & (red > 1.05 * blue) & (green > 0.7 * blue))
    return bool(0.001 < roughness < 0.075 and orange > 0.65)


def clarity(picture: np.ndarray, inside: np.ndarray) -> tuple[float, float]:
    """The brightness, and the contrast of fine vessels, in the middle of a working picture."""
    green = cv2.GaussianBlur(cv2.pyrDown(picture[..., 1].astype(np.float32)), (0, 0), 1)
    rows, cols = np.ogrid[: green.shape[0], : green.shape[1]]
    middle = inside[::2, ::2] & (
        np.hypot(rows - rows.size / 2, cols - cols.size / 2) < 0.33 * max(green.shape)
    )
    if not middle.any():
        return 0.0, 0.0
    closed = cv2.morphologyEx(green, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    contrast = np.percentile(((closed - green) / (closed + 15))[middle], 98)
    brightest = np.maximum.reduce(cv2.split(picture[::2, ::2]))
    return float(np.median(brightest[middle])), float(contrast)


def ungradable_reason(picture: np.ndarray, inside: np.ndarray) -> str:
    """Why drusen could not be seen in a working picture, or "" if they could."""
    brightness, contrast = clarity(picture, inside)
    if brightness < 22:
        return "too dark"
    return "too blurred" if contrast < 0.03 else ""
