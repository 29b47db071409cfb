"""The study's photographs at a glance."""

from typing import Literal, NamedTuple

from drusenstudio.names import folded
from drusenstudio.study.photos import Photo
from drusenstudio.study.storage.store import Store


class Listing(NamedTuple):
    """`status` is the present grader's."""

    photo: Photo
    status: Literal["new", "painted", "approved"]
    cluster: int
    subject: str
    eye: str
    date: str

    def matches(self, words: str) -> bool:
        """Whether each word is this one's eye or status, or part of its name, subject or date."""
        text = folded(f"{self.photo.name} {self.subject} {self.date}")
        return all(
            word in (self.eye, self.status) or word in text for word in folded(words).split()
        )


def list_photos(store: Store, photo: Photo | None, subject: str | None) -> list[Listing]:
    mine = "WHERE photo = photos.id AND grader = ?1"
    chosen = "id = ?2" if photo else "folded_subject = ?2" if subject else "?2 IS NULL"
    rows = store.rows(
        f"SELECT *, CASE WHEN EXISTS (SELECT 1 FROM approvals {mine} AND reopened IS NULL) THEN 'approved' "
        f"WHEN EXISTS (SELECT 1 FROM strokes {mine} AND NOT undone) THEN 'painted' "
        "ELSE 'new' END AS status "
        f"FROM photos WHERE {chosen} ORDER BY id",
        store.grader,
        photo.id if photo else folded(subject) if subject else None,
    )
    return [
        Listing(Photo.from_row(row), *(row[name] for name in Listing._fields[1:])) for row in rows
    ]
