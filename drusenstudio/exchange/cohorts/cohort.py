"""Reads a cohort's table, and joins it to genotypes or other privileged data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.exchange.cohorts.genotypes import Genotypes, read_genotypes, read_snp_list
from drusenstudio.names import listed, subject_key
from drusenstudio.tables import Record, heading, read_table

SIMULATED = "simulated_"
LEAST_SUBJECTS = 10
"""Of each class: half must fill five folds."""

_LABELS = {
    **dict.fromkeys(
        ("1", "+1", "1.0", "1,0", "yes", "y", "true", "glaucoma", "case", "positive"), 1
    ),
    **dict.fromkeys(
        ("0", "-1", "0.0", "0,0", "no", "n", "false", "normal", "healthy", "control", "negative"),
        -1,
    ),
}


@dataclass(frozen=True, eq=False)
class Cohort:
    """A cohort's table as it was read, with one entry for each photograph.

    `notes` tells what did not match. `privileged_name` says what the privileged data is. With none
    it is "", and `privileged` has no columns.
    """

    table: Path
    photos: list[Path]
    y: np.ndarray
    subjects: np.ndarray
    iop: np.ndarray | None
    privileged: np.ndarray
    privileged_name: str
    notes: list[str]

    def check_size(self, rows: np.ndarray) -> None:
        """Refuse a cohort whose usable `rows` are too few to cross-validate."""
        with_data = (
            rows[np.isfinite(self.privileged[rows]).any(axis=1)] if self.privileged_name else rows
        )
        ill = set(self.subjects[rows[self.y[rows] > 0]])
        for chosen, what in ((rows, "a usable photograph"), (with_data, self.privileged_name)):
            present = set(self.subjects[chosen])
            counts = len(present & ill), len(present - ill)
            if min(counts) < LEAST_SUBJECTS:
                raise InputError(
                    f"{self.table}: {counts[0]} subjects with glaucoma and {counts[1]} without have {what}. "
                    f"At least {LEAST_SUBJECTS} of each are needed."
                    + "".join(f"\n{note}" for note in self.notes)
                )


def read_cohort(
    table: Path,
    genotypes: Path | None = None,
    snp_list: Path | None = None,
    columns: Sequence[str] = (),
) -> Cohort:
    """Read a cohort's table, and attach its privileged data.

    That is the `genotypes`, the numeric `columns` of the table, both or neither.
    """
    if snp_list and not genotypes:
        raise InputError(f"{snp_list}: a list of SNPs needs a genotype file to choose them from")
    if "label" in map(heading, columns):
        raise InputError(f"{table}: the label cannot be its own privileged data")
    notes: list[str] = []
    records = read_table(table, "photo", "label", *columns, note=notes.append)
    notes += listed(
        "Rows left out, with no label",
        [f"line {one.line}" for one in records if one.missing("label")],
    )
    records = [record for record in records if not record.missing("label")]
    if not records:
        raise InputError(f"{table}: no row has a label")
    photos = [_photo(record) for record in records]
    repeats = Counter(photos)
    for record, photo in zip(records, photos, strict=True):
        if not record["photo"]:
            raise record.error("no photograph is named")
        if repeats[photo] > 1:
            raise record.error(f"{record['photo']} is listed twice")
    names = [_subject(record, photo) for record, photo in zip(records, photos, strict=True)]
    parts = [np.array([[record.number(column) for column in columns] for record in records])]
    part_names = list(columns)
    if genotypes:
        dosages, kind, unmatched = _join(names, genotypes, snp_list)
        parts.append(dosages)
        notes += unmatched
        part_names.append(f"{dosages.shape[1]} {kind}")
    iop = np.array([record.number("iop") for record in records])
    return Cohort(
        table,
        photos,
        np.array([_label(record) for record in records], float),
        np.array([subject_key(name) for name in names]),
        iop if np.isfinite(iop).any() else None,
        np.hstack(parts),
        " and ".join(part_names),
        notes,
    )


def _photo(record: Record) -> Path:
    return record.file.parent / record["photo"].replace("\\", "/")


def _label(record: Record) -> int:
    label = _LABELS.get(record["label"].casefold().replace("−", "-"))
    if label is None:
        raise record.error(f"the label is {record['label']!r}. Use 1 for glaucoma and 0 for none.")
    return label


def _subject(record: Record, photo: Path) -> str:
    """A row's subject. With no such column, each photograph is a subject, named by its stem."""
    if "subject" not in record.cells:
        return photo.stem
    if record.missing("subject"):
        raise record.error("the subject is empty")
    return record["subject"]


def _individual(name: str, subjects: set[str]) -> str:
    """The IID of a name that PLINK wrote as FID_IID. Either part may have underscores itself."""
    splits = [(name[:at], name[at + 1 :]) for at, letter in enumerate(name) if letter == "_"]
    doubled = [iid for fid, iid in splits if fid == iid]
    known = doubled or [iid for _, iid in splits if subject_key(iid) in subjects]
    if len(known) > 1:
        raise ValueError(f"{name} could be the subject {known[0]} or the subject {known[1]}")
    return known[0] if known else name


def _as_in_cohort(genotypes: Genotypes, subjects: set[str]) -> list[str]:
    """The genotyped subjects' names. FID_IID is joined or split only if no plain name matches."""

    def any_match(names: list[str]) -> bool:
        return not subjects.isdisjoint(map(subject_key, names))

    if any_match(genotypes.subjects):
        return genotypes.subjects
    if genotypes.families:
        pairs = zip(genotypes.families, genotypes.subjects, strict=True)
        if any_match(joined := [f"{fid}_{iid}" for fid, iid in pairs]):
            return joined
    return [_individual(name, subjects) for name in genotypes.subjects]


def _join(names: list[str], file: Path, snp_list: Path | None) -> tuple[np.ndarray, str, list[str]]:
    """Dosages for each name, what they are, and notes on what did not match."""
    snps = read_snp_list(snp_list) if snp_list else None
    genotypes = read_genotypes(file, snps)
    keys = [subject_key(name) for name in names]
    try:
        genotyped = _as_in_cohort(genotypes, set(keys))
    except ValueError as error:
        raise InputError(
            f"{file}: {error}. Give the subjects the same ids in both files."
        ) from None
    rows = {subject_key(name): row for row, name in enumerate(genotyped)}
    for row, name in enumerate(genotyped):
        if rows[subject_key(name)] != row and subject_key(name) in keys:
            raise InputError(f"{file}: the subject {name} appears twice")
    # A subject who was not genotyped gets the last row, which is all NaN.
    padded = np.vstack([genotypes.dosages, np.full(len(genotypes.snps), np.nan)])
    dosages = padded[[rows.get(key, -1) for key in keys]]
    in_cohort, present = set(keys), {snp.casefold() for snp in genotypes.snps}
    renamed = zip(genotypes.subjects, genotyped, strict=True)
    notes = [
        *listed(
            "Ids matched as FID_IID", (f"{old} as {new}" for old, new in renamed if old != new)
        ),
        *listed(
            "Subjects without genotypes, who train on their photographs alone",
            (n for n in names if subject_key(n) not in rows),
        ),
        *listed(
            "Genotyped subjects who are not in the cohort",
            (n for n in genotyped if subject_key(n) not in in_cohort),
        ),
        *listed(
            f"Listed SNPs that {file.name} lacks",
            (snp for snp in snps or [] if snp.casefold() not in present),
        ),
    ]
    matched = genotypes.dosages[[rows[key] for key in in_cohort & rows.keys()]]
    if missing := int(np.isnan(matched).sum()):
        notes.append(f"Missing calls, filled with the SNP's mean in each training set: {missing:,}")
    return dosages, "simulated SNPs" if genotypes.snps[0].startswith(SIMULATED) else "SNPs", notes


def subjects_ill(table: Path) -> dict[str, bool]:
    """Whether each labelled subject has glaucoma in either eye."""
    ill: dict[str, bool] = {}
    for record in read_table(table, "photo", "label"):
        if not record.missing("label"):
            subject = subject_key(_subject(record, _photo(record)))
            ill[subject] = ill.get(subject, False) or _label(record) > 0
    return ill
