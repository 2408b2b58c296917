"""Tables in each format: any text survives, a sheet holds no formula, and files appear whole or not at all."""

import io
import json
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow.parquet
import pytest
from click.testing import CliRunner
from hypothesis import example, given, settings
from hypothesis import strategies as st
from studies import (
    BETTER,
    CORRECT,
    LABEL,
    SCORE,
    judged_study,
    make_study,
    output_items,
    output_settings,
    rate,
    slot_of,
    text_items,
    text_settings,
    write_medium,
)

from annotator import NOT_APPLICABLE, AnnotatorError, agreement
from annotator.base.progress import Cancelled
from annotator.cli import main
from annotator.formats.out import parquet, table_writer, xlsx
from annotator.formats.table import table_reader
from annotator.lead.export import item_export
from annotator.lead.export.records import TABLE_SUFFIXES

FORMATS = pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
PIECES = ["=", "'", '"', ",", ";", "\t", "\r", "\n", " ", "_", "_x0041", "_x005F", "x000D_", "\x01", "\ufeff", "\uffff"]
PIECES += ["<r>", "</r>", "&amp;", "007", "1e5", "NA", "{=1}", "\0", "\x85", "🙂"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(st.characters(codec="utf-8"), max_size=4), max_size=6).map("".join)


def printed(study, what, **options):
    study.export(what, out := io.StringIO(), **options)
    return [json.loads(line) for line in out.getvalue().splitlines()]


def files(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*") if "test." not in path.name}


@FORMATS
@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=6))
@example([("_x0041_x0042_", "_x0041\r"), ("<r>a</r>", "a\r\nb")])
def test_any_text_comes_back_from_a_table(tmp_path_factory, suffix, pairs):
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    if suffix == ".csv":  # It refuses a NUL.
        pairs = [(a.replace("\0", ""), b.replace("\0", "")) for a, b in pairs]
    rows = [{"id": f"q{n}", "a": a, "b": b} for n, (a, b) in enumerate(pairs)]
    assert table_writer.write(path, suffix, rows, lambda: ["id", "a", "b"]) == len(rows)
    assert [(row.text("a"), row.text("b")) for row in table_reader.read(table_reader.of(path))] == pairs


def test_csv_refuses_a_nul_that_no_reader_would_take_back(tmp_path):
    with pytest.raises(AnnotatorError, match="Row 2, column 'a' holds a NUL"):
        table_writer.write(tmp_path / "a.csv", ".csv", [{"a": "x\0"}], lambda: ["a"])


@FORMATS
def test_items_with_uneven_metadata_add_nothing_to_their_own_study(tmp_path, suffix):
    uneven = [{"n": 3, "id2": 2**53 + 1, "any": "007", "ok": True}, {"n": 3.5, "any": [1], "tags": []}, {"any": 7}]
    study = make_study(tmp_path, text_settings(), [a | b for a, b in zip(text_items(3), uneven, strict=True)])
    study.export("items", tmp_path / f"items{suffix}")
    before = list(study.rows("items"))
    assert study.add(tmp_path / f"items{suffix}").items == 0
    # Parquet has only null for a key that an item lacks.
    assert [{key: one for key, one in row.items() if one is not None} for row in study.rows("items")] == before


def test_a_sheet_holds_text_as_text_and_only_exact_numbers_as_numbers(tmp_path):
    texts = ["=1+1", "{=A1}", "+1", "@SUM(A1)", "007", "2024-01-02", "https://example.org", "#N/A", "TRUE"]
    values = [*texts, 9007199254740993, 0.1 + 0.2, 3, -2.5]
    xlsx.write([{"=v": one} for one in values], ["=v"], tmp_path / "a.xlsx")
    cells = [cell for (cell,) in openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows()]
    assert [cell.value for cell in cells] == ["=v", *texts, "9007199254740993", "0.30000000000000004", 3, -2.5]
    assert [cell.data_type for cell in cells] == ["s"] * 12 + ["n"] * 2
    assert not any(cell.hyperlink for cell in cells)


def test_a_cell_that_looks_like_a_sheets_own_markup_stays_text(tmp_path):
    texts = ["<r>a < b</r>", "<r><t>a</t></r>", "<r>a & b</r>"]
    xlsx.write([{"text": text} for text in texts], ["text"], tmp_path / "a.xlsx")
    assert [text for (text,) in openpyxl.load_workbook(tmp_path / "a.xlsx").active.values] == ["text", *texts]


@pytest.mark.parametrize("longest", ["a" * 32_767, "🙂" * 16_383 + "a"], ids=["letters", "astral"])
def test_a_cell_too_long_for_a_sheet_is_refused_and_not_cut(tmp_path, longest):
    make_study(tmp_path, text_settings(), [{"text": longest}]).export("items", tmp_path / "fits.xlsx")
    assert openpyxl.load_workbook(tmp_path / "fits.xlsx").active["B2"].value == longest
    study = make_study(tmp_path, text_settings(), [{"text": longest + "a"}], name="long")
    with pytest.raises(AnnotatorError, match=r"Row 2, column 'text' has 32,768 characters.*\.csv"):
        study.export("items", tmp_path / "out" / "long.xlsx")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("limit", "fits"), [("MAX_ROWS", 4), ("MAX_COLUMNS", 2)])
def test_a_table_too_large_for_a_sheet_is_refused(tmp_path, monkeypatch, limit, fits):
    study = make_study(tmp_path, text_settings(), text_items(3))
    monkeypatch.setattr(xlsx, limit, fits)
    assert study.export("items", tmp_path / "fits.xlsx") == 3
    monkeypatch.setattr(xlsx, limit, fits - 1)
    with pytest.raises(AnnotatorError, match="a sheet holds"):
        study.export("items", tmp_path / "large.xlsx")


def test_parquet_columns_take_the_type_that_all_their_rows_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_ROWS", 1)
    columns = {"n": [None, 2**60], "x": [3, 3.5], "ok": [True, None], "tags": [[], ["a"]], "mixed": [1, {"a": 1}]}
    rows = [{name: cells[at] for name, cells in columns.items()} for at in range(2)]
    parquet.write(rows, list(columns), tmp_path / "a.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "a.parquet").to_pydict() == columns | {"mixed": ["1", '{"a":1}']}


def test_parquet_without_pyarrow_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(AnnotatorError, match="pip install pyarrow"):
        make_study(tmp_path, text_settings()).export("labels", tmp_path / "a.parquet")
    assert files(tmp_path) == {}


@pytest.mark.parametrize(("suffix", "read"), [(".xlsx", pd.read_excel), (".parquet", pd.read_parquet)])
def test_an_empty_table_keeps_its_columns(tmp_path, suffix, read):
    assert make_study(tmp_path, text_settings()).export("labels", tmp_path / f"a{suffix}", wide=True) == 0
    assert list(read(tmp_path / f"a{suffix}")) == ["item", "label", "label.status", "label.state"]


def test_wide_judgments_have_a_column_for_each_rater_and_count_their_empty_cells(tmp_path):
    answers = {"label": "cat", "score": 2}, {"label": NOT_APPLICABLE, "score": 5}
    study = judged_study(tmp_path, text_settings(LABEL, SCORE), *answers)
    assert printed(study, "judgments", wide=True) == [
        {"item": "q1", "question": "label", "r1": "cat", "r2": None},
        {"item": "q1", "question": "score", "r1": 2, "r2": 5},
    ]
    assert study.export("judgments", io.StringIO(), wide=True).notices == ("Left out 1 answer: 1 not applicable.",)
    assert [row["value"] for row in printed(study, "judgments", question="score")] == [2, 5]


def compared(folder, raters="r1,r2"):
    def answers(task):
        x = slot_of(task, "model-x")
        y = slot_of(task, "model-y")
        return {"better": x, "correct": {x: "yes", y: "no"}, "score": int(task.fields["prompt"][-1])}

    study = make_study(folder, output_settings(BETTER, CORRECT, SCORE), output_items(2), raters)
    for rater in study.team:
        rate(study.rate_as(rater), answers)
    return study


def test_a_rater_named_like_a_column_does_not_overwrite_it(tmp_path):
    row = printed(compared(tmp_path, "item,r2"), "judgments", wide=True, question="score")[0]
    assert row == {"item": "q1", "question": "score", "rater.item": 1, "r2": 1}


def test_wide_labels_have_a_row_for_each_item_output_and_comparison(tmp_path):
    rows = printed(compared(tmp_path), "labels", wide=True)[:4]
    assert [[row[key] for key in ("system", "systems", "better", "correct", "score")] for row in rows] == [
        [None, ["model-x", "model-y"], "model-x", None, None],
        ["model-x", None, None, "yes", None],
        ["model-y", None, None, "no", None],
        [None, None, None, None, 1],
    ]
    assert (rows[3]["score.status"], rows[3]["score.state"]) == ("unanimous", "answered")


@FORMATS
def test_wide_judgments_read_back_as_they_were(tmp_path, suffix):
    study = compared(tmp_path)
    other = make_study(tmp_path, output_settings(BETTER, CORRECT, SCORE), output_items(2), name="other")
    study.export("judgments", tmp_path / f"wide{suffix}", wide=True)
    other.import_judgments(tmp_path / f"wide{suffix}")
    assert sorted(map(repr, printed(other, "judgments", wide=True))) == sorted(
        map(repr, printed(study, "judgments", wide=True))
    )


@pytest.fixture
def pictures(tmp_path):
    items = [{"id": f"p{n}", "image": write_medium(tmp_path, "image", f"p{n}", n)} for n in range(3)]
    return make_study(tmp_path, text_settings() | {"fields": [{"name": "image", "kind": "image"}]}, items)


@FORMATS
def test_media_go_beside_a_table_and_read_back(tmp_path, pictures, suffix):
    path = tmp_path / "out" / f"items{suffix}"
    assert pictures.export("items", path).beside == (tmp_path / "out" / "items_media",)
    assert pictures.add(path).unchanged == 3


@FORMATS
@pytest.mark.parametrize("had_folder", [False, True])
def test_a_cancel_leaves_neither_table_nor_media(tmp_path, pictures, monkeypatch, suffix, had_folder):
    def rows(file, folder, whole=item_export.rows):
        yield from whole(file, folder)
        if folder:
            raise Cancelled

    if had_folder:
        (tmp_path / "out" / "items_media").mkdir(parents=True)
    before = files(tmp_path)
    monkeypatch.setattr(item_export, "rows", rows)
    with pytest.raises(Cancelled):
        pictures.export("items", tmp_path / "out" / f"items{suffix}")
    assert files(tmp_path) == before


def test_a_changed_medium_is_replaced_only_when_told_and_comes_back_if_the_export_fails(
    tmp_path, pictures, monkeypatch
):
    pictures.export("items", tmp_path / "items.csv")
    (tmp_path / "items_media" / "notes.txt").write_text("Mine")
    medium = next((tmp_path / "items_media").rglob("p0.png"))
    original = medium.read_bytes()
    _ = medium.write_bytes(b"Mine")
    before = files(tmp_path)
    with pytest.raises(AnnotatorError, match=r"p0\.png exists already"):
        pictures.export("items", tmp_path / "items.jsonl")

    def replace(self, target, real=Path.replace):
        if target.name == "items.jsonl":
            raise PermissionError(13, "Permission denied")
        return real(self, target)

    with monkeypatch.context() as patch, pytest.raises(AnnotatorError, match="Permission denied"):
        patch.setattr(Path, "replace", replace)
        pictures.export("items", tmp_path / "items.jsonl", replace=True)
    assert files(tmp_path) == before
    pictures.export("items", tmp_path / "items.jsonl", replace=True)
    assert (medium.read_bytes(), (tmp_path / "items_media" / "notes.txt").read_text(encoding="utf-8")) == (
        original,
        "Mine",
    )


@pytest.mark.parametrize(
    ("what", "options", "message"),
    [
        ("lables", {}, "Did you mean 'labels'"),
        ("items", {"wide": True}, "Leave --wide out"),
        ("items", {"question": "label"}, "Leave --question out"),
        ("labels", {"history": True}, "Leave --history out"),
        ("labels", {"question": "lable"}, "Did you mean 'label'"),
        ("judgments", {"wide": True, "history": True}, "Leave one out"),
        ("coco", {}, "needs a boxes or polygons question"),
        ("label-studio", {}, r"End its name in \.json"),
    ],
)
def test_an_export_that_cannot_be_made_is_refused_with_its_cure(tmp_path, what, options, message):
    with pytest.raises(AnnotatorError, match=message):
        make_study(tmp_path, text_settings()).export(what, tmp_path / "a.csv", **options)
    assert files(tmp_path) == {}


def test_the_command_prints_the_export_and_says_aside_what_it_left_out(tmp_path):
    study = compared(tmp_path)
    study.exclude("q2", reason="Broken")
    result = CliRunner().invoke(main, ["export", str(study.path), "preferences"])
    assert (json.loads(result.stdout)["item"], result.stderr) == ("q1", "Left out 1 label: 1 excluded.\n")
    options = ["--wide", "--question", "score", "-o", str(tmp_path / "a.xlsx")]
    assert "Wrote 2 rows" in CliRunner().invoke(main, ["export", str(study.path), "labels", *options]).stderr


def test_winners_in_a_wide_export_give_the_alpha_of_the_study(tmp_path):
    study = make_study(tmp_path, output_settings(BETTER, overlap=2), output_items(6), ["r1", "r2"])
    for rater, lost in (("r1", 1), ("r2", 2)):
        packet = study.rate_as(rater)
        for number, task in enumerate(list(packet.tasks())):
            packet.submit(task, {"better": slot_of(task, "model-y" if number < lost else "model-x")})
    study.export("judgments", tmp_path / "wide.csv", wide=True)
    assert list(agreement(tmp_path / "wide.csv")["alpha"]) == pytest.approx(list(study.agreement()["alpha"]))
