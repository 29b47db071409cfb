"""Each cluster's earlier ensembles, and going back to one."""

import json
from dataclasses import dataclass

from drusenstudio.errors import StudyError
from drusenstudio.labels import Mark
from drusenstudio.learning.assessment import Assessment
from drusenstudio.learning.boosting import Ensemble
from drusenstudio.study.storage.store import Store, now

KEPT_RETRAINS = 20
_IN_CLUSTER = "photo IN (SELECT id FROM photos WHERE cluster = ?)"
# An erasure withdraws labels, so it is never set aside.
_LABELS = {
    "strokes": f"mark != {Mark.UNPAINTED:d} AND {_IN_CLUSTER}",
    "approvals": _IN_CLUSTER,
    "guests": "cluster = ?",
}


@dataclass(frozen=True)
class Version:
    id: int
    cluster: int
    time: str
    reason: str
    photos: int
    assessment: Assessment
    in_use: bool


class Versions:
    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, cluster: int) -> list[Version]:
        """Newest first."""
        rows = self._store.rows(
            "SELECT versions.id, time, reason, photos, assessment, versions.id IS version "
            "FROM versions JOIN clusters ON clusters.id = cluster WHERE cluster = ? "
            "ORDER BY versions.id DESC",
            cluster,
        )
        return [
            Version(key, cluster, time, reason, photos, Assessment(**json.loads(fit)), bool(in_use))
            for key, time, reason, photos, fit, in_use in rows
        ]

    def taught_by(self, cluster: int, fingerprint: str) -> int | None:
        query = "SELECT max(id) FROM versions WHERE cluster = ? AND fingerprint = ?"
        version: int | None = self._store.value(query, cluster, fingerprint)
        return version

    def add(
        self,
        cluster: int,
        as_of: int,
        photos: int,
        fingerprint: str,
        ensemble: Ensemble,
        fit: Assessment,
    ) -> int:
        store = self._store
        since = "id > (SELECT settled FROM clusters WHERE id = ?) AND id <= ?"
        reasons = (
            reason
            for reason, table in (("merge", "guests"), ("approval", "approvals"))
            if store.value(
                f"SELECT 1 FROM {table} WHERE {since} AND {_LABELS[table]}", cluster, as_of, cluster
            )
        )
        version = store.insert(
            "versions",
            cluster=cluster,
            time=now(),
            reason=next(reasons, "retrain"),
            as_of=as_of,
            photos=photos,
            fingerprint=fingerprint,
            set_aside=json.dumps(self.labels_aside(cluster)),
            assessment=json.dumps(vars(fit)),
            ensemble=ensemble.to_bytes(),
        )
        store.change(
            "DELETE FROM versions WHERE id IN (SELECT id FROM versions WHERE cluster = ? "
            "AND reason = 'retrain' ORDER BY id DESC LIMIT -1 OFFSET ?)",
            *(cluster, KEPT_RETRAINS),
        )
        return version

    def keep(self, cluster: int, reason: str) -> None:
        """Keep the version in use, however many retrains follow."""
        self._store.change(
            "UPDATE versions SET reason = ? WHERE reason = 'retrain' "
            "AND id = (SELECT version FROM clusters WHERE id = ?)",
            reason,
            cluster,
        )

    def use(self, cluster: int, version: int | None, settled: int) -> None:
        self._store.change(
            "UPDATE clusters SET version = ?, settled = ? WHERE id = ?", version, settled, cluster
        )

    def restore(self, version: int) -> None:
        store = self._store
        with store.transaction():
            row = store.row(
                "SELECT cluster, as_of, set_aside FROM versions JOIN clusters ON clusters.id = cluster "
                "WHERE versions.id = ? AND retired IS NULL",
                version,
            )
            if row is None:
                raise StudyError(f"{store.folder}: version {version} is no longer kept")
            cluster, as_of, set_aside = row
            event = store.record("restore", cluster=cluster, version=version)
            unlearnt = (
                f"(id > {as_of:d} OR id IN ({', '.join(f'{x:d}' for x in json.loads(set_aside))}))"
            )
            self._set_aside(cluster, event, event, f"aside IS NULL AND {unlearnt}")
            self._set_aside(cluster, event, None, f"aside IS NOT NULL AND NOT {unlearnt}")
            self.use(cluster, version, settled=event)

    def let_back_in(self, cluster: int) -> None:
        with self._store.transaction():
            event = self._store.record("let labels back in", cluster=cluster)
            self._set_aside(cluster, event, None, "aside IS NOT NULL")

    def labels_aside(self, cluster: int) -> list[int]:
        queries = (
            f"SELECT id FROM {table} WHERE aside IS NOT NULL AND {ours}"
            for table, ours in _LABELS.items()
        )
        return [row[0] for query in queries for row in self._store.rows(query, cluster)]

    def _set_aside(self, cluster: int, event: int, aside: int | None, condition: str) -> None:
        store = self._store
        for table, ours in _LABELS.items():
            chosen = f"WHERE {ours} AND {condition}"
            if table != "guests":
                for (photo,) in store.rows(f"SELECT DISTINCT photo FROM {table} {chosen}", cluster):
                    store.labels_changed(photo, event)
            elif store.value(f"SELECT 1 FROM guests {chosen} LIMIT 1", cluster):
                store.cluster_changed(cluster, event)
            store.change(f"UPDATE {table} SET aside = ? {chosen}", aside, cluster)
