"""Assigns whole subjects to training, validation and test."""

from collections.abc import Sequence

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.study import Listing, Photo, Study

SETS = "train", "validation", "test"


def split_by_subject(
    study: Study, listed: list[Listing], shares: Sequence[float]
) -> dict[Photo, str]:
    """Each photograph's set. It depends only on its subject, so nobody moves as the study grows.

    The price is that the sets meet their shares only on average.
    """
    if not (min(shares) >= 0 and 0 < sum(shares) < np.inf):
        raise InputError("a split's shares cannot be negative, or all zero")
    if unknown := [row.photo.name for row in listed if not row.subject]:
        raise InputError(
            f"{unknown[0]}: a split by subject needs every photograph's subject ({len(unknown)} lack one)"
        )
    ends = np.cumsum(shares)
    places = np.searchsorted(ends / ends[-1], [study.codes.lot(x.subject) for x in listed], "right")
    return {row.photo: SETS[place] for row, place in zip(listed, places, strict=True)}
