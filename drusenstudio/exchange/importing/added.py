"""The account that an import gives of itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from drusenstudio.analysis.progression import approved_on_another_grid
from drusenstudio.errors import ApprovedError, InputError
from drusenstudio.exchange.choices import questions, refusal, uncertain_scales
from drusenstudio.exchange.importing.matching import all_named
from drusenstudio.names import listed
from drusenstudio.study import Photo, Study


@dataclass
class Added:
    """What an import did.

    `photos` are the new ones, and `mapping` says how the masks were read. `notes` tell of what was
    passed over or needs a look, and `failures` of refusals. `grey` has the files, with their
    refusals, that would be added if the user said that they are red-free.
    """

    photos: list[Photo] = field(default_factory=list)
    duplicates: list[Path] = field(default_factory=list)
    masks: int = 0
    without_mask: list[Path] = field(default_factory=list)
    described: int = 0
    mapping: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    grey: dict[Path, str] = field(default_factory=dict)
    passed_over: int = 0
    uncertain: list[Path] = field(default_factory=list)
    unaligned: list[Path] = field(default_factory=list)
    tags_overruled: list[Path] = field(default_factory=list)
    _on_another_grid: dict[Photo, bool] = field(default_factory=dict)

    def __str__(self) -> str:
        counts = {
            "added": len(self.photos),
            "already in the study": len(self.duplicates),
            "with a mask": self.masks,
            "without a mask": len(self.without_mask),
            "with details": self.described,
            "passed over": self.passed_over,
            "refused": len(self.failures),
        }
        told = ", ".join(f"{n} {what}" for what, n in counts.items() if n)
        return f"Photographs: {told or 'none'}"

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        """Within it, a refused photograph is added to `failures` and ends nothing else."""
        try:
            yield
        except (InputError, ApprovedError) as error:
            self.failures.append(refusal(error))

    def note_geometry(self, study: Study, photo: Photo, file: Path) -> None:
        """Align a photograph with its eye's others, and note any doubt about its side or scale."""
        geometry = study.grading.geometry(photo)
        self.notes += questions(file, geometry)
        if geometry.scale_uncertain:
            self.uncertain.append(file)
        placement = study.library.placement(photo)
        if placement.strangers:
            self.unaligned.append(file)
        if photo not in self._on_another_grid:  # its details may have moved its whole eye's grid
            (this,) = study.library.listing(photo)
            fellows = (
                study.library.listing(subject=this.subject)
                if placement.moves.keys() - {photo.id}
                else [this]
            )
            for row in fellows:
                if row.photo.id in placement.moves:
                    self._on_another_grid[row.photo] = approved_on_another_grid(study, row.photo)

    def sum_up(self) -> None:
        """Add to `notes` one line for each list of files."""
        self.notes += all_named(
            "The name gives another subject, eye or date than the DICOM tags, and was used",
            self.tags_overruled,
        )
        self.notes += listed(
            "Not aligned with their eye's other photographs, so check that they show the same eye",
            self.unaligned,
        )
        self.notes += listed(
            "Approved with another scale or grid than their eye now has, which they keep until "
            "their grader approves them again",
            (photo.name for photo, differs in self._on_another_grid.items() if differs),
        )
        self.notes += uncertain_scales(self.uncertain)
        self.notes += listed("Already in the study", self.duplicates)
        self.notes += all_named("Added without a mask", self.without_mask)
