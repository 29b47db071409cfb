"""Estimates how far a retrain has moved the areas of photographs that nobody touched."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from drusenstudio.errors import DrusenStudioError
from drusenstudio.learning.boosting import Ensemble, Starter
from drusenstudio.learning.features import eye_texture
from drusenstudio.learning.knowledge import Knowledge
from drusenstudio.learning.retina import Retina
from drusenstudio.learning.samples import representative_pixels, samples_at
from drusenstudio.parallel import Progress, counted
from drusenstudio.study.photos import Photos
from drusenstudio.study.storage.store import Store

_WITNESSES = 6
_NOTABLE_SHARE = 0.25
_NOTABLE_PX = 150  # for each photograph, at the working scale: about one large druse


@dataclass(frozen=True)
class Shift:
    """The predicted area of a few other photographs after a retrain, as a share of that before."""

    lesion: str
    photos: int
    ratio: float

    def __str__(self) -> str:
        change = f"{'rose' if self.ratio > 1 else 'fell'} by about {abs(self.ratio - 1):.0%}"
        checked = "one other photograph" if self.photos == 1 else f"{self.photos} other photographs"
        return f"After what it has just learnt, the predicted area of {self.lesion} in {checked} {change}."


class Shifts:
    """Compares two states of the models on a few photographs that have no labels."""

    def __init__(self, store: Store, photos: Photos) -> None:
        self._store, self._photos = store, photos
        self._witness = lru_cache(4 * _WITNESSES)(self._survey)

    def _survey(self, photo_id: int) -> tuple[np.ndarray, ...]:
        """Samples that stand for a photograph, the area that each stands for, and the eye's texture.

        Its features are not kept, as it is not on screen.
        """
        photos = self._photos
        photo = photos.by_id(photo_id)
        geometry = photos.geometry(photo)
        retina = Retina(photos.pixels(photo), photos.field(photo), geometry.disc, geometry.fovea)
        pixels, areas_px = representative_pixels(retina)
        return samples_at(retina, pixels), areas_px, retina.get(eye_texture)

    def _area_px(self, photo_id: int, ensemble: Ensemble | Starter) -> float:
        samples, areas_px, texture = self._witness(photo_id)
        outlined = (ensemble.vote_on(samples) > 0) & ensemble.caution.spares(samples, texture)
        return float(areas_px[outlined].sum())

    def between(
        self, before: Knowledge, after: Knowledge, progress: Progress | None
    ) -> Shift | None:
        """The shift, if it is large, on a few unlabelled photographs whose model has changed."""
        changed = {
            cluster: (old, new)
            for cluster in after.profiles.keys() & before.profiles.keys()
            if (old := before.model_of(cluster).ensemble)
            != (new := after.model_of(cluster).ensemble)
            and isinstance(old, Ensemble | Starter)
            and isinstance(new, Ensemble | Starter)
        }
        rows = self._store.rows(
            "SELECT photo, cluster FROM members WHERE photo NOT IN "
            "(SELECT photo FROM label_changes WHERE lesion = ? AND photo) ORDER BY photo DESC",
            after.lesion,
        )
        areas = []
        for photo, cluster in counted([x for x in rows if x[1] in changed][:_WITNESSES], progress):
            with suppress(DrusenStudioError):  # a missing copy is reported when it is opened
                areas.append([self._area_px(photo, one) for one in changed[cluster]])
        was, now = np.reshape(areas, (-1, 2)).sum(axis=0)
        if not was or abs(now - was) < max(_NOTABLE_SHARE * was, _NOTABLE_PX * len(areas)):
            return None
        return Shift(after.lesion, len(areas), float(now / was))
