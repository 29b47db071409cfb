"""Reads genotypes from PLINK, VCF and dosage tables."""

import gzip
import re
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from bed_reader import open_bed

from drusenstudio.errors import InputError
from drusenstudio.tables import Record, heading, read_table, read_text

MOST_SNPS = 20_000
SUBJECT_COLUMNS = ("subject", "subject id", "iid", "sample", "sample id", "id")
_NOT_SNPS = {
    "fid",
    "#fid",
    "pat",
    "mat",
    "sex",
    "phenotype",
    "label",
    *map(heading, SUBJECT_COLUMNS),
}


@dataclass(frozen=True, eq=False)
class Genotypes:
    """`dosages` is (subjects, snps): copies of the counted allele, or NaN for a missing call."""

    subjects: list[str]
    snps: list[str]
    dosages: np.ndarray


def read_snp_list(file: Path) -> list[str]:
    """The first word of each line."""
    words = (
        re.split(r"[\s,;]", line.strip())[0].strip('"') for line in read_text(file).splitlines()
    )
    snps = [one for one in words if one.lower() not in ("", "snp", "rsid", "id") and one[0] != "#"]
    if not snps:
        raise InputError(f"{file}: it lists no SNP")
    return snps


def read_genotypes(file: Path, snps: Collection[str] | None = None) -> Genotypes:
    """Read a .bed, .raw, .vcf, .vcf.gz or dosage table. With `snps`, only those are held."""
    name = file.name.lower()
    wanted = None if snps is None else {snp.casefold() for snp in snps}
    readers = {".bed": _read_bed, ".raw": _read_raw, ".vcf": _read_vcf, ".vcf.gz": _read_vcf}
    reader = next((readers[ending] for ending in readers if name.endswith(ending)), _read_dosages)
    try:
        genotypes = reader(file, wanted)
    except InputError:
        raise
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise InputError(
            f"{getattr(error, 'filename', None) or file}: {getattr(error, 'strerror', None) or error}"
        ) from error
    if not genotypes.snps or not genotypes.subjects:
        raise InputError(f"{file}: it has no genotypes{' for the listed SNPs' if wanted else ''}")
    return genotypes


def _picked(names: list[str], wanted: set[str] | None) -> list[int]:
    picks = [i for i, name in enumerate(names) if wanted is None or name.casefold() in wanted]
    _check_count(len(picks))
    return picks


def _check_count(snps: int) -> None:
    if snps > MOST_SNPS:
        raise ValueError(f"more than {MOST_SNPS:,} SNPs. Choose some with a SNP list (--snps).")


def _read_bed(file: Path, wanted: set[str] | None) -> Genotypes:
    with open_bed(file) as bed:
        picks = _picked(bed.sid.tolist(), wanted)
        # Some files number subjects by family, with one individual id for all.
        subjects = bed.fid if len(set(bed.iid)) == 1 < len(bed.iid) else bed.iid
        return Genotypes(subjects.tolist(), bed.sid[picks].tolist(), bed.read(np.s_[:, picks]))


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    opener = gzip.open if file.suffix.lower() == ".gz" else open
    with opener(file, "rt", encoding="utf-8-sig", errors="replace") as lines:
        yield from ((number, line.rstrip()) for number, line in enumerate(lines, 1) if line.strip())


def _read_raw(file: Path, wanted: set[str] | None) -> Genotypes:
    lines = _lines(file)
    header = next(lines, (0, ""))[1].split()
    if header[1:2] != ["IID"]:
        raise ValueError("not a PLINK .raw file: its header must begin FID IID")
    snps = [column.rpartition("_")[0] or column for column in header[6:]]
    picks, subjects, rows = _picked(snps, wanted), [], []
    for number, line in lines:
        cells = line.split()
        if len(cells) != len(header):
            raise ValueError(f"line {number} has {len(cells)} values under {len(header)} names")
        subjects.append(cells[1])
        rows.append(np.array([cells[6 + i].replace("NA", "nan") for i in picks], np.float32))
    return Genotypes(subjects, [snps[i] for i in picks], np.array(rows))


def _read_vcf(file: Path, wanted: set[str] | None) -> Genotypes:
    """Counts every allele that is not the reference. Unwanted lines are never split.

    It is written here because cyvcf2 and pysam have no Windows wheels, and vcfpy refuses valid files.
    """
    lines = _lines(file)
    header = next((line for _, line in lines if not line.startswith("##")), "").split("\t")
    if header[0] != "#CHROM":
        raise ValueError("not a VCF file: it has no #CHROM line with tabs")
    snps, columns = [], []
    for number, line in lines:
        start = line.split("\t", 3)
        names = (
            [name for name in start[2].split(";") if name != "."] + [":".join(start[:2])]
            if len(start) > 3
            else []
        )
        matches = [name for name in names if wanted is None or name.casefold() in wanted]
        if names and not matches:
            continue
        cells = line.split("\t")
        if len(cells) != len(header) or len(cells) < 10:
            raise ValueError(
                f"line {number} has {len(cells)} fields, for {len(header[9:])} samples"
            )
        has_calls = cells[8].partition(":")[0] == "GT"
        snps.append(matches[0])
        columns.append(
            [_dosage(cell.partition(":")[0]) if has_calls else np.nan for cell in cells[9:]]
        )
        _check_count(len(snps))
    return Genotypes(header[9:], snps, np.array(columns, np.float32).T)


@cache
def _dosage(call: str) -> float:
    return (
        np.nan
        if "." in call or not call
        else sum(int(allele) > 0 for allele in re.split("[/|]", call.lstrip("/|")))
    )


def _is_remark(records: list[Record], column: str) -> bool:
    """Whether a column holds words and never a dosage."""
    given = [record[column] for record in records if not record.missing(column)]
    return bool(given) and not any(re.match(r"[-+.,]?\d[\d.,eE+-]*$", cell) for cell in given)


def _read_dosages(file: Path, wanted: set[str] | None) -> Genotypes:
    records = read_table(file, SUBJECT_COLUMNS)
    subject = next(name for name in map(heading, SUBJECT_COLUMNS) if name in records[0].cells)
    names = [
        name for name in records[0].cells if name not in _NOT_SNPS and not _is_remark(records, name)
    ]
    snps = [names[i] for i in _picked(names, wanted)]
    dosages = np.array([[record.number(snp) for snp in snps] for record in records])
    dosages[np.isin(dosages, (-1, -9))] = np.nan  # the usual codes for a missing call
    for row, column in np.argwhere((dosages < 0) | (dosages > 2))[:1]:
        raise records[row].error(
            f"{snps[column]} is {dosages[row, column]:g}, but a dosage is from 0 to 2"
        )
    return Genotypes([record[subject] for record in records], snps, dosages)
