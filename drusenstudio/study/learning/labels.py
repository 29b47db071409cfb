"""What a photograph's gradings give the learner to learn from."""

from dataclasses import dataclass

import numpy as np

from drusenstudio.grading.result import why_ungradable
from drusenstudio.study.grading.approvals import Approvals
from drusenstudio.study.grading.deciding import graders_by_rank
from drusenstudio.study.grading.records import Records
from drusenstudio.study.grading.strokes import Strokes, replay
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store


@dataclass(frozen=True, eq=False)
class Labels:
    """One lesion's uint8 marks. If they are `approved`, whatever is unpainted is background."""

    marks: np.ndarray
    approved: bool


class Labelling:
    def __init__(
        self, store: Store, photos: Photos, strokes: Strokes, approvals: Approvals, records: Records
    ) -> None:
        self._store, self._photos, self._strokes = store, photos, strokes
        self._approvals, self._records = approvals, records

    def for_cluster(self, photo: Photo, lesion: str) -> Labels | None:
        """The labels of the deciding grader, or of the next in rank if they have none of the lesion.

        A photograph that this grader could not grade gives none.
        """
        for grader in graders_by_rank(self._store, photo):
            if labels := self._of(photo, lesion, grader):
                observed = self._records.observations(photo, grader)
                return (
                    None if why_ungradable(self._photos.survey(photo).quality, observed) else labels
                )
        return None

    def _of(self, photo: Photo, lesion: str, grader: str) -> Labels | None:
        query = "SELECT label FROM set_aside WHERE lesion = ?"
        aside = {label for (label,) in self._store.rows(query, lesion)}
        theirs = [one for one in self._approvals.all(photo) if one.grader == grader]
        if any(not one.reopened and lesion in one.lesions for one in theirs):
            # While the standing approval is set aside, the one that it replaced teaches.
            for approval in reversed(theirs):
                if lesion in approval.lesions and approval.id not in aside:
                    return Labels(approval.marks(lesion), approved=True)
        strokes = [one for one in self._strokes.standing(photo, grader) if one["id"] not in aside]
        if not any(one["lesion"] == lesion for one in strokes):
            return None
        return Labels(replay(strokes, lesion, photo.shape), approved=False)
