"""Each approval's main figures, stored so that a whole study can be listed without its masks."""

import sqlite3
from collections.abc import Mapping

from drusenstudio.grading.result import Answer, Result
from drusenstudio.grading.staging import Range
from drusenstudio.labels import DRUSEN
from drusenstudio.parallel import Progress, counted
from drusenstudio.study.grading.approvals import Approval, Approvals, Extent, Summary
from drusenstudio.study.grading.splits import frozen_split
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store

# An approval freezes everything but the eye. One that knew no eye has no grid until it is given.
_OUT_OF_DATE = (
    "gradable IS NULL OR (summary_eye != photos.eye AND json_extract(geometry, '$.eye') = '')"
)
_STANDING = (
    "SELECT approvals.id, photo, grader, time, assisted, stage_low, stage_high, gradable, query, "
    f"lesion, area_mm2, field_fraction, {_OUT_OF_DATE} AS out_of_date "
    "FROM approvals JOIN photos ON photos.id = photo JOIN approved_masks ON approval = approvals.id "
    "WHERE reopened IS NULL"
)


def approved_answer(photos: Photos, photo: Photo, approval: Approval, lesion: str) -> Answer:
    """What an approval says of one lesion that it graded."""
    frozen = approval.lesions[lesion]
    return Answer(
        approval.mask(lesion),
        approval.ungradable(),
        photos.field(photo),
        approval.geometry_with_eye(photos.details(photo).eye),
        frozen.model,
        photos.survey(photo).quality,
        approval.observed,
        approved=True,
        lesion=lesion,
        split=frozen_split(frozen.about, photo.shape),
    )


class Summaries:
    """Measures approvals, and reads back the stored figures of every grader's."""

    def __init__(self, store: Store, photos: Photos, approvals: Approvals) -> None:
        self._store, self._photos, self._approvals = store, photos, approvals
        self._unstored: dict[tuple[int, str], Summary] = {}  # by approval and eye, when read-only

    def standing(
        self, progress: Progress | None = None, photo: Photo | None = None
    ) -> list[Summary]:
        """The summaries of the standing approvals, of all photographs or of one.

        Approvals that have none yet are measured first.
        """
        chosen = f" AND photo = {photo.id:d}" if photo else ""
        found: dict[int, Summary] = {}
        due = set()
        for row in self._store.rows(_STANDING + chosen):
            summary = found.setdefault(row["id"], _without_extents(row))
            summary.extents[row["lesion"]] = Extent(row["area_mm2"], row["field_fraction"])
            if row["out_of_date"]:
                due.add(row["id"])
        for key in counted(sorted(due), progress):
            if measured := self._bring_up_to_date(found.pop(key)):
                found[key] = measured
        return [found[key] for key in sorted(found)]

    def _bring_up_to_date(self, stale: Summary) -> Summary | None:
        """Measure an approval. None if another thread has just reopened or removed it."""
        standing = "SELECT 1 FROM approvals WHERE id = ? AND reopened IS NULL"
        with self._store.transaction(write=not self._store.read_only):
            if not self._store.value(standing, stale.approval):
                return None
            photo = self._photos.by_id(stale.photo)
            approval = self._approvals.standing(photo, stale.grader)
            assert approval
            if not self._store.read_only:
                return self.keep(photo, approval)
            if (key := (approval.id, self._photos.details(photo).eye)) not in self._unstored:
                self._unstored[key] = self._measure(photo, approval, {})
            return self._unstored[key]

    def keep(
        self, photo: Photo, approval: Approval, results: Mapping[str, Result] | None = None
    ) -> Summary:
        """Measure and store an approval's summary. Lesions in `results` are not measured again."""
        summary = self._measure(photo, approval, results or {})
        self._approvals.keep_summary(summary, self._photos.details(photo).eye)
        return summary

    def _measure(self, photo: Photo, approval: Approval, known: Mapping[str, Result]) -> Summary:
        results = {
            lesion: known.get(lesion)
            or Result.of(approved_answer(self._photos, photo, approval, lesion))
            for lesion in approval.lesions
        }
        return Summary(
            approval.id,
            photo.id,
            approval.grader,
            approval.time,
            approval.assisted,
            results[DRUSEN].stage if DRUSEN in results else None,
            all(result.gradable for result in results.values()),
            approval.observed.query,
            {
                lesion: Extent(one.grid.total.area_mm2 if one.grid else None, one.field_fraction)
                for lesion, one in results.items()
            },
        )


def _without_extents(row: sqlite3.Row) -> Summary:
    return Summary(
        row["id"],
        row["photo"],
        row["grader"],
        row["time"],
        None if row["assisted"] is None else bool(row["assisted"]),
        None if row["stage_low"] is None else Range(row["stage_low"], row["stage_high"]),
        bool(row["gradable"]),
        bool(row["query"]),
        {},
    )
