import csv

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
