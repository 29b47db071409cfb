"""What a study has learnt: its clusters, their models, and the predictions made with them."""

import numpy as np

from drusenstudio.labels import DRUSEN
from drusenstudio.learning.knowledge import Knowledge, Model, Prediction
from drusenstudio.parallel import Progress
from drusenstudio.study.changes import Topic
from drusenstudio.study.graders import Graders
from drusenstudio.study.learning.clusters import Cluster, Clusters
from drusenstudio.study.learning.teaching import Report, Teacher
from drusenstudio.study.learning.versions import Version, Versions
from drusenstudio.study.lesions import Lesions
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store


class Learning:
    """Reached as `study.learning`."""

    def __init__(
        self,
        store: Store,
        graders: Graders,
        lesions: Lesions,
        photos: Photos,
        clusters: Clusters,
        versions: Versions,
        teacher: Teacher,
    ) -> None:
        self._store, self._graders, self._lesions, self._photos = store, graders, lesions, photos
        self._clusters, self._versions, self._teacher = clusters, versions, teacher

    # Predicting

    def knowledge(self, lesion: str = DRUSEN) -> Knowledge:
        """A snapshot of the clusters, which can answer for photographs outside the study."""
        with self._store.transaction(write=False):
            lesion, profiles = self._lesions.named(lesion), self._clusters.profiles()
            models = self._versions.in_use(lesion)
            taught = {cluster: model for cluster, model in models.items() if cluster in profiles}
            return Knowledge(profiles, taught, self._clusters.apart(), lesion)

    def model_of(self, photo: Photo, lesion: str = DRUSEN) -> Model:
        """The model that answers for a photograph: its cluster's, a borrowed one, or the starter."""
        with self._store.transaction(write=False):
            return self.knowledge(lesion).model_of(self.cluster_of(photo))

    def prediction(
        self, photo: Photo, lesion: str = DRUSEN, model: Model | None = None
    ) -> Prediction:
        """The prediction with no marks laid over it, or else that of a given `model`.

        It is empty for a blinded grader.
        """
        if model and not self._graders.blinded:
            return Prediction.make(self._photos.retina(photo), model)
        return self.prediction_for(photo, self._lesions.named(lesion), self._graders.blinded)

    def prediction_for(self, photo: Photo, lesion: str, blinded: bool) -> Prediction:
        """The prediction behind the present grader's marks, for a viewer who may be `blinded`."""
        if blinded:
            return Prediction.empty(self._photos.field(photo), Model(lesion, hidden=True))
        return Prediction.make(self._photos.retina(photo), self.model_of(photo, lesion))

    def spread(self, photo: Photo, lesion: str) -> np.ndarray:
        if self._graders.blinded:
            return np.zeros(photo.shape, np.float32)
        return self.model_of(photo, lesion).spread(self._photos.retina(photo))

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
        with self._teacher.turn:
            self._clusters.start_afresh()
            return self._teacher.retrain(report, progress)

    @property
    def can_undo_learn_afresh(self) -> bool:
        return self._clusters.last_fresh_start() is not None

    def undo_learn_afresh(self) -> None:
        with self._teacher.turn:
            self._clusters.undo_fresh_start()

    # Versions

    def versions(self, cluster: int, lesion: str) -> list[Version]:
        return self._versions.of(self._topic(cluster, lesion))

    def restore(self, version: int) -> None:
        with self._teacher.turn:
            self._versions.restore(version)

    def labels_aside(self, cluster: int, lesion: str = DRUSEN) -> int:
        """How many strokes, approvals and guests teach nothing since a version was restored."""
        return len(self._versions.labels_aside(self._topic(cluster, lesion)))

    def let_labels_back_in(self, cluster: int, lesion: str) -> None:
        with self._teacher.turn:
            self._versions.let_back_in(self._topic(cluster, lesion))

    def _topic(self, cluster: int, lesion: str) -> Topic:
        return Topic(cluster, self._lesions.named(lesion))
