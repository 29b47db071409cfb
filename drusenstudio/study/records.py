"""A photograph's details and geometry, and each grader's observations of it."""

import json
from dataclasses import replace
from typing import Any

from drusenstudio.errors import InputError, StudyError
from drusenstudio.fundus.survey import Survey
from drusenstudio.grading.details import Details, Observations
from drusenstudio.grading.geometry import Geometry, check_scale, settle
from drusenstudio.study.gradings import Gradings
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.store import Store


class Records:
    def __init__(self, store: Store, photos: Photos, gradings: Gradings) -> None:
        self._store, self._photos, self._gradings = store, photos, gradings

    def details(self, photo: Photo) -> Details:
        return Details.checked(**json.loads(self._photos.column(photo, "details")))

    def survey(self, photo: Photo) -> Survey:
        return Survey.from_json(json.loads(self._photos.column(photo, "survey")))

    def geometry(self, photo: Photo) -> Geometry:
        """Once the photograph is approved, only its eye can still be corrected."""
        details = self.details(photo)
        if approval := self._gradings.approval(photo):
            return replace(approval.geometry, eye=details.eye or approval.geometry.eye)
        return settle(self.survey(photo), details, self._photos.field(photo))

    def describe(self, photo: Photo, **changes: Any) -> None:
        with self._store.transaction():
            before, field = self.details(photo), self._photos.field(photo)
            try:
                details = Details.checked(**vars(before) | changes)
                check_scale(details, field)
            except InputError as error:
                raise InputError(f"{photo.name}: {error}") from None
            if details == before:
                return
            named_only = replace(
                before, subject=details.subject, eye=details.eye, date=details.date
            )
            if details != named_only and self._gradings.approval(photo):
                raise StudyError(
                    f"{photo.name} is approved. Reopen it to change its landmarks or scale."
                )
            self._store.record("describe", photo.id, changed=sorted(changes))
            self._keep(photo, details)

    def fill_in(self, photo: Photo, offered: Details, newer: set[str]) -> None:
        """Take those of the `offered` details that are `newer`, or were never given here."""
        known = vars(self.details(photo))
        filled = {
            name: value if name in newer else known[name] or value
            for name, value in vars(offered).items()
        }
        if filled != known:
            self._keep(photo, Details(**filled))

    def _keep(self, photo: Photo, details: Details) -> None:
        self._store.change(
            "UPDATE appearances SET details = ? WHERE photo = ?",
            json.dumps(vars(details)),
            photo.id,
        )
        self.index(photo)

    def index(self, photo: Photo) -> None:
        """Copy what the list shows and filters on to the photograph's own row."""
        details = self.details(photo)
        self._store.change(
            "UPDATE photos SET subject = ?, eye = ?, date = ? WHERE id = ?",
            *(details.subject, self.geometry(photo).eye, details.date, photo.id),
        )

    def observations(self, photo: Photo) -> Observations:
        query = "SELECT answers FROM observations WHERE photo = ? AND grader = ?"
        return Observations(
            **json.loads(self._store.value(query, photo.id, self._store.grader) or "{}")
        )

    def observe(self, photo: Photo, **changes: Any) -> None:
        with self._store.transaction():
            self._photos.require(photo)
            answers = json.dumps(vars(replace(self.observations(photo), **changes)))
            event = self._store.record("observe", photo.id, **changes)
            self._store.insert(
                "observations",
                replace=True,
                id=event,
                photo=photo.id,
                grader=self._store.grader,
                answers=answers,
            )
