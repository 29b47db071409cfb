"""Selective learning: retrains the ensembles whose labels changed, and no others."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from drusenstudio.errors import DamagedCopyError
from drusenstudio.labels import DRUSEN
from drusenstudio.learning import format_1
from drusenstudio.learning.features import FEATURE_SET
from drusenstudio.learning.lessons import Lesson, learn, with_older_lesson
from drusenstudio.learning.samples import bytes_to_replay
from drusenstudio.parallel import Progress
from drusenstudio.study.changes import Changes, Topic
from drusenstudio.study.events import Events
from drusenstudio.study.learning.clusters import Clusters
from drusenstudio.study.learning.guests import Guests
from drusenstudio.study.learning.samples import Samples
from drusenstudio.study.learning.versions import Reason, Versions
from drusenstudio.study.storage.store import Store


@dataclass(frozen=True)
class Retraining:
    """One ensemble's retrain. `replaced` is the version that it had, or None if it was untaught."""

    cluster: int
    lesion: str
    seconds: float
    replaced: int | None

    def __str__(self) -> str:
        return f"Retrained cluster {self.cluster} for {self.lesion} in {self.seconds:.2f} s"


Report = Callable[[Retraining], None]


class Trainer:
    """Retrains the ensembles that are due.

    It holds the store only for short reads and writes, so strokes land while it trains.
    Whatever changes an ensemble must hold the lock `turn`.
    """

    def __init__(
        self,
        store: Store,
        events: Events,
        changes: Changes,
        samples: Samples,
        guests: Guests,
        clusters: Clusters,
        versions: Versions,
    ) -> None:
        self._store, self._events, self._changes = store, events, changes
        self._samples, self._guests = samples, guests
        self._clusters, self._versions = clusters, versions
        self.turn = threading.RLock()

    def follow_feature_set(self) -> None:
        """Make every ensemble due, if the study last learnt with other features than the present."""
        store = self._store
        if store.read_only or (before := store.setting("feature set")) == FEATURE_SET:
            return
        with store.transaction():
            store.set_setting("feature set", FEATURE_SET)
            if before is not None:
                self._versions.keep(None, Reason.UPGRADE)
                self._changes.all_labels_changed(self._events.record("upgrade"))

    @property
    def frozen(self) -> bool:
        return bool(self._store.setting("frozen"))

    def freeze(self, frozen: bool) -> None:
        """Switch retraining off, or on again."""
        with self.turn, self._store.transaction():
            self._events.record("freeze the model" if frozen else "unfreeze the model")
            self._store.set_setting("frozen", frozen)

    def choose_teachers(self, graders: list[str] | None) -> None:
        """Let only some graders' labels teach, or everyone's with None."""
        with self._store.transaction():
            event = self._events.record("choose whose gradings teach", graders=graders or "all")
            self._store.set_setting("teachers", graders)
            self._changes.all_labels_changed(event)

    def retrain(self, report: Report | None, progress: Progress | None) -> list[int]:
        """Retrain what is due, and return the ids of the clusters."""
        with self.turn:
            started = time.perf_counter()
            with self._store.transaction(write=False):
                as_of, due = self._events.clock(), self._changes.due()
            if self.frozen or (self._store.read_only and not due):
                return []
            self._store.require_writer()
            unreadable = self._samples.resample(progress)
            for topic in due:
                replaced = self._versions.in_use(topic.lesion).get(topic.cluster)
                self._train(topic, as_of)
                if report:
                    report(Retraining(*topic, time.perf_counter() - started, replaced))
                started = time.perf_counter()
        if unreadable:
            raise DamagedCopyError("\n".join(unreadable))
        return list(dict.fromkeys(topic.cluster for topic in due))

    def _train(self, topic: Topic, as_of: int) -> None:
        lesson = self._lesson(topic)
        with self._store.transaction():
            version = self._versions.add(topic, as_of, lesson) if lesson else None
            self._versions.use(topic, version, as_of)
            if lesson is None:
                self._clusters.dissolve_if_untaught(topic.cluster)

    def _lesson(self, topic: Topic) -> Lesson | None:
        """What a topic's samples teach, or None if it has none."""
        lesson = None
        if sources := self._samples.of(topic) + self._guests.of(topic, FEATURE_SET):
            blobs = self._store.blob_starts("samples", sources, bytes_to_replay(len(sources)))
            lesson = learn(blobs, has_starter=topic.lesion == DRUSEN)
        if older := self._guests.of(topic, format_1.FEATURE_SET):
            blobs = self._store.blob_starts("samples", older, format_1.bytes_to_replay(len(older)))
            lesson = with_older_lesson(lesson, blobs, self._guests.shared_ensemble(older))
        return lesson
