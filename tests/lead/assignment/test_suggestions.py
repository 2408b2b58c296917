"""Answers that start from a model's, or from the text that they edit."""

import pytest
from studies import (
    BETTER,
    LABEL,
    add_items,
    make_study,
    output_items,
    output_settings,
    slot_of,
    text_items,
    text_settings,
)

from annotator import Packet
from annotator.model.tasks import Flag
from annotator.model.values import Cell

WHY = {"name": "why", "type": "text", "about": "output"}
EDIT = {"name": "edit", "type": "text", "edit": True}
SUGGESTED = {"suggestions": {"better": "model-y", "why": {"model-x": "Zebra", "model-y": "Quagga"}}}


def suggested_study(folder, *, on):
    items = [item | SUGGESTED for item in output_items(4)]
    return make_study(folder, output_settings(BETTER, WHY, suggestions=on), items, "r1,r2")


def switch(study, *, on):
    study.configure(study.settings | {"plan": {"suggestions": on}})


def test_suggestions_reach_raters_in_their_slots_and_are_recorded(tmp_path):
    study = suggested_study(tmp_path, on=True)
    for path in study.packets(tmp_path / "out"):
        assert b"model-" not in path.read_bytes()
        with Packet.open(path) as packet:
            for task in packet.tasks():
                x = slot_of(task, "model-x")
                y = slot_of(task, "model-y")
                assert task.suggested == {"better": y, "why": {x: "Zebra", y: "Quagga"}}
                packet.submit(task, task.suggested)
    study.collect(tmp_path / "out")
    assert set(study.judgments()["seen"]) == {"suggestion"}
    found = study.measure()[0]
    assert (found.suggested, found.reading) == (8, None)
    assert "not independent" in found.note


@pytest.mark.parametrize("was_on", [False, True])
def test_with_the_switch_off_a_packet_holds_nothing_of_them(tmp_path, was_on):
    study = suggested_study(tmp_path, on=was_on)
    study.packet("r1", tmp_path / "first.packet")
    switch(study, on=False)
    first, second = (path.read_bytes() for path in study.packets(tmp_path / "out"))
    assert b"Zebra" not in first + second
    for rater in study.team:
        packet = study.rate_as(rater)
        packet.submit(next(packet.tasks()), {"better": "A", "why": {"A": "a", "B": "b"}})
    seen = {row["rater"]: row["seen"] for row in study.rows("judgments")}
    assert seen == {"r1": "suggestion" if was_on else None, "r2": None}


def test_suggestions_that_come_late_reach_the_tasks_that_were_not_sent(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(1), "r1,r2")
    study.packet("r1", tmp_path / "r1.packet")
    add_items(study, [text_items(1)[0] | {"suggestions": {"label": "dog"}}])
    switch(study, on=True)
    assert [next(study.rate_as(rater).tasks()).suggested for rater in study.team] == [{}, {"label": "dog"}]


def test_a_suggestion_that_a_changed_question_no_longer_offers_is_left_out(tmp_path):
    items = [
        item | {"suggestions": {"label": label}} for item, label in zip(text_items(2), ["cat", "bird"], strict=True)
    ]
    study = make_study(tmp_path, text_settings(overlap=1, suggestions=True), items, "r1")
    study.configure(text_settings(LABEL | {"options": ["cat", "dog"]}, overlap=1, suggestions=True))
    found = {task.fields["text"]: task.suggested for task in study.rate_as("r1").tasks()}
    assert found == {"Text 1": {"label": "cat"}, "Text 2": {}}


def test_an_edit_starts_from_its_text_and_the_export_says_how_much_changed(tmp_path):
    study = make_study(tmp_path, text_settings(EDIT, overlap=1), text_items(1), "r1")
    sitting = study.rate_as("r1").sitting()
    assert (sitting.draft.values, sitting.edited) == ({Cell("edit"): "Text 1"}, False)
    sitting.answer(Cell("edit"), "Test 1!!")
    sitting.submit()
    assert [row["edited"] for what in ("judgments", "labels") for row in study.rows(what)] == [3 / 8, 3 / 8]


def test_a_bad_item_drops_what_was_filled_in_or_half_done_and_keeps_the_rest(tmp_path):
    questions = BETTER, EDIT | {"about": "output"}, {"name": "order", "type": "ranking"}, LABEL
    items = [output_items(1)[0] | {"suggestions": {"better": "model-x"}}]
    study = make_study(tmp_path, output_settings(*questions, overlap=1, suggestions=True), items, "r1")
    sitting = study.rate_as("r1").sitting()
    sitting.answer(Cell("order"), ["B"])
    sitting.answer(Cell("label"), "cat")
    assert sitting.missing() == [Cell("order")]
    sitting.toggle(Flag.BAD_ITEM)
    sitting.set_note("Cut off.")
    sitting.submit()
    assert [row["value"] for row in study.rows("judgments")] == [None, None, None, None, "cat"]


def test_an_item_s_own_options_are_shuffled_for_each_task_and_the_order_is_exported(tmp_path):
    question = {"name": "key", "type": "choice", "options_from": list("abc"), "shuffle": True}
    settings = text_settings(question, overlap=1) | {"fields": [{"name": name} for name in "abc"]}
    study = make_study(tmp_path, settings, [{"a": f"a{n}", "b": "b", "c": "c"} for n in range(30)], "r1")
    packet = study.rate_as("r1")
    shown = {}
    for task in packet.tasks():
        shown[task.id] = [option.value for option in packet.form.questions["key"].offered(task)]
        packet.submit(task, {"key": "b"})
    assert {row["task"]: row["option_order"] for row in study.rows("judgments")} == shown
    assert len(set(map(tuple, shown.values()))) > 1
