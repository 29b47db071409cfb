"""Says whether the model is getting better, from how its first predictions fared."""

from collections.abc import Sequence

from drusenstudio.learning.scores import Overlap
from drusenstudio.study import Trial

SPAN = 5
"""How many approvals are pooled, since one photograph says little."""


def pooled_dice(trials: Sequence[Trial]) -> float | None:
    return sum((one.overlap for one in trials), Overlap()).dice


def running_dice(trials: Sequence[Trial]) -> list[float | None]:
    """The pooled Dice of each trial and those just before it."""
    return [pooled_dice(trials[max(end - SPAN, 0) : end]) for end in range(1, len(trials) + 1)]


def progress_in_words(trials: Sequence[Trial]) -> str:
    """Compare the first approvals with the latest."""
    if not trials:
        return "Approve a photograph to see how well its first prediction matched."
    if (span := min(len(trials) // 2, SPAN)) < 2:
        return f"So far: {_fared(trials)}. Four approvals are needed for a trend."
    return (
        f"The first {span} approvals: {_fared(trials[:span])}. "
        f"The latest {span}: {_fared(trials[-span:])}."
    )


def _fared(trials: Sequence[Trial]) -> str:
    dice, strokes = pooled_dice(trials), sum(one.strokes for one in trials) / len(trials)
    match = "nothing predicted or approved" if dice is None else f"Dice {dice:.2f}"
    return f"{match}, with {strokes:.1f} corrections each"
