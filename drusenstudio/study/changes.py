"""The rule for when to retrain: an ensemble is due when its labels changed after it last learnt."""

import secrets
from collections.abc import Iterable
from typing import NamedTuple

from drusenstudio.study.storage.store import Store

DUE = (
    "SELECT cluster, lesion FROM cluster_changes JOIN clusters ON clusters.id = cluster "
    "WHERE changed > learnt AND retired IS NULL"
)


class Topic(NamedTuple):
    """One lesion in one cluster, which is what one ensemble learns."""

    cluster: int
    lesion: str


class Changes:
    """Records when labels change and when ensembles learn, and so knows which are due."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def labels_changed(self, photo: int, event: int, lesions: Iterable[str] | None = None) -> None:
        """Withdraw a photograph's samples of some lesions, or of all, and make their ensembles due."""
        store = self._store
        if lesions is None:
            rows = store.rows("SELECT lesion FROM label_changes WHERE photo = ?", photo)
            lesions = [lesion for (lesion,) in rows]
        cluster = store.value("SELECT cluster FROM members WHERE photo = ?", photo)
        for lesion in lesions:
            store.change(
                "INSERT INTO label_changes VALUES (?, ?, ?, ?) "
                "ON CONFLICT (photo, lesion) DO UPDATE SET changed = excluded.changed",
                *(secrets.token_hex(), photo, lesion, event),
            )
            self.topic_changed(Topic(cluster, lesion), event)

    def all_labels_changed(self, event: int) -> None:
        """Withdraw every photograph's samples, and make every ensemble due."""
        self._store.change("UPDATE label_changes SET changed = ? WHERE photo", event)
        self._store.change("UPDATE cluster_changes SET changed = ?", event)

    def topic_changed(self, topic: Topic, event: int) -> None:
        """Make one ensemble due."""
        self._store.change(
            "INSERT INTO cluster_changes (cluster, lesion, changed) VALUES (?, ?, ?) "
            "ON CONFLICT (cluster, lesion) DO UPDATE SET changed = max(changed, excluded.changed)",
            *topic,
            event,
        )

    def cluster_changed(self, cluster: int, event: int) -> None:
        """Make every ensemble that a cluster has due."""
        self._store.change(
            "UPDATE cluster_changes SET changed = ? WHERE cluster = ?", event, cluster
        )

    def photos_moved(self) -> None:
        """Make each cluster due for the labels that its present photographs have brought."""
        for cluster, lesion, changed in self._store.rows(
            "SELECT cluster, lesion, max(changed) FROM label_changes JOIN members USING (photo) "
            "GROUP BY cluster, lesion"
        ):
            self.topic_changed(Topic(cluster, lesion), changed)

    def due(self) -> list[Topic]:
        """The ensembles that need a retrain."""
        return [Topic(*row) for row in self._store.rows(DUE)]

    def learnt_up_to(self, topic: Topic) -> int:
        """The last event whose changes an ensemble has learnt."""
        query = "SELECT learnt FROM cluster_changes WHERE cluster = ? AND lesion = ?"
        return int(self._store.value(query, *topic) or 0)

    def mark_learnt(self, topic: Topic, event: int) -> None:
        """Note that the ensemble needs no retrain for the changes up to an event."""
        self._store.change(
            "UPDATE cluster_changes SET learnt = ? WHERE cluster = ? AND lesion = ?", event, *topic
        )
