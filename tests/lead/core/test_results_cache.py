"""What a large study keeps of its figures equals a fresh computation, whatever happens to it."""

import re
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest
from disks import read_only
from lead.core.test_any_history import PEOPLE, Simulation
from part_studies import one_rubric
from studies import add_items, make_study, output_items, output_settings, rate, text_items, text_settings

import annotator
from annotator import Study
from annotator.lead.core.cache import item_rows, results_cache
from annotator.store import triggers
from annotator.store.key import item_records, items, lead_decisions


def figures(study):
    cases = [(one, one.saw) for one in study.cases()]
    asked = study.analysis()._evidence.asked.values()
    answers = [(list(one.answers), list(one.verdicts), list(one.labels)) for one in asked]
    return study.status(), study.measure(), study.partings(), list(study.rows("labels")), cases, answers


def fresh(study):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(results_cache, "KEPT_FROM", 10**9)
        return figures(study)


@pytest.fixture
def worked_out(monkeypatch):
    """The ids of the items that are settled from now on."""
    names = []
    make = item_rows.ItemRows.__init__
    monkeypatch.setattr(item_rows.ItemRows, "__init__", lambda *given: names.append(given[3].item.name) or make(*given))
    return names


@pytest.fixture
def study(tmp_path, small_cache_blocks):
    with make_study(tmp_path, text_settings(), text_items(9), "r1,r2") as made:
        rate(made.rate_as("r1"), {"label": "cat"})
        rate(made.rate_as("r2"), lambda task: {"label": "dog" if task.fields["text"] > "Text 6" else "cat"})
        made.status()
        yield made


@pytest.mark.parametrize("seed", range(10))
def test_after_any_step_the_kept_figures_are_the_fresh_ones(tmp_path, small_cache_blocks, seed):
    run = Simulation(tmp_path, seed)
    study = run.study
    pick = run.chance.choice

    def undo():
        if any(row["expert"] for row in study.rows("labels")):
            study.undo_ruling()

    def set_aside():
        if (name := pick(PEOPLE[:3])) in {one.name for one in study.status().raters if one.set_aside}:
            study.panel.take_back(name)
        elif len(study.team) > 3:
            study.panel.set_aside(name, reason="Simulated.")

    def rate_some():
        study.assign([one for one in PEOPLE if one not in {r.name for r in study.status().raters if r.set_aside}])
        run.rate_some()

    steps = [
        *(rate_some, run.add_system, run.import_a_judgment, run.rule_one, undo, set_aside),
        lambda: study.exclude(pick(["q1", "q2"]), reason="Simulated."),
        lambda: study.include("q1", "q2"),
        lambda: study.escalate(pick(["q1", "q2"])),
        lambda: study.experts.give(study.cases()[:1], "expert-2"),
        lambda: study.experts.budget(pick([0, None])),
        lambda: study.configure(study.settings | {"plan": study.settings["plan"] | {"audit_rate": pick([0, 0.5])}}),
        lambda: add_items(study, [{"id": f"n{run.chance.random()}", "prompt": "New"}]),
    ]
    for step in run.chance.choices(steps, [6, 1, 1, 4, 1, 2, *[1] * 7], k=16):
        with suppress(annotator.InputError):  # Such as sending an excluded item to an expert.
            step()
        assert figures(study) == fresh(study)
        assert results_cache.matches_fresh_rows(study._file)
    assert study._file.value("SELECT count(*) FROM digest_blocks")


def test_only_the_items_that_changed_are_worked_out_again(study, worked_out):
    figures(study)
    assert worked_out == []
    case = study.cases()[0]
    study.rule(case, {"label": "dog"}, by="expert-1")
    add_items(study, text_items(1, start=10))
    with Study.open(study.path) as other:
        assert (other.status().cases, other.status().items) == (2, 10)
    assert worked_out == [case.item, "q10"]


def test_a_small_study_is_read_without_a_write(tmp_path):
    with make_study(tmp_path, text_settings(), text_items(9), "r1,r2") as study:
        before = study.path.read_bytes()
        figures(study)
        assert study.path.read_bytes() == before


def test_a_study_that_cannot_be_written_gives_the_same_figures(study):
    study.rule(study.cases()[0], {"label": "dog"}, by="expert-1")
    add_items(study, text_items(3, start=10))
    with read_only(study.path), Study.open(study.path) as other:
        assert figures(other) == fresh(other)
        assert (other.status().cases, other.status().items) == (2, 12)


def test_an_item_that_is_written_while_it_is_worked_out_stays_stale(study, monkeypatch):
    case = study.cases()[0]
    keep = results_cache._CachePass._store
    study.escalate(case.item)

    def rule():
        with Study.open(study.path) as other:
            other.rule(other.case(case.id), {"label": "bird"}, by="expert-1")

    def late(*given):
        monkeypatch.setattr(results_cache._CachePass, "_store", keep)
        (thread := threading.Thread(target=rule)).start()
        thread.join()
        keep(*given)

    monkeypatch.setattr(results_cache._CachePass, "_store", late)
    assert study.status().cases == 3
    assert study.status().cases == 2


def test_an_erasure_leaves_nothing_in_it(study):
    packet = study.rate_as("r1")
    task = next(one for one in packet.tasks(include_done=True) if one.fields["text"] == "Text 9")
    packet.submit(task, {"label": "cat"}, note="Whiskers sent me.")
    study.cases()
    assert study._file.value("SELECT count(*) FROM digest_blocks WHERE terms LIKE '%Whiskers%'") == 1
    study.record.erase_items("q9")
    assert b"Whiskers" not in study.path.read_bytes()
    assert figures(study) == fresh(study)


def test_verify_drops_what_another_program_has_outdated(study):
    with closing(sqlite3.connect(study.path)) as other, other:
        other.execute("""UPDATE judgments SET answers = '{"label":"cat"}'""")
    assert study.status().cases == 3
    found = annotator.verify(study.path)
    assert found.sound
    assert "were dropped" in str(found)
    assert study.status().cases == 0


def test_every_table_that_a_dossier_is_read_from_is_watched():
    source = "".join(Path(module.__file__).read_text(encoding="utf-8") for module in (item_records, lead_decisions))
    read = set(re.findall(r"(?:FROM|JOIN) ([a-z_]+)", source)) - {"json_each"}
    # A draft changes no figure. The others start the cache afresh, or are in its stamp.
    assert read - triggers.WATCHED.keys() == {"drafts", "rater_marks", "seat_twins"}


def test_every_column_of_a_task_but_its_state_is_watched(study):
    columns = {name for (name,) in study._file.rows("SELECT name FROM pragma_table_info('tasks')")}
    assert columns - set(triggers.TASK_COLUMNS) == {"state"}


def test_no_other_connection_commits_between_the_queries_of_a_chunk(study, monkeypatch):
    read_rulings = item_records.Chunk._read_rulings
    attempts = []

    def write_meanwhile(*given):
        with closing(sqlite3.connect(study.path, timeout=0)) as other:
            other.execute("INSERT INTO marks VALUES (NULL, 1, 'excluded', '', 0, '')")
            with pytest.raises(sqlite3.OperationalError, match="locked"):
                other.commit()
        attempts.append(1)
        read_rulings(*given)

    monkeypatch.setattr(item_records.Chunk, "_read_rulings", write_meanwhile)
    assert not any(records.marks for records in item_records.everything(study._file))
    assert attempts == [1]


def test_an_item_that_gained_an_output_since_it_was_read_is_read_again(tmp_path):
    with make_study(tmp_path, output_settings(), output_items(1, ("model-x", "model-y")), "r1,r2") as study:
        [item] = items.every(study._file)
        with Study.open(study.path) as other:
            add_items(other, [{"id": "q1", "output": "Late by z"}], system="model-z")
            other.assign()
        assert len(item_records.of_item(study._file, item).units) == 3


def test_answers_about_parts_count_towards_the_size_from_which_the_cache_is_stored(tmp_path, monkeypatch, worked_out):
    with one_rubric(tmp_path, {"met": ["yes", "no", "no"]}, {"met": ["yes", "yes", "no"]}) as study:
        monkeypatch.setattr(results_cache, "KEPT_FROM", 4)  # It has one item and two tasks.
        study.status()
        worked_out.clear()
        assert study.status().cases == 1
        assert worked_out == []
