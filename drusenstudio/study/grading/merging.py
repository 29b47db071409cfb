"""Brings in the gradings that were made on a copy of the study.

Events carry a unique id, so what both copies share is not added again. Where one grader worked in
both, no stroke is dropped, and the copy that they touched last says what is undone or reopened.
"""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from drusenstudio.grading.details import Details
from drusenstudio.names import listed
from drusenstudio.parallel import Progress, counted
from drusenstudio.study.parts import Parts

Row = dict[str, Any]
Spelling = Callable[[str], str]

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


def merge_copy(ours: Parts, theirs: Parts, progress: Progress | None) -> Merged:
    merged, spelling = Merged(), cache(ours.graders.named)
    _take_blinding(ours, theirs, spelling)
    _take_lesions(ours, theirs)
    digests = theirs.photos.digests()
    removed = ours.photos.removed(digests)
    for digest in counted(sorted(digests, key=digests.__getitem__), progress):
        their_photo = theirs.photos.by_id(digests[digest])
        if digest in removed:
            merged.removed.append(their_photo.name)
            continue
        photo = ours.library.find(digest) or ours.library.add(theirs.photos.arrival(their_photo))
        with ours.store.transaction(), theirs.store.transaction(write=False):
            merge = _PhotoMerge(ours, photo.id, theirs, their_photo.id, spelling)
            if merge.fresh:
                merge.run()
                merged.photos += 1
                merged.overlaps += [photo.name] if merge.overlaps() else []
            here, there = ours.photos.details(photo), theirs.photos.details(their_photo)
            if (details := replace(here, **merge.details(here, there))) != here:
                ours.photos.keep_details(photo, details)
    return merged


def _take_blinding(ours: Parts, theirs: Parts, spelling: Spelling) -> None:
    """Each grader stays as blinded as they last were, in either copy."""
    query = "SELECT * FROM events WHERE action IN ('blind', 'unblind') ORDER BY time"
    with ours.store.transaction():
        known = {event["uid"] for event in ours.store.rows(query)}
        for event in _respelt(theirs.store.rows(query), spelling):
            if event["uid"] not in known:
                ours.events.adopt(event)
        for last in ours.store.rows(query):
            ours.graders.set_blinded(last["grader"], last["action"] == "blind")


def _take_lesions(ours: Parts, theirs: Parts) -> None:
    """Add the lesions that only the copy has, turned on or off as they are there."""
    for lesion in theirs.lesions.ever_used():
        if ours.lesions.spelling(lesion) not in ours.lesions.ever_used():
            ours.lesions.add(lesion)
            if lesion not in theirs.lesions:
                ours.lesions.turn_off(lesion)


def _respelt(rows: list[sqlite3.Row], spelling: Spelling) -> list[Row]:
    return [dict(row) | {"grader": spelling(row["grader"])} for row in rows]


class _PhotoMerge:
    """One photograph in both copies. `fresh` are the events that only they have."""

    def __init__(
        self, ours: Parts, photo: int, theirs: Parts, their_photo: int, spelling: Spelling
    ) -> None:
        self._ours, self._photo, self._theirs, self._their_photo = ours, photo, theirs, their_photo
        self._spelling = spelling
        self._here = [dict(event) for event in ours.store.rows(_EVENTS, photo)]
        self._there = _respelt(theirs.store.rows(_EVENTS, their_photo), spelling)
        self._ids = {event["uid"]: event["id"] for event in self._here}
        self.fresh = [event for event in self._there if event["uid"] not in self._ids]

    def run(self) -> None:
        for event in self.fresh:
            self._ids[event["uid"]] = self._ours.events.adopt(event | {"photo": self._photo})
        merge = self._ours.events.record("merge gradings", self._photo)
        for grader in {event["grader"] for event in self.fresh}:
            self._take_gradings(grader, merge)
            self._take_observations(grader)
        self._take_outlines()
        query = "SELECT lesion FROM label_changes WHERE photo = ?"
        labelled = self._theirs.store.rows(query, self._their_photo)
        lesions = [self._ours.lesions.spelling(lesion) for (lesion,) in labelled]
        self._ours.changes.labels_changed(self._photo, merge, lesions)
        self._ours.changes.labels_changed(self._photo, merge)

    def overlaps(self) -> bool:
        shared = {event["uid"] for event in self._there}
        ours_alone = [event for event in self._here if event["uid"] not in shared]
        return bool(_graders(ours_alone) & _graders(self.fresh))

    def details(self, here: Details, there: Details) -> dict[str, Any]:
        """Those of theirs that were changed after ours, or that were never given here."""
        edited, newly = _described(self._here), _described(self.fresh)
        return {
            name: value
            for name, value in vars(there).items()
            if newly.get(name, "") > edited.get(name, "")
            or not (name in edited or getattr(here, name))
        }

    def _later_there(self, actions: tuple[str, ...], grader: str | None = None) -> bool:
        return _last(self._there, actions, grader) > _last(self._here, actions, grader)

    def _their_rows(self, table: str, grader: str) -> list[Row]:
        """With the ids that they have here."""
        query = f"SELECT uid, {table}.* FROM {table} JOIN events USING (id) WHERE {table}.photo = ?"
        everyones = _respelt(self._theirs.store.rows(query, self._their_photo), self._spelling)
        rows = [row for row in everyones if row["grader"] == grader]
        for row in rows:
            row.update(their_id=row["id"], id=self._ids[row.pop("uid")], photo=self._photo)
        return rows

    def _take_gradings(self, grader: str, merge: int) -> None:
        ours, later = self._ours, self._later_there(_GRADING, grader)
        for table in ("strokes", "approvals"):
            for row in self._their_rows(table, grader):
                their_id = row.pop("their_id")
                if not later and ours.store.value(f"SELECT 1 FROM {table} WHERE id = ?", row["id"]):
                    continue
                if table == "strokes":
                    ours.strokes.adopt(self._with_our_lesion(row))
                    continue
                query = "SELECT * FROM approved_masks WHERE approval = ? ORDER BY rowid"
                masks = map(self._with_our_lesion, self._theirs.store.rows(query, their_id))
                ours.approvals.adopt(row | {"reopened": row["reopened"] and merge}, masks)
        newest = ours.store.value(
            "SELECT iif(reopened, NULL, id) FROM approvals JOIN events USING (id, photo, grader) "
            "WHERE photo = ? AND grader = ? ORDER BY stamp DESC, uid DESC",
            *(self._photo, grader),
        )
        ours.approvals.leave_standing(self._photo, grader, newest, merge)

    def _with_our_lesion(self, row: Row | sqlite3.Row) -> Row:
        return dict(row) | {"lesion": row["lesion"] and self._ours.lesions.spelling(row["lesion"])}

    def _take_observations(self, grader: str) -> None:
        """Each answer is the one given last, in either copy."""
        edits = [
            one
            for one in self._here + self.fresh
            if (one["action"], one["grader"]) == ("observe", grader)
        ]
        edits.sort(key=lambda one: one["time"])
        if edits:
            answers = {name: x for one in edits for name, x in json.loads(one["detail"]).items()}
            event = self._ids[edits[-1]["uid"]]
            self._ours.records.keep_observations(event, self._photo, grader, answers)

    def _take_outlines(self) -> None:
        if self._later_there(("outline disc",)):
            query = "SELECT outlines FROM disc_outlines WHERE photo = ?"
            stored = self._theirs.store.value(query, self._their_photo)
            self._ours.discs.keep_outlines(self._photo, stored)


def _last(events: list[Row], actions: tuple[str, ...], grader: str | None) -> str:
    """The time of the last such action, or "" if there was none."""
    chosen = (one for one in events if one["action"] in actions and grader in (None, one["grader"]))
    return max((one["time"] for one in chosen), default="")


def _graders(events: list[Row]) -> set[str]:
    return {one["grader"] for one in events if one["action"] in _GRADING}


def _described(events: list[Row]) -> dict[str, str]:
    """When each detail was last set."""
    edits = sorted((one["time"], one["detail"]) for one in events if one["action"] == "describe")
    return {name: time for time, detail in edits for name in json.loads(detail)["changed"]}
