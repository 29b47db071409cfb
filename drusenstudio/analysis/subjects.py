"""Results that span a subject's photographs."""

from collections.abc import Callable
from dataclasses import replace

from drusenstudio.errors import StudyError
from drusenstudio.grading.result import NOT_GRADED, Answer, Result, SubjectScore
from drusenstudio.grading.visits import Comparison, Visit, compare_visits
from drusenstudio.labels import DRUSEN
from drusenstudio.parallel import Progress, counted
from drusenstudio.study import Listing, Photo, Study


def _of_subject(study: Study, this: Listing, lesion: str = DRUSEN) -> list[Listing]:
    """With no prediction, an eye that a blinded grader has yet to approve would look healthy."""
    rows = study.library.listing(subject=this.subject) if this.subject else []
    if study.masking.model:
        return [row for row in rows if not study.grading.is_open(row.photo, lesion)]
    return rows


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
    """The AREDS simplified scores at a `measured` photograph's visit: its subject, on its date.

    `measure` gives the results of the visit's other photographs, or None for one to leave out.
    By default they are the present grader's. A photograph that is not approved has no score.
    """

    def approved_result(fellow: Photo) -> Result | None:
        return None if study.grading.is_open(fellow, DRUSEN) else study.measure(fellow)

    if not measured.approved:
        return SubjectScore.of([])
    (this,) = study.library.listing(photo)
    fellows = [
        row for row in _of_subject(study, this) if row.date == this.date and row.photo != photo
    ]
    results = ((measure or approved_result)(row.photo) for row in fellows)
    return SubjectScore.of([measured, *filter(None, results)])


def visits_of(
    study: Study, photo: Photo, progress: Progress | None = None, lesion: str = DRUSEN
) -> tuple[list[Listing], Comparison]:
    """Every photograph of this one's eye, or of its subject and an unknown side, compared.

    A visit at which the lesion was not graded is listed as such, with no number.
    """
    (this,) = study.library.listing(photo)
    if not (this.subject and this.eye):
        raise StudyError(
            f"{photo.name}: enter its subject and eye, so that its other visits can be found"
        )
    rows = [row for row in _of_subject(study, this, lesion) if row.eye in (this.eye, "")]
    rows.sort(key=lambda row: (row.date, row.photo.name))
    graded, pictures, answers = [], [], []
    for row in counted(rows, progress):
        answer = study.answer(row.photo, lesion=lesion)
        left_out = row.status == "approved" and not answer.approved
        if not (left_out or is_blank(study, row.photo, answer)):
            graded.append(row)
            answers.append(answer)
            pictures.append(answer.field.to_working(study.library.pixels(row.photo)))
    comparison = compare_visits(pictures, answers)
    compared = dict(zip(graded, comparison.visits, strict=True))
    visits = [compared.get(row, Visit(False, NOT_GRADED)) for row in rows]
    return rows, replace(comparison, visits=visits)
