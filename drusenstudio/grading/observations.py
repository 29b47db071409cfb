"""What a grader answers about an eye, beside its masks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from drusenstudio.errors import InputError
from drusenstudio.grading.questions import (
    BUILT_IN,
    LATE_WITHOUT_KIND,
    OWN_PREFIX,
    QUESTIONABLE,
    Value,
)


@dataclass(frozen=True)
class Observations:
    """One grader's answers to the study's questions. None is unanswered, or automatic.

    `pigment`, `reticular` and `late_amd` may be "questionable", so compare them with True and
    False rather than testing their truth. `late_amd` is False for none, one of LATE_KINDS, or True
    for late AMD whose kind is not given. `query` flags the photograph for someone to look at.
    `own` holds (name, answer) for each of the study's own questions that has an answer.
    """

    pigment: bool | str | None = None
    late_amd: bool | str | None = None
    reticular: bool | str | None = None
    drusen_size: str | None = None
    gradable: bool | None = None
    drusen_type: str | None = None
    query: bool = False
    comment: str | None = None
    own: tuple[tuple[str, Value], ...] = ()

    def __post_init__(self) -> None:
        if isinstance(late := self.late_amd, str):
            object.__setattr__(self, "late_amd", LATE_WITHOUT_KIND.get(late, late))
        for question in BUILT_IN:
            object.__setattr__(self, question.name, question.checked(getattr(self, question.name)))

    @classmethod
    def from_answers(cls, answers: Mapping[str, Any]) -> Self:
        """Build observations from answers by the names of their questions. See `answers`."""
        built_in = {one.name: answers[one.name] for one in BUILT_IN if one.name in answers}
        own = {}
        for name in answers.keys() - built_in.keys():
            if not name.startswith(OWN_PREFIX):
                raise InputError(f"there is no observation named {name!r}")
            own[name] = answers[name]
        answered = sorted((name, value) for name, value in own.items() if value is not None)
        return cls(**built_in, own=tuple(answered))

    def answers(self) -> dict[str, Value]:
        """Every built-in answer, and the study's own that were given, by their questions' names."""
        return {one.name: getattr(self, one.name) for one in BUILT_IN} | dict(self.own)

    def get(self, name: str) -> Value:
        """The answer to the question of this name, or None if it has none."""
        return self.answers().get(name)

    def with_answers(self, changes: Mapping[str, Any]) -> Self:
        """A copy with some answers changed. None takes an answer away."""
        return self.from_answers({**self.answers(), **changes})

    def differences(self, other: "Observations") -> dict[str, Value]:
        """The answers of `other` that differ from these, with None for those that it lacks."""
        names = self.answers() | other.answers()
        return {name: other.get(name) for name in names if other.get(name) != self.get(name)}

    @property
    def is_late(self) -> bool | None:
        """Whether the eye has late AMD of any kind. None if that is unanswered or questionable."""
        return None if self.late_amd in (None, QUESTIONABLE) else bool(self.late_amd)
