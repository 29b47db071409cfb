"""Whether the model is getting better: each prediction as first shown, against its approved mask."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from drusenstudio.learning.knowledge import THRESHOLD, Prediction
from drusenstudio.learning.scores import Overlap
from drusenstudio.study.graders import Graders
from drusenstudio.study.grading.regions import Region
from drusenstudio.study.photos import Photo
from drusenstudio.study.storage.store import Store

_REMEMBERED = 32


@dataclass(frozen=True)
class Trial:
    """One approved photograph: how its first prediction overlapped the mask, and the strokes made."""

    photo: Photo
    grader: str
    time: str
    overlap: Overlap
    strokes: int


class LearningCurve:
    """Keeps what each grader saw before their first stroke, to score it when they approve."""

    def __init__(self, store: Store, graders: Graders) -> None:
        self._store, self._graders = store, graders
        self._uncorrected: dict[tuple[int, str, str], np.ndarray] = {}

    def _key(self, photo: Photo, lesion: str) -> tuple[int, str, str]:
        return photo.id, self._graders.present, lesion

    def note_uncorrected(self, photo: Photo, prediction: Prediction) -> None:
        """Remember, for a while, a prediction for a photograph that has no strokes."""
        with self._store.transaction(write=False):  # which keeps other threads out
            self._uncorrected[self._key(photo, prediction.model.lesion)] = (
                prediction.working > THRESHOLD
            )
            if len(self._uncorrected) > _REMEMBERED:
                del self._uncorrected[next(iter(self._uncorrected))]

    def store_first_prediction(self, photo: Photo, lesion: str) -> None:
        """Store the prediction that is about to be corrected, unless an earlier one is stored."""
        if (mask := self._uncorrected.pop(key := self._key(photo, lesion), None)) is not None:
            self._store.change(
                "INSERT OR IGNORE INTO first_shown VALUES (?, ?, ?, ?)",
                *(*key, Region.of(mask).to_bytes()),
            )

    def score(
        self,
        photo: Photo,
        shown: Prediction,
        approved: np.ndarray,
        unseen: np.ndarray,
        strokes: int,
    ) -> dict[str, Any]:
        """What an approval records of its first prediction. It is empty if that is not known."""
        field = shown.field
        stored = self._store.value(
            "SELECT mask FROM first_shown WHERE photo = ? AND grader = ? AND lesion = ?",
            *self._key(photo, shown.model.lesion),
        )
        if shown.model.hidden or (strokes and not stored):
            return {}
        first = shown.mask()
        if strokes:
            first = Region.from_bytes(stored).mask(field.working_shape)
            first = field.to_photo(first.astype(np.float32)) > THRESHOLD
        overlap = Overlap.of(first & ~unseen, approved)
        return {"first": vars(overlap), "strokes": strokes}

    def trials(self, lesion: str) -> list[Trial]:
        """Each grader's first approval of each photograph, oldest first.

        It is empty while the model is hidden, and holds only one's own while other graders are.
        """
        masking = self._graders.masking
        if masking.model:
            return []
        rows = self._store.rows(
            "SELECT photos.*, grader, min(time) AS time, about FROM approved_masks "
            "JOIN approvals ON approvals.id = approval JOIN photos ON photos.id = photo "
            "WHERE lesion = ? AND json_extract(about, '$.first') IS NOT NULL "
            "AND grader = coalesce(?, grader) GROUP BY photo, grader ORDER BY time",
            lesion,
            self._graders.present if masking.graders else None,
        )
        found = ((row, json.loads(row["about"])) for row in rows)
        return [
            Trial(
                Photo.from_row(row), row["grader"], row["time"], Overlap(**x["first"]), x["strokes"]
            )
            for row, x in found
        ]
