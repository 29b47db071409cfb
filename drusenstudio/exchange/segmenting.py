"""Segments a batch of photographs into masks, overlays and a table."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.exchange.inputs import find_photos, unique_stems
from drusenstudio.exchange.measurements import PHOTO_COLUMNS, photo_row
from drusenstudio.files import write_whole
from drusenstudio.fundus.field import Field, read_fundus
from drusenstudio.fundus.reading import pixel_digest
from drusenstudio.fundus.survey import take_survey
from drusenstudio.grading.details import Details
from drusenstudio.grading.geometry import settle
from drusenstudio.grading.result import Answer, Result
from drusenstudio.learning.features import compute_features, compute_signature
from drusenstudio.learning.knowledge import Knowledge, Model, Prediction
from drusenstudio.parallel import Progress, counted
from drusenstudio.render.overlay import Style, draw_overlay, encode
from drusenstudio.study.study import Study
from drusenstudio.tables import Row, write_table

COLUMNS = (*PHOTO_COLUMNS, "mask")


def segment_photos(
    given: Iterable[Path], out: Path, study: Study | None = None, progress: Progress | None = None
) -> tuple[int, list[str]]:
    """Write `masks/`, `overlays/` and `measurements.csv`. Returns how many, and the failures.

    A photograph that is in `study` gets the answer that it has there, marks and approval included.
    """
    files = find_photos(given, skip=[out / "masks", out / "overlays"])
    knowledge = study.knowledge() if study else Knowledge()
    rows, failures = [], []
    for file, stem in zip(counted(files, progress), unique_stems(files), strict=True):
        try:
            rows.append(_segment(file, out, stem, knowledge, study))
        except InputError as error:
            failures.append(str(error))
    write_table(out / "measurements.csv", COLUMNS, rows)
    return len(rows), failures


def predicted_answer(pixels: np.ndarray, field: Field, knowledge: Knowledge) -> Answer:
    """What a photograph would show if it were added to a study that knows `knowledge`."""
    picture = field.to_working(pixels)
    model = (
        knowledge.model_for(compute_signature(picture, field.working_mask()))
        if knowledge.models
        else Model()
    )
    mask, survey = (
        Prediction.make(compute_features(pixels, field), model).mask(),
        take_survey(picture, field),
    )
    return Answer(
        mask,
        np.zeros_like(mask),
        field,
        settle(survey, Details(), field),
        str(model),
        survey.quality,
    )


def _segment(file: Path, out: Path, stem: str, knowledge: Knowledge, study: Study | None) -> Row:
    pixels, field = read_fundus(file)
    photo = study.find_photo(pixel_digest(pixels)) if study else None
    answer = study.answer(photo) if study and photo else predicted_answer(pixels, field, knowledge)
    style = Style(line_px=max(1, round(field.px_per_working_px)))
    overlay = draw_overlay(field.blanked(pixels), answer.mask, None, answer.approved, style)
    write_whole(out / "masks" / f"{stem}.png", encode(answer.mask, ".png"))
    write_whole(out / "overlays" / f"{stem}.jpg", encode(overlay, ".jpg"))
    return photo_row(str(file), Result.of(answer)) | {"mask": f"masks/{stem}.png"}
