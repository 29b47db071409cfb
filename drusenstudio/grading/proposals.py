"""The observations that painted lesions suggest. Only the grader can make them answers."""

from collections.abc import Mapping

from drusenstudio.grading.observations import Observations
from drusenstudio.grading.questions import CENTRAL_ATROPHY, NEOVASCULAR, NON_CENTRAL_ATROPHY
from drusenstudio.grading.result import Result
from drusenstudio.grading.staging import SEEN_ENOUGH_PERCENT
from drusenstudio.labels import ATROPHY, DEPIGMENTATION, HYPERPIGMENTATION, RETICULAR


def proposals(results: Mapping[str, Result], observed: Observations) -> dict[str, bool | str]:
    """The answers that the lesions' results suggest, where they differ from those `observed`.

    "No late AMD" is never proposed, since no mask rules out neovascular AMD.
    """
    proposed: dict[str, bool | str] = {}
    pigments = [results.get(lesion) for lesion in (HYPERPIGMENTATION, DEPIGMENTATION)]
    if any(map(_in_grid, pigments)):
        proposed["pigment"] = True
    elif all(map(_ruled_out, pigments)):
        proposed["pigment"] = False
    reticular = results.get(RETICULAR)
    if reticular and reticular.field_fraction:  # they often lie outside the grid
        proposed["reticular"] = True
    elif _ruled_out(reticular):
        proposed["reticular"] = False
    atrophy = results.get(ATROPHY)
    if atrophy and _in_grid(atrophy) and observed.late_amd != NEOVASCULAR:
        if atrophy.at_fovea is not None:
            proposed["late_amd"] = CENTRAL_ATROPHY if atrophy.at_fovea else NON_CENTRAL_ATROPHY
        elif not observed.is_late:
            proposed["late_amd"] = True
    return {name: value for name, value in proposed.items() if value != getattr(observed, name)}


def _in_grid(result: Result | None) -> bool:
    return bool(result and result.grid and result.grid.total.area_mm2)


def _ruled_out(result: Result | None) -> bool:
    """Whether a lesion was approved as absent. Until then, nobody may have looked for it."""
    if not (result and result.approved and result.grid):
        return False
    return result.grid.total.seen_percent >= SEEN_ENOUGH_PERCENT and not _in_grid(result)
