"""A disc in words and as a picture, for the window and the report alike."""

from collections.abc import Iterable

import cv2
import numpy as np

from drusenstudio.analysis.discs import Disc, DiscInContext
from drusenstudio.fundus.disc import crop
from drusenstudio.fundus.outlines import Outlines
from drusenstudio.glaucoma.anatomy import NOTABLE_ASYMMETRY, Rim, disc_size
from drusenstudio.glaucoma.model import SPECIFICITY, Finding, GlaucomaModel
from drusenstudio.glaucoma.readings import SIGNS, Reading
from drusenstudio.render.wording import sentence
from drusenstudio.tables import Row, heading

# Each is drawn over a dark edge, so that it shows on a pale disc too.
DISC_COLOUR, CUP_COLOUR, EDGE_COLOUR = (0, 229, 255), (90, 255, 120), (0, 0, 0)
VIEW_RADII = 1.9
"""A close-up reaches this many disc radii from the centre."""

METHOD_HEADINGS = ("Method", "AUC", "Balanced accuracy", "Specificity")
SIGN_NAMES = dict(zip(SIGNS, ("notch", "haemorrhage", "nerve-fibre defect"), strict=True))
MOVED = (
    "This study now uses the new shipped glaucoma model, which gives a risk on any camera. "
    "Scores differ from earlier ones, and a calibration of the earlier model no longer applies."
)


def percent(risk: float) -> str:
    """A risk with no more digits than it deserves, and never as a certainty."""
    if risk < 0.001:
        return "<0.1%"
    if risk > 0.99:
        return ">99%"
    return f"{risk:.1%}" if risk < 0.0995 else f"{risk:.0%}"


def risk_in_words(finding: Finding) -> str:
    """A headline such as "Risk 12% (8% to 19%)"."""
    if finding.risk is None:
        return "Risk withheld"
    low, high = finding.risk_low, finding.risk_high
    interval = "" if low is None or high is None else f" ({percent(low)} to {percent(high)})"
    return f"Risk {percent(finding.risk)}{interval}"


def risk_explained(finding: Finding, model: GlaucomaModel) -> str:
    """What the risk rests on, or why there is none."""
    if finding.risk is None:
        return sentence(finding.withheld)
    place = "Refer: above" if finding.above_threshold else "Below"
    camera = ", calibrated for this camera" if finding.calibrated else ""
    return (
        f"{place} the threshold for {SPECIFICITY:.0%} specificity{camera}. The score is higher than "
        f"in {finding.control_percentile:.0f}% of healthy training eyes and "
        f"{finding.case_percentile:.0f}% with glaucoma. The risk is at a prevalence of "
        f"{model.prevalence:.1%}."
    )


def interval_explained(model: GlaucomaModel) -> str:
    """One sentence on what the risk's interval allows for."""
    if not model.doubt.any():
        return "This model gives no interval."
    if model.about.get("sources", 1) > 1:
        return "The interval includes how its sources differ."
    return "The interval holds only for photographs like those it was trained on."


def measures_in_words(context: DiscInContext) -> dict[str, str]:
    """The disc's measures by name. It is empty for a disc that cannot be graded."""
    disc = context.disc
    if disc.rim is None:
        return {}
    return {
        "Vertical ratio": f"{disc.finding.vertical_cdr:.2f}",
        "Rim ÷ diameter": "   ".join(
            f"{side[0].upper()} {width:.2f}"
            for side, width in disc.rim._asdict().items()
            if width is not None
        ),
        "ISNT rule": _isnt(disc.rim),
        "Disc height": f"about {disc.vertical_mm:.1f} mm, {disc_size(disc.vertical_mm)}"
        if disc.vertical_mm
        else "needs a scale",
        "Asymmetry": _asymmetry(context),
    }


def _isnt(rim: Rim) -> str:
    if rim.isnt_breaks is None:
        return "say which eye it is"
    if not rim.isnt_breaks:
        return "holds"
    thinner = rim.isnt_breaks[0][0]
    thicker = ", ".join(second for first, second in rim.isnt_breaks if first == thinner)
    return f"broken: {thinner} is thinner than {thicker}"


def _asymmetry(context: DiscInContext) -> str:
    if context.asymmetry is None:
        return "the other eye cannot be graded" if context.fellow else "no other eye at this visit"
    gap = round(context.asymmetry, 2)
    if gap == 0:
        return "none"
    notable = ", which is notable" if abs(gap) >= NOTABLE_ASYMMETRY else ""
    return f"{abs(gap):.2f} {'more' if gap > 0 else 'less'} than the other eye{notable}"


def reading_in_words(reading: Reading) -> str:
    """A reading as "suspect, notch (unapproved)", or "" for a disc that has not been read."""
    seen = ", ".join(filter(None, [reading.verdict, *(SIGN_NAMES[one] for one in reading.signs)]))
    return f"{seen} (unapproved)" if seen and not reading.approved else seen


def caption(disc: Disc) -> str:
    """The eye and its ratio, for under its picture."""
    eye, ratio = disc.listed.eye, disc.finding.vertical_cdr
    name = f"{eye.capitalize()} eye" if eye else "Side unknown"
    return f"{name}, ratio {ratio:.2f}" if ratio else name


def red_free(pixels: np.ndarray, outlines: Outlines | None) -> np.ndarray:
    """The green channel as grey RGB, stretched for the disc and the nerve fibres around it."""
    near = pixels[::8, ::8]
    if outlines:
        disc = outlines.disc
        near = crop(pixels, disc.row, disc.col, VIEW_RADII * disc.radius_px)
    low, high = np.percentile(near[..., 1], [1, 99.8]) * [0.6, 1]
    levels = np.clip((np.arange(256) - low) * 245 / max(high - low, 20), 0, 255).astype(np.uint8)
    return cv2.merge([cv2.LUT(pixels[..., 1], levels)] * 3)


def close_ups(pixels: np.ndarray, outlines: Outlines, size_px: int) -> list[np.ndarray]:
    """RGB squares around the disc: as it is, and with both outlines drawn on it."""
    disc, reach_px = outlines.disc, VIEW_RADII * outlines.disc.radius_px
    plain = crop(pixels, disc.row, disc.col, reach_px, size_px)
    picture = plain.copy()
    for shape, colour in ((disc, DISC_COLOUR), (outlines.cup, CUP_COLOUR)):
        points = ((shape.outline() - (disc.row, disc.col)) / reach_px + 1) * size_px / 2 - 0.5
        corners = np.rint(16 * points[:, ::-1]).astype(np.int32)
        for ink, width in ((EDGE_COLOUR, 4), (colour, 2)):
            cv2.polylines(picture, [corners], True, ink, width, cv2.LINE_AA, 4)
    return [plain, picture]


def method_rows(table: Iterable[Row]) -> list[list[str]]:
    """The glaucoma paper's Table 1, under METHOD_HEADINGS."""

    def cell(row: Row, name: str) -> str:
        mean, spread = row[f"{name}_mean"], row[f"{name}_sd"]
        return f"{mean:.3f}" if spread is None else f"{mean:.3f} ± {spread:.3f}"

    return [
        [str(row["method"]), *(cell(row, heading(name)) for name in METHOD_HEADINGS[1:])]
        for row in table
    ]
