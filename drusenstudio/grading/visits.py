"""Compares one eye's visits in one frame, at one scale, where all of them were seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from drusenstudio.fundus.field import Field
from drusenstudio.fundus.registration import RegistrationError, register
from drusenstudio.grading.etdrs import OUTSIDE, subfield_at
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.necks import borders
from drusenstudio.grading.result import Answer
from drusenstudio.grading.splitting import numbered
from drusenstudio.parallel import in_threads

_SAME_PLACE_PX = 3  # at the working scale: what registration may be out by


@dataclass(frozen=True, eq=False)
class Visit:
    """In the shared frame. `new` and `vanished` are against the last visit that could be compared.

    They give each lesion a number of its own, with 0 elsewhere, since drusen may touch.
    """

    approved: bool
    problem: str = ""
    picture: np.ndarray | None = None
    mask: np.ndarray | None = None
    area_mm2: float | None = None
    new: np.ndarray | None = None
    vanished: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Comparison:
    """`geometry` is in the shared frame, and `shared_mm2` the part of the grid seen at every visit."""

    visits: list[Visit]
    geometry: Geometry = Geometry()

    shared_mm2: float = 0.0


def count(numbers: np.ndarray) -> int:
    """How many lesions a visit's `new` or `vanished` holds."""
    return len(np.unique(numbers[numbers > 0]))


def _grown(mask: np.ndarray, px: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * px + 1,) * 2, np.uint8)) > 0


def _absent_from(numbers: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Those of the numbered lesions that have nothing of `other` at or beside them.

    Where two drusen touch, what lies at the seam says nothing about either.
    """
    telling = ~_grown(borders(numbers), 2 * _SAME_PLACE_PX)
    present = numbers[telling & _grown(other > 0, _SAME_PLACE_PX)]
    return np.where(np.isin(numbers, np.setdiff1d(numbers[telling], present)), numbers, 0)


def _place(picture: np.ndarray, answer: Answer, move: np.ndarray, frame: Field) -> list[np.ndarray]:
    """The picture, its mask, its seen part and its numbered lesions, in the shared frame.

    The mask and the seen part run to 255.
    """
    field, size = answer.field, frame.working_shape[::-1]
    mask, ungradable = (
        field.to_working(one * np.uint8(255)) for one in (answer.mask, answer.ungradable)
    )
    parts = picture, mask, field.working_mask() * ~ungradable
    numbers = numbered(answer.pieces.drusen, field.shape)[field.box]
    numbers = cv2.resize(numbers, mask.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    numbers = cv2.warpAffine(numbers, move, size, flags=cv2.INTER_NEAREST)
    return [*(cv2.warpAffine(one, move, size) for one in parts), numbers]


def _in_working_frame(answer: Answer) -> Geometry:
    field, geometry = answer.field, answer.geometry
    assert geometry.um_per_px
    fovea, disc = (
        point and field.point_in_working(point) for point in (geometry.fovea, geometry.disc)
    )
    return Geometry(
        fovea,
        disc,
        geometry.eye,
        geometry.um_per_px * field.px_per_working_px,
        geometry.scale_method,
    )


def compare_visits(pictures: Sequence[np.ndarray], answers: Sequence[Answer]) -> Comparison:
    """From working pictures, oldest first. The first with a grid gives all the frame and scale."""
    first = next(
        (i for i, one in enumerate(answers) if not one.problem and not one.geometry.missing), None
    )
    if first is None:
        return Comparison(
            [Visit(one.approved, one.problem or one.geometry.missing) for one in answers]
        )
    geometry, frame = _in_working_frame(answers[first]), answers[first].field
    assert geometry.um_per_px
    rows, cols = frame.working_shape
    shared = subfield_at(np.arange(rows)[:, None], np.arange(cols), geometry) < OUTSIDE

    def register_and_place(index: int) -> list[np.ndarray] | str:
        picture, answer, move = pictures[index], answers[index], np.eye(2, 3)
        if answer.problem:
            return f"cannot be graded: {answer.problem}"
        if index != first:
            try:
                move = register(
                    picture, answer.field.working_mask(), pictures[first], frame.working_mask()
                )
            except RegistrationError as error:
                return str(error)
        return _place(picture, answer, move, frame)

    placed = in_threads(register_and_place, range(len(answers)))
    for found in placed:
        if not isinstance(found, str):
            shared &= found[2] > 127
    visits, before, pixel_mm2 = [], None, (geometry.um_per_px / 1000) ** 2
    for answer, found in zip(answers, placed, strict=True):
        if isinstance(found, str):
            visits.append(Visit(answer.approved, found))
            continue
        if not shared.any():
            visits.append(Visit(answer.approved, "no part of the grid was seen at every visit"))
            continue
        picture, cover, _, numbers = found
        mask, area_mm2 = (cover > 127) & shared, float(cover[shared].sum() / 255 * pixel_mm2)
        numbers = numbers * mask
        new, vanished = (
            (None, None)
            if before is None
            else (_absent_from(numbers, before), _absent_from(before, numbers))
        )
        visits.append(Visit(answer.approved, "", picture, mask, area_mm2, new, vanished))
        before = numbers
    return Comparison(visits, geometry, float(shared.sum() * pixel_mm2))
