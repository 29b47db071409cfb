"""Results in words, for the window and the report alike."""

from collections.abc import Iterable
from dataclasses import astuple

from drusenstudio.analysis.agreement import Agreement
from drusenstudio.glaucoma.model import SPECIFICITY, Finding, GlaucomaModel
from drusenstudio.grading.etdrs import Grid
from drusenstudio.grading.geometry import Geometry
from drusenstudio.grading.result import Result, SubjectScore
from drusenstudio.tables import Row, heading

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
METHOD_HEADINGS = ("Method", "AUC", "Balanced accuracy", "Specificity")
_TALLY_FORMS = (".0f", ".3f", ".1f", "d", "d", "d", ".0f")


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def scale_in_words(geometry: Geometry) -> str:
    return (
        f"{geometry.um_per_px:.2f} µm/px ({geometry.scale_method})"
        if geometry.um_per_px
        else "unknown"
    )


def summary(result: Result, score: SubjectScore | None) -> dict[str, str]:
    lines = {}
    if result.grid and (total := result.grid.total).area_mm2 is not None:
        seen = f" of the {total.seen_percent:.0f}% seen" if total.partly_seen else ""
        lines["Area"] = f"{total.area_mm2:.2f} mm², {total.percent:.1f}%{seen}"
        lines["Drusen"] = f"{total.small} small, {total.medium} medium, {total.large} large"
        lines["Largest"] = f"{total.largest_um:.0f} µm" if total.largest_um else "none"
    stage = result.stage_name or "withheld"
    if result.stage and not result.approved:
        stage += ", unapproved"
    return lines | {"Beckman": stage, "AREDS": str(score or "–")}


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


def verdict(finding: Finding) -> str:
    if finding.risk is None:
        return f"withheld: {finding.withheld}"
    return f"{'above' if finding.above_threshold else 'below'} the threshold"


def glaucoma_in_words(finding: Finding, model: GlaucomaModel) -> str:
    ratio = (
        f"Vertical cup-to-disc ratio {finding.vertical_cdr:.2f}. " if finding.vertical_cdr else ""
    )
    if finding.risk is None:
        return f"{ratio}Risk {verdict(finding)}."
    return (
        f"{ratio}Risk {finding.risk:.1%} at a prevalence of {model.prevalence:.1%}; "
        f"{verdict(finding)} for {SPECIFICITY:.0%} specificity."
    )


def agreement_rows(agreement: Agreement) -> list[tuple[str, str]]:
    rows = [
        (name, f"{'undefined' if x is None else f'{x:.3f}'} (n={n})")
        for name, (x, n) in agreement.figures().items()
    ]
    limits = agreement.limits
    difference = limits and f"{limits.bias:.2f} ({limits.low:.2f} to {limits.high:.2f})"
    return [*rows, ("Area difference, mm²", difference or "undefined")]


def method_rows(table: Iterable[Row]) -> list[list[str]]:
    """The glaucoma paper's Table 1, under METHOD_HEADINGS."""

    def cell(row: Row, name: str) -> str:
        mean, spread = row[f"{name}_mean"], row[f"{name}_sd"]
        return f"{mean:.3f}" if spread is None else f"{mean:.3f} ± {spread:.3f}"

    return [
        [str(row["method"]), *(cell(row, heading(name)) for name in METHOD_HEADINGS[1:])]
        for row in table
    ]
