from studies import make_study, text_items, text_settings

from annotator.model.values import Cell
from annotator.rater.clock import IDLE_AFTER, ActiveClock


def test_active_time_leaves_out_idling_and_time_in_other_windows():
    now = [0.0]
    clock = ActiveClock(lambda: now[0])
    clock.restart()
    for seconds, then in (
        (10, clock.touch),
        (3600, clock.touch),
        (5, clock.pause),
        (30, clock.touch),
        (2, clock.touch),
    ):
        now[0] += seconds
        then()
    assert clock.read() == 10 + IDLE_AFTER + 5 + 2


def test_a_draft_comes_back_with_its_time(tmp_path):
    packet = make_study(tmp_path, text_settings(overlap=1), text_items(2), ["r1"]).rate_as("r1")
    sitting = packet.sitting()
    sitting.clock.restart(40)
    sitting.answer(Cell("label"), "dog")
    sitting.save()
    task = sitting.task
    later = packet.sitting()
    later.submit()
    assert packet.judgment(task).answers == {"label": "dog"}
    assert packet.judgment(task).seconds >= 40


def test_skipping_a_judged_task_keeps_its_judgment_and_drops_the_change(tmp_path):
    packet = make_study(tmp_path, text_settings(overlap=1), text_items(2), ["r1"]).rate_as("r1")
    sitting = packet.sitting()
    task = sitting.task
    sitting.answer(Cell("label"), "dog")
    sitting.submit()
    sitting.back()
    sitting.answer(Cell("label"), "cat")
    sitting.save()
    sitting.skip()
    assert packet.judgment(task).answers == {"label": "dog"}
    assert sitting.unsubmitted() == []
    assert sitting.progress == packet.progress()
