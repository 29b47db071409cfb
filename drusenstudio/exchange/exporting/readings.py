"""The columns that say whose reading a row is, of which visit, and what the grader answered."""

from collections.abc import Sequence
from decimal import Decimal

from drusenstudio.analysis.progression import eye_notes
from drusenstudio.exchange.exporting.dataset import Dataset, Item
from drusenstudio.exchange.exporting.measurements import PHOTO_COLUMNS
from drusenstudio.grading.observations import Observations
from drusenstudio.grading.one_eye import scale_disagrees
from drusenstudio.grading.questions import Kind, Question
from drusenstudio.grading.timeline import safe_label
from drusenstudio.render.wording import ANSWERS
from drusenstudio.study import Listing
from drusenstudio.tables import Row

VISIT_COLUMNS = {
    "visit": "The visit's place among all of the subject's visits in the study, counted from 1",
    "visit_label": "The visit's label; when de-identified, only a plain one such as 3 or month 6",
    "day": "Days since the subject's first visit whose time is known",
    "day_from": "dates, or labels where a label such as month 6 gave the planned day",
    "visit_order_known": "no where the dates and labels do not settle the order of the visits",
}
GRADING_COLUMNS = {
    "subject": "The subject, or a code for them",
    "date": "The photograph's date; empty when de-identified",
    "split": "train, validation or test, if a split was asked for",
    "grader": "Whose grading it is",
    "time": "When it was approved, in UTC",
    "assisted": "Whether the grader saw the model's prediction",
    "cluster": "The photograph's cluster",
    **VISIT_COLUMNS,
    "reading": "waiting, read once, agreed, disagreement or settled",
    "unsettled": "yes if two graders disagree on the photograph and nobody has settled it",
    "unsettled_about": "What they disagree on",
}
EYE_COLUMNS = {
    "eye_um_per_px": "The scale that the eye's aligned visits share, in this photograph's pixels",
    "scale_disagrees": "yes if um_per_px, as approved or entered, is over 3% from eye_um_per_px",
    "aligned_with": "How many other photographs of the eye align with this one",
    "eye_caveat": "Where the photograph does not share its eye's grid or scale; empty if it does",
}
GRADER_COLUMNS = {
    "decides": "yes for the grading that stands for the photograph",
    "settlement": "yes if this grading settles two others, and so is no independent reading",
}


def visit_row(dataset: Dataset, listed: Listing) -> Row:
    """The cells under VISIT_COLUMNS. A photograph with no subject has no place in time."""
    label = listed.visit if dataset.options.identified else safe_label(listed.visit)
    if (when := dataset.times.get(listed.photo)) is None:
        return dict.fromkeys(VISIT_COLUMNS) | {"visit_label": label}
    return {
        "visit": when.order,
        "visit_label": label,
        "day": when.day,
        "day_from": when.day_from,
        "visit_order_known": ANSWERS[when.order_known],
    }


def unsettled_cell(dataset: Dataset, disputed: bool) -> str:
    """It is unknown to a grader who is masked to the others."""
    return ANSWERS[None if dataset.study.masking.graders else disputed]


def grading_row(dataset: Dataset, item: Item) -> Row:
    """The cells under GRADING_COLUMNS."""
    approval, dispute = item.approval, item.readings.disagreement
    return {
        "subject": item.subject,
        "date": item.date,
        "split": dataset.splits.get(item.listed.photo),
        "grader": item.grader,
        "time": approval and approval.time[:19],
        "assisted": approval and ANSWERS[approval.assisted],
        "cluster": item.listed.cluster,
        **visit_row(dataset, item.listed),
        "reading": None if dataset.study.masking.graders else item.readings.state.value,
        "unsettled": unsettled_cell(dataset, dispute is not None),
        "unsettled_about": "; ".join(dispute.about) if dispute else "",
    }


def grader_row(dataset: Dataset, item: Item) -> Row:
    """The cells under GRADER_COLUMNS."""
    readings, masked = item.readings, dataset.study.masking.graders
    return {
        "decides": ANSWERS[None if masked else item.grader == readings.deciding],
        "settlement": ANSWERS[item.grader == readings.settler],
    }


def eye_row(dataset: Dataset, item: Item) -> Row:
    """The cells under EYE_COLUMNS."""
    study, photo, geometry = dataset.study, item.listed.photo, item.answer.geometry
    placement = study.library.placement(photo)
    return {
        "eye_um_per_px": placement.of_eye.um_per_px,
        "scale_disagrees": ANSWERS[scale_disagrees(geometry, placement.of_eye)],
        "aligned_with": len(placement.moves) - 1,
        "eye_caveat": "; ".join(eye_notes(study, photo, geometry, item.approval is not None)),
    }


def further_questions(dataset: Dataset) -> list[Question]:
    """The form's questions that may go out, but for those which PHOTO_COLUMNS already has."""
    return [one for one in dataset.questions if one.name not in PHOTO_COLUMNS]


def answer_columns(questions: Sequence[Question]) -> dict[str, str]:
    """A column for each question, with its meaning."""
    columns = {}
    for question in questions:
        answers = "; ".join(map(question.in_words, question.answers))
        kind = f"one of {answers}" if question.kind == Kind.CHOICE else question.kind.value
        columns[question.name] = (
            f"The grader's answer to “{question.label}” ({kind}); empty if there is none"
        )
    return columns


def answer_row(questions: Sequence[Question], observed: Observations) -> Row:
    """The cells under `answer_columns`. Numbers keep all their digits."""
    row: dict[str, object] = {}
    for question in questions:
        value = observed.get(question.name)
        if isinstance(value, float):
            row[question.name] = Decimal(question.in_words(value))
        elif value is not None:
            row[question.name] = question.in_words(value)
    return row
