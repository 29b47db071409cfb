"""Each grader's list of photographs to read."""

import secrets
from collections.abc import Iterable
from dataclasses import replace

from drusenstudio.grading.worklists import ReadingPlan
from drusenstudio.names import folded
from drusenstudio.study.graders import Graders
from drusenstudio.study.grading.dealing import photo_keys, stored_plan, teams
from drusenstudio.study.grading.deciding import IS_SETTLER, rankings
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.protocol import WORKLISTS, Protocol
from drusenstudio.study.storage.store import Store


def _deciders(already_read: dict[str, list[str]]) -> dict[str, str]:
    """The reader who now decides each photograph that has been read more than once, by its key."""
    return {key: readers[0] for key, readers in already_read.items() if len(readers) > 1}


class Worklists:
    """The study's worklists, reached as `study.worklists`.

    The plan and its deal are stored as one setting, by the photographs' pixels, so they mean the
    same in every copy. Adding or removing a photograph changes no other photograph's readers.
    """

    def __init__(self, store: Store, graders: Graders, photos: Photos, protocol: Protocol) -> None:
        self._store, self._graders, self._photos, self._protocol = store, graders, photos, protocol

    @property
    def plan(self) -> ReadingPlan | None:
        """How the photographs are shared out, or None if the study has no worklists."""
        if (plan := stored_plan(self._protocol.chosen(WORKLISTS))) is None:
            return None
        first, second = (tuple(map(self._graders.named, x)) for x in (plan.first, plan.second))
        return replace(plan, first=first, second=second)

    def set_up(
        self,
        first: Iterable[str],
        second: Iterable[str] | None = None,
        twice_percent: float = 0,
        seed: int | None = None,
    ) -> None:
        """Share the photographs among the `first` readers, and a part again among the `second`.

        By default the first readers are the second readers too. A photograph stays with those who
        have approved it. Without a `seed`, the study keeps the one that it has, or draws one.
        """
        with self._store.transaction():
            seed = self.seed() if seed is None else seed
            firsts = self._enrolled(first)
            seconds = firsts if second is None else self._enrolled(second)
            plan = ReadingPlan(firsts, seconds, twice_percent, seed)
            read = self._already_read()
            stored = vars(plan) | {"dealt": plan.deal(read), "decided": _deciders(read)}
            self._protocol.choose(WORKLISTS, stored, f"{plan}; seed {seed}")

    def seed(self) -> int:
        """The seed of the present plan, or a new random one if there is none."""
        return plan.seed if (plan := self.plan) else secrets.randbelow(10**9)

    def preview(self, plan: ReadingPlan) -> dict[str, int]:
        """How many photographs each reader would have under a plan. Nothing is stored."""
        dealt = self.assigned() if plan == self.plan else plan.deal(self._already_read())
        return {reader: sum(reader in team for team in dealt.values()) for reader in plan.readers}

    def clear(self) -> None:
        """Offer every grader every photograph. The readings that decide go on deciding."""
        with self._store.transaction():
            if self.plan:
                stored = {"decided": _deciders(self._already_read())}
                self._protocol.choose(WORKLISTS, stored, "none")

    def of(self, grader: str | None = None) -> list[Photo] | None:
        """A grader's photographs in the order to read them, or None if they have no worklist.

        By default it is the present grader's. The photographs that they have read stay in it.
        """
        name = self._graders.present if grader is None else self._graders.named(grader)
        with self._graders.seeing_as(name), self._store.transaction(write=False):
            if (plan := self.plan) is None or name not in plan.readers:
                return None
            keys, assigned = photo_keys(self._store), self.assigned()
            theirs = [photo for photo in self._photos.all() if name in assigned[photo.id]]
        return sorted(theirs, key=lambda photo: plan.place(folded(name), keys[photo.id]))

    def assigned(self, photo: Photo | None = None) -> dict[int, tuple[str, ...]]:
        """The readers of one photograph or of each, by its id. It is empty without worklists.

        A grader who is masked to other graders is told only of their own share.
        """
        with self._store.transaction(write=False):
            dealt = teams(self._store, photo)
        spelling = {name: self._graders.named(name) for name in set().union(*dealt.values())}
        masked, me = self._graders.masking.graders, self._graders.present
        visible = {name: ours for name, ours in spelling.items() if ours == me or not masked}
        return {
            photo_id: tuple(visible[name] for name in team if name in visible)
            for photo_id, team in dealt.items()
        }

    def _enrolled(self, names: Iterable[str]) -> tuple[str, ...]:
        names = [names] if isinstance(names, str) else names
        return tuple(sorted({self._graders.enrol(name) for name in names}, key=folded))

    def _already_read(self) -> dict[str, list[str]]:
        """Each photograph's key, with the readers whose approval stands, in the order they decide."""
        query = f"SELECT photo, grader FROM approvals AS own WHERE reopened IS NULL AND NOT {IS_SETTLER}"
        read = set(map(tuple, self._store.rows(query)))
        ranked = rankings(self._store, None)
        return {
            key: [grader for grader in ranked[photo_id] if (photo_id, grader) in read]
            for photo_id, key in photo_keys(self._store).items()
        }
