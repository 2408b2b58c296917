"""Correcting items by adding the corrected sheet."""

import pytest
from click.testing import CliRunner
from samples import picture
from studies import (
    labels_of,
    make_study,
    output_items,
    output_settings,
    rate,
    text_settings,
    write_csv,
    write_medium,
)

from annotator import InputError, Study
from annotator.cli import main
from annotator.lead.ingest.updates.same_cell import is_same

TEXTS = ["The cat sat on teh mat", "Dogs bark at night", "A wren sings early", "Fish swim upstream"]
FIXED = "The cat sat on the mat"


def sheet(folder, rows, header=("id", "text")):
    return write_csv(folder / "items.csv", [header, *rows])


def study_of(folder, rows, header=("id", "text")):
    study = make_study(folder, text_settings(overlap=1))
    study.add(sheet(folder, rows, header))
    study.assign(["r1"])
    rate(study.rate_as("r1"), {"label": "cat"})
    return study


def changes(added):
    return [(change.item, change.column, change.old, change.new) for change in added.corrected.changes]


def test_changed_rows_correct_new_ids_are_added_and_missing_rows_are_counted(tmp_path):
    study = study_of(tmp_path, enumerate(TEXTS, 1))
    path = sheet(tmp_path, [(1, FIXED), (2, TEXTS[1]), (5, "Owls hoot")])
    with pytest.raises(InputError, match="--update"):
        study.add(path)
    preview = study.add(path, update=True, dry_run=True)
    assert (study.corrections(), study.status().items) == ([], 4)
    added = study.add(path, update=True, keep_judgments=True)
    assert changes(added) == changes(preview) == [("1", "text", TEXTS[0], FIXED)]
    assert (added.items, added.unchanged, added.corrected.missing) == (1, 1, 2)
    assert [status for _, status in labels_of(study)] == [*["single"] * 4, "pending"]
    entries = len(study.record.entries())
    assert changes(study.add(path, update=True)) == []
    assert len(study.record.entries()) == entries


def test_an_emptied_cell_removes_its_value_and_a_missing_column_does_not(tmp_path):
    study = study_of(tmp_path, [("a", "A", "pets", "web", "cat")], ("id", "text", "topic", "source", "gold.label"))
    added = study.add(sheet(tmp_path, [("a", "", "")], ("id", "topic", "gold.label")), update=True)
    assert changes(added) == [("a", "metadata.topic", "pets", None), ("a", "gold.label", "cat", None)]
    assert list(study.rows("items")) == [{"id": "a", "text": "A", "source": "web"}]


def test_an_id_that_is_in_the_sheet_twice_with_other_cells_is_refused(tmp_path):
    study = study_of(tmp_path, enumerate(TEXTS, 1))
    with pytest.raises(InputError, match=r"line 3.*earlier row"):
        study.add(sheet(tmp_path, [(1, TEXTS[0]), (1, TEXTS[1])]), update=True)
    assert study.corrections() == []


def test_a_sheet_that_excel_saved_again_corrects_nothing(tmp_path):
    header = ("id", "text", "price", "day", "seen")
    study = study_of(tmp_path, [("007", "Łódź,\nthen café", "1.50", "2024-03-09", "true")], header)
    path = tmp_path / "saved.csv"
    path.write_bytes('id;text;price;day;seen\r\n7;"?ód?,\r\nthen café ";1,5;09.03.2024;TRUE\r\n'.encode("cp1252"))
    added = study.add(path, update=True, encoding="cp1252")
    assert (changes(added), added.items, added.unchanged) == ([], 0, 1)
    assert "metadata.price of " in str(added)


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("1234.50", "1234,5", True),
        ("50%", "0.5", True),
        ("0.12345678901234", "0.123456789", True),
        ("123456789012345678", "1.23457E+17", True),
        ("2024-03-09 14:05:59", "3/9/2024 14:05", True),
        (12.0, "12", True),
        ("2024-03-09", "9 Mar 2024", True),
        ("2024-03-09", "45360", True),
        ("2024-11-23", "23-11-2024", True),
        ("100", "100,000", False),
        ("100,000", "100", False),
        ("25", "25.000", False),
        ("1.500", "1500", False),
        ("3.9", "3.90", False),
        ("7", "007", False),
        ("45360", "2024-03-09", False),
        ("1.5", "15", False),
        ("0.123", "0.12", False),
        ("1234567890", "1234567891", False),
        ("1/2/2024", "2/1/2024", False),
        ("2024-03-09", "2024-03-10", False),
        ("Paris", "paris", False),
        ("Why.", "Why?", False),
        ("a  b", "a b", False),
    ],
)
def test_a_value_is_told_from_its_spelling(old, new, same):
    assert is_same(old, new) is same


def test_without_ids_a_changed_row_corrects_the_item_whose_place_it_has(tmp_path):
    study = study_of(tmp_path, [[text] for text in TEXTS], ["text"])
    ids = [row["id"] for row in study.rows("items")]
    path = sheet(tmp_path, [[text] for text in (FIXED, *TEXTS[1:], "Owls hoot")], ["text"])
    with pytest.raises(InputError, match="--update"):
        study.add(path)
    added = study.add(path, update=True, keep_judgments=True)
    assert (changes(added), added.items) == ([(ids[0], "text", TEXTS[0], FIXED)], 1)
    assert study.add(path).unchanged == 5


def test_without_ids_changed_metadata_finds_its_item_in_any_order(tmp_path):
    study = study_of(tmp_path, [(text, "old") for text in TEXTS], ("text", "topic"))
    rows = [(text, "new" if text == TEXTS[1] else "old") for text in reversed(TEXTS)]
    added = study.add(sheet(tmp_path, rows, ("text", "topic")), update=True)
    assert ([change[1:] for change in changes(added)], added.items) == ([("metadata.topic", "old", "new")], 0)


def test_without_ids_a_changed_row_that_has_moved_is_refused_and_not_added_twice(tmp_path):
    study = study_of(tmp_path, [[text] for text in TEXTS], ["text"])
    with pytest.raises(InputError, match="no id"):
        study.add(sheet(tmp_path, [[text] for text in (*TEXTS[1:], FIXED)], ["text"]), update=True)
    assert study.status().items == 4


def test_a_column_of_known_ids_is_found_without_being_named(tmp_path):
    study = make_study(tmp_path, text_settings())
    header = ("ticket", "text")
    study.add(sheet(tmp_path, enumerate(TEXTS, 1), header), id_column="ticket")
    path = sheet(tmp_path, enumerate([FIXED, *TEXTS[1:]], 1), header)
    with pytest.raises(InputError, match="--update"):
        study.add(path)
    assert changes(study.add(path, update=True)) == [("1", "text", TEXTS[0], FIXED)]
    assert study.add(sheet(tmp_path, [(1, "Owls hoot"), (2, "Bees hum")], header)).items == 2


def test_a_later_file_of_new_rows_takes_its_ids_from_the_known_column(tmp_path):
    study = make_study(tmp_path, text_settings())
    header = ("Ticket ID", "text")
    rows = list(zip(["001", "002", "0020", "0021"], TEXTS, strict=True))
    study.add(sheet(tmp_path, rows[:2], header), id_column="Ticket ID")
    with pytest.raises(InputError, match="line 3"):
        study.add(sheet(tmp_path, [rows[2], ("", "It has no id")], header))
    assert study.add(sheet(tmp_path, rows[2:], header)).items == 2
    assert study.add(sheet(tmp_path, rows, header)).items == 0
    assert [row["id"] for row in study.rows("items")] == ["001", "002", "0020", "0021"]


def test_later_images_take_their_ids_from_the_known_column_unless_others_have_those_ids(tmp_path):
    study = make_study(tmp_path, text_settings() | {"fields": [{"name": "photo", "kind": "image"}]})
    header = ("number", "photo")
    rows = [(1, picture(tmp_path / "1.png", "red")), (2, picture(tmp_path / "2.png", "blue"))]
    study.add(sheet(tmp_path, rows[:1], header), id_column="number")
    study.add(sheet(tmp_path, rows[1:], header))
    assert study.add(sheet(tmp_path, rows, header)).items == 0
    assert [row["id"] for row in study.rows("items")] == ["1", "2"]
    picture(tmp_path / "1.png", "green")
    assert study.add(sheet(tmp_path, rows[:1], header)).items == 1


def test_a_required_field_cannot_be_emptied(tmp_path):
    study = study_of(tmp_path, enumerate(TEXTS, 1))
    with pytest.raises(InputError, match="is empty"):
        study.add(sheet(tmp_path, [(1, "")]), update=True)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl"])
def test_an_export_of_the_items_corrects_nothing(tmp_path, ending):
    items = [item | {"rank": 1.5, "tags": ["a"], "gold": {"better": "model-x"}} for item in output_items(2)]
    study = make_study(tmp_path, output_settings(), items)
    study.export("items", tmp_path / f"export.{ending}")
    added = study.add(tmp_path / f"export.{ending}", update=True)
    assert (changes(added), added.unchanged) == ([], 2)


def test_one_systems_file_corrects_its_outputs(tmp_path):
    study = make_study(tmp_path, output_settings(), output_items(2))
    path = sheet(tmp_path, [("q1", "Better by x"), ("q2", "Answer 2 by x")], ("id", "output"))
    added = study.add(path, system="model-x", update=True)
    assert changes(added) == [("q1", "outputs.model-x", "Answer 1 by x", "Better by x")]


def test_another_image_under_the_same_path_is_a_correction(tmp_path):
    settings = text_settings() | {"fields": [{"name": "image", "kind": "image"}]}
    study = make_study(tmp_path, settings)
    path = sheet(tmp_path, [(name, write_medium(tmp_path, "image", name)) for name in "ab"], ("id", "image"))
    study.add(path)
    write_medium(tmp_path, "image", "b", shade=200)
    assert changes(study.add(path, update=True)) == [("b", "image", "b.png", "b.png")]


def test_gold_marks_that_were_left_as_they_were_on_changed_text_are_refused(tmp_path):
    study = make_study(tmp_path, text_settings({"name": "names", "type": "spans", "on": "text", "options": ["name"]}))
    gold = '[{"start": 0, "end": 3, "label": "name"}]'
    header = ("id", "text", "gold.names")
    study.add(sheet(tmp_path, [("a", "Ann sings", gold)], header))
    with pytest.raises(InputError, match="earlier text"):
        study.add(sheet(tmp_path, [("a", "Now Ann sings", gold)], header), update=True)


def test_the_command_shows_old_and_new_and_rates_again_by_default(tmp_path):
    study = study_of(tmp_path, enumerate(TEXTS, 1))
    study.close()
    arguments = ["add", str(study.path), str(sheet(tmp_path, [(1, FIXED)])), "--update"]
    for more, status in ((["--dry-run"], "single"), ([], "pending")):
        result = CliRunner().invoke(main, [*arguments, *more])
        assert result.exit_code == 0, result.output
        assert TEXTS[0] in result.output
        assert FIXED in result.output
        with Study.open(study.path) as again:
            assert labels_of(again)[0][1] == status


@pytest.mark.parametrize(
    ("answer", "status", "made"), [("keep", "single", 1), ("again", "pending", 1), ("cancel", "single", 0)]
)
def test_in_a_terminal_the_command_asks_before_it_writes(tmp_path, monkeypatch, answer, status, made):
    monkeypatch.setattr("annotator.cli.ingest.can_ask", lambda: True)
    study = study_of(tmp_path, enumerate(TEXTS, 1))
    CliRunner().invoke(main, ["add", str(study.path), str(sheet(tmp_path, [(1, FIXED)])), "--update"], input=answer)
    assert (labels_of(study)[0][1], len(study.corrections())) == (status, made)


def test_a_longer_id_of_the_same_number_is_a_new_item(tmp_path):
    study = study_of(tmp_path, [("1.1", TEXTS[0])])
    added = study.add(sheet(tmp_path, [("1.10", FIXED)]), update=True)
    assert (changes(added), added.items) == ([], 1)


def test_a_shortened_id_stands_for_an_item_only_if_the_content_agrees(tmp_path):
    study = study_of(tmp_path, [("01", TEXTS[0]), ("02", TEXTS[1]), ("1.10", TEXTS[2])])
    assert changes(study.add(sheet(tmp_path, [(1, FIXED), (2, TEXTS[1])]), update=True)) == [
        ("01", "text", TEXTS[0], FIXED)
    ]
    with pytest.raises(InputError, match="may be a new one"):
        study.add(sheet(tmp_path, [("1.1", TEXTS[2] + "!")]), update=True)
    added = study.add(sheet(tmp_path, [("1.1", "Owls hoot"), ("02", TEXTS[1]), (2, TEXTS[1] + "!")]), update=True)
    assert (changes(added), added.items) == ([], 2)


def test_another_column_is_never_taken_for_the_ids(tmp_path):
    study = study_of(tmp_path, [(1, TEXTS[0], 2), (2, TEXTS[1], 1)], ("id", "text", "user_id"))
    added = study.add(sheet(tmp_path, [(FIXED, 2), (TEXTS[1], 1)], ("text", "user_id")), update=True)
    assert changes(added) == [("1", "text", TEXTS[0], FIXED)]
    assert study.add(sheet(tmp_path, [(TEXTS[1], 2), ("Owls hoot", "")], ("text", "rerun_of"))).items == 2


@pytest.mark.parametrize("header", [("id", "text"), ("topic", "text")])
@pytest.mark.parametrize("update", [True, False])
def test_a_value_that_was_corrected_in_place_is_not_put_back(tmp_path, header, update):
    study = study_of(tmp_path, enumerate(TEXTS), header)
    study.correct(next(iter(study.rows("items")))["id"], {"text": FIXED, f"metadata.{header[0]}": "x"})
    added = study.add(tmp_path / "items.csv", update=update)
    assert (added.items, added.unchanged, len(study.corrections())) == (0, 4, 2)
    assert "Your correction stays: text of " in str(added)


def test_a_sheet_can_take_back_what_a_sheet_corrected(tmp_path):
    study = study_of(tmp_path, [(1, TEXTS[0])])
    study.add(sheet(tmp_path, [(1, FIXED)]), update=True)
    assert changes(study.add(sheet(tmp_path, [(1, TEXTS[0])]), update=True)) == [("1", "text", FIXED, TEXTS[0])]


def test_one_systems_column_is_not_remembered_where_another_file_had_it_too(tmp_path):
    study = make_study(tmp_path, output_settings())
    header = ("id", "prompt", "answer")
    study.add(sheet(tmp_path, [("q", "P", "by x")], header), columns={"outputs.model-x": "answer"})
    path = sheet(tmp_path, [("q", "P", "by y")], header)
    study.add(path, columns={"outputs.model-y": "answer"})
    study.add(path, update=True)
    assert next(iter(study.rows("items")))["outputs"] == {"model-x": "by x", "model-y": "by y"}


def test_a_sheet_is_refused_if_earlier_files_had_its_field_in_different_columns(tmp_path):
    study = make_study(tmp_path, text_settings())
    header = ("id", "en", "de")
    study.add(write_csv(tmp_path / "a.csv", [header, ("a", "dog", "Hund")]), columns={"text": "en"})
    second = write_csv(tmp_path / "b.csv", [header, ("b", "cat", "Katze")])
    study.add(second, columns={"text": "de"})
    study.export("dataset", tmp_path / "out.csv")
    for path in (second, tmp_path / "out.csv"):
        with pytest.raises(InputError, match="in different columns"):
            study.add(path, update=True)
    assert changes(study.add(second, columns={"text": "de"}, update=True)) == []
    assert study.corrections() == []


def test_ids_that_pandas_wrote_with_a_point_are_the_known_items(tmp_path):
    study = study_of(tmp_path, [("1001", TEXTS[0]), ("1002", TEXTS[1])])
    added = study.add(sheet(tmp_path, [("1001.0", FIXED), ("1002.0", TEXTS[1])]), update=True)
    assert added.items == 0
    assert changes(added) == [("1001", "text", TEXTS[0], FIXED)]
