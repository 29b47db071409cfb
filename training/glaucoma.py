"""Trains `resources/glaucoma.npz` on the open sets that have controls, with simulated genotypes.

python -m training.glaucoma DATA
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from drusenstudio.exchange.batch.scoring import examine_file
from drusenstudio.exchange.cohorts.simulation import simulate_dosages
from drusenstudio.glaucoma.features import COMPACT, Examination
from drusenstudio.glaucoma.model import SHIPPED, GlaucomaModel
from drusenstudio.glaucoma.problem import CohortArrays
from drusenstudio.glaucoma.training import train_model
from drusenstudio.tables import Record, read_table

SOURCES = {"hygd": "HYGD", "acrima": "ACRIMA", "drishti": "Drishti", "hrf": "HRF"}


@dataclass(frozen=True)
class Eye:
    """One photograph of an open set, examined."""

    source: str
    record: Record
    examination: Examination

    @property
    def file(self) -> Path:
        return self.record.file.parent / self.record["photo"]

    @property
    def ill(self) -> bool:
        return self.record["label"] == "1"


def examine_source(data: Path, source: str) -> list[Eye]:
    folder = data / "glaucoma" / source
    records = read_table(folder / "cohort.csv", "photo", "label")
    return [Eye(source, one, examine_file(folder / one["photo"])) for one in records]


def gradable(eyes: Sequence[Eye]) -> list[Eye]:
    return [one for one in eyes if not one.examination.problem]


def as_arrays(eyes: Sequence[Eye]) -> CohortArrays:
    """Gradable eyes as arrays, with SNPs that are simulated from each subject's label."""
    cohort = CohortArrays(
        np.array([one.examination.features for one in eyes]),
        np.array([1.0 if one.ill else -1.0 for one in eyes]),
        np.array([f"{one.source} {one.record['subject'] or one.record['photo']}" for one in eyes]),
        np.empty(0),
        COMPACT,
    )
    numbers, ill = cohort.subject_labels()
    return replace(cohort, privileged=simulate_dosages(ill)[numbers])


def train_shipped(eyes: Sequence[Eye]) -> GlaucomaModel:
    eyes = gradable(eyes)
    sources = np.array([one.source for one in eyes])
    model = train_model(as_arrays(eyes), "simulated SNPs", sources=sources)
    description = (
        f"The shipped SVM+, trained on {len(eyes):,} open photographs from {len(set(sources))} "
        "sources. Its genotypes were simulated, so it has no genetic benefit."
    )
    return replace(model, about=model.about | {"description": description})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    train_shipped([eye for source in SOURCES for eye in examine_source(data, source)]).save(SHIPPED)


if __name__ == "__main__":
    main()
