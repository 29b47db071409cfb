"""Planes that tell a blot from a line, and that describe dark spots as the top-hats do bright ones."""

import cv2
import numpy as np

from drusenstudio.texture.measures import morph
from drusenstudio.texture.vocabulary import Named, to_bytes

_CURVATURE_SCALES_PX = (3, 6)

NAMES = (
    "green contrast, widely smoothed",
    "trough nearby",
    "share of trough",
    "dark blot",
    *(
        f"curvature {scale} px, {which}"
        for scale in _CURVATURE_SCALES_PX
        for which in ("most", "least")
    ),
)


def shape_planes(green_contrast: np.ndarray) -> Named:
    """Compute the planes from the corrected picture's green channel, which lies between -4 and 4."""
    depth = to_bytes(cv2.GaussianBlur(green_contrast, (5, 5), 1), -80)
    trough = cv2.dilate(depth, np.ones((11, 11), np.uint8))
    yield "trough nearby", trough
    yield "share of trough", cv2.divide(depth, cv2.add(trough, (8,)), scale=255)
    reduced = cv2.pyrDown(green_contrast)
    yield "dark blot", morph(to_bytes(reduced, -80), cv2.MORPH_OPEN, 3)
    for scale in _CURVATURE_SCALES_PX:
        smooth = cv2.GaussianBlur(reduced, (7, 7), 1.3)
        xx, xy, yy = (cv2.Sobel(smooth, -1, *order) for order in ((2, 0), (1, 1), (0, 2)))
        mean, difference = (xx + yy) / 2, cv2.magnitude((xx - yy) / 2, xy)
        yield f"curvature {scale} px, most", to_bytes(mean + difference, 120, 112)
        yield f"curvature {scale} px, least", to_bytes(mean - difference, 120, 144)
        reduced = cv2.resize(smooth, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    yield "green contrast, widely smoothed", to_bytes(smooth, 48, 128)
