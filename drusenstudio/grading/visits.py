"""Compares one eye's visits in one frame, at one scale, where all of them were seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np

from drusenstudio.fundus.field import Field
from drusenstudio.fundus.registration import working_move
from drusenstudio.grading.etdrs import OUTSIDE, SUBFIELDS, subfield_at
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.necks import borders
from drusenstudio.grading.one_eye import Move
from drusenstudio.grading.result import Answer
from drusenstudio.grading.splitting import numbered
from drusenstudio.grading.timeline import DAYS_IN_A_YEAR, When

GRID = "whole grid"
PARTS = GRID, *SUBFIELDS
_SAME_PLACE_PX = 3  # at the working scale: what registration may be out by
_SHORTEST_DAYS = 28  # over less, a yearly rate would be little but magnified noise


class Sighting(NamedTuple):
    """A gradable photograph of the eye, with its move to the shared frame's photograph.

    `picture` is its working picture, which is needed only to look at it.
    """

    answer: Answer
    when: When
    move: Move
    picture: np.ndarray | None = None


class Growth(NamedTuple):
    """The change in each of PARTS between two visits, which are `days` apart if that is known."""

    change_mm2: dict[str, float]
    days: int | None

    def per_year(self, part: str = GRID) -> float | None:
        """In mm² a year. None if the part was not seen, or the time is unknown or too short."""
        if self.days is None or self.days < _SHORTEST_DAYS or part not in self.change_mm2:
            return None
        return self.change_mm2[part] * DAYS_IN_A_YEAR / self.days


@dataclass(frozen=True, eq=False)
class Visit:
    """One photograph in the shared frame, or the `problem` that kept it out.

    `areas_mm2` has those of PARTS that were seen. `earlier` is the place of the last visit before
    it that could be compared, and `growth`, `new` and `vanished` are against that one. The last two
    give each lesion a number of its own, with 0 elsewhere, since drusen may touch.
    """

    approved: bool
    problem: str = ""
    picture: np.ndarray | None = None
    mask: np.ndarray | None = None
    areas_mm2: dict[str, float] = field(default_factory=dict)
    earlier: int | None = None
    growth: Growth | None = None
    since_first: Growth | None = None
    new: np.ndarray | None = None
    vanished: np.ndarray | None = None

    @property
    def area_mm2(self) -> float | None:
        return self.areas_mm2.get(GRID)

    @property
    def counts(self) -> tuple[int | None, int | None]:
        """How many lesions are new, and how many have vanished."""
        if self.new is None or self.vanished is None:
            return None, None
        return count(self.new), count(self.vanished)


@dataclass(frozen=True, eq=False)
class Comparison:
    """An eye's visits. `geometry` is in the shared frame, and `um_per_px` in its photograph.

    `shared_mm2` is the part of the grid that was seen at every visit.
    """

    visits: list[Visit]
    geometry: Geometry = Geometry()
    shared_mm2: float = 0.0
    um_per_px: float | None = None


class _Placed(NamedTuple):
    """A sighting in the shared frame. `cover` is how much of each pixel is lesion, up to 255."""

    picture: np.ndarray | None
    cover: np.ndarray
    seen: np.ndarray
    numbers: np.ndarray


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


def _place(sighting: Sighting, frame: Field) -> _Placed:
    answer, own, size = sighting.answer, sighting.answer.field, frame.working_shape[::-1]
    move = (working_move(frame) @ sighting.move @ np.linalg.inv(working_move(own)))[:2]
    cover, ungradable = (
        own.to_working(one * np.uint8(255)) for one in (answer.mask, answer.ungradable)
    )
    numbers = numbered(answer.pieces.drusen, own.shape)[own.box]
    numbers = cv2.resize(numbers, cover.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return _Placed(
        None if sighting.picture is None else cv2.warpAffine(sighting.picture, move, size),
        cv2.warpAffine(cover, move, size),
        cv2.warpAffine(own.working_mask() * ~ungradable, move, size) > 127,
        cv2.warpAffine(numbers, move, size, flags=cv2.INTER_NEAREST),
    )


def _in_working_frame(geometry: Geometry, frame: Field) -> Geometry:
    assert geometry.um_per_px
    return replace(
        geometry,
        fovea=geometry.fovea and frame.point_in_working(geometry.fovea),
        disc=geometry.disc and frame.point_in_working(geometry.disc),
        um_per_px=geometry.um_per_px * frame.px_per_working_px,
    )


def _areas_mm2(cover: np.ndarray, subfields: np.ndarray, pixel_mm2: float) -> dict[str, float]:
    """The area in each of PARTS that was seen, from the shared pixels' cover and subfields."""
    areas = np.bincount(subfields, cover, OUTSIDE) / 255 * pixel_mm2
    seen = {SUBFIELDS[index]: float(areas[index]) for index in np.unique(subfields)}
    return {GRID: float(areas.sum()), **seen}


def _growth(before: Visit, then: When, after: Visit, now: When) -> Growth:
    change = {part: area - before.areas_mm2[part] for part, area in after.areas_mm2.items()}
    return Growth(change, None if then.day is None or now.day is None else now.day - then.day)


def compare_visits(
    entries: Sequence[Sighting | Visit], frame: Field, geometry: Geometry
) -> Comparison:
    """Measure an eye's sightings, earliest first, on the grid of the photograph with this `frame`.

    An entry that is already a Visit is one that cannot be compared, and only keeps its place.
    Two photographs of one visit are each compared with the visit before, and not with each other.
    """
    sightings = {place: one for place, one in enumerate(entries) if isinstance(one, Sighting)}
    placed = {place: _place(one, frame) for place, one in sightings.items()}
    working, (rows, cols) = _in_working_frame(geometry, frame), frame.working_shape
    assert working.um_per_px
    pixel_mm2 = (working.um_per_px / 1000) ** 2
    subfields = subfield_at(np.arange(rows)[:, None], np.arange(cols), working)
    shared = np.logical_and.reduce([subfields < OUTSIDE, *(one.seen for one in placed.values())])
    visits: list[Visit] = []
    numbers: dict[int, np.ndarray] = {}
    for place, entry in enumerate(entries):
        if isinstance(entry, Visit):
            visits.append(entry)
            continue
        if not shared.any():
            visits.append(
                Visit(entry.answer.approved, "no part of the grid was seen at every visit")
            )
            continue
        one = placed[place]
        mask = (one.cover > 127) & shared
        areas = _areas_mm2(one.cover[shared], subfields[shared], pixel_mm2)
        visit = Visit(entry.answer.approved, "", one.picture, mask, areas)
        numbers[place] = one.numbers * mask
        if before := [x for x in numbers if sightings[x].when.order < entry.when.order]:
            first, last = before[0], before[-1]
            visit = replace(
                visit,
                earlier=last,
                growth=_growth(visits[last], sightings[last].when, visit, entry.when),
                since_first=_growth(visits[first], sightings[first].when, visit, entry.when),
                new=_absent_from(numbers[place], numbers[last]),
                vanished=_absent_from(numbers[last], numbers[place]),
            )
        visits.append(visit)
    return Comparison(visits, working, float(shared.sum() * pixel_mm2), geometry.um_per_px)
