"""The study's grading form: its own questions, and which answers are required."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from drusenstudio.errors import InputError
from drusenstudio.grading.observations import Observations
from drusenstudio.grading.questions import (
    BUILT_IN,
    BUILT_IN_BY_NAME,
    Kind,
    Question,
    Value,
    own_question,
)
from drusenstudio.names import folded
from drusenstudio.study.events import Events
from drusenstudio.study.storage.ordering import stamp_after
from drusenstudio.study.storage.store import Store, now

_TAKEN_LABELS = ("subject", "eye", "date", "visit")


class Form:
    """Reached as `study.grading.form`. A question can be given by its name or by its label."""

    def __init__(self, store: Store, events: Events) -> None:
        self._store, self._events = store, events

    def questions(self, retired: bool = False) -> list[Question]:
        """The built-in questions and then the study's own. With `retired`, also those not asked."""
        questions = {question.name: question for question in BUILT_IN}
        for row in self._store.rows("SELECT * FROM questions ORDER BY added, name"):
            question = BUILT_IN_BY_NAME.get(row["name"]) or own_question(
                row["label"], row["kind"], json.loads(row["answers"])
            )
            questions[row["name"]] = replace(
                question,
                name=row["name"],
                required=bool(row["required"]),
                retired=bool(row["retired"]),
            )
        return [one for one in questions.values() if retired or not one.retired]

    def question(self, name: str) -> Question:
        """The question with this name or label. Raises InputError if the study has none."""
        if question := self._find(name):
            return question
        known = ", ".join(one.name for one in self.questions())
        raise InputError(f"the study has no observation named {name!r}: use one of {known}")

    def _find(self, name: str) -> Question | None:
        questions = self.questions(retired=True)
        named = [one for one in questions if one.name == name]
        labelled = [one for one in questions if folded(one.label) == folded(name)]
        return next(iter(named + labelled), None)

    def add(
        self, label: str, kind: str, answers: Iterable[str] = (), required: bool | None = None
    ) -> Question:
        """Add a "choice", "number" or "text" question, or change the one that has this label.

        Answers already given are kept, so a question cannot change its kind. It stays as
        required as it was, unless `required` is given.
        """
        question = own_question(label, kind, answers)
        held = self._find(question.label) or self._find(question.name)
        if folded(question.label) in _TAKEN_LABELS or (held and not held.own):
            raise InputError(f"the form already asks for {question.label}: choose another name")
        if held and folded(held.label) != folded(question.label):
            raise InputError(f"{question.label!r} is too like {held.label!r}: choose another name")
        if held and held.kind != question.kind:
            raise InputError(
                f"the study has used {held.label!r} for a {held.kind} field: choose another name"
            )
        if required is None:
            required = bool(held and held.required)
        self._keep(question := replace(question, required=required))
        return question

    def require(self, name: str, required: bool = True) -> None:
        """Say whether the window is to ask for an answer before it approves."""
        question = self.question(name)
        if question.name == "query":
            raise InputError("the query flag is always on or off, so it cannot be required")
        self._keep(replace(question, required=bool(required)))

    def retire(self, name: str) -> None:
        """Stop asking one of the study's own questions. Its answers are kept, and exported."""
        if not (question := self.question(name)).own:
            raise InputError(f"{question.label} is built in, so it cannot be taken off the form")
        self._keep(replace(question, retired=True))

    def _keep(self, question: Question) -> None:
        with self._store.transaction():
            if question == self._find(question.name):
                return
            self._events.record("change form", question=question.label)
            latest = self._store.value("SELECT coalesce(max(changed), 0) FROM questions")
            stamp = stamp_after(latest, now())
            added = self._store.value("SELECT added FROM questions WHERE name = ?", question.name)
            self._store.replace(
                "questions",
                name=question.name,
                changed=stamp,
                label=question.label,
                kind=question.kind.value,
                answers=json.dumps(question.answers if question.own else []),
                required=question.required,
                retired=question.retired,
                added=added or stamp,
            )

    def take_from(self, copy: "Form") -> None:
        """Bring in a copy's questions. Where both have one, the later definition stands."""
        ours = {row["name"]: row for row in self._store.rows("SELECT * FROM questions")}
        for theirs in copy._store.rows("SELECT * FROM questions"):
            held = ours.get(theirs["name"], theirs)
            later = max(held, theirs, key=tuple)  # by `changed`, and then by the other columns
            added = min(held["added"], theirs["added"])
            self._store.replace("questions", **{**dict(later), "added": added})

    def checked(self, answers: Mapping[str, Any]) -> dict[str, Value]:
        """Answers under their questions' names. Raises InputError for one that cannot be right."""
        checked = {}
        for name, value in answers.items():
            question = BUILT_IN_BY_NAME.get(name) or self.question(name)
            checked[question.name] = question.checked(value) if question.own else value
        return checked

    def missing(self, observed: Observations, gradable: bool = True) -> list[Question]:
        """The required questions that have no answer.

        A photograph that cannot be graded needs no findings, only the required texts.
        """
        return [
            one
            for one in self.questions()
            if one.required
            and observed.get(one.name) is None
            and (gradable or one.kind == Kind.TEXT or one.name == "gradable")
        ]
