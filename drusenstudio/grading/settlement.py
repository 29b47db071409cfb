"""Makes one grading out of two: the masks that are kept, and the answers that must be chosen."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from drusenstudio.grading.disagreement import answers_conflict
from drusenstudio.grading.observations import Observations
from drusenstudio.grading.questions import Question, Value
from drusenstudio.grading.result import Answer, why_ungradable

Keep = Literal["first", "second", "both", "either"]


class Clash(NamedTuple):
    """A question that two graders answered differently."""

    question: Question
    first: Value
    second: Value


def combine_masks(first: Answer, second: Answer, keep: Keep) -> tuple[np.ndarray, np.ndarray]:
    """The bool mask that is kept, and the part that cannot be graded."""
    if keep in ("first", "second"):
        kept = first if keep == "first" else second
        return kept.mask, kept.ungradable
    combine = {"both": np.logical_and, "either": np.logical_or}[keep]
    return combine(first.mask, second.mask), first.ungradable | second.ungradable


def find_clashes(
    first: Observations, second: Observations, questions: Sequence[Question], quality: str
) -> list[Clash]:
    """The questions on which the settler has to choose. `quality` is the automatic flag.

    An unanswered question clashes with nothing. But a grader who leaves Gradable or Largest druse
    alone has accepted the automatic answer, which the other may have overridden.
    """
    clashes = []
    for question in questions:
        ours, theirs = first.get(question.name), second.get(question.name)
        if question.name == "gradable":
            ours, theirs = (not why_ungradable(quality, one) for one in (first, second))
        overridden = question.name == "drusen_size" and ours != theirs
        if overridden or answers_conflict(question, ours, theirs):
            clashes.append(Clash(question, ours, theirs))
    return clashes


def combine_observations(
    first: Observations, second: Observations, questions: Sequence[Question]
) -> Mapping[str, Value]:
    """The first grader's answers, filled in from the second's where the first said less.

    A query and a comment stay with the grader who made them.
    """
    combined = {}
    for name in (one.name for one in questions if one.name not in ("query", "comment")):
        ours, theirs = first.get(name), second.get(name)
        kind_not_given = name == "late_amd" and ours is True and second.is_late
        combined[name] = theirs if ours is None or kind_not_given else ours
    return combined
