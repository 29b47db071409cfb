"""The study's photographs at a glance."""

import json
import sqlite3
from typing import Literal, NamedTuple

from drusenstudio.names import folded, subject_key
from drusenstudio.study.graders import Graders, Masking
from drusenstudio.study.grading.subject_claims import DISPUTED
from drusenstudio.study.photos import Photo
from drusenstudio.study.storage.store import Store

# In this query ?1 is the present grader.
_MINE = "WHERE photo = photos.id AND grader = ?1"
_MY_APPROVAL = f"SELECT id FROM approvals {_MINE} AND reopened IS NULL"
_ROWS = f"""
SELECT *, {DISPUTED} AS disputed,
    CASE WHEN EXISTS ({_MY_APPROVAL}) THEN 'approved'
        WHEN EXISTS (SELECT 1 FROM strokes {_MINE} AND NOT undone) THEN 'painted'
        ELSE 'new' END AS status,
    NOT EXISTS (SELECT 1 FROM lesions WHERE shown AND name NOT IN
        (SELECT lesion FROM approved_masks WHERE approval IN ({_MY_APPROVAL}))) AS finished,
    (SELECT json_group_array(grader) FROM approvals
        WHERE photo = photos.id AND grader != ?1 AND reopened IS NULL) AS others
FROM photos JOIN members ON photo = id
"""


class Listing(NamedTuple):
    """One photograph's row in the list, as the present grader may see it.

    `status` is the present grader's own, and `others` are the other graders who have approved it.
    It is `finished` once their approval covers every lesion that is turned on. It is `disputed`
    while it has no subject because merged copies gave it different ones.

    Show `title`, never the photograph's name. While identity is hidden, it is the `neutral_title`,
    and the subject, date and visit are empty.
    """

    photo: Photo
    status: Literal["new", "painted", "approved"]
    finished: bool
    cluster: int
    subject: str
    eye: str
    date: str
    visit: str
    disputed: bool
    title: str
    neutral_title: str
    others: tuple[str, ...]

    def matches(self, words: str) -> bool:
        """Whether each word is this row's eye or status, or part of its title, subject, date or visit.

        The whole neutral title matches too, so that a masked grader can be asked about a photograph.
        """
        text = folded(f"{self.title} {self.subject} {self.date} {self.visit}")
        states = self.eye, self.status, "disputed" if self.disputed else ""
        wanted = folded(words)
        if wanted in (neutral := folded(self.neutral_title), neutral.split()[-1]):
            return True
        return all(word in states or word in text for word in wanted.split())


def list_photos(
    store: Store, graders: Graders, photo: Photo | None, subject: str | None
) -> list[Listing]:
    """The rows of one photograph, of one subject's, or of all, in the order they were added.

    While identity is hidden they come in a random order, since a subject's visits are often added
    together, and no subject has any.
    """
    masking = graders.masking
    if subject and masking.identity:
        return []
    chosen = "id = ?2" if photo else "subject_key = ?2" if subject else "?2 IS NULL"
    rows = store.rows(
        f"{_ROWS} WHERE {chosen} ORDER BY id",
        graders.present,
        photo.id if photo else subject_key(subject) if subject else None,
    )
    listed = [_listing(row, graders, masking) for row in rows]
    return sorted(listed, key=lambda row: row.title) if masking.identity else listed


def _listing(row: sqlite3.Row, graders: Graders, masking: Masking) -> Listing:
    photo, known = Photo.from_row(row), not masking.identity
    neutral_title = graders.neutral_title(photo)
    return Listing(
        photo,
        row["status"],
        bool(row["finished"]),
        row["cluster"],
        subject=row["subject"] if known else "",
        eye=row["eye"],
        date=row["date"] if known else "",
        visit=row["visit"] if known else "",
        disputed=known and bool(row["disputed"]),
        title=photo.name if known else neutral_title,
        neutral_title=neutral_title,
        others=() if masking.graders else tuple(sorted(json.loads(row["others"]))),
    )
