"""The stamps that order a photograph's events, and how a study of format 1 comes by them.

A stamp is the time in microseconds, raised if need be above every stamp that the copy already holds
for the photograph. So work comes after all that it had seen, whatever the computer's clock says.
"""

import sqlite3
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SHARED_BY_GRADERS = ("describe", "outline disc")


def stamp_after(seen: int, time: str) -> int:
    """The stamp of an event at an ISO `time`, in a copy whose highest stamp so far is `seen`."""
    return max(seen + 1, (datetime.fromisoformat(time) - _EPOCH) // timedelta(microseconds=1))


def stamp_events(study: sqlite3.Connection) -> None:
    """Give the events of format 1 the stamps that they would have been given when they happened.

    An event that came in a merge had not seen the work that was here before it. It is only kept
    after earlier work on the same thing, such as that grader's strokes or approvals.
    """
    events = study.execute("SELECT id, time, grader, action, photo FROM main.events ORDER BY id")
    rows = events.fetchall()
    merged_in = _merged_in(rows)
    of_photo: Counter[int | None] = Counter()
    of_thing: Counter[tuple[int | None, str | None, str]] = Counter()
    for event, time, grader, action, photo in rows:
        owner = None if action in _SHARED_BY_GRADERS else grader
        thing = photo, owner, "approve" if action == "reopen" else action
        stamp = stamp_after(of_thing[thing] if event in merged_in else of_photo[photo], time)
        of_thing[thing], of_photo[photo] = stamp, max(stamp, of_photo[photo])
        study.execute("UPDATE main.events SET stamp = ? WHERE id = ?", (stamp, event))
    # A standing approval must be its grader's newest, even where a merge brought an older one.
    study.execute(
        "UPDATE main.events AS own SET stamp = max(stamp, coalesce("
        "(SELECT max(stamp) + 1 FROM main.events WHERE photo = own.photo AND grader = own.grader "
        "AND action = 'approve' AND id != own.id), 0)) "
        "WHERE id IN (SELECT id FROM main.approvals WHERE reopened IS NULL)"
    )


def _merged_in(events: list[sqlite3.Row]) -> set[int]:
    """The events that may have come in a merge: a photograph's unbroken run just before one."""
    found, merging = set(), None
    for event, _, _, action, photo in reversed(events):
        if action == "merge gradings":
            merging = photo
        elif photo is not None and photo == merging:
            found.add(event)
        else:
            merging = None
    return found


def count_steps(study: sqlite3.Connection) -> None:
    """Work out from the history how often each stroke of format 1 was undone or redone."""
    steps: Counter[int] = Counter()
    stacks: dict[tuple[int, str], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for event, action, photo, grader in study.execute(
        "SELECT id, action, photo, grader FROM main.events "
        "WHERE action IN ('paint', 'undo', 'redo') ORDER BY id"
    ):
        standing, undone = stacks[photo, grader]
        source, target = (standing, undone) if action == "undo" else (undone, standing)
        if action == "paint":
            standing.append(event)
            undone.clear()
        elif source:
            target.append(source.pop())
            steps[target[-1]] += 1
    for stroke, is_undone in study.execute("SELECT id, undone > 0 FROM main.strokes").fetchall():
        count = steps[stroke]
        if count % 2 != is_undone:  # an earlier merge passed over a step, or added one
            count = abs(count - 1)
        if count:
            study.execute("UPDATE main.strokes SET steps = ? WHERE id = ?", (count, stroke))
