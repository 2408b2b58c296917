"""Content warnings, declining, breaks and the daily cap, with simulated raters."""

from datetime import date, timedelta

import pytest
from click.testing import CliRunner
from studies import judged_study, labels_of, make_study, output_items, output_settings, rate, text_items, text_settings

from annotator import AnswerError, InputError, Packet
from annotator.cli import main
from annotator.model.wellbeing import Care
from annotator.rater.work_limits import TimeSinceBreak

CAT = {"label": "cat"}
DOG = {"label": "dog"}
WARNED = {"care": {"warning": "Some texts are violent."}}


def printed(*arguments):
    result = CliRunner().invoke(main, [str(one) for one in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_a_declined_unit_goes_to_someone_else_and_is_no_skip(tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1) | WARNED, text_items(2), ["r1", "r2"])
    with Packet.open(study.packet("r1", tmp_path / "r1.packet")) as packet:
        packet.decline(next(packet.tasks()), seconds=36)
        assert list(packet.tasks()) == []
    study.collect(tmp_path / "r1.packet")
    study.assign()
    rate(study.rate_as("r2"), DOG)
    assert labels_of(study) == [("dog", "single")] * 2
    assert [one.skipped for one in study.status().raters] == [0, 0]
    assert sorted(study.judgments()["state"]) == ["answered", "answered", "declined"]
    assert study.panel.hours().loc[0, ["seconds", "skips"]].tolist() == [36, 0]


def test_declining_takes_back_the_raters_other_tasks_on_that_item(tmp_path):
    settings = output_settings(overlap=1) | WARNED
    study = make_study(tmp_path, settings, output_items(1, ("model-x", "model-y", "model-z")), ["r1"])
    packet = study.rate_as("r1")
    packet.decline(next(packet.tasks()))
    study.assign(["r1", "r2"])
    assert [len(list(study.rate_as(rater).tasks())) for rater in ("r1", "r2")] == [0, 3]


def test_a_unit_that_everyone_declines_becomes_a_case(tmp_path):
    study = make_study(tmp_path, text_settings(overlap=2) | WARNED, text_items(1), ["r1", "r2"])
    for packet in map(study.rate_as, study.team):
        packet.decline(next(packet.tasks()))
    assert [case.reasons for case in study.cases()] == [["skipped"]]


def test_declining_is_off_in_a_plain_study_and_after_a_judgment(tmp_path):
    plain = make_study(tmp_path, text_settings(overlap=1), text_items(1), ["r1"]).rate_as("r1")
    with pytest.raises(AnswerError, match="does not offer to decline"):
        plain.decline(next(plain.tasks()))
    packet = judged_study(tmp_path / "b", text_settings() | WARNED, CAT).rate_as("r1")
    with pytest.raises(AnswerError, match="judged already"):
        packet.decline(next(packet.tasks(include_done=True)))


def test_lists_and_the_report_keep_an_items_words_covered(tmp_path):
    study = judged_study(tmp_path, text_settings() | WARNED, CAT, DOG)
    (case,) = study.cases()
    show = "cases", study.path, "--by", "expert-1", "--show", case.id
    for words in (printed("items", study.path), printed("cases", study.path, "--by", "expert-1"), printed(*show)):
        assert "Text 1" not in words
    assert "Text 1" in printed(*show, "--reveal")
    study.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Some texts are violent." in page
    assert "Text 1" not in page


@pytest.mark.parametrize("cap", [{"daily_tasks": 2}, {"daily_minutes": 1}])
def test_the_daily_cap_ends_the_day_outlasts_closing_and_lifts_at_midnight(tmp_path, monkeypatch, cap):
    study = make_study(tmp_path, text_settings(overlap=1) | {"care": cap}, text_items(5), ["r1"])
    path = study.packet("r1", tmp_path / "r1.packet")
    with Packet.open(path) as packet:
        first, *_, last = packet.tasks()
        rate(packet, CAT, seconds=30)
    with Packet.open(path) as packet:
        assert (packet.progress().done, list(packet.tasks())) == (2, [])
        with pytest.raises(AnswerError, match="cap for one day"):
            packet.submit(last, CAT)
        packet.submit(first, DOG)
        monkeypatch.setattr("annotator.rater.work_limits.today", lambda: date.today() + timedelta(days=1))
        rate(packet, CAT, seconds=30)
        assert packet.progress().done == 4


def test_five_minutes_away_count_as_a_break():
    clock = [0]
    stretch = TimeSinceBreak(Care(break_minutes=2), lambda: clock[0])

    def work(seconds, after):
        clock[0] += after + seconds
        stretch.add(seconds)
        return stretch.too_long

    assert [work(70, 0), work(70, 300), work(49, 299), work(1, 0)] == [False, False, False, True]


@pytest.mark.parametrize("care", [{"daily_tasks": -1}, {"break_minutes": "soon"}, {"warnings": "x"}])
def test_bad_care_is_refused_by_its_key(tmp_path, care):
    with pytest.raises(InputError, match=next(iter(care))):
        make_study(tmp_path, text_settings() | {"care": care})
