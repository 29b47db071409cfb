"""Whose grading of a photograph decides, for the exports and for the learner alike."""

from collections.abc import Collection

from drusenstudio.study.grading.approvals import Origin
from drusenstudio.study.photos import Photo
from drusenstudio.study.storage.store import Store

# These go by time, since work that was merged in has later ids than its age.
_RANKINGS = (
    "SELECT grader FROM approvals WHERE photo = ?1 AND reopened IS NULL ORDER BY grader IN "
    "(SELECT grader FROM approvals JOIN approved_masks ON approval = id "
    f"WHERE photo = ?1 AND origin = '{Origin.SETTLED}') DESC, time DESC, id DESC",
    "SELECT strokes.grader FROM strokes JOIN events USING (id) "
    "WHERE strokes.photo = ? AND NOT undone ORDER BY time DESC, id DESC",
    "SELECT observations.grader FROM observations JOIN events USING (id) "
    "WHERE observations.photo = ? ORDER BY time DESC, id DESC",
)


def graders_by_rank(store: Store, photo: Photo, among: Collection[str] | None = None) -> list[str]:
    """Those who have worked on a photograph, starting with the one whose grading decides.

    Whoever settled it comes first, then the last to approve, to paint, and to observe.
    """
    ranked = (name for query in _RANKINGS for (name,) in store.rows(query, photo.id))
    return [name for name in dict.fromkeys(ranked) if among is None or name in among]
