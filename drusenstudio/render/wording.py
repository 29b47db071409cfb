"""Results in words, for the window and the report alike."""

from collections.abc import Mapping
from dataclasses import astuple

from drusenstudio.analysis.agreement import Agreement
from drusenstudio.grading.etdrs import Grid
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.questions import LATE_KINDS, LATE_WITHOUT_KIND, QUESTIONABLE
from drusenstudio.grading.result import Result, SubjectScore
from drusenstudio.grading.staging import REPORT_18_RISK_PERCENT
from drusenstudio.labels import DRUSEN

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
_AREA_COLUMNS = 4
_TALLY_FORMS = (".0f", ".3f", ".1f", "d", "d", "d", ".0f")


def capitalised(text: str) -> str:
    """The text with a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return f"{capitalised(text)}."


def scale_in_words(geometry: Geometry) -> str:
    if not geometry.um_per_px:
        return "unknown"
    doubt = ", uncertain" if geometry.scale_caveat else ""
    return f"{geometry.um_per_px:.2f} µm/px ({geometry.scale_method}{doubt})"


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


def stages(drusen: Result, score: SubjectScore | None) -> dict[str, str]:
    """The subject's scores and the eye's stage, with the 2024 scale first."""
    if not drusen.approved:
        return dict.fromkeys(("AREDS 2024", "Beckman", "AREDS 2005"), "given once it is approved")
    return {
        "AREDS 2024": _score_2024(score) if score else "–",
        "Beckman": drusen.stage_name or "withheld",
        "AREDS 2005": _score_2005(score) if score else "–",
    }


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
        return "not applicable with late AMD" if found.eyes_known else "withheld"
    if found.risk_percent is None:
        risk = "risk withheld: late AMD is not ruled out"
    else:
        ends = " to ".join(f"{end:.1f}" for end in sorted(set(found.risk_percent)))
        risk = f"five-year risk {ends}%"
    return f"{found.score_2024.named()} ({risk})"


def _score_2005(found: SubjectScore) -> str:
    if found.score is None:
        return "not applicable" if found.eyes_known else "withheld"
    words = found.score.named()
    if found.risk_percent:
        words += f" (five-year risk {found.score.named(REPORT_18_RISK_PERCENT)}%)"
    return words


def tally_columns(lesion: str) -> int:
    """How many of TALLY_HEADINGS apply to a lesion. Only drusen have sizes."""
    return len(TALLY_HEADINGS) if lesion == DRUSEN else _AREA_COLUMNS


def tally_rows(grid: Grid) -> list[list[str]]:
    """Under TALLY_HEADINGS."""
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


def agreement_rows(agreement: Agreement) -> list[tuple[str, str]]:
    rows = [
        (name, f"{'undefined' if x is None else f'{x:.3f}'} (n={n})")
        for name, (x, n) in agreement.figures().items()
    ]
    limits = agreement.limits
    difference = limits and f"{limits.bias:.2f} ({limits.low:.2f} to {limits.high:.2f})"
    return [*rows, ("Area difference, mm²", difference or "undefined")]
