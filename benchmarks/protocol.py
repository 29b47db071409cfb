"""The tasks that a simulated grader teaches: their photographs, their split and its strokes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

WIDTH_PX, REACH_PX = 1024, 25
ROUNDS, MOST_TAUGHT = 4, 12
LESIONS = ("exudate", "haemorrhage", "cotton-wool")


@dataclass(frozen=True, eq=False)
class Case:
    """A photograph cropped to its field and scaled to WIDTH_PX, with the experts' mask."""

    name: str
    pixels: np.ndarray
    truth: np.ndarray
    inside: np.ndarray


def _load(photo: Path, mask: Path, least_value: int) -> Case:
    pixels = cv2.imread(str(photo), cv2.IMREAD_COLOR_RGB)
    lit = (pixels.max(axis=2) > 18).astype(np.uint8)
    lit = cv2.morphologyEx(lit, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    left, top, width, height = cv2.boundingRect(lit)
    marked = (cv2.imread(str(mask), cv2.IMREAD_GRAYSCALE) >= least_value) * np.uint8(255)
    pixels, lit, marked = (
        cv2.resize(
            one[top : top + height, left : left + width],
            (WIDTH_PX, height * WIDTH_PX // width),
            interpolation=cv2.INTER_AREA,
        )
        for one in (pixels, lit, marked)
    )
    inside = cv2.erode(lit, np.ones((9, 9), np.uint8)) > 0
    return Case(photo.stem, pixels, (marked > 127) & inside, inside)


def load_task(data: Path, task: str) -> list[Case]:
    """One of LESIONS in IDRiD, "two cameras" for exudates with HEI-MED's, or Drishti's "optic cup"."""
    folder, masks, least_value, most = {
        "two cameras": ("exudates", "masks", 128, None),
        "optic cup": ("glaucoma/drishti", "masks", 2, 30),
    }.get(task, ("lesions", task, 128, None))
    return [
        _load(photo, data / folder / masks / f"{photo.stem}.png", least_value)
        for photo in sorted((data / folder / "images").iterdir())[:most]
    ]


def split(cases: list[Case]) -> tuple[list[Case], list[Case]]:
    """Every third photograph that shows the lesion teaches, up to twelve. All the others test."""
    taught = [case for case in cases if case.truth.any()][::3][:MOST_TAUGHT]
    return taught, [case for case in cases if case not in taught]


def _two_largest(wrong: np.ndarray) -> Iterator[np.ndarray]:
    """The part of each of the two largest errors that lies within reach of its deepest point."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(wrong.view(np.uint8))
    for label in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:2]:
        error = labels == label
        depth = cv2.distanceTransform(np.pad(error, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        row, col = divmod(int(depth.argmax()), error.shape[1])
        yield error & cv2.circle(np.zeros(error.shape, np.uint8), (col, row), REACH_PX, 1, -1).view(
            bool
        )


def corrections(case: Case, found: np.ndarray, free: np.ndarray) -> list[tuple[np.ndarray, bool]]:
    """One round of strokes on the `free` pixels, each with whether it paints the lesion.

    Where nothing false is found, it paints plain background instead.
    """
    background = free & ~case.truth
    false = found & background
    return [(region, True) for region in _two_largest(free & case.truth & ~found)] + [
        (region, False) for region in _two_largest(false if false.any() else background)
    ]
