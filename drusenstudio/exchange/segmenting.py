"""Segments a batch of photographs into masks, overlays and a table."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.exchange.inputs import find_photos, unique_stems
from drusenstudio.files import write_whole
from drusenstudio.fundus.field import read_fundus
from drusenstudio.fundus.reading import pixel_digest
from drusenstudio.learning.features import compute_features, compute_signature
from drusenstudio.learning.knowledge import THRESHOLD, Knowledge, Prediction
from drusenstudio.parallel import Progress, counted
from drusenstudio.render.overlay import Style, draw_overlay, encode
from drusenstudio.study.study import Study
from drusenstudio.tables import Row, write_table

COLUMNS = ("photo", "mask", "status", "model", "drusen_px", "field_drusen_fraction")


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


def _segment(file: Path, out: Path, stem: str, knowledge: Knowledge, study: Study | None) -> Row:
    pixels, field = read_fundus(file)
    approval = None
    if study and (photo := study.find_photo(pixel_digest(pixels))):
        mask, approval = study.predict(photo) > THRESHOLD, study.approval(photo)
        model = approval.model if approval else str(study.model_of(photo))
    else:
        signature = compute_signature(field.to_working(pixels), field.working_mask())
        prediction = Prediction.make(
            compute_features(pixels, field), knowledge.model_for(signature)
        )
        mask, model = prediction.mask(), str(prediction.model)
    style = Style(line_px=max(1, round(field.px_per_working_px)))
    overlay = draw_overlay(pixels, mask, None, approval is not None, style)
    write_whole(out / "masks" / f"{stem}.png", encode(mask, ".png"))
    write_whole(out / "overlays" / f"{stem}.jpg", encode(overlay, ".jpg"))
    drusen_px = int(np.count_nonzero(mask))
    return {
        "photo": str(file),
        "mask": f"masks/{stem}.png",
        "status": "approved" if approval else "unapproved",
        "model": model,
        "drusen_px": drusen_px,
        "field_drusen_fraction": drusen_px / field.area_px,
    }
