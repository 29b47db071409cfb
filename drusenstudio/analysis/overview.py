"""How far a study has come: each photograph's status, each grader's progress, and the stages."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Self

from drusenstudio.grading.staging import STAGES, Range
from drusenstudio.parallel import Progress
from drusenstudio.study import Listing, Masking, PhotoReadings, State, Study, Summary


class Status(StrEnum):
    """What may be said of a photograph. Several can hold at once, and the most pressing is first."""

    DISPUTED = "disputed"
    QUERIED = "queried"
    WAITING = "waiting"
    UNGRADABLE = "ungradable"
    NOT_MEASURED = "not measured"
    READ_ONCE = "read once"
    AGREED = "agreed"
    SETTLED = "settled"


_STATUS_OF_STATE = {
    State.WAITING: Status.WAITING,
    State.READ_ONCE: Status.READ_ONCE,
    State.AGREED: Status.AGREED,
    State.DISAGREEMENT: Status.DISPUTED,
    State.SETTLED: Status.SETTLED,
}


class Entry(NamedTuple):
    """One photograph's row in the overview.

    `grading` is the approval that decides, or the chosen grader's. `awaited` are the readers whose
    worklists hold it and who have not finished it. `queries` has each grader's comment.
    """

    listed: Listing
    readings: PhotoReadings
    grading: Summary | None
    statuses: tuple[Status, ...]
    awaited: tuple[str, ...]
    queries: dict[str, str]

    @property
    def stage(self) -> Range | None:
        """The stage of an approved photograph that can be graded."""
        return self.grading.stage if self.grading and self.grading.gradable else None


def _lacks_grid(grading: Summary) -> bool:
    """Whether a gradable photograph was approved without the landmarks or scale to give an area."""
    return grading.gradable and all(one.area_mm2 is None for one in grading.extents.values())


class Filter(NamedTuple):
    """Which rows to show. Whatever is left out lets every row through."""

    words: str = ""
    grader: str | None = None
    stage: Range | None = None
    status: Status | None = None


class Done(NamedTuple):
    """The photographs that a grader has finished, and how many are `due` from them.

    None are due from a grader without a worklist in a study that has worklists.
    """

    finished: int
    due: int | None


@dataclass(frozen=True)
class Viewer:
    """Who is looking, and what is hidden from them. What was read for one may not suit another."""

    grader: str
    masking: Masking

    @classmethod
    def of(cls, study: Study) -> Self:
        return cls(study.grader, study.masking)


class Overview:
    """A snapshot of a study, as its present grader may see it. No photograph or mask is read.

    Methods that take a `grader` answer for that grader's share and approvals. Without one, they
    answer for every photograph and the approval that decides. `progress` is by grader.
    """

    def __init__(self, study: Study, progress: Progress | None = None) -> None:
        self.viewer = Viewer.of(study)
        self.graders = [study.grader] if study.masking.graders else list(study.graders)
        self._lesions, self._queries = set(study.lesions), study.grading.queries()
        self.primary = study.readings.primary_in_words()
        self._has_worklists = study.worklists.plan is not None
        readings = {one.photo.id: one for one in study.readings.all(progress)}
        self.entries = [
            self._entry(row, readings[row.photo.id], None)
            for row in study.library.listing()
            if row.photo.id in readings  # or it was added a moment ago
        ]
        self._shares: dict[str, list[Entry]] = {}
        if study.masking.graders and any(one.readings.assigned for one in self.entries):
            # Photographs off their worklist would seem to be waiting, whoever has read them.
            self.entries = self._of(study.grader)
        self.progress = {grader: self._done_by(grader) for grader in self.graders}

    def _has_finished(self, readings: PhotoReadings, grader: str) -> bool:
        """Whether the grader's approval covers every lesion that is turned on."""
        approved = readings.approved.get(grader)
        return approved is not None and self._lesions <= approved.extents.keys()

    def _entry(self, listed: Listing, readings: PhotoReadings, grader: str | None) -> Entry:
        grading = readings.approved.get(grader) if grader else readings.summary
        awaited = tuple(x for x in readings.assigned if not self._has_finished(readings, x))
        queries = self._queries.get(listed.photo.id, {})
        if grader:
            waiting, queried = not self._has_finished(readings, grader), grader in queries
        else:
            finished = any(self._has_finished(readings, name) for name in readings.approved)
            waiting, queried = bool(awaited) or not finished, bool(queries)
        holds = {
            _STATUS_OF_STATE[readings.state]: True,
            Status.WAITING: waiting,
            Status.QUERIED: queried,
            Status.UNGRADABLE: grading is not None and not grading.gradable,
            Status.NOT_MEASURED: grading is not None and _lacks_grid(grading),
        }
        statuses = tuple(status for status in Status if holds.get(status))
        return Entry(listed, readings, grading, statuses, awaited, queries)

    def _done_by(self, grader: str) -> Done:
        """A grader's progress. For one who has a worklist, only that worklist counts."""
        everything = [one.readings for one in self.entries]
        worklist = [one for one in everything if grader in one.assigned]
        counted = worklist or everything
        finished = sum(self._has_finished(one, grader) for one in counted)
        return Done(finished, len(counted) if worklist or not self._has_worklists else None)

    def _of(self, grader: str | None) -> list[Entry]:
        """A grader's share: their worklist and whatever they have worked on. Without worklists, all."""
        if grader is None:
            return self.entries
        if grader not in self._shares:
            self._shares[grader] = [
                self._entry(one.listed, one.readings, grader)
                for one in self.entries
                if not self._has_worklists
                or grader in one.queries
                or grader in (*one.readings.assigned, *one.readings.approved, *one.readings.painted)
            ]
        return self._shares[grader]

    def matching(self, chosen: Filter) -> list[Entry]:
        """The rows that pass every part of a filter."""
        return [
            one
            for one in self._of(chosen.grader)
            if (chosen.stage is None or one.stage == chosen.stage)
            and (chosen.status is None or chosen.status in one.statuses)
            and (not chosen.words or one.listed.matches(chosen.words))
        ]

    def stages(self, grader: str | None = None) -> dict[Range, int]:
        """How many photographs have each stage, from the mildest.

        Every Beckman stage is listed, and so is each range that an unanswered question has left.
        """
        counts = Counter({Range(stage, stage): 0 for stage in range(len(STAGES))})
        counts.update(one.stage for one in self._of(grader) if one.stage)
        return dict(sorted(counts.items(), key=lambda item: (item[0].low, item[0].high)))

    def statuses(self, grader: str | None = None) -> dict[Status, int]:
        """How many photographs have each status."""
        counts = Counter(status for one in self._of(grader) for status in one.statuses)
        return {status: counts[status] for status in Status}
