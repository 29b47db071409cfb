"""A photograph's details and geometry, and each grader's observations of it."""

import json
from dataclasses import replace
from typing import Any

from drusenstudio.errors import ApprovedError
from drusenstudio.grading.details import TEXTS, Details, Observations
from drusenstudio.grading.geometry import Geometry, resolve_geometry, revised
from drusenstudio.names import folded
from drusenstudio.study.grading.gradings import Gradings
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store


def _changed(before: object, after: object) -> dict[str, Any]:
    return {name: value for name, value in vars(after).items() if value != getattr(before, name)}


class Records:
    def __init__(self, store: Store, photos: Photos, gradings: Gradings) -> None:
        self._store, self._photos, self._gradings = store, photos, gradings

    def geometry(self, photo: Photo) -> Geometry:
        """Once the photograph is approved, only its eye can still be corrected."""
        if approval := self._gradings.approval(photo):
            frozen = approval.geometry
            return replace(frozen, eye=self._photos.details(photo).eye or frozen.eye)
        return self._unfrozen(photo)

    def _unfrozen(self, photo: Photo) -> Geometry:
        photos = self._photos
        return resolve_geometry(photos.survey(photo), photos.details(photo), photos.field(photo))

    def describe(self, photo: Photo, **changes: Any) -> None:
        with self._store.transaction():
            before = self._photos.details(photo)
            details = revised(photo.name, before, changes, self._photos.field(photo))
            if details == before:
                return
            named_only = replace(before, **{name: getattr(details, name) for name in TEXTS})
            if details != named_only and self._gradings.approval(photo):
                raise ApprovedError(
                    f"{photo.name} is approved. Reopen it to change its landmarks or scale."
                )
            self._store.record("describe", photo.id, changed=sorted(_changed(before, details)))
            self.keep(photo, details)

    def keep(self, photo: Photo, details: Details) -> None:
        """Store details that have been checked and recorded, here or in a copy of the study."""
        self._store.change(
            "UPDATE appearances SET details = ? WHERE photo = ?",
            json.dumps(vars(details)),
            photo.id,
        )
        self.index(photo)

    def index(self, photo: Photo) -> None:
        """Copy what the list shows and filters on to the photograph's own row."""
        details = self._photos.details(photo)
        self._store.change(
            "UPDATE photos SET subject = ?, folded_subject = ?, eye = ?, date = ? WHERE id = ?",
            details.subject,
            folded(details.subject),
            self._unfrozen(photo).eye,
            details.date,
            photo.id,
        )

    def observations(self, photo: Photo) -> Observations:
        query = "SELECT answers FROM observations WHERE photo = ? AND grader = ?"
        return Observations(
            **json.loads(self._store.value(query, photo.id, self._store.grader) or "{}")
        )

    def observe(self, photo: Photo, **changes: Any) -> None:
        with self._store.transaction():
            self._photos.require(photo)
            before = self.observations(photo)
            if (after := replace(before, **changes)) == before:
                return
            event = self._store.record("observe", photo.id, **_changed(before, after))
            self._store.replace(
                "observations",
                id=event,
                photo=photo.id,
                grader=self._store.grader,
                answers=json.dumps(vars(after)),
            )
            if (before.gradable is False) != (after.gradable is False):
                self._store.labels_changed(photo.id, event)
