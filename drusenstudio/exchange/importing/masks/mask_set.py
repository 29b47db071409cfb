"""A set of masks: what its classes mean, what to tell the user, and each photograph's lesions."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from drusenstudio.errors import InputError, UnclearMasksError
from drusenstudio.exchange.importing.masks.classes import UNAPPROVED, Classes
from drusenstudio.exchange.importing.masks.finding import Entry, FoundMasks
from drusenstudio.exchange.importing.masks.meanings import Meanings
from drusenstudio.exchange.importing.masks.model import (
    BACKGROUND,
    CANNOT_GRADE,
    LEFT_OUT,
    Graded,
    Patch,
    Shape,
)
from drusenstudio.exchange.importing.masks.pictures import read_picture
from drusenstudio.exchange.importing.masks.values import spellings
from drusenstudio.exchange.importing.matching import RULE, all_named
from drusenstudio.fundus.masks import check_mask_size
from drusenstudio.parallel import Progress

_FLOODED = 0.8  # no lesion covers this share of a picture


class MaskSet:
    """The masks in a folder or file, for the given photographs. Making one reads them all once.

    `classes` has its values, colours and labels by name.
    """

    def __init__(
        self,
        source: Path,
        photos: list[Path],
        meanings: Meanings | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._source, self._meanings = source, meanings or Meanings()
        self._found = FoundMasks(source, photos, self._meanings)
        self._classes = Classes(self._found, self._meanings, progress)
        self.photos, self.failures = self._found.photos, self._found.failures
        self.classes = self._classes.named

    @property
    def unexplained(self) -> list[str]:
        """The classes that the photographs' masks hold, and whose meaning the user must give."""
        return [name for name, one in self.classes.items() if one.meaning is None and one.photos]

    @property
    def lesions(self) -> list[str]:
        """The lesions that these masks grade."""
        return self._classes.lesions

    def choose_meanings(self, mapping: Mapping[str, str]) -> None:
        """Give classes, by their names, the meanings that the user chose. "" leaves one unexplained."""
        for name, meaning in mapping.items():
            self.classes[name].meaning = self._meanings.target(meaning) or None

    def require_meanings(self) -> None:
        """Raise UnclearMasksError, which lists what was found, unless every class has a meaning.

        A mapping that names nothing in the masks is refused too, as it may be a slip for one that does.
        """
        unused = self._classes.unused_keys
        drawn = any(one.photos and one.meaning in self.lesions for one in self.classes.values())
        slip = drawn and unused and len(unused) == len(self._meanings.mapping)
        if not self.unexplained and not slip:
            return
        cause = "it is not clear what these masks show"
        if not self.unexplained:
            cause = f"--map names {', '.join(unused)}, which these masks do not hold"
        names = sorted(
            self.unexplained or self.classes, key=lambda one: self.classes[one].share or 0
        )
        name, *number_and_colour = spellings(names[0])
        shortest = number_and_colour[0] if number_and_colour else name
        example = shlex.quote(f"{shortest}=MEANING")
        lines = [
            f"{self._source}: {cause}, so none was taken. They hold:",
            *(
                f"  {one.name} ({one.found_in}): {one.meaning or 'not known'}"
                for one in self.classes.values()
            ),
            f"Give each unknown one its meaning, as in --map {example}. MEANING is drusen or "
            f"another lesion, {BACKGROUND}, '{CANNOT_GRADE}' or '{LEFT_OUT}'.",
        ]
        if any(re.fullmatch(r"(.*/)?\d+-\d+", name) for name in self.unexplained):
            lines.append("To cut the values elsewhere, give your own range, such as 1-255.")
        if any(name.startswith(UNAPPROVED) for name in self.unexplained):
            lines.append(
                "Those called unapproved are a model's predictions, which nobody has checked. "
                f"To take only the approved masks, give --map '{UNAPPROVED}={LEFT_OUT}'."
            )
        raise UnclearMasksError("\n".join(lines))

    def mapping_used(self) -> list[str]:
        """Lines that say how the masks were read."""
        pairs = [f"{one.name} = {one.meaning}" for one in self.classes.values() if one.meaning]
        lines = [f"Masks read as: {'; '.join(pairs)}"] if pairs else []
        lines += [f"Lesions graded: {', '.join(self.lesions)}"] if self.lesions else []
        masks = [entry.annotations for each in self._found.of.values() for entry in each]
        for form in sorted({mask.lists_images for mask in masks if mask} - {""}):
            drawn = [bool(mask.labels) for mask in masks if mask and mask.lists_images == form]
            empty, taken = drawn.count(False), "" if all(drawn) else ", taken as showing no lesion"
            lines.append(f"{form} images with no annotation: {empty} of {len(drawn)}{taken}")
        return lines

    def notes(self) -> list[str]:
        """Lines that name whatever was not used."""
        found = self._found
        unmatched = all_named("Masks that match no photograph", found.unmatched)
        lacking = set(self.photos) - found.of.keys() - found.unclear
        return [
            *found.notes,
            *all_named("Mapped, but in none of the masks", self._classes.unused_keys),
            *unmatched,
            *([RULE] if unmatched and lacking else []),
        ]

    def _patches(self, entry: Entry, shape: Shape) -> list[Patch]:
        """A mask as patches that are labelled with their classes' names."""
        moved = self._classes.predicted.get(entry, {})
        drawn = self._patches_as_drawn(entry, shape)
        return [patch._replace(label=moved.get(patch.label, patch.label)) for patch in drawn]

    def _patches_as_drawn(self, entry: Entry, shape: Shape) -> list[Patch]:
        if entry.annotations:
            return list(entry.annotations.patches(shape))
        if entry in self._classes.unreadable:
            raise InputError(str(self._classes.unreadable[entry]))
        picture = read_picture(entry.file, self._meanings.cut)
        check_mask_size(entry.file, picture.classes.shape, shape)
        names = self._classes.of_values[entry]
        if not picture.shares().keys() <= names.keys():
            raise InputError(f"{entry.file}: it changed while the masks were being read")
        return [
            Patch(names[value], picture.classes == place)
            for place, value in enumerate(picture.names)
            if value in names
        ]

    def where(self, name: str, photo: Path, shape: Shape) -> np.ndarray:
        """The bool mask of one class in a photograph, whatever it means."""
        found = np.zeros(shape, bool)
        for entry in self._found.of.get(photo, []):
            for patch in self._patches(entry, shape):
                if patch.label == name:
                    patch.lay_on(found, True)
        return found

    def read(self, photo: Path, shape: Shape) -> Graded | None:
        """A photograph's lesions, or None if no mask grades any."""
        if photo in self._found.unclear:
            raise InputError(
                f"{photo}: several photographs or masks are named {photo.stem}, and no mask in "
                f"{self._source} is clearly this one's. Give it one mask, in the same subfolders."
            )
        whole = Graded({}, np.zeros(shape, bool))
        for entry in self._found.of.get(photo, []):
            for lesion, mask in self._lesions(entry, whole.ungradable).items():
                if np.count_nonzero(mask) > _FLOODED * mask.size:
                    raise InputError(
                        f"{entry.file}: {lesion} would cover nearly all of the picture"
                    )
                whole.lesions[lesion] = mask | whole.lesions.get(lesion, False)
        return whole if whole.lesions else None

    def _lesions(self, entry: Entry, ungradable: np.ndarray) -> dict[str, np.ndarray]:
        """One mask's lesions. What it says cannot be graded is added to `ungradable`."""
        rows, cols = ungradable.shape
        lesions = {name: np.zeros((rows, cols), bool) for name in self._classes.lesions_of(entry)}
        for patch in self._patches(entry, (rows, cols)):
            meaning = self.classes[patch.label].meaning or LEFT_OUT
            if patch.flat and (meaning in lesions or meaning == CANNOT_GRADE):
                raise InputError(
                    f"{entry.file}: {patch.label} is marked by a {patch.flat}, which has no area"
                )
            if entry.annotations or meaning != BACKGROUND:  # a picture's classes never overlap
                Graded(lesions, ungradable).draw(patch, meaning)
        return lesions
