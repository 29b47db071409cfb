"""Lays an earlier visit's approved mask on a photograph, for its grader to start from."""

from dataclasses import dataclass

import cv2
import numpy as np

from drusenstudio.analysis.progression import photos_of_eye
from drusenstudio.errors import StudyError
from drusenstudio.labels import DRUSEN
from drusenstudio.study import Listing, Photo, Study

_SWAP_AXES = np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1]])  # between (row, col) and OpenCV's (x, y)


@dataclass(frozen=True, eq=False)
class Carried:
    """An earlier visit's approved `mask` on a later photograph, and the part that visit `saw`."""

    source: Listing
    lesion: str
    mask: np.ndarray
    saw: np.ndarray


def previous_grading(study: Study, photo: Photo, lesion: str = DRUSEN) -> tuple[Listing, str]:
    """The latest earlier, aligned visit whose approval the present grader may start from, and whose.

    That is their own, or else the one that decides. Raises StudyError to say why there is none.
    """
    times, aligned = photos_of_eye(study, photo), study.library.placement(photo).moves
    now = next(when for row, when in times.items() if row.photo == photo)
    if not now.order_known:
        raise StudyError("Enter each visit's date or number, so that the previous one is known")
    for row in reversed(times):
        if times[row].order >= now.order or row.photo.id not in aligned:
            continue
        for grader in filter(None, (study.grader, study.grading.deciding_grader(row.photo))):
            approval = study.approval(row.photo, grader)
            if approval is None or lesion not in approval.lesions:
                continue
            if study.masking.model and approval.assisted:
                continue  # it would show the model's outlines
            if not study.answer(row.photo, grader=grader, lesion=lesion).problem:
                return row, grader
    raise StudyError(
        f"No earlier visit that aligns with this one has approved {lesion} to start from"
    )


def carry_forward(study: Study, photo: Photo, lesion: str = DRUSEN) -> Carried:
    """Lay the mask of `previous_grading` on this photograph. It changes nothing in the study."""
    source, grader = previous_grading(study, photo, lesion)
    answer = study.answer(source.photo, grader=grader, lesion=lesion)
    move = _SWAP_AXES @ study.library.placement(photo).moves[source.photo.id] @ _SWAP_AXES
    own = study.library.field(photo)

    def moved(mask: np.ndarray) -> np.ndarray:
        cover = answer.field.blanked(mask * np.uint8(255))
        return own.blanked(cv2.warpAffine(cover, move[:2], photo.shape[::-1])) > 127

    return Carried(source, lesion, moved(answer.mask), moved(~answer.ungradable))
