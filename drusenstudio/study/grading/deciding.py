"""Whose grading of a photograph decides, for the exports and for the learner alike."""

from collections.abc import Collection

from drusenstudio.labels import Mark
from drusenstudio.study.events import NEWEST_FIRST
from drusenstudio.study.grading.approvals import Origin
from drusenstudio.study.photos import Photo
from drusenstudio.study.storage.store import Store

_WORK = "JOIN events USING (id, photo, grader) WHERE photo = ?1"
_SETTLERS = (
    "SELECT grader FROM approvals JOIN approved_masks ON approval = id "
    f"WHERE photo = ?1 AND origin = '{Origin.SETTLED}'"
)
_GRADES = "id IN (SELECT approval FROM approved_masks WHERE lesion = ?2)"
_LABELS = f"lesion = ?2 AND mark IN ({Mark.LESION:d}, {Mark.BACKGROUND:d})"
_RANKINGS = (
    f"SELECT grader FROM approvals {_WORK} AND reopened IS NULL AND (?2 IS NULL OR {_GRADES}) "
    f"ORDER BY grader IN ({_SETTLERS}) DESC, {NEWEST_FIRST}",
    f"SELECT grader FROM strokes {_WORK} AND NOT undone AND (?2 IS NULL OR {_LABELS}) "
    f"ORDER BY {NEWEST_FIRST}",
    f"SELECT grader FROM observations {_WORK} AND ?2 IS NULL ORDER BY {NEWEST_FIRST}",
)


def graders_by_rank(
    store: Store, photo: Photo, among: Collection[str] | None = None, lesion: str | None = None
) -> list[str]:
    """Those who have worked on a photograph, starting with the one whose grading decides.

    Whoever settled it comes first, then the last to approve, to paint, and to observe.
    With a `lesion`, only approvals and marks of that lesion count.
    """
    ranked = (name for query in _RANKINGS for (name,) in store.rows(query, photo.id, lesion))
    return [name for name in dict.fromkeys(ranked) if among is None or name in among]
