"""Compares one eye's visits in one frame, at one scale, where all of them were seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from drusenstudio.fundus.registration import RegistrationError, register
from drusenstudio.grading.etdrs import OUTSIDE, subfield_at
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.result import Answer

_SAME_PLACE_PX = 3  # at the working scale: what registration may be out by


@dataclass(frozen=True, eq=False)
class Visit:
    """In the shared frame. `new` and `vanished` are against the last visit that could be compared."""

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
    shared: np.ndarray | None = None
    shared_mm2: float = 0.0


def count(mask: np.ndarray) -> int:
    return cv2.connectedComponents(mask.view(np.uint8))[0] - 1


def _absent_from(mask: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The drusen of `mask` that have nothing of `other` at or beside them."""
    _, labels = cv2.connectedComponents(mask.view(np.uint8))
    near = cv2.dilate(other.view(np.uint8), np.ones((2 * _SAME_PLACE_PX + 1,) * 2, np.uint8)) > 0
    return mask & ~np.isin(labels, labels[near])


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
    placed: list[tuple[np.ndarray, np.ndarray] | str] = []
    for index, (picture, answer) in enumerate(zip(pictures, answers, strict=True)):
        inside = answer.field.working_mask()
        try:
            if answer.problem:
                raise RegistrationError(f"cannot be graded: {answer.problem}")
            move = (
                np.eye(2, 3)
                if index == first
                else register(picture, inside, pictures[first], frame.working_mask())
            )
        except RegistrationError as error:
            placed.append(str(error))
            continue
        drusen, ungradable = (
            answer.field.to_working(one * np.uint8(255)) for one in (answer.mask, answer.ungradable)
        )
        picture, drusen, seen = (
            cv2.warpAffine(one, move, (cols, rows))
            for one in (picture, drusen, inside * ~ungradable)
        )
        shared &= seen > 127
        placed.append((picture, drusen))
    visits, before, pixel_mm2 = [], None, (geometry.um_per_px / 1000) ** 2
    for answer, found in zip(answers, placed, strict=True):
        if isinstance(found, str) or not shared.any():
            visits.append(
                Visit(
                    answer.approved,
                    found
                    if isinstance(found, str)
                    else "no part of the grid was seen at every visit",
                )
            )
            continue
        picture, cover = found
        mask, area_mm2 = (cover > 127) & shared, float(cover[shared].sum() / 255 * pixel_mm2)
        new, vanished = (
            (None, None)
            if before is None
            else (_absent_from(mask, before), _absent_from(before, mask))
        )
        visits.append(Visit(answer.approved, "", picture, mask, area_mm2, new, vanished))
        before = mask
    return Comparison(visits, geometry, shared, float(shared.sum() * pixel_mm2))
