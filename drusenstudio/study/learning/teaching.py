"""Selective learning: retrains the clusters whose labels changed, and no others."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from drusenstudio.errors import DamagedCopyError
from drusenstudio.learning.assessment import SPOILING_ERROR, assess, sample_error
from drusenstudio.learning.boosting import Ensemble, fit_ensemble
from drusenstudio.learning.samples import BORROWED_BUDGET, OWN_BUDGET, join, replay
from drusenstudio.parallel import Progress
from drusenstudio.study.learning.clusters import Clusters
from drusenstudio.study.learning.samples import Samples, Source, fingerprint
from drusenstudio.study.learning.versions import Versions
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store

_SMALL_CLUSTER = 6
_log = logging.getLogger(__name__)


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


Report = Callable[[Retraining], None]


def _warn_of_moves(retraining: Retraining) -> None:
    if retraining.moved:
        _log.warning("%s", retraining)


class Teacher:
    """Holds the store only for short reads and writes, so strokes land while it trains.

    Whatever changes an ensemble holds `turn`.
    """

    def __init__(
        self, store: Store, photos: Photos, samples: Samples, clusters: Clusters, versions: Versions
    ) -> None:
        self._store, self._photos, self._samples = store, photos, samples
        self._clusters, self._versions = clusters, versions
        self._fit_once = lru_cache(1)(self._fit)
        self.turn = threading.RLock()

    def retrain(self, report: Report | None, progress: Progress | None) -> list[int]:
        retrained = []
        with self.turn:
            for retraining in self._retrainings(progress):
                retrained.append(retraining.cluster)
                (report or _warn_of_moves)(retraining)
        return retrained

    def _retrainings(self, progress: Progress | None) -> Iterator[Retraining]:
        started = time.perf_counter()
        with self._store.transaction(write=False):
            as_of, due = self._store.clock(), self._clusters.due()
        if self._store.read_only and not due:
            return
        self._store.require_writer()
        # All samples come first, so that each cluster can stand on all that the others know.
        unreadable = self._samples.redraw(progress)
        for cluster in due:
            moved = self._train(cluster, as_of)
            yield Retraining(cluster, time.perf_counter() - started)
            for photo in (self._photos.by_id(source.id) for source in moved):
                started, home = time.perf_counter(), self._clusters.of(photo.id)
                self._train(home, as_of)
                yield Retraining(home, time.perf_counter() - started, photo)
            started = time.perf_counter()
        if unreadable:
            raise DamagedCopyError("\n".join(unreadable))

    def _fit(self, own: Sequence[Source], lenders: Sequence[Source]) -> tuple[Ensemble, np.ndarray]:
        read = self._samples.read
        (newest,), earlier = read(own[-1:], OWN_BUDGET), read(own[:-1], OWN_BUDGET)
        replayed = replay(newest, earlier, read(lenders, BORROWED_BUDGET))
        return fit_ensemble(replayed), replayed

    def _spoils(
        self, ensemble: Ensemble, cluster: int, others: list[Source], lenders: list[Source]
    ) -> bool:
        """Whether `others` fare much worse under `ensemble` than under one of their own.

        Guests do not count: no photograph has to leave for another site's sake.
        """
        if not (photos := [one for one in others if not one.guest]):
            return False
        theirs = join(self._samples.read(photos, OWN_BUDGET))
        if (error := sample_error(ensemble, theirs)) <= SPOILING_ERROR:
            return False
        if kept := self._versions.taught_by(cluster, fingerprint(others)):
            without = self._clusters.ensemble(kept)
        else:
            without, _ = self._fit_once(tuple(others), tuple(lenders))
        return error - sample_error(without, theirs) > SPOILING_ERROR

    def _train(self, cluster: int, as_of: int) -> list[Source]:
        """Fit and store one cluster. Returns the photographs that had to leave it."""
        labelled, lenders = self._samples.of(cluster), self._samples.lenders(cluster)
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
        moved: list[Source] = []
        for newcomer in labelled[len(own) :]:
            ensemble, replayed = self._fit([*own, newcomer], lenders)
            spoils = self._spoils(ensemble, cluster, own, lenders)
            (moved if spoils else own).append(newcomer)
        version = None
        if own[-1] != labelled[-1]:  # the cluster goes back to its state without the last one
            version = self._versions.taught_by(cluster, fingerprint(own))
            ensemble, replayed = self._fit(own, lenders)
        fit = assess(ensemble, replayed)
        with self._store.transaction():
            for source in moved:
                self._clusters.set_apart(source.id)
            version = version or self._versions.add(
                cluster, as_of, len(own), fingerprint(own), ensemble, fit
            )
            self._versions.use(cluster, version, as_of)
        return moved

    def adopt(self, cluster: int, ensemble: Ensemble) -> None:
        """Use an ensemble that was fitted elsewhere to the samples that the cluster now has."""
        sources, now = self._samples.of(cluster), self._store.clock()
        fit = assess(ensemble, join(self._samples.read(sources)))
        version = self._versions.add(
            cluster, now, len(sources), fingerprint(sources), ensemble, fit
        )
        self._versions.use(cluster, version, now)

    def fall_back(self, cluster: int) -> None:
        """Use the version that the cluster's present samples taught, if it is still kept."""
        if version := self._versions.taught_by(cluster, fingerprint(self._samples.of(cluster))):
            self._versions.use(cluster, version, self._store.clock())
