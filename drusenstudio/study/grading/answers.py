"""What a photograph's grading says at this moment, and freezing that as an approval."""

import numpy as np

from drusenstudio.errors import StudyError
from drusenstudio.grading.agreement import Keep, settled
from drusenstudio.grading.result import Answer
from drusenstudio.labels import Mark
from drusenstudio.learning.knowledge import Model, Prediction, obey_marks
from drusenstudio.study.grading.gradings import IMPORTED, SETTLED, Approval, Gradings
from drusenstudio.study.grading.records import Records
from drusenstudio.study.grading.regions import Region
from drusenstudio.study.learning.clusters import Clusters
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store


class Answers:
    def __init__(
        self, store: Store, photos: Photos, gradings: Gradings, records: Records, clusters: Clusters
    ) -> None:
        self._store, self._photos, self._gradings = store, photos, gradings
        self._records, self._clusters = records, clusters

    def model_of(self, photo: Photo) -> Model:
        with self._store.transaction(write=False):
            self._photos.require(photo)
            return self._clusters.knowledge().model_of(self._clusters.of(photo.id))

    def prediction(self, photo: Photo, model: Model | None = None) -> Prediction:
        if self._store.blinded:
            return Prediction.hidden(self._photos.field(photo))
        return Prediction.make(self._photos.features(photo), model or self.model_of(photo))

    def spread(self, photo: Photo) -> np.ndarray:
        if self._store.blinded:
            return np.zeros(photo.shape, np.float32)
        features = self._photos.features(photo)
        spread = self.model_of(photo).ensemble.spread(features.planes)
        return features.field.to_photo(spread * features.inside)

    def approval(self, photo: Photo, grader: str | None = None) -> Approval | None:
        self._photos.require(photo)
        with self._store.seeing_as(grader):
            return self._gradings.approval(photo)

    def answer(self, photo: Photo, shown: Prediction | None, grader: str | None) -> Answer:
        with self._store.seeing_as(grader):
            approval = self.approval(photo)
            marks = approval.marks() if approval else self._gradings.marks(photo)
            geometry, observed = self._records.geometry(photo), self._records.observations(photo)
        if approval:
            mask, model = marks == Mark.DRUSEN.value, approval.model
        else:
            if shown is None or self._store.blinded:
                shown = self.prediction(photo)
            mask, model = obey_marks(shown.mask(), marks), str(shown.model)
        return Answer(
            mask,
            marks == Mark.CANNOT_GRADE.value,
            self._photos.field(photo),
            geometry,
            model,
            self._photos.survey(photo).quality,
            observed,
            approved=approval is not None,
        )

    def approve(self, photo: Photo, shown: Prediction | None) -> None:
        if self.approval(photo) is None:
            answer = self.answer(photo, shown, None)
            assisted = self._gradings.assisted(photo)
            self._freeze(photo, answer.mask, answer.ungradable, answer.model, assisted)

    def import_mask(self, photo: Photo, mask: np.ndarray, ungradable: np.ndarray | None) -> None:
        marks = Region.within(photo, mask).mask(photo.shape).view(np.uint8)
        if ungradable is not None:
            Region.within(photo, ungradable).fill(marks, Mark.CANNOT_GRADE)
        earlier = self.approval(photo)
        if earlier is None or not np.array_equal(earlier.marks(), marks):
            drusen, ungradable = marks == Mark.DRUSEN.value, marks == Mark.CANNOT_GRADE.value
            self._freeze(photo, drusen, ungradable, IMPORTED, assisted=None)

    def settle(self, photo: Photo, graders: tuple[str, str], keep: Keep) -> None:
        if self._store.grader in graders:
            raise StudyError(
                "To settle, work as a third grader, so that both gradings stay as they are."
            )
        with self._store.transaction():
            helped = set()
            for grader in graders:
                if (approval := self.approval(photo, grader)) is None:
                    raise StudyError(f"{photo.name}: {grader} has not approved it")
                helped.add(approval.assisted)
            first, second = (self.answer(photo, None, grader) for grader in graders)
            drusen, ungradable, observed = settled(first, second, keep)
            assisted = True if True in helped else None if None in helped else False
            self._freeze(photo, drusen, ungradable, SETTLED, assisted)
            self._records.observe(photo, **vars(observed))

    def _freeze(
        self,
        photo: Photo,
        drusen: np.ndarray,
        ungradable: np.ndarray,
        model: str,
        assisted: bool | None,
    ) -> None:
        with self._store.transaction():
            self._gradings.reopen(photo)
            geometry = self._records.geometry(photo)
            self._gradings.approve(photo, drusen, ungradable, model, geometry, assisted)

    def reopen(self, photo: Photo, keep_mask: bool | None) -> None:
        with self._store.transaction():
            if approval := self.approval(photo):
                self._gradings.reopen(photo)
                if keep_mask or (keep_mask is None and not approval.painted_here):
                    self._gradings.paint_answer(photo, approval.marks())
