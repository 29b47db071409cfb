"""What a photograph's gradings give the learner to learn from."""

from dataclasses import dataclass

import numpy as np

from drusenstudio.grading.result import why_ungradable
from drusenstudio.labels import Mark
from drusenstudio.study.grading.approvals import Approvals
from drusenstudio.study.grading.deciding import graders_by_rank
from drusenstudio.study.grading.records import Records
from drusenstudio.study.grading.regions import Region
from drusenstudio.study.grading.strokes import Strokes, covered_by, replay
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store


@dataclass(frozen=True, eq=False)
class Labels:
    """One lesion's uint8 marks. If they are `approved`, whatever is unpainted is background."""

    marks: np.ndarray
    approved: bool


class Labelling:
    """Chooses, for each photograph and lesion, the labels that teach."""

    def __init__(
        self, store: Store, photos: Photos, strokes: Strokes, approvals: Approvals, records: Records
    ) -> None:
        self._store, self._photos, self._strokes = store, photos, strokes
        self._approvals, self._records = approvals, records

    def for_cluster(self, photo: Photo, lesion: str) -> Labels | None:
        """The labels of the deciding grader, or of the next in rank if they have none of the lesion.

        A photograph that this grader could not grade gives none.
        """
        teachers = self._store.setting("teachers")
        for grader in graders_by_rank(self._store, photo, teachers, lesion):
            if labels := self._of(photo, lesion, grader):
                observed = self._records.observations(photo, grader)
                return (
                    None if why_ungradable(self._photos.survey(photo).quality, observed) else labels
                )
        return None

    def teaching_marks(self, photo: Photo, lesion: str, grader: str) -> np.ndarray | None:
        """A grader's marks as the learner takes them, or None if none of them can teach.

        Locks and strokes that were set aside are left out, and strokes for this photograph only
        become cannot grade.
        """
        aside = self._aside(lesion)
        # A lock holds a prediction, which is no label.
        standing = self._strokes.standing(photo, grader)
        strokes = [one for one in standing if one["id"] not in aside and not one["locked"]]
        if not any(one["lesion"] == lesion for one in strokes):
            return None
        marks = replay(strokes, lesion, photo.shape)
        if (here_only := covered_by("here_only", strokes, lesion, photo.shape)) is not None:
            marks[here_only] = Mark.CANNOT_GRADE
        return marks if ((marks == Mark.LESION) | (marks == Mark.BACKGROUND)).any() else None

    def _of(self, photo: Photo, lesion: str, grader: str) -> Labels | None:
        """A grader's labels, with cannot grade over whatever was meant for this photograph only."""
        theirs = [one for one in self._approvals.all(photo) if one.grader == grader]
        if any(not one.reopened and lesion in one.lesions for one in theirs):
            # While the standing approval is set aside, the one that it replaced teaches.
            labels_aside = self._aside(lesion)
            aside = {one.uid for one in theirs if one.id in labels_aside}
            for approval in reversed(theirs):
                if lesion in approval.lesions and aside.isdisjoint((approval.uid, approval.amends)):
                    marks = approval.marks(lesion)
                    if stored := approval.lesions[lesion].here_only:
                        Region.from_bytes(stored).fill(marks, Mark.CANNOT_GRADE)
                    return Labels(marks, approved=True)
        painted = self.teaching_marks(photo, lesion, grader)
        return None if painted is None else Labels(painted, approved=False)

    def _aside(self, lesion: str) -> set[int]:
        rows = self._store.rows("SELECT label FROM set_aside WHERE lesion = ?", lesion)
        return {label for (label,) in rows}
