import csv
import json
from datetime import date, datetime

import openpyxl
import pyarrow.parquet
import pytest
from click.testing import CliRunner
from PIL import Image
from studies import (
    BETTER,
    CORRECT,
    SCORE,
    judged_study,
    make_study,
    output_items,
    output_settings,
    rate,
    slot_of,
    text_items,
    text_settings,
    write_csv,
    write_jsonl,
    write_medium,
)

from annotator import NOT_APPLICABLE, Study
from annotator.cli import main
from annotator.formats.table import table_reader

TOPIC = {
    "name": "topic",
    "type": "choice",
    "options": [{"value": "b", "caption": "Billing"}, {"value": "o", "caption": "Other"}],
}
RESULTS = ["topic", "topic.status", "topic.votes"]
SHEET = [
    ["Received", "Ticket no", "Message", "Amount", "Paid", "Zip", "Expected", "Unused"],
    [date(2024, 3, 1), 17, "My bill is wrong", 12.5, True, "007", "Billing", None],
    [datetime(2024, 3, 2, 9, 30), 3, "=1+1", 0.000333333333333333, False, 8001, None, None],
    ["soon", "007", 42, -3, None, "8002", None, None],
    [None, "12", "Hello", "n/a", "TRUE", None, None, None],
]
MAPPING = {"id_column": "Ticket no", "columns": {"text": "Message", "gold.topic": "Expected"}}


def write_sheet(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in book.active.iter_rows():
        for cell in cells:
            if cell.data_type == "f":
                cell.data_type = "s"
    book.save(path)
    return path


def read_sheet(path):
    return [list(row) for row in openpyxl.load_workbook(path).active.values]


def exported_csv(study, **options):
    path = study.path.with_name("out.csv")
    study.export(to=path, replace=True, **options)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def rate_all(study, *answers):
    raters = [f"r{number}" for number in range(len(answers))]
    study.checks.accept_leaks()
    study.assign(raters)
    for rater, given in zip(raters, answers, strict=True):
        rate(study.rate_as(rater), given)


@pytest.fixture
def tickets(tmp_path):
    with make_study(tmp_path, text_settings(TOPIC, overlap=3, on_disagreement="merge")) as study:
        study.add(write_sheet(tmp_path / "tickets.xlsx", SHEET), **MAPPING)
        yield study


def test_a_workbook_comes_back_with_its_headers_order_and_types(tickets, tmp_path):
    tickets.exclude("12", reason="Spam")
    rate_all(tickets, {"topic": "b"}, {"topic": "b"}, lambda task: {"topic": "b" if "bill" in task.headline else "o"})
    assert tickets.export(to=tmp_path / "out.xlsx") == 4
    rows = read_sheet(tmp_path / "out.xlsx")
    expected = read_sheet(tmp_path / "tickets.xlsx")
    assert [row[:8] for row in rows] == expected
    assert [list(map(type, row[:8])) for row in rows] == [list(map(type, row)) for row in expected]
    assert rows[0][8:] == RESULTS
    assert rows[1][8:] == ["Billing", "unanimous", "Billing (3)"]
    assert rows[2][8:] == ["Billing", "merged", "Billing (2); Other (1)"]
    assert rows[4][8:] == [None, "excluded", None]
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["C3"].data_type == "s"


def test_a_workbooks_types_reach_json_lines_and_parquet(tickets, tmp_path):
    first, _, third, _ = tickets.rows("dataset")
    assert [first[column] for column in SHEET[0]] == [
        "2024-03-01",
        17,
        "My bill is wrong",
        12.5,
        True,
        "007",
        "Billing",
        None,
    ]
    assert third["Ticket no"] == "007"
    assert third["topic.status"] == "pending"
    with make_study(tmp_path, text_settings(TOPIC), name="dates") as study:
        study.add(write_sheet(tmp_path / "two.xlsx", SHEET[:3]), **MAPPING)
        study.export(to=tmp_path / "out.parquet")
    columns = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()
    assert columns["Received"] == [datetime(2024, 3, 1), datetime(2024, 3, 2, 9, 30)]
    assert columns["Ticket no"] == [17, 3]
    assert columns["Paid"] == [True, False]
    assert columns["Zip"] == ["007", "8001"]


@pytest.mark.parametrize("suffix", [".xlsx", ".csv", ".jsonl", ".parquet"])
@pytest.mark.parametrize("has_ids", [True, False])
def test_adding_the_export_again_changes_nothing(tmp_path, suffix, has_ids):
    mapping = MAPPING if has_ids else {"columns": MAPPING["columns"]}
    with make_study(tmp_path, text_settings(TOPIC, overlap=1)) as study:
        study.add(write_sheet(tmp_path / "tickets.xlsx", SHEET[:2]), **mapping)
        rate_all(study, {"topic": "o"})
        before = list(study.rows("dataset"))
        study.export(to=tmp_path / f"out{suffix}")
        added = study.add(tmp_path / f"out{suffix}")
        assert (added.items, added.unchanged) == (0, 1)
        assert list(study.rows("dataset")) == before


def test_repeated_rows_and_repeated_headers_keep_their_places(tmp_path):
    rows = [["note", "text", "note"], ["a", "Same", "b"], ["", "Other", ""], ["a", "Same", "b"]]
    with make_study(tmp_path, text_settings(TOPIC, overlap=1)) as study:
        assert study.add(write_csv(tmp_path / "own.csv", rows)).items == 2
        rate_all(study, lambda task: {"topic": "b" if task.headline == "Same" else "o"})
        exported = exported_csv(study)
    assert [row[:3] for row in exported] == rows
    assert [row[3] for row in exported] == ["topic", "Billing", "Other", "Billing"]
    assert exported[0][-1] == "item.id"


def test_a_question_gives_way_to_a_column_of_the_same_name(tmp_path):
    with make_study(tmp_path, text_settings(TOPIC, overlap=1)) as study:
        study.add(write_csv(tmp_path / "own.csv", [["id", "Topic", "text"], ["1", "old", "Hi"]]))
        rate_all(study, {"topic": "o"})
        assert exported_csv(study) == [
            ["id", "Topic", "text", "final_topic", "final_topic.status", "final_topic.votes"],
            ["1", "old", "Hi", "Other", "single", "Other (1)"],
        ]
        assert study.add(tmp_path / "out.csv").unchanged == 1
        assert study.item("1").metadata == {"Topic": "old"}


def test_several_files_follow_each_other_and_json_rows_keep_their_own_keys(tmp_path):
    lines = [{"text": "One", "id": 1, "tags": ["x"], "gone": None}, {"text": 2, "more": {"a": 1}, "id": "2"}]
    with make_study(tmp_path, text_settings(TOPIC), lines) as study:
        study.add(write_csv(tmp_path / "late.csv", [["id", "text", "lang"], ["3", "Three", ""]]))
        rows = [{key: row[key] for key in row if key not in RESULTS} for row in study.rows("dataset")]
        assert rows == [*lines, {"id": "3", "text": "Three", "lang": ""}]
        assert list(study.dataset().columns) == ["text", "more", "id", "tags", "gone", "lang", *RESULTS]


LONG = [
    ["model", "qid", "prompt", "response", "latency"],
    ["model-y", "q1", "Prompt 1", "Answer 1 by y", "0.5"],
    ["model-y", "q2", "Prompt 2", "Answer 2 by y", "0.6"],
    ["model-x", "q2", "Prompt 2", "Answer 2 by x", ""],
    ["model-x", "q1", "Prompt 1", "Answer 1 by x", "0.8"],
]


def prefers_x(task):
    x = slot_of(task, "model-x")
    return {"better": x, "correct": {slot: "yes" if slot == x else "no" for slot in task.slots}}


@pytest.fixture
def long_table(tmp_path):
    with make_study(tmp_path, output_settings(BETTER, CORRECT, overlap=1)) as study:
        study.add(write_csv(tmp_path / "long.csv", LONG), id_column="qid", system_column="model")
        yield study


def test_a_long_table_keeps_a_row_for_each_output_with_that_outputs_cells_and_label(long_table):
    rate_all(long_table, prefers_x)
    rows = exported_csv(long_table)
    assert [row[:5] for row in rows] == LONG
    assert [row[5] for row in rows] == ["better", *["model-x is better"] * 4]
    assert [row[8] for row in rows] == ["correct", "no", "no", "yes", "yes"]


def test_a_long_export_is_added_again_as_its_first_file_was(long_table, tmp_path):
    rows = exported_csv(long_table)
    assert long_table.add(tmp_path / "out.csv").unchanged == 4
    assert exported_csv(long_table) == rows


def test_one_systems_file_that_made_the_items_keeps_its_column_of_outputs(tmp_path):
    with make_study(tmp_path, output_settings()) as study:
        for system in ("x", "y"):
            lines = [{"prompt": "Hi", "response": f"By {system}", "generator": system}]
            study.add(write_jsonl(tmp_path / f"{system}.jsonl", lines), system=system)
        rows = exported_csv(study)
        assert [row[:4] for row in rows] == [
            ["prompt", "response", "generator", "outputs.y"],
            ["Hi", "By x", "x", "By y"],
        ]
        assert study.add(tmp_path / "out.csv").unchanged == 1


def test_outputs_that_join_a_long_table_later_get_rows_at_its_end(long_table, tmp_path):
    long_table.add(write_jsonl(tmp_path / "z.jsonl", [{"id": "q2", "output": "By z"}]), system="model-z")
    assert [row[:5] for row in exported_csv(long_table)] == [*LONG, ["model-z", "q2", "Prompt 2", "By z", ""]]


def test_erasing_an_item_takes_its_rows_out_of_the_export_and_the_file(long_table):
    long_table.record.erase_items("q1")
    assert [row[:5] for row in exported_csv(long_table)] == [LONG[0], LONG[2], LONG[3]]
    assert b'"0.8"' not in long_table.path.read_bytes()


def test_a_row_for_each_item_has_columns_for_each_system_and_each_pair(tmp_path):
    with make_study(tmp_path, output_settings(BETTER, CORRECT, overlap=1), output_items(1)) as study:
        rate_all(study, prefers_x)
        (row,) = study.rows("dataset")
        assert row["outputs"] == output_items(1)[0]["outputs"]
        assert [row["better"], row["correct.model-x"], row["correct.model-y"]] == ["model-x is better", "yes", "no"]
    with make_study(tmp_path, output_settings(overlap=1), [{"id": "q1", "prompt": "Hi"}], name="three") as study:
        for system in "abc":
            study.add(write_jsonl(tmp_path / "own.jsonl", [{"id": "q1", "output": f"{system}!"}]), system=system)
        rate_all(study, {"better": "tie"})
        header, row = exported_csv(study)
    assert header[:5] == ["id", "prompt", "outputs.a", "outputs.b", "outputs.c"]
    assert header[5::3] == ["better.a vs b", "better.a vs c", "better.b vs c"]
    assert row[5::3] == ["About the same"] * 3


def test_each_kind_of_answer_is_readable_and_kinds_of_nothing_stay_apart(tmp_path):
    questions = [
        TOPIC,
        SCORE,
        TOPIC | {"name": "tags", "type": "multi_choice"},
        TOPIC | {"name": "none", "type": "multi_choice"},
        TOPIC | {"name": "moot"},
        TOPIC | {"name": "follow", "when": {"question": "topic", "values": ["o"]}},
        {"name": "names", "type": "spans", "options": ["word"]},
    ]
    span = {"start": 0, "end": 4, "label": "word"}
    answers = {"topic": "b", "score": 4, "tags": ["b", "o"], "none": [], "moot": NOT_APPLICABLE, "names": [span]}
    with judged_study(tmp_path, text_settings(*questions), answers, answers) as study:
        flat = dict(zip(*exported_csv(study), strict=True))
        (row,) = study.rows("dataset")
    assert [flat[name] for name in ("tags", "none", "moot", "follow", "follow.status", "names.votes")] == [
        "Billing; Other",
        "None of these",
        "Not applicable",
        "",
        "not_asked",
        "1 mark (2)",
    ]
    assert json.loads(flat["names"]) == row["names"] == [span | {"text": "Text"}]
    assert [row["score"], row["score.votes"], row["tags"], row["none"]] == [4, [4, 4], ["Billing", "Other"], []]


def test_masked_private_data_stays_masked_in_every_column(tmp_path):
    lines = [{"id": "q1", "text": "Write to jo.doe@gmail.com now", "from": "jo.doe@gmail.com"}]
    with make_study(tmp_path, text_settings(), lines) as study:
        (finding,) = study.checks.find()
        study.checks.remedy(finding, "mask")
        assert exported_csv(study)[1][:3] == ["q1", "Write to [e-mail] now", "[e-mail]"]


def test_the_export_counts_as_an_early_look_at_hidden_results(long_table):
    long_table.protocol.hide()
    rate_all(long_table, prefers_x)
    exported_csv(long_table)
    assert len(long_table.protocol.state().looks) == 1


def test_a_sample_exports_its_rows_in_the_files_order_and_says_so(tmp_path):
    with make_study(tmp_path, text_settings()) as study:
        study.add(write_jsonl(tmp_path / "all.jsonl", text_items(30)), sample=5)
        numbers = [int(row["id"][1:]) for row in study.rows("dataset")]
        assert any("sample" in notice for notice in study.export(to=tmp_path / "out.csv").notices)
    assert len(numbers) == 5
    assert numbers == sorted(numbers)


def test_a_folder_of_images_gives_their_paths_and_is_not_copied(tmp_path):
    folder = tmp_path / "photos"
    (folder / "cats").mkdir(parents=True)
    write_medium(folder / "cats", "image", "tom")
    with make_study(tmp_path, text_settings() | {"fields": [{"name": "photo", "kind": "image"}]}) as study:
        study.add(folder)
        assert [row[:3] for row in exported_csv(study)] == [
            ["id", "image", "folder"],
            ["cats/tom", "cats/tom.png", "cats"],
        ]
        assert study.dataset_path() == tmp_path / "photos-labelled.csv"
    assert not (tmp_path / "out_media").exists()


def test_a_source_that_recorded_no_layout_gives_id_fields_metadata_and_gold(tickets):
    with tickets.together():
        tickets._file.run("DELETE FROM secrets WHERE key GLOB 'layout *' OR key GLOB 'row *'")
    assert list(tickets.dataset().columns) == [
        "id",
        "text",
        "Received",
        "Amount",
        "Paid",
        "Zip",
        "gold.topic",
        *RESULTS,
    ]
    assert list(tickets.dataset()["id"])[:3] == [17, 3, "007"]
    assert tickets.dataset_path().name == "tickets-labelled.xlsx"


def test_the_command_exports_the_dataset_unless_told_otherwise(tickets, tmp_path):
    result = CliRunner().invoke(main, ["export", str(tickets.path), "-o", str(tmp_path / "out.xlsx")])
    assert result.exit_code == 0, result.output
    assert read_sheet(tmp_path / "out.xlsx")[0] == SHEET[0] + RESULTS


def test_coco_keeps_the_file_names_and_the_ids_of_images_and_categories(tmp_path):
    (tmp_path / "in/images/day").mkdir(parents=True)
    Image.new("RGB", (60, 40)).save(tmp_path / "in/images/day/0042.jpg")
    original = {
        "images": [{"id": 42, "file_name": "day/0042.jpg", "width": 60, "height": 40}],
        "annotations": [{"id": 1, "image_id": 42, "category_id": 90, "bbox": [1, 2, 30, 20]}],
        "categories": [
            {"id": 18, "name": "dog", "supercategory": "animal"},
            {"id": 90, "name": "brush", "supercategory": ""},
        ],
    }
    (tmp_path / "in/instances.json").write_text(json.dumps(original))
    Study.convert(tmp_path / "coco.study", tmp_path / "in")
    with Study.open(tmp_path / "coco.study") as study:
        box = {"label": "brush", "x": 1, "y": 2, "width": 30, "height": 20}
        rate_all(study, {"objects": [box]}, {"objects": [box]})
        study.export("coco", tmp_path / "out.json")
    written = json.loads((tmp_path / "out.json").read_text(encoding="utf-8"))
    assert written["images"] == [original["images"][0] | {"item": "42"}]
    assert written["categories"] == original["categories"]
    assert written["annotations"][0]["category_id"] == 90
    assert [path.name for path in (tmp_path / "out_media").rglob("*")] == ["day", "0042.jpg"]


def test_a_csv_file_with_semicolons_comes_back_with_them_and_reads_again(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("id;text;price\nq1;Hello, you;1,5\nq2;=1+1;2,5\n", encoding="utf-8")
    with make_study(tmp_path, text_settings()) as study:
        study.add(source)
        rate_all(study, {"label": "cat"}, {"label": "cat"})
        study.export("dataset", to=tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row[:4] for row in csv.reader(file, delimiter=";")]
    assert rows == [["id", "text", "price", "label"], ["q1", "Hello, you", "1,5", "cat"], ["q2", "'=1+1", "2,5", "cat"]]
    assert [row.cells["text"] for row in table_reader.read(tmp_path / "out.csv")] == ["Hello, you", "=1+1"]
