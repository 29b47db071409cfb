"""What each copy of a study has said that a photograph's subject is.

Other details go to whichever edit is the later, but that would be a guess between patients. So every
claim stands until someone who has seen it enters a subject. While those that stand name different
subjects, the photograph has none.
"""

from pathlib import Path
from typing import NamedTuple

from drusenstudio.names import subject_key
from drusenstudio.study.photos import Photo
from drusenstudio.study.storage.store import Store

DISPUTED = (
    "(subject = '' AND EXISTS "
    "(SELECT 1 FROM subject_claims WHERE photo = photos.id AND claimed != ''))"
)
"""A condition on a row of `photos`."""


class Claims(NamedTuple):
    """What one copy has been told of a photograph's subject.

    `standing` holds (origin, subject), and `seen` every origin that the copy knows of.
    An origin is the uid of an edit, or the digest of the file whose tags named the subject.
    """

    standing: frozenset[tuple[str, str]]
    seen: frozenset[str]

    def joined(self, other: "Claims") -> "Claims":
        """Keep each claim, unless the other copy has seen it and replaced it."""
        kept = self._not_replaced_by(other) | other._not_replaced_by(self)
        # Only a merge in format 1 can make each seem to have replaced the other's.
        return Claims(kept or self.standing | other.standing, self.seen | other.seen)

    def _not_replaced_by(self, other: "Claims") -> frozenset[tuple[str, str]]:
        replaced = other.seen - {origin for origin, _ in other.standing}
        return frozenset(claim for claim in self.standing if claim[0] not in replaced)

    @property
    def subjects(self) -> list[str]:
        """The different subjects that are claimed, each in one of its spellings."""
        names = sorted(subject for _, subject in self.standing if subject)
        return list({subject_key(name): name for name in names}.values())


class SubjectClaims:
    """Stores the claims, which only a merge adds.

    Where none stands, the present subject is the one claim.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, photo: Photo, subject: str, edits: list[str]) -> Claims:
        """A photograph's claims. `edits` are the uids of the events that set it, oldest first."""
        query = "SELECT origin, claimed FROM subject_claims WHERE photo = ?"
        rows = self._store.rows(query, photo.id)
        if not (rows or edits or subject):
            return Claims(frozenset(), frozenset())
        origins = [Path(photo.file).stem, *edits]
        standing = frozenset((origin, claimed) for origin, claimed in rows if claimed is not None)
        return Claims(
            standing or frozenset([(origins[-1], subject)]),
            frozenset([*origins, *(origin for origin, _ in rows)]),
        )

    def keep(self, photo: Photo, claims: Claims) -> None:
        self._store.change("DELETE FROM subject_claims WHERE photo = ?", photo.id)
        replaced = claims.seen - {origin for origin, _ in claims.standing}
        for origin, claimed in [*claims.standing, *((origin, None) for origin in replaced)]:
            self._store.insert("subject_claims", photo=photo.id, origin=origin, claimed=claimed)

    def replace_all(self, photo: Photo) -> None:
        """Note that a subject has been entered here, which replaces every claim so far."""
        self._store.change("UPDATE subject_claims SET claimed = NULL WHERE photo = ?", photo.id)

    def disputes(self) -> dict[Photo, list[str]]:
        """The photographs that have no subject because copies disagree, with what each said."""
        photos = map(Photo.from_row, self._store.rows(f"SELECT * FROM photos WHERE {DISPUTED}"))
        return {photo: self.of(photo, "", []).subjects for photo in photos}
