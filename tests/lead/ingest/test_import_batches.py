"""Tables whose rows are alike, or so many that they are checked and stored in batches."""

import json
import random
import re
import sqlite3
from contextlib import closing

import pytest
from PIL import Image
from studies import make_study, text_items, text_settings, write_csv

from annotator import InputError, Study

HEADER = ("item", "rater", "value", "seconds")


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def many_votes():
    chance = random.Random(1)
    rows = [
        (f"q{item}", rater, chance.choice(["cat", "dog"]), chance.randint(1, 60))
        for item in range(1, 701)
        for rater in ("r1", "r2", "r3")
    ]
    chance.shuffle(rows)
    return rows


def test_each_of_many_shuffled_rows_keeps_its_item_rater_value_and_seconds(tmp_path):
    rows = many_votes()
    study = make_study(tmp_path, text_settings(), text_items(700))
    study.import_judgments(write_csv(tmp_path / "votes.csv", [HEADER, *rows]))
    stored = [tuple(row[column] for column in HEADER) for row in study.rows("judgments")]
    assert sorted(stored) == sorted(rows)


def test_a_bad_row_in_a_later_batch_is_named_by_its_line_and_nothing_is_stored(tmp_path):
    rows = many_votes()
    rows[-1] = (*rows[-1][:3], "soon")
    study = make_study(tmp_path, text_settings(), text_items(700))
    with pytest.raises(InputError, match="line 2101"):
        study.import_judgments(write_csv(tmp_path / "votes.csv", [HEADER, *rows]))
    assert list(study.rows("judgments")) == []


def test_a_row_like_an_earlier_one_is_refused_if_its_item_lacks_the_system(tmp_path):
    question = {"name": "correct", "type": "choice", "about": "output", "options": ["yes", "no"]}
    settings = {"title": "T", "fields": [{"name": "text"}], "outputs": {"show": "one"}, "questions": [question]}
    items = [{"id": "q1", "text": "A", "outputs": {"x": "a"}}, {"id": "q2", "text": "B", "outputs": {"y": "b"}}]
    votes = [("item", "rater", "system", "value"), ("q1", "r1", "x", "yes"), ("q2", "r1", "x", "yes")]
    with Study.create(tmp_path / "s.study", settings) as study:
        study.add(write_lines(tmp_path / "items.jsonl", items))
        with pytest.raises(InputError, match=r"line 3.*no output"):
            study.import_judgments(write_csv(tmp_path / "votes.csv", votes))


def test_an_image_that_a_skipped_row_named_first_is_stored_for_the_next_row(tmp_path):
    Image.new("RGB", (4, 4), "red").save(tmp_path / "a.png")
    rows = [{"id": "q1", "photo": "a.png", "gold": {"unasked": 1}}, {"id": "q2", "photo": "a.png"}]
    settings = text_settings() | {"fields": [{"name": "photo", "kind": "image"}]}
    with Study.create(tmp_path / "s.study", settings) as study:
        assert study.add(write_lines(tmp_path / "items.jsonl", rows), skip_bad=True).rejected == 1
    with closing(sqlite3.connect(tmp_path / "s.study")) as connection:
        assert connection.execute("SELECT count(*) FROM media").fetchone() == (1,)


def test_the_order_of_votes_follows_no_rater_who_was_imported_from_a_file_of_their_own(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(60))
    for rater, label in (("r1", "cat"), ("r2", "dog")):
        rows = [[f"q{number}", rater, label] for number in range(1, 61)]
        study.import_judgments(write_csv(tmp_path / f"{rater}.csv", [["item", "rater", "label"], *rows]))
    first_votes = {label for case in study.cases() for label in case.brief.votes[0].values.values()}
    assert first_votes == {"cat", "dog"}


def test_a_table_large_enough_to_be_staged_is_stored_in_its_order_and_can_be_followed_by_another(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(700))
    rows = [
        (f"q{item}", f"r{rater}", ("cat", "dog")[(item + rater) % 2], item + rater)
        for item in range(1, 701)
        for rater in range(12)
    ]
    first = [row for row in rows if row[1] < "r4"]
    second = [row for row in rows if row[1] >= "r4"]
    study.import_judgments(write_csv(tmp_path / "first.csv", [HEADER, *first]))
    study.import_judgments(write_csv(tmp_path / "second.csv", [HEADER, *second]))
    stored = [tuple(row[column] for column in HEADER) for row in study.rows("judgments")]
    assert sorted(stored) == sorted(rows)
    with closing(sqlite3.connect(study.path)) as connection:
        seconds = [value for (value,) in connection.execute("SELECT seconds FROM judgments ORDER BY rowid")]
    assert seconds == [row[3] for row in first + second]


@pytest.mark.parametrize("new_rows", [0, 5, 1500])
def test_a_known_id_is_found_however_many_new_rows_come_before_it(tmp_path, new_rows):
    study = make_study(tmp_path, text_settings(), text_items(80))
    rows = [{"id": f"new{number}", "text": "New"} for number in range(new_rows)]
    with pytest.raises(InputError, match=rf"line {new_rows + 1}: the id 'q80' is taken"):
        study.add(write_lines(tmp_path / "more.jsonl", [*rows, {"id": "q80", "text": "Changed"}]))


@pytest.mark.parametrize("between", [0, 9, 1500])
def test_an_id_that_a_second_file_repeats_is_found_whether_its_first_row_is_written_or_waits(tmp_path, between):
    study = make_study(tmp_path, text_settings(), text_items(80))
    rows = [{"id": f"new{number}", "text": "New"} for number in range(between + 1)]
    added = study.add(write_lines(tmp_path / "more.jsonl", [*rows, rows[-1], rows[0]]))
    assert (added.items, added.unchanged) == (between + 1, 2)


def test_rows_without_ids_that_disagree_are_named_by_their_lines_and_not_by_a_hash(tmp_path):
    settings = text_settings()
    column = f"gold.{settings['questions'][0]['name']}"
    table = write_csv(tmp_path / "items.csv", [("text", column), ("Purrs", "cat"), ("Barks", "dog"), ("Purrs", "dog")])
    with Study.create(tmp_path / "s.study", settings) as study, pytest.raises(InputError) as refusal:
        study.add(table)
    assert re.search(r"line 4: .*line 2", str(refusal.value))
    assert not re.search("'[0-9a-f]{16}'", str(refusal.value))
