"""The questions on the grading form: the built-in ones, and the shape of a study's own."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from numbers import Real
from typing import Any

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.names import folded

Value = bool | str | float | None
"""An answer. None is unanswered."""

QUESTIONABLE = "questionable"
"""The grader has looked and cannot be sure. The stage then allows for both yes and no."""

SIZES = ("none", "small", "medium", "large")
DRUSEN_TYPES = ("none", "hard", "soft distinct", "soft indistinct", "calcified")
NON_CENTRAL_ATROPHY, CENTRAL_ATROPHY = "non-central atrophy", "central atrophy"
NEOVASCULAR = "neovascular"
LATE_KINDS = (NON_CENTRAL_ATROPHY, CENTRAL_ATROPHY, NEOVASCULAR)
LATE_WITHOUT_KIND = {"none": False, "late, kind not given": True}
"""The words that a script may give in place of False and True."""

OWN_PREFIX = "field_"
"""It starts the name of each of a study's own questions, so that none can clash with a column."""

_LONGEST_LABEL, _LONGEST_TEXT = 48, 2000


class Kind(StrEnum):
    CHOICE = "choice"
    NUMBER = "number"
    TEXT = "text"


@dataclass(frozen=True)
class Question:
    """One box of the form. `name` is for scripts and columns, and `label` is for people.

    A choice has `answers`, and `yes_no` gives the words for True and False among them. `blank` is
    the word for no answer. A `retired` question is no longer asked, but its answers are kept.
    """

    name: str
    label: str
    kind: Kind = Kind.CHOICE
    answers: tuple[bool | str, ...] = ()
    required: bool = False
    retired: bool = False
    blank: str = "not answered"
    yes_no: tuple[str, str] = ("yes", "no")

    @property
    def own(self) -> bool:
        """Whether the study defined it."""
        return self.name.startswith(OWN_PREFIX)

    @property
    def free_text(self) -> bool:
        """Whether an answer can hold anything, a patient's name included."""
        return self.kind == Kind.TEXT

    @property
    def is_finding(self) -> bool:
        """Whether it describes the eye, so that two graders can agree or differ on it."""
        return not self.free_text and self.name != "query"

    def in_words(self, value: Value) -> str:
        """An answer as a clinician would say it."""
        if value is None:
            return self.blank
        if isinstance(value, bool):
            return self.yes_no[0] if value else self.yes_no[1]
        return value if isinstance(value, str) else f"{value:.15g}"

    def checked(self, value: Any) -> Value:
        """An answer as it is stored. Raises InputError for one that this question cannot have."""
        if value is None or (isinstance(value, str) and not value.strip()):
            return False if self.name == "query" else None
        if isinstance(value, np.bool_):
            value = bool(value)
        if self.kind == Kind.NUMBER:
            if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(f"{self.label} must be a finite number, not {value!r}")
            return float(value)
        if self.kind == Kind.TEXT:
            if not isinstance(value, str) or len(value) > _LONGEST_TEXT:
                raise InputError(f"{self.label} must be text of up to {_LONGEST_TEXT:,} characters")
            return value.strip()
        for answer in self.answers:
            if value is answer or (isinstance(value, str) and _same_words(value, answer)):
                return answer
        allowed = ", ".join(map(repr, self.answers))
        raise InputError(f"{self.name} is None or one of {allowed}, not {value!r}")


def _same_words(given: str, answer: bool | str) -> bool:
    return isinstance(answer, str) and folded(given) == folded(answer)


BUILT_IN = (
    Question("gradable", "Gradable", answers=(False, True), blank="automatic"),
    Question("pigment", "Pigment change", answers=(False, True, QUESTIONABLE)),
    Question("reticular", "Pseudodrusen", answers=(False, True, QUESTIONABLE)),
    Question("drusen_size", "Largest druse", answers=SIZES, blank="as measured"),
    Question("drusen_type", "Drusen type", answers=(*DRUSEN_TYPES, QUESTIONABLE)),
    Question(
        "late_amd",
        "Late AMD",
        answers=(False, *LATE_KINDS, True, QUESTIONABLE),
        yes_no=("late, kind not given", "none"),
    ),
    Question("query", "Query", answers=(False, True)),
    Question("comment", "Comment", Kind.TEXT, blank=""),
)
BUILT_IN_BY_NAME = {question.name: question for question in BUILT_IN}


def own_question(label: str, kind: str, answers: Iterable[str] = ()) -> Question:
    """Make one of a study's own questions, named after its label. Raises InputError."""
    if kind not in tuple(Kind):
        raise InputError(f"a field is a choice, a number or text, not {kind!r}")
    label = _short_text(label, "a field's name")
    if not (words := re.findall(r"[^\W_]+", folded(label))):
        raise InputError(f"a field's name needs a letter or a digit, and {label!r} has none")
    if isinstance(answers, str):
        raise InputError(f"{label}: give its answers as a list, not as one text")
    choices = tuple(_short_text(answer, f"each answer of {label}") for answer in answers)
    if kind != Kind.CHOICE and choices:
        raise InputError(f"{label}: only a choice has a list of answers")
    if kind == Kind.CHOICE and not 2 <= len(choices) == len(set(map(folded, choices))):
        raise InputError(f"{label}: a choice needs two or more answers, all different")
    blank = "" if kind == Kind.TEXT else Question.blank
    return Question(OWN_PREFIX + "_".join(words), label, Kind(kind), choices, blank=blank)


def _short_text(given: object, what: str) -> str:
    text = " ".join(str(given).split())
    if not 0 < len(text) <= _LONGEST_LABEL or not text.isprintable():
        raise InputError(f"{what} must have 1 to {_LONGEST_LABEL} printable characters")
    return text
