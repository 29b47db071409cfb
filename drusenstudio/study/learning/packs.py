"""Makes a study's knowledge pack, and merges another site's as a version that can be undone."""

from pathlib import Path

from drusenstudio.errors import StudyError
from drusenstudio.files import write_whole
from drusenstudio.fundus.reading import File
from drusenstudio.learning.packs import PackedCluster, pack_to_bytes, read_pack
from drusenstudio.parallel import Progress
from drusenstudio.study.learning.clusters import Clusters
from drusenstudio.study.learning.samples import Samples, digest
from drusenstudio.study.learning.teaching import Report, Teacher
from drusenstudio.study.learning.versions import Versions
from drusenstudio.study.storage.store import Store


class Packs:
    """Reached as `study.packs`. Each change first retrains what is due, and tells `report`."""

    def __init__(
        self,
        store: Store,
        samples: Samples,
        clusters: Clusters,
        versions: Versions,
        teacher: Teacher,
    ) -> None:
        self._store, self._samples, self._clusters = store, samples, clusters
        self._versions, self._teacher = versions, teacher

    def export(
        self, file: File, report: Report | None = None, progress: Progress | None = None
    ) -> int:
        """Write the taught clusters, except those set apart. Returns how many."""
        with self._teacher.turn:
            self._teacher.retrain(report, progress)
            knowledge = self._clusters.knowledge()
            packed = [
                PackedCluster(
                    profile, knowledge.models[cluster].ensemble, self._samples.read(sources)
                )
                for cluster, profile in knowledge.open_profiles.items()
                if cluster in knowledge.models and (sources := self._samples.of(cluster))
            ]
        if not packed:
            raise StudyError(
                f"{self._store.folder}: no cluster has been taught, so there is nothing to share"
            )
        write_whole(Path(file), pack_to_bytes(packed))
        return len(packed)

    def merge(
        self, file: File, report: Report | None = None, progress: Progress | None = None
    ) -> list[int]:
        """Each of the pack's clusters joins the most similar here, or opens one. Returns those changed."""
        packed = read_pack(Path(file))
        with self._teacher.turn:
            self._teacher.retrain(report, progress)
            known = self._samples.digests()
            news = [(one, [x for x in one.samples if digest(x) not in known]) for one in packed]
            if not any(stores for _, stores in news):
                return []
            with self._store.transaction():
                merge = self._store.record("merge pack")
                changed = {self._take(cluster, stores, merge) for cluster, stores in news if stores}
            self._teacher.retrain(report, progress)
        return sorted(changed)

    def _take(self, packed: PackedCluster, stores: list[bytes], merge: int) -> int:
        home = self._clusters.host(packed.profile)
        self._versions.keep(home, "before merge")
        untaught = not self._samples.of(home) and home not in self._clusters.due()
        for one in stores:
            self._samples.add_guest(home, merge, packed.profile, one)
        if untaught:  # there is nothing here to blend with
            self._teacher.adopt(home, packed.ensemble)
        return home

    @property
    def can_undo(self) -> bool:
        return bool(self._store.value("SELECT 1 FROM guests LIMIT 1"))

    def undo(self, report: Report | None = None, progress: Progress | None = None) -> None:
        """Take out the last pack merged. A cluster whose own labels have changed since is retrained."""
        store = self._store
        with self._teacher.turn:
            if not self.can_undo:
                raise StudyError(f"{store.folder}: no pack has been merged")
            self._teacher.retrain(report, progress)
            with store.transaction():
                merge, due = store.value("SELECT max(merge) FROM guests"), self._clusters.due()
                event = store.record("undo merge")
                homes = store.rows("SELECT DISTINCT cluster FROM guests WHERE merge = ?", merge)
                store.change("DELETE FROM guests WHERE merge = ?", merge)
                for (home,) in homes:
                    store.cluster_changed(home, event)
                    if home not in due:  # or a stroke has just landed, and has no samples yet
                        self._teacher.fall_back(home)
            self._teacher.retrain(report, progress)
