"""Which photograph belongs to which cluster."""

import json
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from drusenstudio.errors import StudyError
from drusenstudio.learning.boosting import Ensemble
from drusenstudio.learning.clustering import Profile, cluster_to_join, most_informative, partition
from drusenstudio.learning.knowledge import Knowledge, Model
from drusenstudio.study.storage.store import Store

DUE = "SELECT id FROM clusters WHERE changed > settled AND retired IS NULL"
# A cluster that has lost all its photographs and its ensemble is no longer offered.
_IN_USE = (
    "retired IS NULL AND (version OR changed > settled "
    "OR EXISTS (SELECT 1 FROM photos WHERE cluster = clusters.id))"
)
_NEVER_LABELLED = (
    "SELECT id FROM clusters WHERE retired IS NULL AND NOT changed AND version IS NULL"
)


@dataclass(frozen=True)
class Cluster:
    """`model` answers for its photographs: its own, a borrowed one, or the starter model."""

    id: int
    photo_ids: list[int]
    model: Model
    apart: bool

    @property
    def taught(self) -> bool:
        return self.model.cluster == self.id


class Clusters:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.ensemble = lru_cache(64)(self._read_ensemble)

    def _read_ensemble(self, version: int) -> Ensemble:
        try:
            return Ensemble.from_bytes(
                self._store.value("SELECT ensemble FROM versions WHERE id = ?", version)
            )
        except ValueError as error:
            raise StudyError(f"{self._store.folder}: version {version} is damaged") from error

    def knowledge(self) -> Knowledge:
        with self._store.transaction(write=False):
            rows = self._store.rows(f"SELECT * FROM clusters WHERE {_IN_USE} ORDER BY id")
            return Knowledge(
                {row["id"]: Profile.from_bytes(row["profile"]) for row in rows},
                {
                    row["id"]: Model(self.ensemble(row["version"]), row["id"], row["version"])
                    for row in rows
                    if row["version"]
                },
                frozenset(row["id"] for row in rows if row["apart"]),
            )

    def membership(self) -> dict[int, int]:
        return {
            row[0]: row[1] for row in self._store.rows("SELECT id, cluster FROM photos ORDER BY id")
        }

    def all(self) -> list[Cluster]:
        with self._store.transaction(write=False):
            knowledge, membership = self.knowledge(), self.membership()
        return [
            Cluster(
                cluster,
                [photo for photo, home in membership.items() if home == cluster],
                knowledge.model_of(cluster),
                cluster in knowledge.apart,
            )
            for cluster in knowledge.profiles
        ]

    def due(self) -> list[int]:
        """Those whose labels have changed since their last retrain."""
        return [row[0] for row in self._store.rows(DUE)]

    def of(self, photo: int) -> int:
        return int(self._store.value("SELECT cluster FROM photos WHERE id = ?", photo))

    def place(self, signature: np.ndarray) -> int:
        """The cluster for a new photograph, opened now if it fits none."""
        cluster = cluster_to_join(signature, self.knowledge().open_profiles)
        return self._open(signature[None]) if cluster is None else cluster

    def host(self, profile: Profile) -> int:
        """The cluster for another site's, opened now if it is like none."""
        cluster = cluster_to_join(profile.mean, self.knowledge().open_profiles)
        return cluster or self._store.insert("clusters", profile=profile.to_bytes())

    def _rehouse_guests(self) -> None:
        retired = "cluster IN (SELECT id FROM clusters WHERE retired)"
        for guest, profile in self._store.rows(f"SELECT id, profile FROM guests WHERE {retired}"):
            home = self.host(Profile.from_bytes(profile))
            self._store.change("UPDATE guests SET cluster = ? WHERE id = ?", home, guest)
            self._store.cluster_changed(home, guest)

    def _open(self, signatures: np.ndarray) -> int:
        return self._store.insert("clusters", profile=Profile.of(signatures).to_bytes())

    def _signatures(self, condition: str = "1", *values: object) -> tuple[list[int], np.ndarray]:
        rows = self._store.rows(
            f"SELECT id, signature FROM photos JOIN appearances ON photo = id "
            f"WHERE {condition} ORDER BY id",
            *values,
        )
        return [row[0] for row in rows], np.array([np.frombuffer(row[1], "<f8") for row in rows])

    def _move(self, photo: int, cluster: int) -> None:
        self._store.change("UPDATE photos SET cluster = ? WHERE id = ?", cluster, photo)

    def untaught_photos(self) -> int:
        return int(
            self._store.value(f"SELECT count(*) FROM photos WHERE cluster IN ({_NEVER_LABELLED})")
        )

    def regroup_untaught(self) -> None:
        """Partition afresh the photographs of clusters that have never had a label."""
        free = f"cluster IN ({_NEVER_LABELLED})"
        photos, signatures = self._signatures(free)
        if len(photos) < 2:
            return
        groups = partition(signatures)  # outside the transaction, so that no stroke waits for it
        with self._store.transaction():
            if self._signatures(free)[0] != photos:
                return
            spare = [row[0] for row in self._store.rows(f"{_NEVER_LABELLED} ORDER BY id")]
            for group in groups:
                cluster = spare.pop(0) if spare else self._open(signatures[group])
                profile = Profile.of(signatures[group]).to_bytes()
                self._store.change("UPDATE clusters SET profile = ? WHERE id = ?", profile, cluster)
                for index in group:
                    self._move(photos[index], cluster)
            for cluster in spare:
                self._store.change("DELETE FROM clusters WHERE id = ?", cluster)

    def most_useful(self, besides: int | None) -> int | None:
        labelled = (
            "(id IS ? OR id IN (SELECT photo FROM samples INDEXED BY samples_in_brief WHERE count))"
        )
        photos, signatures = self._signatures(f"NOT {labelled}", besides)
        return (
            photos[most_informative(signatures, self._signatures(labelled, besides)[1])]
            if photos
            else None
        )

    def set_apart(self, photo: int) -> int:
        """Move a photograph to a cluster of its own, which is then due for training."""
        cluster = self._open(self._signatures("id = ?", photo)[1])
        self._store.record("set apart", photo, left=self.of(photo), joined=cluster)
        self._move(photo, cluster)
        self._store.change("UPDATE clusters SET apart = 1 WHERE id = ?", cluster)
        self._catch_up_with_labels()
        return cluster

    def rejoin(self, cluster: int) -> None:
        """Dissolve a cluster that was set apart, now that the labels which parted it are gone."""
        if self._store.value(
            "SELECT apart AND changed <= settled FROM clusters WHERE id = ?", cluster
        ):
            event = self._store.record("rejoin", cluster=cluster)
            self._store.change("UPDATE clusters SET retired = ? WHERE id = ?", event, cluster)
            for photo, signature in zip(*self._signatures("cluster = ?", cluster), strict=True):
                self._move(photo, self.place(signature))

    def start_afresh(self) -> None:
        """Retire every cluster, and partition all photographs into new, untrained ones."""
        with self._store.transaction():
            event = self._store.record("learn afresh", homes=list(self.membership().items()))
            self._store.change("UPDATE clusters SET retired = ? WHERE retired IS NULL", event)
            photos, signatures = self._signatures()
            for group in partition(signatures) if photos else []:
                cluster = self._open(signatures[group])
                for index in group:
                    self._move(photos[index], cluster)
            self._catch_up_with_labels()

    def last_fresh_start(self) -> int | None:
        event: int | None = self._store.value(
            "SELECT max(retired) FROM clusters JOIN events ON events.id = retired "
            "WHERE action = 'learn afresh'"
        )
        return event

    def undo_fresh_start(self) -> None:
        """Bring back the retired clusters. Those whose labels have changed since become due."""
        store = self._store
        with store.transaction():
            if (started := self.last_fresh_start()) is None:
                raise StudyError(f"{store.folder}: nothing has been learnt afresh")
            homes = dict(
                json.loads(store.value("SELECT detail FROM events WHERE id = ?", started))["homes"]
            )
            event = store.record("undo learn afresh")
            store.change("UPDATE clusters SET retired = ? WHERE retired IS NULL", event)
            store.change("UPDATE clusters SET retired = NULL WHERE retired = ?", started)
            photos, signatures = self._signatures()
            for photo, signature in zip(photos, signatures, strict=True):
                self._move(photo, homes.pop(photo) if photo in homes else self.place(signature))
            for cluster in homes.values():  # these have had a photograph removed since
                store.change(
                    "UPDATE clusters SET changed = ? WHERE id = ? AND changed", event, cluster
                )
            self._catch_up_with_labels()

    def _catch_up_with_labels(self) -> None:
        self._rehouse_guests()
        self._store.change(
            "UPDATE clusters SET changed = max(changed, coalesce("
            "(SELECT max(changed) FROM photos WHERE cluster = clusters.id), 0)) "
            "WHERE retired IS NULL"
        )
