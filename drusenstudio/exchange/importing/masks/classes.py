"""Lists the values, colours and labels in a set of masks, with the meanings that are known."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from drusenstudio.errors import InputError
from drusenstudio.exchange.importing.masks import values
from drusenstudio.exchange.importing.masks.finding import Entry, FoundMasks
from drusenstudio.exchange.importing.masks.meanings import THE_REST, Meanings
from drusenstudio.exchange.importing.masks.model import BACKGROUND, LEFT_OUT, is_lesion
from drusenstudio.exchange.importing.masks.pictures import read_picture
from drusenstudio.exchange.importing.masks.predictions import unapproved_pictures
from drusenstudio.labels import DRUSEN
from drusenstudio.parallel import Progress, ahead, or_refusal

UNAPPROVED = "unapproved"
_MOST_NEIGHBOURS = 20  # masks of other photographs that are looked at, for the classes they hold


@dataclass
class MaskClass:
    """A value, colour or label in a set of masks. Its `meaning` is None until the user gives it.

    `photos` are those whose masks hold it, and `share` is the most that it covers of a picture.
    """

    name: str
    meaning: str | None
    photos: list[Path] = field(default_factory=list)
    share: float | None = None

    @property
    def found_in(self) -> str:
        """Words for the user on how many masks hold it, and how much it covers."""
        count = f"{len(self.photos)} mask{'' if len(self.photos) == 1 else 's'}"
        return count if self.share is None else f"{count}, up to {self.share:.1%} of the picture"


class _Kind(NamedTuple):
    """What mask pictures share if their values mean the same. An export's `label` is `exact`."""

    label: str
    exact: bool
    doubtful: bool
    legend: Path | None


class Classes:
    """The values, colours and labels in a set of masks, each with its meaning if that is known.

    `named` has every class. `unreadable` has the pictures that were refused, with the cause.
    """

    def __init__(self, found: FoundMasks, meanings: Meanings, progress: Progress | None) -> None:
        self._found, self._meanings = found, meanings
        self.named: dict[str, MaskClass] = {}
        self.unreadable: dict[Entry, InputError] = {}
        self.of_values: dict[Entry, dict[str, str]] = {}  # a picture's class for each of its values
        self.predicted: dict[Entry, dict[str, str]] = {}  # the class that a prediction moved to
        self._covers: dict[Entry, list[str]] = {}  # the classes that its grader looked for
        self._used_keys = {THE_REST}
        self._photo_of = {entry: photo for photo, each in found.of.items() for entry in each}
        self._default = meanings.target(meanings.lesion or DRUSEN)
        self._add_annotations()
        self._add_pictures(progress)
        self._set_predictions_apart()
        if not self.lesions and not self.predicted:
            # What was drawn must be meant as some lesion, so ask about what would be left out.
            for name, one in self.named.items():
                if one.meaning == LEFT_OUT and not meanings.key_for(name):
                    one.meaning = None
        for one in self.named.values():
            one.meaning = one.meaning or self._chosen(THE_REST)

    @property
    def lesions(self) -> list[str]:
        """The lesions that the photographs' masks grade."""
        found = (lesion for entry in self._photo_of for lesion in self.lesions_of(entry))
        return list(dict.fromkeys(found))

    def lesions_of(self, entry: Entry) -> list[str]:
        """The lesions that a mask grades, whether or not it shows any."""
        meant = (self.named[name].meaning for name in self._covers.get(entry, []))
        return list(filter(is_lesion, meant))

    @property
    def unused_keys(self) -> list[str]:
        """The entries of the user's mapping that name no class."""
        return [key for key in self._meanings.mapping if key not in self._used_keys]

    def _chosen(self, *spellings: str) -> str | None:
        """The meaning that the user's mapping gives to any of these spellings, or None."""
        if (key := self._meanings.key_for(*spellings)) is None:
            return None
        self._used_keys.add(key)
        return self._meanings.target(self._meanings.mapping[key])

    def _meaning(self, label: str, exact: bool = False) -> str | None:
        """What a label means: by the mapping, or else by its own words."""
        meant = self._meanings.spelled(label) if exact else self._meanings.recognised(label)
        return self._chosen(label) or meant

    def _add(self, name: str, meaning: str | None, entry: Entry | None = None) -> MaskClass:
        """Return the class of this name, adding it if it is new, and note that `entry` holds it."""
        one = self.named.setdefault(name, MaskClass(name, meaning))
        if entry in self._photo_of:
            one.photos.append(self._photo_of[entry])
        return one

    def _offered(self, labels: list[str], exact: bool = False) -> list[str]:
        """Of the labels that a grader could have used, add and return those that are lesions."""
        meant = {label: self._meaning(label, exact) for label in labels}
        return [self._add(label, one).name for label, one in meant.items() if is_lesion(one)]

    def _looked_for(self, label: str, lesion: str | None) -> list[str]:
        """Add classes for the lesions that masks grade when nothing is drawn in any of them."""
        mapped = [] if label else map(self._meanings.target, self._meanings.mapping.values())
        lesions: list[str | None] = [*filter(is_lesion, mapped)]
        return [self._add(f"{label or one} (none drawn)", one).name for one in lesions or [lesion]]

    def _set_predictions_apart(self) -> None:
        """Give our own unapproved predictions classes of their own, so that the user is asked."""
        pictures = unapproved_pictures([one.file for one in self.of_values])
        for entry, photo in self._photo_of.items():
            labels = entry.annotations.unapproved if entry.annotations else []
            covers = self._covers.get(entry, [])
            for place, name in enumerate(covers):
                one = self.named[name]
                if is_lesion(one.meaning) and (name in labels or entry.file in pictures):
                    apart = f"{UNAPPROVED} {one.meaning}"
                    if apart not in covers:
                        self._add(apart, self._chosen(apart, UNAPPROVED), entry)
                    self.predicted.setdefault(entry, {})[name] = apart
                    covers = self._covers[entry] = [*covers[:place], apart, *covers[place + 1 :]]
                    if photo in one.photos:
                        one.photos.remove(photo)
        moved = {name for names in self.predicted.values() for name in names}
        for name in moved.difference(*self._covers.values()):
            del self.named[name]

    def _add_annotations(self) -> None:
        """Add a class for each label in the annotation files."""
        masks = {entry: entry.annotations for entry in self._found.entries if entry.annotations}
        # A file that lists its labels is a set by itself. The other files are one set together.
        used: defaultdict[Path | None, dict[str, None]] = defaultdict(dict)
        for entry, mask in masks.items():
            for label in dict.fromkeys(mask.labels):
                self._add(label, self._meaning(label, mask.graded is not None), entry)
                used[entry.file if mask.offered else None][label] = None
        for entry, mask in masks.items():
            if mask.graded is not None:
                self._covers[entry] = self._offered(mask.graded, exact=True)
            elif mask.offered:
                self._covers[entry] = [*used[entry.file], *self._offered(mask.offered)]
            else:
                self._covers[entry] = [*used[None]] or self._looked_for("", self._default)

    def _add_pictures(self, progress: Progress | None) -> None:
        """Look at the mask pictures, and add classes for each group whose values mean the same."""
        entries = [entry for entry in self._photo_of if not entry.annotations]
        beside = {entry.file.parent: entry for entry in entries}
        others = (
            one
            for one in self._found.unmatched
            if not one.annotations and one.file.parent in beside
        )
        entries += islice(others, _MOST_NEIGHBOURS)

        def look(file: Path) -> values.Look:
            return values.Look.at(read_picture(file, self._meanings.cut))

        groups: defaultdict[_Kind, dict[Entry, values.Look]] = defaultdict(dict)
        looks = ahead(or_refusal(look), [entry.file for entry in entries], progress)
        for entry, found in zip(entries, looks, strict=True):
            if isinstance(found, InputError):
                self.unreadable[entry] = found
            elif found.lesion:
                groups[_Kind(found.lesion, True, False, None)][entry] = found
            else:
                legend = self._found.legend_of(entry)
                groups[_Kind(entry.label, False, entry.doubtful, legend)][entry] = found
        for kind, group in groups.items():
            if not self._photo_of.keys().isdisjoint(group):
                self._add_values(kind, group)

    def _add_values(self, kind: _Kind, group: dict[Entry, values.Look]) -> None:
        """Add a class for each value in one group of pictures.

        Its meaning comes from the mapping, or else the legend, or else the pictures themselves.
        """
        looks, label = list(group.values()), kind.label
        lesion = self._meaning(label, kind.exact) if label else self._default
        if kind.doubtful:
            lesion = self._chosen(label) or (self._meanings.lesion and self._default)
        legend = values.read_legend(kind.legend) if kind.legend else {}
        # Where there is a legend, a value that it does not name could be anything.
        ink = None if legend else lesion
        evident = values.exported_levels(ink) if kind.exact else values.evident(looks, ink)
        names, decided = {}, {}
        for value in sorted({one for look in looks for one in look.shares}, key=values.in_order):
            forms = values.spellings(value)
            if named := next((legend[one] for one in reversed(forms) if one in legend), None):
                names[value], meant = named, self._meanings.recognised(named)
            else:
                names[value], meant = f"{label}/{value}" if label else value, evident.get(value)
            decided[value] = self._chosen(names[value], *forms) or meant
        if any(map(is_lesion, decided.values())):
            for value in values.filling_all(looks):
                decided[value] = decided[value] or BACKGROUND
        covers = [self._add(name, decided[value]).name for value, name in names.items()]
        covers += self._offered(list(legend.values()))
        nothing_drawn = all(
            one and one != LEFT_OUT and not is_lesion(one) for one in decided.values()
        )
        if nothing_drawn and not legend:
            covers += self._looked_for(label, lesion)
        for entry, look in group.items():
            self._covers[entry], self.of_values[entry] = covers, names
            for value, share in look.shares.items():
                one = self._add(names[value], decided[value], entry)
                one.share = max(one.share or 0, share)
