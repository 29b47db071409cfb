"""Approvals: the masks that a grader has frozen, one for each lesion that they graded."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from drusenstudio.errors import StudyError
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.observations import Observations
from drusenstudio.grading.staging import Range
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.learning.trimming import Trim
from drusenstudio.study.changes import Changes
from drusenstudio.study.events import OLDEST_FIRST, Events
from drusenstudio.study.graders import Graders
from drusenstudio.study.grading.regions import Region
from drusenstudio.study.photos import Photo
from drusenstudio.study.protocol import note_approval
from drusenstudio.study.storage.store import Store, now

UNDONE = "undone"
"""In the detail of the event that reopens a settlement, if an undo took it back."""


class Origin(StrEnum):
    """How an approved mask came about. Only a painted one has marks behind it."""

    PAINTED = "painted"
    IMPORTED = "imported"
    SETTLED = "settled"


@dataclass(frozen=True, eq=False)
class FrozenMask:
    """One lesion's approved mask, as it is stored. `model` says in words what was on screen."""

    origin: Origin
    model: str
    mask: bytes
    here_only: bytes | None = None
    about: dict[str, Any] = field(default_factory=dict)

    @property
    def trim(self) -> Trim | None:
        """The trim of the prediction that was on screen, or None if none is recorded."""
        return Trim(**self.about["trim"]) if "trim" in self.about else None


@dataclass(frozen=True, eq=False)
class Approval:
    """A frozen grading, with the landmarks, scale and observations that were in force.

    A lesion that is not in `lesions` was not graded, which does not mean that it is absent.
    One that repeats an earlier one's masks, to change the observations or because of an undo, has
    that one's `uid` in `amends`.
    """

    id: int
    grader: str
    time: str
    reopened: bool
    assisted: bool | None
    geometry: Geometry
    shape: tuple[int, int]
    lesions: dict[str, FrozenMask]
    _ungradable: bytes
    observed: Observations
    uid: str
    amends: str | None

    @property
    def first_uid(self) -> str:
        """The uid of the approval that first froze these masks, which may be this one."""
        return self.amends or self.uid

    def closes(self, lesion: str | None) -> bool:
        """Whether it stops a lesion from being painted. None is cannot grade, which it always does."""
        return lesion is None or lesion in self.lesions

    def geometry_with_eye(self, eye: str) -> Geometry:
        """The frozen geometry with the eye as it is now entered, since that can be corrected."""
        return replace(self.geometry, eye=eye or self.geometry.eye)

    def mask(self, lesion: str = DRUSEN) -> np.ndarray:
        """A lesion's bool mask. Raises StudyError if that lesion was not graded."""
        if lesion not in self.lesions:
            raise StudyError(f"{self.grader}'s approval did not grade {lesion}")
        mask = Region.from_bytes(self.lesions[lesion].mask).mask(self.shape)
        return Region.from_bytes(self._ungradable).fill(mask, False)

    def ungradable(self) -> np.ndarray:
        """The bool mask of the part that was marked cannot grade."""
        return Region.from_bytes(self._ungradable).mask(self.shape)

    def marks(self, lesion: str = DRUSEN) -> np.ndarray:
        """Uint8 marks of the lesion and of cannot grade. The rest, which is background, is 0."""
        marks = self.mask(lesion).view(np.uint8)
        return Region.from_bytes(self._ungradable).fill(marks, Mark.CANNOT_GRADE)


class Extent(NamedTuple):
    """A lesion's area in the whole grid, and its share of the field seen. None is withheld."""

    area_mm2: float | None
    field_fraction: float | None


class Summary(NamedTuple):
    """One approval at a glance. `approval` and `photo` are ids, and `extents` is by lesion."""

    approval: int
    photo: int
    grader: str
    time: str
    assisted: bool | None
    stage: Range | None
    gradable: bool
    query: bool
    extents: dict[str, Extent]

    @property
    def area_mm2(self) -> float | None:
        """The area of the drusen in the whole grid, or None if it is withheld or not graded."""
        return self.extents[DRUSEN].area_mm2 if DRUSEN in self.extents else None


class Approvals:
    """Writes and reads the approvals. Methods that name no grader act for the present one."""

    def __init__(self, store: Store, graders: Graders, events: Events, changes: Changes) -> None:
        self._store, self._graders, self._events, self._changes = store, graders, events, changes

    def add(
        self,
        photo: Photo,
        lesions: Mapping[str, FrozenMask],
        ungradable: np.ndarray,
        geometry: Geometry,
        observed: Observations,
        assisted: bool | None,
    ) -> None:
        """Store an approval. The one that stood before it is kept, as reopened."""
        stored = Region.of(ungradable).to_bytes()
        with self._store.transaction():
            self.reopen(photo)
            note_approval(self._store, self._graders.present)
            models = {lesion: one.model for lesion, one in lesions.items()}
            event = self._events.record("approve", photo.id, **models)
            self._changes.labels_changed(photo.id, event, lesions)
            self._changes.labels_changed(photo.id, event)
            row = {
                "id": event,
                "photo": photo.id,
                "grader": self._graders.present,
                "time": now(),
                "assisted": assisted,
                "geometry": json.dumps(vars(geometry)),
                "observations": json.dumps(observed.answers()),
                "ungradable": stored,
            }
            masks = (
                vars(one) | {"lesion": lesion, "about": json.dumps(one.about)}
                for lesion, one in lesions.items()
            )
            self.adopt(row, masks)

    def amend(self, photo: Photo, approval: Approval, observed: Observations) -> None:
        """Replace a standing approval with one of the same masks and other observations."""
        with self._store.transaction():
            changed = list(approval.observed.differences(observed))
            event = self._events.record("approve", photo.id, amended=changed)
            self._store.change("UPDATE approvals SET reopened = ? WHERE id = ?", event, approval.id)
            self._repeat(approval, event, observed)

    def reinstate(self, photo: Photo, approval: Approval) -> None:
        """Make a reopened approval stand again, as a copy, so that the history is only added to."""
        with self._store.transaction():
            self.reopen(photo)
            event = self._events.record("approve", photo.id, reinstated=approval.time)
            self._changes.labels_changed(photo.id, event, approval.lesions)
            self._changes.labels_changed(photo.id, event)
            self._repeat(approval, event, approval.observed)

    def _repeat(self, approval: Approval, event: int, observed: Observations) -> None:
        """Store a standing copy of an approval, under a new event."""
        (row,) = self._store.rows("SELECT * FROM approvals WHERE id = ?", approval.id)
        masks = self._store.rows(
            "SELECT * FROM approved_masks WHERE approval = ? ORDER BY rowid", approval.id
        )
        new = {
            "id": event,
            "time": now(),
            "reopened": None,
            "observations": json.dumps(observed.answers()),
            "amends": approval.first_uid,
            "from_format_1": False,
        }
        self.adopt(dict(row) | new, map(dict, masks))

    def follow_merged_answers(self, photo: int, grader: str, answers: Mapping[str, object]) -> None:
        """Give a standing approval of format 1 the answers that a merge has decided.

        That format let answers change after approval, so two upgraded copies can differ on them.
        """
        self._store.change(
            "UPDATE approvals SET observations = ?, gradable = NULL "
            "WHERE photo = ? AND grader = ? AND reopened IS NULL AND from_format_1",
            *(json.dumps(answers), photo, grader),
        )

    def keep_summary(self, summary: Summary, eye: str) -> None:
        """Store the figures that were measured while the photograph had this eye."""
        stage = summary.stage
        with self._store.transaction():
            self._store.change(
                "UPDATE approvals SET stage_low = ?, stage_high = ?, gradable = ?, query = ?, "
                "summary_eye = ? WHERE id = ?",
                *((stage.low, stage.high) if stage else (None, None)),
                *(summary.gradable, summary.query, eye, summary.approval),
            )
            for lesion, extent in summary.extents.items():
                self._store.change(
                    "UPDATE approved_masks SET area_mm2 = ?, field_fraction = ? "
                    "WHERE approval = ? AND lesion = ?",
                    *(*extent, summary.approval, lesion),
                )

    def adopt(self, row: Mapping[str, object], masks: Iterable[Mapping[str, object]]) -> None:
        """Store an approval's rows, which were made here or in a copy of the study."""
        self._store.replace("approvals", **row)
        for mask in masks:
            self._store.replace("approved_masks", **{**mask, "approval": row["id"]})

    def reopen(self, photo: Photo, undoing: bool = False) -> None:
        """Mark the standing approval, if there is one, as reopened.

        `undoing` a settlement is noted, since the grader's next approval is then no settlement.
        """
        with self._store.transaction():
            if approval := self.standing(photo):
                settled = any(one.origin == Origin.SETTLED for one in approval.lesions.values())
                detail = {UNDONE: "settlement"} if undoing and settled else {}
                event = self._events.record("reopen", photo.id, **detail)
                self._changes.labels_changed(photo.id, event)
                self._store.change(
                    "UPDATE approvals SET reopened = ? WHERE id = ?", event, approval.id
                )

    def leave_standing(self, photo: int, grader: str, approval: int | None, event: int) -> None:
        """Leave a grader this one standing approval, or none, as a merge has decided."""
        self._store.change(
            "UPDATE approvals SET reopened = iif(id IS ?3, NULL, coalesce(reopened, ?4)) "
            "WHERE photo = ?1 AND grader = ?2",
            *(photo, grader, approval, event),
        )

    def standing(self, photo: Photo, grader: str | None = None) -> Approval | None:
        """The approval that has not been reopened, if there is one."""
        condition = "grader = ? AND reopened IS NULL"
        found = self._read(photo, condition, grader or self._graders.present)
        return found[-1] if found else None

    def all(self, photo: Photo) -> list[Approval]:
        """Every grader's approvals, reopened ones included, oldest first."""
        return self._read(photo, "1")

    def _read(self, photo: Photo, condition: str, *values: object) -> list[Approval]:
        query = (
            "SELECT approvals.*, uid FROM approvals JOIN events USING (id, photo, grader) "
            f"WHERE photo = ? AND {condition} ORDER BY {OLDEST_FIRST}"
        )
        with self._store.transaction(write=False):
            return [
                self._from_row(row, photo) for row in self._store.rows(query, photo.id, *values)
            ]

    def _from_row(self, row: sqlite3.Row, photo: Photo) -> Approval:
        masks = self._store.rows(
            "SELECT lesion, origin, model, mask, here_only, about FROM approved_masks "
            "WHERE approval = ? ORDER BY rowid",
            row["id"],
        )
        return Approval(
            row["id"],
            row["grader"],
            row["time"],
            row["reopened"] is not None,
            None if row["assisted"] is None else bool(row["assisted"]),
            Geometry.from_json(json.loads(row["geometry"])),
            photo.shape,
            {
                lesion: FrozenMask(Origin(origin), model, mask, here_only, json.loads(about))
                for lesion, origin, model, mask, here_only, about in masks
            },
            row["ungradable"],
            Observations.from_answers(json.loads(row["observations"])),
            row["uid"],
            row["amends"],
        )
