"""Gathers what a report shows. Qt must be running."""

from functools import partial
from pathlib import Path

import numpy as np

from drusenstudio.analysis.discs import disc_in_context
from drusenstudio.analysis.progression import Progression, eye_notes
from drusenstudio.exchange.exporting.dataset import Dataset, Item, Options
from drusenstudio.exchange.exporting.measurements import measure
from drusenstudio.files import write_whole
from drusenstudio.grading.timeline import safe_label
from drusenstudio.parallel import Progress
from drusenstudio.render.colours import lesion_colours
from drusenstudio.render.disc_page import DiscPage
from drusenstudio.render.report import Report, report_pdf
from drusenstudio.study import Photo, Study


def _disc_page(dataset: Dataset, item: Item, pixels: np.ndarray) -> DiscPage:
    """The disc as the item's grader read it."""
    study, photo = dataset.study, item.listed.photo
    with study.graders.seeing_as(item.grader):
        reading, context = study.glaucoma.reading(photo), disc_in_context(study, photo)
    model, dated = study.glaucoma.model, dataset.options.identified
    return DiscPage.of(context, reading, model, pixels, dated)


def _visit_in_words(dataset: Dataset, item: Item) -> str:
    """Its label and date. De-identified, it has only a safe label or its place, and its day."""
    row, when = item.listed, dataset.times.get(item.listed.photo)
    if dataset.options.identified:
        return ", ".join(filter(None, (row.visit, row.date)))
    if when is None or not (row.visit or row.date):
        return safe_label(row.visit)
    label = safe_label(row.visit) or f"no. {when.order}"
    return label if when.day is None else f"{label}, day {when.day}"


def _cautions(dataset: Dataset, item: Item) -> list[str]:
    geometry, cautions = item.answer.geometry, []
    if dispute := item.readings.disagreement:
        graders, about = " and ".join(dispute.graders), "; ".join(dispute.about)
        cautions.append(f"{graders} disagree, and it is not yet settled ({about})")
    cautions += filter(None, [geometry.scale_caveat])
    return cautions + eye_notes(dataset.study, item.listed.photo, geometry, bool(item.approval))


def _growth(dataset: Dataset, item: Item) -> list[Progression]:
    """The eye over time, for each lesion that was compared between two or more of its visits."""
    photo = item.listed.photo
    if len(dataset.study.library.placement(photo).moves) == 1:
        return []
    found = (dataset.progression(photo, lesion) for lesion in item.outlined)
    return [one for one in found if one and any(entry.visit.growth for entry in one.compared)]


def _report(dataset: Dataset, item: Item) -> Report:
    pixels = dataset.pixels(item)
    heading = {
        "Photograph": item.name,
        "Subject": item.subject,
        "Visit": _visit_in_words(dataset, item),
        "Grader": item.grader,
    }
    return Report(
        {name: value or "–" for name, value in heading.items()},
        item.answer.field.to_working(pixels),
        item.answers,
        *measure(dataset, item),
        colours=lesion_colours(dataset.study.lesions.ever_used()),
        disc=_disc_page(dataset, item, pixels),
        approved_at=item.approval.time if item.approval else "",
        cautions=_cautions(dataset, item),
        questions=dataset.questions,
        growth=_growth(dataset, item),
        identified=dataset.options.identified,
    )


def write(dataset: Dataset, folder: Path, progress: Progress | None) -> None:
    for item, report in dataset.each(partial(_report, dataset), progress):
        write_whole(folder / f"{item.name}.pdf", report_pdf(report))


def _reported_grader(study: Study, photo: Photo) -> str | None:
    """The present grader if they have a reading of their own that does not decide, or else None.

    None takes the gradings that decide, so the report agrees with the Visits tab and the tables.
    """
    readings, me = study.readings.of(photo), study.grader
    has_own = me in (*readings.approved, *readings.painted) or not readings.approved
    return me if has_own and readings.deciding != me else None


def write_report(study: Study, photo: Photo, file: Path) -> None:
    """Write one eye's report for its own record. It is named, and marked if it is unapproved."""
    grader = _reported_grader(study, photo)
    approval = study.approval(photo, grader or study.grading.deciding_grader(photo))
    predicted = not (study.masking.model or approval)
    options = Options(unapproved=predicted, identified=True, grader=grader)
    dataset = Dataset(study, options, study.library.listing(photo))
    ((_, report),) = dataset.each(partial(_report, dataset), None)
    write_whole(file, report_pdf(report))
