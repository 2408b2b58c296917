"""Collecting reads tasks in batches and checks each distinct answer once. No fault may slip through by that."""

import json
import sqlite3
from contextlib import closing

import pytest
from studies import make_study, text_items, text_settings

from annotator import Packet
from annotator.store import row_batches

SCALE = {"name": "label", "type": "scale", "min": 1, "max": 5}
OWN_OPTIONS = {"name": "label", "type": "choice", "options_from": ["a", "b", "c"]}
SPANS = {"name": "label", "type": "spans", "on": "text", "options": ["word"]}


def judged_packet(study, folder, answer):
    (path,) = study.packets(folder / "out")
    with Packet.open(path) as packet:
        for task in list(packet.tasks()):
            packet.submit(task, {"label": answer(task)})
    return path


def edit(path, sql, *parameters):
    with closing(sqlite3.connect(path)) as file, file:
        return file.execute(sql, parameters).fetchall()


def study_of(folder, question, items):
    fields = [{"name": "text"}, *({"name": name, "required": False} for name in question.get("options_from", ()))]
    return make_study(folder, {"fields": fields, "questions": [question], "plan": {"overlap": 1}}, items, "r1")


def assert_refused_after_the_answer_passed(study, path, fitting_task, answers):
    """Collect one task's judgment, and then the same packet with `answers` on all its other tasks."""
    whole = path.read_bytes()
    edit(path, "DELETE FROM judgments WHERE task != ?", fitting_task)
    assert study.collect(path).new == 1
    path.write_bytes(whole)
    edit(path, "UPDATE judgments SET answers = ? WHERE task != ?", answers, fitting_task)
    (refused,) = study.collect(path).refused
    assert "never offered" in refused.refusal
    assert len(study.judgments()) == 1


def test_true_does_not_pass_for_the_point_1(tmp_path):
    study = study_of(tmp_path, SCALE, text_items(2))
    path = judged_packet(study, tmp_path, lambda _: 1)
    ((task,),) = edit(path, "SELECT min(task) FROM judgments")
    assert_refused_after_the_answer_passed(study, path, task, json.dumps({"label": True}))


def test_an_option_of_one_item_does_not_pass_on_an_item_that_lacks_it(tmp_path):
    items = [{"text": "Three", "a": "x", "b": "y", "c": "z"}, {"text": "Two", "a": "x", "b": "y"}]
    study = study_of(tmp_path, OWN_OPTIONS, items)
    path = judged_packet(study, tmp_path, lambda task: max(task.fields.keys() - {"text"}))
    ((task, answers),) = edit(path, """SELECT task, answers FROM judgments WHERE answers LIKE '%"c"%'""")
    assert_refused_after_the_answer_passed(study, path, task, answers)


def test_a_span_of_one_text_does_not_pass_on_a_shorter_text(tmp_path):
    study = study_of(tmp_path, SPANS, [{"text": "A rather long text"}, {"text": "Short"}])
    path = judged_packet(study, tmp_path, lambda task: [{"start": 0, "end": len(task.fields["text"]), "label": "word"}])
    ((task, answers),) = edit(path, "SELECT task, answers FROM judgments WHERE answers LIKE '%18%'")
    assert_refused_after_the_answer_passed(study, path, task, answers)


@pytest.mark.parametrize(
    "fault", ["answers = '{}'", "task = task || char(0) || 'x'"], ids=["no answer", "a null character in its task"]
)
def test_a_fault_in_the_last_batch_refuses_the_earlier_batches_too(tmp_path, monkeypatch, fault):
    monkeypatch.setattr(row_batches, "SIZE", 4)
    study = make_study(tmp_path, text_settings(overlap=1), text_items(11), "r1")
    path = judged_packet(study, tmp_path, lambda _: "cat")
    whole = path.read_bytes()
    edit(path, f"UPDATE judgments SET {fault} WHERE task = (SELECT max(task) FROM judgments)")
    assert len(study.collect(path).refused) == 1
    assert len(study.judgments()) == 0
    path.write_bytes(whole)
    assert study.collect(path).new == 11
