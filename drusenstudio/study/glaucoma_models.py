"""The glaucoma model that a study uses, and the prevalence at which it gives risks."""

from dataclasses import replace
from functools import lru_cache

from drusenstudio.glaucoma import check_prevalence
from drusenstudio.glaucoma.model import GlaucomaModel
from drusenstudio.study.events import Events
from drusenstudio.study.storage.store import Store

_PREVALENCE, _MOVE_KNOWN = "glaucoma prevalence", "glaucoma move known"
_CALIBRATION_LOST = " It replaces the earlier shipped model, and that one's calibration."


class GlaucomaModels:
    """Stores a study's glaucoma models, and knows which is in use."""

    def __init__(self, store: Store, events: Events) -> None:
        self._store, self._events = store, events
        self._load = lru_cache(1)(self._read)

    def _read(self, model_id: int | None) -> tuple[GlaucomaModel, bool]:
        """The model, and whether the shipped one stands in for what the study had."""
        stored = self._store.value("SELECT model FROM glaucoma_models WHERE id = ?", model_id)
        if not stored:
            return GlaucomaModel.load(), bool(self._store.setting("had first glaucoma model"))
        model = GlaucomaModel.from_bytes(stored)
        if not model.is_first_shipped:
            return model, False
        shipped = GlaucomaModel.load()
        description = shipped.about["description"] + _CALIBRATION_LOST * bool(model.shifts.any())
        return replace(shipped, about=shipped.about | {"description": description}), True

    def _newest(self) -> tuple[GlaucomaModel, bool]:
        return self._load(self._store.value("SELECT max(id) FROM glaucoma_models"))

    def in_use(self) -> GlaucomaModel:
        model, _ = self._newest()
        return model.at_prevalence(self._store.setting(_PREVALENCE) or model.prevalence)

    def use(self, model: GlaucomaModel | None, with_its_prevalence: bool) -> None:
        with self._store.transaction():
            event = self._events.record("use glaucoma model")
            self._store.insert("glaucoma_models", id=event, model=model and model.to_bytes())
            self.acknowledge_move()
            if with_its_prevalence:
                self._store.set_setting(_PREVALENCE, None)

    def set_prevalence(self, prevalence: float) -> None:
        prevalence = check_prevalence(prevalence)
        with self._store.transaction():
            self._events.record("set glaucoma prevalence", prevalence=prevalence)
            self._store.set_setting(_PREVALENCE, prevalence)

    def moved(self) -> bool:
        return self._newest()[1] and not self._store.setting(_MOVE_KNOWN)

    def acknowledge_move(self) -> None:
        self._store.set_setting(_MOVE_KNOWN, True)
