"""Results in words, for the window and the report alike."""

import math
from collections.abc import Mapping
from dataclasses import astuple

from drusenstudio.grading.etdrs import Grid
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.questions import (
    BUILT_IN_BY_NAME,
    LATE_KINDS,
    LATE_WITHOUT_KIND,
    QUESTIONABLE,
)
from drusenstudio.grading.result import Result, SubjectScore
from drusenstudio.grading.staging import REPORT_18_RISK_PERCENT, STAGES, Range, open_questions
from drusenstudio.labels import DRUSEN
from drusenstudio.learning.knowledge import Model

ANSWERS: dict[object, str] = {None: "unknown", True: "yes", False: "no", QUESTIONABLE: QUESTIONABLE}
"""The words for answers in exported tables, which scripts rely on."""
_LATE_WORDS = {value: words for words, value in LATE_WITHOUT_KIND.items()}
LATE_ANSWERS: dict[object, str] = {
    None: ANSWERS[None],
    False: _LATE_WORDS[False],
    **{kind: kind for kind in LATE_KINDS},
    True: _LATE_WORDS[True],
    QUESTIONABLE: QUESTIONABLE,
}
TALLY_HEADINGS = (
    "Subfield",
    "Seen, %",
    "Area, mm²",
    "Area, %",
    "Small",
    "Medium",
    "Large",
    "Largest, µm",
)
_LATE = len(STAGES) - 1
_ON_APPROVAL = "Given on approval"
_NO_EYE = "Needs a gradable photograph of a known eye"
_AREA_COLUMNS = 4
_TALLY_FORMS = (".0f", ".3f", ".1f", "d", "d", "d", ".0f")


def capitalised(text: str) -> str:
    """The text with a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    """The text with a capital and a full stop."""
    return f"{capitalised(text)}."


def scale_in_words(geometry: Geometry) -> str:
    """The scale, with how it was found."""
    if not geometry.um_per_px:
        return "unknown"
    doubt = ", uncertain" if geometry.scale_caveat else ""
    borrowed = ", from another visit" if geometry.scale_borrowed else ""
    return f"{geometry.um_per_px:.2f} µm/px ({geometry.scale_method}{borrowed}{doubt})"


def totals(result: Result) -> dict[str, str]:
    """A lesion's area in the grid and, for drusen, their sizes. Empty if there are no numbers."""
    lines = {}
    if result.grid and (total := result.grid.total).area_mm2 is not None:
        seen = f" of the {total.seen_percent:.0f}% seen" if total.partly_seen else ""
        lines["Area"] = f"{total.area_mm2:.2f} mm², {total.percent:.1f}%{seen}"
        if result.lesion == DRUSEN:
            lines["Drusen"] = f"{total.small} small, {total.medium} medium, {total.large} large"
            lines["Largest"] = f"{total.largest_um:.0f} µm" if total.largest_um else "none"
    return lines


def stage_in_words(stage: Range | None) -> str:
    """What is known of an eye's Beckman stage, such as "At least intermediate"."""
    if stage is None or stage == Range(0, _LATE):
        return "Not yet known"
    if stage.low == stage.high:
        return capitalised(STAGES[stage.low])
    lowest = STAGES[stage.low].removesuffix(" AMD")
    if stage.high == _LATE:
        return f"At least {lowest}"
    if stage.low == 0:
        return f"At most {STAGES[stage.high]}"
    joint = "or" if stage.high == stage.low + 1 else "to"
    return f"{capitalised(lowest)} {joint} {STAGES[stage.high]}"


def still_needed(drusen: Result) -> str:
    """What keeps the stage from being one stage, such as "answer Late AMD". "" if nothing does."""
    unanswered, doubted = [], []
    for name in open_questions(drusen.eyes):
        if drusen.observed.get(name) == QUESTIONABLE:
            doubted.append(f"{BUILT_IN_BY_NAME[name].label} is questionable")
        else:
            unanswered.append(BUILT_IN_BY_NAME[name].label)
    asked = [f"answer {_joined(unanswered)}"] if unanswered else []
    return "; ".join(asked + doubted)


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def stages(drusen: Result, score: SubjectScore | None) -> dict[str, str]:
    """The subject's scores and the eye's stage, with the 2024 scale first."""
    if not drusen.approved:
        scores = _ON_APPROVAL, _ON_APPROVAL
    elif score is None:
        scores = "–", "–"
    else:
        scores = _score_2024(score), _score_2005(score)
    return {"AREDS 2024": scores[0], "Beckman": _beckman(drusen), "AREDS 2005": scores[1]}


def _beckman(drusen: Result) -> str:
    if not drusen.gradable:
        return "None, as it cannot be graded"
    known = stage_in_words(drusen.stage) if drusen.approved else _ON_APPROVAL
    needed = still_needed(drusen)
    return f"{known}: {needed}" if needed else known


def proposal_in_words(proposed: Mapping[str, bool | str]) -> str:
    """What the painted lesions suggest, or "" if they suggest nothing."""
    findings = {"pigment": "pigment change", "reticular": "reticular pseudodrusen"}
    said = [
        f"{'' if value else 'no '}{findings[name]}" if name in findings else LATE_ANSWERS[value]
        for name, value in proposed.items()
    ]
    return f"The outlines suggest: {'; '.join(said)}." if said else ""


def _score_2024(found: SubjectScore) -> str:
    if found.score_2024 is None:
        return "Not applicable with late AMD" if found.eyes_known else _NO_EYE
    if found.risk_percent:
        ends = " to ".join(f"{end:.1f}" for end in sorted(set(found.risk_percent)))
        return f"{found.score_2024.named()} (five-year risk {ends}%)"
    needed = "rule out late AMD in both eyes" if found.both_eyes else "grade the other eye"
    return f"{found.score_2024.named()}: for the risk, {needed}"


def _score_2005(found: SubjectScore) -> str:
    if found.score is None:
        return "Not applicable with late AMD in both eyes" if found.eyes_known else _NO_EYE
    words = found.score.named()
    if found.risk_percent:
        words += f" (five-year risk {found.score.named(REPORT_18_RISK_PERCENT)}%)"
    return words


def model_in_words(model: Model) -> tuple[str, str]:
    """Where a prediction comes from and why, without the terms of the Learning tab."""
    if model.cluster is None:
        source = "the starter model" if model.lesion == DRUSEN else "your marks here"
        reason = "Nothing has yet been taught on photographs like this one."
        if model.lesion != DRUSEN and not model.refined:
            return f"No outlines yet: paint some {model.lesion} and some background", reason
    elif model.borrowed:
        source = "what was taught on the most similar photographs"
        reason = "Too little has been taught on photographs like this one."
    else:
        source, reason = "what was taught on photographs like this one", ""
        if model.trust < 1:
            reason = (
                f"That teaching is held back{' in part' if model.trust else ''}, until more "
                f"photographs show that it would not lose real {model.lesion}."
            )
    refined = " Your marks here refine the outlines." if model.refined else ""
    return f"Unapproved outlines, from {source}", (reason + refined).strip()


def length_in_words(geometry: Geometry, rows: float, cols: float) -> str:
    """The length of a line that spans so many rows and columns. With no scale, it is in pixels."""
    if not geometry.um_per_px or geometry.scale_question:
        return f"{math.hypot(rows, cols):.0f} px (no scale)"
    stretch = geometry.pixel_aspect**0.5
    um = math.hypot(rows * stretch, cols / stretch) * geometry.um_per_px
    length = f"{um:.0f} µm" if um < 1000 else f"{um / 1000:.2f} mm"
    return f"{length} (uncertain scale)" if geometry.scale_uncertain else length


def tally_columns(lesion: str) -> int:
    """How many of TALLY_HEADINGS apply to a lesion. Only drusen have sizes."""
    return len(TALLY_HEADINGS) if lesion == DRUSEN else _AREA_COLUMNS


def tally_rows(grid: Grid) -> list[list[str]]:
    """A row of texts for each subfield and for the whole grid, to go under TALLY_HEADINGS."""
    return [
        [
            name.capitalize(),
            *(
                "–" if x is None else format(x, form)
                for x, form in zip(astuple(tally), _TALLY_FORMS, strict=True)
            ),
        ]
        for name, tally in (grid.subfields | {"whole grid": grid.total}).items()
    ]
