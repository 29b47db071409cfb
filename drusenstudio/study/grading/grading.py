"""What a photograph's grading says at this moment, and the ways to change or freeze it."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from drusenstudio.errors import ApprovedError, InputError
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.observations import Observations
from drusenstudio.grading.result import Answer
from drusenstudio.grading.splitting import Edit, Split
from drusenstudio.labels import BRUSHES, DRUSEN, Mark, mark_of
from drusenstudio.learning.knowledge import Prediction, obey_marks
from drusenstudio.parallel import Progress
from drusenstudio.study.graders import Graders
from drusenstudio.study.grading.approvals import Approval, Approvals, FrozenMask, Origin, Summary
from drusenstudio.study.grading.deciding import graders_by_rank
from drusenstudio.study.grading.records import Records
from drusenstudio.study.grading.regions import Region
from drusenstudio.study.grading.splits import Splits, about_split, frozen_split
from drusenstudio.study.grading.strokes import Stroke, Strokes, covered_by
from drusenstudio.study.learning.learning import Learning
from drusenstudio.study.lesions import Lesions
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store


class Grading:
    """Reached as `study.grading`. Methods that name no grader act for the present one.

    An approval closes only the lesions that it graded. Others can still be painted and approved.
    """

    def __init__(
        self,
        store: Store,
        graders: Graders,
        lesions: Lesions,
        photos: Photos,
        strokes: Strokes,
        approvals: Approvals,
        records: Records,
        learning: Learning,
    ) -> None:
        self._store, self._graders, self._lesions, self._photos = store, graders, lesions, photos
        self._strokes, self._approvals, self._records = strokes, approvals, records
        self._learning, self._splits = learning, Splits(photos, strokes)
        self.form = records.form

    # Strokes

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
                self._learning.track.keep_first(photo, painted)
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

    def locked(self, photo: Photo, lesion: str = DRUSEN) -> np.ndarray | None:
        """The bool mask of what is locked, or None if nothing is. `marks` says what it holds."""
        return covered_by("locked", self._strokes.standing(photo), lesion, photo.shape)

    def here_only(self, photo: Photo, lesion: str = DRUSEN) -> np.ndarray | None:
        """The bool mask of the marks that teach no other photograph, or None if there are none."""
        return covered_by("here_only", self._strokes.standing(photo), lesion, photo.shape)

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

    def is_open(self, photo: Photo, lesion: str | None) -> bool:
        """Whether a lesion can be painted. None asks about cannot grade, which any approval closes."""
        approval = self.approval(photo)
        return approval is None or (lesion is not None and lesion not in approval.lesions)

    def _require_open(self, photo: Photo, lesion: str | None) -> None:
        if not self.is_open(photo, lesion):
            raise ApprovedError(f"{photo.name} is approved. Reopen it to change it.")

    def marks(self, photo: Photo, lesion: str) -> np.ndarray:
        self._photos.require(photo)
        return self._strokes.marks(photo, self._lesions.named(lesion))

    def can_undo(self, photo: Photo) -> bool:
        return self._open_step(photo, redo=False) is not None

    def can_redo(self, photo: Photo) -> bool:
        return self._open_step(photo, redo=True) is not None

    def _open_step(self, photo: Photo, redo: bool) -> Stroke | None:
        stroke = self._strokes.next_step(photo, redo)
        return stroke if stroke and self.is_open(photo, stroke["lesion"]) else None

    def step(self, photo: Photo, redo: bool) -> bool:
        """Undo or redo one stroke. False if there is none."""
        with self._store.transaction():
            stroke = self._strokes.next_step(photo, redo)
            self._require_open(photo, stroke["lesion"] if stroke else None)
            if stroke:
                self._strokes.step(photo, stroke, redo)
            return stroke is not None

    # What the grading says

    def observations(self, photo: Photo) -> Observations:
        return self._records.observations(photo)

    def geometry(self, photo: Photo) -> Geometry:
        """The landmarks, eye and scale in force: entered, found, or frozen by approval."""
        return self._records.geometry(photo)

    def approval(self, photo: Photo, grader: str | None = None) -> Approval | None:
        self._photos.require(photo)
        with self._graders.seeing_as(grader):
            return self._approvals.standing(photo)

    def approvals(self, photo: Photo) -> list[Approval]:
        """Every approval that the present grader may see, oldest first."""
        self._photos.require(photo)
        blinded, me = self._graders.masking.graders, self._graders.present
        return [one for one in self._approvals.all(photo) if one.grader == me or not blinded]

    def summaries(self, progress: Progress | None = None) -> list[Summary]:
        """The main figures of every standing approval that the present grader may see.

        The first call on an upgraded study measures its approvals, and tells `progress`.
        """
        masked, me = self._graders.masking.graders, self._graders.present
        found = self._records.summaries.standing(progress)
        return [one for one in found if one.grader == me or not masked]

    def deciding_grader(self, photo: Photo) -> str | None:
        """Whose grading stands for the photograph. A blinded grader is shown only their own."""
        if self._graders.masking.graders:
            return self._graders.present
        return next(iter(graders_by_rank(self._store, photo)), None)

    def answer(
        self, photo: Photo, shown: Prediction | None, grader: str | None, lesion: str
    ) -> Answer:
        lesion, blinded = self._lesions.named(lesion), self._graders.masking.model
        if shown and shown.model.lesion != lesion:
            raise InputError(f"a prediction of {shown.model.lesion} cannot answer for {lesion}")
        with self._graders.seeing_as(grader):
            approval = self.approval(photo)
            frozen = approval and approval.lesions.get(lesion)
            if approval and frozen:
                mask, ungradable, model = approval.mask(lesion), approval.ungradable(), frozen.model
                split = frozen_split(frozen.about, photo.shape)
            else:
                split = self._splits.of(photo)
                if shown is None or blinded:
                    shown = self._learning.prediction_for(photo, lesion, blinded)
                marks = self._strokes.marks(photo, lesion)
                ungradable = approval.ungradable() if approval else marks == Mark.CANNOT_GRADE.value
                mask, model = obey_marks(shown.mask(), marks), str(shown.model)
                if approval:
                    mask &= ~ungradable
            return Answer(
                mask,
                ungradable,
                self._photos.field(photo),
                self._records.geometry(photo),
                model,
                self._photos.survey(photo).quality,
                self._records.observations(photo),
                approved=bool(frozen),
                lesion=lesion,
                split=split,
            )

    # Freezing

    def approve(
        self, photo: Photo, shown: Iterable[Prediction], lesions: Collection[str] | None
    ) -> None:
        on_screen, earlier = {one.model.lesion: one for one in shown}, self.approval(photo)
        wanted = self._lesions if lesions is None else map(self._lesions.named, lesions)
        frozen, ungradable = {}, None
        for lesion in wanted:
            if not (earlier and lesion in earlier.lesions):
                prediction = on_screen.get(lesion)
                if prediction is None or self._graders.masking.model:
                    prediction = self._learning.prediction(photo, lesion)
                answer = self.answer(photo, prediction, None, lesion)
                frozen[lesion], ungradable = (
                    self._frozen(photo, answer, prediction),
                    answer.ungradable,
                )
        if ungradable is not None:
            with self._store.transaction():  # another thread may have approved a lesion meanwhile
                kept = earlier.lesions if (earlier := self.approval(photo)) else {}
                assisted = self._assisted(photo)
                self.freeze(photo, kept | frozen, ungradable, assisted, keep_grid=True)

    def _frozen(self, photo: Photo, answer: Answer, shown: Prediction) -> FrozenMask:
        """An answer as an approval stores it."""
        lesion, strokes = answer.lesion, self._strokes.standing(photo)
        here_only = covered_by("here_only", strokes, lesion, photo.shape)
        if shown.moved is not None and not self._learning.trims.of_photo(photo, lesion):
            # If the model learnt the study's trim, the trim would then move its outlines again.
            moved = shown.field.to_photo(shown.moved * np.uint8(255)) > 0
            here_only = moved if here_only is None else here_only | moved
        corrections = sum(one["lesion"] == lesion and not one["locked"] for one in strokes)
        scored = self._learning.track.score(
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
        """Whether the grader has seen a prediction. Blinding oneself afterwards does not undo it."""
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
        """With `keep_grid`, a standing approval's landmarks and scale carry over to the new one."""
        with self._store.transaction():
            geometry = self._records.geometry(photo) if keep_grid else self._photos.geometry(photo)
            observed = self._records.observations(photo)
            self._approvals.add(photo, lesions, ungradable, geometry, observed, assisted)
            self._records.summarise(photo)

    def reopen(self, photo: Photo, keep_mask: bool | None) -> None:
        with self._store.transaction():
            if (approval := self.approval(photo)) is None:
                return
            self._approvals.reopen(photo)
            kept = [
                lesion
                for lesion, frozen in approval.lesions.items()
                if keep_mask or (keep_mask is None and frozen.origin != Origin.PAINTED)
            ]
            strokes = []
            for lesion in kept:
                mask, private = approval.mask(lesion), approval.lesions[lesion].here_only
                parts = (~mask, Mark.BACKGROUND), (mask, Mark.LESION)
                strokes += [(lesion, part, mark, False) for part, mark in parts]
                if private:
                    here = Region.from_bytes(private).mask(photo.shape)
                    strokes += [(lesion, part & here, mark, True) for part, mark in parts]
            if kept:
                strokes.append((DRUSEN, approval.ungradable(), Mark.CANNOT_GRADE, False))
            for lesion, mask, mark, here_only in strokes:
                if (region := Region.of(mask)).pixels.size:
                    self._strokes.add(photo, lesion, region, mark, here_only)
            if DRUSEN in kept:
                self._splits.keep_as_strokes(photo, approval)
