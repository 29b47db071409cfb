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
    (tmp_path / "g.vcf.bgz").write_bytes(
        gzip.compress(VCF[:99].encode()) + gzip.compress(VCF[99:].encode())
    )
    (tmp_path / "dosages.vcf").write_text(
        VCF.partition("1\t1\t")[0]
        + "1\t1\trs1\tA\tC,T\t.\t.\t.\tDS\t0,0\t1.5,0.5\n"
        + "1\t2\trs2\tA\tC\t.\t.\t.\tDP:DS\t9:1.0\t9\n"
        + "1\t3\trs3\tA\tC\t.\t.\t.\tGT:DS\t./.:2\t0/0:.\n"
    )
    (tmp_path / "letters.csv").write_text(
        "id,rs1,rs2,rs3,note\n007,AA,c/t,G G,a\nb,GG,--,CC,at home\n"
    )
    (tmp_path / "dominant.raw").write_text(
        "FID IID PAT MAT SEX PHENOTYPE rs1_A rs1_HET rs2_C rs2_HET rs3_G rs3_HET\n"
        "1 007 0 0 1 1 0 0 1 1 2 0\n2 b 0 0 1 1 2 0 NA NA 0 0\n"
    )
    (tmp_path / "g.csv").write_text("Subject;rs1;rs2;rs3\n007;0;1;2\nb;2;NA;0\n")
    (tmp_path / "g.raw").write_text(
        "FID IID PAT MAT SEX PHENOTYPE rs1_A rs2_C rs3_G\n1 007 0 0 1 1 0 1 2\n2 b 0 0 1 1 2 NA 0\n"
    )
    (tmp_path / "cohort.csv").write_text(
        "photo,label,subject,iop\na.jpg,1,7,21\nb.jpg,no,7,\nc.jpg,0,c,12\nd.jpg,,d,\n"
    )
    return tmp_path


@pytest.mark.parametrize(
    "name",
    [
        "g.bed",
        "g.vcf",
        "g.vcf.gz",
        "g.csv",
        "g.raw",
        "g.vcf.bgz",
        "dosages.vcf",
        "letters.csv",
        "dominant.raw",
    ],
)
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


@pytest.mark.parametrize("names", ["007_007\tb_b", "fam_1_7\tfam_2_b"])
def test_fid_iid_names_find_their_subjects(folder, names):
    (folder / "g.vcf").write_text(VCF.replace("007\tb", names))
    cohort = read_cohort(folder / "cohort.csv", folder / "g.vcf")
    np.testing.assert_array_equal(cohort.privileged, [DOSAGES[0], DOSAGES[0], [np.nan] * 3])
    assert "FID_IID" in cohort.notes[1]


def test_a_cohort_may_name_its_subjects_as_fid_iid(folder):
    (folder / "cohort.csv").write_text("photo,label,subject\na.jpg,1,2_b\nb.jpg,0,1_007\n")
    for name in ("g.raw", "dominant.raw"):
        cohort = read_cohort(folder / "cohort.csv", folder / name)
        np.testing.assert_array_equal(cohort.privileged, DOSAGES[::-1])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("x.pgen", "", "plink2 --pfile x --make-bed"),
        ("x.vcf", VCF.replace("GT", "GP"), "neither a call"),
        ("x.vcf", VCF.replace("GT\t0/1", "DS\t7"), "line 4: '7' is no call"),
        ("x.vcf", VCF.replace("007\tb", "1_7\t2_7"), "7 appears twice"),
        ("x.csv", "id,rs1\n7,AG\nb,AA\nc,1\n", "line 4: rs1 is '1', among genotypes"),
    ],
)
def test_genotypes_that_cannot_be_used_are_refused_for_the_true_cause(folder, name, content, cause):
    (folder / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_cohort(folder / "cohort.csv", folder / name)
