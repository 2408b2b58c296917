"""A change of settings either starts the results cache afresh, or changes none of its rows."""

import copy
import re
from dataclasses import fields, replace
from pathlib import Path

import pytest
from studies import make_study, output_items, rate

from annotator.lead.core import routing
from annotator.lead.core.cache import cache_stamp, results_cache

SETTINGS = {
    "title": "Answers",
    "fields": [{"name": "prompt"}],
    "outputs": {"show": "pair"},
    "questions": [
        {"name": "better", "type": "pairwise"},
        {"name": "correct", "type": "choice", "about": "output", "options": [{"value": "yes"}, "no"]},
        {"name": "score", "type": "scale", "min": 1, "max": 3},
    ],
}
INTAKE = {"questions": [{"name": "age", "type": "choice", "options": ["young", "old"]}]}
# Another value for each setting that is said to bear on no row, by its path.
CHANGES = {
    ("title",): "Another",
    ("care", "warning"): "Strong words.",
    ("care", "decline"): True,
    ("care", "break_minutes"): 20,
    ("care", "daily_tasks"): 2,
    ("care", "daily_minutes"): 1,
    ("rating", "grid"): "off",
    ("rating", "submit_on_key"): True,
    ("rating", "must_listen"): True,
    ("rating", "match_loudness"): True,
    ("rating", "waveforms"): False,
    ("fields", 0, "caption"): "Question",
    ("fields", 0, "direction"): "rtl",
    ("outputs", "direction"): "rtl",
    ("questions", 1, "prompt"): "Right?",
    ("questions", 1, "help"): "Check the sums.",
    ("questions", 0, "winner_caption"): "wins",
    ("questions", 0, "tie_caption"): "Level",
    ("questions", 1, "options", 0, "color"): "red",
    ("intake", "consent"): "I agree.",
    ("intake", "least_group"): 9,
    ("intake", "questions", 0, "prompt"): "How old?",
    ("intake", "questions", 0, "help"): "Roughly.",
    ("plan", "suggestions"): True,
    ("plan", "gold_rate"): 0.2,
    ("plan", "repeat_rate"): 0.2,
    ("plan", "answer_first"): True,
    ("plan", "feedback"): True,
}


def changed(table, path, value):
    table = copy.deepcopy(table)
    inner = table
    for key in path[:-1]:
        inner = inner.setdefault(key, {}) if isinstance(key, str) else inner[key]
    inner[path[-1]] = value
    return table


def dotted(path):
    return ".".join(key for key in path if isinstance(key, str))


@pytest.fixture
def study(tmp_path, small_cache_blocks):
    with make_study(tmp_path, SETTINGS, output_items(4, ("model-x", "model-y")), "r1,r2") as made:
        rate(made.rate_as("r1"), {"better": "A", "correct": {"A": "yes", "B": "yes"}, "score": 1})
        rate(made.rate_as("r2"), {"better": "tie", "correct": {"A": "no", "B": "yes"}, "score": 3}, note="Close.")
        made.configure(SETTINGS | {"intake": INTAKE})
        made.status()
        yield made


def stored(study):
    return [study._file.rows(f"SELECT * FROM {table}") for table in ("digest", "digest_blocks", "stale")]


def test_a_setting_without_bearing_rebuilds_nothing_and_leaves_the_rows_right(study):
    before = stored(study)
    table = study.settings
    for path, value in CHANGES.items():
        table = changed(table, path, value)
        study.configure(table)
        assert stored(study) == before, path
        assert results_cache.matches_fresh_rows(study._file), path
        assert stored(study) == before, path


def test_every_other_setting_changes_the_stamp(study):
    """The stamp reads the table of settings, so any value will do, also one that the reader would refuse."""
    manual = (Path(__file__).parents[3] / "docs" / "settings.md").read_text(encoding="utf-8")
    keys = set(re.findall(r"`([a-z_]+)`", manual)) | {path[-1] for path in CHANGES} | {"a_later_setting"}
    tables = {path[:-1] for path in CHANGES}
    context = routing.context(study._file)
    before = cache_stamp.stamp(study._file, context)
    without_bearing = set()
    for path in ((*table, key) for table in tables for key in keys):
        table = changed(context.settings.table, path, "another")
        other = replace(context, settings=replace(context.settings, table=table))
        if cache_stamp.stamp(study._file, other) == before:
            without_bearing.add(dotted(path))
    whole_tables = {name for name in without_bearing if name.split(".")[0] in ("care", "rating")}
    tried = {dotted(path) for path in CHANGES}
    assert without_bearing - whole_tables <= tried
    form = context.settings.form
    assert {f"care.{field.name}" for field in fields(form.care)} <= tried
    assert {f"rating.{field.name}" for field in fields(form.rating)} <= tried


def test_a_new_guideline_rebuilds_nothing(study):
    before = stored(study)
    study.configure(guideline="# Another guideline\n")
    assert study._file.value("SELECT count(*) FROM guidelines") == 2
    assert results_cache.matches_fresh_rows(study._file)
    assert stored(study) == before


def test_an_options_new_caption_shows_in_the_disagreements(study):
    study.configure(changed(study.settings, ("questions", 1, "options", 0, "caption"), "Right"))
    assert "Right against no" in str(study.partings())


def test_a_new_title_rebuilds_nothing_under_dawid_skene(study):
    study.configure(changed(study.settings, ("questions", 1, "merge"), "dawid-skene"))
    study.status()
    before = stored(study)
    study.configure(study.settings | {"title": "Another"})
    study.status()
    assert stored(study) == before
