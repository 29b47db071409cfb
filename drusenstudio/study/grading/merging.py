"""Brings in the photographs and gradings of a copy of the study.

Events carry a unique id, so what both copies share is not added again, and each copy's events say
what it had seen. `photo_merge.py` has the rules for one photograph.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from drusenstudio.errors import InputError
from drusenstudio.names import listed
from drusenstudio.parallel import Progress, counted
from drusenstudio.study.grading.photo_merge import Conflict, PhotoMerge
from drusenstudio.study.grading.protocol_merge import merge_protocol
from drusenstudio.study.parts import Parts
from drusenstudio.study.photos import Photo
from drusenstudio.study.sources import Sources


@dataclass
class Merged:
    """What a merge did, with photographs by name. `notes` says what each list means.

    `disputes` has every photograph whose subject is in dispute, even from an earlier merge, with
    the subjects that it was given.
    """

    photos: int = 0
    disputes: list[tuple[str, list[str]]] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    overlaps: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    removed_there: list[str] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        # These two are listed in full, since each needs someone to look at it.
        notes = [
            f"Conflict: copies give {name} different subjects ({' and '.join(subjects)}). "
            "It has no subject until you enter the right one."
            for name, subjects in self.disputes
        ] + [
            f"Conflict: the copies differ on {one}. One value was kept, so check it."
            for one in self.conflicts
        ]
        return [
            *notes,
            *listed(
                "Graded under one name in both copies, so the strokes are pooled and the later "
                "approval stands",
                self.overlaps,
            ),
            *listed(
                "Left out, as their files are missing or damaged in the copy. Add the originals "
                "to either study, and merge again",
                self.missing,
            ),
            *listed("Left out, as they were removed from this study", self.removed),
            *listed("Removed from the copy, but kept here", self.removed_there),
        ]

    def __str__(self) -> str:
        return f"Photographs with new gradings: {self.photos}"


def merge_copy(ours: Parts, theirs: Parts, progress: Progress | None) -> Merged:
    """Bring all of a copy's work into our study, one photograph to a transaction."""
    merged, spelling = Merged(), cache(ours.graders.named)
    with ours.store.transaction(), theirs.store.transaction(write=False):
        ours.events.catch_up(theirs.events.clock())
        merged.conflicts += merge_protocol(ours, theirs, spelling)
        _take_lesions(ours, theirs)
        ours.photos.cameras.take_from(theirs.photos.cameras)
        ours.records.form.take_from(theirs.records.form)
        Sources(ours).take_withdrawals(theirs)
    digests = theirs.photos.digests()
    removed = ours.photos.removed(digests)
    for digest in counted(sorted(digests, key=digests.__getitem__), progress):
        their_photo = theirs.photos.by_id(digests[digest])
        if digest in removed:
            merged.removed.append(their_photo.name)
        elif (photo := _take_photo(ours, theirs, their_photo, digest)) is None:
            merged.missing.append(their_photo.name)
        else:
            with ours.store.transaction(), theirs.store.transaction(write=False):
                merge = PhotoMerge(ours, photo, theirs, their_photo, spelling)
                merged.photos += merge.run()
            merged.conflicts += merge.conflicts
            merged.overlaps += [photo.name] if merge.overlaps() else []
    held = ours.photos.digests()
    merged.removed_there = sorted(
        ours.photos.by_id(held[digest]).name for digest in theirs.photos.removed(held)
    )
    disputes = ours.records.subject_claims.disputes()
    merged.disputes = [(photo.name, subjects) for photo, subjects in disputes.items()]
    return merged


def _take_photo(ours: Parts, theirs: Parts, their_photo: Photo, digest: str) -> Photo | None:
    """Our photograph, copied from them if we lack it or its file. None if that cannot be done."""
    photo, arrival = ours.library.find(digest), None
    if photo is None or not ours.photos.files.path(photo.file).exists():
        with suppress(InputError):
            arrival = theirs.photos.arrival(their_photo)
    return ours.library.add(arrival) if arrival else photo


def _take_lesions(ours: Parts, theirs: Parts) -> None:
    """Add the lesions that only the copy has, turned on or off as they are there."""
    for lesion in theirs.lesions.ever_used():
        if ours.lesions.spelling(lesion) not in ours.lesions.ever_used():
            ours.lesions.add(lesion)
            if lesion not in theirs.lesions:
                ours.lesions.turn_off(lesion)
