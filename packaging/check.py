"""Runs an installed or bundled DrusenStudio through its main commands, in a temporary folder.

python packaging/check.py PROGRAM
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

SAMPLE_DATA = Path(__file__).resolve().parents[1] / "sample_data"


def commands() -> list[list[str | Path]]:
    """Commands that between them load every library. Later ones read what earlier ones wrote."""
    photos, masks = SAMPLE_DATA / "photos", SAMPLE_DATA / "masks"
    one_photo = photos / "simulated_1_soft.jpg"
    cohort, genotypes = SAMPLE_DATA / "cohort/cohort.csv", SAMPLE_DATA / "cohort/genotypes.csv"
    return [
        ["demo", "--out", "demo"],
        ["segment", photos, "--out", "segmented"],
        ["glaucoma", "score", photos, "--out", "risks.csv"],
        ["glaucoma", "train", cohort, "--genotypes", genotypes, "--out", "model.npz"],
        ["add", "study", one_photo, "--masks", masks],
        ["export", "study", "--format", "pdf", "--out", "pdf"],
        ["export", "study", "--format", "coco", "--out", "coco"],
        ["export", "study", "--format", "dicom-seg", "--out", "dicom"],
        ["add", "again", "dicom/images", "--masks", "dicom/segmentations"],
    ]


def main(program: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with TemporaryDirectory() as scratch:
        for command in commands():
            subprocess.run([program, *command], cwd=scratch, env=environment, check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
