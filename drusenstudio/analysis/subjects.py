"""A subject's visits, and the scores that join both eyes at one of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from drusenstudio.grading.result import Answer, Result, SubjectScore
from drusenstudio.grading.timeline import When, place_in_time
from drusenstudio.labels import DRUSEN
from drusenstudio.names import natural_key, subject_key
from drusenstudio.study import Listing, Photo, Study


def timeline(study: Study, this: Listing) -> dict[Listing, When]:
    """The photographs of this one's subject, earliest first, each with its place in time.

    `this` is among them. With no subject, it is the only one.
    """
    fellows = study.library.listing(subject=this.subject) if this.subject else []
    return _in_order([this, *(row for row in fellows if row.photo != this.photo)])


def times_of(rows: Iterable[Listing]) -> dict[Photo, When]:
    """The place in time of each photograph that has a subject, from all of those subjects' rows."""
    subjects = defaultdict(list)
    for row in rows:
        if row.subject:
            subjects[subject_key(row.subject)].append(row)
    return {row.photo: when for own in subjects.values() for row, when in _in_order(own).items()}


def _in_order(rows: list[Listing]) -> dict[Listing, When]:
    rows = sorted(rows, key=lambda row: (natural_key(row.photo.name), row.photo.file))
    times = zip(rows, place_in_time(rows), strict=True)
    return dict(sorted(times, key=lambda pair: pair[1].order))


def is_blank(study: Study, photo: Photo, answer: Answer) -> bool:
    """Whether an answer is empty only because no grader or model has looked for its lesion."""
    if answer.approved or answer.mask.any():
        return False
    return study.learning.model_of(photo, answer.lesion).ensemble is None


def subject_score(
    study: Study,
    photo: Photo,
    measured: Result,
    measure: Callable[[Photo], Result | None] | None = None,
) -> SubjectScore:
    """The AREDS simplified scores at the visit of a photograph that has been `measured`.

    `measure` gives the results of the visit's other photographs, or None for one to leave out.
    By default they are the present grader's. A photograph that is not approved has no score.
    """

    def approved_result(fellow: Photo) -> Result | None:
        return None if study.grading.is_open(fellow, DRUSEN) else study.measure(fellow)

    if not measured.approved:
        return SubjectScore.of([])
    (this,) = study.library.listing(photo)
    times = timeline(study, this)
    fellows = [row for row in times if row != this and times[row].order == times[this].order]
    results = ((measure or approved_result)(row.photo) for row in fellows)
    return SubjectScore.of([measured, *filter(None, results)])
