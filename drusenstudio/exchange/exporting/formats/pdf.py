"""Gathers what a report shows. Qt must be running."""

from functools import partial
from pathlib import Path

import numpy as np

from drusenstudio.analysis.discs import disc_in_context
from drusenstudio.exchange.exporting.dataset import Dataset, Item, Options
from drusenstudio.exchange.exporting.measurements import measure
from drusenstudio.files import write_whole
from drusenstudio.parallel import Progress
from drusenstudio.render.colours import lesion_colours
from drusenstudio.render.disc_page import DiscPage
from drusenstudio.render.report import Report, report_pdf
from drusenstudio.study import Photo, Study


def _disc_page(dataset: Dataset, item: Item, pixels: np.ndarray) -> DiscPage:
    """The disc as the item's grader read it. A grader's blinding does not hide it from others."""
    study, photo = dataset.study, item.listed.photo
    with study.graders.seeing_as(item.grader):
        reading = study.glaucoma.reading(photo)
        context = None if study.masking.model else disc_in_context(study, photo)
    context = context or disc_in_context(study, photo)
    model, dated = study.glaucoma.model, dataset.options.identified
    return DiscPage.of(context, reading, model, pixels, dated)


def _report(dataset: Dataset, item: Item) -> Report:
    pixels = dataset.pixels(item)
    heading = {
        "Photograph": item.name,
        "Subject": item.subject,
        "Date": item.date,
        "Grader": item.grader,
    }
    return Report(
        {name: value or "–" for name, value in heading.items()},
        item.answer.field.to_working(pixels),
        item.answers,
        *measure(dataset, item),
        colours=lesion_colours(dataset.study.lesions.ever_used()),
        disc=_disc_page(dataset, item, pixels),
    )


def write(dataset: Dataset, folder: Path, progress: Progress | None) -> None:
    for item, report in dataset.each(partial(_report, dataset), progress):
        write_whole(folder / f"{item.name}.pdf", report_pdf(report))


def write_report(study: Study, photo: Photo, file: Path) -> None:
    """One eye's report for its own record: named, and marked if it is unapproved."""
    predicted = not (study.masking.model or study.approval(photo))
    options = Options(unapproved=predicted, identified=True, grader=study.grader)
    dataset = Dataset(study, options, study.library.listing(photo))
    ((_, report),) = dataset.each(partial(_report, dataset), None)
    write_whole(file, report_pdf(report))
