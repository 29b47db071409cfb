"""Each grader's list of photographs to read."""

import secrets
from collections.abc import Iterable

from drusenstudio.grading.worklists import ReadingPlan
from drusenstudio.names import folded
from drusenstudio.study.graders import Graders
from drusenstudio.study.grading.deciding import IS_SETTLER
from drusenstudio.study.photos import Photo, Photos
from drusenstudio.study.protocol import WORKLISTS, Protocol
from drusenstudio.study.storage.store import Store

_KEY_LENGTH = 16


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
        if (stored := self._protocol.chosen(WORKLISTS)) is None:
            return None
        first, second = (tuple(map(self._graders.named, stored[x])) for x in ("first", "second"))
        return ReadingPlan(first, second, stored["twice_percent"], stored["seed"])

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
            stored = vars(plan) | {"dealt": plan.deal(self._already_read())}
            self._protocol.choose(WORKLISTS, stored, f"{plan}; seed {seed}")

    def seed(self) -> int:
        """The seed of the present plan, or a new random one if there is none."""
        return plan.seed if (plan := self.plan) else secrets.randbelow(10**9)

    def preview(self, plan: ReadingPlan) -> dict[str, int]:
        """How many photographs each reader would have under a plan. Nothing is stored."""
        dealt = self.assigned() if plan == self.plan else plan.deal(self._already_read())
        teams = dealt.values()
        return {reader: sum(reader in team for team in teams) for reader in plan.readers}

    def clear(self) -> None:
        """Do without worklists, so that every grader is offered every photograph."""
        self._protocol.choose(WORKLISTS, None, "none")

    def of(self, grader: str | None = None) -> list[Photo] | None:
        """A grader's photographs in the order to read them, or None if they have no worklist.

        By default it is the present grader's. The photographs that they have read stay in it.
        """
        name = self._graders.present if grader is None else self._graders.named(grader)
        with self._graders.seeing_as(name), self._store.transaction(write=False):
            if (plan := self.plan) is None or name not in plan.readers:
                return None
            keys, assigned = self._keys(), self.assigned()
            theirs = [photo for photo in self._photos.all() if name in assigned[photo.id]]
        return sorted(theirs, key=lambda photo: plan.place(folded(name), keys[photo.id]))

    def assigned(self, photo: Photo | None = None) -> dict[int, tuple[str, ...]]:
        """The readers of one photograph or of each, by its id. It is empty without worklists.

        A grader who is masked to other graders is told only of their own share.
        """
        with self._store.transaction(write=False):
            if (plan := self.plan) is None:
                return {}
            dealt, keys = self._protocol.chosen(WORKLISTS)["dealt"], self._keys(photo)
        teams = {photo_id: dealt.get(key) or plan.draw(key) for photo_id, key in keys.items()}
        spelling = {name: self._graders.named(name) for name in set().union(*teams.values())}
        masked, me = self._graders.masking.graders, self._graders.present
        visible = {name: ours for name, ours in spelling.items() if ours == me or not masked}
        return {
            photo_id: tuple(visible[name] for name in team if name in visible)
            for photo_id, team in teams.items()
        }

    def _enrolled(self, names: Iterable[str]) -> tuple[str, ...]:
        names = [names] if isinstance(names, str) else names
        return tuple(sorted({self._graders.enrol(name) for name in names}, key=folded))

    def _keys(self, photo: Photo | None = None) -> dict[int, str]:
        query = f"SELECT id, pixels_sha256 FROM photos WHERE {'id = ?' if photo else '? IS NULL'}"
        rows = self._store.rows(query, photo and photo.id)
        return {photo_id: digest[:_KEY_LENGTH] for photo_id, digest in rows}

    def _already_read(self) -> dict[str, list[str]]:
        """Each photograph's key, with the readers whose approval of it stands."""
        keys = self._keys()
        readers: dict[str, list[str]] = {key: [] for key in keys.values()}
        for photo_id, grader in self._store.rows(
            f"SELECT photo, grader FROM approvals AS own WHERE reopened IS NULL AND NOT {IS_SETTLER} "
            "ORDER BY grader"
        ):
            readers[keys[photo_id]].append(grader)
        return readers
