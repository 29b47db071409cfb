"""One eye over time. The Visits tab, the tables and the report all take their growth from here."""

from dataclasses import dataclass

from drusenstudio.analysis.subjects import is_blank, timeline
from drusenstudio.errors import DamagedCopyError, StudyError
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.one_eye import MOST_PHOTOS, disagreement
from drusenstudio.grading.result import NOT_GRADED, Answer
from drusenstudio.grading.timeline import When
from drusenstudio.grading.visits import Comparison, Sighting, Visit, compare_visits
from drusenstudio.labels import DRUSEN
from drusenstudio.parallel import Progress, counted
from drusenstudio.study import Listing, Photo, Study

NOT_ALIGNED = "not aligned: its vessels do not match, so it may be another eye"
NOT_APPROVED = "not approved yet"


@dataclass(frozen=True)
class Choice:
    """Whose gradings are compared: one `grader`'s, or by default those that decide.

    With `unapproved`, a visit that nobody has approved is compared as it now stands.
    """

    lesion: str = DRUSEN
    grader: str | None = None
    unapproved: bool = False


@dataclass(frozen=True, eq=False)
class Entry:
    """One photograph of the eye. `grid_note` says how its own grid differs from the eye's.

    `disputed` is whether its graders disagree, and nobody has settled it.
    """

    listed: Listing
    when: When
    grader: str | None
    grid_note: str
    visit: Visit
    disputed: bool


@dataclass(frozen=True, eq=False)
class Progression:
    """An eye's photographs, earliest first. `comparison.visits` has one visit for each entry."""

    entries: list[Entry]
    comparison: Comparison
    choice: Choice

    @property
    def compared(self) -> list[Entry]:
        """The entries that have numbers."""
        return [entry for entry in self.entries if entry.visit.area_mm2 is not None]


def photos_of_eye(study: Study, photo: Photo) -> dict[Listing, When]:
    """The photographs of this one's eye, earliest first, with any whose side is still unknown."""
    study.graders.require_identity("compare visits")
    aligned = study.library.placement(photo).moves
    (this,) = study.library.listing(photo)
    side = _side_of(study, this)
    if not (this.subject and side):
        raise StudyError(
            f"{photo.name}: enter its subject and eye, so that its other visits can be found"
        )
    times = timeline(study, this)
    if len(times) > MOST_PHOTOS:
        raise StudyError(
            f"{photo.name}: its subject has more than {MOST_PHOTOS} photographs, which is too many "
            "to align. Check that they are all one person's"
        )
    return {
        row: when
        for row, when in times.items()
        if row.photo.id in aligned or _side_of(study, row) in (side, "")
    }


def _side_of(study: Study, row: Listing) -> str:
    return row.eye or study.library.placement(row.photo).geometry.eye


def _grader_of(study: Study, photo: Photo, choice: Choice) -> str | None:
    return choice.grader or study.grading.deciding_grader(photo)


def is_approved(study: Study, photo: Photo, choice: Choice) -> bool:
    """Whether the chosen grading of a photograph has approved the chosen lesion."""
    approval = study.approval(photo, _grader_of(study, photo, choice))
    return approval is not None and choice.lesion in approval.lesions


def _answer_or_problem(study: Study, photo: Photo, choice: Choice) -> Answer | Visit:
    grader = _grader_of(study, photo, choice)
    if not is_approved(study, photo, choice):
        if study.approval(photo, grader):
            return Visit(False, NOT_GRADED)
        # With no prediction, an eye that has yet to be approved would look healthy.
        if study.masking.model or not choice.unapproved:
            return Visit(False, NOT_APPROVED)
    answer = study.answer(photo, grader=grader, lesion=choice.lesion)
    if is_blank(study, photo, answer):
        return Visit(False, NOT_GRADED)
    if answer.problem:
        return Visit(answer.approved, f"cannot be graded: {answer.problem}")
    return answer


def progression_of(
    study: Study,
    photo: Photo,
    choice: Choice = Choice(),
    progress: Progress | None = None,
    pictures: bool = False,
) -> Progression:
    """Compare the photographs that align with this one. The eye's others are listed with a reason.

    They are measured on the eye's own grid, whatever grid each was approved with. Raises StudyError
    if the photograph has no subject or side, or if the grader is masked to identity.
    """
    times, library = photos_of_eye(study, photo), study.library
    aligned = library.placement(photo).moves
    first = next(row.photo for row in times if row.photo.id in aligned)
    frame = library.placement(first)

    def read(row: Listing) -> tuple[Sighting | Visit, str]:
        answer = _answer_or_problem(study, row.photo, choice)
        if isinstance(answer, Visit):
            return answer, ""
        if row.photo.id not in frame.moves:
            library.pixels(row.photo)  # this raises if the true cause is a damaged copy
            return Visit(answer.approved, NOT_ALIGNED), ""
        if frame.of_eye.missing:
            return Visit(answer.approved, frame.of_eye.missing), ""
        picture = answer.field.to_working(library.pixels(row.photo)) if pictures else None
        note = disagreement(answer.geometry, library.placement(row.photo).of_eye, answer.approved)
        return Sighting(answer, times[row], frame.moves[row.photo.id], picture), note

    found, notes = [], []
    for row in counted(list(times), progress):
        try:
            one, note = read(row)
        except DamagedCopyError:
            one, note = Visit(False, "the study's copy is missing or damaged"), ""
        found.append(one)
        notes.append(note)
    left_out = [one for one in found if isinstance(one, Visit)]
    comparison = Comparison(left_out)
    if len(left_out) < len(found):
        comparison = compare_visits(found, library.field(first), frame.of_eye)
    entries = [
        Entry(
            row,
            times[row],
            _grader_of(study, row.photo, choice),
            note,
            visit,
            study.readings.of(row.photo).disagreement is not None,
        )
        for row, note, visit in zip(times, notes, comparison.visits, strict=True)
    ]
    return Progression(entries, comparison, choice)


def progression_for_viewing(
    study: Study,
    photo: Photo,
    lesion: str = DRUSEN,
    unapproved: bool | None = None,
    progress: Progress | None = None,
) -> Progression:
    """`progression_of` with pictures, from the gradings that an export would take.

    By default it includes unapproved visits only if this one is unapproved, or alone is approved.
    """
    if unapproved is None:
        rows = photos_of_eye(study, photo)
        approved = {row.photo for row in rows if is_approved(study, row.photo, Choice(lesion))}
        unapproved = photo not in approved or len(approved) == 1
    return progression_of(study, photo, Choice(lesion, None, unapproved), progress, pictures=True)


def approved_on_another_grid(study: Study, photo: Photo) -> bool:
    """Whether the approval that decides has another scale or grid than the photograph's eye has now."""
    approval = study.approval(photo, study.grading.deciding_grader(photo))
    if approval is None:
        return False
    return bool(disagreement(approval.geometry, study.library.placement(photo).of_eye, True))


def eye_notes(study: Study, photo: Photo, geometry: Geometry, approved: bool) -> list[str]:
    """What a reader must know where a photograph with this geometry does not share its eye's."""
    placement, notes = study.library.placement(photo), []
    if differs := disagreement(geometry, placement.of_eye, approved):
        notes.append(differs)
    if others := len(placement.strangers):
        which = "another photograph" if others == 1 else f"{others} other photographs"
        notes.append(f"it does not align with {which} of this eye, so they share no grid or scale")
    return notes
