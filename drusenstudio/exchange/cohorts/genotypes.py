"""Reads genotypes from PLINK, VCF and dosage tables."""

import gzip
import math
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
_HETEROZYGOUS = "_het"  # PLINK's dominant coding adds such a column after each SNP
_LETTERS = re.compile(r"([ACGTDI])[/|: ]?([ACGTDI])")
_NO_CALL = re.compile(r"[-0N?][/|: ]?[-0N?]|NO ?CALL")
_PLINK_2 = "plink2 --pfile {stem} --make-bed --out {stem}"
_CONVERSIONS = {
    ".pgen": _PLINK_2,
    ".pvar": _PLINK_2,
    ".psam": _PLINK_2,
    ".ped": "plink --file {stem} --make-bed --out {stem}",
    ".bcf": "bcftools view {stem}.bcf -Oz -o {stem}.vcf.gz",
}


@dataclass(frozen=True, eq=False)
class Genotypes:
    """The SNPs of the subjects in a genotype file.

    `dosages` is (subjects, snps): copies of the counted allele, or NaN for a missing call.
    `families` has each subject's family id, in the formats that give one.
    """

    subjects: list[str]
    snps: list[str]
    dosages: np.ndarray
    families: list[str] | None = None


def read_snp_list(file: Path) -> list[str]:
    """Read a list of SNPs, taking the first word of each line as a name."""
    words = (
        re.split(r"[\s,;]", line.strip())[0].strip('"') for line in read_text(file).splitlines()
    )
    snps = [one for one in words if one.lower() not in ("", "snp", "rsid", "id") and one[0] != "#"]
    if not snps:
        raise InputError(f"{file}: it lists no SNP")
    return snps


def read_genotypes(file: Path, snps: Collection[str] | None = None) -> Genotypes:
    """Read a .bed, .raw, .vcf, .vcf.gz, .vcf.bgz or table. With `snps`, only those are held."""
    name = file.name.lower()
    wanted = None if snps is None else {snp.casefold() for snp in snps}
    if command := _CONVERSIONS.get(file.suffix.lower()):
        raise InputError(
            f"{file}: this format cannot be read. Convert it with: {command.format(stem=file.stem)}"
        )
    readers = {".bed": _read_bed, ".raw": _read_raw}
    readers |= dict.fromkeys((".vcf", ".vcf.gz", ".bgz"), _read_vcf)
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
    """The places of the wanted SNPs among `names`, or of all if none are named."""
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
        one_id_for_all = len(bed.iid) > 1 and len(set(bed.iid)) == 1
        subjects = bed.fid if one_id_for_all else bed.iid
        return Genotypes(
            subjects.tolist(), bed.sid[picks].tolist(), bed.read(np.s_[:, picks]), bed.fid.tolist()
        )


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    opener = gzip.open if file.suffix.lower() in (".gz", ".bgz") else open
    with opener(file, "rt", encoding="utf-8-sig", errors="replace") as lines:
        yield from ((number, line.rstrip()) for number, line in enumerate(lines, 1) if line.strip())


def _read_raw(file: Path, wanted: set[str] | None) -> Genotypes:
    lines = _lines(file)
    header = next(lines, (0, ""))[1].split()
    if header[1:2] != ["IID"]:
        raise ValueError("not a PLINK .raw file: its header must begin FID IID")
    columns = [i for i in range(6, len(header)) if not header[i].lower().endswith(_HETEROZYGOUS)]
    snps = [header[i].rpartition("_")[0] or header[i] for i in columns]
    picks, families, subjects, rows = _picked(snps, wanted), [], [], []
    for number, line in lines:
        cells = line.split()
        if len(cells) != len(header):
            raise ValueError(f"line {number} has {len(cells)} values under {len(header)} names")
        families.append(cells[0])
        subjects.append(cells[1])
        rows.append(np.array([cells[columns[i]].replace("NA", "nan") for i in picks], np.float32))
    return Genotypes(subjects, [snps[i] for i in picks], np.array(rows), families)


def _read_vcf(file: Path, wanted: set[str] | None) -> Genotypes:
    """Read a VCF, counting every allele but the reference: from the call GT, or else the dosage DS.

    It is written here because cyvcf2 and pysam have no Windows wheels, and vcfpy refuses valid
    files.
    """
    lines = _lines(file)
    header = next((line for _, line in lines if not line.startswith("##")), "").split("\t")
    if header[0] != "#CHROM":
        raise ValueError("not a VCF file: it has no #CHROM line with tabs")
    snps, columns = [], []
    for number, line in lines:
        start = line.split("\t", 3)
        names = []  # the SNP's ids, and then chromosome:position
        if len(start) > 3:
            chromosome, position, ids = start[:3]
            names = [name for name in ids.split(";") if name != "."] + [f"{chromosome}:{position}"]
        matches = [name for name in names if wanted is None or name.casefold() in wanted]
        if names and not matches:
            continue
        cells = line.split("\t")
        if len(cells) != len(header) or len(cells) < 10:
            raise ValueError(
                f"line {number} has {len(cells)} fields, for {len(header[9:])} samples"
            )
        snps.append(matches[0])
        columns.append(_vcf_dosages(number, cells[8].split(":"), cells[9:]))
        _check_count(len(snps))
    dosages = np.array(columns, np.float32).T
    if snps and np.isnan(dosages).all():
        raise ValueError("it holds neither a call (GT) nor a dosage (DS)")
    return Genotypes(header[9:], snps, dosages)


def _vcf_dosages(line: int, keys: list[str], samples: list[str]) -> list[float]:
    dosages = []
    for sample in samples:
        values = dict(zip(keys, sample.split(":"), strict=False))
        try:
            dosage = _dosage(values.get("GT", "."))
            if math.isnan(dosage) and "." not in (parts := values.get("DS", ".").split(",")):
                dosage = sum(map(float, parts))  # one for each alternative allele
                if not 0 <= dosage <= 2.01:  # each part was rounded
                    raise ValueError
        except ValueError:
            raise ValueError(f"line {line}: {sample!r} is no call, or dosage from 0 to 2") from None
        dosages.append(dosage)
    return dosages


@cache
def _dosage(call: str) -> float:
    """How many alleles of a call such as 0/1 are not the reference, or NaN if any is missing."""
    if not call or "." in call:
        return np.nan
    return sum(int(allele) > 0 for allele in re.split("[/|]", call.lstrip("/|")))


def _has_letters(records: list[Record], column: str) -> bool:
    """Whether a column holds genotypes such as AG."""
    cells = [record[column].upper() for record in records if not record.missing(column)]
    calls = [cell for cell in cells if not _NO_CALL.fullmatch(cell)]
    return 2 * sum(bool(_LETTERS.fullmatch(call)) for call in calls) > len(calls)


def _holds_genotypes(records: list[Record], column: str) -> bool:
    """Whether a table's column is a SNP, and not an id or a column of remarks."""
    if column in _NOT_SNPS or column.endswith(_HETEROZYGOUS):
        return False
    given = [record[column] for record in records if not record.missing(column)]
    numeric = any(re.match(r"[-+.,]?\d[\d.,eE+-]*$", cell) for cell in given)
    return not given or numeric or _has_letters(records, column)


def _column_dosages(records: list[Record], column: str) -> list[float]:
    """A SNP column's dosages. Of letters, every allele counts but the first in the alphabet."""
    if not _has_letters(records, column):
        return [record.number(column) for record in records]
    pairs = []
    for record in records:
        call = _LETTERS.fullmatch(cell := record[column].upper())
        if not (call or record.missing(column) or _NO_CALL.fullmatch(cell)):
            raise record.error(f"{column} is {record[column]!r}, among genotypes such as AG")
        pairs.append(call[1] + call[2] if call else "")
    first = min("".join(pairs))
    return [2 - pair.count(first) if pair else math.nan for pair in pairs]


def _read_dosages(file: Path, wanted: set[str] | None) -> Genotypes:
    records = read_table(file, SUBJECT_COLUMNS)
    subject = next(name for name in map(heading, SUBJECT_COLUMNS) if name in records[0].cells)
    names = [name for name in records[0].cells if _holds_genotypes(records, name)]
    snps = [names[i] for i in _picked(names, wanted)]
    dosages = np.array([_column_dosages(records, snp) for snp in snps], float).T
    dosages[np.isin(dosages, (-1, -9))] = np.nan  # the usual codes for a missing call
    impossible = np.argwhere((dosages < 0) | (dosages > 2))
    if len(impossible):
        row, column = impossible[0]
        raise records[row].error(
            f"{snps[column]} is {dosages[row, column]:g}, but a dosage is from 0 to 2"
        )
    families = [record["fid"] or record["#fid"] for record in records]
    subjects = [record[subject] for record in records]
    return Genotypes(subjects, snps, dosages, families if any(families) else None)
