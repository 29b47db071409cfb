"""Segments a batch of photographs into masks, overlays and a table."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from drusenstudio.errors import DrusenStudioError, InputError
from drusenstudio.exchange.batch.batches import Outcome, batch
from drusenstudio.exchange.exporting.measurements import PHOTO_COLUMNS, photo_row
from drusenstudio.exchange.inputs import (
    SEGMENT_JOURNAL,
    SEGMENT_TABLE,
    find_photos,
    unique_stems,
    written_by_segment,
)
from drusenstudio.files import write_whole
from drusenstudio.fundus.field import Field, read_fundus
from drusenstudio.fundus.reading import pixel_digest, read_tags
from drusenstudio.fundus.survey import take_survey
from drusenstudio.grading.details import Details
from drusenstudio.grading.geometry import resolve_geometry
from drusenstudio.grading.result import Answer, Result
from drusenstudio.learning.features import compute_signature
from drusenstudio.learning.knowledge import Knowledge, Model, Prediction
from drusenstudio.learning.retina import Retina
from drusenstudio.parallel import Progress, streamed
from drusenstudio.render.overlay import Style, draw_overlay, encode
from drusenstudio.study import Study
from drusenstudio.tables import table_writer

COLUMNS = (*PHOTO_COLUMNS, "mask")


def segment_photos(
    given: Iterable[Path],
    out: Path,
    study: Study | None = None,
    progress: Progress | None = None,
    scheduler: str | None = None,
) -> tuple[int, list[str]]:
    """Write `masks/`, `overlays/` and, last, the table. Returns how many, and the failures.

    A photograph that is in `study` gets the answer that it has there, marks and approval included.
    """
    if study and study.blinded:
        raise DrusenStudioError(f"{study.grader} is blinded, so the study's predictions are hidden")
    files = find_photos(given, skip=[out / "masks", out / "overlays"])
    if not written_by_segment(out) and (
        any(out.glob("masks/*.png")) or (out / SEGMENT_TABLE).exists()
    ):
        raise DrusenStudioError(
            f"{out}: it holds masks or measurements that segment did not write. Choose another folder."
        )
    knowledge = study.learning.knowledge() if study else Knowledge()
    known = study.library.pixel_digests() if study else frozenset()
    recipe = (
        b"".join(one.taught.to_bytes() for one in knowledge.models.values() if one.taught)
        + "".join(sorted(known)).encode()
    )
    job = partial(_segment_new, out.absolute(), knowledge, known)
    tasks = list(zip([file.absolute() for file in files], unique_stems(files), strict=True))
    failures = []
    with batch(job, tasks, out / SEGMENT_JOURNAL, recipe, progress, scheduler) as outcomes:
        (out / SEGMENT_TABLE).unlink(missing_ok=True)
        rows = streamed(partial(_from_study, study, out), outcomes) if study else outcomes
        with table_writer(out / SEGMENT_TABLE, COLUMNS) as add_row:
            for file, row in zip(files, rows, strict=True):
                if "failure" in row:
                    failures.append(row["failure"])
                else:
                    add_row(row | {"photo": str(file)})
    return len(files) - len(failures), failures


def predicted_answer(
    pixels: np.ndarray, field: Field, details: Details, knowledge: Knowledge
) -> Answer:
    """What a photograph would show if it were added to a study that knows `knowledge`."""
    picture, model = field.to_working(pixels), Model()
    if knowledge.models:
        model = knowledge.model_for(compute_signature(picture, field.working_mask()))
    survey = take_survey(picture, field)
    geometry = resolve_geometry(survey, details, field)
    mask = Prediction.make(Retina(pixels, field, geometry.disc, geometry.fovea), model).mask()
    return Answer(mask, np.zeros_like(mask), field, geometry, str(model), survey.quality)


def _segment_new(
    out: Path, knowledge: Knowledge, known: frozenset[str], file: Path, stem: str
) -> Outcome:
    """Runs in a worker, which has no study, so it hands back the photographs that are in one."""
    pixels, field = read_fundus(file)
    if known and (digest := pixel_digest(pixels)) in known:
        return {"known": [digest, stem]}
    return _write(
        pixels,
        predicted_answer(pixels, field, Details.checked(**read_tags(file)), knowledge),
        out,
        stem,
    )


def _from_study(study: Study, out: Path, outcome: Outcome) -> Outcome:
    if "known" not in outcome:
        return outcome
    digest, stem = outcome["known"]
    if (photo := study.library.find(digest)) is None:
        return {"failure": f"{stem}: just removed from the study"}
    try:
        answer = study.answer(photo, grader=study.grading.deciding_grader(photo))
        return _write(study.library.pixels(photo), answer, out, stem)
    except InputError as error:
        return {"failure": str(error)}


def _write(pixels: np.ndarray, answer: Answer, out: Path, stem: str) -> Outcome:
    style = Style(line_px=max(1, round(answer.field.px_per_working_px)))
    overlay = draw_overlay(answer.field.blanked(pixels), answer.mask, None, answer.approved, style)
    write_whole(out / "overlays" / f"{stem}.jpg", encode(overlay, ".jpg"))
    write_whole(out / "masks" / f"{stem}.png", encode(answer.mask, ".png"))
    return photo_row(stem, Result.of(answer)) | {"mask": f"masks/{stem}.png"}
