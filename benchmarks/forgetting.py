"""What teaching does to the drusen that were found before: on healthy eyes, and in another style.

No set has experts' drusen masks, so "real drusen" are the starter model's outlines in eyes that
are known to have drusen, and "false area" is whatever it outlines in eyes known to have none.
"""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from benchmarks.caching import arrival, retinas, trial_study
from benchmarks.report import parser, print_table
from drusenstudio import Study
from drusenstudio.study import Photo
from drusenstudio.tables import read_table

TRIALS = 6
HALVES = {"held-out": slice(1, None, 2), "tuning": slice(0, None, 2), "both": slice(None)}
_NOTICEABLE_PX = 200
HEALTHY = ("normal", "large cup", "tessellated")


def listed(folder: Path, wanted: Iterable[str] | None = None) -> list[Path]:
    records = read_table(folder / "labels.csv", "photo", "finding")
    return [folder / one["photo"] for one in records if wanted is None or one["finding"] in wanted]


def add(study: Study, files: list[Path]) -> list[Photo]:
    return [study.add_photo(arrival(file)) for file in files]


def areas(study: Study, photos: list[Photo]) -> np.ndarray:
    return np.array([np.count_nonzero(study.learning.prediction(x).working > 0.5) for x in photos])


def approve_empty(study: Study, photo: Photo) -> None:
    study.grading.import_mask(photo, np.zeros(photo.shape, bool))


def one_healthy_eye(ill: list[Path], healthy: list[Path], approved: int) -> list[float]:
    """The least share of drusen kept, after any one healthy eye is approved empty or corrected.

    The first few eyes with drusen are `approved` beforehand, and the others are measured.
    """
    with trial_study() as study:
        eyes, others = add(study, ill), add(study, healthy)
        study.learning.regroup()
        for photo in eyes[:approved]:
            study.approve(photo)
        study.retrain()
        before, emptied, corrected = areas(study, eyes[approved:]), [], []
        for photo in others:
            for kept in (emptied, corrected):
                if kept is emptied:
                    approve_empty(study, photo)
                else:
                    study.paint(photo, study.predict(photo) > 0.5, "background")
                study.retrain()
                kept.append(areas(study, eyes[approved:]).sum() / before.sum())
                study.reopen(photo, keep_mask=False)
                study.paint(photo, np.ones(photo.shape, bool), "erase")
                study.retrain()
        return [min(emptied), min(corrected)]


def three_and_eight(ill: list[Path], lookalikes: list[Path], seed: int) -> list[float]:
    """The shares of real and of false area left, after three eyes with drusen and eight without."""
    rng = np.random.default_rng(seed)
    with trial_study() as study:
        groups = [add(study, rng.permutation(files).tolist()) for files in (ill, lookalikes)]
        study.learning.regroup()
        rest = groups[0][3:], groups[1][8:]
        before = [areas(study, photos) for photos in rest]
        for photo in groups[0][:3]:
            study.approve(photo)
        for photo in groups[1][:8]:
            approve_empty(study, photo)
        study.retrain()
        real, false = (areas(study, photos) for photos in rest)
        return [real.sum() / before[0].sum(), false.sum() / before[1].sum()]


def restyled(mask: np.ndarray, share: float) -> np.ndarray:
    """The mask with all its outlines moved alike, until its area is `share` of what it was."""
    inward, outward = (
        cv2.distanceTransform(x.view(np.uint8), cv2.DIST_L2, 3) for x in (mask, ~mask)
    )
    depth = cv2.GaussianBlur(inward - outward, (0, 0), 0.8)
    return depth > np.quantile(depth, 1 - share * mask.mean())


def another_style(ill: list[Path], share: float, seed: int) -> float:
    """The share of area that other eyes get, after two approvals at `share` of the starter's area."""
    with trial_study() as study:
        eyes = add(study, np.random.default_rng(seed).permutation(ill).tolist())
        study.learning.regroup()
        before = areas(study, eyes[2:])
        for photo in eyes[:2]:
            study.grading.import_mask(photo, restyled(study.predict(photo) > 0.5, share))
        study.retrain()
        return areas(study, eyes[2:]).sum() / before.sum()


def spread(values: Iterable[float]) -> str:
    values = list(values)
    return f"{np.mean(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--half", choices=HALVES, default="held-out")
    given = arguments.parse_args()
    data, half = given.data, HALVES[given.half]
    macular = sorted((data / "drusen/macular").iterdir())
    # One photograph of each eye, so that no measured eye has taught through another visit.
    visits = macular if given.half == "tuning" else macular[::-1]
    ill = list({file.name.rsplit("_", 1)[0]: file for file in visits}.values())
    lookalikes = listed(data / "lookalikes")[half]
    healthy = [file for file in lookalikes if file in listed(data / "lookalikes", HEALTHY)]
    with trial_study() as study:
        false = areas(study, add(study, lookalikes))
    outlined = [file for file, area in zip(lookalikes, false, strict=True) if area > _NOTICEABLE_PX]
    mixed = {
        name: zip(*(three_and_eight(ill, files, seed) for seed in range(TRIALS)), strict=True)
        for name, files in (
            ("any eight look-alikes", lookalikes),
            ("eight with false outlines", outlined),
        )
    }
    print_table(
        f"Share of the area left in other eyes: mean and range over {TRIALS} draws",
        ["After", "Real drusen", "False area"],
        [
            *([f"Three eyes with drusen and {name}", *map(spread, x)] for name, x in mixed.items()),
            *(
                [
                    f"Two approvals at {x:.2f} of the area",
                    spread(another_style(ill, x, n) for n in range(TRIALS)),
                    "",
                ]
                for x in (2 / 3, 1, 4 / 3)
            ),
        ],
    )
    rows = [
        [f"{len(healthy)} look-alikes", n, *one_healthy_eye(ill[:8], healthy, n)] for n in (0, 3)
    ]
    retinas.clear()
    drusen, normal = (listed(data / "odir", [x])[half] for x in ("drusen", "normal"))
    rows += [
        ["16 of ODIR's normals", n, *one_healthy_eye(drusen[:10], normal[:16], n)] for n in (0, 3)
    ]
    print_table(
        "The least share of real drusen kept, after any one healthy eye",
        ["Healthy eyes", "Approved before", "Approved empty", "Corrected"],
        rows,
    )


if __name__ == "__main__":
    main()
