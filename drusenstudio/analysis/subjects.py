"""Results that span a subject's photographs."""

from collections.abc import Callable

from drusenstudio.errors import StudyError
from drusenstudio.grading.result import Result, SubjectScore
from drusenstudio.grading.visits import Comparison, compare_visits
from drusenstudio.parallel import Progress, counted
from drusenstudio.study import Listing, Photo, Study


def _of_subject(study: Study, this: Listing) -> list[Listing]:
    """With no prediction, an eye that a blinded grader has yet to approve would look healthy."""
    rows = study.library.listing(subject=this.subject) if this.subject else []
    return [row for row in rows if row.status == "approved"] if study.blinded else rows


def subject_score(
    study: Study,
    photo: Photo,
    measured: Result,
    measure: Callable[[Photo], Result | None] | None = None,
) -> SubjectScore:
    """The AREDS simplified score at a `measured` photograph's visit: its subject, on its date.

    `measure` gives the results of the visit's other photographs, or None for one to leave out.
    By default they are the present grader's.
    """
    (this,) = study.library.listing(photo)
    fellows = [
        row for row in _of_subject(study, this) if row.date == this.date and row.photo != photo
    ]
    results = ((measure or study.measure)(row.photo) for row in fellows)
    return SubjectScore.of([measured, *filter(None, results)])


def visits_of(
    study: Study, photo: Photo, progress: Progress | None = None
) -> tuple[list[Listing], Comparison]:
    """Every photograph of this one's eye, or of its subject and an unknown side, compared."""
    (this,) = study.library.listing(photo)
    if not (this.subject and this.eye):
        raise StudyError(
            f"{photo.name}: enter its subject and eye, so that its other visits can be found"
        )
    rows = [row for row in _of_subject(study, this) if row.eye in (this.eye, "")]
    rows.sort(key=lambda row: (row.date, row.photo.name))
    pictures, answers = [], []
    for row in counted(rows, progress):
        answers.append(study.answer(row.photo))
        pictures.append(answers[-1].field.to_working(study.library.pixels(row.photo)))
    return rows, compare_visits(pictures, answers)
