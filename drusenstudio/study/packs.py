"""Makes a study's knowledge pack, and merges another site's as a version that can be undone."""

import hashlib
import json
import threading
from os import PathLike
from pathlib import Path

from drusenstudio.errors import InputError, StudyError
from drusenstudio.files import write_whole
from drusenstudio.learning import samples
from drusenstudio.learning.assessment import assess
from drusenstudio.learning.packs import PackedCluster, pack_from_bytes, pack_to_bytes
from drusenstudio.parallel import Progress
from drusenstudio.study.clusters import Clusters
from drusenstudio.study.store import Store
from drusenstudio.study.teaching import Teacher
from drusenstudio.study.versions import Versions


class Packs:
    """Reached as `study.packs`."""

    def __init__(
        self,
        store: Store,
        clusters: Clusters,
        versions: Versions,
        teacher: Teacher,
        learning: threading.RLock,
    ) -> None:
        self._store, self._clusters, self._versions = store, clusters, versions
        self._teacher, self._learning = teacher, learning

    def _stores(self, cluster: int) -> list[bytes]:
        rows = self._store.rows(
            "SELECT samples FROM samples JOIN photos ON id = photo "
            "WHERE cluster = ?1 AND count AND as_of = changed "
            "UNION ALL SELECT samples FROM guests WHERE cluster = ?1 AND aside IS NULL",
            cluster,
        )
        return [row[0] for row in rows]

    def export(self, file: str | PathLike[str], progress: Progress | None = None) -> int:
        """Write the taught clusters, except those set apart. Returns how many."""
        with self._learning:
            list(self._teacher.retrain(progress))
            knowledge = self._clusters.knowledge()
            packed = [
                PackedCluster(knowledge.profiles[cluster], model.ensemble, stores)
                for cluster, model in knowledge.models.items()
                if cluster not in knowledge.apart and (stores := self._stores(cluster))
            ]
        if not packed:
            raise StudyError(
                f"{self._store.folder}: no cluster has been taught, so there is nothing to share"
            )
        write_whole(Path(file), pack_to_bytes(packed))
        return len(packed)

    def merge(self, file: str | PathLike[str], progress: Progress | None = None) -> list[int]:
        """Each of the pack's clusters joins the most similar here, or opens one. Returns those changed."""
        try:
            packed = pack_from_bytes(Path(file).read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f"{file}: {getattr(error, 'strerror', None) or error}") from error
        with self._learning:
            list(self._teacher.retrain(progress))
            known = {
                hashlib.sha256(one).digest()
                for cluster in self._clusters.all()
                for one in self._stores(cluster.id)
            }
            known.update(row[0] for row in self._store.rows("SELECT digest FROM guests"))
            news = [
                (one, [x for x in one.samples if hashlib.sha256(x).digest() not in known])
                for one in packed
            ]
            if not any(stores for _, stores in news):
                return []
            with self._store.transaction():
                before = [
                    (cluster, model.version)
                    for cluster, model in self._clusters.knowledge().models.items()
                ]
                merge = self._store.record("merge pack", versions=before)
                changed = {self._take(cluster, stores, merge) for cluster, stores in news if stores}
            list(self._teacher.retrain(progress))
        return sorted(changed)

    def _take(self, packed: PackedCluster, stores: list[bytes], merge: int) -> int:
        store, home = self._store, self._clusters.host(packed.profile)
        # Keep the version from before the merge, however many retrains follow.
        store.change(
            "UPDATE versions SET reason = 'before merge' WHERE reason = 'retrain' "
            "AND id = (SELECT version FROM clusters WHERE id = ?)",
            home,
        )
        untaught = store.value(
            "SELECT version IS NULL AND changed <= settled FROM clusters WHERE id = ?", home
        )
        for one in stores:
            event = store.record("take samples")
            about = {"profile": packed.profile.to_bytes(), "digest": hashlib.sha256(one).digest()}
            store.insert("guests", False, id=event, cluster=home, merge=merge, **about, samples=one)
        store.change("UPDATE clusters SET changed = ? WHERE id = ?", event, home)
        if untaught:  # there is nothing here to blend with, so it takes their ensemble as it is
            fit = assess(packed.ensemble, samples.join(stores))
            self._versions.use(
                home, self._versions.add(home, event, len(stores), "", packed.ensemble, fit), event
            )
        return home

    def undo(self) -> None:
        """Take out the last pack merged. A cluster that has had labels since is due for a retrain."""
        store = self._store
        with self._learning, store.transaction():
            if (merge := store.value("SELECT max(merge) FROM guests")) is None:
                raise StudyError(f"{store.folder}: no pack has been merged")
            before = dict(
                json.loads(store.value("SELECT detail FROM events WHERE id = ?", merge))["versions"]
            )
            event = store.record("undo merge")
            homes = store.rows("SELECT DISTINCT cluster FROM guests WHERE merge = ?", merge)
            store.change("DELETE FROM guests WHERE merge = ?", merge)
            for (home,) in homes:
                labelled = store.value(
                    "SELECT coalesce(max(changed), 0) FROM photos WHERE cluster = ?", home
                )
                store.change("UPDATE clusters SET changed = ? WHERE id = ?", event, home)
                if labelled < merge and (home in before or not labelled):
                    self._versions.use(home, before.get(home), event)
