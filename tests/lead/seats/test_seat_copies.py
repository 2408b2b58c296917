"""Completion codes, two people in one seat, and hours."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
from click.testing import CliRunner
from lead.seats.test_seats import listening
from studies import make_study, rate, text_items, text_settings

from annotator import Packet
from annotator.base.errors import InputError
from annotator.cli import main


@pytest.fixture
def study(tmp_path):
    study = listening(tmp_path)
    study.seats.make(3, spares=1)
    study.packets(tmp_path / "out")
    return study


@pytest.fixture
def work(tmp_path, monkeypatch):
    """One person does some tasks in their copy of seat-01. Gives their return and their code."""

    def work(who, score, tasks=None, *, user=None):
        monkeypatch.setenv("ANNOTATOR_USER", user or who)
        if not (path := tmp_path / f"{who}.packet").exists():
            shutil.copy(tmp_path / "out" / "seat-01.packet", path)
        with Packet.open(path) as packet:
            for task in islice(packet.tasks(), tasks):
                packet.submit(task, {"mos": {"A": score}}, seconds=60)
            return packet.write_return(), packet.completion_code

    return work


def scores(study):
    found = {}
    for row in study.rows("judgments"):
        found.setdefault(row["rater"], []).append(row["value"])
    return found


def test_a_code_comes_at_the_end_and_is_checked_against_the_collected_work(study, work):
    returned, code = work("ana", 5, 5)
    assert code is None
    early = shutil.copy(returned, returned.with_name("early.packet"))
    returned, code = work("ana", 5)
    assert study.seats.check(code).finding == "not_collected"
    study.collect(early)
    assert study.seats.check(code).finding == "incomplete"
    study.collect(returned)
    found = study.seats.check(f" {code.lower().replace('-', ' ').replace('0', 'o')} ", seat="seat-01")
    assert found
    assert (found.seat, found.done, found.tasks) == ("seat-01", 6, 6)
    assert study.seats.check(code, seat="seat-02").finding == "other_seat"
    assert [study.seats.check(typed).finding for typed in ("", "hello", code[:6])] == [
        *["unknown"] * 2,
        "not_collected",
    ]


def test_a_replaced_seat_that_did_half_is_not_complete(study, work):
    study.collect(work("ana", 5, 3)[0])
    study.seats.call_spare("seat-01")
    assert study.seats.check(work("ana", 5)[1]).finding == "incomplete"
    assert not study.seats.all()[0].complete


def test_a_code_waits_for_the_last_batch(study, tmp_path):
    study.post.limits(max_tasks=4)
    first, second = study.post.send(tmp_path / "batches" / "s.packet", rater="seat-02").paths
    with Packet.open(first) as packet:
        rate(packet, {"mos": {"A": 3}})
        assert packet.completion_code is None
        packet.join(second)
        rate(packet, {"mos": {"A": 3}})
        study.collect(packet.write_return())
        assert study.seats.check(packet.completion_code)


def test_rating_in_the_study_gives_a_code_too_and_a_named_rater_has_none(study):
    rate(packet := study.rate_as("seat-03"), {"mos": {"A": 3}})
    assert study.seats.check(packet.completion_code).seat == "seat-03"
    study.assign(["Ana"])
    assert study.rate_as("Ana").completion_code is None


def test_two_people_are_noticed_and_split_and_their_later_returns_go_to_each(study, work):
    assert not study.collect(work("ana", 5, 4)[0]).receipts[0].remarkable
    receipt = study.collect(work("bo", 1, 5)[0]).receipts[0]
    assert "Two people may have used seat-01" in str(receipt)
    assert study.seats.all()[0].shared
    assert study.seats.split("seat-01", name="Bo") == "seat-01b"
    assert scores(study) == {"seat-01": [5] * 4, "seat-01b": [1] * 5}
    assert study.seats.all()[0].done == 4
    (ana, her_code) = work("ana", 5)
    (bo, his_code) = work("bo", 1)
    receipts = study.collect(bo, ana, bo, bo.with_name("bo.packet")).receipts
    assert [(one.rater, one.new, one.remarkable) for one in receipts] == [
        ("seat-01b", 1, False),
        ("seat-01", 2, False),
        ("seat-01b", 0, False),
        ("seat-01b", 0, False),
    ]
    assert scores(study) == {"seat-01": [5] * 6, "seat-01b": [1] * 6}
    assert [row["value"] for row in study.rows("labels") if row["status"] != "pending"] == [3] * 6
    assert [(one.rater, bool(one)) for one in map(study.seats.check, (her_code, his_code))] == [
        ("seat-01", True),
        ("seat-01b", True),
    ]
    assert [(one.rater, one.name, one.seconds) for one in study.panel.worked()] == [
        ("seat-01", "", 360),
        ("seat-01b", "Bo", 360),
    ]
    assert "counted as raters of their own: 1" in str(study.report().methods)


def test_a_backup_and_a_packet_sent_again_are_one_person(study, work, tmp_path):
    work("ana", 5, 2)
    backup = shutil.copy(tmp_path / "ana.packet", tmp_path / "backup.packet")
    study.collect(work("ana", 5, 1)[0], backup)
    study.packet("seat-01", tmp_path / "again.packet")
    returned, code = work("again", 5)
    study.collect(returned)
    assert (len(study.seats.all()[0].copies), bool(study.seats.check(code))) == (1, True)
    with pytest.raises(InputError, match="nothing to decide"):
        study.seats.split("seat-01")


def test_one_who_started_again_can_be_kept_as_one(study, work):
    study.collect(work("ana", 5, 2)[0])
    returned, _ = work("anew", 4, user="ana")
    assert "same computer" in str(study.collect(returned))
    study.seats.keep("seat-01")
    assert not study.collect(returned).receipts[0].remarkable
    assert (study.seats.all()[0].shared, len(scores(study)["seat-01"])) == (False, 6)


def test_a_packet_sent_again_with_both_peoples_work_is_collected_after_the_split(study, work, tmp_path):
    study.collect(work("ana", 5, 2)[0], work("bo", 1, 3)[0])
    study.packet("seat-01", tmp_path / "again.packet")
    study.seats.split("seat-01")
    assert study.collect(work("again", 5, user="ana")[0]).new == 3
    assert scores(study) == {"seat-01": [5] * 5, "seat-01b": [1] * 3}


def test_erasing_reaches_the_copies_and_keeps_the_erased_out(study, work):
    study.collect(work("ana", 5)[0], bo := work("bo", 1)[0])
    study.record.erase_rater(study.seats.split("seat-01"))
    assert "erased" in study.collect(bo).refused[0].refusal
    assert scores(study) == {"seat-01": [5] * 6}
    study.record.erase_items("q1")
    study.record.erase_rater("seat-01")
    with closing(sqlite3.connect(study.path)) as db:
        tables = ("seat_copies", "seat_stamps", "seat_work", "seat_twins", "seat_units", "seats")
        assert [db.execute(f"SELECT count(*) FROM {one}").fetchone()[0] for one in tables] == [0, 0, 0, 0, 15, 3]


def test_hours_count_revisions_skips_practice_both_copies_and_those_set_aside(tmp_path):
    items = text_items(5)
    items[0]["gold"] = {"label": "cat"}
    study = make_study(tmp_path, text_settings(practice=1), items, ["=ana", "bo"])
    for name in ("one", "two"):
        study.packet("=ana", tmp_path / f"{name}.packet")
    with Packet.open(tmp_path / "one.packet") as packet:
        for task in islice(packet.tasks(), 3):
            packet.submit(task, {"label": "cat"}, seconds=600)
        packet.submit(task, {"label": "dog"}, seconds=300)
        sitting = packet.sitting()
        sitting.submit()  # Past the lesson of the practice.
        sitting.clock.restart(100)
        sitting.clock.pause()
        sitting.skip()
        rate(packet, {"label": "cat"})
    with Packet.open(tmp_path / "two.packet") as packet:
        packet.submit(next(packet.tasks()), {"label": "cat"}, seconds=500)
    study.collect(tmp_path / "one.packet", tmp_path / "two.packet")
    study.panel.set_aside("=ana", reason="Guesses.")
    (row,) = study.panel.hours(rate=18.5).to_dict("records")
    assert row == {
        **{"rater": "=ana", "name": "", "hours": 0.75, "rate": 18.5, "pay": 13.88},
        **{"seconds": pytest.approx(2700, abs=0.2), "tasks": 4, "practice": 1, "skips": 1, "revisions": 2},
        **{"untimed": 1, "set_aside": True, "shared": True},
    }
    today = datetime.now(UTC).date()
    assert len(study.panel.worked(since=today - timedelta(1), until=str(today))) == 1
    assert study.panel.hours(since=today + timedelta(1)).empty
    study.panel.write_hours(tmp_path / "pay.csv", rate=18.5)
    (saved,) = csv.DictReader((tmp_path / "pay.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (saved["rater"], saved["pay"]) == ("'=ana", "13.88")
    for terms in (
        {"rate": -1},
        {"rate": "nan"},
        {"since": "31.3.2026"},
        {"since": "2026-02-01", "until": "2026-01-01"},
    ):
        with pytest.raises(InputError):
            study.panel.worked(**terms)


def test_the_commands(tmp_path, work):
    path = listening(tmp_path).path

    def run(command, *words, status=0):
        result = CliRunner().invoke(main, [command, str(path), *map(str, words)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    assert "Made 3 seats and 1 spare, of 6 tasks each." in run("seats", "--make", 3, "--spares", 1)
    run("packet", "-o", tmp_path / "out")
    (ana, code) = work("ana", 5)
    (bo, _) = work("bo", 1)
    assert "fits no work" in run("check-code", code, status=1)
    run("collect", ana, bo)
    assert "Copy 2: 6 judged" in run("seats")
    assert "seat-01b" in run("split", "seat-01")
    assert json.loads(run("check-code", code, "--json"))["codes"][0]["finding"] == "complete"
    assert "spare-02 replaces seat-02. Write its packet" in run("call-spare", "seat-02")
    run("seats", "--name", "seat-01", "Ana")
    assert json.loads(run("seats", "--json"))["seats"][0]["person"] == "Ana"
    assert "2.00" in run("hours", "--rate", 20, "--to", tmp_path / "pay.xlsx")
    assert "Split seat-01b off from seat-01." in run("history")


def test_a_completion_code_counts_a_decline_no_more_than_the_seats_do(tmp_path):
    study = make_study(tmp_path, text_settings() | {"care": {"decline": True}}, text_items(4))
    study.seats.make(2)
    with Packet.open(study.packet("seat-01", tmp_path / "seat-01.packet")) as packet:
        packet.decline(next(packet.tasks()))
        packet.sitting().skip()
        rate(packet, {"label": "cat"})
        study.collect(packet.write_return())
        checked = study.seats.check(packet.completion_code)
    seat = study.seats.all()[0]
    assert checked.finding == "complete"
    assert (checked.tasks, checked.done, checked.skipped) == (3, 2, 1)
    assert (seat.tasks, seat.done, seat.skipped) == (3, 2, 1)
    assert [(copy.done, copy.skipped) for copy in seat.copies] == [(2, 1)]


def test_a_seat_that_failed_its_practice_says_so_and_is_admitted_to_the_tasks_that_it_holds(tmp_path):
    items = [item | {"gold": {"label": "cat"}} for item in text_items(6)]
    study = make_study(tmp_path, text_settings(practice=2, pass_mark=1), items)
    study.seats.make(2)
    with Packet.open(study.packet("seat-01", tmp_path / "seat-01.packet")) as packet:
        for task in list(packet.tasks())[:2]:
            packet.submit(task, {"label": "dog"})
        study.collect(packet.write_return())
    assert "below the pass mark" in study.seats.all()[0].standing
    assert study.panel.admit("seat-01").notices == []
    assert len(list(study.rate_as("seat-01").tasks())) == 4
    study.assign(["seat-02"])
    assert "pass mark" not in study.seats.all()[0].standing
