"""The exudate task: its photographs, its split and its simulated grader."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from drusenstudio.fundus.field import read_fundus, resize
from drusenstudio.fundus.masks import read_mask

WIDTH_PX = 1024
ROUNDS = 4
REACH_PX = 25


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    pixels: np.ndarray
    truth: np.ndarray
    inside: np.ndarray

    @property
    def camera(self) -> str:
        return self.name.split("_")[0]


def load_cases(data: Path) -> list[Case]:
    """Sorted by name, cropped to the field and scaled to WIDTH_PX."""
    cases = []
    for file in sorted((data / "exudates/images").iterdir()):
        pixels, field = read_fundus(file)
        truth = read_mask(data / "exudates/masks" / f"{file.stem}.png", field.shape)
        inside = field.to_photo(field.working_mask() * np.uint8(255))
        shape = round(field.box_shape[0] * WIDTH_PX / field.box_shape[1]), WIDTH_PX
        small = [resize(one[field.box], shape) for one in (pixels, truth * np.uint8(255), inside)]
        cases.append(Case(file.stem, small[0], small[1] > 127, small[2] > 127))
    return cases


def split(cases: list[Case]) -> tuple[list[Case], list[Case]]:
    """Every third photograph teaches, and the rest test."""
    return cases[::3], [case for index, case in enumerate(cases) if index % 3]


def _around_deepest_point(region: np.ndarray) -> np.ndarray:
    depth = cv2.distanceTransform(np.pad(region, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    return _around(region, int(depth.argmax()))


def _around(region: np.ndarray, flat_index: int) -> np.ndarray:
    row, col = divmod(flat_index, region.shape[1])
    near = cv2.circle(np.zeros(region.shape, np.uint8), (col, row), REACH_PX, 1, -1)
    return region & near.view(bool)


def _two_largest(errors: np.ndarray) -> list[np.ndarray]:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(errors.view(np.uint8))
    largest = 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:2]
    return [_around_deepest_point(labels == label) for label in largest]


def corrections(
    case: Case, predicted: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, str]]:
    """One round of the simulated grader's strokes, as (region, brush)."""
    for region in _two_largest(case.truth & ~predicted):
        yield region, "drusen"
    background = case.inside & ~case.truth
    false = _two_largest(predicted & ~case.truth)
    for region in false or [_around(background, int(rng.choice(np.flatnonzero(background))))]:
        yield region, "background"
