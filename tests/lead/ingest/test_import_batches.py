"""Tables whose rows are alike, or so many that they are checked and stored in batches."""

import json
import random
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
