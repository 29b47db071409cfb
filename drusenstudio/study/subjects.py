"""Results that span a subject's photographs."""

from drusenstudio.errors import StudyError
from drusenstudio.grading.result import Result, SubjectScore
from drusenstudio.grading.visits import Comparison, compare_visits
from drusenstudio.parallel import Progress, counted
from drusenstudio.study.listing import Listing
from drusenstudio.study.photos import Photo
from drusenstudio.study.study import Study


def subject_score(
    study: Study, photo: Photo, measured: Result | None = None, approved_only: bool = False
) -> SubjectScore:
    """The AREDS simplified score at this photograph's visit: its subject, on its date."""
    (this,) = study.listing(photo)
    fellows = [
        row.photo
        for row in (study.listing(subject=this.subject) if this.subject else [])
        if row.date == this.date
        and row.photo != photo
        and (row.status == "approved" or not approved_only)
    ]
    return SubjectScore.of([measured or study.measure(photo), *map(study.measure, fellows)])


def visits_of(
    study: Study, photo: Photo, progress: Progress | None = None
) -> tuple[list[Listing], Comparison]:
    """Every photograph of this one's eye, or of its subject and an unknown side, compared."""
    (this,) = study.listing(photo)
    if not (this.subject and this.eye):
        raise StudyError(
            f"{photo.name}: enter its subject and eye, so that its other visits can be found"
        )
    rows = [row for row in study.listing(subject=this.subject) if row.eye in (this.eye, "")]
    rows.sort(key=lambda row: (row.date, row.photo.name))
    pictures, answers = [], []
    for row in counted(rows, progress):
        answers.append(study.answer(row.photo))
        pictures.append(answers[-1].field.to_working(study.pixels(row.photo)))
    return rows, compare_visits(pictures, answers)
