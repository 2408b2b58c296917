"""Numbered seats and spares in real studies."""

from collections import Counter

import pytest
from studies import add_items, make_study, output_items, output_settings, rate

from annotator import Packet
from annotator.base.errors import InputError

THREE = ("model-x", "model-y", "model-z")
MOS = {"name": "mos", "type": "scale", "about": "output", "min": 1, "max": 5}
GOOD = {"mos": {"A": 4}}


def listening(folder, items=6, question=MOS, **plan):
    settings = output_settings(question, outputs={"show": "one"}, **{"on_disagreement": "merge"} | plan)
    return make_study(folder, settings, output_items(items, THREE) if isinstance(items, int) else items)


def heard(study, seat):
    """The item's number and the systems' last letters, for each task in order."""
    tasks = study.rate_as(seat).tasks(include_done=True)
    return [
        (int(task.fields["prompt"].split()[1]), "".join(one[-1] for one in task.outputs.values())) for task in tasks
    ]


def queues(study):
    return {seat.name: heard(study, seat.name) for seat in study.seats.all()}


def pending(study):
    return sum(row["status"] == "pending" for row in study.rows("labels"))


def test_seats_hear_each_sentence_once_and_set_the_overlap(tmp_path):
    study = listening(tmp_path)
    made = study.seats.make(10, spares=2)
    assert (made.seats[-1], made.spares, made.tasks) == ("seat-10", ("spare-01", "spare-02"), 6)
    assert study.settings["plan"]["overlap"] == 3
    for queue in queues(study).values():
        assert sorted(item for item, _ in queue) == [1, 2, 3, 4, 5, 6]
        assert sorted(system for _, system in queue[:3]) == ["x", "y", "z"]
    assert len({unit for seat in made.seats[:3] for unit in heard(study, seat)}) == 18
    assert len(study.packets(tmp_path / "out")) == 12


def test_pairs_come_both_ways_round_in_each_seat_and_for_each_unit(tmp_path):
    study = make_study(tmp_path, output_settings(), output_items(12, THREE))
    study.seats.make(12)
    for queue in queues(study).values():
        assert len({item for item, _ in queue}) == 12
        assert set(Counter(order for _, order in queue).values()) == {2}
    assert len({unit for queue in queues(study).values() for unit in queue}) == 12 * 6


def test_a_plan_can_want_every_output_in_each_seat(tmp_path):
    study = listening(tmp_path, 2)
    assert study.seats.make(2, once=False).tasks == 6


def test_no_one_waits_for_a_spare_and_what_it_does_counts(tmp_path):
    study = listening(tmp_path)
    made = study.seats.make(3, spares=3)
    study.packets(tmp_path / "out")
    assert [one.name for one in study.status().raters] == list(made.seats)
    for seat in made.seats:
        rate(study.rate_as(seat), GOOD)
    assert (pending(study), study.status().unassigned) == (0, 0)
    rate(study.rate_as("spare-01"), GOOD)
    assert len(study.judgments()) == 24


def test_a_spare_stands_in_with_the_packet_that_was_written(tmp_path):
    study = listening(tmp_path)
    study.seats.make(6, spares=3)
    study.packets(tmp_path / "out")
    share = sorted(heard(study, "seat-05"))
    for number in (1, 2, 3, 4, 6):
        rate(study.rate_as(f"seat-0{number}"), GOOD)
    called = study.seats.call_spare("seat-05")
    assert (called.spare, called.written, pending(study)) == ("spare-02", True, 6)
    assert sorted(heard(study, "spare-02")) == share
    with Packet.open(tmp_path / "out" / "spare-02.packet") as packet:
        rate(packet, GOOD)
    study.collect(tmp_path / "out")
    assert pending(study) == 0
    assert all(one.done == one.tasks for one in study.status().raters)
    for seat, why in (("seat-05", "already"), ("spare-01", "No one waits"), ("seat-01", "set the seat aside")):
        with pytest.raises(InputError, match=why):
            study.seats.call_spare(seat)


@pytest.mark.parametrize("erase", [False, True])
def test_the_share_of_a_seat_that_is_gone_waits_for_a_spare(tmp_path, erase):
    study = listening(tmp_path, 12)
    study.seats.make(6, tasks=6)
    before = queues(study)
    rate(study.rate_as("seat-02"), GOOD)
    if erase:
        study.record.erase_rater("seat-02")
    else:
        assert "Call a spare" in str(study.panel.set_aside("seat-02", reason="Too fast."))
    assert all(heard(study, seat) == before[seat] for seat in before if seat != "seat-02")
    (called,) = study.seats.fill_vacancies()
    assert (called.written, sorted(heard(study, called.spare))) == (False, sorted(before["seat-02"]))
    if not erase:
        study.panel.take_back("seat-02")
        assert "seat-02" not in study.team


def test_a_seat_that_is_retired_when_done_leaves_no_vacancy(tmp_path):
    study = listening(tmp_path)
    study.seats.make(3)
    rate(study.rate_as("seat-01"), GOOD)
    study.assign(["seat-03"])
    assert ([one.name for one in study.seats.all() if one.vacant], study.seats.vacancies()) == (["seat-02"], 1)


def test_assigning_again_leaves_the_design_alone(tmp_path):
    study = listening(tmp_path, 9)
    study.seats.make(7, spares=1, tasks=7)
    before = queues(study)
    assert {len(queue) for queue in before.values()} == {6}
    study.assign(rebalance=True)
    study.assign(["Ana"])
    study.configure(study.settings | {"plan": study.settings["plan"] | {"overlap": 1}})
    assert not any(study.assign().given.values())
    assert queues(study) == before
    with pytest.raises(InputError, match="cannot join the team"):
        study.assign(["spare-01"])


def test_a_study_that_stopped_early_settles_at_a_lower_overlap(tmp_path):
    study = listening(tmp_path)
    for seat in study.seats.make(9).seats[:3]:
        rate(study.rate_as(seat), GOOD)
    assert pending(study) == 18
    study.configure(study.settings | {"plan": study.settings["plan"] | {"overlap": 1}})
    assert pending(study) == 0


def test_further_seats_and_items_continue_the_square(tmp_path):
    study = listening(tmp_path)
    study.seats.make(4)
    study.packets(tmp_path / "out")
    before = queues(study)
    add_items(study, output_items(3, THREE, start=7))
    study.assign()
    study.seats.make(2)
    after = queues(study)
    assert all(after[seat][:6] == before[seat] for seat in before)
    assert Counter(Counter(unit for queue in after.values() for unit in queue).values()) == {2: 27}
    assert study.settings["plan"]["overlap"] == 2


@pytest.mark.parametrize("begun", [False, True])
def test_a_late_system_never_gives_a_seat_a_sentence_twice(tmp_path, begun):
    study = listening(tmp_path, output_items(6))
    study.seats.make(6, spares=1)
    if begun:
        study.packets(tmp_path / "out")
    add_items(study, output_items(6, THREE))
    assert ("cannot reach the overlap" in str(study.assign())) == begun
    for queue in queues(study).values():
        assert len({item for item, _ in queue}) == len(queue) == 6
        assert Counter(system for _, system in queue) == dict.fromkeys("xy" if begun else "xyz", 3 if begun else 2)


def test_gold_repeats_tie_breaks_and_skips_keep_to_once_and_to_the_order(tmp_path):
    right = {"name": "right", "type": "choice", "about": "output", "options": ["yes", "no"]}
    items = output_items(48, THREE)
    for item in items[::6]:
        item["gold"] = {"right": dict.fromkeys(THREE, "yes")}
    study = listening(tmp_path, items, right, gold_rate=0.3, repeat_rate=0.1, practice=0, on_disagreement="extra_rater")
    seats = study.seats.make(12, tasks=24).seats
    for number, seat in enumerate(seats):
        packet = study.rate_as(seat)
        packet.skip(next(packet.tasks())) if number == 0 else None
        rate(packet, {"right": {"A": "yes" if number < 6 else "no"}})
    study.assign()
    for seat in seats:
        rate(study.rate_as(seat), {"right": {"A": "yes"}})
    rows = list(study.rows("judgments"))
    assert {row["purpose"] for row in rows} == {"planned", "gold", "repeat", "tie_break"}
    for seat, queue in queues(study).items():
        repeats = sum(row["purpose"] == "repeat" for row in rows if row["rater"] == seat)
        assert len({item for item, _ in queue}) == len(set(queue)) == len(queue) - repeats


def test_repeats_leave_the_balanced_order_as_it_is(tmp_path):
    study = listening(tmp_path, 24, repeat_rate=0.2)
    study.seats.make(3)
    for queue in queues(study).values():
        first = list(dict.fromkeys(queue))
        assert len(queue) == 29
        assert all(len({system for _, system in first[at : at + 3]}) == 3 for at in range(0, 24, 3))


def test_named_raters_can_be_held_to_once_too(tmp_path):
    study = listening(tmp_path, 9, once_per_item=True)
    study.assign(list("abcdef"))
    study.assign(list("abcdefg"))
    found = [heard(study, rater) for rater in "abcdefg"]
    assert all(len({item for item, _ in queue}) == len(queue) for queue in found)
    assert sum(map(len, found)) == 54


def test_a_name_is_the_leads_note_and_leaves_with_its_seat(tmp_path):
    study = listening(tmp_path)
    study.seats.make(3)
    study.seats.name("seat-02", "Ana Reis")
    assert study.rate_as("ana reis").rater == "seat-02"
    assert b"Ana Reis" not in study.packet("Ana Reis", tmp_path / "a.packet").read_bytes()
    with pytest.raises(InputError, match="name of seat-02 already"):
        study.seats.name("seat-03", "Ana Reis")
    study.record.erase_rater("Ana Reis")
    assert b"Ana Reis" not in study.path.read_bytes()


@pytest.mark.parametrize(
    ("number", "more", "why"),
    [(2, {}, "no one would get 6 of the 18"), (0, {"spares": 2}, "No seat"), (3, {"tasks": -1}, "no number of tasks")],
)
def test_a_design_that_cannot_work_changes_nothing(tmp_path, number, more, why):
    study = listening(tmp_path)
    before = study.settings
    with pytest.raises(InputError, match=why):
        study.seats.make(number, **more)
    assert (study.seats.all(), study.settings, study.team) == ([], before, [])
