"""Each approval's main figures, stored so that a whole study can be listed without its masks."""

from typing import Any, NamedTuple

from drusenstudio.grading.result import Answer, Result
from drusenstudio.grading.staging import Range
from drusenstudio.labels import DRUSEN
from drusenstudio.parallel import Progress, counted
from drusenstudio.study.grading.approvals import Approval, Approvals
from drusenstudio.study.grading.splits import frozen_split
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store

# An approval freezes everything but the eye. One that knew no eye has no grid until it is given.
_OUT_OF_DATE = (
    "gradable IS NULL OR (summary_eye != photos.eye AND json_extract(geometry, '$.eye') = '')"
)
_STANDING = (
    "SELECT approvals.id, photo, grader, time, assisted, stage_low, stage_high, area_mm2, "
    f"gradable, query, {_OUT_OF_DATE} AS out_of_date "
    "FROM approvals JOIN photos ON photos.id = photo WHERE reopened IS NULL"
)


class Summary(NamedTuple):
    """One standing approval at a glance. `approval` and `photo` are ids.

    `stage` and `area_mm2` are those of the drusen in the whole grid, and None if withheld.
    """

    approval: int
    photo: int
    grader: str
    time: str
    assisted: bool | None
    stage: Range | None
    area_mm2: float | None
    gradable: bool
    query: bool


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
        self._unstored: dict[tuple[int, str], dict[str, object]] = {}  # in a read-only study

    def standing(self, progress: Progress | None = None) -> list[Summary]:
        """The summaries of all standing approvals. Those that have none yet are measured first."""
        rows = {row["id"]: dict(row) for row in self._store.rows(_STANDING)}
        for row in counted([row for row in rows.values() if row["out_of_date"]], progress):
            if figures := self._measure_stored(row["photo"], row["grader"], row["id"]):
                row.update(figures)
            else:
                del rows[row["id"]]
        return [_summary(row) for row in rows.values()]

    def _measure_stored(self, photo_id: int, grader: str, key: int) -> dict[str, object] | None:
        """The figures of an approval. None if another thread has just reopened or removed it."""
        with self._store.transaction(write=not self._store.read_only):
            if not self._store.value(
                "SELECT 1 FROM approvals WHERE id = ? AND reopened IS NULL", key
            ):
                return None
            photo = self._photos.by_id(photo_id)
            approval = self._approvals.standing(photo, grader)
            assert approval
            if not self._store.read_only:
                return self.keep(photo, approval)
            if (known := (key, self._photos.details(photo).eye)) not in self._unstored:
                self._unstored[known] = self._figures(photo, approval, None)
            return self._unstored[known]

    def keep(
        self, photo: Photo, approval: Approval, drusen: Result | None = None
    ) -> dict[str, object]:
        """Store an approval's figures, and return them. `drusen` saves measuring it again."""
        figures = self._figures(photo, approval, drusen)
        self._approvals.keep_summary(approval.id, figures)
        return figures

    def _figures(
        self, photo: Photo, approval: Approval, drusen: Result | None
    ) -> dict[str, object]:
        lesion = DRUSEN if DRUSEN in approval.lesions else next(iter(approval.lesions))
        result = drusen or Result.of(approved_answer(self._photos, photo, approval, lesion))
        stage, grid = result.stage, result.grid if lesion == DRUSEN else None
        return {
            "stage_low": stage.low if stage else None,
            "stage_high": stage.high if stage else None,
            "area_mm2": grid.total.area_mm2 if grid else None,
            "gradable": result.gradable,
            "query": approval.observed.query,
            "summary_eye": self._photos.details(photo).eye,
        }


def _summary(row: dict[str, Any]) -> Summary:
    return Summary(
        row["id"],
        row["photo"],
        row["grader"],
        row["time"],
        None if row["assisted"] is None else bool(row["assisted"]),
        None if row["stage_low"] is None else Range(row["stage_low"], row["stage_high"]),
        row["area_mm2"],
        bool(row["gradable"]),
        bool(row["query"]),
    )
