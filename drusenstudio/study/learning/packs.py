"""Makes a study's knowledge pack, and merges another site's as a version that can be undone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from drusenstudio.archives import read_archive
from drusenstudio.errors import DamagedCopyError, StudyError
from drusenstudio.files import write_whole
from drusenstudio.fundus.reading import File
from drusenstudio.learning.packs import PackedSource, pack_from_bytes, pack_to_bytes
from drusenstudio.parallel import Progress
from drusenstudio.study.changes import Topic
from drusenstudio.study.events import Events
from drusenstudio.study.learning.clusters import Clusters
from drusenstudio.study.learning.guests import Guests
from drusenstudio.study.learning.samples import Samples
from drusenstudio.study.learning.teaching import Report, Trainer
from drusenstudio.study.learning.versions import Reason, Versions
from drusenstudio.study.lesions import Lesions
from drusenstudio.study.storage.store import Store


class Packs:
    """Exports and merges knowledge packs. It is `study.packs`.

    Each change first retrains what is due, and tells `report`. A photograph whose file is missing
    stops nothing: DamagedCopyError names it once all is done.
    """

    def __init__(
        self,
        store: Store,
        events: Events,
        lesions: Lesions,
        samples: Samples,
        guests: Guests,
        clusters: Clusters,
        versions: Versions,
        trainer: Trainer,
    ) -> None:
        self._store, self._events, self._lesions = store, events, lesions
        self._samples, self._guests, self._clusters = samples, guests, clusters
        self._versions, self._trainer = versions, trainer

    def export(
        self, file: File, report: Report | None = None, progress: Progress | None = None
    ) -> int:
        """Write the samples of every lesion, and what has been withdrawn. Returns how many clusters."""
        with self._retraining("The pack is written", report, progress) as (retrain, unreadable):
            if not self._store.read_only:
                retrain()
            own, left_out = self._samples.for_pack(progress)
            unreadable += left_out
            profiles = self._clusters.profiles()
            packed = self._guests.for_pack() + [
                replace(one, profile=profiles[cluster]) if cluster else one for cluster, one in own
            ]
            if not packed:
                raise StudyError(
                    f"{self._store.folder}: no cluster has been taught, so there is nothing to share"
                )
            write_whole(Path(file), pack_to_bytes(packed))
        return len({one.profile.to_bytes() for one in packed if one.profile})

    def merge(
        self, file: File, report: Report | None = None, progress: Progress | None = None
    ) -> list[int]:
        """Take in what is new in a pack, and return the clusters that changed.

        Each of its clusters joins the most similar one here, or opens one. A photograph's samples
        replace those of its earlier revisions, and this study's own are never taken back.
        """
        packed = read_archive(Path(file), pack_from_bytes)
        with self._retraining("The pack is merged", report, progress) as (retrain, _):
            retrain()
            if not (news := self._news(packed)):
                return []
            with self._store.transaction():
                merge = self._events.record("merge pack")
                changed = {topic.cluster for one in news for topic in self._take(one, merge)}
            retrain()
        return sorted(changed)

    @contextmanager
    def _retraining(
        self, outcome: str, report: Report | None, progress: Progress | None
    ) -> Iterator[tuple[Callable[[], None], list[str]]]:
        """Take the trainer's turn, with a retrain and a list of errors that is raised at the end."""
        unreadable: list[str] = []

        def retrain() -> None:
            try:
                self._trainer.retrain(report, progress)
            except DamagedCopyError as error:
                unreadable.extend(str(error).splitlines())

        with self._trainer.turn:
            yield retrain, unreadable
        if unreadable:
            raise DamagedCopyError("\n".join([f"{outcome}, but:", *dict.fromkeys(unreadable)]))

    def _news(self, packed: list[PackedSource]) -> list[PackedSource]:
        """The sources to take. An ensemble comes with them only if all that taught it are taken."""
        own, held = self._samples.own_sources(), self._guests.revisions()
        new = {x for x in packed if x.source not in own and x.revision > held.get(x.source, -1)}
        outdated = {one.ensemble for one in packed if one not in new}
        return [
            replace(one, ensemble=None) if one.ensemble in outdated else one
            for one in packed
            if one in new
        ]

    def _take(self, packed: PackedSource, merge: int) -> list[Topic]:
        lesion, home = self._lesions.spelling(packed.lesion), None
        if packed.profile:
            home = self._clusters.host(packed.profile)
            if lesion not in self._lesions.ever_used():
                # Whether to grade a lesion is this study's choice, so its ensemble waits unseen.
                self._lesions.turn_off(self._lesions.add(lesion))
        self._guests.add(replace(packed, lesion=lesion), home, merge)
        topics = self._guests.topics_of(packed.source)
        for topic in topics:
            self._versions.keep(topic, Reason.BEFORE_MERGE)
        return topics

    @property
    def can_undo(self) -> bool:
        return self._guests.last_merge() is not None

    def undo(self, report: Report | None = None, progress: Progress | None = None) -> None:
        """Take out the last pack merged, and retrain the clusters that it had joined."""
        with self._trainer.turn:
            if (merge := self._guests.last_merge()) is None:
                raise StudyError(f"{self._store.folder}: no pack has been merged")
            with self._store.transaction():
                self._guests.remove_merge(merge, self._events.record("undo merge"))
            self._trainer.retrain(report, progress)
