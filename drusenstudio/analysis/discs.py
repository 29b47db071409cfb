"""A disc's measures and reading, beside those of the fellow eye and of the other visits."""

from contextlib import suppress
from dataclasses import dataclass

from drusenstudio.analysis.subjects import timeline
from drusenstudio.errors import DamagedCopyError
from drusenstudio.glaucoma.anatomy import Rim
from drusenstudio.glaucoma.model import Finding
from drusenstudio.glaucoma.readings import Reading
from drusenstudio.study import Listing, Photo, Study


@dataclass(frozen=True)
class Disc:
    """One photograph's disc. `rim` and `vertical_mm` are None if it cannot be graded.

    `vertical_mm` is also None without a scale.
    """

    listed: Listing
    finding: Finding
    reading: Reading
    rim: Rim | None
    vertical_mm: float | None


@dataclass(frozen=True)
class DiscInContext:
    """A disc, with the `fellow` eye's at the same visit and its own `visits`, oldest first."""

    disc: Disc
    fellow: Disc | None
    visits: list[Disc]

    @property
    def asymmetry(self) -> float | None:
        """This eye's vertical ratio less its fellow's."""
        own, other = (
            self.disc.finding.vertical_cdr,
            self.fellow and self.fellow.finding.vertical_cdr,
        )
        return own - other if own and other else None

    @property
    def dated_ratios(self) -> list[Disc]:
        """The visits that have both a date and a ratio."""
        return [one for one in self.visits if one.listed.date and one.finding.vertical_cdr]


def disc_of(study: Study, listed: Listing) -> Disc:
    """Measure a photograph's disc."""
    discs, photo = study.glaucoma, listed.photo
    finding, rim, vertical_mm = discs.finding(photo), None, None
    if finding.outlines and not finding.withheld:
        disc, um_per_px = finding.outlines.disc, discs.um_per_px(photo)
        temporal = discs.anchors(photo).temporal(study.library.field(photo), disc.col)
        rim = Rim.of(finding.outlines, temporal)
        vertical_mm = um_per_px and disc.extent_px[0] * um_per_px / 1000
    return Disc(listed, finding, discs.reading(photo), rim, vertical_mm)


def disc_in_context(study: Study, photo: Photo) -> DiscInContext:
    """A photograph's disc, with its fellow's and those of its eye's other visits.

    There are none of those without a subject and a side, or for a grader masked to identity.
    """
    (this,) = study.library.listing(photo)
    disc = disc_of(study, this)
    if not (this.subject and this.eye):
        return DiscInContext(disc, None, [disc])
    times = timeline(study, this)
    visits, fellows = [], []
    for row, when in times.items():
        with suppress(DamagedCopyError):  # that is told when its own photograph is opened
            if row.eye == this.eye:
                visits.append(disc if row.photo == photo else disc_of(study, row))
            elif row.eye and when.order == times[this].order:
                study.library.pixels(row.photo)
                fellows.append(disc_of(study, row))
    fellow = min(fellows, key=lambda one: bool(one.finding.withheld), default=None)
    return DiscInContext(disc, fellow, visits)
