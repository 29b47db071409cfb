"""The samples that a study has drawn from its own photographs."""

from sqlite3 import Row
from typing import NamedTuple

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.labels import DRUSEN
from drusenstudio.learning.features import FEATURE_SET
from drusenstudio.learning.packs import PackedSource
from drusenstudio.learning.samples import SAMPLE, draw_samples
from drusenstudio.parallel import Progress, ahead, or_refusal
from drusenstudio.study.changes import DUE, Topic
from drusenstudio.study.learning.labels import Labelling
from drusenstudio.study.photos import Photos
from drusenstudio.study.storage.store import Store

_IN_BRIEF = "samples INDEXED BY samples_in_brief"


class Source(NamedTuple):
    """Where one photograph's samples are stored: a row of the table "samples" or "guests"."""

    table: str
    row: int


class Samples:
    """Draws samples from labelled photographs, and stores them so that a retrain reads no picture."""

    def __init__(self, store: Store, photos: Photos, labelling: Labelling) -> None:
        self._store, self._photos, self._labelling = store, photos, labelling

    def resample(self, progress: Progress | None) -> list[str]:
        """Bring the samples up to date with the labels. Returns a message for each unreadable photograph."""
        stale = self._store.rows(
            "SELECT photo, lesion, changed FROM label_changes JOIN members USING (photo) "
            f"LEFT JOIN {_IN_BRIEF} USING (photo, lesion) "
            "WHERE (changed IS NOT as_of OR features IS NOT ?) "
            f"AND (as_of OR (cluster, lesion) IN ({DUE})) ORDER BY photo",
            FEATURE_SET,
        )
        drawn = ahead(or_refusal(self._draw), [(row[0], row[1]) for row in stale], progress)
        unreadable = []
        for found, (photo, lesion, as_of) in zip(drawn, stale, strict=True):
            if isinstance(found, InputError):
                self._store.change("DELETE FROM samples WHERE photo = ?", photo)
                unreadable.append(str(found))
                continue
            self._store.replace(
                "samples",
                photo=photo,
                lesion=lesion,
                as_of=as_of,
                features=FEATURE_SET,
                count=len(found),
                samples=found.tobytes(),
            )
        return list(dict.fromkeys(unreadable))

    def _draw(self, wanted: tuple[int, str]) -> np.ndarray:
        photo, lesion = self._photos.by_id(wanted[0]), wanted[1]
        if (labels := self._labelling.for_cluster(photo, lesion)) is None:
            return np.empty(0, SAMPLE)
        retina = self._photos.retina(photo)
        marks = retina.field.labels_to_working(labels.marks)
        return draw_samples(retina, marks, labels.approved, lesion == DRUSEN)

    def of(self, topic: Topic) -> list[Source]:
        """The photographs here that teach an ensemble."""
        rows = self._store.rows(
            f"SELECT samples.id FROM members JOIN {_IN_BRIEF} USING (photo) "
            "WHERE count AND cluster = ? AND lesion = ?",
            *topic,
        )
        return [Source("samples", row) for (row,) in rows]

    def own_sources(self) -> set[str]:
        """The codes by which packs know this study's labels, past and present."""
        return {source for (source,) in self._store.rows("SELECT source FROM label_changes")}

    def for_pack(
        self, progress: Progress | None
    ) -> tuple[list[tuple[int | None, PackedSource]], list[str]]:
        """Each source with its cluster, and why some photographs are left out.

        A source that teaches no more is withdrawn, and has no cluster. Samples that are out of
        date are drawn but not stored, since the study may be frozen or read-only.
        """
        rows = self._store.rows(
            "SELECT photo, lesion, source, changed, iif(apart, NULL, cluster) AS cluster, "
            "iif(changed = as_of AND features = ?, samples, NULL) AS samples "
            "FROM label_changes LEFT JOIN samples USING (photo, lesion) "
            "LEFT JOIN members USING (photo) LEFT JOIN clusters ON clusters.id = cluster",
            FEATURE_SET,
        )

        def samples_of(row: Row) -> bytes:
            if not row["cluster"]:
                return b""
            stored: bytes | None = row["samples"]
            return self._draw((row["photo"], row["lesion"])).tobytes() if stored is None else stored

        sources, unreadable = [], []
        for row, found in zip(rows, ahead(or_refusal(samples_of), rows, progress), strict=True):
            if isinstance(found, InputError):
                unreadable.append(str(found))
            else:
                packed = PackedSource(
                    row["source"], row["changed"], row["lesion"], FEATURE_SET, found
                )
                sources.append((row["cluster"] if found else None, packed))
        return sources, unreadable
