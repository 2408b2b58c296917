"""Blank and repeated rows are named when a table is read, and keep their places in the exported dataset."""

import csv

import openpyxl
import pytest
from studies import make_study, text_settings

from annotator.lead.ingest.setup import study_preview
from annotator.model.sources import Source

TABLE = "text;town\nLate;Ulm\n;\nGood;Graz\nLate;Ulm\n\n;\nFair;Bern\n"
TEXTS = ["Late", "", "Good", "Late", "", "", "Fair"]


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "feedback.csv"
    path.write_text(TABLE, encoding="utf-8")
    return path


def test_the_survey_for_a_new_study_names_blank_and_repeated_rows(table):
    survey = study_preview.survey(text_settings(), [Source(table)])
    assert sum(survey.items.values()) == 3
    blank, repeated = survey.notices
    assert "3 blank rows (feedback.csv, line 3; feedback.csv, line 6)" in blank
    assert "1 row with the same item as an earlier row (feedback.csv, line 5)" in repeated


def test_an_exported_csv_file_lines_up_with_the_original(tmp_path, table):
    study = make_study(tmp_path, text_settings())
    assert "3 blank rows" in str(study.add(table))
    study.export("dataset", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter=";"))
    assert [row["text"] for row in rows] == TEXTS
    assert set(rows[1].values()) == {""}
    assert study.add(tmp_path / "out.csv").items == 0
    assert [row["text"] for row in study.rows("dataset")] == list(filter(None, TEXTS))


def test_an_exported_workbook_lines_up_with_the_original(tmp_path):
    book = openpyxl.Workbook()
    for text in ["text", *TEXTS]:
        book.active.append([text or None])
    book.save(tmp_path / "feedback.xlsx")
    study = make_study(tmp_path, text_settings())
    study.add(tmp_path / "feedback.xlsx")
    study.export("dataset", tmp_path / "out.xlsx")
    assert [row[0] or "" for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active.values] == ["text", *TEXTS]
