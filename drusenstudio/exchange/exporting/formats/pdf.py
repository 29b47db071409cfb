"""Gathers what a report shows. Qt must be running."""

from functools import partial
from pathlib import Path

from drusenstudio.exchange.exporting.dataset import Dataset, Item, Options
from drusenstudio.exchange.exporting.measurements import measure
from drusenstudio.files import write_whole
from drusenstudio.parallel import Progress
from drusenstudio.render.colours import lesion_colours
from drusenstudio.render.report import Report, report_pdf
from drusenstudio.render.wording import glaucoma_in_words
from drusenstudio.study import Photo, Study


def _report(dataset: Dataset, item: Item) -> Report:
    discs = dataset.study.glaucoma
    heading = {
        "Photograph": item.name,
        "Subject": item.subject,
        "Date": item.date,
        "Grader": item.grader,
    }
    return Report(
        {name: value or "–" for name, value in heading.items()},
        item.answer.field.to_working(dataset.pixels(item)),
        item.answers,
        *measure(dataset, item),
        colours=lesion_colours(dataset.study.lesions.ever_used()),
        glaucoma=glaucoma_in_words(discs.finding(item.listed.photo), discs.model),
        glaucoma_model=str(discs.model),
    )


def write(dataset: Dataset, folder: Path, progress: Progress | None) -> None:
    for item, report in dataset.each(partial(_report, dataset), progress):
        write_whole(folder / f"{item.name}.pdf", report_pdf(report))


def write_report(study: Study, photo: Photo, file: Path) -> None:
    """One eye's report for its own record: named, and marked if it is unapproved."""
    predicted = not (study.blinded or study.approval(photo))
    options = Options(unapproved=predicted, identified=True, grader=study.grader)
    dataset = Dataset(study, options, study.library.listing(photo))
    ((_, report),) = dataset.each(partial(_report, dataset), None)
    write_whole(file, report_pdf(report))
