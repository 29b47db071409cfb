"""Selective learning: retrains the clusters whose labels changed, and no others."""

import hashlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from drusenstudio.errors import DamagedCopyError
from drusenstudio.learning import samples
from drusenstudio.learning.assessment import SPOILING_ERROR, assess, sample_error
from drusenstudio.learning.boosting import Ensemble, fit_ensemble
from drusenstudio.parallel import Progress, counted
from drusenstudio.study.clusters import Clusters
from drusenstudio.study.gradings import Gradings
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.store import Store
from drusenstudio.study.versions import Versions

_MOST_LENDERS = 64
_SMALL_CLUSTER = 6
_DUE = "SELECT id FROM clusters WHERE changed > settled AND retired IS NULL"


@dataclass(frozen=True)
class Retraining:
    """One cluster's retrain. `moved` is a photograph that came here so as not to spoil others."""

    cluster: int
    seconds: float
    moved: Photo | None = None

    def __str__(self) -> str:
        done = f"Retrained cluster {self.cluster} in {self.seconds:.2f} s"
        if self.moved is None:
            return done
        return (
            f"{done}. {self.moved.name} moved there, to a cluster of its own, "
            "because its labels disagree with those of similar photographs"
        )


class _Source(NamedTuple):
    """A photograph's stored samples. Another site's have a negative id, and no time."""

    photo: int
    as_of: int


def _fingerprint(sources: list[_Source]) -> str:
    return hashlib.sha256(repr(sorted(map(tuple, sources))).encode()).hexdigest()


class Teacher:
    """Holds the store only for short reads and writes, so strokes land while it trains."""

    def __init__(
        self,
        store: Store,
        photos: Photos,
        gradings: Gradings,
        clusters: Clusters,
        versions: Versions,
    ) -> None:
        self._store, self._photos, self._gradings = store, photos, gradings
        self._clusters, self._versions = clusters, versions
        self._fit_once = lru_cache(1)(lambda own, lenders: self._fit(list(own), list(lenders))[0])

    def retrain(self, progress: Progress | None = None) -> Iterator[Retraining]:
        store, started = self._store, time.perf_counter()
        with store.transaction(write=False):
            as_of, due = store.clock(), [row[0] for row in store.rows(_DUE)]
            stale = store.rows(
                "SELECT id FROM photos LEFT JOIN samples INDEXED BY samples_in_brief ON photo = id "
                f"WHERE changed != coalesce(as_of, 0) AND cluster IN ({_DUE})"
            )
        if due:
            store.require_writer()
        # All samples come first, so that each cluster can stand on all that the others know.
        unreadable = []
        for (photo,) in counted(stale, progress):
            try:
                self._draw_samples(self._photos.by_id(photo))
            except DamagedCopyError as error:
                store.change("DELETE FROM samples WHERE photo = ?", photo)
                unreadable.append(str(error))
        for cluster in due:
            moved = self._train(cluster, as_of)
            yield Retraining(cluster, time.perf_counter() - started)
            for source in moved:
                started, home = time.perf_counter(), self._clusters.of(source.photo)
                self._train(home, as_of)
                yield Retraining(
                    home, time.perf_counter() - started, self._photos.by_id(source.photo)
                )
            started = time.perf_counter()
        if unreadable:
            raise DamagedCopyError("\n".join(unreadable))

    def _draw_samples(self, photo: Photo) -> None:
        as_of = self._store.value("SELECT changed FROM photos WHERE id = ?", photo.id)
        labels = self._gradings.labels(photo)
        drawn = np.empty(0, samples.SAMPLE)
        if labels.newest:
            features = self._photos.features(photo)
            marks = features.field.labels_to_working(labels.marks)
            drawn = samples.draw_samples(features.planes, features.inside, marks, labels.approved)
        self._store.insert(
            "samples",
            replace=True,
            photo=photo.id,
            as_of=as_of,
            newest_label=labels.newest,
            count=len(drawn),
            samples=drawn.tobytes(),
        )

    def _sources(self, condition: str, *values: object) -> list[_Source]:
        """Photographs that have samples, the one labelled last at the end."""
        rows = self._store.rows(
            "SELECT photo, as_of FROM photos JOIN samples INDEXED BY samples_in_brief "
            f"ON photo = id WHERE count AND {condition} ORDER BY newest_label",
            *values,
        )
        return [_Source(*row) for row in rows]

    def _guests(self, condition: str, cluster: int) -> list[_Source]:
        rows = self._store.rows(
            f"SELECT -id FROM guests WHERE aside IS NULL AND {condition} ORDER BY id", cluster
        )
        return [_Source(row[0], 0) for row in rows]

    def _lenders(self, cluster: int) -> list[_Source]:
        sharing = "(SELECT id FROM clusters WHERE NOT apart)"
        found = self._sources(
            f"as_of = changed AND cluster != ?1 AND cluster IN {sharing} AND ?1 IN {sharing}",
            cluster,
        )
        found = self._guests(f"cluster != ?1 AND ?1 IN {sharing}", cluster) + found
        return found[:: -(-len(found) // _MOST_LENDERS) or 1]

    def _read(self, sources: list[_Source], budget: int) -> list[bytes]:
        length = samples.quota(budget, len(sources)) * samples.SAMPLE.itemsize
        guests, own = (
            [abs(one.photo) for one in sources if one.photo * sign > 0] for sign in (-1, 1)
        )
        read = self._store.blob_starts
        return read("guests", "samples", guests, length) + read("samples", "samples", own, length)

    def _fit(self, own: list[_Source], lenders: list[_Source]) -> tuple[Ensemble, np.ndarray]:
        (newest,), earlier = (self._read(part, samples.OWN_BUDGET) for part in (own[-1:], own[:-1]))
        replayed = samples.replay(newest, earlier, self._read(lenders, samples.BORROWED_BUDGET))
        return fit_ensemble(replayed), replayed

    def _spoils(
        self, ensemble: Ensemble, cluster: int, others: list[_Source], lenders: list[_Source]
    ) -> bool:
        """Whether `others` fare much worse under `ensemble` than under one of their own."""
        theirs = samples.join(self._read(others, samples.OWN_BUDGET))
        if (error := sample_error(ensemble, theirs)) <= SPOILING_ERROR:
            return False
        kept = self._versions.taught_by(cluster, _fingerprint(others))
        without = (
            self._clusters.ensemble(kept) if kept else self._fit_once(tuple(others), tuple(lenders))
        )
        return error - sample_error(without, theirs) > SPOILING_ERROR

    def _train(self, cluster: int, as_of: int) -> list[_Source]:
        """Fit and store one cluster. Returns the photographs that had to leave it."""
        labelled = self._guests("cluster = ?", cluster) + self._sources("cluster = ?", cluster)
        lenders = self._lenders(cluster)
        if not labelled:
            with self._store.transaction():
                self._versions.use(cluster, None, as_of)
                self._clusters.rejoin(cluster)
            return []
        # In a small cluster one photograph can sway the rest, so each newcomer is tried in turn.
        settled = self._store.value("SELECT settled FROM clusters WHERE id = ?", cluster)
        tried = (
            sum(one.as_of > settled for one in labelled) if len(labelled) <= _SMALL_CLUSTER else 1
        )
        own = labelled[: -max(tried, 1)]
        moved: list[_Source] = []
        for newcomer in labelled[len(own) :]:
            ensemble, replayed = self._fit([*own, newcomer], lenders)
            spoils = own and newcomer.photo > 0 and self._spoils(ensemble, cluster, own, lenders)
            (moved if spoils else own).append(newcomer)
        version = None
        if own[-1] != labelled[-1]:  # the cluster goes back to its state without the last one
            version = self._versions.taught_by(cluster, _fingerprint(own))
            ensemble, replayed = self._fit(own, lenders)
        fit = assess(ensemble, replayed)
        with self._store.transaction():
            for source in moved:
                self._clusters.set_apart(source.photo)
            version = version or self._versions.add(
                cluster, as_of, len(own), _fingerprint(own), ensemble, fit
            )
            self._versions.use(cluster, version, as_of)
        return moved
