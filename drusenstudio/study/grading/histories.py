"""Joins what two copies of a study have recorded, and says which copy's word is the later."""

import sqlite3
from collections.abc import Callable
from typing import Any, NamedTuple

from drusenstudio.study.parts import Parts

Row = dict[str, Any]
Test = Callable[[Row], bool]


class Side(NamedTuple):
    """One copy of the study, and its id for the photograph. None stands for the study as a whole."""

    parts: Parts
    photo: int | None

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        """Run a query whose first parameter is the photograph."""
        return self.parts.store.rows(query, self.photo, *values)


class Choice(NamedTuple):
    """The value that stands. It is a `conflict` if each was given unaware of the other."""

    value: Any
    conflict: bool


class Histories:
    """Some of one photograph's events in both copies. Making it adopts those that only they have.

    `here` and `there` hold the uids that each copy had before, which is all that it had seen.
    `events` is the joint history, oldest first, with the ids and graders' names of this study.
    """

    def __init__(
        self, ours: Side, theirs: Side, actions: tuple[str, ...], spelling: Callable[[str], str]
    ) -> None:
        query = f"SELECT * FROM events WHERE photo IS ? AND action IN {actions} ORDER BY stamp, uid"
        joint = {event["uid"]: dict(event) for event in ours.rows(query)}
        their_events = theirs.rows(query)
        self.here, self.there = set(joint), {event["uid"] for event in their_events}
        self.changed = not self.there <= self.here
        for event in their_events:
            if (known := joint.get(event["uid"])) is None:
                new = dict(event) | {"photo": ours.photo, "grader": spelling(event["grader"])}
                joint[event["uid"]] = new | {"id": ours.parts.events.adopt(new)}
            elif event["stamp"] < known["stamp"]:
                # Copies that were merged in format 1 can differ. The lower stamp is the truer one.
                known["stamp"], self.changed = event["stamp"], True
                ours.parts.events.restamp(known["id"], known["stamp"])
        self.events = sorted(joint.values(), key=_order)
        self.by_their_id = {event["id"]: joint[event["uid"]] for event in their_events}

    def last(self, about: Test, among: set[str] | None = None) -> Row | None:
        """The latest event that passes a test: of all, or among `here` or `there`."""
        seen = (one for one in reversed(self.events) if among is None or one["uid"] in among)
        return next(filter(about, seen), None)

    def graders(self, *actions: str, among: set[str] | None = None) -> list[str]:
        """Who did any of these things."""
        seen = (one for one in self.events if among is None or one["uid"] in among)
        return sorted({one["grader"] for one in seen if one["action"] in actions})

    def later(self, sets_it: Test, here: Any, there: Any) -> Choice:
        """Choose between the copies' values of one thing, given a test for the events that set it."""
        if here == there:
            return Choice(here, False)
        ours, theirs = self.last(sets_it, self.here), self.last(sets_it, self.there)
        if ours is theirs:  # the values came from files' tags, or from a merge in format 1
            value = max(here, there, key=lambda one: (bool(one), repr(one)))
            return Choice(value, bool(ours or (here and there)))
        if ours is None or theirs is None:
            return Choice(here if ours else there, False)
        unaware = ours["uid"] not in self.there and theirs["uid"] not in self.here
        return Choice(here if _order(ours) > _order(theirs) else there, unaware)


def did(action: str, grader: str | None = None) -> Test:
    """A test for an action, by one grader or by anyone."""
    return lambda event: event["action"] == action and grader in (None, event["grader"])


def _order(event: Row) -> tuple[int, str]:
    return event["stamp"], event["uid"]
