"""How far each photograph has been read, and whether its readers agree."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from functools import partial
from itertools import combinations
from typing import NamedTuple

from drusenstudio.grading.disagreement import Figures, Tolerance, differences
from drusenstudio.grading.questions import Question, Value
from drusenstudio.grading.worklists import ReadingPlan
from drusenstudio.parallel import Progress, counted
from drusenstudio.study.graders import Graders
from drusenstudio.study.grading.approvals import Origin, Summary
from drusenstudio.study.grading.deciding import IS_SETTLER, rankings
from drusenstudio.study.grading.overlaps import Overlaps
from drusenstudio.study.grading.records import Records
from drusenstudio.study.grading.worklists import Worklists
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.protocol import PRIMARY, TOLERANCE, Protocol, first_to_approve
from drusenstudio.study.storage.store import Store

SETTLES = "settles"
"""In a settled mask's `about`: the fingerprints of the two readings that it settles."""


class State(StrEnum):
    """How far a photograph has been read."""

    WAITING = "waiting"
    READ_ONCE = "read once"
    AGREED = "agreed"
    DISAGREEMENT = "disagreement"
    SETTLED = "settled"


class Disagreement(NamedTuple):
    """Two graders whose readings are to be settled, and the names of what they differ on."""

    graders: tuple[str, str]
    about: tuple[str, ...]


class PhotoReadings(NamedTuple):
    """Who has read one photograph, and with what outcome.

    `approved` has each standing approval by its grader, in the order in which they decide.
    `painted` are those who have begun and not approved. `assigned` are those whose worklists hold it.
    """

    photo: Photo
    state: State
    deciding: str | None
    approved: dict[str, Summary]
    painted: tuple[str, ...]
    assigned: tuple[str, ...]
    settler: str | None
    disagreement: Disagreement | None

    @property
    def summary(self) -> Summary | None:
        """The approval that decides, if there is one."""
        return next(iter(self.approved.values()), None)


class _Standing(NamedTuple):
    """A standing approval, with what is needed to compare it."""

    summary: Summary
    first_uid: str
    stamp: int
    by_settler: bool
    answers: dict[str, Value]

    @property
    def figures(self) -> Figures:
        summary = self.summary
        return Figures(summary.gradable, summary.stage, summary.extents, self.answers)


def fingerprint(first_uid: str, answers: Mapping[str, Value], questions: Sequence[Question]) -> str:
    """A code that changes with a reading's masks or findings, but not with its comment or query."""
    findings = {one.name: answers.get(one.name) for one in questions if one.is_finding}
    given = sorted((name, value) for name, value in findings.items() if value is not None)
    return hashlib.sha256(json.dumps([first_uid, given]).encode()).hexdigest()[:24]


class Readings:
    """Reached as `study.readings`. A grader who is masked to the others is told only of their own."""

    def __init__(
        self,
        store: Store,
        graders: Graders,
        photos: Photos,
        records: Records,
        protocol: Protocol,
        worklists: Worklists,
    ) -> None:
        self._store, self._graders, self._photos = store, graders, photos
        self._records, self._protocol, self._worklists = records, protocol, worklists
        self._overlaps = Overlaps(store)

    @property
    def primary(self) -> str | None:
        """The grader whose reading decides until it is settled, or None if none is named."""
        return self._protocol.chosen(PRIMARY)

    @primary.setter
    def primary(self, name: str | None) -> None:
        with self._store.transaction():
            name = None if name is None else self._graders.enrol(name)
            self._protocol.choose(PRIMARY, name, name or "not named")

    @property
    def default_primary(self) -> str | None:
        """The first grader to have approved anything. A photograph's first reader outranks them."""
        name = first_to_approve(self._store)
        return name and self._graders.named(name)

    def primary_in_words(self) -> str:
        """Whose reading decides until it is settled."""
        return self.primary or self.default_in_words(self._worklists.plan)

    def default_in_words(self, plan: ReadingPlan | None) -> str:
        """Whose reading decides under a plan, where no primary grader is named."""
        if plan and plan.second and plan.has_first_reader(plan.readers):
            return "each photograph's first reader"
        if self.default_primary and not self._graders.masking.graders:
            return f"{self.default_primary}, who was the first to approve"
        return "the first to approve"

    @property
    def tolerance(self) -> Tolerance:
        """How far two readers' outlines may differ before they are a disagreement."""
        return Tolerance(**self._protocol.chosen(TOLERANCE) or {})

    @tolerance.setter
    def tolerance(self, tolerance: Tolerance) -> None:
        if tolerance != self.tolerance:
            self._protocol.choose(TOLERANCE, vars(tolerance), str(tolerance))

    def all(self, progress: Progress | None = None) -> list[PhotoReadings]:
        """Every photograph's readings, in the order the photographs were added.

        Approvals and overlaps that are not yet measured are measured once, and `progress` is told.
        """
        return self._read(None, progress)

    def of(self, photo: Photo) -> PhotoReadings:
        """One photograph's readings. To ask about many, `all` is far quicker."""
        self._photos.require(photo)
        return self._read(photo, None)[0]

    def disagreements(self, progress: Progress | None = None) -> list[PhotoReadings]:
        """The queue of photographs that wait to be settled."""
        return [one for one in self.all(progress) if one.disagreement]

    def _read(self, only: Photo | None, progress: Progress | None) -> list[PhotoReadings]:
        store, me, masked = self._store, self._graders.present, self._graders.masking.graders
        summaries = self._records.summaries.standing(progress, only)  # which may write
        with store.transaction(write=False):
            standing, ranked = self._standing(only, summaries), rankings(store, only)
            painting, assigned = self._painting(only), self._worklists.assigned(only)
            questions, tolerance = self._records.form.questions(retired=True), self.tolerance
            settlements = self._settlements(only)
            photos = [only] if only else self._photos.all()
        found = []
        for photo in counted(photos, progress):
            judge = _Judge(questions, tolerance, partial(self._overlaps.dice, photo))
            graders = [name for name in ranked[photo.id] if name == me or not masked]
            approved = [standing[photo.id, x] for x in graders if (photo.id, x) in standing]
            state, disagreement = judge.outcome(approved, settlements)
            by_grader = {one.summary.grader: one.summary for one in approved}
            painted = (x for x in graders if (photo.id, x) in painting and x not in by_grader)
            settlers = (one.summary.grader for one in approved if one.by_settler)
            found.append(
                PhotoReadings(
                    photo,
                    state,
                    next(iter(graders), None),
                    by_grader,
                    tuple(painted),
                    assigned.get(photo.id, ()),
                    next(settlers, None),
                    disagreement,
                )
            )
        self._overlaps.keep()
        return found

    def _standing(
        self, only: Photo | None, measured: list[Summary]
    ) -> dict[tuple[int, str], _Standing]:
        """The standing approvals, by photograph's id and grader."""
        summaries = {one.approval: one for one in measured}
        rows = self._store.rows(
            f"SELECT id, photo, grader, coalesce(amends, uid), stamp, {IS_SETTLER}, observations "
            "FROM approvals AS own JOIN events USING (id, photo, grader) "
            f"WHERE reopened IS NULL AND {_about(only)}",
            only and only.id,
        )
        return {
            (photo, grader): _Standing(summaries[key], uid, stamp, settler, json.loads(answers))
            for key, photo, grader, uid, stamp, settler, answers in rows
            if key in summaries
        }

    def _painting(self, only: Photo | None) -> set[tuple[int, str]]:
        query = f"SELECT DISTINCT photo, grader FROM strokes WHERE NOT undone AND {_about(only)}"
        return {(photo, grader) for photo, grader in self._store.rows(query, only and only.id)}

    def _settlements(self, only: Photo | None) -> "_Settlements":
        found: _Settlements = defaultdict(list)
        for photo, grader, stamp, settles in self._store.rows(
            f"SELECT photo, grader, stamp, json_extract(about, '$.{SETTLES}') "
            "FROM approvals JOIN events USING (id, photo, grader) "
            f"JOIN approved_masks ON approval = id WHERE origin = '{Origin.SETTLED}' "
            f"AND amends IS NULL AND {_about(only)}",
            only and only.id,
        ):
            found[photo, grader].append(_Settlement(stamp, settles and json.loads(settles)))
        return found


def _about(only: Photo | None) -> str:
    """A condition whose one parameter is a photograph's id, or None for every photograph."""
    return "photo = ?" if only else "? IS NULL"


class _Settlement(NamedTuple):
    """One act of settling. Format 1 did not note which readings it `settles`."""

    stamp: int
    settles: list[str] | None


_Settlements = dict[tuple[int, str], list[_Settlement]]
"""By the photograph's id and the settler."""


class _Judge(NamedTuple):
    """Decides one photograph's state from its standing approvals."""

    questions: Sequence[Question]
    tolerance: Tolerance
    dice: Callable[[str, int, int], float]  # of a lesion in two approvals

    def outcome(
        self, approved: list[_Standing], settlements: _Settlements
    ) -> tuple[State, Disagreement | None]:
        """A difference counts unless both sides of it are as they were when it was settled."""
        readers = [one for one in approved if not one.by_settler]
        settlers = [one for one in approved if one.by_settler]
        acts = [act for x in settlers for act in settlements[x.summary.photo, x.summary.grader]]
        unsettled = [one for one in readers if not self._is_settled(one, acts)]
        for first, second in combinations(readers, 2):
            if (first in unsettled or second in unsettled) and (
                about := self._differences(first, second)
            ):
                return State.DISAGREEMENT, _between(first, second, about)
        if not settlers:
            return (State.WAITING, State.READ_ONCE, State.AGREED)[min(len(readers), 2)], None
        # Readers who now agree with each other may both differ from the settlement.
        for changed in unsettled if len(readers) > 1 else []:
            if about := self._differences(changed, settlers[0]):
                first, second = readers[0], readers[1] if changed is readers[0] else changed
                about = [f"{name} (against the settlement)" for name in about]
                return State.DISAGREEMENT, _between(first, second, about)
        return State.SETTLED, None

    def _differences(self, first: _Standing, second: _Standing) -> list[str]:
        def dice_of(lesion: str) -> float:
            return self.dice(lesion, first.summary.approval, second.summary.approval)

        return differences(first.figures, second.figures, self.questions, self.tolerance, dice_of)

    def _is_settled(self, reading: _Standing, acts: list[_Settlement]) -> bool:
        """Whether a settler has had this reading, as it now is, before them."""
        code = fingerprint(reading.first_uid, reading.answers, self.questions) if acts else ""
        return any(
            reading.stamp < act.stamp if act.settles is None else code in act.settles
            for act in acts
        )


def _between(first: _Standing, second: _Standing, about: list[str]) -> Disagreement:
    return Disagreement((first.summary.grader, second.summary.grader), tuple(about))
