"""Takes a cohort from its files to a model, or to the paper's table and curves."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.exchange.batch.scoring import examine_file
from drusenstudio.exchange.cohorts.cohort import Cohort
from drusenstudio.files import write_whole
from drusenstudio.fundus.field import read_fundus
from drusenstudio.glaucoma import PREVALENCE
from drusenstudio.glaucoma.evaluation import FALSE_POSITIVE_RATES, Figures, table_1
from drusenstudio.glaucoma.features import WEIGHTS, Examination, whole_field_grid
from drusenstudio.glaucoma.model import GlaucomaModel
from drusenstudio.glaucoma.problem import Sample
from drusenstudio.glaucoma.training import train_model
from drusenstudio.parallel import Progress, ahead, or_refusal
from drusenstudio.render.roc import roc_svg
from drusenstudio.tables import write_table


@dataclass(frozen=True, eq=False)
class Measured:
    """A cohort's usable photographs. `failures` are unreadable files; `notes` the rest left out."""

    sample: Sample
    cameras: np.ndarray
    iop: np.ndarray | None
    teacher: str
    notes: list[str]
    failures: list[str]

    def train(
        self, prevalence: float = PREVALENCE, progress: Progress | None = None
    ) -> GlaucomaModel:
        return train_model(self.sample, self.cameras, self.teacher, prevalence, progress)


def _grid_of(file: Path) -> Examination:
    return Examination(features=whole_field_grid(*read_fundus(file)))


def measure_cohort(
    cohort: Cohort, whole_grid: bool = False, progress: Progress | None = None
) -> Measured:
    """With `whole_grid`, the features are the paper's grid over the whole photograph."""
    absent = [photo for photo in cohort.photos if not photo.is_file()]
    if len(absent) > len(cohort.photos) / 2:
        raise InputError(
            f"{cohort.table}: {len(absent)} of its photographs are not there, such as {absent[0]}"
        )
    cohort.check_size(np.arange(len(cohort.photos)))
    usable, notes, failures = {}, list(cohort.notes), []
    examined = ahead(or_refusal(_grid_of if whole_grid else examine_file), cohort.photos, progress)
    for row, (found, photo) in enumerate(zip(examined, cohort.photos, strict=True)):
        if isinstance(found, InputError):
            failures.append(str(found))
        elif found.problem:
            notes.append(f"{photo}: left out, as {found.problem}")
        else:
            usable[row] = found
    rows = np.array(list(usable), int)
    cohort.check_size(rows)
    features = np.array([found.features for found in usable.values()])
    weights = np.ones(features.shape[1]) if whole_grid else WEIGHTS
    return Measured(
        Sample(features, cohort.y[rows], cohort.subjects[rows], cohort.privileged[rows], weights),
        np.array([found.camera for found in usable.values()]),
        None if cohort.iop is None else cohort.iop[rows],
        cohort.teacher,
        notes,
        failures,
    )


def write_results(out: Path, outcomes: dict[str, list[Figures]]) -> None:
    """`results.csv`, and the mean ROC curves as `roc.svg`."""
    rows = table_1(outcomes)
    curves = {
        f"{row['method']} (AUC {row['auc_mean']:.3f})": np.mean([one.roc for one in rounds], axis=0)
        for row, rounds in zip(rows, outcomes.values(), strict=True)
    }
    write_whole(out / "roc.svg", roc_svg(FALSE_POSITIVE_RATES, curves).encode())
    write_table(out / "results.csv", rows[0], rows)
