"""Changes to a photograph's details, and each grader's observations of it."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from drusenstudio.errors import ApprovedError
from drusenstudio.grading.details import TEXTS, Details
from drusenstudio.grading.geometry import Geometry, revised
from drusenstudio.grading.observations import Observations
from drusenstudio.grading.questions import Value
from drusenstudio.grading.result import Result
from drusenstudio.study.changes import Changes
from drusenstudio.study.events import Events
from drusenstudio.study.graders import Graders
from drusenstudio.study.grading.approvals import Approvals
from drusenstudio.study.grading.form import Form
from drusenstudio.study.grading.subject_claims import SubjectClaims
from drusenstudio.study.grading.summaries import Summaries
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store

_IDENTITY = ("subject", "visit", "date")


def _changed(before: object, after: object) -> dict[str, Any]:
    return {name: value for name, value in vars(after).items() if value != getattr(before, name)}


class Records:
    """Checks, records and stores changes to details and to observations."""

    def __init__(
        self,
        store: Store,
        graders: Graders,
        events: Events,
        changes: Changes,
        photos: Photos,
        approvals: Approvals,
    ) -> None:
        self._store, self._graders, self._events, self._changes = store, graders, events, changes
        self._photos, self._approvals = photos, approvals
        self.subject_claims = SubjectClaims(store)
        self.form, self.summaries = Form(store, events), Summaries(store, photos, approvals)

    def geometry(self, photo: Photo) -> Geometry:
        """The geometry that the present grader sees. Approval freezes all of it but the eye."""
        if approval := self._approvals.standing(photo):
            return approval.geometry_with_eye(self._photos.details(photo).eye)
        return self._photos.geometry(photo)

    def describe(self, photo: Photo, **changes: Any) -> None:
        """Change some of a photograph's details. An approval closes its landmarks and scale."""
        if changes.keys() & _IDENTITY:
            self._graders.require_identity("change a subject, date or visit")
        with self._store.transaction():
            before, title = self._photos.details(photo), self._graders.title(photo)
            details = revised(title, before, changes, self._photos.field(photo))
            if details == before:
                return
            named_only = replace(before, **{name: getattr(details, name) for name in TEXTS})
            if details != named_only and self._approvals.standing(photo):
                raise ApprovedError(
                    f"{title} is approved. Reopen it to change its landmarks or scale."
                )
            self.put_details(photo, details)

    def put_details(self, photo: Photo, details: Details) -> None:
        """Record and store details that are known to be valid, such as those once stored."""
        with self._store.transaction():
            before = self._photos.details(photo)
            self._events.record("describe", photo.id, changed=sorted(_changed(before, details)))
            self._photos.keep_details(photo, details)
            if details.subject != before.subject:
                self.subject_claims.replace_all(photo)

    def observations(self, photo: Photo, grader: str | None = None) -> Observations:
        """A grader's answers: those frozen in their standing approval, or else those entered."""
        frozen = self._store.value(
            "SELECT observations FROM approvals WHERE photo = ? AND grader = ? AND reopened IS NULL",
            photo.id,
            grader or self._graders.present,
        )
        return (
            Observations.from_answers(json.loads(frozen)) if frozen else self.entered(photo, grader)
        )

    def entered(self, photo: Photo, grader: str | None = None) -> Observations:
        """The answers that a grader last entered. Only a merge sets them apart from an approval's."""
        query = "SELECT answers FROM observations WHERE photo = ? AND grader = ?"
        stored = self._store.value(query, photo.id, grader or self._graders.present)
        return Observations.from_answers(json.loads(stored or "{}"))

    def queries(self) -> list[tuple[int, str, str]]:
        """The photograph's id, the grader and the comment of each query, approved or not."""
        rows = self._store.rows(
            "SELECT photo, grader, coalesce(json_extract(in_force, '$.comment'), '') FROM "
            "(SELECT photo, grader, coalesce((SELECT observations FROM approvals WHERE photo = "
            "own.photo AND grader = own.grader AND reopened IS NULL), answers) AS in_force "
            "FROM observations AS own) WHERE json_extract(in_force, '$.query')"
        )
        return [(photo, grader, comment) for photo, grader, comment in rows]

    def observe(self, photo: Photo, /, **changes: Any) -> None:
        """Change some of the present grader's answers, each given by its question's name or label.

        An approval is never changed. It is replaced by an amendment, and stays in the history.
        """
        with self._store.transaction():
            self._photos.require(photo)
            self.enter(photo, self.form.checked(changes))

    def enter(self, photo: Photo, answers: Mapping[str, Value]) -> None:
        """Like `observe`, for answers that are known to be valid, such as those once stored."""
        with self._store.transaction():
            before, entered = self.observations(photo), self.entered(photo)
            after, now_entered = before.with_answers(answers), entered.with_answers(answers)
            if not (changed := entered.differences(now_entered) | before.differences(after)):
                return
            event = self._events.record("observe", photo.id, **changed)
            self._keep_entered(event, photo.id, self._graders.present, now_entered.answers())
            if after != before and (approval := self._approvals.standing(photo)):
                self._approvals.amend(photo, approval, after)
                self.summarise(photo)
            if before.gradable != after.gradable:
                self._changes.labels_changed(photo.id, event)

    def summarise(self, photo: Photo, results: Mapping[str, Result] | None = None) -> None:
        """Store the summary of the approval that the present grader has just made."""
        if approval := self._approvals.standing(photo):
            self.summaries.keep(photo, approval, results)

    def keep_observations(
        self, event: int, photo: int, grader: str, answers: dict[str, Any]
    ) -> None:
        """Store the answers that a merge has decided. `event` is the last that changed any."""
        self._keep_entered(event, photo, grader, answers)
        self._approvals.follow_merged_answers(photo, grader, answers)

    def _keep_entered(self, event: int, photo: int, grader: str, answers: dict[str, Any]) -> None:
        self._store.replace(
            "observations", id=event, photo=photo, grader=grader, answers=json.dumps(answers)
        )
