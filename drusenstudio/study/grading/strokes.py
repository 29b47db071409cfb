"""Graders' strokes, with undo, and the marks that replaying them gives."""

import sqlite3
from collections.abc import Mapping, Sequence

import numpy as np

from drusenstudio.grading.splitting import Edit
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.study.changes import Changes
from drusenstudio.study.events import NEWEST_FIRST, OLDEST_FIRST, Events
from drusenstudio.study.graders import Graders
from drusenstudio.study.grading.regions import Region
from drusenstudio.study.photos import Photo
from drusenstudio.study.storage.store import Store

Stroke = sqlite3.Row

_STANDING, _REDOABLE, _DISCARDED = range(3)  # the values of the column `undone`
_DISCARD_REDOABLE = f"UPDATE strokes SET undone = {_DISCARDED} WHERE undone = {_REDOABLE}"
_OF_GRADER = "FROM strokes JOIN events USING (id, photo, grader) WHERE photo = ? AND grader = ?"


def is_split_edit(stroke: Stroke) -> bool:
    """Whether a stroke cuts or joins drusen. Such a stroke leaves no mark and teaches nothing."""
    return stroke["mark"] in tuple(Edit)


def replay(strokes: Sequence[Stroke], lesion: str, shape: tuple[int, int]) -> np.ndarray:
    """One lesion's uint8 marks.

    Cannot grade is shared by all lesions, so a later stroke of any lesion lifts it where they meet.
    """
    marks, any_ungradable = np.zeros(shape, np.uint8), False
    for stroke in strokes:
        if stroke["lesion"] in (None, lesion):
            Region.from_bytes(stroke["region"]).fill(marks, stroke["mark"])
            if stroke["locked"]:
                Region.from_bytes(stroke["locked"]).fill(marks, Mark.LESION)
            any_ungradable |= stroke["lesion"] is None
        elif any_ungradable:
            region = Region.from_bytes(stroke["region"])
            part = marks[region.box]
            part[region.pixels & (part == Mark.CANNOT_GRADE.value)] = Mark.UNPAINTED
    return marks


def covered_by(
    column: str, strokes: Sequence[Stroke], lesion: str, shape: tuple[int, int]
) -> np.ndarray | None:
    """Where the lesion's latest stroke is "locked" or "here_only". None if no stroke is."""
    own = [stroke for stroke in strokes if stroke["lesion"] == lesion]
    if not any(stroke[column] for stroke in own):
        return None
    covered = np.zeros(shape, bool)
    for stroke in own:
        Region.from_bytes(stroke["region"]).fill(covered, bool(stroke[column]))
    return covered


class Strokes:
    """Writes and reads the strokes. Methods that name no grader act for the present one."""

    def __init__(self, store: Store, graders: Graders, events: Events, changes: Changes) -> None:
        self._store, self._graders, self._events, self._changes = store, graders, events, changes

    def add(
        self,
        photo: Photo,
        lesion: str,
        region: Region,
        mark: Mark | Edit,
        here_only: bool = False,
        locked: Region | None = None,
    ) -> None:
        """Store a stroke, after which those undone can no longer be redone.

        `locked` makes it a lock, and is the lesion that was on screen in its region.
        """
        stored, store = region.to_bytes(), self._store
        # Cannot grade belongs to no lesion, since it holds for them all.
        painted = None if mark == Mark.CANNOT_GRADE else lesion
        with store.transaction():
            store.change(
                f"{_DISCARD_REDOABLE} AND photo = ? AND grader = ?",
                *(photo.id, self._graders.present),
            )
            if isinstance(mark, Edit):
                event = self._record_edit(mark.name.lower(), photo)
            else:
                event = self._changed("paint", photo, painted)
            store.insert(
                "strokes",
                id=event,
                photo=photo.id,
                grader=self._graders.present,
                lesion=painted,
                assisted=not self._graders.masking.model,
                mark=int(mark),
                region=stored,
                here_only=here_only and mark != Mark.UNPAINTED,
                locked=locked and locked.to_bytes(),
            )

    def adopt(self, row: Mapping[str, object]) -> None:
        """Store a stroke from a copy of the study."""
        self._store.replace("strokes", **row)

    def adopt_steps(self, stroke: int, steps: int, undone: int) -> None:
        """Store what undo and redo have done to a stroke in a copy of the study."""
        query = "UPDATE strokes SET steps = ?, undone = ? WHERE id = ?"
        self._store.change(query, steps, undone, stroke)

    def standing(self, photo: Photo, grader: str | None = None) -> list[Stroke]:
        """The strokes that leave marks and are not undone, oldest first."""
        return [one for one in self.with_split_edits(photo, grader) if not is_split_edit(one)]

    def with_split_edits(self, photo: Photo, grader: str | None = None) -> list[Stroke]:
        """Like `standing`, with the cuts and joins in their places."""
        query = f"SELECT strokes.* {_OF_GRADER} AND NOT undone ORDER BY {OLDEST_FIRST}"
        return self._store.rows(query, photo.id, grader or self._graders.present)

    def standing_ids(self, photo: Photo) -> list[int]:
        """The ids of `with_split_edits`, without reading their regions."""
        query = f"SELECT id {_OF_GRADER} AND NOT undone ORDER BY {OLDEST_FIRST}"
        return [key for (key,) in self._store.rows(query, photo.id, self._graders.present)]

    def marks(self, photo: Photo, lesion: str) -> np.ndarray:
        """Replay the standing strokes into one lesion's uint8 marks."""
        return replay(self.standing(photo), lesion, photo.shape)

    def next_step(self, photo: Photo, redo: bool) -> Stroke | None:
        """The stroke that undo, or redo, would act on."""
        query = (
            f"SELECT id, mark, lesion, undone {_OF_GRADER} AND undone != {_DISCARDED} "
            f"ORDER BY {NEWEST_FIRST}"
        )
        last_undone = None
        for stroke in self._store.rows(query, photo.id, self._graders.present):
            if not stroke["undone"]:
                return last_undone if redo else stroke
            last_undone = stroke
        return last_undone if redo else None

    def step(self, photo: Photo, stroke: Stroke, redo: bool) -> None:
        """Undo or redo the stroke that `next_step` gave."""
        if not redo:  # a merge can leave undone strokes under this one, which redo must pass over
            self._store.change(
                f"{_DISCARD_REDOABLE} AND id IN (SELECT id {_OF_GRADER} "
                f"AND ({OLDEST_FIRST}) < (SELECT {OLDEST_FIRST} FROM events WHERE id = ?))",
                *(photo.id, self._graders.present, stroke["id"]),
            )
        query = "UPDATE strokes SET undone = ?, steps = steps + 1 WHERE id = ?"
        self._store.change(query, _STANDING if redo else _REDOABLE, stroke["id"])
        action = "redo" if redo else "undo"
        if is_split_edit(stroke):
            self._record_edit(action, photo)
        else:
            self._changed(action, photo, stroke["lesion"])

    def _record_edit(self, action: str, photo: Photo) -> int:
        """A cut or a join changes no label, so no retrain falls due."""
        return self._events.record(action, photo.id, lesion=DRUSEN)

    def _changed(self, action: str, photo: Photo, lesion: str | None) -> int:
        event = self._events.record(action, photo.id, **({"lesion": lesion} if lesion else {}))
        if lesion:
            self._changes.labels_changed(photo.id, event, [lesion])
        # Cannot grade affects every lesion, and so does any stroke that may have painted over it.
        query = "SELECT 1 FROM strokes WHERE photo = ? AND lesion IS NULL"
        if lesion is None or self._store.value(query, photo.id):
            self._changes.labels_changed(photo.id, event)
        return event
