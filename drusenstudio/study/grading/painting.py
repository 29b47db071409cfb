"""The strokes that a grader can make: marks, locks, cuts and joins."""

import numpy as np

from drusenstudio.errors import ApprovedError, InputError
from drusenstudio.grading.splitting import Edit
from drusenstudio.labels import BRUSHES, DRUSEN, Mark, mark_of
from drusenstudio.learning.knowledge import Prediction
from drusenstudio.study.grading.regions import Region
from drusenstudio.study.grading.state import GradingState
from drusenstudio.study.photos import Photo


class Painting(GradingState):
    """The part of `Grading` that makes strokes, and undoes them."""

    def paint(
        self,
        photo: Photo,
        region: np.ndarray,
        brush: str,
        origin: tuple[int, int] | None = None,
        lesion: str | None = None,
        here_only: bool = False,
    ) -> None:
        """Like `Study.paint`. With `here_only`, the stroke is obeyed but teaches nothing."""
        mark = mark_of(brush)
        if mark == Mark.LESION:
            painted = self._lesion_of_brush(brush)
            if lesion is not None and self._lesions.named(lesion) != painted:
                raise InputError(f"the brush {brush!r} cannot paint {lesion}")
        else:
            painted = self._lesions.named(lesion or DRUSEN)
        stroke = Region.within(photo, region, origin)
        if stroke.pixels.size:
            with self._store.transaction():
                self._require_open(photo, None if mark == Mark.CANNOT_GRADE else painted)
                self._learning.curve.store_first_prediction(photo, painted)
                self._strokes.add(photo, painted, stroke, mark, here_only)

    def lock(
        self,
        photo: Photo,
        region: np.ndarray,
        origin: tuple[int, int] | None = None,
        shown: Prediction | None = None,
        lesion: str = DRUSEN,
    ) -> None:
        """Hold a region as it is now, with its marks over `shown`, whatever is learnt later.

        A lock is a stroke: it can be undone, erased or painted over. It teaches nothing.
        """
        answer = self.answer(photo, shown, None, lesion)
        held = Region.within(photo, region, origin).mask(photo.shape) & ~answer.ungradable
        if held.any():
            with self._store.transaction():
                self._require_open(photo, answer.lesion)
                found = Region.of(answer.mask & held)
                self._strokes.add(
                    photo, answer.lesion, Region.of(held), Mark.BACKGROUND, locked=found
                )

    def start_from(
        self, photo: Photo, mask: np.ndarray, region: np.ndarray, lesion: str = DRUSEN
    ) -> None:
        """Take a bool mask as the outlines within a region, wherever the grader has not painted.

        It is a lock, so it is undone in one step and teaches nothing until it is approved.
        """
        lesion = self._lesions.named(lesion)
        mask, region = (Region.within(photo, one).mask(photo.shape) for one in (mask, region))
        with self._store.transaction():
            self._require_open(photo, lesion)
            held = region & (self._strokes.marks(photo, lesion) == Mark.UNPAINTED.value)
            if held.any():
                found = Region.of(mask & held)
                self._strokes.add(photo, lesion, Region.of(held), Mark.BACKGROUND, locked=found)

    def edit_split(
        self, photo: Photo, region: np.ndarray, edit: Edit, origin: tuple[int, int] | None = None
    ) -> None:
        """Cut drusen along a region, or join them across it. This changes no area.

        It is a stroke that can be undone or erased, and it teaches nothing.
        """
        if (stroke := Region.within(photo, region, origin)).pixels.size:
            with self._store.transaction():
                self._require_open(photo, DRUSEN)
                self._strokes.add(photo, DRUSEN, stroke, Edit(edit))

    def _lesion_of_brush(self, brush: str) -> str:
        if (lesion := self._lesions.spelling(brush)) not in self._lesions:
            brushes = ", ".join([*self._lesions, *BRUSHES])
            raise InputError(f"unknown brush {brush!r}: use one of {brushes}, or add that lesion")
        return lesion

    def _require_open(self, photo: Photo, lesion: str | None) -> None:
        if not self.is_open(photo, lesion):
            title = self._graders.title(photo)
            raise ApprovedError(f"{title} is approved. Reopen it to change it.")

    def step(self, photo: Photo, redo: bool) -> bool:
        """Undo or redo one stroke. False if there is none."""
        with self._store.transaction():
            stroke = self._strokes.next_step(photo, redo)
            self._require_open(photo, stroke["lesion"] if stroke else None)
            if stroke:
                self._strokes.step(photo, stroke, redo)
            return stroke is not None
