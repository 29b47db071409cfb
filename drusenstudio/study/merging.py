"""Brings in the gradings that were made on a copy of the study.

Events carry a unique id, so what both copies share is not added again. Where one grader worked in
both, no stroke is dropped, and the copy that they touched last says what is undone or reopened.
"""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field

from drusenstudio.names import listed
from drusenstudio.parallel import Progress, counted
from drusenstudio.study.discs import keep_outlines
from drusenstudio.study.photos import Arrival, Photo, Photos
from drusenstudio.study.records import Records
from drusenstudio.study.store import Store

_GRADING = ("paint", "undo", "redo", "approve", "reopen")
_ACTIONS = (*_GRADING, "observe", "describe", "outline disc")
_EVENTS = f"SELECT * FROM events WHERE photo = ? AND action IN {_ACTIONS} ORDER BY id"


@dataclass
class Merged:
    """`overlaps` were graded under one name in both copies, and `removed` were removed here."""

    photos: int = 0
    overlaps: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        return listed("Left out, as they were removed from this study", self.removed) + listed(
            "Graded under one name in both copies, so the strokes are pooled and the later approval stands",
            self.overlaps,
        )

    def __str__(self) -> str:
        return f"Photographs with new gradings: {self.photos}"


def merge_copy(
    ours: Store,
    theirs: Store,
    records: Records,
    add: Callable[[Arrival], Photo],
    progress: Progress | None,
) -> Merged:
    merged, our_photos, their_photos = Merged(), Photos(ours), Photos(theirs)
    digests = their_photos.digests()
    removed = our_photos.removed(digests)
    for digest in counted(sorted(digests, key=digests.__getitem__), progress):
        their_photo = their_photos.by_id(digests[digest])
        if digest in removed:
            merged.removed.append(their_photo.name)
            continue
        photo = our_photos.with_pixels(digest) or add(their_photos.arrival(their_photo))
        with ours.transaction(), theirs.transaction(write=False):
            merge = _PhotoMerge(ours, photo.id, theirs, their_photo.id)
            if merge.fresh:
                merge.run()
                merged.photos += 1
                merged.overlaps += [photo.name] if merge.overlaps() else []
            records.fill_in(photo, their_photos.details(their_photo), merge.newer_details())
    return merged


class _PhotoMerge:
    """One photograph in both copies. `fresh` are the events that only they have."""

    def __init__(self, ours: Store, photo: int, theirs: Store, their_photo: int) -> None:
        self._ours, self._photo, self._theirs, self._their_photo = ours, photo, theirs, their_photo
        self._here, self._there = ours.rows(_EVENTS, photo), theirs.rows(_EVENTS, their_photo)
        self._ids = {event["uid"]: event["id"] for event in self._here}
        self.fresh = [event for event in self._there if event["uid"] not in self._ids]

    def run(self) -> None:
        for event in self.fresh:
            copy = dict(event) | {"id": None, "photo": self._photo}
            self._ids[event["uid"]] = self._ours.insert("events", **copy)
        merge = self._ours.record("merge gradings", self._photo)
        for grader in {event["grader"] for event in self.fresh}:
            self._take_gradings(grader, merge)
            self._take_observations(grader)
        self._take_outlines()
        self._ours.labels_changed(self._photo, merge)

    def overlaps(self) -> bool:
        shared = {event["uid"] for event in self._there}
        ours_alone = [event for event in self._here if event["uid"] not in shared]
        return bool(_graders(ours_alone) & _graders(self.fresh))

    def newer_details(self) -> set[str]:
        """Those that they changed after we did."""
        here = _described(self._here)
        return {name for name, time in _described(self.fresh).items() if time > here.get(name, "")}

    def _later_there(self, actions: tuple[str, ...], grader: str | None = None) -> bool:
        return _last(self._there, actions, grader) > _last(self._here, actions, grader)

    def _their_rows(self, table: str, grader: str) -> list[dict[str, object]]:
        """With the ids that they have here."""
        query = (
            f"SELECT uid, {table}.* FROM {table} JOIN events USING (id) "
            f"WHERE {table}.photo = ? AND {table}.grader = ?"
        )
        rows = [dict(row) for row in self._theirs.rows(query, self._their_photo, grader)]
        for row in rows:
            row.update(id=self._ids[row.pop("uid")], photo=self._photo)
        return rows

    def _take_gradings(self, grader: str, merge: int) -> None:
        later = self._later_there(_GRADING, grader)
        for table in ("strokes", "approvals"):
            for row in self._their_rows(table, grader):
                known = self._ours.row(f"SELECT aside FROM {table} WHERE id = ?", row["id"])
                if later or not known:
                    row["aside"] = known["aside"] if known else None
                    if row.get("reopened") is not None:
                        row["reopened"] = merge
                    self._ours.replace(table, **row)
        self._ours.change(
            "UPDATE approvals SET reopened = ?1 WHERE photo = ?2 AND grader = ?3 AND reopened IS NULL "
            "AND time < (SELECT max(time) FROM approvals WHERE photo = ?2 AND grader = ?3)",
            merge,
            self._photo,
            grader,
        )

    def _take_observations(self, grader: str) -> None:
        if self._later_there(("observe",), grader):
            for row in self._their_rows("observations", grader):
                self._ours.replace("observations", **row)

    def _take_outlines(self) -> None:
        if self._later_there(("outline disc",)):
            query = "SELECT outlines FROM disc_outlines WHERE photo = ?"
            keep_outlines(self._ours, self._photo, self._theirs.value(query, self._their_photo))


def _last(events: list[sqlite3.Row], actions: tuple[str, ...], grader: str | None) -> str:
    """The time of the last such action, or "" if there was none."""
    chosen = (one for one in events if one["action"] in actions and grader in (None, one["grader"]))
    return max((one["time"] for one in chosen), default="")


def _graders(events: list[sqlite3.Row]) -> set[str]:
    return {one["grader"] for one in events if one["action"] in _GRADING}


def _described(events: list[sqlite3.Row]) -> dict[str, str]:
    """When each detail was last set."""
    edits = sorted((one["time"], one["detail"]) for one in events if one["action"] == "describe")
    return {name: time for time, detail in edits for name in json.loads(detail)["changed"]}
