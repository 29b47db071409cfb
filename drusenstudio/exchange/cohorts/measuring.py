"""Takes a cohort from its files to a model, or to the paper's table and curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.exchange.batch.scoring import examine_file
from drusenstudio.exchange.cohorts.cohort import Cohort
from drusenstudio.files import write_whole
from drusenstudio.fundus.field import read_fundus
from drusenstudio.glaucoma import PREVALENCE
from drusenstudio.glaucoma.appearance import whole_field_grid
from drusenstudio.glaucoma.evaluation import (
    FALSE_POSITIVE_RATES,
    ROUNDS,
    TABLE_1,
    Figures,
    evaluate,
    table_1,
)
from drusenstudio.glaucoma.features import COMPACT, WIDE, Examination, Weighting
from drusenstudio.glaucoma.model import GlaucomaModel
from drusenstudio.glaucoma.problem import CohortArrays
from drusenstudio.glaucoma.training import train_model
from drusenstudio.parallel import Progress, ahead, or_refusal
from drusenstudio.render.roc import roc_svg
from drusenstudio.tables import write_table


@dataclass(frozen=True, eq=False)
class Measured:
    """The features of a cohort's usable photographs, ready to train on or to evaluate.

    `failures` names the files that could not be read, and `notes` whatever else was left out.
    """

    arrays: CohortArrays
    choices: Sequence[Weighting]
    iop: np.ndarray | None
    privileged_name: str
    notes: list[str]
    failures: list[str]

    def train(
        self, prevalence: float = PREVALENCE, progress: Progress | None = None
    ) -> GlaucomaModel:
        """Train a model on the whole cohort, for a population with this prevalence."""
        return train_model(self.arrays, self.privileged_name, prevalence, progress, self.choices)

    def evaluate(
        self,
        methods: Sequence[str] = TABLE_1,
        rounds: int = ROUNDS,
        progress: Progress | None = None,
    ) -> dict[str, list[Figures]]:
        """Run the paper's experiment, and return each method's figures in each round."""
        return evaluate(self.arrays, self.iop, methods, rounds, progress, self.choices)


def _grid_of(file: Path) -> Examination:
    return Examination(features=whole_field_grid(*read_fundus(file)))


def _copy_note(cohort: Cohort, row: int, first: int) -> str:
    """Say that a photograph is left out as a copy. Raises InputError if their labels differ.

    A copy that stayed in could be tested on after its original was trained on.
    """
    photo, original = cohort.photos[row], cohort.photos[first]
    if cohort.y[row] != cohort.y[first]:
        raise InputError(f"{cohort.table}: {photo} is a copy of {original}, with the other label")
    return f"{photo}: left out, as it is a copy of {original}"


def measure_cohort(
    cohort: Cohort, whole_grid: bool = False, progress: Progress | None = None
) -> Measured:
    """Examine each photograph of a cohort, leaving out copies and discs that cannot be graded.

    With `whole_grid`, the features are the paper's grid over the whole photograph.
    """
    absent = [photo for photo in cohort.photos if not photo.is_file()]
    if len(absent) > len(cohort.photos) / 2:
        raise InputError(
            f"{cohort.table}: {len(absent)} of its photographs are not there, such as {absent[0]}"
        )
    cohort.check_size(np.arange(len(cohort.photos)))
    usable, notes, failures = {}, list(cohort.notes), []
    first_with: dict[bytes, int] = {}
    examined = ahead(or_refusal(_grid_of if whole_grid else examine_file), cohort.photos, progress)
    for row, (found, photo) in enumerate(zip(examined, cohort.photos, strict=True)):
        if isinstance(found, InputError):
            failures.append(str(found))
        elif found.problem:
            notes.append(f"{photo}: left out, as {found.problem}")
        elif (first := first_with.setdefault(np.asarray(found.features).tobytes(), row)) != row:
            notes.append(_copy_note(cohort, row, first))
        else:
            usable[row] = found
    rows = np.array(list(usable), int)
    cohort.check_size(rows)
    features = np.array([found.features for found in usable.values()])
    weighting = Weighting("the paper's grid", np.ones(features.shape[1])) if whole_grid else COMPACT
    if not cohort.privileged_name:
        notes.append("With no genotypes or privileged columns, the method is a plain SVM.")
    return Measured(
        CohortArrays(
            features, cohort.y[rows], cohort.subjects[rows], cohort.privileged[rows], weighting
        ),
        () if whole_grid else (COMPACT, WIDE),
        None if cohort.iop is None else cohort.iop[rows],
        cohort.privileged_name,
        notes,
        failures,
    )


def write_results(out: Path, outcomes: dict[str, list[Figures]]) -> None:
    """Write Table 1 as `results.csv`, and the mean ROC curves as `roc.svg`."""
    rows = table_1(outcomes)
    curves = {
        f"{row['method']} (AUC {row['auc_mean']:.3f})": np.mean([one.roc for one in rounds], axis=0)
        for row, rounds in zip(rows, outcomes.values(), strict=True)
    }
    write_whole(out / "roc.svg", roc_svg(FALSE_POSITIVE_RATES, curves).encode())
    write_table(out / "results.csv", rows[0], rows)
