"""The texture vocabulary: every feature plane, by name, on a fixed scale of 0 to 255.

The scales never depend on a study, so stored samples and ensembles stay valid in any study.
Released ensembles depend on these planes, so none may change its meaning or its place in `NAMES`.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from drusenstudio.parallel import in_threads
from drusenstudio.texture import measures
from drusenstudio.texture.measures import local_mean, morph

Named = Iterator[tuple[str, np.ndarray]]

LOGIT_STEP = 0.1
"""A network plane holds 128 + logit / LOGIT_STEP."""

_TOP_HAT_RADII_PX = (2, 4, 8, 16, 32)
_EDGE_KINDS = ("vertical", "horizontal", "45°", "135°", "undirected")

NAMES = (
    "green contrast",
    "green contrast, smoothed",
    "red contrast",
    "blue contrast",
    "yellowness",
    "green over red",
    "brightness",
    *(f"top-hat {radius} px" for radius in _TOP_HAT_RADII_PX),
    "dark top-hat 4 px",
    "dark top-hat 12 px",
    "vessels nearby",
    "peak nearby",
    "share of peak 3 px",
    "share of peak 8 px",
    "gradient",
    "gradient nearby",
    "top-hat over noise",
    "top-hat × yellowness",
    "top-hat × roundness",
    "gradient over peak",
    *(f"edges, {kind}" for kind in _EDGE_KINDS),
    "co-occurrence contrast",
    "co-occurrence homogeneity",
    "co-occurrence correlation",
    "Tamura coarseness",
    "Tamura contrast",
    "Tamura directionality",
    "Gabor 8 px, strongest",
    "Gabor 8 px, weakest",
    "Gabor 16 px, strongest",
    "Gabor 16 px, weakest",
)


def to_bytes(plane: np.ndarray, gain: float, offset: float = 0) -> np.ndarray:
    """Round gain * plane + offset to uint8, saturating."""
    return cv2.addWeighted(plane, gain, plane, 0, offset, dtype=cv2.CV_8U)


def _root_bytes(plane: np.ndarray, full_scale: float) -> np.ndarray:
    """Energies span decades, so they are binned by their square root."""
    return to_bytes(cv2.sqrt(np.maximum(plane, 0)), 255 / np.sqrt(full_scale))


def _ratio(above: np.ndarray, below: np.ndarray, floor: int, gain: float) -> np.ndarray:
    return cv2.divide(above, cv2.add(below, (floor,)), scale=gain)


def stack_planes(
    names: Sequence[str], groups: Sequence[Named], shape: tuple[int, ...]
) -> np.ndarray:
    """Compute groups of planes on every core, as uint8 (len(names), rows, cols)."""
    planes = np.empty((len(names), *shape), np.uint8)

    def store(group: Named) -> None:
        for name, plane in group:
            cv2.resize(plane, shape[::-1], dst=planes[names.index(name)])

    in_threads(store, groups)
    return planes


def logit_planes(name: str, logit: np.ndarray) -> Named:
    """One output of a network, with its peak nearby and its mean over the surroundings."""
    plane = to_bytes(logit, 1 / LOGIT_STEP, 128)
    yield name, plane
    yield f"{name}, nearby peak", cv2.dilate(plane, measures.disk(3))
    found = local_mean(local_mean(np.clip(logit / 4 + 0.5, 0, 1), 25), 25)
    yield f"{name}, surroundings", _root_bytes(found, 0.5)


def distance_plane(
    shape: tuple[int, ...], point: tuple[float, float] | None, full_px: float
) -> np.ndarray:
    """Distance from a (row, col), reaching 255 at `full_px`, or 255 throughout if there is none."""
    if point is None:
        return np.full((1, 1), 255, np.uint8)
    rows, cols = (np.linspace(0, side, 128, dtype=np.float32) for side in shape)
    distance = np.hypot(rows[:, None] - point[0], cols - point[1]).astype(np.float32)
    return to_bytes(distance, 255 / full_px)


def rim_plane(inside: np.ndarray) -> np.ndarray:
    """The distance from the edge of the camera's field, as uint8 at a quarter size."""
    framed = np.pad(inside[2::4, 2::4].astype(np.uint8), 1)
    return to_bytes(cv2.distanceTransform(framed, cv2.DIST_L2, 3)[1:-1, 1:-1], 8)


def local_planes(picture: np.ndarray, contrast: np.ndarray) -> Named:
    """Colour, top-hats and their interactions, from RGB and from `contrast` (3, rows, cols).

    `contrast` is the illumination-corrected picture, compressed to between -4 and 4.
    """
    red, green, blue = (to_bytes(cv2.GaussianBlur(c, (3, 3), 0.7), 36, 112) for c in contrast)
    yellowness = local_mean(cv2.addWeighted(green, 1.5, blue, -1.5, 112), 3)
    yield "green contrast", green
    yield "green contrast, smoothed", cv2.GaussianBlur(green, (11, 11), 2.5)
    yield "red contrast", red
    yield "blue contrast", blue
    yield "yellowness", yellowness
    yield "green over red", local_mean(cv2.addWeighted(green, 1.5, red, -1.5, 128), 3)
    yield "brightness", cv2.extractChannel(picture, 1)

    hats = {radius: to_bytes(measures.top_hat(green, radius), 2) for radius in _TOP_HAT_RADII_PX}
    for radius, hat in hats.items():
        yield f"top-hat {radius} px", hat
    dark = {r: to_bytes(cv2.subtract(morph(green, cv2.MORPH_CLOSE, r), green), 2) for r in (4, 12)}
    for radius, hat in dark.items():
        yield f"dark top-hat {radius} px", hat
    yield "vessels nearby", local_mean(to_bytes(green, -8, 8 * 100), 21)

    peak = morph(hats[16], cv2.MORPH_DILATE, 3)
    yield "peak nearby", peak
    yield "share of peak 3 px", _ratio(hats[16], peak, 4, 255)
    yield "share of peak 8 px", _ratio(hats[32], cv2.dilate(hats[32], np.ones((17, 17))), 4, 255)
    gradient = to_bytes(morph(green, cv2.MORPH_GRADIENT, 1), 3)
    steepest = morph(gradient, cv2.MORPH_DILATE, 3)
    yield "gradient", gradient
    yield "gradient nearby", steepest

    yield "top-hat over noise", _ratio(hats[8], local_mean(gradient, 61), 4, 32)
    yield (
        "top-hat × yellowness",
        cv2.multiply(hats[16], to_bytes(yellowness, 2, -160), scale=1 / 160),
    )
    # A reflex lies between dark vessel walls, where a druse has plain retina around it.
    roundness = cv2.bitwise_not(local_mean(dark[4], 9))
    yield "top-hat × roundness", cv2.multiply(hats[8], roundness, scale=1 / 255)
    yield "gradient over peak", _ratio(steepest, peak, 16, 128)


def regional_planes(green_contrast: np.ndarray) -> Named:
    """The windowed measures. They vary slowly, so they are taken at a half or a quarter size."""
    half = cv2.pyrDown(green_contrast)
    quarter = cv2.pyrDown(half)
    for kind, share in zip(_EDGE_KINDS, measures.edge_histogram(quarter, 7, 0.3), strict=True):
        yield f"edges, {kind}", to_bytes(share, 400)
    contrast, homogeneity, correlation = measures.co_occurrence(np.rint(half * 8), 7)
    yield "co-occurrence contrast", _root_bytes(contrast, 40)
    yield "co-occurrence homogeneity", to_bytes(homogeneity, 255)
    yield "co-occurrence correlation", to_bytes(correlation, 255)
    yield "Tamura coarseness", to_bytes(measures.tamura_coarseness(quarter, 5), 85)
    yield "Tamura contrast", _root_bytes(measures.tamura_contrast(half, 9), 1.5)
    yield "Tamura directionality", to_bytes(measures.tamura_directionality(half, 9), 255)
    for wavelength_px, grey in ((8, half), (16, quarter)):
        strongest, weakest = measures.gabor_energy(grey, 4)
        yield f"Gabor {wavelength_px} px, strongest", _root_bytes(strongest, 0.8)
        yield f"Gabor {wavelength_px} px, weakest", _root_bytes(weakest, 0.3)
