import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support import read_guessed, table_of

from hemobench import read_table
from hemobench.data.cells import number
from hemobench.data.dates import read_dates
from hemobench.data.formats import sheet
from hemobench.data.reading import Status
from hemobench.data.table import Table
from hemobench.errors import InputError

CLEAN = pd.DataFrame(
    {
        "Hb µ": [13.5, 9.25, np.nan, 14.125],
        "Platelets": [250.0, 1234, 98, 410],
        "Sexé": ["f", "m", "m", "f"],
        "Result": ["positive", "negative", "negative", "positive"],
    }
)
TEXT = CLEAN.to_csv(index=False)


def read(tmp_path, content, name="table.csv", **options):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, **options)


def column(*cells):
    return table_of(pd.DataFrame({"x": cells}, dtype=object))


SAVED_AS = {
    "semicolons and decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "Windows-1252": TEXT.encode("cp1252"),
    "UTF-16": TEXT.encode("utf-16"),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "sep line": "sep=,\n" + TEXT,
    "title": "Blood counts, March\n\n" + TEXT,
    "title with commas": "Blood counts, ward 3, March\n" + TEXT,
    "padded title": "Blood counts,,,\n,,,\n" + TEXT,
    "empty rows": TEXT.replace("\n", "\n\n,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in TEXT.splitlines()),
    "case and spaces": TEXT.replace("positive", "POSITIVE ", 1).replace(",negative", ", Negative"),
    "spaces in headers": TEXT.replace("Hb µ", " Hb\xa0 µ "),
    "full-width": TEXT.replace("13.5,", "１３．５,").replace(",f,", ",Ｆ.,"),  # noqa: RUF001
    "thousands": TEXT.replace("1234.0", '"1,234"'),
    "repeated header": TEXT + TEXT.partition("\n")[0],
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_the_same_table_however_it_is_saved(tmp_path, how):
    expected = CLEAN.astype({"Sexé": "category", "Result": "category"}).set_axis(range(1, 5))
    pd.testing.assert_frame_equal(read(tmp_path, SAVED_AS[how]), expected, check_names=False)


def workbook(tmp_path, **sheets):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
    return tmp_path / "book.xlsx"


def test_the_sheet_that_holds_the_outcome_is_used(tmp_path):
    path = workbook(tmp_path, Notes=pd.DataFrame({"About": ["Result", "by PCR"]}), Data=CLEAN)
    assert read_table(path, outcome="Result").equals(read(tmp_path, TEXT))
    assert Table.read(path, expected=["Result"]).lines.tolist() == [4, 5, 6, 7]


def test_several_sheets_that_fit_are_listed(tmp_path):
    path = workbook(tmp_path, March=CLEAN, April=CLEAN.head(2))
    with pytest.raises(InputError, match="'March', 'April'"):
        read_table(path, outcome="Result")
    assert len(read_table(path, sheet="April")) == 2


@pytest.mark.parametrize("gap", ["NA", "n/a", "?", "-", "#DIV/0!", "#N/A", "   ", "", "NaN", "inf"])
def test_gaps(gap):
    read = read_guessed(column("1.5", gap, "2"), "x")
    assert read.values.isna().tolist() == [False, True, False]
    assert (read.status == Status.PLAIN).all()


def test_a_minus_is_a_value_among_pluses():
    assert read_guessed(column("+", "-", "++", "?"), "x").values.tolist()[:3] == ["+", "-", "++"]


def test_limits_and_typos_leave_a_column_numeric():
    table = column("<0.5", " > 1000\t", "3", "0-4", "7.5", "≤2", "−1")
    read = read_guessed(table, "x")
    assert np.array_equal(read.values, [0.5, 1000, 3, np.nan, 7.5, 2, -1], equal_nan=True)
    assert ((read.status == Status.LIMIT).sum(), (read.status == Status.UNREADABLE).idxmax()) == (
        3,
        4,
    )


def test_one_unit_is_dropped_and_two_are_refused():
    assert read_guessed(column("13.5 g/dL", "12 g/dL", "11"), "x").values.tolist() == [13.5, 12, 11]
    with pytest.raises(InputError, match="mixes the units"):
        read_guessed(column("13.5 g/dL", "120 g/L"), "x")


@pytest.mark.parametrize("others", [("250", "980"), ("0.8", "1.5")])
def test_an_ambiguous_number_names_its_cell_and_the_setting(tmp_path, others):
    text = f"a;b\n{others[0]};x\n1,234;y\n{others[1]};x\n"
    with pytest.raises(InputError, match=r"'1,234' in column 'a', row 2 \(line 3\).*'decimal'"):
        read(tmp_path, text)
    assert [read(tmp_path, text, decimal=mark)["a"][2] for mark in ".,"] == [1234, 1.234]


def test_a_point_groups_thousands_only_where_the_column_bears_it_out(tmp_path):
    assert read(tmp_path, "a;b\n980;1,5\n1.234;2,5\n")["a"][2] == 1234
    with pytest.raises(InputError, match="decimal"):
        read(tmp_path, "a;b\n1.015;1,5\n1.020;2,5\n")


@given(st.floats(-1e9, 1e9, allow_nan=False))
def test_a_float_is_read_exactly_with_either_mark(value):
    assert number(repr(value)).with_point == value
    assert number(repr(value).replace(".", ",")).with_comma == value


@given(st.binary(max_size=200) | st.text(',;"\n\r\t a1.-', max_size=60).map(str.encode))
def test_any_file_is_read_or_refused_with_a_message(tmp_path_factory, content):
    try:
        assert len(read(tmp_path_factory.mktemp("any"), content))
    except InputError as error:
        assert str(error)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("Hb,Hb \n1,2\n", "2 columns called 'Hb'"),
        ("a,b\n1,2\n1,2,5\n3,4\n", "Line 3 .* more cells"),
        (b"PK\x03\x04 cut short", "can't be opened as a workbook"),
        (",".join(f"c{n}" for n in range(2001)) + "\n" + "1," * 2000 + "1", "limit is 2,000"),
        ("a,b\n" + "1,2\n" * 1_000_100, "limit is 1,000,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet, "MAX_BYTES", 100_000)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 200_000)
    with pytest.raises(InputError, match="when unpacked"):
        read_table(tmp_path / "big.xlsx")


def test_the_order_of_day_and_month_is_never_guessed():
    assert read_dates(column("01/02/2024", "25/03/2024"), "x")[1] == pd.Timestamp("2024-02-01")
    assert read_dates(column("01/02/2024", "03/25/2024 10:30"), "x")[1] == pd.Timestamp(
        "2024-01-02"
    )
    assert read_dates(column("2024-01-02", "25/03/2024"), "x")[1] == pd.Timestamp("2024-01-02")
    with pytest.raises(InputError, match="day_first"):
        read_dates(column("01/02/2024", "03/04/2024"), "x")
