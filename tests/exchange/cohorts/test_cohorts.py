import csv
import gzip

import numpy as np
import pytest
from bed_reader import to_bed

from drusenstudio.errors import InputError
from drusenstudio.exchange.cohorts.cohort import read_cohort
from drusenstudio.exchange.cohorts.genotypes import read_genotypes

DOSAGES = np.array([[0, 1, 2], [2, np.nan, 0]])
VCF = (
    "##fileformat=VCFv4.3\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t007\tb\n"
    "1\t1\trs1\tA\tC,T\t.\t.\t.\tGT:DP\t0/0:9\t1|2:9\n"
    "1\t2\trs2\tA\tC\t.\t.\t.\tGT\t0/1\t./.\n"
    "1\t3\trs3\tA\tC\t.\t.\t.\tGT\t1/1\t0|0\n"
)


@pytest.fixture
def folder(tmp_path):
    to_bed(
        tmp_path / "g.bed", DOSAGES, properties={"iid": ["007", "b"], "sid": ["rs1", "rs2", "rs3"]}
    )
    (tmp_path / "g.vcf").write_text(VCF)
    (tmp_path / "g.vcf.gz").write_bytes(gzip.compress(VCF.encode()))
    (tmp_path / "g.csv").write_text("Subject;rs1;rs2;rs3\n007;0;1;2\nb;2;NA;0\n")
    (tmp_path / "g.raw").write_text(
        "FID IID PAT MAT SEX PHENOTYPE rs1_A rs2_C rs3_G\n1 007 0 0 1 1 0 1 2\n2 b 0 0 1 1 2 NA 0\n"
    )
    (tmp_path / "cohort.csv").write_text(
        "photo,label,subject,iop\na.jpg,1,7,21\nb.jpg,no,7,\nc.jpg,0,c,12\nd.jpg,,d,\n"
    )
    return tmp_path


@pytest.mark.parametrize("name", ["g.bed", "g.vcf", "g.vcf.gz", "g.csv", "g.raw"])
def test_every_format_gives_the_same_dosages(folder, name):
    np.testing.assert_array_equal(read_genotypes(folder / name).dosages, DOSAGES)
    picked = read_genotypes(folder / name, ["rs3", "rs9"])
    assert (picked.subjects, picked.snps, picked.dosages.tolist()) == (
        ["007", "b"],
        ["rs3"],
        [[2], [0]],
    )


@pytest.mark.parametrize("name", ["g.bed", "g.vcf", "g.vcf.gz", "g.raw"])
def test_a_file_cut_short_is_refused_by_name(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[: -2 if name == "g.bed" else -5])
    with pytest.raises(InputError, match=name):
        read_genotypes(folder / name)


def test_public_genotype_files_read_as_expected(data):
    folder = data / "formats/genotypes"
    for row in csv.DictReader((folder / "expected.csv").read_text().splitlines()):
        dosages = read_genotypes(folder / row["file"]).dosages
        expected = [
            int(row[name]) for name in ("samples", "variants", "missing_calls", "allele_sum")
        ]
        assert [*dosages.shape, np.isnan(dosages).sum(), np.nansum(dosages)] == expected, row[
            "file"
        ]


def test_the_join_reports_what_did_not_match(folder):
    (folder / "snps.txt").write_text("rs2\nrs3\nrs9\n")
    cohort = read_cohort(folder / "cohort.csv", folder / "g.vcf", folder / "snps.txt", ["IOP"])
    np.testing.assert_array_equal(
        cohort.privileged, [[21, 1, 2], [np.nan, 1, 2], [12, np.nan, np.nan]]
    )
    assert cohort.y.tolist() == [1, -1, -1]
    assert [note.rpartition(": ")[2] for note in cohort.notes] == ["line 5", "c", "b", "rs9"]
    with pytest.raises(InputError, match="At least 10 of each"):
        cohort.check_size(np.arange(3))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("e.jpg,2,e,", "label is '2'"),
        ("a.jpg,1,7,", "listed twice"),
        ("e.jpg,1,,", "subject is empty"),
    ],
)
def test_a_doubtful_row_is_refused_by_line(folder, row, cause):
    with (folder / "cohort.csv").open("a") as table:
        table.write(row)
    with pytest.raises(InputError, match=rf"cohort.csv, line \d: .*{cause}"):
        read_cohort(folder / "cohort.csv", folder / "g.csv")


def test_a_column_of_dosages_with_exponents_is_not_taken_for_remarks(tmp_path):
    (tmp_path / "snps.csv").write_text("subject,note,rs1\na,seen 2020,5.0E-01\nb,,1e0\n")
    assert read_genotypes(tmp_path / "snps.csv").dosages.tolist() == [[0.5], [1]]
