"""Settles two graders' differences on a photograph."""

import numpy as np

from drusenstudio.errors import StudyError
from drusenstudio.grading.agreement import Keep, settled
from drusenstudio.grading.splitting import Split
from drusenstudio.study.graders import Graders
from drusenstudio.study.grading.approvals import Origin
from drusenstudio.study.grading.grading import Grading
from drusenstudio.study.grading.records import Records
from drusenstudio.study.photos import Photo
from drusenstudio.study.storage.store import Store


class Settling:
    def __init__(self, store: Store, graders: Graders, records: Records, grading: Grading) -> None:
        self._store, self._graders, self._records, self._grading = store, graders, records, grading

    def settle(self, photo: Photo, graders: tuple[str, str], keep: Keep) -> None:
        if self._graders.present in graders:
            raise StudyError(
                "To settle, work as a third grader, so that both gradings stay as they are."
            )
        with self._store.transaction():
            approvals = []
            for grader in graders:
                if (approval := self._grading.approval(photo, grader)) is None:
                    raise StudyError(f"{photo.name}: {grader} has not approved it")
                approvals.append(approval)
            frozen, ungradable = {}, np.zeros(photo.shape, bool)
            outcomes = {}
            for lesion in approvals[0].lesions | approvals[1].lesions:
                # Where only one of them graded a lesion, there is no difference to settle.
                answers = [
                    self._grading.answer(photo, None, one.grader, lesion)
                    for one in approvals
                    if lesion in one.lesions
                ]
                mask, unseen, observed = settled(answers[0], answers[-1], keep)
                # A grader's own mask keeps its split, and a mixture of two is split afresh.
                split = next((one.split for one in answers if one.mask is mask), Split())
                frozen[lesion] = self._grading.brought(
                    photo, Origin.SETTLED, lesion, mask & ~unseen, split
                )
                ungradable |= unseen
                outcomes[len(answers)] = observed
            helped = {one.assisted for one in approvals}
            assisted = True if True in helped else None if None in helped else False
            self._records.observe(photo, **vars(outcomes[max(outcomes)]))
            self._grading.freeze(photo, frozen, ungradable, assisted, keep_grid=False)
