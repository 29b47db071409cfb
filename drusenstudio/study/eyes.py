"""Finds which of a subject's photographs show one eye, and the geometry that they share."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np

from drusenstudio.fundus.field import Field
from drusenstudio.fundus.survey import Survey
from drusenstudio.grading.details import Details
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.one_eye import (
    MOST_PHOTOS,
    Move,
    PhotoFacts,
    Shared,
    aligned_groups,
    share_geometry,
)
from drusenstudio.grading.timeline import place_in_time
from drusenstudio.names import natural_key
from drusenstudio.study.alignments import Alignments
from drusenstudio.study.cameras import Cameras
from drusenstudio.study.storage.store import Store

_ROWS = (
    "SELECT id, file, name, rows, cols, pixels_sha256, details, survey, field "
    "FROM photos JOIN appearances ON photo = id"
)
_MOST_RECENT = 16
_waiting = ContextVar("waiting", default=True)


@dataclass(frozen=True, eq=False)
class Placement:
    """A photograph among the others of its eye, which are named by their ids.

    `geometry` is in force for it, and `of_eye` is what the eye shares, in its pixels. `moves` leads
    to it from each photograph that aligns with it, itself included. `strangers` are said to show
    the same eye, but do not align. It is `provisional` while some alignment has yet to be tried.
    """

    geometry: Geometry
    of_eye: Geometry
    moves: dict[int, Move]
    strangers: list[int]
    provisional: bool


@contextmanager
def without_waiting() -> Iterator[None]:
    """Within it, this thread aligns no photographs, and makes do with the alignments it has."""
    before = _waiting.set(False)
    try:
        yield
    finally:
        _waiting.reset(before)


class Eyes:
    """Places photographs among their eye's others, from their details as they now are.

    Nothing here is stored, so the order in which they were added or described cannot matter.
    """

    def __init__(self, store: Store, alignments: Alignments, cameras: Cameras) -> None:
        self._store, self._alignments, self._cameras = store, alignments, cameras
        self._recent: dict[object, dict[int, Placement]] = {}

    def of_subject(self, key: str) -> dict[int, Placement]:
        """By photograph id, for the subject with this key. Empty if there is nothing to share."""
        query = f"{_ROWS} WHERE subject_key = ? LIMIT {MOST_PHOTOS + 1}"
        rows = self._store.rows(query, key) if key else []
        if not 0 < len(rows) <= MOST_PHOTOS:
            return {}
        # Each stroke asks again. The key holds all that the answer rests on, so it cannot go stale.
        sizes = sorted({(row["rows"], row["cols"]) for row in rows})
        inputs = *map(tuple, rows), *map(self._cameras.scale, sizes)
        if (placements := self._recent.get(inputs)) is None:
            placements = self._place(rows)
            if not any(one.provisional for one in placements.values()):
                if len(self._recent) >= _MOST_RECENT:
                    self._recent.clear()
                self._recent[inputs] = placements
        return placements

    def alone(self, photo: int) -> dict[int, Placement]:
        """Like `of_subject`, for one photograph that shares nothing."""
        return self._place(self._store.rows(f"{_ROWS} WHERE id = ?", photo))

    def _view(self, row: sqlite3.Row) -> PhotoFacts:
        size = row["rows"], row["cols"]
        return PhotoFacts(
            Survey.from_json(json.loads(row["survey"])),
            Details.from_json(json.loads(row["details"])),
            Field(size, np.frombuffer(row["field"], "<f8").reshape(-1, 2)),
            self._cameras.scale(size),
        )

    def _earliest_first(self, rows: list[sqlite3.Row]) -> list[tuple[sqlite3.Row, PhotoFacts]]:
        rows = sorted(rows, key=lambda row: (natural_key(row["name"]), row["pixels_sha256"]))
        views = [self._view(row) for row in rows]
        times = place_in_time([view.details for view in views])
        places = sorted(range(len(rows)), key=lambda place: times[place].order)
        return [(rows[place], views[place]) for place in places]

    def _place(self, unordered: list[sqlite3.Row]) -> dict[int, Placement]:
        ordered = self._earliest_first(unordered)
        untried: set[int] = set()
        ids, views = [row["id"] for row, _ in ordered], [view for _, view in ordered]

        def align(source: int, target: int) -> Move | None:
            files = ordered[source][0]["file"], ordered[target][0]["file"]
            move = None
            if _waiting.get() or self._alignments.is_known(*files):
                move = self._alignments.between(*files)
            if move is None and not self._alignments.is_known(*files):  # put off, or damaged
                untried.update((source, target))
            return move

        groups = aligned_groups([view.geometry.eye for view in views], align)
        shared: dict[int, Shared] = {}
        for group in groups:
            found = share_geometry([views[place] for place in group], list(group.values()))
            shared.update(zip(group, found, strict=True))
        placements = {}
        for group in groups:
            for place, move in group.items():
                back, side = np.linalg.inv(move), shared[place].geometry.eye
                strangers = [
                    ids[other]
                    for other, one in shared.items()
                    if other not in group and side and one.geometry.eye == side
                ]
                placements[ids[place]] = Placement(
                    shared[place].geometry,
                    shared[place].of_eye,
                    {ids[other]: back @ onward for other, onward in group.items()},
                    strangers,
                    provisional=not untried.isdisjoint(group),
                )
        return placements
