"""A study's glaucoma side: each disc's examination, graders' corrections, and the model in use."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.fundus.disc import Ellipse, Outlines
from drusenstudio.glaucoma.features import Examination, examine
from drusenstudio.glaucoma.model import SHIPPED, Finding, GlaucomaModel
from drusenstudio.parallel import Progress, ahead
from drusenstudio.study.events import Events
from drusenstudio.study.graders import Graders
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store


def _outlines(stored: dict[str, dict[str, float]] | None) -> Outlines | None:
    return Outlines(Ellipse(**stored["disc"]), Ellipse(**stored["cup"])) if stored else None


class Discs:
    """Reached as `study.glaucoma`."""

    def __init__(self, store: Store, graders: Graders, events: Events, photos: Photos) -> None:
        self._store, self._graders, self._events, self._photos = store, graders, events, photos
        self._load = lru_cache(1)(self._read_model)

    def _read_model(self, model_id: int | None) -> GlaucomaModel:
        stored = self._store.value("SELECT model FROM glaucoma_models WHERE id = ?", model_id)
        return GlaucomaModel.from_bytes(stored) if stored else GlaucomaModel.load(SHIPPED)

    @property
    def model(self) -> GlaucomaModel:
        return self._load(self._store.value("SELECT max(id) FROM glaucoma_models"))

    def use_model(self, model: GlaucomaModel | None) -> None:
        """Keep a copy in the study. None goes back to the shipped model."""
        with self._store.transaction():
            event = self._events.record("use glaucoma model")
            self._store.insert("glaucoma_models", id=event, model=model and model.to_bytes())

    def calibrate(self, healthy: Sequence[Photo], progress: Progress | None = None) -> None:
        """Teach the model this camera, from eyes that are known to be healthy."""
        self.use_model(self.model.calibrated(list(ahead(self._examination, healthy, progress))))

    def finding(self, photo: Photo) -> Finding:
        if self._graders.blinded:
            return Finding("the grader is blinded")
        return self.model.assess(self._examination(photo))

    def findings(self, photos: Sequence[Photo], progress: Progress | None = None) -> list[Finding]:
        return list(ahead(self.finding, photos, progress))

    def known_findings(self) -> dict[int, Finding]:
        """By photograph id, for those already examined."""
        if self._graders.blinded:
            return {}
        model, rows = self.model, self._store.rows("SELECT photo, examination FROM examinations")
        return {photo: model.assess(_from_json(stored)) for photo, stored in rows}

    def corrected(self, photo: Photo) -> Outlines | None:
        stored = self._store.value("SELECT outlines FROM disc_outlines WHERE photo = ?", photo.id)
        return _outlines(json.loads(stored or "null"))

    def correct(self, photo: Photo, outlines: Outlines | None) -> None:
        """Replace the automatic outlines. None goes back to them."""
        if outlines and not all(
            np.isfinite(list(asdict(one).values())).all() and min(one.height_px, one.width_px) >= 1
            for one in (outlines.disc, outlines.cup)
        ):
            raise InputError(f"{photo.name}: an outline must be at least a pixel across")
        with self._store.transaction():
            self._photos.require(photo)
            self._events.record("outline disc", photo.id)
            self.keep_outlines(photo.id, json.dumps(outlines and asdict(outlines)))

    def keep_outlines(self, photo: int, stored: str) -> None:
        """Store outlines that have been checked and recorded, here or in a copy of the study."""
        self._store.replace("disc_outlines", photo=photo, outlines=stored)
        self._store.change("DELETE FROM examinations WHERE photo = ?", photo)

    def _examination(self, photo: Photo) -> Examination:
        """It is kept, unless the photograph's outlines were corrected while it was examined."""
        self._photos.require(photo)
        query = "SELECT examination FROM examinations WHERE photo = ?"
        if stored := self._store.value(query, photo.id):
            return _from_json(stored)
        corrected = self.corrected(photo)
        examination = examine(self._photos.pixels(photo), self._photos.field(photo), corrected)
        if not self._store.read_only:
            stored = json.dumps(asdict(examination), default=np.ndarray.tolist)
            with self._store.transaction():
                self._photos.require(photo)
                if self.corrected(photo) == corrected:
                    self._store.replace(
                        "examinations", photo=photo.id, features="disc-1", examination=stored
                    )
        return examination


def _from_json(stored: str) -> Examination:
    found = json.loads(stored)
    features, camera = (found[name] and np.array(found[name]) for name in ("features", "camera"))
    return Examination(found["problem"], _outlines(found["outlines"]), features, camera)
