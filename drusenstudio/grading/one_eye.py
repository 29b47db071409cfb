"""Gives the aligned photographs of one eye the same landmarks and scale.

Each comes from the earliest photograph that has it on the best authority. A later visit therefore
changes nothing for the earlier ones, unless it brings what they lacked.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from drusenstudio.fundus.field import Field
from drusenstudio.fundus.limits import MOST_STRETCH, times_stretched
from drusenstudio.fundus.survey import Survey
from drusenstudio.grading.details import Details, Point
from drusenstudio.grading.geometry import (
    SCALE_METHODS,
    STATED_SCALES,
    Geometry,
    is_at_the_edge,
    resolve_geometry,
)

Move = np.ndarray
"""A (3, 3) affine map of (row, col, 1) from one photograph to another."""

MOST_PHOTOS = 200
"""Of one subject. More than this is a placeholder for a subject, and none of them are aligned."""

_MOST_ANCHORS = 3  # photographs of a group that a newcomer is tried against
_MOST_TRIES = 8  # for each photograph, which keeps the cost linear where few align
_SAME_SCALE = 1.03  # refocusing changes one camera's magnification by up to about 2%
_SAME_FOVEA_UM = 150.0


@dataclass(frozen=True, eq=False)
class PhotoFacts:
    """All that is known of one photograph, before its eye's other photographs are considered."""

    survey: Survey
    details: Details
    field: Field
    camera_um_per_px: float | None = None

    @cached_property
    def geometry(self) -> Geometry:
        return resolve_geometry(self.survey, self.details, self.field, self.camera_um_per_px)


@dataclass(frozen=True)
class Shared:
    """`geometry` is in force for a photograph, and `of_eye` is its eye's, in the same pixels.

    They differ where the photograph has a landmark that was entered, or a stated scale of its own
    that came by the same method as the eye's.
    """

    geometry: Geometry
    of_eye: Geometry


def carried(point: Point, move: Move) -> Point:
    """Where a (row, col) lies after a move."""
    row, col, _ = move @ (*point, 1)
    return round(float(row), 3), round(float(col), 3)


def magnification(move: Move) -> float:
    """How many pixels after a move span one pixel before it."""
    return math.sqrt(abs(np.linalg.det(move[:2, :2])))


def aligned_groups(
    sides: Sequence[str], align: Callable[[int, int], Move | None]
) -> list[dict[int, Move]]:
    """Sort one subject's photographs, earliest first, into groups that show the same retina.

    `sides` has "right", "left" or "" for each. `align` gives the move from one to another, or None.
    A group gives the move from each of its photographs, by index, to its first.
    """
    waiting = sorted(range(len(sides)), key=lambda index: not sides[index])
    tries: Counter[int] = Counter()
    groups = []
    while waiting:
        first = waiting.pop(0)
        group, anchors = {first: np.eye(3)}, [first]
        for anchor in anchors:  # it grows: one that misses the first may match another
            for index in list(waiting):
                if sides[index] not in ("", sides[first]) or tries[index] == _MOST_TRIES:
                    continue
                tries[index] += 1
                if (move := align(index, anchor)) is not None:
                    group[index] = group[anchor] @ move
                    waiting.remove(index)
                    if len(anchors) < _MOST_ANCHORS:
                        anchors.append(index)
        groups.append(dict(sorted(group.items())))
    return groups


def _best_source(views: Sequence[PhotoFacts], landmark: str) -> int | None:
    """The index of the view whose "fovea" or "disc" all of them take, or None if none has one."""

    def doubts(index: int) -> tuple[bool, ...]:
        view = views[index]
        if getattr(view.details, landmark):  # it was entered, so there is no doubt
            return False, False, False
        guessed = landmark == "disc" and is_at_the_edge(view.geometry, view.field)
        return True, guessed, bool(view.survey.quality)

    having = [index for index, view in enumerate(views) if getattr(view.geometry, landmark)]
    return min(having, key=doubts, default=None)


def _scale_source(geometries: Sequence[Geometry], disc_source: int | None) -> int | None:
    """The index of the photograph whose scale the eye takes, or None if none has one.

    It is the earliest with the most trusted method. An estimated scale is taken where the disc was
    seen, since that photograph says how sure it is.
    """

    def rank(index: int) -> tuple[int, bool]:
        method = geometries[index].scale_method
        return SCALE_METHODS.index(method), method not in STATED_SCALES and index != disc_source

    having = [index for index, one in enumerate(geometries) if one.um_per_px]
    return min(having, key=rank, default=None)


def _can_take_a_scale(geometry: Geometry) -> bool:
    return not geometry.rival_scales and times_stretched(geometry.pixel_aspect) <= MOST_STRETCH


def share_geometry(views: Sequence[PhotoFacts], moves: Sequence[Move]) -> list[Shared]:
    """The geometry of each of one eye's views, earliest first. `moves` lead to any one frame."""
    if len(views) == 1:
        return [Shared(views[0].geometry, views[0].geometry)]

    def between(source: int, target: int) -> Move:
        return np.linalg.inv(moves[target]) @ moves[source]

    sources = {name: _best_source(views, name) for name in ("fovea", "disc")}
    side = next((view.geometry.eye for view in views if view.geometry.eye), "")

    def with_shared_landmarks(index: int) -> Geometry:
        view, points = views[index], dict.fromkeys(sources)
        for name, source in sources.items():
            if source is not None:
                point = getattr(views[source].geometry, name)
                points[name] = point if source == index else carried(point, between(source, index))
        survey = replace(view.survey, fovea=points["fovea"], disc=points["disc"])
        details = replace(view.details, fovea=None, disc=None)
        found = resolve_geometry(survey, details, view.field, view.camera_um_per_px)
        return found if found.eye or found.rival_eyes else replace(found, eye=side)

    placed = [with_shared_landmarks(index) for index in range(len(views))]
    scale_source = _scale_source(placed, sources["disc"])

    def shared(index: int) -> Shared:
        own = of_eye = placed[index]
        if scale_source is not None and scale_source != index and _can_take_a_scale(own):
            source = placed[scale_source]
            assert source.um_per_px
            of_eye = replace(
                own,
                um_per_px=source.um_per_px / magnification(between(scale_source, index)),
                scale_method=source.scale_method,
                scale_uncertain=source.scale_uncertain,
                scale_borrowed=True,
            )
        stated_alike = own.scale_method == of_eye.scale_method and own.scale_method in STATED_SCALES
        geometry, entered = own if stated_alike else of_eye, views[index].details
        geometry = replace(
            geometry, fovea=entered.fovea or geometry.fovea, disc=entered.disc or geometry.disc
        )
        return Shared(geometry, of_eye)

    return [shared(index) for index in range(len(views))]


def scale_disagrees(geometry: Geometry, of_eye: Geometry) -> bool:
    """Whether a photograph's scale, approved or entered, is not that of its eye."""
    own, shared = geometry.um_per_px, of_eye.um_per_px
    return bool(own and shared and times_stretched(own / shared) > _SAME_SCALE)


def disagreement(geometry: Geometry, of_eye: Geometry, approved: bool) -> str:
    """How a photograph's approved or entered grid differs from its eye's, or "" if it does not."""
    whose, said = "the approved" if approved else "this photograph's", []
    if scale_disagrees(geometry, of_eye):
        said.append(
            f"{whose} scale is {geometry.um_per_px:.2f} µm/px, but its eye's is {of_eye.um_per_px:.2f}"
        )
    if geometry.fovea and of_eye.fovea and of_eye.um_per_px:
        apart_um = math.dist(geometry.fovea, of_eye.fovea) * of_eye.um_per_px
        if apart_um > _SAME_FOVEA_UM:
            said.append(f"{whose} fovea lies {apart_um:.0f} µm from its eye's")
    if approved and geometry.missing and not of_eye.missing:
        said.append("it was approved with no grid, but its eye now has one")
    return "; ".join(said)
