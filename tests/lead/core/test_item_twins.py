"""Twins share the work of the results cache, and still get the rows that each would get alone."""

import random
import sqlite3
from contextlib import closing, suppress

import pytest
from studies import (
    BETTER,
    CORRECT,
    make_study,
    output_items,
    output_settings,
    rate,
    text_items,
    text_settings,
)

import annotator
from annotator.lead.core import routing, system_states
from annotator.lead.core.cache import item_rows, item_twins, results_cache
from annotator.lead.core.cache.cache_tables import CacheTable
from annotator.lead.core.cache.item_signatures import Signatures
from annotator.store.key.item_records import Chunk

PEOPLE = ["r1", "r2", "r3"]
PLANS = [
    {},
    {"on_disagreement": "merge", "route": []},
    {"on_disagreement": "extra_rater"},
    {"overlap_share": 0.5},
    {"audit_rate": 0.5},
    {"route_when": [{"metadata": "risk", "values": ["high"]}]},
    {"overlap": 3},
]


@pytest.fixture
def worked_out(monkeypatch):
    """The ids of the items that are worked out from now on."""
    names = []
    start = item_rows.ItemRows.__init__

    def noting(self, file, context, history, texts):
        names.append(history.item.name)
        start(self, file, context, history, texts)

    monkeypatch.setattr(item_rows.ItemRows, "__init__", noting)
    return names


def test_like_items_are_worked_out_once(tmp_path, worked_out):
    with make_study(tmp_path, text_settings(overlap=1), text_items(12), "r1,r2") as study:
        for rater in ("r1", "r2"):
            rate(study.rate_as(rater), {"label": "cat"})
        worked_out.clear()
        assert [rater.done for rater in study.status().raters] == [6, 6]
        assert len(worked_out) <= 2  # The day can change between two judgments.


def test_long_notes_are_not_remembered_for_later_twins(tmp_path):
    with make_study(tmp_path, text_settings(overlap=1), text_items(6), "r1") as study:
        packet = study.rate_as("r1")
        for task in packet.tasks():
            packet.submit(task, {"label": "cat"}, note=task.id * 50)
        signatures = Signatures(routing.context(study._file))
        assert signatures.of(Chunk.numbered(study._file, range(1, 7))) == [None] * 6
        assert len(signatures) <= 2  # The day can change between two judgments.


def test_every_table_says_which_columns_are_an_items_own():
    assert {*item_twins.OWN_COLUMNS, CacheTable.CASES} == set(CacheTable)


@pytest.mark.parametrize("in_pairs", [False, True])
@pytest.mark.parametrize("seed", range(len(PLANS)))
def test_near_twins_get_their_own_rows_after_any_step(tmp_path, small_cache_blocks, monkeypatch, seed, in_pairs):
    for module in ("lead.core.cache.results_cache", "store.key.cache_blocks"):
        monkeypatch.setattr(f"annotator.{module}.BLOCK", 16)
    chance = random.Random(seed)
    items = output_items(40, ("model-x", "model-y")) if in_pairs else text_items(40)
    items = [item | {"risk": chance.choice(["high", "low"])} for item in items]
    settings = output_settings(BETTER, **PLANS[seed]) if in_pairs else text_settings(**PLANS[seed])
    choices = [{"better": "A"}, {"better": "tie"}] if in_pairs else [{"label": "cat"}, {"label": "dog"}]

    def rate_some():
        study.assign()
        packet = study.rate_as(chance.choice(study.team))
        for task in packet.tasks():
            roll = chance.random()
            if roll < 0.05:
                packet.skip(task)
            elif roll < 0.9:
                flags = ["unsure"] if roll < 0.1 else []
                note = "A is by model-x." if 0.1 < roll < 0.15 else ""
                packet.submit(task, chance.choices(choices, [3, 1])[0], flags=flags, note=note)

    def rule_one():
        for case in study.cases()[:1]:
            study.rule(case, choices[0], by="expert-1")

    with make_study(tmp_path, settings, items, PEOPLE, seed=seed) as study:
        steps = [
            rate_some,
            rule_one,
            lambda: study.assign(chance.sample([*PEOPLE, "r4"], 3)),
            lambda: study.panel.set_aside(chance.choice(PEOPLE), reason="Simulated."),
            lambda: study.exclude(chance.choice(items)["id"], reason="Simulated."),
            lambda: study.experts.give(study.cases()[:1], "expert-2"),
        ]
        for step in [rate_some] * 3 + chance.choices(steps, [4, 1, 1, 1, 1, 1], k=7):
            with suppress(annotator.InputError):  # Such as giving tasks to a rater who is set aside.
                step()
            assert results_cache.matches_fresh_rows(study._file)


Q2_TASKS = "SELECT task FROM task_keys WHERE unit = (SELECT id FROM units WHERE item = 2)"
ONE_TASK = f"({Q2_TASKS} ORDER BY rowid LIMIT 1)"
DIFFERENCES = [
    f"""UPDATE judgments SET answers = '{{"better":"tie","correct":{{"A":"no","B":"no"}}}}' WHERE task = {ONE_TASK}""",
    f"UPDATE judgments SET flags = 'escalate' WHERE task = {ONE_TASK}",
    f"UPDATE judgments SET note = 'A is odd.' WHERE task = {ONE_TASK}",
    f"UPDATE judgments SET seen = 'suggestion' WHERE task = {ONE_TASK}",
    f"UPDATE judgments SET seen = 'answer' WHERE task = {ONE_TASK}",
    f"UPDATE judgments SET skipped = 1, answers = '{{}}' WHERE task = {ONE_TASK}",
    "UPDATE judgments SET seconds = NULL WHERE task IN (SELECT task FROM task_keys WHERE unit = 1)",
    f"UPDATE judgments SET seconds = 7, created = substr(created, 1, 11) || '01:02:03+00:00' WHERE task = {ONE_TASK}",
    f"UPDATE judgments SET created = '2020-01-01T00:00:00+00:00' WHERE task = {ONE_TASK}",
    f"UPDATE judgments SET id = 'page.' || id WHERE task = {ONE_TASK}",
    f"UPDATE judgments SET id = 'z' WHERE task = {ONE_TASK}",
    f"DELETE FROM judgments WHERE task = {ONE_TASK}",
    f"UPDATE task_keys SET purpose = 'gold' WHERE task = {ONE_TASK}",
    f"UPDATE task_keys SET sent = 1 WHERE task = {ONE_TASK}",
    f"UPDATE task_keys SET round = 2 WHERE task = {ONE_TASK}",
    f"UPDATE task_keys SET presentation = replace(presentation, 'order', 'unordered') WHERE task = {ONE_TASK}",
    f"""UPDATE task_keys SET presentation = '{{"order":[4,3]}}' WHERE task = {ONE_TASK}""",
    f"UPDATE tasks SET rater = 'judge' WHERE id = {ONE_TASK}",
    f"UPDATE tasks SET rater = 'aside' WHERE id = {ONE_TASK}",
    f"UPDATE tasks SET rater = 'left' WHERE id = {ONE_TASK}",
    f"UPDATE tasks SET rater = 'left', position = NULL WHERE id IN ({Q2_TASKS})",
    "UPDATE units SET planned = 0 WHERE item = 2",
    "UPDATE items SET planned = 0 WHERE id = 2",
    """UPDATE items SET gold = '{"better":"tie"}' WHERE id = 2""",
    "UPDATE outputs SET system = 'model-z' WHERE item = 2 AND system = 'model-y'",
    "UPDATE outputs SET run = 'second' WHERE item = 2 AND system = 'model-y'",
]


@pytest.mark.parametrize("overlap", [2, 3])
def test_one_stored_difference_keeps_two_items_apart(tmp_path, worked_out, overlap):
    settings = output_settings(BETTER, CORRECT)
    with make_study(tmp_path, settings, output_items(8, ("model-x", "model-y")), "r1,r2") as study:
        for rater, correct in (("r1", "yes"), ("r2", "no")):
            rate(study.rate_as(rater), {"better": "A", "correct": {"A": correct, "B": "no"}})
        study.configure(study.settings | {"plan": {"overlap": overlap}})
        with closing(sqlite3.connect(study.path)) as other:
            other.executescript("""
                INSERT INTO raters VALUES ('judge', 'j', 'judge', 0), ('aside', 'a', 'person', 0);
                INSERT INTO raters VALUES ('left', 'l', 'person', 0);
                INSERT INTO rater_marks VALUES (NULL, 'aside', 'set_aside', '', '');
                UPDATE task_keys SET presentation = (SELECT '{"order":' || outputs || '}' FROM units WHERE id = unit);
                UPDATE tasks SET position = NULL;
                UPDATE judgments SET seconds = 5, created = '2025-01-01T00:00:00+00:00',
                    id = (SELECT name FROM tasks t JOIN raters r ON r.id = t.rater WHERE t.id = task) || id;
            """)
        worked_out.clear()
        results_cache.read(study._file, CacheTable.COUNTS)
        assert len(worked_out) <= 2  # So the items are twins, but for the order in which the raters got them.
        for difference in DIFFERENCES:
            with study._file.trying():
                study._file.run(difference)
                assert study._file.value("SELECT changes()"), difference
                assert results_cache.matches_fresh_rows(study._file), difference


def test_items_that_the_plan_wants_fewer_raters_for_are_no_twins_of_the_others(tmp_path):
    with make_study(tmp_path, text_settings(overlap=1), text_items(20), "r1") as study:
        rate(study.rate_as("r1"), {"label": "cat"})
        study.configure(study.settings | {"plan": {"overlap": 2, "overlap_share": 0.5}})
        assert {row["status"] for row in study.rows("labels")} == {"single", "pending"}
        assert results_cache.matches_fresh_rows(study._file)


def test_items_that_a_system_is_held_back_on_are_no_twins_of_later_ones(tmp_path, monkeypatch):
    with make_study(tmp_path, output_settings(), output_items(4, ("model-x", "model-y"))) as study:
        monkeypatch.setattr(system_states, "held_back", lambda file: {"model-y": 2})
        counts = results_cache.read(study._file, CacheTable.COUNTS)[CacheTable.COUNTS].columns[0].values()
        assert counts[0] == counts[1] != counts[2] == counts[3]


def test_the_rows_are_the_same_when_the_originals_are_forgotten_after_each_block(
    tmp_path, small_cache_blocks, monkeypatch
):
    monkeypatch.setattr(item_twins, "_MOST_BYTES", 0)
    with make_study(tmp_path, text_settings(), text_items(20), "r1,r2") as study:
        for rater, label in (("r1", "cat"), ("r2", "dog")):
            rate(study.rate_as(rater), {"label": label})
        assert results_cache.matches_fresh_rows(study._file)
        assert len(study.cases()) == 20


def test_notes_that_differ_only_after_an_odd_character_keep_two_items_apart(tmp_path):
    with make_study(tmp_path, text_settings(), text_items(2), "r1,r2") as study:
        for rater, label in (("r1", "cat"), ("r2", "dog")):
            rate(study.rate_as(rater), {"label": label})
        notes = {unit: f'"\\\x00\n\U0001f600 {unit}' for unit in (1, 2)}
        with study.together():
            for unit, note in notes.items():
                sql = "UPDATE judgments SET note = ? WHERE task IN (SELECT task FROM task_keys WHERE unit = ?)"
                study._file.run(sql, note, unit)
        assert {case.id: case.brief.votes[0].note for case in study.cases()} == notes
