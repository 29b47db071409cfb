"""Ranks the graders of a photograph. Exports take the first, and the learner ranks each lesion.

Standing approvals come first, in this order:

1. Whoever settled the photograph, the latest first.
2. The primary grader, if the lead has named one.
3. Those whose approvals stood when the study was upgraded from format 1. There the latest approval
   decided, so they keep that order.
4. Its first reader, if the worklists give its readers different roles, even where the second was
   quicker.
5. The study's primary grader by default, who is the first to have approved anything.
6. Whoever approved it first. Reopening and approving again does not lose a grader their place.

Then come those who have only painted, and those who have only observed. Among them a named
primary grader is first, and then the latest.
"""

from collections import defaultdict
from collections.abc import Collection
from sqlite3 import Row

from drusenstudio.labels import Mark
from drusenstudio.names import folded
from drusenstudio.study.events import NEWEST_FIRST
from drusenstudio.study.grading.approvals import UNDONE, Origin
from drusenstudio.study.grading.dealing import first_readers
from drusenstudio.study.photos import Photo
from drusenstudio.study.protocol import PRIMARY, first_to_approve
from drusenstudio.study.storage.store import Store

# In these queries ?1 is the photograph, ?2 the lesion and ?3 the primary grader.
_THEIR_APPROVALS = "other.photo = own.photo AND other.grader = own.grader"
_UNDONE_SINCE = (
    "SELECT 1 FROM events AS undo WHERE undo.photo = own.photo AND undo.grader = own.grader "
    f"AND undo.action = 'reopen' AND json_extract(undo.detail, '$.{UNDONE}') IS NOT NULL "
    "AND undo.stamp > (SELECT stamp FROM events WHERE id = other.id)"
)
IS_SETTLER = (
    "EXISTS (SELECT 1 FROM approvals AS other JOIN approved_masks ON approval = other.id "
    f"WHERE {_THEIR_APPROVALS} AND origin = '{Origin.SETTLED}' AND NOT EXISTS ({_UNDONE_SINCE}))"
)
"""A condition on a row of `approvals AS own`. It outlasts refining the masks, but not an undo."""
_TIME_IN_FORMAT_1 = (
    "(SELECT max(other.time) FROM approvals AS other "
    f"JOIN format_1_approvals ON approval = other.id WHERE {_THEIR_APPROVALS})"
)
_FIRST_APPROVED = (
    "(SELECT min(event.stamp) FROM approvals AS other JOIN events AS event USING (id) "
    f"WHERE {_THEIR_APPROVALS})"
)
_GRADES_LESION = "EXISTS (SELECT 1 FROM approved_masks WHERE approval = own.id AND lesion = ?2)"
_LABELS_LESION = f"lesion = ?2 AND mark IN ({Mark.LESION:d}, {Mark.BACKGROUND:d})"
_APPROVED = (
    f"SELECT photo, grader, iif({IS_SETTLER}, stamp, 0) AS settled, grader IS ?3 AS named, "
    f"coalesce({_TIME_IN_FORMAT_1}, '') AS in_format_1 "
    "FROM approvals AS own JOIN events USING (id, photo, grader) "
    f"WHERE {{}} AND reopened IS NULL AND (?2 IS NULL OR {_GRADES_LESION}) "
    f"ORDER BY {_FIRST_APPROVED}, uid"
)
_UNAPPROVED = (
    ("strokes", f"NOT undone AND (?2 IS NULL OR {_LABELS_LESION})"),
    ("observations", "?2 IS NULL"),
)


def rankings(store: Store, photo: Photo | None, lesion: str | None = None) -> dict[int, list[str]]:
    """Those who have worked on one photograph or on each, by its id, the deciding grader first.

    With a `lesion`, only approvals and marks of that lesion count.
    """
    chosen = "photo = ?1" if photo else "?1 IS NULL"  # always true, and keeps ?1 in use
    values = photo and photo.id, lesion, store.setting(PRIMARY)
    rows = _by_precedence(store, photo, store.rows(_APPROVED.format(chosen), *values))
    for table, condition in _UNAPPROVED:
        rows += store.rows(
            f"SELECT photo, grader FROM {table} JOIN events USING (id, photo, grader) "
            f"WHERE {chosen} AND {condition} ORDER BY grader IS ?3 DESC, {NEWEST_FIRST}",
            *values,
        )
    ranked: dict[int, list[str]] = defaultdict(list)
    for row in rows:
        if row["grader"] not in ranked[row["photo"]]:
            ranked[row["photo"]].append(row["grader"])
    return ranked


def _by_precedence(store: Store, photo: Photo | None, approvals: list[Row]) -> list[Row]:
    """Sort rows of `_APPROVED` by rules 1 to 5. They come in the order of rule 6, which ties keep."""
    if len(approvals) < 2:
        return approvals
    readers = first_readers(store, photo)
    by_default = folded(first_to_approve(store) or "")

    def precedence(row: Row) -> tuple[object, ...]:
        name = folded(row["grader"])
        reads_first = name == folded(readers.get(row["photo"], ""))
        return row["settled"], row["named"], row["in_format_1"], reads_first, name == by_default

    return sorted(approvals, key=precedence, reverse=True)


def graders_by_rank(
    store: Store, photo: Photo, among: Collection[str] | None = None, lesion: str | None = None
) -> list[str]:
    """One photograph's ranking, of all its graders or of those `among` some."""
    ranked = rankings(store, photo, lesion)[photo.id]
    return [name for name in ranked if among is None or name in among]
