"""Stores how drusen are split for counting: as strokes while they are open, and with an approval."""

import base64
from typing import Any

import numpy as np

from drusenstudio.grading.splitting import WHOLE, Edit, Pieces, Split, numbered, split_mask
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.study.grading.approvals import Approval
from drusenstudio.study.grading.regions import Region
from drusenstudio.study.grading.strokes import Strokes, is_split_edit
from drusenstudio.study.photos import Photo, Photos

_SEAMS = "seams"


class Splits:
    """The present grader's splits."""

    def __init__(self, photos: Photos, strokes: Strokes) -> None:
        self._photos, self._strokes = photos, strokes

    def of(self, photo: Photo) -> Split:
        """How unapproved drusen are split: at their necks, and by the cuts and joins not erased."""
        strokes = self._strokes.with_split_edits(photo)
        if not any(map(is_split_edit, strokes)):
            return Split()
        edits = np.zeros(photo.shape, np.uint8)
        for one in strokes:
            if is_split_edit(one) or (one["lesion"], one["mark"]) == (DRUSEN, Mark.UNPAINTED):
                Region.from_bytes(one["region"]).fill(edits, one["mark"])
        return Split(edits)

    def about(self, photo: Photo, mask: np.ndarray, split: Split) -> dict[str, Any]:
        """Split a mask of drusen, and return what an approval records of that."""
        scale = self._photos.field(photo).px_per_working_px
        return about_split(split_mask(mask, split, scale), photo.shape)

    def keep_as_strokes(self, photo: Photo, approval: Approval) -> None:
        """Turn an approval's split into strokes, unless its reopened mask splits that way anyway."""
        about, mask = approval.lesions[DRUSEN].about, approval.mask()
        if _SEAMS in about and self.about(photo, mask, self.of(photo))[_SEAMS] != about[_SEAMS]:
            for region, edit in ((Region.of(mask), Edit.JOIN), (_seams(about), Edit.CUT)):
                if region.pixels.size:
                    self._strokes.add(photo, DRUSEN, region, edit)


def about_split(pieces: Pieces, shape: tuple[int, int]) -> dict[str, Any]:
    """What an approval records of a split. The seams are kept, so no later rule can move a count."""
    seams = Region.of(numbered(pieces.seams, shape) > 0)
    return {_SEAMS: base64.b64encode(seams.to_bytes()).decode()}


def frozen_split(about: dict[str, Any], shape: tuple[int, int]) -> Split:
    """The split that an approval records. One from before drusen were split counts outlines whole."""
    if _SEAMS not in about:
        return WHOLE
    return Split(_seams(about).fill(np.zeros(shape, np.uint8), Edit.CUT), frozen=True)


def _seams(about: dict[str, Any]) -> Region:
    return Region.from_bytes(base64.b64decode(about[_SEAMS]))
