"""Whose grading of a photograph decides, for the exports and for the learner alike.

Standing approvals come first, in this order:

1. Whoever settled the photograph, the latest first.
2. The primary grader, if the study names one.
3. Those whose approvals stood when the study was upgraded from format 1. There the latest approval
   decided, so they keep that order.
4. Whoever approved it first. Reopening and approving again does not lose a grader their place.

Then come those who have only painted, and those who have only observed. Among them the primary
grader is first, and then the latest.
"""

from collections import defaultdict
from collections.abc import Collection

from drusenstudio.labels import Mark
from drusenstudio.study.events import NEWEST_FIRST
from drusenstudio.study.grading.approvals import Origin
from drusenstudio.study.photos import Photo
from drusenstudio.study.protocol import PRIMARY
from drusenstudio.study.storage.store import Store

# In these queries ?1 is the photograph, ?2 the lesion and ?3 the primary grader.
_THEIR_APPROVALS = "other.photo = own.photo AND other.grader = own.grader"
IS_SETTLER = (
    "EXISTS (SELECT 1 FROM approvals AS other JOIN approved_masks ON approval = other.id "
    f"WHERE {_THEIR_APPROVALS} AND origin = '{Origin.SETTLED}')"
)
"""A condition on a row of `approvals AS own`. It still holds after the settler refines the masks."""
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
_RANKINGS = (
    (
        "approvals",
        f"reopened IS NULL AND (?2 IS NULL OR {_GRADES_LESION})",
        f"iif({IS_SETTLER}, stamp, 0) DESC, grader IS ?3 DESC, {_TIME_IN_FORMAT_1} DESC, "
        f"{_FIRST_APPROVED}, uid",
    ),
    (
        "strokes",
        f"NOT undone AND (?2 IS NULL OR {_LABELS_LESION})",
        f"grader IS ?3 DESC, {NEWEST_FIRST}",
    ),
    ("observations", "?2 IS NULL", f"grader IS ?3 DESC, {NEWEST_FIRST}"),
)


def rankings(store: Store, photo: Photo | None, lesion: str | None = None) -> dict[int, list[str]]:
    """Those who have worked on one photograph or on each, by its id, the deciding grader first.

    With a `lesion`, only approvals and marks of that lesion count.
    """
    chosen, primary = "photo = ?1" if photo else "?1 IS NULL", store.setting(PRIMARY)
    ranked: dict[int, list[str]] = defaultdict(list)
    for table, condition, order in _RANKINGS:
        query = (
            f"SELECT photo, grader FROM {table} AS own JOIN events USING (id, photo, grader) "
            f"WHERE {chosen} AND {condition} ORDER BY {order}"
        )
        for photo_id, grader in store.rows(query, photo and photo.id, lesion, primary):
            if grader not in ranked[photo_id]:
                ranked[photo_id].append(grader)
    return ranked


def graders_by_rank(
    store: Store, photo: Photo, among: Collection[str] | None = None, lesion: str | None = None
) -> list[str]:
    """One photograph's ranking, of all its graders or of those `among` some."""
    ranked = rankings(store, photo, lesion)[photo.id]
    return [name for name in ranked if among is None or name in among]
