"""The same cohort from each format and layout, or a refusal that gives the place."""

import gzip

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from tests.support import cohort_from, cohort_of, notes_of, visits

from hemobench import read_table
from hemobench.data.cohorts.simulated import simulate
from hemobench.errors import InputError

FRAME = simulate(40, seed=0, prevalence=0.4, gaps=0)[
    ["Age", "WBC", "RBC", "CRP", "Sex", "Diagnosis"]
]
ROWS = [list(FRAME.columns), *FRAME.to_numpy().tolist()]
TEXT = FRAME.to_csv(index=False)


def is_the_clean_cohort(path, **settings):
    return cohort_from(path, **settings).frame().equals(cohort_of(FRAME).frame())


def saved(tmp_path, content, name="table.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


def workbook(tmp_path, change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize(
    "text",
    [
        FRAME.to_csv(index=False, sep=" ", quoting=2),
        FRAME.to_csv(index_label=False, sep=" ", quoting=2),
        TEXT + ",,,,,\n" * 1_000_100,
        TEXT.replace("\n", "\nyears,10^9/L,10^12/L,mg/L,,\n", 1),
        ",Blood count,,Chemistry,,\n" + TEXT,
        TEXT + "Exported by the laboratory\n",
    ],
    ids=["R", "R's row names", "a million empty rows", "units", "groups above", "footer"],
)
def test_layouts_of_text(tmp_path, text):
    assert is_the_clean_cohort(saved(tmp_path, text))


@pytest.mark.parametrize(
    ("encoding", "header"),
    [("gbk", "白细胞计数"), ("cp932", "白血球の数"), ("cp1251", "Лейкоциты")],
)
def test_encodings(tmp_path, encoding, header):
    path = saved(tmp_path, TEXT.replace("WBC", header).encode(encoding))
    assert is_the_clean_cohort(path, rename={header: "WBC"})


def test_the_notes_name_an_encoding_only_if_it_was_a_guess(tmp_path):
    assert not cohort_from(saved(tmp_path, TEXT)).notes
    guessed = cohort_from(saved(tmp_path, TEXT.replace("Sex", "Sexé").encode("cp1252")))
    assert "read as Windows-1252" in notes_of(guessed)


def test_no_row_is_lost_or_shifted(tmp_path):
    lines = TEXT.splitlines()
    short = [*lines[:5], lines[5].partition(",")[2], *lines[6:]]
    with pytest.raises(InputError, match="Line 6 .* has 5 cells"):
        cohort_from(saved(tmp_path, "\n".join(short)))
    noted = [
        f"{line},{'Note' * (n == 0)}{chr(34) * (n in (7, 20))}" for n, line in enumerate(lines)
    ]
    with pytest.raises(InputError, match="Line 8 .* ditto mark"):
        cohort_from(saved(tmp_path, "\n".join(noted)))
    trimmed = [
        line + ",Note" * (n == 0) + ',"one,\ntwo"' * (n == 3) for n, line in enumerate(lines)
    ]
    assert is_the_clean_cohort(saved(tmp_path, "\n".join(trimmed)))


def test_two_header_rows_with_merged_cells(tmp_path):
    def merge(book):
        for cells in ("A1:A2", "B1:C1", "E1:E2", "F1:F2"):
            book["Data"].merge_cells(cells)

    top = [["Age", "Count", None, "Chemistry", "Sex", "Diagnosis"], [None, "WBC", "RBC", "CRP"]]
    assert is_the_clean_cohort(workbook(tmp_path, merge, Data=top + ROWS[1:]))


def test_the_sheet_with_outcome_values_is_used_and_hidden_rows_are_counted(tmp_path):
    def hide(book):
        book["Old"].sheet_state = "hidden"
        for row in (3, 4, 9):
            book["Data"].row_dimensions[row].hidden = True

    legend = [["Column", "Meaning"], ["Diagnosis", "by PCR"], ["Age", "years"], ["CRP", "mg/L"]]
    path = workbook(tmp_path, hide, Legend=legend, Form=ROWS[:1], Old=ROWS[:30], Data=ROWS)
    assert is_the_clean_cohort(path)
    assert "3 hidden rows" in notes_of(cohort_from(path))


def test_a_merged_cell_has_its_value_in_every_row(tmp_path):
    frame, who = visits(20, 3, seed=0)
    frame.insert(0, "x", who + 500)

    def merge(book):
        for column in "AN":
            for first in range(2, 62, 3):
                book["Data"].merge_cells(f"{column}{first}:{column}{first + 2}")

    cohort = cohort_from(workbook(tmp_path, merge, Data=[list(frame), *frame.to_numpy().tolist()]))
    assert cohort.frame().equals(cohort_of(frame).frame())
    assert cohort.groups.nunique() == 20


@pytest.mark.parametrize("writer", ["write_sav", "write_dta", "write_xport"])
def test_statistical_packages(tmp_path, writer):
    getattr(pyreadstat, writer)(FRAME, str(tmp_path / "export"))
    read, clean = cohort_from(tmp_path / "export").frame(), cohort_of(FRAME).frame()
    pd.testing.assert_frame_equal(read, clean)


def test_value_labels_and_missing_codes_go_into_the_dictionary(tmp_path):
    coded = FRAME.assign(
        Diagnosis=(FRAME["Diagnosis"] == "positive") + 1.0, Ward=[1.0, 2, 3, 4] * 10
    )
    coded.loc[0, "Age"] = 5
    labels = {"Diagnosis": {1: "Well", 2: "Ill"}, "Ward": dict(enumerate("ABCD", 1))}
    path = str(tmp_path / "export.sav")
    pyreadstat.write_sav(coded, path, variable_value_labels=labels, missing_ranges={"Age": [5]})
    cohort = cohort_from(path, positive="Ill")
    assert cohort.y.equals(cohort_of(FRAME).y)
    assert cohort.dictionary.columns["Age"].missing == ["5"]
    assert cohort.dictionary.columns["Ward"].values == {
        "1": ["a"],
        "2": ["b"],
        "3": ["c"],
        "4": ["d"],
    }


@pytest.mark.parametrize(
    ("name", "content", "called"),
    [
        ("a.json", FRAME.to_json(orient="records"), "JSON"),
        ("a.xls", FRAME.to_html(), "HTML"),
        ("a.rds", gzip.compress(b"X\n" + bytes(40)), r"\.rds"),
        ("a.pdf", b"%PDF-1.4\n\x00\x01", "pdf"),
        ("a.parquet", b"PAR1" + bytes(range(256)), r"\.parquet"),
    ],
    ids=lambda value: str(value)[:9],
)
def test_any_other_format_is_refused_by_its_name(tmp_path, name, content, called):
    with pytest.raises(InputError, match=f"'{name}' is .*{called}"):
        cohort_from(saved(tmp_path, content, name))


def test_a_first_patient_with_only_a_comment_is_not_part_of_the_header(tmp_path):
    cohort = cohort_from(saved(tmp_path, TEXT.replace("\n", "\n,,,lost by Mrs Example,,\n", 1)))
    assert list(cohort.X) == list(FRAME.columns[:-1])
    assert dict(cohort.flow)["Left out: no outcome"] == 1


@pytest.mark.parametrize("rows", [2, 40])
def test_a_few_chinese_cells_under_english_headers(tmp_path, rows):
    text = FRAME.head(rows).replace({"male": "男", "female": "女"}).to_csv(index=False)
    assert set(read_table(saved(tmp_path, text.encode("gbk")))["Sex"]) <= {"男", "女"}
