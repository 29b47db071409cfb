"""Gathers what a report shows. Qt must be running."""

from pathlib import Path

from drusenstudio.exchange.dataset import Dataset, Item, Options
from drusenstudio.files import write_whole
from drusenstudio.grading.result import Result
from drusenstudio.parallel import Progress
from drusenstudio.render.report import Report, report_pdf
from drusenstudio.render.wording import glaucoma_in_words
from drusenstudio.study.photos import Photo
from drusenstudio.study.study import Study
from drusenstudio.study.subjects import subject_score


def _pdf(dataset: Dataset, item: Item) -> bytes:
    study, photo, result = dataset.study, item.listed.photo, Result.of(item.answer)
    heading = {
        "Photograph": item.name,
        "Subject": item.subject,
        "Date": item.date,
        "Grader": study.grader,
    }
    return report_pdf(
        Report(
            {name: value or "–" for name, value in heading.items()},
            dataset.pixels(item),
            item.answer,
            result,
            subject_score(study, photo, result, approved_only=not dataset.options.unapproved),
            glaucoma_in_words(study.glaucoma.finding(photo), study.glaucoma.model),
            str(study.glaucoma.model),
        )
    )


def write(dataset: Dataset, folder: Path, progress: Progress | None) -> None:
    for item in dataset.items(progress):
        write_whole(folder / f"{item.name}.pdf", _pdf(dataset, item))


def write_report(study: Study, photo: Photo, file: Path) -> None:
    """One eye's report for its own record: named, and marked if it is unapproved."""
    dataset = Dataset(study, Options(True, True, study.grader), study.listing(photo))
    for item in dataset.items(None):
        write_whole(file, _pdf(dataset, item))
