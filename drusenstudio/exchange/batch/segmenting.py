"""Segments a batch of photographs into masks, overlays and a table."""

import hashlib
import os
import re
import shlex
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from drusenstudio.errors import DrusenStudioError, InputError, NotAFundusError
from drusenstudio.exchange.batch.batches import Outcome, batch
from drusenstudio.exchange.choices import Choices, questions, uncertain_scales
from drusenstudio.exchange.exporting.measurements import PHOTO_COLUMNS, photo_row
from drusenstudio.exchange.inputs import find_photos, unique_stems
from drusenstudio.exchange.outputs import (
    SEGMENT_JOURNAL,
    SEGMENT_TABLE,
    columns_of,
    masks_listed,
    written_by_segment,
)
from drusenstudio.files import write_whole
from drusenstudio.fundus.field import Field
from drusenstudio.fundus.masks import named_mask_png
from drusenstudio.fundus.reading import pixel_digest, read_photo
from drusenstudio.fundus.recognising import recognise
from drusenstudio.fundus.survey import take_survey
from drusenstudio.grading.details import Details
from drusenstudio.grading.geometry import resolve_geometry
from drusenstudio.grading.result import Answer, Result
from drusenstudio.labels import DRUSEN
from drusenstudio.learning.features import FEATURE_SET, compute_signature
from drusenstudio.learning.knowledge import Knowledge, Model, Prediction
from drusenstudio.learning.retina import Retina
from drusenstudio.names import folded
from drusenstudio.parallel import Progress, refusing_if_too_large, streamed
from drusenstudio.render.overlay import Style, draw_overlay, encode
from drusenstudio.study import Study
from drusenstudio.tables import table_writer

_OF_ANY_LESION = re.compile(
    r"photo|status|model|withheld|eye|um_per_px|scale_.*|.*_(row|col|area_mm2|percent)"
)


def segment_photos(
    given: Iterable[Path],
    out: Path,
    study: Study | None = None,
    progress: Progress | None = None,
    scheduler: str | None = None,
    lesion: str = DRUSEN,
    as_trained: bool = False,
    choices: Choices | None = None,
    note: Callable[[str], None] = lambda _: None,
) -> tuple[int, list[str]]:
    """Write `masks/`, `overlays/` and, last, the table. Returns how many, and the failures.

    A photograph that is in `study` gets the answer that it has there, marks and approval included.
    A study that has labels still to learn is refused, unless it is wanted `as_trained`.
    `note` is told of what was passed over, and of what the user must still choose.
    """
    given, choices = list(given), choices or Choices()
    knowledge = _knowledge(study, lesion, as_trained)
    files = find_photos(given, skip=[out / "masks", out / "overlays"])
    stems = unique_stems(files)
    _check_nothing_is_lost(out, stems)
    known = study.library.pixel_digests() if study else frozenset()
    job = partial(_segment_new, out.absolute(), knowledge, known, choices)
    tasks = list(zip([file.absolute() for file in files], stems, strict=True))
    recipe, intact = _recipe(knowledge, known) + ascii(choices).encode(), partial(_is_intact, out)
    count, failures, uncertain, named = 0, [], [], set(given)
    with batch(job, tasks, out / SEGMENT_JOURNAL, recipe, progress, scheduler, intact) as outcomes:
        (out / SEGMENT_TABLE).unlink(missing_ok=True)
        from_study = partial(_from_study, study, knowledge.lesion, out) if study else None
        rows = streamed(from_study, outcomes) if from_study else outcomes
        with table_writer(out / SEGMENT_TABLE, _columns(knowledge.lesion)) as add_row:
            for file, row in zip(files, rows, strict=True):
                if row.get("other_kind") and file not in named:
                    note(f"{row['failure']}, so it was passed over")
                elif "failure" in row:
                    failures.append(row["failure"])
                else:
                    add_row(row["cells"] | {"photo": str(file)})
                    count += 1
                    if row.get("scale_uncertain"):
                        uncertain.append(file)
                    for line in row.get("notes", ()):
                        note(line)
    for line in uncertain_scales(uncertain):
        note(line)
    return count, failures


def _knowledge(study: Study | None, lesion: str, as_trained: bool) -> Knowledge:
    """The models to segment with: the study's, or only the starter model."""
    if study is None:
        if folded(lesion) != DRUSEN:
            raise InputError(f"only drusen have a starter model, so {lesion} needs a --study")
        return Knowledge()
    if study.masking.model:
        raise DrusenStudioError(f"{study.grader} is blinded, so the study's predictions are hidden")
    study.graders.require_identity("match files to its photographs")
    if study.retrains_due(lesion) and not as_trained:
        raise DrusenStudioError(
            f"{study.folder}: a retrain is due, since labels have changed since it last learnt. "
            f"First run: drusenstudio train {shlex.quote(str(study.folder))}\n"
            "To use its models as they are, add --as-trained."
        )
    return study.learning.knowledge(lesion)


def _check_nothing_is_lost(out: Path, stems: list[str]) -> None:
    """Refuse a folder in which a file that segment did not write would be replaced."""
    added = columns_of(out / SEGMENT_TABLE) - {*PHOTO_COLUMNS, "lesion", "mask"}
    if written_by_segment(out) and not added:
        # A mask of ours is in the table, or has the overlay that was written just before it.
        listed = masks_listed(out)
        theirs = [
            out / name
            for stem in stems
            if (name := f"masks/{stem}.png") not in listed
            and not (out / f"overlays/{stem}.jpg").exists()
        ]
    else:
        overlays = (out / f"overlays/{stem}.jpg" for stem in stems)
        theirs = [out / SEGMENT_TABLE, *out.glob("masks/*.png"), *overlays]
    if file := next(filter(os.path.exists, theirs), None):
        raise DrusenStudioError(
            f"{out}: it holds {file.relative_to(out)}, which segment did not write. "
            "Choose another folder."
        )


def _recipe(knowledge: Knowledge, known: frozenset[str]) -> bytes:
    """Everything but the photograph that decides its row and its mask."""
    models = knowledge.models.values()
    words = FEATURE_SET, knowledge.lesion, sorted(known), [(str(one), one.lends) for one in models]
    return b"".join(
        [
            ascii(words).encode(),
            *(one.taught.to_bytes() for one in models if one.taught),
            *(profile.mean.tobytes() for profile in knowledge.open_profiles.values()),
        ]
    )


def _is_intact(out: Path, outcome: Outcome) -> bool:
    """Whether the mask on disk is still the one that a remembered row was measured on."""
    with suppress(OSError, KeyError):
        mask = (out / outcome["cells"]["mask"]).read_bytes()
        return bool(hashlib.sha256(mask).hexdigest() == outcome["mask_sha256"])
    return False


class _UntaughtError(InputError):
    """No model answers for a photograph, and an empty mask would say that it has no lesion."""


def _require_taught(model: Model) -> None:
    if model.ensemble is None:
        raise _UntaughtError(
            f"the study has not learnt {model.lesion} on photographs like this one"
        )


def predicted_answer(
    pixels: np.ndarray,
    field: Field,
    details: Details,
    knowledge: Knowledge,
    choices: Choices | None = None,
) -> Answer:
    """What a photograph would show if it were added to a study that knows `knowledge`."""
    picture, model = field.to_working(pixels), Model(knowledge.lesion)
    if knowledge.models:
        model = knowledge.model_for(compute_signature(picture, field.working_mask()))
    _require_taught(model)
    survey = take_survey(picture, field)
    geometry = resolve_geometry(survey, details, field)
    if chosen := choices and choices.detail_changes(geometry):
        geometry = resolve_geometry(survey, replace(details, **chosen), field)
    retina = Retina(pixels, field, geometry.disc, geometry.fovea)
    mask = Prediction.make(retina, model, geometry.um_per_px).mask()
    unseen, quality = np.zeros_like(mask), survey.quality
    return Answer(mask, unseen, field, geometry, str(model), quality, lesion=knowledge.lesion)


def _segment_new(
    out: Path, knowledge: Knowledge, known: frozenset[str], choices: Choices, file: Path, stem: str
) -> Outcome:
    """Segment one file and write its mask and overlay.

    A worker cannot open the study, so it hands back a photograph that is `known` to be in it.
    """
    try:
        fundus = recognise(file, choices.red_free)
    except NotAFundusError:
        with suppress(InputError):  # the study's word stands, as for one that was called red-free
            if known and (digest := pixel_digest(read_photo(file))) in known:
                return {"known": [digest, stem]}
        raise
    if known and (digest := pixel_digest(fundus.pixels)) in known:
        return {"known": [digest, stem]}
    details = Details.checked(**fundus.details)
    try:
        answer = predicted_answer(fundus.pixels, fundus.field, details, knowledge, choices)
    except _UntaughtError as error:
        return {"failure": f"{file}: {error}"}
    notes = [fundus.note] if fundus.note else []
    notes += questions(file, answer.geometry)
    return _write(fundus.pixels, answer, out, stem) | {"notes": notes}


def _from_study(study: Study, lesion: str, out: Path, outcome: Outcome) -> Outcome:
    """Finish a photograph that a worker handed back, with the study's own answer for it."""
    if "known" not in outcome:
        return outcome
    digest, stem = outcome["known"]
    if (photo := study.library.find(digest)) is None:
        return {"failure": f"{stem}: just removed from the study"}
    try:
        with refusing_if_too_large(stem):
            answer = study.answer(photo, grader=study.grading.deciding_grader(photo), lesion=lesion)
            if not answer.approved:
                _require_taught(study.learning.model_of(photo, lesion))
            return _write(study.library.pixels(photo), answer, out, stem)
    except _UntaughtError as error:
        return {"failure": f"{stem}: {error}"}
    except InputError as error:
        return {"failure": str(error)}


def _write(pixels: np.ndarray, answer: Answer, out: Path, stem: str) -> Outcome:
    """Write a photograph's overlay and mask, and return its outcome."""
    style = Style(line_px=max(1, round(answer.field.px_per_working_px)))
    overlay = draw_overlay(answer.field.blanked(pixels), answer.mask, None, answer.approved, style)
    mask = named_mask_png(answer.mask, answer.lesion)
    write_whole(out / "overlays" / f"{stem}.jpg", encode(overlay, ".jpg"))
    write_whole(out / "masks" / f"{stem}.png", mask)
    cells = photo_row(stem, Result.of(answer)) | {"lesion": answer.lesion}
    cells = {name: cells.get(name) for name in _columns(answer.lesion)}
    return {
        "cells": cells | {"mask": f"masks/{stem}.png"},
        "scale_uncertain": answer.geometry.scale_uncertain,
        "mask_sha256": hashlib.sha256(mask).hexdigest(),
    }


def _columns(lesion: str) -> tuple[str, ...]:
    """The table's columns. Only drusen have sizes and a stage, and another lesion is named."""
    if lesion == DRUSEN:
        return (*PHOTO_COLUMNS, "mask")
    of_any_lesion = (name for name in PHOTO_COLUMNS if _OF_ANY_LESION.fullmatch(name))
    return (*of_any_lesion, "lesion", "mask")
