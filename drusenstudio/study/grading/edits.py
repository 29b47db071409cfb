"""Undo and redo for every kind of edit: strokes, details, answers, trims and approvals.

An edit is whatever changed while `Edits.recording` was open, found by comparing a photograph's state
before and after. Undoing it makes the opposite changes, so the history and merges see ordinary work.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from drusenstudio.errors import StudyError
from drusenstudio.grading.details import Details
from drusenstudio.grading.observations import Observations
from drusenstudio.learning.trimming import Trim
from drusenstudio.study.graders import Graders
from drusenstudio.study.grading.approvals import Approval, Approvals
from drusenstudio.study.grading.records import Records
from drusenstudio.study.grading.strokes import Strokes
from drusenstudio.study.learning.trims import Trims
from drusenstudio.study.lesions import Lesions
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.storage.store import Store

_REMEMBERED = 500


@dataclass(frozen=True)
class _State:
    """What one grader can edit about one photograph. The trims are by lesion."""

    strokes: list[int]
    details: Details
    answers: Observations
    own_trims: dict[str, Trim | None]
    study_trims: dict[str, Trim]
    approval: Approval | None

    @property
    def approved(self) -> tuple[str, Observations] | None:
        """What stands approved. It is the same for an approval and for its reinstated copy."""
        return (self.approval.first_uid, self.approval.observed) if self.approval else None

    def parts(self) -> dict[object, object]:
        """The state in pieces that can be edited separately."""
        return {
            "strokes": self.strokes,
            "approval": self.approved,
            "answers": self.answers,
            **{("detail", name): value for name, value in vars(self.details).items()},
            **{("own trim", name): trim for name, trim in self.own_trims.items()},
            **{("study trim", name): trim for name, trim in self.study_trims.items()},
        }


@dataclass(frozen=True, eq=False)
class _Edit:
    photo: Photo
    grader: str
    before: _State
    after: _State

    def changed(self) -> list[object]:
        """The names of the parts of the state that it changed."""
        before, after = self.before.parts(), self.after.parts()
        return [name for name in before if name in after and before[name] != after[name]]

    def follows_from(self, state: _State) -> bool:
        """Whether it can be made now: the approval, and all that it changes, are as it found them."""
        then, now = self.before.parts(), state.parts()
        return all(then[name] == now.get(name) for name in ("approval", *self.changed()))

    def reversed(self) -> "_Edit":
        """The edit that undoes this one."""
        return replace(self, before=self.after, after=self.before)

    @property
    def what(self) -> str:
        """One word for the edit, to tell the grader what was undone."""
        before, after = self.before, self.after
        if before.approval and not after.approval:
            return "reopening"
        if before.answers != after.answers:
            return "answer"
        if before.approved != after.approved:
            return "approval"
        if before.strokes != after.strokes:
            return "stroke"
        if (before.details.fovea, before.details.disc) != (after.details.fovea, after.details.disc):
            return "landmark"
        return "detail" if before.details != after.details else "trim"


class Step(NamedTuple):
    """What an undo or a redo acts on. `what` is one word, such as "stroke" or "approval"."""

    photo: Photo
    what: str


class Edits:
    """Reached as `study.grading.edits`. Each grader undoes their own edits, a photograph at a time.

    Edits are remembered until the study is closed. Beyond them, undo goes on through the strokes,
    which are stored. An edit that a merge or another grader has since overtaken is passed over.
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
        trims: Trims,
    ) -> None:
        self._store, self._graders, self._lesions, self._photos = store, graders, lesions, photos
        self._strokes, self._approvals, self._records = strokes, approvals, records
        self._trims = trims
        self._done: list[_Edit] = []
        self._undone: list[_Edit] = []

    @contextmanager
    def recording(self, photo: Photo) -> Iterator[None]:
        """Whatever is done to the photograph within it becomes one edit."""
        before = self._state(photo)
        yield
        edit = _Edit(photo, self._graders.present, before, self._state(photo))
        if edit.changed():
            self._undone = [one for one in self._undone if not self._is_on(one, photo)]
            self._done = [*self._done[1 - _REMEMBERED :], edit]

    def forget(self) -> None:
        """Forget every edit but the stored strokes."""
        self._done, self._undone = [], []

    def next_step(self, photo: Photo, redo: bool = False) -> Step | None:
        """What `undo`, or `redo`, would act on. None if there is nothing."""
        edit = self._next_edit(photo, redo)
        return Step(edit.photo, edit.what) if edit else None

    def undo(self, photo: Photo) -> Step | None:
        """Take back the photograph's last edit. None if there is none.

        If the grader's very last edit approved another photograph, that is taken back instead,
        since approving moves on to the next one.
        """
        return self._step(photo, redo=False)

    def redo(self, photo: Photo) -> Step | None:
        """Make again the photograph's last undone edit. None if there is none."""
        return self._step(photo, redo=True)

    def _step(self, photo: Photo, redo: bool) -> Step | None:
        with self._store.transaction():
            if (edit := self._next_edit(photo, redo)) is None:
                return None
            self._make(edit if redo else edit.reversed(), undoing=not redo)
        source, target = (self._undone, self._done) if redo else (self._done, self._undone)
        if edit in source:
            source.remove(edit)
        target.append(edit)
        return Step(edit.photo, edit.what)

    def _is_on(self, edit: _Edit, photo: Photo) -> bool:
        return (edit.photo, edit.grader) == (photo, self._graders.present)

    def _next_edit(self, photo: Photo, redo: bool) -> _Edit | None:
        if not redo and (approving := self._approval_just_made()):
            return approving
        state = self._state(photo)
        for edit in reversed(self._undone if redo else self._done):
            if not self._is_on(edit, photo):
                continue
            if redo and edit.follows_from(state) and self._can_redo_strokes(edit):
                return edit
            if not redo and edit.reversed().follows_from(state):
                return edit
        return self._stored_stroke(photo, state, redo)

    def _approval_just_made(self) -> _Edit | None:
        last = self._done[-1] if self._done else None
        if last is None or last.grader != self._graders.present or last.what != "approval":
            return None
        try:
            return last if last.reversed().follows_from(self._state(last.photo)) else None
        except StudyError:  # its photograph has been removed
            return None

    def _can_redo_strokes(self, edit: _Edit) -> bool:
        """Whether its strokes, if it has any, are still the next that can be redone."""
        if not (added := edit.after.strokes[len(edit.before.strokes) :]):
            return True
        stroke = self._strokes.next_step(edit.photo, redo=True)
        return stroke is not None and stroke["id"] == added[0]

    def _stored_stroke(self, photo: Photo, state: _State, redo: bool) -> _Edit | None:
        """The next stroke to undo or redo as an edit, unless an approval has closed its lesion."""
        stroke = self._strokes.next_step(photo, redo)
        if stroke is None or (state.approval and state.approval.closes(stroke["lesion"])):
            return None
        if redo:
            before, after = state, replace(state, strokes=[*state.strokes, stroke["id"]])
        else:
            before, after = replace(state, strokes=state.strokes[:-1]), state
        return _Edit(photo, self._graders.present, before, after)

    def _state(self, photo: Photo) -> _State:
        with self._store.transaction(write=False):
            self._photos.require(photo)
            lesions = self._lesions.ever_used()
            return _State(
                self._strokes.standing_ids(photo),
                self._photos.details(photo),
                self._records.entered(photo),
                {lesion: self._trims.of_photo(photo, lesion) for lesion in lesions},
                {lesion: self._trims.of_study(lesion) for lesion in lesions},
                self._approvals.standing(photo),
            )

    def _make(self, edit: _Edit, undoing: bool) -> None:
        """Change what an edit changed, from its `before` to its `after`, and nothing else."""
        photo, before, after = edit.photo, edit.before, edit.after
        if before.approved != after.approved:
            self._approvals.reopen(photo, undoing and after.approval is None)
        more = len(after.strokes) - len(before.strokes)
        for _ in range(abs(more)):
            if stroke := self._strokes.next_step(photo, redo=more > 0):
                self._strokes.step(photo, stroke, redo=more > 0)
        details = {
            name: value
            for name, value in vars(after.details).items()
            if value != getattr(before.details, name)
        }
        if details:
            self._records.put_details(photo, replace(self._photos.details(photo), **details))
        self._records.enter(photo, before.answers.differences(after.answers))
        for lesion in before.own_trims.keys() & after.own_trims.keys():
            if before.own_trims[lesion] != after.own_trims[lesion]:
                self._trims.set_for_photo(photo, lesion, after.own_trims[lesion])
            if before.study_trims[lesion] != after.study_trims[lesion]:
                self._trims.set_for_study(lesion, after.study_trims[lesion])
        if before.approved != after.approved and after.approval:
            self._approvals.reinstate(photo, after.approval)
