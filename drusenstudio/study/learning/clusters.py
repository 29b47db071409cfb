"""Which photograph belongs to which cluster."""

import json
from dataclasses import dataclass

import numpy as np

from drusenstudio.errors import StudyError
from drusenstudio.learning.clustering import Profile, cluster_to_join, most_informative, partition
from drusenstudio.learning.knowledge import Model
from drusenstudio.study.changes import Changes
from drusenstudio.study.events import Events
from drusenstudio.study.learning.guests import Guests
from drusenstudio.study.storage.store import Store

_TAUGHT_OR_DUE = (
    "(id IN (SELECT cluster FROM versions WHERE in_use) "
    "OR id IN (SELECT cluster FROM cluster_changes WHERE changed > learnt))"
)
# A cluster that has lost all its photographs and its ensembles is no longer offered.
_IN_USE = (
    f"retired IS NULL AND ({_TAUGHT_OR_DUE} "
    "OR EXISTS (SELECT 1 FROM members WHERE cluster = clusters.id))"
)
_NEVER_LABELLED = (
    "SELECT id FROM clusters WHERE retired IS NULL "
    "AND id NOT IN (SELECT cluster FROM cluster_changes)"
)


@dataclass(frozen=True)
class Cluster:
    """A group of photographs with similar texture.

    `model` answers for its photographs: its own, a borrowed one, or the starter model.
    """

    id: int
    photo_ids: list[int]
    model: Model
    apart: bool

    @property
    def taught(self) -> bool:
        """Whether the model that answers is its own."""
        return self.model.cluster == self.id


class Clusters:
    """Keeps the clusters, and assigns each photograph to one."""

    def __init__(self, store: Store, events: Events, changes: Changes, guests: Guests) -> None:
        self._store, self._events, self._changes, self._guests = store, events, changes, guests

    def profiles(self) -> dict[int, Profile]:
        """The profile of each cluster in use, by its id."""
        rows = self._store.rows(f"SELECT id, profile FROM clusters WHERE {_IN_USE} ORDER BY id")
        return {cluster: Profile.from_bytes(profile) for cluster, profile in rows}

    def apart(self) -> frozenset[int]:
        """The clusters that a study of format 1 set apart. They take no new photograph."""
        return frozenset(row[0] for row in self._store.rows("SELECT id FROM clusters WHERE apart"))

    def membership(self) -> dict[int, int]:
        """Each photograph's cluster, by their ids."""
        rows = self._store.rows("SELECT photo, cluster FROM members ORDER BY photo")
        return {row[0]: row[1] for row in rows}

    def of(self, photo: int) -> int:
        """The id of a photograph's cluster."""
        return int(self._store.value("SELECT cluster FROM members WHERE photo = ?", photo))

    def _fitting(self, signature: np.ndarray) -> int | None:
        apart = self.apart()
        profiles = {key: one for key, one in self.profiles().items() if key not in apart}
        return cluster_to_join(signature, profiles)

    def admit(self, photo: int, signature: np.ndarray) -> None:
        """Put a photograph in the cluster that it fits best, or in a new one if it fits none."""
        self._move(photo, self._fitting(signature) or self._open(signature[None]))

    def host(self, profile: Profile) -> int:
        """The cluster for another site's, opened now if it is like none."""
        cluster = self._fitting(profile.mean)
        return cluster or self._store.insert("clusters", profile=profile.to_bytes())

    def _open(self, signatures: np.ndarray) -> int:
        return self._store.insert("clusters", profile=Profile.of(signatures).to_bytes())

    def _signatures(self, condition: str = "1", *values: object) -> tuple[list[int], np.ndarray]:
        rows = self._store.rows(
            "SELECT photo, signature FROM members JOIN appearances USING (photo) "
            f"WHERE {condition} ORDER BY photo",
            *values,
        )
        return [row[0] for row in rows], np.array([np.frombuffer(row[1], "<f8") for row in rows])

    def _move(self, photo: int, cluster: int) -> None:
        self._store.replace("members", photo=photo, cluster=cluster)

    def regroup_if_doubled(self) -> None:
        """Regroup each time that the untaught photographs double, which keeps an import linear."""
        query = f"SELECT count(*) FROM members WHERE cluster IN ({_NEVER_LABELLED})"
        untaught = self._store.value(query)
        is_power_of_two = untaught.bit_count() == 1
        if is_power_of_two:
            self.regroup_untaught()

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

    def most_useful(self, besides: int | None, lesion: str) -> int | None:
        """The id of the unlabelled photograph, other than `besides`, that would teach the most."""
        labelled = (
            "(photo IS ? OR photo IN "
            "(SELECT photo FROM samples INDEXED BY samples_in_brief WHERE count AND lesion = ?))"
        )
        photos, signatures = self._signatures(f"NOT {labelled}", besides, lesion)
        if not photos:
            return None
        return photos[most_informative(signatures, self._signatures(labelled, besides, lesion)[1])]

    def dissolve_if_untaught(self, cluster: int) -> None:
        """Dissolve a cluster that was set apart, once the labels which parted it are gone."""
        query = f"SELECT apart AND NOT {_TAUGHT_OR_DUE} FROM clusters WHERE id = ?"
        if self._store.value(query, cluster):
            event = self._events.record("rejoin", cluster=cluster)
            self._store.change("UPDATE clusters SET retired = ? WHERE id = ?", event, cluster)
            for photo, signature in zip(*self._signatures("cluster = ?", cluster), strict=True):
                self.admit(photo, signature)

    def start_afresh(self) -> None:
        """Retire every cluster, and partition all photographs into new, untrained ones."""
        with self._store.transaction():
            event = self._events.record("learn afresh", homes=list(self.membership().items()))
            self._store.change("UPDATE clusters SET retired = ? WHERE retired IS NULL", event)
            photos, signatures = self._signatures()
            for group in partition(signatures) if photos else []:
                cluster = self._open(signatures[group])
                for index in group:
                    self._move(photos[index], cluster)
            self._catch_up_with_labels()

    def last_fresh_start(self) -> int | None:
        """The event at which everything was last learnt afresh, if that can still be undone."""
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
            event = self._events.record("undo learn afresh")
            store.change("UPDATE clusters SET retired = ? WHERE retired IS NULL", event)
            store.change("UPDATE clusters SET retired = NULL WHERE retired = ?", started)
            photos, signatures = self._signatures()
            for photo, signature in zip(photos, signatures, strict=True):
                if photo in homes:
                    self._move(photo, homes.pop(photo))
                else:
                    self.admit(photo, signature)
            for cluster in homes.values():  # these have had a photograph removed since
                self._changes.cluster_changed(cluster, event)
            packs = "SELECT 1 FROM events WHERE id > ? AND action IN ('merge pack', 'undo merge')"
            if store.value(packs, started):  # a guest that taught them may have gone since
                for cluster in self.profiles():
                    self._changes.cluster_changed(cluster, event)
            self._catch_up_with_labels()

    def _catch_up_with_labels(self) -> None:
        self._guests.rehouse(self.host)
        self._changes.photos_moved()
