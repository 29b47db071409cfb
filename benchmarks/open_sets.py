"""The three open glaucoma sets as arrays, with simulated genotypes, and each left out in turn."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from drusenstudio.exchange.cohorts.simulation import simulate_dosages
from drusenstudio.fundus.disc import CROP_RADII, crop
from drusenstudio.fundus.field import read_fundus
from drusenstudio.fundus.landmarks import find_landmarks
from drusenstudio.glaucoma import features
from drusenstudio.glaucoma.evaluation import Figures
from drusenstudio.glaucoma.features import SOURCES, WEIGHTS
from drusenstudio.glaucoma.methods import METHODS, Search
from drusenstudio.glaucoma.model import screening_threshold
from drusenstudio.glaucoma.problem import Sample
from drusenstudio.tables import Record, read_table


@dataclass(frozen=True, eq=False)
class OpenSets:
    """One row for each gradable photograph.

    `logits` has a column for each cupping network, and `unoutlined` is the logit of the network
    that left Drishti out, on a crop that owes nothing to the outliner, which Drishti taught.
    """

    sample: Sample
    records: list[Record]
    sources: np.ndarray
    cameras: np.ndarray
    logits: np.ndarray
    unoutlined: np.ndarray
    ungradable: dict[str, int]
    seconds: list[float]

    def left_out(self, source: str, method: str = "SVM+") -> Figures:
        """Test on one source, after training networks and machine without it."""
        if source == "drishti":
            sample = replace(
                self.sample, features=self.unoutlined[:, None], feature_weights=np.ones(1)
            )
        else:
            own = self.logits[:, SOURCES.index(source)]
            sample = replace(self.sample, features=np.c_[own, self.sample.features[:, 1:]])
        train, test = (
            sample.take(np.flatnonzero((self.sources == source) == side)) for side in (False, True)
        )
        tuned = Search(train, test.features).tune(METHODS[method])
        return Figures.of(
            test.y, tuned.machine.scores, screening_threshold(tuned.held_out[train.y < 0])
        )


def load_open_sets(data: Path) -> OpenSets:
    rows, ungradable, seconds = [], dict.fromkeys(SOURCES, 0), []
    for source in SOURCES:
        folder = data / "glaucoma" / source
        for record in read_table(folder / "cohort.csv", "photo", "label"):
            started = time.perf_counter()
            photo, field = read_fundus(folder / record["photo"])
            found = features.examine(photo, field)
            seconds.append(time.perf_counter() - started)
            spot = find_landmarks(field.to_working(photo), field.working_mask()).disc
            if found.problem or not found.outlines or not spot:
                ungradable[source] += 1
                continue
            disc = found.outlines.disc
            picture = crop(photo, disc.row, disc.col, CROP_RADII * disc.radius_px)
            reach_px = CROP_RADII * spot.radius_px * field.px_per_working_px
            rough = crop(photo, *field.point_in_photo((spot.row, spot.col)), reach_px)
            logits = [
                found.features[0] if one == source else features.cupping(picture, (one,))
                for one in SOURCES
            ]
            rows.append(
                (
                    record,
                    source,
                    found.features,
                    found.camera,
                    logits,
                    features.cupping(rough, ("drishti",)),
                )
            )
    records, *columns = zip(*rows, strict=True)
    sources, x, cameras, logits, unoutlined = map(np.array, columns)
    subjects = np.array(
        [f"{s} {one['subject'] or one['photo']}" for s, one in zip(sources, records, strict=True)]
    )
    y = np.array([2 * record.number("label") - 1 for record in records])
    sample = with_simulated_genotypes(Sample(x, y, subjects, np.empty(0), WEIGHTS))
    return OpenSets(
        sample, list(records), sources, cameras, logits, unoutlined, ungradable, seconds
    )


def with_simulated_genotypes(sample: Sample) -> Sample:
    numbers, ill = sample.subject_labels()
    return replace(sample, privileged=simulate_dosages(ill)[numbers])
