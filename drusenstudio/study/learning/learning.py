"""What a study has learnt: its clusters, their models, and the predictions made with them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from drusenstudio.errors import InputError, StudyError
from drusenstudio.labels import DRUSEN
from drusenstudio.learning.knowledge import Knowledge, Model, Prediction
from drusenstudio.learning.samples import representative_pixels
from drusenstudio.parallel import Progress
from drusenstudio.study.changes import Topic
from drusenstudio.study.graders import Graders
from drusenstudio.study.learning.clusters import Cluster, Clusters
from drusenstudio.study.learning.labels import Labelling
from drusenstudio.study.learning.learning_curve import LearningCurve, Trial
from drusenstudio.study.learning.shifts import Shift, Shifts
from drusenstudio.study.learning.teaching import Report, Retraining, Trainer
from drusenstudio.study.learning.trims import Trims
from drusenstudio.study.learning.versions import Version, Versions
from drusenstudio.study.lesions import Lesions
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store


class Learning:
    """Predicts with a study's models, and manages its clusters and versions. It is `study.learning`."""

    def __init__(
        self,
        store: Store,
        graders: Graders,
        lesions: Lesions,
        photos: Photos,
        clusters: Clusters,
        versions: Versions,
        trainer: Trainer,
        labelling: Labelling,
        trims: Trims,
    ) -> None:
        self._store, self._graders, self._lesions, self._photos = store, graders, lesions, photos
        self._clusters, self._versions, self._trainer = clusters, versions, trainer
        self._labelling, self._shifts = labelling, Shifts(store, photos)
        self.trims, self.curve = trims, LearningCurve(store, graders)

    # Predicting

    def knowledge(self, lesion: str = DRUSEN) -> Knowledge:
        """A snapshot of the clusters, which can answer for photographs outside the study."""
        with self._store.transaction(write=False):
            lesion, profiles = self._lesions.named(lesion), self._clusters.profiles()
            taught = {
                cluster: self._versions.model(version)
                for cluster, version in self._versions.in_use(lesion).items()
                if cluster in profiles
            }
            apart, trim = self._clusters.apart(), self.trims.of_study(lesion)
            return Knowledge(profiles, taught, apart, lesion, trim)

    def model_of(self, photo: Photo, lesion: str = DRUSEN) -> Model:
        """The model that answers for a photograph: its cluster's, a borrowed one, or the starter."""
        with self._store.transaction(write=False):
            return self.knowledge(lesion).model_of(self.cluster_of(photo))

    def prediction(
        self, photo: Photo, lesion: str = DRUSEN, model: Model | None = None
    ) -> Prediction:
        """The present grader's prediction, before their marks are laid over it.

        Given a `model`, it applies that one as it is. It is empty while the model is hidden.
        """
        if model and not self._graders.masking.model:
            return self._apply(photo, model)
        return self.prediction_for(photo, self._lesions.named(lesion), self._graders.masking.model)

    def prediction_for(self, photo: Photo, lesion: str, model_hidden: bool) -> Prediction:
        """Like `prediction`, but the caller says whether the model is hidden."""
        if model_hidden:
            return Prediction.empty(self._photos.field(photo), Model(lesion, hidden=True))
        model = self.model_of(photo, lesion)
        if trim := self.trims.of_photo(photo, lesion):
            model = replace(model, trim=trim)
        marks = self._labelling.teaching_marks(photo, lesion, self._graders.present)
        if marks is not None and not self.frozen:
            retina = self._photos.retina(photo)
            model = model.refined_by(retina, retina.field.labels_to_working(marks))
        prediction = self._apply(photo, model)
        if marks is None:
            self.curve.note_uncorrected(photo, prediction)
        return prediction

    def _apply(self, photo: Photo, model: Model) -> Prediction:
        scale = self._photos.geometry(photo).um_per_px if model.trim.smallest_um else None
        return Prediction.make(self._photos.retina(photo), model, scale)

    def prepare(self, photo: Photo) -> None:
        """Compute now what a first stroke on a photograph would otherwise wait for."""
        self._photos.retina(photo).get(representative_pixels)

    def spread(self, photo: Photo, lesion: str) -> np.ndarray:
        """How much the ensemble's members disagree on each pixel, as a standard deviation."""
        if self._graders.masking.model:
            return np.zeros(photo.shape, np.float32)
        return self.model_of(photo, lesion).spread(self._photos.retina(photo))

    # The grader's say in what is learnt

    @property
    def frozen(self) -> bool:
        """Whether retraining and refining are switched off. Labels are still kept, and wait."""
        return self._trainer.frozen

    @frozen.setter
    def frozen(self, value: bool) -> None:
        self._trainer.freeze(bool(value))

    @property
    def teachers(self) -> list[str] | None:
        """The graders whose gradings teach the clusters. None, the default, is all of them."""
        return self._store.setting("teachers")

    @teachers.setter
    def teachers(self, names: Iterable[str] | None) -> None:
        chosen = None if names is None else sorted({self._graders.named(one) for one in names})
        if unknown := set(chosen or ()) - set(self._graders):
            raise InputError(f"{self._store.folder}: no grader is named {min(unknown)}")
        if chosen != self.teachers:
            self._trainer.choose_teachers(chosen)

    def trials(self, lesion: str = DRUSEN) -> list[Trial]:
        """How each approved photograph's first prediction fared, oldest first."""
        return self.curve.trials(self._lesions.named(lesion))

    def shift(self, retraining: Retraining, progress: Progress | None = None) -> Shift | None:
        """How a retrain moved other photographs' areas, if it moved them by much.

        The first call reads a few photographs, so make it in the background.
        """
        if self._graders.masking.model:
            return None
        after = self.knowledge(retraining.lesion)
        models = {key: one for key, one in after.models.items() if key != retraining.cluster}
        if retraining.replaced:
            models[retraining.cluster] = self._versions.model(retraining.replaced)
        return self._shifts.between(replace(after, models=models), after, progress)

    def undo(self, retraining: Retraining) -> None:
        """Go back to before a retrain. The labels behind it stay, but teach nothing until let in."""
        with self._trainer.turn:
            if retraining.replaced:
                self._versions.restore(retraining.replaced)
            else:
                self._versions.restore_untaught(Topic(retraining.cluster, retraining.lesion))

    # Clusters

    def cluster_of(self, photo: Photo) -> int:
        self._photos.require(photo)
        return self._clusters.of(photo.id)

    def clusters(self, lesion: str = DRUSEN) -> list[Cluster]:
        """Every cluster, with the model that answers for a lesion there."""
        with self._store.transaction(write=False):
            knowledge, members = self.knowledge(lesion), self._clusters.membership()
        return [
            Cluster(
                cluster,
                [photo for photo, home in members.items() if home == cluster],
                knowledge.model_of(cluster),
                cluster in knowledge.apart,
            )
            for cluster in knowledge.profiles
        ]

    def most_useful_photo(self, besides: Photo | None = None, lesion: str = DRUSEN) -> Photo | None:
        """The photograph with no labels of a lesion that would teach the most."""
        found = self._clusters.most_useful(
            besides.id if besides else None, self._lesions.named(lesion)
        )
        return None if found is None else self._photos.by_id(found)

    def regroup(self) -> None:
        """Partition afresh the clusters that have never had a label."""
        self._clusters.regroup_untaught()

    def learn_afresh(
        self, report: Report | None = None, progress: Progress | None = None
    ) -> list[int]:
        """Partition every photograph anew, and train the new clusters."""
        with self._trainer.turn:
            self._require_unfrozen()
            self._clusters.start_afresh()
            return self._trainer.retrain(report, progress)

    @property
    def can_undo_learn_afresh(self) -> bool:
        return self._clusters.last_fresh_start() is not None

    def undo_learn_afresh(self) -> None:
        """Bring back the clusters and models that the last `learn_afresh` replaced."""
        with self._trainer.turn:
            self._require_unfrozen()
            self._clusters.undo_fresh_start()

    def _require_unfrozen(self) -> None:
        if self.frozen:
            raise StudyError(f"{self._store.folder}: its model is frozen. Unfreeze it first.")

    # Versions

    def versions(self, cluster: int, lesion: str) -> list[Version]:
        """The kept versions of a cluster's ensemble, newest first."""
        return self._versions.of(self._topic(cluster, lesion))

    def restore(self, version: int) -> None:
        """Go back to a version, and set aside the labels that came after it."""
        with self._trainer.turn:
            self._versions.restore(version)

    def labels_aside(self, cluster: int, lesion: str = DRUSEN) -> int:
        """How many strokes, approvals and guests teach nothing since a version was restored."""
        return len(self._versions.labels_aside(self._topic(cluster, lesion)))

    def let_labels_back_in(self, cluster: int, lesion: str) -> None:
        """Let the labels that a restore set aside teach again."""
        with self._trainer.turn:
            self._versions.let_back_in(self._topic(cluster, lesion))

    def _topic(self, cluster: int, lesion: str) -> Topic:
        return Topic(cluster, self._lesions.named(lesion))
