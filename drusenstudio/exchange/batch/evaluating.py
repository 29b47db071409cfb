"""Scores the starter model, and what it learns, against a user's own masks."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from drusenstudio.errors import InputError
from drusenstudio.exchange.importing.adding import add_photos
from drusenstudio.exchange.importing.masks.meanings import Meanings
from drusenstudio.labels import DRUSEN, Mark
from drusenstudio.learning.knowledge import Model
from drusenstudio.learning.scores import Overlap
from drusenstudio.names import subject_key
from drusenstudio.parallel import Progress, ahead
from drusenstudio.study import Photo, Study
from drusenstudio.tables import write_table

_FOLDS = 5


@dataclass(frozen=True)
class Evaluation:
    """How well the predictions overlap each photograph's mask, before and after teaching.

    `taught` scores each photograph after learning from other subjects only. It is empty with fewer
    than two subjects.
    """

    subjects: dict[Photo, str]
    starter: dict[Photo, Overlap]
    taught: dict[Photo, Overlap]
    failures: list[str]
    lesion: str
    mapping: list[str]
    notes: list[str]

    def __str__(self) -> str:
        withheld = "withheld, since it needs two subjects or more. Name them with --subjects."
        subjects = len(set(self.subjects.values())) or "unknown"
        starter = _pooled(self.starter) if self.lesion == DRUSEN else f"none for {self.lesion}"
        return (
            f"Photographs: {len(self.starter)}. Subjects: {subjects}.\n"
            f"Starter model: {starter}\n"
            f"Taught on other subjects' masks: {_pooled(self.taught) if self.taught else withheld}"
        )

    def write(self, file: Path) -> None:
        """Write a table of each photograph's Dice scores."""
        rows = [
            {
                "photo": photo.source,
                "subject": self.subjects.get(photo),
                "mask_px": overlap.true,
                "starter_dice": overlap.dice if self.lesion == DRUSEN else None,
                "taught_dice": self.taught[photo].dice if self.taught else None,
            }
            for photo, overlap in self.starter.items()
        ]
        write_table(file, rows[0], rows)


def _pooled(overlaps: dict[Photo, Overlap]) -> str:
    """Dice, precision and recall over all the pixels of these photographs, as text."""
    total = sum(overlaps.values(), Overlap())
    scores = {"Dice": total.dice, "precision": total.precision, "recall": total.recall}
    return ", ".join(
        f"{name} {'undefined' if x is None else f'{x:.3f}'}" for name, x in scores.items()
    )


def _subject(study: Study, photo: Photo, table: Path) -> str:
    if not (subject := study.library.details(photo).subject):
        raise InputError(f"{table}: no subject is given for {photo.name}")
    return subject_key(subject)


def evaluate_masks(
    given: Iterable[Path],
    masks: Path,
    table: Path | None = None,
    progress: Progress | None = None,
    lesion: str | None = None,
    mapping: Mapping[str, str] | None = None,
) -> Evaluation:
    """Cross-validate in a temporary study, with up to five folds of whole subjects.

    Without `lesion`, it scores drusen, or the masks' only lesion if they grade another.
    """
    with TemporaryDirectory() as scratch, Study.create(Path(scratch, "all")) as study:
        added = add_photos(study, given, masks, progress, table, mapping, lesion)
        failures = added.failures + [f"{file}: it has no mask" for file in added.without_mask]
        approvals = {
            photo: approval for photo in study.photos if (approval := study.approval(photo))
        }
        graded = {name for approval in approvals.values() for name in approval.lesions}
        only = next(iter(graded)) if len(graded) == 1 else DRUSEN
        scored = study.lesions.spelling(Meanings().target(lesion)) if lesion else only
        truths = {photo: one for photo, one in approvals.items() if scored in one.lesions}
        failures += [
            f"{photo.source}: its mask does not grade {scored}"
            for photo in approvals
            if photo not in truths
        ]
        if not truths:
            raise InputError(
                "\n".join(
                    [
                        f"{masks}: no photograph has a usable mask of {scored} here",
                        *failures,
                        *added.notes,
                    ]
                )
            )
        subjects = {photo: _subject(study, photo, table) for photo in truths} if table else {}

        models = _held_out_models(study, subjects, scored, progress)

        def score(photo: Photo) -> list[Overlap]:
            marks = truths[photo].marks(scored)
            true, gradable = marks == Mark.LESION.value, marks != Mark.CANNOT_GRADE.value
            return [
                Overlap.of(study.learning.prediction(photo, model=model).mask() & gradable, true)
                for model in ([Model(scored), models[photo]] if models else [Model(scored)])
            ]

        scores = dict(zip(truths, ahead(score, list(truths), progress), strict=True))
    starter = {photo: found[0] for photo, found in scores.items()}
    taught = {photo: scores[photo][1] for photo in models}
    return Evaluation(subjects, starter, taught, failures, scored, added.mapping, added.notes)


def _held_out_models(
    study: Study, subjects: dict[Photo, str], lesion: str, progress: Progress | None
) -> dict[Photo, Model]:
    """For each photograph, what answers for it after learning from the other folds' subjects."""
    names = sorted(set(subjects.values()))
    models: dict[Photo, Model] = {}
    if len(names) < 2:
        return {}
    study.retrain(lambda _: None, progress)  # draws the samples, once for all folds
    for fold in range(min(_FOLDS, len(names))):
        held_out = [photo for photo, subject in subjects.items() if subject in names[fold::_FOLDS]]
        copy = study.folder.with_name(f"fold {fold}")
        shutil.copytree(study.folder, copy, ignore=shutil.ignore_patterns("photos", "*.lock"))
        with Study.open(copy) as blind:
            for photo in held_out:
                blind.reopen(photo, keep_mask=False)
            blind.learning.learn_afresh(lambda _: None, progress)
            models |= {photo: blind.learning.model_of(photo, lesion) for photo in held_out}
        shutil.rmtree(copy)
    return models
