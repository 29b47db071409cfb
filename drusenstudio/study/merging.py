"""Brings in the gradings that were made on a copy of the study."""

import sqlite3

from drusenstudio.study.photos import Photo
from drusenstudio.study.store import Store

_GRADING_ACTIONS = "('paint', 'undo', 'redo', 'approve', 'reopen', 'observe')"


def merge_photo(ours: Store, photo: Photo, theirs: Store, their_photo: Photo) -> bool:
    """Add their strokes, approvals and observations to ours. False if nothing was new.

    Events carry a unique id, so what both copies share is not added again. Where one grader worked
    in both, no stroke is dropped, and the copy they touched last says what is undone or reopened.
    """
    query = f"SELECT * FROM events WHERE photo = ? AND action IN {_GRADING_ACTIONS} ORDER BY id"
    with ours.transaction(), theirs.transaction(write=False):
        our_events, their_events = ours.rows(query, photo.id), theirs.rows(query, their_photo.id)
        ids = {event["uid"]: event["id"] for event in our_events}
        fresh = [event for event in their_events if event["uid"] not in ids]
        if not fresh:
            return False
        for event in fresh:
            ids[event["uid"]] = ours.insert(
                "events", False, **dict(event) | {"id": None, "photo": photo.id}
            )
        here = {event["id"]: ids[event["uid"]] for event in their_events}
        merge = ours.record("merge gradings", photo.id)
        for grader in {event["grader"] for event in fresh}:
            later = _last_touched(their_events, grader) > _last_touched(our_events, grader)
            for table in ("strokes", "approvals", "observations"):
                for row in theirs.rows(
                    f"SELECT * FROM {table} WHERE photo = ? AND grader = ?", their_photo.id, grader
                ):
                    _take(
                        ours,
                        table,
                        dict(row) | {"id": here[row["id"]], "photo": photo.id},
                        later,
                        merge,
                    )
            ours.change(
                "UPDATE approvals SET reopened = ?1 WHERE photo = ?2 AND grader = ?3 "
                "AND reopened IS NULL "
                "AND time < (SELECT max(time) FROM approvals WHERE photo = ?2 AND grader = ?3)",
                *(merge, photo.id, grader),
            )
        ours.labels_changed(photo.id, merge)
        return True


def _last_touched(events: list[sqlite3.Row], grader: str) -> str:
    return max((event["time"] for event in events if event["grader"] == grader), default="")


def _take(ours: Store, table: str, row: dict[str, object], later: bool, merge: int) -> None:
    known = ours.row(f"SELECT * FROM {table} WHERE id = ?", row["id"])
    if table == "observations":
        mine = ours.value(
            "SELECT 1 FROM observations WHERE photo = ? AND grader = ?", row["photo"], row["grader"]
        )
        if later or not mine:
            ours.insert(table, True, **row)
    elif later or not known:
        row["aside"] = known["aside"] if known else None
        if row.get("reopened") is not None:
            row["reopened"] = merge
        ours.insert(table, True, **row)
