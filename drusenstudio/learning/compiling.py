"""Gets the compiled loops ready in the background, before the first stroke needs them."""

import threading

import numpy as np

from drusenstudio.learning import probe
from drusenstudio.learning.boosting import fit_ensemble
from drusenstudio.learning.features import NAMES
from drusenstudio.learning.samples import SAMPLE

_THREAD = "compiling the learner's loops"


def start_compiling() -> None:
    """Compile the loops, which takes seconds on the very first run, or load them from the cache."""
    threading.Thread(target=_run_each_loop, name=_THREAD).start()


def is_compiling() -> bool:
    """Whether a taught ensemble would still have to wait for its loops."""
    return any(thread.name == _THREAD for thread in threading.enumerate())


def _run_each_loop() -> None:
    samples = np.ones(8, SAMPLE)
    ensemble = fit_ensemble(samples, has_starter=True)
    votes, planes = np.zeros((8, 8), np.float32), np.zeros((len(NAMES), 8, 8), np.uint8)
    descriptors = samples["descriptors"][None, :1]
    probe.add_votes(votes, planes, descriptors, ensemble.members["probe"], 1.0, slice(0, 8))
    ensemble.vote_on(samples)
