"""The samples that a study keeps: its own photographs', and the guests that packs brought."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.learning.clustering import Profile
from drusenstudio.learning.samples import SAMPLE, draw_samples, quota
from drusenstudio.parallel import Progress, ahead, or_refusal
from drusenstudio.study.grading.gradings import Gradings
from drusenstudio.study.grading.records import Records
from drusenstudio.study.learning.clusters import DUE
from drusenstudio.study.photos import Photos
from drusenstudio.study.storage.store import Store

_MOST_LENDERS = 64
_SHARING = "(SELECT id FROM clusters WHERE NOT apart)"


class Source(NamedTuple):
    """One photograph's stored samples. `id` is a photograph's, or a guest's, which has no time."""

    id: int
    as_of: int = 0
    guest: bool = False


def fingerprint(sources: Sequence[Source]) -> str:
    """Equal for two ensembles that were taught by the same labels."""
    return hashlib.sha256(repr(sorted(map(tuple, sources))).encode()).hexdigest()


def digest(samples: bytes) -> bytes:
    return hashlib.sha256(samples).digest()


class Samples:
    def __init__(self, store: Store, photos: Photos, gradings: Gradings, records: Records) -> None:
        self._store, self._photos, self._gradings, self._records = store, photos, gradings, records

    def redraw(self, progress: Progress | None) -> list[str]:
        """Bring the samples up to date with the labels. Returns why some photographs have none."""
        stale = self._store.rows(
            "SELECT id, changed FROM photos LEFT JOIN samples INDEXED BY samples_in_brief ON photo = id "
            f"WHERE changed != coalesce(as_of, 0) AND (as_of OR cluster IN ({DUE}))"
        )
        drawn, unreadable = ahead(or_refusal(self._draw), [row[0] for row in stale], progress), []
        for found, (photo, as_of) in zip(drawn, stale, strict=True):
            if isinstance(found, InputError):
                self._store.change("DELETE FROM samples WHERE photo = ?", photo)
                unreadable.append(str(found))
                continue
            samples, newest = found
            self._store.replace(
                "samples",
                photo=photo,
                as_of=as_of,
                newest_label=newest,
                count=len(samples),
                samples=samples.tobytes(),
            )
        return unreadable

    def _draw(self, photo_id: int) -> tuple[np.ndarray, int]:
        """The samples, and the event of the latest label behind them."""
        photo, nothing = self._photos.by_id(photo_id), (np.empty(0, SAMPLE), 0)
        if (labels := self._gradings.labels(photo)) is None:
            return nothing
        with self._store.working_as(labels.grader):
            if self._records.observations(photo).gradable is False:
                return nothing
        features = self._photos.features(photo)
        marks = features.field.labels_to_working(labels.marks)
        return draw_samples(features.planes, features.inside, marks, labels.approved), labels.newest

    def of(self, cluster: int) -> list[Source]:
        """What teaches a cluster. Guests come first, and the photograph labelled last at the end."""
        return self._guests("cluster = ?", cluster) + self._own("cluster = ?", cluster)

    def lenders(self, cluster: int) -> list[Source]:
        """An even choice of what other clusters know."""
        others = f"cluster != ?1 AND cluster IN {_SHARING} AND ?1 IN {_SHARING}"
        found = self._guests(others, cluster) + self._own(f"as_of = changed AND {others}", cluster)
        return found[:: -(-len(found) // _MOST_LENDERS) or 1]

    def _own(self, condition: str, cluster: int) -> list[Source]:
        rows = self._store.rows(
            "SELECT photo, as_of FROM photos JOIN samples INDEXED BY samples_in_brief "
            f"ON photo = id WHERE count AND {condition} ORDER BY newest_label",
            cluster,
        )
        return [Source(*row) for row in rows]

    def _guests(self, condition: str, cluster: int) -> list[Source]:
        query = f"SELECT id FROM guests WHERE aside IS NULL AND {condition} ORDER BY id"
        return [Source(row[0], guest=True) for row in self._store.rows(query, cluster)]

    def read(self, sources: Sequence[Source], budget: int | None = None) -> list[bytes]:
        """Each source's samples: all of them, or its share of `budget`."""
        length = -1 if budget is None else quota(budget, len(sources)) * SAMPLE.itemsize
        places = [("guests" if one.guest else "samples", one.id) for one in sources]
        return self._store.blob_starts("samples", places, length)

    def digests(self) -> set[bytes]:
        """Of every source, so that none is taken in twice."""
        own = self._store.rows("SELECT photo FROM samples")
        return {row[0] for row in self._store.rows("SELECT digest FROM guests")} | {
            digest(*self.read([Source(photo)])) for (photo,) in own
        }

    def add_guest(self, cluster: int, merge: int, profile: Profile, samples: bytes) -> None:
        event = self._store.record("take samples")
        self._store.insert(
            "guests",
            id=event,
            cluster=cluster,
            merge=merge,
            profile=profile.to_bytes(),
            digest=digest(samples),
            samples=samples,
        )
        self._store.cluster_changed(cluster, event)
