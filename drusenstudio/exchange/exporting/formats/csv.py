"""A statistician's tables, with a dictionary of their columns."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from drusenstudio.analysis.agreement import AGREEMENT_COLUMNS, agreement_table
from drusenstudio.exchange.exporting import measurements, over_time, readings
from drusenstudio.exchange.exporting.dataset import Dataset, Item
from drusenstudio.grading.questions import Question
from drusenstudio.labels import DRUSEN
from drusenstudio.parallel import Progress
from drusenstudio.tables import Row, table_writer, write_table


class _Rows(NamedTuple):
    """One photograph's rows, by the name of their table."""

    tables: dict[str, list[Row]]
    outcome: over_time.Outcome


def _columns(questions: Sequence[Question]) -> dict[str, dict[str, str]]:
    """Each table's columns and their meanings, by the table's name."""
    of_a_photograph = (
        measurements.PHOTO_COLUMNS
        | measurements.SCORE_COLUMNS
        | readings.GRADING_COLUMNS
        | readings.EYE_COLUMNS
        | readings.answer_columns(questions)
    )
    return {
        "measurements": of_a_photograph,
        "drusen": measurements.DRUSE_COLUMNS,
        "lesions": measurements.LESION_COLUMNS | readings.GRADING_COLUMNS,
        "gradings": of_a_photograph | readings.GRADER_COLUMNS,
        "progression": over_time.PROGRESSION_COLUMNS,
        "lesion_progression": over_time.LESION_PROGRESSION_COLUMNS,
        "subjects": over_time.SUBJECT_COLUMNS,
        "agreement": AGREEMENT_COLUMNS,
    }


def _rows_of(dataset: Dataset, questions: Sequence[Question], item: Item) -> _Rows:
    name = item.listed.photo.source if dataset.options.identified else item.name

    def whole_row(graded: Item, found: measurements.Measured) -> Row:
        return {
            **measurements.photo_row(name, found.drusen),
            **measurements.score_row(found.score),
            **readings.grading_row(dataset, graded),
            **readings.eye_row(dataset, graded),
            **readings.answer_row(questions, found.drusen.observed),
        }

    found, grading = measurements.measure(dataset, item), readings.grading_row(dataset, item)
    tables: dict[str, list[Row]] = {
        "measurements": [whole_row(item, found)],
        "drusen": measurements.druse_rows(name, found.drusen),
        "lesions": [
            {**measurements.lesion_row(name, lesion, result), **grading}
            for lesion, result in found.lesions.items()
        ],
        "gradings": [
            {
                **whole_row(one, measurements.measure(dataset, one, own_score=True)),
                **readings.grader_row(dataset, one),
            }
            for one in dataset.by_each_grader(item)
        ],
    }
    drusen, unsettled = found.drusen, item.readings.disagreement is not None
    outcome = over_time.Outcome(
        item.listed, name, item.subject, drusen.geometry.eye, drusen.stage, found.score, unsettled
    )
    return _Rows(tables, outcome)


def _fill(
    add: dict[str, Callable[[Row], object]],
    dataset: Dataset,
    questions: Sequence[Question],
    progress: Progress | None,
) -> None:
    outcomes, lesions = [], {DRUSEN: None}
    for item, found in dataset.each(partial(_rows_of, dataset, questions), progress):
        for table, rows in found.tables.items():
            for row in rows:
                add[table](row)
        outcomes.append(found.outcome)
        lesions |= dict.fromkeys(item.outlined)
    for row in over_time.subject_rows(dataset, outcomes):
        add["subjects"](row)
    for lesion, row in over_time.progression_rows(dataset, outcomes, list(lesions), progress):
        add["progression" if lesion == DRUSEN else "lesion_progression"](row)
    if not dataset.options.grader:
        for row in agreement_table(dataset.study, progress):
            add["agreement"](row)


def write(dataset: Dataset, folder: Path, progress: Progress | None) -> None:
    """Write every table, even one that has no rows, so that scripts can rely on the files."""
    questions = readings.further_questions(dataset)
    tables = _columns(questions)
    with ExitStack() as stack:
        add = {
            name: stack.enter_context(table_writer(folder / f"{name}.csv", columns))
            for name, columns in tables.items()
        }
        _fill(add, dataset, questions, progress)
    meanings = (
        {"table": f"{table}.csv", "column": column, "meaning": meaning}
        for table, columns in tables.items()
        for column, meaning in columns.items()
    )
    write_table(folder / "columns.csv", ("table", "column", "meaning"), meanings)
