"""Merges all that two copies of a study hold about one photograph.

Each rule here gives the same result whichever copy is ours, and in whatever order copies arrive.
"""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from drusenstudio.grading.observations import Observations
from drusenstudio.grading.questions import OWN_PREFIX
from drusenstudio.study.grading.histories import Histories, Row, Side, Test, did
from drusenstudio.study.grading.subject_claims import Claims
from drusenstudio.study.parts import Parts
from drusenstudio.study.photos import Photo
from drusenstudio.study.sources import Sources

_GRADING = ("paint", "undo", "redo", "approve", "reopen")
_ACTIONS = (*_GRADING, "observe", "describe", "outline disc", "read disc", "trim")
_IN_WORDS = {
    "um_per_px": "scale",
    "dicom_um_per_px": "DICOM spacing",
    "field_angle_deg": "field angle",
    "late_amd": "late AMD",
}


class Conflict(NamedTuple):
    """Something that two copies set differently, neither knowing of the other.

    `photo` is None for what holds across the study, and `grader` is None for what all graders share.
    """

    photo: str | None
    grader: str | None
    what: str

    def __str__(self) -> str:
        what = _IN_WORDS.get(self.what, self.what.removeprefix(OWN_PREFIX).replace("_", " "))
        whose = f"{self.grader}'s {what}" if self.grader else f"the {what}"
        return f"{whose} on {self.photo}" if self.photo else whose


class PhotoMerge:
    """The merge of one photograph. Make it and call `run` within one transaction of each copy."""

    def __init__(
        self,
        ours: Parts,
        photo: Photo,
        theirs: Parts,
        their_photo: Photo,
        spelling: Callable[[str], str],
    ) -> None:
        self._ours, self._photo, self._theirs, self._their_photo = ours, photo, theirs, their_photo
        self._here, self._there = Side(ours, photo.id), Side(theirs, their_photo.id)
        self._history = Histories(self._here, self._there, _ACTIONS, spelling)
        self._event: int | None = None
        self.conflicts: list[Conflict] = []

    def run(self) -> bool:
        """Bring in their work, and return whether anything changed here."""
        if self._history.changed:
            self._record()
        self._take_strokes()
        self._take_approvals()
        self._take_format_1_order()
        self._take_observations()
        self._take_details()
        self._take_outlines()
        self._take_readings()
        self._take_trims()
        if self._event:
            Sources(self._ours).join(self._photo, self._theirs, self._their_photo, self._event)
            self._ours.changes.labels_changed(self._photo.id, self._event)
        return self._event is not None

    def overlaps(self) -> bool:
        """Whether one grader painted or approved in each copy without having seen the other."""
        history = self._history
        here_alone = history.graders(*_GRADING, among=history.here - history.there)
        there_alone = history.graders(*_GRADING, among=history.there - history.here)
        return not set(here_alone).isdisjoint(there_alone)

    def _record(self) -> int:
        """Enter the merge in the photograph's history, once, and return its event."""
        self._event = self._event or self._ours.events.record("merge gradings", self._photo.id)
        return self._event

    def _later(self, what: str, grader: str | None, sets_it: Test, *values: object) -> object:
        """Choose between our value and theirs, and note a conflict if there is one."""
        choice = self._history.later(sets_it, *values)
        if choice.conflict:
            self.conflicts.append(Conflict(self._photo.name, grader, what))
        return choice.value

    def _as_ours(self, row: sqlite3.Row) -> Row:
        """One of their rows with this study's ids and spellings."""
        ours = dict(row)
        if "id" in ours:
            event = self._history.by_their_id[row["id"]]
            ours.update(id=event["id"], photo=self._photo.id, grader=event["grader"])
        if ours.get("lesion"):
            ours["lesion"] = self._ours.lesions.spelling(row["lesion"])
        return ours

    def _new_rows(self, table: str) -> list[sqlite3.Row]:
        """Their rows that we lack, from a table whose rows take the id of their event."""
        query = f"SELECT id FROM {table} WHERE photo = ?"
        held = {key for (key,) in self._here.rows(query)}
        return [
            self._there.rows(f"SELECT * FROM {table} WHERE photo = ? AND id = ?", key)[0]
            for (key,) in self._there.rows(query)
            if self._history.by_their_id[key]["id"] not in held
        ]

    def _take_strokes(self) -> None:
        """Pool the strokes. The copy that has undone and redone one more often says if it stands."""
        for row in self._new_rows("strokes"):
            self._ours.strokes.adopt(self._as_ours(row))
        query = "SELECT id, steps, undone FROM strokes WHERE photo = ?"
        states = {stroke: state for stroke, *state in self._here.rows(query)}
        for their_id, *state in self._there.rows(query):
            if state > states[stroke := self._history.by_their_id[their_id]["id"]]:
                self._record()
                self._ours.strokes.adopt_steps(stroke, *state)

    def _take_approvals(self) -> None:
        """Keep every approval. A grader's latest stands, unless a copy that had it reopened it."""
        history = self._history
        query = "SELECT id FROM approvals WHERE photo = ? AND reopened IS NULL"
        stood_here = {key for (key,) in self._here.rows(query)}
        stood_there = {history.by_their_id[key]["id"] for (key,) in self._there.rows(query)}
        for row in self._new_rows("approvals"):
            masks = self._theirs.store.rows(
                "SELECT * FROM approved_masks WHERE approval = ? ORDER BY rowid", row["id"]
            )
            unplaced = self._as_ours(row) | {"reopened": self._record()}
            self._ours.approvals.adopt(unplaced, map(self._as_ours, masks))
        for grader in history.graders("approve"):
            approvals = list(filter(did("approve", grader), history.events))
            latest = approvals[-1]
            reopened = any(
                latest["id"] not in stood and self._reopens_after(latest, seen)
                for stood, seen in ((stood_here, history.here), (stood_there, history.there))
            )
            standing = None if reopened else latest["id"]
            if {one["id"] for one in approvals} & stood_here != {standing} - {None}:
                self._ours.approvals.leave_standing(
                    self._photo.id, grader, standing, self._record()
                )

    def _take_format_1_order(self) -> None:
        """Note each approval that stood in either copy when it was upgraded. See `deciding.py`."""
        query = "SELECT id FROM approvals JOIN format_1_approvals ON approval = id WHERE photo = ?"
        theirs = {self._history.by_their_id[key]["id"] for (key,) in self._there.rows(query)}
        for approval in theirs - {key for (key,) in self._here.rows(query)}:
            self._record()
            self._ours.store.insert("format_1_approvals", approval=approval)

    def _reopens_after(self, approval: Row, seen: set[str]) -> bool:
        """Whether a copy holds an approval, and a later reopening by its grader."""
        reopening = self._history.last(did("reopen", approval["grader"]), seen)
        return approval["uid"] in seen and bool(
            reopening and reopening["stamp"] > approval["stamp"]
        )

    def _take_observations(self) -> None:
        """Give each grader, for each question, the answer that they gave last."""
        history, records = self._history, self._ours.records
        for grader in history.graders("observe"):
            edits = list(filter(did("observe", grader), history.events))
            here, there = _answers(edits, history.here), _answers(edits, history.there)
            held = records.entered(self._photo, grader).answers()
            latest = {
                name: self._later(
                    name, grader, _observes(name, grader), here.get(name), there.get(name)
                )
                for name in held | here | there
            }
            answers = Observations.from_answers(latest).answers()
            if answers != held or history.changed:
                self._record()
                records.keep_observations(edits[-1]["id"], self._photo.id, grader, answers)

    def _take_details(self) -> None:
        """Take the later edit of each detail. `subject_claims.py` has the rule for the subject."""
        here = self._ours.photos.details(self._photo)
        there = self._theirs.photos.details(self._their_photo)
        chosen: Row = {
            name: self._later(name, None, _describes(name), value, getattr(there, name))
            for name, value in vars(here).items()
            if name != "subject"
        }
        held = self._claims(self._ours, self._photo, here.subject, self._history.here)
        brought = self._claims(self._theirs, self._their_photo, there.subject, self._history.there)
        if (claims := held.joined(brought)) != held:
            self._ours.records.subject_claims.keep(self._photo, claims)
        subject = claims.subjects[0] if len(claims.subjects) == 1 else ""
        if (details := replace(here, subject=subject, **chosen)) != here:
            self._record()
            self._ours.photos.keep_details(self._photo, details)

    def _claims(self, copy: Parts, photo: Photo, subject: str, seen: set[str]) -> Claims:
        edits = (event["uid"] for event in filter(_describes("subject"), self._history.events))
        return copy.records.subject_claims.of(photo, subject, [uid for uid in edits if uid in seen])

    def _take_outlines(self) -> None:
        query = "SELECT coalesce((SELECT outlines FROM disc_outlines WHERE photo = ?), 'null')"
        here, there = (side.rows(query)[0][0] for side in (self._here, self._there))
        if self._later("disc outlines", None, did("outline disc"), here, there) != here:
            self._record()
            self._ours.discs.keep_outlines(self._photo.id, there)

    def _take_readings(self) -> None:
        """Keep every reading of the disc. A grader's latest stands."""
        history = self._history
        for row in self._new_rows("disc_readings"):
            self._ours.discs.adopt_reading(self._as_ours(row))
        query = "SELECT id, reading FROM disc_readings WHERE photo = ?"
        readings = {row["id"]: row["reading"] for row in self._here.rows(query)}
        for grader in history.graders("read disc"):
            reads = did("read disc", grader)
            lasts = (history.last(reads, seen) for seen in (history.here, history.there))
            self._later("disc reading", grader, reads, *(x and readings[x["id"]] for x in lasts))

    def _take_trims(self) -> None:
        """Give each grader the latest trim that they chose for each lesion of the photograph."""
        store, latest = self._ours.store, {}
        for event in filter(did("trim"), self._history.events if self._history.changed else []):
            trim = json.loads(event["detail"])
            lesion = self._ours.lesions.spelling(trim.pop("lesion"))
            latest[self._photo.id, event["grader"], lesion] = trim
        for key, trim in latest.items():
            store.change("DELETE FROM trims WHERE photo = ? AND grader = ? AND lesion = ?", *key)
            if trim:
                store.change("INSERT INTO trims VALUES (?, ?, ?, ?)", *key, json.dumps(trim))


def _answers(edits: list[Row], seen: set[str]) -> Row:
    """The observations that the edits which one copy has seen add up to."""
    answers = Observations().answers()
    for edit in edits:
        answers |= json.loads(edit["detail"]) if edit["uid"] in seen else {}
    return answers


def _observes(answer: str, grader: str) -> Test:
    return lambda event: did("observe", grader)(event) and answer in json.loads(event["detail"])


def _describes(detail: str) -> Test:
    return lambda event: did("describe")(event) and detail in json.loads(event["detail"])["changed"]
