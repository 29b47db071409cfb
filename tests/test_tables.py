import csv
import time
import zipfile

import pytest
from openpyxl import Workbook

from drusenstudio.errors import InputError
from drusenstudio.tables import read_table, write_table


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("photo,iop\né.jpg,14.5\n", "utf-8"),
        ("Clinic list\r\n\r\n Photo ;IOP;\r\n;;\r\né.jpg;14,5;\r\n", "cp1252"),
        ("photo\tiop\né.jpg\t14.5", "utf-16"),
        ('"photo", "iop"\n"é.jpg", "14.5"\n', "utf-8-sig"),
    ],
)
def test_tables_read_alike_however_they_were_saved(tmp_path, text, encoding):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    (record,) = read_table(tmp_path / "t.csv", "photo", "iop")
    assert (record["photo"], record.number("iop")) == ("é.jpg", 14.5)


def test_a_workbook_is_searched_for_the_sheet_with_the_table(tmp_path):
    book = Workbook()
    sheet = book.create_sheet()
    for row in (["photo", "subject"], ["a.jpg", 7]):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", "photo")[0].cells == {"photo": "a.jpg", "subject": "7"}


@pytest.mark.parametrize(("value", "cause"), [("1,234", "ambiguous"), ("high", "not a number")])
def test_a_doubtful_number_is_refused_by_line(tmp_path, value, cause):
    (tmp_path / "t.csv").write_text(f"photo;iop\na.jpg;{value}\n")
    with pytest.raises(InputError, match=f"t.csv, line 2: .*{cause}"):
        read_table(tmp_path / "t.csv", "iop")[0].number("iop")


def test_text_cannot_become_a_formula(tmp_path):
    write_table(tmp_path / "t.csv", "ab", [{"a": "=1+1", "b": -2.5}])
    assert list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))[1] == ["'=1+1", "-2.5"]


@pytest.mark.parametrize("units", [",mmHg", "file,(mm Hg)", "Units,whatever", "-,yyyy-mm-dd"])
@pytest.mark.parametrize("total", ["Total,2", "Grand total:,", ",Mean", "n = 2,", "TOTAL 2 eyes,9"])
def test_rows_of_units_and_totals_are_named_and_are_no_entries(tmp_path, units, total):
    (tmp_path / "t.csv").write_text(f"photo,iop\n{units}\ntotal.jpg,14\nsumner,15\n{total}\n")
    notes = []
    records = read_table(tmp_path / "t.csv", "photo", note=notes.append)
    assert [record["photo"] for record in records] == ["total.jpg", "sumner"]
    assert [note.split()[-1] for note in notes] == ["units", "totals"]


def test_a_formatted_cell_in_a_sheets_far_corner_costs_little(tmp_path):
    book = Workbook()
    for row in (["photo", "subject"], ["a.jpg", 7]):
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    started = time.process_time()
    assert len(read_table(tmp_path / "t.xlsx", "photo")) == 1
    assert time.process_time() - started < 3


def test_a_workbook_that_unpacks_hugely_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/sharedStrings.xml", bytes(51 * 10**6))
    with pytest.raises(InputError, match="unpacks to over 50 MB"):
        read_table(tmp_path / "t.xlsx", "photo")


def test_a_subjects_initials_are_not_taken_for_a_statistic(tmp_path):
    (tmp_path / "t.csv").write_text("subject,photo,iop\nSD,img1,14\nSum,img2,15\nSD,,0.7\n")
    assert [one["photo"] for one in read_table(tmp_path / "t.csv", "photo")] == ["img1", "img2"]
