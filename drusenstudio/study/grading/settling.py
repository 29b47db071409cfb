"""Settles two graders' differences on a photograph."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from drusenstudio.errors import StudyError
from drusenstudio.grading.questions import Value
from drusenstudio.grading.settlement import (
    Clash,
    Keep,
    combine_masks,
    combine_observations,
    find_clashes,
)
from drusenstudio.grading.splitting import Split
from drusenstudio.study.graders import Graders
from drusenstudio.study.grading.approvals import Approval, FrozenMask, Origin
from drusenstudio.study.grading.grading import Grading
from drusenstudio.study.grading.readings import SETTLES, fingerprint
from drusenstudio.study.grading.records import Records
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store

Pair = tuple[Approval, Approval]


class Settling:
    """Stores a settlement as the present grader's approval. Both readings stay as they are."""

    def __init__(
        self, store: Store, graders: Graders, photos: Photos, records: Records, grading: Grading
    ) -> None:
        self._store, self._graders, self._photos = store, graders, photos
        self._records, self._grading = records, grading

    def clashes(self, photo: Photo, graders: tuple[str, str]) -> list[Clash]:
        """The questions that the two graders answered differently."""
        first, second = self._approvals(photo, graders)
        questions = self._records.form.questions(retired=True)
        quality = self._photos.survey(photo).quality
        return find_clashes(first.observed, second.observed, questions, quality)

    def settle(
        self, photo: Photo, graders: tuple[str, str], keep: Keep, answers: Mapping[str, Value]
    ) -> None:
        """See `Study.settle`."""
        with self._store.transaction():
            approvals = self._approvals(photo, graders)
            if self._graders.present in (one.grader for one in approvals):
                raise StudyError(
                    "To settle, work as a third grader, so that both gradings stay as they are."
                )
            frozen, ungradable = self._masks(photo, approvals, keep)
            chosen = self._answers(photo, approvals, keep, self._records.form.checked(answers))
            helped = {one.assisted for one in approvals}
            assisted = True if True in helped else None if None in helped else False
            self._grading.reopen(photo, keep_mask=False)
            self._records.enter(photo, chosen)
            self._grading.freeze(photo, frozen, ungradable, assisted, keep_grid=False)

    def _approvals(self, photo: Photo, graders: tuple[str, str]) -> Pair:
        found = []
        for grader in map(self._graders.named, graders):
            if (approval := self._grading.approval(photo, grader)) is None:
                raise StudyError(f"{self._graders.title(photo)}: {grader} has not approved it")
            found.append(approval)
        first, second = found
        return first, second

    def _masks(
        self, photo: Photo, approvals: Pair, keep: Keep
    ) -> tuple[dict[str, FrozenMask], np.ndarray]:
        """Each lesion's mask, noting the readings that it settles, and what cannot be graded."""
        questions = self._records.form.questions(retired=True)
        settles = [fingerprint(x.first_uid, x.observed.answers(), questions) for x in approvals]
        frozen, ungradable = {}, np.zeros(photo.shape, bool)
        for lesion in approvals[0].lesions | approvals[1].lesions:
            # Where only one of them graded a lesion, there is no difference to settle.
            answers = [
                self._grading.answer(photo, None, one.grader, lesion)
                for one in approvals
                if lesion in one.lesions
            ]
            mask, unseen = combine_masks(answers[0], answers[-1], keep)
            # A grader's own mask keeps its split, and a mixture of two is split afresh.
            split = next((one.split for one in answers if one.mask is mask), Split())
            brought = self._grading.brought(photo, Origin.SETTLED, lesion, mask & ~unseen, split)
            frozen[lesion] = replace(brought, about=brought.about | {SETTLES: settles})
            ungradable |= unseen
        return frozen, ungradable

    def _answers(
        self, photo: Photo, approvals: Pair, keep: Keep, chosen: Mapping[str, Value]
    ) -> dict[str, Value]:
        """The settlement's answers. Raises StudyError if a clash is left with no choice made."""
        first, second = approvals
        clashes = self.clashes(photo, (first.grader, second.grader))
        undecided = [one for one in clashes if one.question.name not in chosen]
        if undecided and keep not in ("first", "second"):
            said = "; ".join(
                f"{question.name} ({first.grader}: {question.in_words(ours)}, "
                f"{second.grader}: {question.in_words(theirs)})"
                for question, ours, theirs in undecided
            )
            raise StudyError(
                f"{self._graders.title(photo)}: the graders differ on {said}. "
                "Give an answer for each, or keep one grader's reading."
            )
        kept, other = (second, first) if keep == "second" else (first, second)
        questions = self._records.form.questions(retired=True)
        return {
            **combine_observations(kept.observed, other.observed, questions),
            **{one.question.name: kept.observed.get(one.question.name) for one in undecided},
            **chosen,
        }
