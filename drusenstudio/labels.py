"""The lesions that a grader can paint, the brushes, and the values in an array of marks."""

from enum import IntEnum

DRUSEN = "drusen"
RETICULAR = "reticular pseudodrusen"
HYPERPIGMENTATION, DEPIGMENTATION = "hyperpigmentation", "depigmentation"
ATROPHY = "geographic atrophy"
BUILT_IN_LESIONS = (DRUSEN, RETICULAR, HYPERPIGMENTATION, DEPIGMENTATION, ATROPHY, "haemorrhage")


class Mark(IntEnum):
    """What a pixel is marked as. Each lesion has its own array of these."""

    UNPAINTED = 0
    LESION = 1
    BACKGROUND = 2
    CANNOT_GRADE = 3


BRUSHES = {
    "background": Mark.BACKGROUND,
    "cannot grade": Mark.CANNOT_GRADE,
    "erase": Mark.UNPAINTED,
}
"""The brushes that every lesion shares. A lesion's own brush is its name."""


def mark_of(brush: str) -> Mark:
    """The mark that a brush leaves."""
    return BRUSHES.get(brush, Mark.LESION)
