"""Freezes a grading, takes finished masks as approved, and reopens an approval."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.result import Answer, Result
from drusenstudio.grading.splitting import Split
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.learning.knowledge import Prediction
from drusenstudio.learning.trimming import Trim
from drusenstudio.study.grading.approvals import Approval, FrozenMask, Origin
from drusenstudio.study.grading.regions import Region
from drusenstudio.study.grading.splits import about_split
from drusenstudio.study.grading.state import GradingState
from drusenstudio.study.grading.strokes import covered_by
from drusenstudio.study.photos import Photo


class _Basis(NamedTuple):
    """All that a lesion's frozen mask and its measurements depend on, besides the prediction."""

    photo: Photo
    grader: str
    strokes: list[int]
    approval: int | None
    geometry: Geometry
    gradable: bool | None
    own_trim: Trim | None


class _Draft(NamedTuple):
    """One lesion, made ready to approve."""

    shown: Prediction
    basis: _Basis
    frozen: FrozenMask
    ungradable: np.ndarray
    result: Result


class Approving(GradingState):
    """The part of `Grading` that makes and reopens approvals."""

    @cached_property
    def _drafts(self) -> dict[str, _Draft]:
        """The latest draft of each lesion."""
        return {}

    def approve(
        self, photo: Photo, shown: Iterable[Prediction], lesions: Collection[str] | None
    ) -> None:
        """Freeze the marks over the predictions `shown`, with the landmarks and observations."""
        on_screen = {one.model.lesion: one for one in shown}
        wanted = self._lesions if lesions is None else map(self._lesions.named, lesions)
        drafts = {}
        for lesion in wanted:
            if self.is_open(photo, lesion):
                prediction = on_screen.get(lesion)
                if prediction is None or (
                    self._graders.masking.model and not prediction.model.hidden
                ):
                    prediction = self._learning.prediction(photo, lesion)
                drafts[lesion] = self._draft(photo, prediction)
        if not drafts:
            return
        with self._store.transaction():  # another thread may have approved a lesion meanwhile
            earlier, observed = self.approval(photo), self._records.observations(photo)
            frozen = dict(earlier.lesions) if earlier else {}
            results = {}
            for lesion, draft in drafts.items():
                frozen[lesion] = draft.frozen
                if draft.basis == self._basis(photo, lesion):
                    results[lesion] = replace(draft.result, observed=observed, approved=True)
            geometry, assisted = self._records.geometry(photo), self._assisted(photo)
            self._approvals.add(photo, frozen, draft.ungradable, geometry, observed, assisted)
            self._records.summarise(photo, results)

    def get_ready(self, photo: Photo, shown: Prediction) -> None:
        """Do now the slow part of approving a prediction, so that `approve` need only store it."""
        if self.is_open(photo, shown.model.lesion):
            self._drafts[shown.model.lesion] = self._draft(photo, shown)

    def _draft(self, photo: Photo, shown: Prediction) -> _Draft:
        """The draft that `get_ready` made, if nothing has changed since, or else a new one."""
        lesion = shown.model.lesion
        basis, ready = self._basis(photo, lesion), self._drafts.get(lesion)
        if ready and ready.shown is shown and ready.basis == basis:
            return ready
        answer = self.answer(photo, shown, None, lesion)
        frozen = self._frozen(photo, answer, shown)
        return _Draft(shown, basis, frozen, answer.ungradable, Result.of(answer))

    def _basis(self, photo: Photo, lesion: str) -> _Basis:
        with self._store.transaction(write=False):
            approval = self.approval(photo)
            return _Basis(
                photo,
                self._graders.present,
                self._strokes.standing_ids(photo),
                approval.id if approval else None,
                self._records.geometry(photo),
                self._records.observations(photo).gradable,
                self._learning.trims.of_photo(photo, lesion),
            )

    def _frozen(self, photo: Photo, answer: Answer, shown: Prediction) -> FrozenMask:
        """Turn an answer into a mask as an approval stores it."""
        lesion, strokes = answer.lesion, self._strokes.standing(photo)
        here_only = covered_by("here_only", strokes, lesion, photo.shape)
        if shown.moved is not None and not self._learning.trims.of_photo(photo, lesion):
            # If the model learnt the study's trim, the trim would then move its outlines again.
            moved = shown.field.to_photo(shown.moved * np.uint8(255)) > 0
            here_only = moved if here_only is None else here_only | moved
        corrections = sum(one["lesion"] == lesion and not one["locked"] for one in strokes)
        scored = self._learning.curve.score(
            photo, shown, answer.mask, answer.ungradable, corrections
        )
        split = about_split(answer.pieces, photo.shape) if lesion == DRUSEN else {}
        return FrozenMask(
            Origin.PAINTED,
            answer.model,
            Region.of(answer.mask).to_bytes(),
            None if here_only is None else Region.of(here_only).to_bytes(),
            {"trim": vars(shown.model.trim), **scored, **split},
        )

    def brought(
        self, photo: Photo, origin: Origin, lesion: str, mask: np.ndarray, split: Split = Split()
    ) -> FrozenMask:
        """A finished mask that no model had a part in here, as an approval stores it."""
        about = self._splits.about(photo, mask, split) if lesion == DRUSEN else {}
        return FrozenMask(origin, origin.value, Region.of(mask).to_bytes(), about=about)

    def _assisted(self, photo: Photo) -> bool:
        """Whether the grader has seen a prediction. Masking the model afterwards does not undo it."""
        mine = "WHERE photo = ?1 AND grader = ?2 AND assisted"
        query = f"SELECT 1 FROM strokes {mine} UNION SELECT 1 FROM approvals {mine}"
        return not self._graders.masking.model or bool(
            self._store.value(query, photo.id, self._graders.present)
        )

    def import_mask(
        self,
        photo: Photo,
        mask: np.ndarray,
        ungradable: np.ndarray | None = None,
        lesion: str = DRUSEN,
    ) -> None:
        """Take one lesion's finished bool mask as approved. See `import_masks`."""
        self.import_masks(photo, {lesion: mask}, ungradable)

    def import_masks(
        self, photo: Photo, masks: Mapping[str, np.ndarray], ungradable: np.ndarray | None = None
    ) -> None:
        """Take finished bool masks, by lesion, as approved.

        The lesions that the grader had approved before, and that are not among these, stay approved.
        """
        unseen = np.zeros(photo.shape, bool)
        if ungradable is not None:
            Region.within(photo, ungradable).fill(unseen, True)
        brought = {
            self._lesions.named(lesion): Region.within(photo, mask).mask(photo.shape) & ~unseen
            for lesion, mask in masks.items()
        }
        kept, assisted = {}, None
        if earlier := self.approval(photo):
            kept = {name: one for name, one in earlier.lesions.items() if name not in brought}
            if kept:
                unseen, assisted = unseen | earlier.ungradable(), earlier.assisted or None
            if np.array_equal(earlier.ungradable(), unseen) and all(
                name in earlier.lesions and np.array_equal(earlier.mask(name), mask & ~unseen)
                for name, mask in brought.items()
            ):
                return
        frozen = {
            name: self.brought(photo, Origin.IMPORTED, name, one) for name, one in brought.items()
        }
        self.freeze(photo, kept | frozen, unseen, assisted, keep_grid=bool(kept))

    def freeze(
        self,
        photo: Photo,
        lesions: Mapping[str, FrozenMask],
        ungradable: np.ndarray,
        assisted: bool | None,
        keep_grid: bool,
    ) -> None:
        """Store finished masks as the grader's approval, with their present observations.

        With `keep_grid`, a standing approval's landmarks and scale carry over to the new one.
        """
        with self._store.transaction():
            geometry = self._records.geometry(photo) if keep_grid else self._photos.geometry(photo)
            observed = self._records.observations(photo)
            self._approvals.add(photo, lesions, ungradable, geometry, observed, assisted)
            self._records.summarise(photo)

    def reopen(self, photo: Photo, keep_mask: bool | None) -> None:
        """Withdraw the standing approval. See `Study.reopen` for `keep_mask`."""
        with self._store.transaction():
            if (approval := self.approval(photo)) is None:
                return
            self._approvals.reopen(photo)
            kept = [
                lesion
                for lesion, frozen in approval.lesions.items()
                if keep_mask or (keep_mask is None and frozen.origin != Origin.PAINTED)
            ]
            for lesion in kept:
                self._keep_as_marks(photo, approval, lesion)
            if kept:
                self._add_stroke(photo, DRUSEN, approval.ungradable(), Mark.CANNOT_GRADE)
            if DRUSEN in kept:
                self._splits.keep_as_strokes(photo, approval)

    def _keep_as_marks(self, photo: Photo, approval: Approval, lesion: str) -> None:
        """Paint an approved mask, with background all around it."""
        mask = approval.mask(lesion)
        parts = (~mask, Mark.BACKGROUND), (mask, Mark.LESION)
        for part, mark in parts:
            self._add_stroke(photo, lesion, part, mark)
        if stored := approval.lesions[lesion].here_only:
            here_only = Region.from_bytes(stored).mask(photo.shape)
            for part, mark in parts:
                self._add_stroke(photo, lesion, part & here_only, mark, here_only=True)

    def _add_stroke(
        self, photo: Photo, lesion: str, mask: np.ndarray, mark: Mark, here_only: bool = False
    ) -> None:
        if (region := Region.of(mask)).pixels.size:
            self._strokes.add(photo, lesion, region, mark, here_only)
