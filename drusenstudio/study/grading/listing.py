"""The study's photographs at a glance."""

from typing import Literal, NamedTuple

from drusenstudio.names import folded, subject_key
from drusenstudio.study.grading.subject_claims import DISPUTED
from drusenstudio.study.photos import Photo
from drusenstudio.study.storage.store import Store


class Listing(NamedTuple):
    """One photograph's row in the list. `status` is the present grader's.

    It is `finished` once their approval covers every lesion that is turned on. It is `disputed`
    while it has no subject because merged copies gave it different ones.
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

    def matches(self, words: str) -> bool:
        """Whether each word is this one's eye or status, or part of its name, subject, date or visit."""
        text = folded(f"{self.photo.name} {self.subject} {self.date} {self.visit}")
        states = self.eye, self.status, "disputed" if self.disputed else ""
        return all(word in states or word in text for word in folded(words).split())


def list_photos(
    store: Store, grader: str, photo: Photo | None, subject: str | None
) -> list[Listing]:
    mine = "WHERE photo = photos.id AND grader = ?1"
    standing = f"SELECT id FROM approvals {mine} AND reopened IS NULL"
    chosen = "id = ?2" if photo else "subject_key = ?2" if subject else "?2 IS NULL"
    rows = store.rows(
        f"SELECT *, {DISPUTED} AS disputed, CASE WHEN EXISTS ({standing}) THEN 'approved' "
        f"WHEN EXISTS (SELECT 1 FROM strokes {mine} AND NOT undone) THEN 'painted' "
        "ELSE 'new' END AS status, NOT EXISTS (SELECT 1 FROM lesions WHERE shown AND name NOT IN "
        f"(SELECT lesion FROM approved_masks WHERE approval IN ({standing}))) AS finished "
        f"FROM photos JOIN members ON photo = id WHERE {chosen} ORDER BY id",
        grader,
        photo.id if photo else subject_key(subject) if subject else None,
    )
    return [
        Listing(Photo.from_row(row), *(row[name] for name in Listing._fields[1:])) for row in rows
    ]
