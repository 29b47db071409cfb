"""A study's glaucoma side: each disc's examination, outlines and reading, and the model in use."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from drusenstudio.errors import ApprovedError, InputError, StudyError
from drusenstudio.fundus.limits import MOST_STRETCH, stretch_in_words, times_stretched
from drusenstudio.fundus.outlines import Outlines
from drusenstudio.glaucoma.features import Anchors, Examination, examine
from drusenstudio.glaucoma.model import Finding, GlaucomaModel
from drusenstudio.glaucoma.readings import Reading, Verdict, checked_answers
from drusenstudio.names import subject_key
from drusenstudio.parallel import Progress, ahead
from drusenstudio.study.disc_readings import DiscReadings
from drusenstudio.study.events import Events
from drusenstudio.study.glaucoma_models import GlaucomaModels
from drusenstudio.study.graders import Graders
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store


class _Given(NamedTuple):
    """What an examination starts from. A stored one is stale once this has changed."""

    anchors: Anchors
    outlines: Outlines | None

    def to_json(self) -> str:
        return json.dumps([self.anchors, self.outlines and asdict(self.outlines)])


class Discs:
    """Reached as `study.glaucoma`. Graders share the outlines, and each has their own readings."""

    def __init__(self, store: Store, graders: Graders, events: Events, photos: Photos) -> None:
        self._store, self._graders, self._events, self._photos = store, graders, events, photos
        self._models = GlaucomaModels(store, events)
        self._readings = DiscReadings(store, graders, events)
        # For each grader and photograph, the outlines that undo and redo go back to.
        self._steps: dict[tuple[str, int, bool], list[Outlines | None]] = defaultdict(list)

    # The model

    @property
    def model(self) -> GlaucomaModel:
        """The model in use, at the study's prevalence."""
        return self._models.in_use()

    def use_model(self, model: GlaucomaModel | None) -> None:
        """Keep a copy in the study, and take its prevalence. None goes back to the shipped model."""
        self._models.use(model, with_its_prevalence=model is not None)

    def set_prevalence(self, prevalence: float) -> None:
        """Give risks for a population in which this share has glaucoma."""
        self._models.set_prevalence(prevalence)

    @property
    def moved_to_new_model(self) -> bool:
        """Whether the study used the first release's shipped model, and its user is yet to be told."""
        return self._models.moved()

    def acknowledge_move(self) -> None:
        self._models.acknowledge_move()

    def calibrate(self, healthy: Sequence[Photo], progress: Progress | None = None) -> None:
        """Refine the model for this camera, from eyes known to be healthy. An eye counts once."""
        model, eyes = self.model, set()
        examined = ahead(partial(self._examination, model), healthy, progress)
        kept = []
        for photo, examination in zip(healthy, examined, strict=True):
            subject, side = self._photos.details(photo).subject, self._photos.geometry(photo).eye
            eye = (subject_key(subject), side) if subject and side else photo.id
            if eye not in eyes:
                kept.append(examination)
            if not examination.problem:
                eyes.add(eye)
        try:
            calibrated = model.calibrated(kept)
        except InputError as error:
            repeats = len(healthy) - len(kept)
            note = f" ({repeats} more show an eye that was already counted)" if repeats else ""
            raise InputError(f"{error}{note}") from None
        self._models.use(calibrated, with_its_prevalence=False)

    # Findings

    def finding(self, photo: Photo) -> Finding:
        if self._graders.masking.model:
            return Finding("the grader is blinded")
        model = self.model
        return _assess(model, self._examination(model, photo), self.reading(photo))

    def findings(self, photos: Sequence[Photo], progress: Progress | None = None) -> list[Finding]:
        return list(ahead(self.finding, photos, progress))

    def known_findings(self) -> dict[int, Finding]:
        """By photograph id, for those whose stored examination still holds."""
        if self._graders.masking.model:
            return {}
        model, findings = self.model, {}
        query = "SELECT photo FROM examinations WHERE features = ?"
        for (photo_id,) in self._store.rows(query, model.feature_set):
            with self._store.transaction(write=False):
                if not self._store.value("SELECT 1 FROM photos WHERE id = ?", photo_id):
                    continue  # removed meanwhile
                photo = self._photos.by_id(photo_id)
                stored, reading = (
                    self._stored(model, photo, self._given(photo)),
                    self.reading(photo),
                )
            if stored:
                findings[photo_id] = _assess(model, stored, reading)
        return findings

    def anchors(self, photo: Photo) -> Anchors:
        """The landmarks and side that the examination starts from, with any grader's corrections."""
        geometry = self._photos.geometry(photo)
        return Anchors(geometry.disc, geometry.fovea, geometry.eye)

    def um_per_px(self, photo: Photo) -> float | None:
        return self._photos.geometry(photo).um_per_px

    def _given(self, photo: Photo) -> _Given:
        return _Given(self.anchors(photo), self.reading(photo).outlines or self.corrected(photo))

    def _stored(self, model: GlaucomaModel, photo: Photo, given: _Given) -> Examination | None:
        aspect = self._photos.geometry(photo).pixel_aspect
        if times_stretched(aspect) > MOST_STRETCH:  # a stretch changes the disc's shape
            return Examination(stretch_in_words(aspect))
        stored = self._store.value(
            "SELECT examination FROM examinations WHERE photo = ? AND features = ? AND given = ?",
            photo.id,
            model.feature_set,
            given.to_json(),
        )
        return _from_json(stored) if stored else None

    def _examination(self, model: GlaucomaModel, photo: Photo) -> Examination:
        given = self._given(photo)
        if stored := self._stored(model, photo, given):
            return stored
        pixels, field = self._photos.pixels(photo), self._photos.field(photo)
        examination = examine(pixels, field, *given, model.feature_set)
        if not self._store.read_only:
            with self._store.transaction():
                self._photos.require(photo)
                self._store.replace(
                    "examinations",
                    photo=photo.id,
                    features=model.feature_set,
                    given=given.to_json(),
                    examination=json.dumps(asdict(examination), default=np.ndarray.tolist),
                )
        return examination

    # Outlines

    def corrected(self, photo: Photo) -> Outlines | None:
        stored = self._store.value("SELECT outlines FROM disc_outlines WHERE photo = ?", photo.id)
        return _outlines(json.loads(stored or "null"))

    def correct(self, photo: Photo, outlines: Outlines | None) -> None:
        """Replace the automatic outlines. None goes back to them."""
        if outlines and not all(
            np.isfinite(one.outline()).all() and min(one.extent_px) >= 1 and one.radius_px >= 0.5
            for one in (outlines.disc, outlines.cup)
        ):
            title = self._graders.title(photo)
            raise InputError(f"{title}: an outline must be at least a pixel across")
        before = self._change_outlines(photo, outlines)
        self._history(photo, redo=False).append(before)
        self._history(photo, redo=True).clear()

    def can_step(self, photo: Photo, redo: bool) -> bool:
        return bool(self._history(photo, redo))

    def step(self, photo: Photo, redo: bool) -> bool:
        """Undo or redo a correction made since the study was opened. False if there is none."""
        if not (steps := self._history(photo, redo)):
            return False
        self._history(photo, not redo).append(self._change_outlines(photo, steps[-1]))
        steps.pop()
        return True

    def _history(self, photo: Photo, redo: bool) -> list[Outlines | None]:
        return self._steps[self._graders.present, photo.id, redo]

    def _change_outlines(self, photo: Photo, outlines: Outlines | None) -> Outlines | None:
        """Returns the corrections that were there before."""
        with self._store.transaction():
            self._open_reading(photo)
            before = self.corrected(photo)
            self._events.record("outline disc", photo.id)
            self.keep_outlines(photo.id, json.dumps(outlines and asdict(outlines)))
        return before

    def keep_outlines(self, photo: int, stored: str) -> None:
        """Store outlines that have been checked and recorded, here or in a copy of the study."""
        self._store.replace("disc_outlines", photo=photo, outlines=stored)

    # Readings

    def reading(self, photo: Photo) -> Reading:
        """The present grader's verdict and signs."""
        return self._readings.standing(photo.id).get(photo.id, Reading())

    def readings(self) -> dict[int, Reading]:
        """The present grader's readings, by photograph id."""
        return self._readings.standing()

    def read(self, photo: Photo, **answers: Any) -> None:
        """Set this grader's verdict, notch, haemorrhage or nerve_fibre_defect."""
        with self._store.transaction():
            reading = replace(self._open_reading(photo), **checked_answers(answers))
            self._readings.record(photo.id, reading)

    def approve(self, photo: Photo) -> None:
        """Freeze this grader's reading, with the outlines that they see."""
        outlines, assisted = self.finding(photo).outlines, not self._graders.masking.model
        with self._store.transaction():
            if (reading := self._open_reading(photo)).verdict is None:
                title = self._graders.title(photo)
                raise StudyError(f"{title}: give a verdict on the disc before approving it")
            frozen = replace(reading, approved=True, assisted=assisted, outlines=outlines)
            self._readings.record(photo.id, frozen)

    def reopen(self, photo: Photo) -> None:
        """Let an approved reading be changed again. The approval stays in the history."""
        with self._store.transaction():
            if (reading := self.reading(photo)).approved:
                opened = replace(reading, approved=False, assisted=None, outlines=None)
                self._readings.record(photo.id, opened)

    def adopt_reading(self, row: Mapping[str, Any]) -> None:
        """Store a row of a copy's `disc_readings`, whose `id` and `photo` are already this study's.

        Its event, "read disc", must have been adopted under that id.
        """
        self._readings.adopt(row)

    def _open_reading(self, photo: Photo) -> Reading:
        self._photos.require(photo)
        if (reading := self.reading(photo)).approved:
            title = self._graders.title(photo)
            raise ApprovedError(f"{title}: its disc reading is approved. Reopen it first.")
        return reading


def _assess(model: GlaucomaModel, examination: Examination, reading: Reading) -> Finding:
    if reading.verdict == Verdict.UNGRADABLE:
        examination = replace(examination, problem="the grader found the disc ungradable")
    return model.assess(examination)


def _outlines(stored: dict[str, dict[str, Any]] | None) -> Outlines | None:
    return Outlines.from_json(stored) if stored else None


def _from_json(stored: str) -> Examination:
    found = json.loads(stored)
    features, camera = (found[name] and np.array(found[name]) for name in ("features", "camera"))
    return Examination(found["problem"], _outlines(found["outlines"]), features, camera)
