"""Every table format gives back what was put in, however it was saved."""

import csv
import datetime
import gzip
import io
import json
import sys
import zipfile

import openpyxl
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter
from click.testing import CliRunner
from disks import link
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from studies import make_study, text_settings, write_csv, write_jsonl, write_medium

from annotator import InputError
from annotator.cli import main
from annotator.formats.out import csv_writer
from annotator.formats.table import jsonl, streams, table_reader
from annotator.model.sources import TableFile
from annotator.tables import batch_sources, column_detection, inspect

ROWS = [{"id": "007", "text": "None"}, {"id": "7", "text": "NA"}, {"id": "9007199254740993", "text": "0"}]
ENDINGS = ["csv", "tsv", "jsonl", "json", "csv.gz", "tsv.gz", "jsonl.gz", "json.gz", "xlsx", "parquet"]


def saved(folder, ending, rows):
    path = folder / f"a.{ending}"
    kind = ending.removesuffix(".gz")
    out = io.StringIO(newline="")
    if kind == "parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
        return path
    if kind == "xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for line, cells in enumerate([list(rows[0]), *(row.values() for row in rows)]):
                for column, cell in enumerate(cells):
                    sheet.write_string(line, column, cell)
        return path
    if kind == "csv":
        csv_writer.write(rows, list(rows[0]), out)
    elif kind == "tsv":
        csv.writer(out, "excel-tab").writerows([rows[0], *(row.values() for row in rows)])
    elif kind == "json":
        json.dump(rows, out, ensure_ascii=False, indent=1)
    else:
        out.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    data = out.getvalue().encode()
    path.write_bytes(data if kind == ending else gzip.compress(data))
    return path


def cells(path, **how):
    return [dict(row.cells) for row in table_reader.read(TableFile(path, **how))]


def written(folder, name, data):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder / name


@pytest.fixture
def study(tmp_path):
    with make_study(tmp_path, text_settings()) as made:
        yield made


def held(study):
    return [{"id": row["id"], "text": row["text"]} for row in study.rows("items")]


TEXT = st.text(st.sampled_from("\"',;|\t\r\n =a0") | st.characters(codec="utf-8", exclude_characters="\0\ufffe\uffff"))


@pytest.mark.parametrize("ending", ENDINGS)
@settings(max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(TEXT, min_size=1, max_size=4))
def test_any_text_survives_each_format(tmp_path, ending, texts):
    # In TSV, a quoted cell whose every line looks like a row cannot be told from stray quotes.
    assume(not (ending.startswith("tsv") and any("\r\n" in text and "\t" in text for text in texts)))
    rows = [{"id": str(n), "text": text} for n, text in enumerate(texts)]
    assert cells(saved(tmp_path, ending, rows)) == rows


@pytest.mark.parametrize("ending", ENDINGS)
def test_cells_are_never_retyped(study, tmp_path, ending):
    study.add(saved(tmp_path, ending, ROWS))
    assert held(study) == ROWS


@pytest.mark.parametrize("ending", ENDINGS)
def test_standard_input_is_recognised_by_its_start(study, tmp_path, ending):
    data = saved(tmp_path, ending, ROWS).read_bytes()
    result = CliRunner().invoke(main, ["add", str(study.path), "-"], input=data)
    assert (result.stdout, held(study)) == ("Added 3 items.\n", ROWS)
    assert result.stderr.startswith("Read standard input as ")


@pytest.mark.parametrize("ending", ["jsonl.gz", "json", "xlsx", "parquet"])
def test_a_file_that_is_cut_off_is_refused(study, tmp_path, ending):
    path = saved(tmp_path, ending, ROWS)
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(InputError, match=f"a.{ending}"):
        study.add(path)
    assert held(study) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_marks_and_wide_encodings_need_no_option(tmp_path, encoding):
    assert cells(written(tmp_path, "a.csv", "text,id\r\né,1\r\n".encode(encoding))) == [{"text": "é", "id": "1"}]


def test_a_legacy_encoding_needs_no_option(tmp_path):
    text = "これは日本語の文章です。今日はとても良い天気ですね。"
    assert cells(written(tmp_path, "a.csv", f"id,text\n1,{text}\n".encode("cp932"))) == [{"id": "1", "text": text}]


def test_stray_quotes_under_a_title_swallow_no_rows(tmp_path):
    path = written(tmp_path, "a.tsv", 'Pairs\nid\ttext\n1\t"He left\n2\tshe said"\n3\t"Yes" he said\n')
    assert [row["text"] for row in cells(path)] == ['"He left', 'she said"', '"Yes" he said']


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"canary": "x", "examples": ROWS}),
        json.dumps({"set": {"pairs": ROWS}}),
        json.dumps({row["id"]: {"text": row["text"]} for row in ROWS}),
        "\n".join(json.dumps(row) for row in ROWS),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
        *(pd.DataFrame(ROWS).to_json(orient=orient) for orient in ("columns", "split", "table", "index")),
    ],
)
def test_records_are_found_in_any_shape_of_json(study, tmp_path, text):
    study.add(written(tmp_path, "a.json", text))
    assert held(study) == ROWS


def test_two_lists_of_records_ask_which(tmp_path):
    path = written(tmp_path, "a.json", json.dumps({"train": ROWS[:1], "test": ROWS[1:]}))
    with pytest.raises(InputError, match=r"'train', 'test'. Choose with --records"):
        cells(path)
    assert cells(path, records="test") == ROWS[1:]


def test_a_record_of_a_json_list_is_placed_by_its_line(study, tmp_path):
    with pytest.raises(InputError, match=r"a\.json, line 4, column 'text'"):
        study.add(written(tmp_path, "a.json", '[\n{"text":\n"a"},\n{"text": []}\n]'))


def test_a_file_with_no_header_is_named_by_the_user(study, tmp_path):
    path = write_csv(tmp_path / "a.csv", [row.values() for row in ROWS])
    with pytest.raises(InputError, match="--no-header"):
        study.add(path)
    assert cells(path, header=())[0] == {"column 1": "007", "column 2": "None"}
    study.add(path, header=["id", "text"])
    assert held(study) == ROWS


def test_a_sheet_reads_as_it_shows_and_two_sheets_ask_which(study, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Items")
    for row in ([], ["Title"], ["id", "text"], [1, 0.1 + 0.2], [2, datetime.date(2024, 2, 1)], [None, True]):
        sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"'Sheet', 'Items'. Choose with --sheet"):
        study.add(path)
    assert [list(row.values()) for row in cells(path, sheet="Items")] == [
        ["1", "0.3"],
        ["2", "2024-02-01"],
        ["", "TRUE"],
    ]
    with pytest.raises(InputError, match="row 6, column 'id': the id is empty"):
        study.add(path, sheet="Items")


def test_a_data_frame_keeps_whole_numbers_and_its_named_index(study):
    frame = pd.DataFrame({"id": [9007199254740993, 2], "text": ["a", "b"], "n": pd.array([1, None], "Int64")})
    study.add(frame.set_index("id"))
    assert [(row["id"], row.get("n")) for row in study.rows("items")] == [("9007199254740993", 1), ("2", None)]


@pytest.mark.parametrize("kind", ["image", "audio"])
def test_media_embedded_in_parquet_go_in(tmp_path, kind):
    medium = tmp_path / write_medium(tmp_path, kind, "one")
    path = saved(tmp_path, "parquet", [{"id": "a", kind: {"bytes": medium.read_bytes(), "path": None}}])
    medium.unlink()
    assert [one.kind for one in inspect([path])[0].columns] == ["text", kind]
    with make_study(tmp_path, text_settings(overlap=1) | {"fields": [{"name": kind, "kind": kind}]}) as study:
        study.add(path)
        study.assign(["r1"])
        assert next(study.rate_as("r1").tasks()).fields[kind].extent == ((60, 40) if kind == "image" else (2,))


def test_parquet_without_pyarrow_says_what_to_install(tmp_path, monkeypatch):
    path = saved(tmp_path, "parquet", ROWS)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match="pip install pyarrow"):
        cells(path)


@pytest.mark.parametrize("guessed", [False, True])
def test_a_folder_pairs_each_image_with_its_text(tmp_path, guessed):
    (folder := tmp_path / "data" / "cats").mkdir(parents=True)
    write_medium(folder, "image", "a")
    written(folder, "a.txt", "A cat.\r\n")
    written(folder, ".DS_Store", "")
    fields = [{"name": "photo", "kind": "image"}, {"name": "caption"}]
    with make_study(tmp_path, text_settings() | {"fields": fields}) as study:
        if guessed:
            study.add_sources(batch_sources.build(column_detection.guess_for(study.form, inspect([folder.parent]))))
        else:
            study.add(folder.parent)
        (row,) = study.rows("items")
    assert (row["id"], row["caption"], row["folder"]) == ("cats/a", "A cat.", "cats")


def test_a_linked_text_from_outside_the_folder_is_refused(study, tmp_path):
    (tmp_path / "data").mkdir()
    link(tmp_path / "data" / "a.txt", written(tmp_path, "private.txt", "Mine"))
    with pytest.raises(InputError, match="leaves the folder"):
        study.add(tmp_path / "data")


def test_what_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "ANY_RATIO_UP_TO", 100_000)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 10**6)
    for path in (tmp_path / "a.xlsx", written(tmp_path, "a.jsonl.gz", gzip.compress(b"         \n" * 10**5))):
        with pytest.raises(InputError, match="unpacks to over 200 times"):
            cells(path)


def test_deep_nesting_is_refused(tmp_path):
    with pytest.raises(InputError, match="nested more than 100"):
        cells(written(tmp_path, "a.json", "[" * 100_000))


def test_a_very_long_cell_is_whole(tmp_path):
    rows = [{"id": "1", "text": "word " * 400_000}]
    assert cells(saved(tmp_path, "csv", rows)) == cells(write_jsonl(tmp_path / "a.jsonl", rows)) == rows


def test_a_number_that_a_sheet_pads_with_zeros_is_read_as_it_shows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Items")
        padded = book.add_format({"num_format": "000"})
        sheet.write_row(2, 1, ["id", "text"])
        for line, number in enumerate((7, 1234), 3):
            sheet.write_number(line, 1, number, padded)
            sheet.write_number(line, 2, 7)
    cells = [row.cells for row in table_reader.read(tmp_path / "a.xlsx")]
    assert cells == [{"id": "007", "text": "7"}, {"id": "1234", "text": "7"}]


def test_a_null_in_parquet_is_no_metadata_and_a_blank_row_no_item(tmp_path):
    rows = [{"id": "a", "text": "One", "topic": "x"}, {"id": " "}, {"id": "b", "text": "Two", "topic": None}]
    with make_study(tmp_path, text_settings(), []) as study:
        study.add(saved(tmp_path, "parquet", rows))
        assert ["topic" in row for row in study.rows("items")] == [True, False]


def test_a_repeated_key_is_named_whole():
    with pytest.raises(InputError, match="the key 'a;b' stands twice"):
        list(jsonl.read("a.jsonl", ['{"a;b": 1, "a;b": 2}']))
