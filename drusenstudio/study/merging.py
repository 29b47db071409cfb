"""Brings in the gradings that were made on a copy of the study."""

import json
import sqlite3
from dataclasses import dataclass, field

from drusenstudio.study.photos import Photo
from drusenstudio.study.store import Store

_GRADING = ("paint", "undo", "redo", "approve", "reopen")
_ACTIONS = (*_GRADING, "observe", "describe", "outline disc")


@dataclass
class Merged:
    """`overlaps` are photographs that were graded under one name in both copies."""

    photos: int = 0
    overlaps: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        done = f"Photographs with new gradings: {self.photos}"
        if not self.overlaps:
            return done
        return (
            f"{done}. One name worked in both copies on {', '.join(self.overlaps)}. Its strokes are "
            "pooled, its later approval stands, and the earlier one is kept as reopened."
        )


def merge_photo(
    ours: Store, photo: Photo, theirs: Store, their_photo: Photo, merged: Merged
) -> set[str]:
    """Add their work on a photograph to ours. Returns the details that they changed after us.

    Events carry a unique id, so what both copies share is not added again. Where one grader worked
    in both, no stroke is dropped, and the copy they touched last says what is undone or reopened.
    """
    query = f"SELECT * FROM events WHERE photo = ? AND action IN {_ACTIONS} ORDER BY id"
    with ours.transaction(), theirs.transaction(write=False):
        our_events, their_events = ours.rows(query, photo.id), theirs.rows(query, their_photo.id)
        ids = {event["uid"]: event["id"] for event in our_events}
        fresh = [event for event in their_events if event["uid"] not in ids]
        if not fresh:
            return set()
        for event in fresh:
            ids[event["uid"]] = ours.insert(
                "events", False, **dict(event) | {"id": None, "photo": photo.id}
            )
        here = {event["id"]: ids[event["uid"]] for event in their_events}
        merge = ours.record("merge gradings", photo.id)
        for grader in {event["grader"] for event in fresh}:
            for table, actions in (
                ("strokes", _GRADING),
                ("approvals", _GRADING),
                ("observations", ("observe",)),
            ):
                later = _last(their_events, actions, grader) > _last(our_events, actions, grader)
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
        if _last(fresh, ("outline disc",)) > _last(our_events, ("outline disc",)):
            outlines = theirs.value(
                "SELECT outlines FROM disc_outlines WHERE photo = ?", their_photo.id
            )
            ours.insert("disc_outlines", True, photo=photo.id, outlines=outlines)
            ours.change("DELETE FROM examinations WHERE photo = ?", photo.id)
    shared = {event["uid"] for event in their_events}
    ours_alone = [event for event in our_events if event["uid"] not in shared]
    merged.photos += 1
    if any(
        _last(ours_alone, _GRADING, event["grader"])
        for event in fresh
        if event["action"] in _GRADING
    ):
        merged.overlaps.append(photo.name)
    here_at = _described(our_events)
    return {name for name, time in _described(fresh).items() if time > here_at.get(name, "")}


def _last(events: list[sqlite3.Row], actions: tuple[str, ...], grader: str | None = None) -> str:
    """The time of the last such action, or "" if there was none."""
    return max(
        (
            one["time"]
            for one in events
            if one["action"] in actions and grader in (None, one["grader"])
        ),
        default="",
    )


def _described(events: list[sqlite3.Row]) -> dict[str, str]:
    """When each detail was last set."""
    edits = sorted((one["time"], one["detail"]) for one in events if one["action"] == "describe")
    return {name: time for time, detail in edits for name in json.loads(detail)["changed"]}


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
