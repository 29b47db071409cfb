"""Deals photographs out to readers at random, with a share of them to be read twice."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from drusenstudio.errors import InputError


@dataclass(frozen=True)
class ReadingPlan:
    """Who shares the `first` readings, who shares the `second`, and how many get a second.

    A reader may be in both groups, but never reads one photograph twice. Every draw depends only
    on the seed and on the photograph's key, which is any text that every copy of a study agrees on.
    """

    first: tuple[str, ...]
    second: tuple[str, ...] = ()
    twice_percent: float = 0
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.first:
            raise InputError("Worklists need at least one first reader.")
        if not 0 <= self.twice_percent <= 100:
            raise InputError(f"The share to read twice is 0 to 100%, not {self.twice_percent:g}%.")
        if self.twice_percent and not self._teams(readings=2):
            raise InputError("To read a share twice, choose a second reader besides the first.")

    def __str__(self) -> str:
        again = f"; {self.twice_percent:g}% read again by {', '.join(self.second)}"
        return f"Read by {', '.join(self.first)}{again if self.twice_percent else ''}"

    @property
    def readers(self) -> list[str]:
        return list(dict.fromkeys(self.first + self.second))

    def has_first_reader(self, team: Sequence[str]) -> bool:
        """Whether some readers differ in role. Among those in both groups, only the lot says who is first."""
        return not all(reader in self.first and reader in self.second for reader in team)

    def _teams(self, readings: int) -> list[tuple[str, ...]]:
        """Each way to choose a photograph's readers."""
        groups = (self.first, self.second)[:readings]
        return [team for team in product(*groups) if len(set(team)) == readings]

    def _lot(self, *about: object) -> float:
        """A number from 0 up to 1 that looks random, and is always the same for these things."""
        text = "\n".join(map(str, (self.seed, *about)))
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:6]) / 2**48

    def place(self, reader: str, key: str) -> float:
        """Where a photograph comes in a reader's list. Each reader has an order of their own."""
        return self._lot("place", reader, key)

    def deal(self, already_read: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
        """Give each photograph its readers, with the exact share read twice and even loads.

        `already_read` has every photograph's key, with those who have approved it. They keep it.
        A photograph's first reader is listed first.
        """
        keys = sorted(already_read, key=lambda key: self._lot("twice", key))
        read_twice = int(len(keys) * self.twice_percent / 100 + 0.5)
        load = Counter(reader for readers in already_read.values() for reader in readers)
        dealt = {}
        for number, key in enumerate(keys):
            done = tuple(already_read[key])
            teams = self._still_needed(done, readings=2 if number < read_twice else 1)
            team = min(
                teams, key=lambda team: (sum(load[one] for one in team), self._lot(key, team))
            )
            load.update(team)
            dealt[key] = team + done if self._lacks_first(done) else done + team
        return dealt

    def _still_needed(self, done: tuple[str, ...], readings: int) -> list[tuple[str, ...]]:
        """Each way to make up a photograph's readers, when some have read it already."""
        if not done:
            return self._teams(readings)
        if len(done) >= readings:
            return [()]
        seconds = [reader for reader in self.second if reader not in done]
        if self._lacks_first(done) or not seconds:
            return [(reader,) for reader in self.first if reader not in done]
        return [(reader,) for reader in seconds]

    def _lacks_first(self, done: tuple[str, ...]) -> bool:
        """Whether all who have read a photograph are second readers only."""
        return all(reader in self.second and reader not in self.first for reader in done)

    def draw(self, key: str) -> tuple[str, ...]:
        """Choose by lot the readers of a photograph that arrived after the deal."""
        teams = self._teams(2 if 100 * self._lot("twice", key) < self.twice_percent else 1)
        return teams[int(self._lot("team", key) * len(teams))]
