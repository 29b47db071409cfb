import csv
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from drusenstudio.bundled import SAMPLE_DATA
from drusenstudio.cli.main import main
from drusenstudio.learning.scores import Overlap

_NAMES = ("soft", "hard", "confluent", "other", "other_too", "healthy")
SAMPLES = dict(zip(_NAMES, sorted((SAMPLE_DATA / "photos").iterdir()), strict=True))
FIXTURES = Path(__file__).parent / "fixtures"
HARD_DAY = bool(os.environ.get("DRUSENSTUDIO_HARD_DAY"))
# Released glaucoma scores were recorded under OpenCV 5.1, and other versions move them a little.
SCORE_TOLERANCE = 1e-6 if cv2.__version__.startswith("5.1.") else 0.02
MASKS = SAMPLE_DATA / "masks"


def planted(photo):
    """The simulated drusen of a sample photograph."""
    return np.asarray(Image.open(MASKS / photo.name.replace(".jpg", ".png"))) > 0


def spot(shape, row, col, radius=12):
    rows, cols = np.ogrid[: shape[0], : shape[1]]
    return np.hypot(rows - row, cols - col) <= radius


def dice(found, true):
    return Overlap.of(found, true).dice


def is_released_answer(probability, name, folder=FIXTURES):
    """Processors round differently, which may tip a pixel or two that lie on the threshold."""
    released = np.asarray(Image.open(folder / "answers" / f"{name}.png"))
    return np.count_nonzero((probability > 0.5) != released) <= 2


def ensemble_bytes(study, photo):
    return study.learning.model_of(photo).ensemble.to_bytes()


def python(code, *arguments):
    """Start a real process, with pipes to it."""
    return subprocess.Popen(
        [sys.executable, "-u", "-c", code, *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def run(*arguments):
    """A command, in this process. Gives its exit code."""
    return main([str(argument) for argument in arguments])


def table(file):
    return list(csv.DictReader(file.read_text("utf-8").splitlines()))
