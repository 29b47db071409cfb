"""Results in words, for the window and the report alike."""

from dataclasses import astuple

from drusenstudio.glaucoma.model import Finding, GlaucomaModel
from drusenstudio.grading.etdrs import Grid
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.result import Result, SubjectScore

ANSWERS = {None: "unknown", True: "yes", False: "no"}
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
_TALLY_FORMS = (".0f", ".3f", ".1f", "d", "d", "d", ".0f")


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def scale_in_words(geometry: Geometry) -> str:
    return (
        f"{geometry.um_per_px:.2f} µm/px ({geometry.scale_method})"
        if geometry.um_per_px
        else "unknown"
    )


def summary(result: Result, score: SubjectScore) -> dict[str, str]:
    lines = {}
    if result.grid and (total := result.grid.total).area_mm2 is not None:
        seen = f" of the {total.seen_percent:.0f}% seen" if total.seen_percent < 99.5 else ""
        lines["Area"] = f"{total.area_mm2:.2f} mm², {total.percent:.1f}%{seen}"
        lines["Drusen"] = f"{total.small} small, {total.medium} medium, {total.large} large"
        lines["Largest"] = f"{total.largest_um:.0f} µm" if total.largest_um else "none"
    stage = (
        result.stage_name + ", unapproved" * (not result.approved) if result.stage else "withheld"
    )
    return lines | {"Beckman": stage, "AREDS": str(score)}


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


def glaucoma_in_words(finding: Finding, model: GlaucomaModel) -> str:
    ratio = (
        f"Vertical cup-to-disc ratio {finding.vertical_cdr:.2f}. " if finding.vertical_cdr else ""
    )
    if finding.risk is None:
        return f"{ratio}Risk withheld: {finding.withheld}."
    side = "above" if finding.above_threshold else "below"
    return (
        f"{ratio}Risk {finding.risk:.1%} at a prevalence of {model.prevalence:.1%}; "
        f"{side} the screening threshold."
    )
