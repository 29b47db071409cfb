"""What a photograph's grading says at this moment."""

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.observations import Observations
from drusenstudio.grading.questions import Question
from drusenstudio.grading.result import Answer, why_ungradable
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.learning.knowledge import Prediction, obey_marks
from drusenstudio.parallel import Progress
from drusenstudio.study.graders import Graders
from drusenstudio.study.grading.approvals import Approval, Approvals, Summary
from drusenstudio.study.grading.deciding import graders_by_rank
from drusenstudio.study.grading.records import Records
from drusenstudio.study.grading.splits import Splits
from drusenstudio.study.grading.strokes import Strokes, covered_by
from drusenstudio.study.grading.summaries import approved_answer
from drusenstudio.study.learning.learning import Learning
from drusenstudio.study.lesions import Lesions
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store


class GradingState:
    """The part of `Grading` that changes nothing. `Painting` and `Approving` build on it."""

    def __init__(
        self,
        store: Store,
        graders: Graders,
        lesions: Lesions,
        photos: Photos,
        strokes: Strokes,
        approvals: Approvals,
        records: Records,
        learning: Learning,
    ) -> None:
        self._store, self._graders, self._lesions, self._photos = store, graders, lesions, photos
        self._strokes, self._approvals, self._records = strokes, approvals, records
        self._learning, self._splits = learning, Splits(photos, strokes)

    def is_open(self, photo: Photo, lesion: str | None) -> bool:
        """Whether a lesion can be painted. None asks about cannot grade, which any approval closes."""
        approval = self.approval(photo)
        return approval is None or not approval.closes(lesion)

    def marks(self, photo: Photo, lesion: str) -> np.ndarray:
        """Uint8: 0 unpainted, 1 the lesion, 2 background, 3 cannot grade."""
        self._photos.require(photo)
        return self._strokes.marks(photo, self._lesions.named(lesion))

    def locked(self, photo: Photo, lesion: str = DRUSEN) -> np.ndarray | None:
        """The bool mask of what is locked, or None if nothing is. `marks` says what it holds."""
        return covered_by("locked", self._strokes.standing(photo), lesion, photo.shape)

    def here_only(self, photo: Photo, lesion: str = DRUSEN) -> np.ndarray | None:
        """The bool mask of the marks that teach no other photograph, or None if there are none."""
        return covered_by("here_only", self._strokes.standing(photo), lesion, photo.shape)

    def observations(self, photo: Photo) -> Observations:
        """The answers in force: those frozen by approval, or else those entered."""
        return self._records.observations(photo)

    def missing_answers(self, photo: Photo) -> list[Question]:
        """The required questions that the grader has yet to answer."""
        observed = self.observations(photo)
        gradable = not why_ungradable(self._photos.survey(photo).quality, observed)
        return self._records.form.missing(observed, gradable)

    def geometry(self, photo: Photo) -> Geometry:
        """The landmarks, eye and scale in force: entered, found, or frozen by approval."""
        return self._records.geometry(photo)

    def approval(self, photo: Photo, grader: str | None = None) -> Approval | None:
        """A grader's approval that has not been reopened, if there is one."""
        self._photos.require(photo)
        with self._graders.seeing_as(grader):
            return self._approvals.standing(photo)

    def approvals(self, photo: Photo) -> list[Approval]:
        """Every approval that the present grader may see, oldest first."""
        self._photos.require(photo)
        masked, me = self._graders.masking.graders, self._graders.present
        return [one for one in self._approvals.all(photo) if one.grader == me or not masked]

    def summaries(self, progress: Progress | None = None) -> list[Summary]:
        """The main figures of every standing approval that the present grader may see.

        The first call on an upgraded study measures its approvals, and tells `progress`.
        """
        masked, me = self._graders.masking.graders, self._graders.present
        found = self._records.summaries.standing(progress)
        return [one for one in found if one.grader == me or not masked]

    def queries(self) -> dict[int, dict[str, str]]:
        """The comment that goes with each query now flagged, by photograph id and then by grader."""
        masked, me = self._graders.masking.graders, self._graders.present
        found: dict[int, dict[str, str]] = {}
        for photo, grader, comment in self._records.queries():
            if grader == me or not masked:
                found.setdefault(photo, {})[grader] = comment
        return found

    def deciding_grader(self, photo: Photo) -> str | None:
        """Whose grading stands for the photograph. If others are masked, the present grader's."""
        if self._graders.masking.graders:
            return self._graders.present
        return next(iter(graders_by_rank(self._store, photo)), None)

    def answer(
        self, photo: Photo, shown: Prediction | None, grader: str | None, lesion: str
    ) -> Answer:
        """A grader's approved mask, or else their marks over `shown` or the present prediction."""
        lesion, model_hidden = self._lesions.named(lesion), self._graders.masking.model
        if shown and shown.model.lesion != lesion:
            raise InputError(f"a prediction of {shown.model.lesion} cannot answer for {lesion}")
        with self._graders.seeing_as(grader):
            approval = self.approval(photo)
            if approval and lesion in approval.lesions:
                return approved_answer(self._photos, photo, approval, lesion)
            if shown is None or model_hidden:
                shown = self._learning.prediction_for(photo, lesion, model_hidden)
            marks = self._strokes.marks(photo, lesion)
            mask = obey_marks(shown.mask(), marks)
            if approval:
                ungradable = approval.ungradable()
                mask &= ~ungradable
            else:
                ungradable = marks == Mark.CANNOT_GRADE.value
            return Answer(
                mask,
                ungradable,
                self._photos.field(photo),
                self._records.geometry(photo),
                str(shown.model),
                self._photos.survey(photo).quality,
                self._records.observations(photo),
                lesion=lesion,
                split=self._splits.of(photo),
            )
