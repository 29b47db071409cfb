"""Scores the starter model, and what it learns, against a user's own masks."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from drusenstudio.errors import InputError
from drusenstudio.exchange.adding import add_photos
from drusenstudio.labels import Mark
from drusenstudio.learning.scores import Overlap
from drusenstudio.names import folded
from drusenstudio.parallel import Progress, ahead
from drusenstudio.study.photos import Photo
from drusenstudio.study.study import Study
from drusenstudio.tables import write_table

_FOLDS = 5


@dataclass(frozen=True)
class Evaluation:
    """`taught` scores each photograph after learning from other subjects only. It may be empty."""

    subjects: dict[Photo, str]
    starter: dict[Photo, Overlap]
    taught: dict[Photo, Overlap]
    failures: list[str]

    def __str__(self) -> str:
        withheld = "withheld, since it needs two subjects or more. Name them with --subjects."
        subjects = len(set(self.subjects.values())) or "unknown"
        return (
            f"Photographs: {len(self.starter)}. Subjects: {subjects}.\n"
            f"Starter model: {_pooled(self.starter)}\n"
            f"Taught on other subjects' masks: {_pooled(self.taught) if self.taught else withheld}"
        )

    def write(self, file: Path) -> None:
        rows = [
            {
                "photo": photo.source,
                "subject": self.subjects.get(photo),
                "mask_px": overlap.true,
                "starter_dice": overlap.dice,
                "taught_dice": self.taught[photo].dice if self.taught else None,
            }
            for photo, overlap in self.starter.items()
        ]
        write_table(file, rows[0], rows)


def _pooled(overlaps: dict[Photo, Overlap]) -> str:
    total = sum(overlaps.values(), Overlap())
    scores = {"Dice": total.dice, "precision": total.precision, "recall": total.recall}
    return ", ".join(
        f"{name} {'undefined' if x is None else f'{x:.3f}'}" for name, x in scores.items()
    )


def _subject(study: Study, photo: Photo, table: Path) -> str:
    if not (subject := study.details(photo).subject):
        raise InputError(f"{table}: no subject is given for {photo.name}")
    return folded(subject)


def evaluate_masks(
    given: Iterable[Path], masks: Path, table: Path | None = None, progress: Progress | None = None
) -> Evaluation:
    """Cross-validate in a temporary study, with up to five folds of whole subjects."""
    with TemporaryDirectory() as scratch, Study.create(scratch) as study:
        added = add_photos(study, given, masks, progress, table)
        failures = added.failures + [f"{file}: no mask has its stem" for file in added.without_mask]
        truths = {photo: approval for photo in study.photos if (approval := study.approval(photo))}
        if not truths:
            raise InputError(
                "\n".join([f"{masks}: no photograph has a usable mask here", *failures])
            )
        subjects = {photo: _subject(study, photo, table) for photo in truths} if table else {}

        def overlap(photo: Photo) -> Overlap:
            marks, found = truths[photo].marks(), study.prediction(photo).mask()
            return Overlap.of(
                found & (marks != Mark.CANNOT_GRADE.value), marks == Mark.DRUSEN.value
            )

        def score(photos: list[Photo]) -> dict[Photo, Overlap]:
            return dict(zip(photos, ahead(overlap, photos, progress), strict=True))

        starter = score(list(truths))
        taught: dict[Photo, Overlap] = {}
        names = sorted(set(subjects.values()))
        for fold in range(min(_FOLDS, len(names)) if len(names) > 1 else 0):
            held_out = [photo for photo in truths if subjects[photo] in names[fold::_FOLDS]]
            for photo in held_out:
                study.reopen(photo, keep_mask=False)
            study.learn_afresh(lambda _: None, progress)
            taught |= score(held_out)
            for photo in held_out:
                marks = truths[photo].marks()
                study.import_mask(
                    photo, marks == Mark.DRUSEN.value, marks == Mark.CANNOT_GRADE.value
                )
    return Evaluation(subjects, starter, taught, failures)
