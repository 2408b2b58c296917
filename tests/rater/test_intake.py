"""Consent and the intake form, with simulated raters."""

import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner
from studies import make_study, output_items, output_settings, rate, slot_of, text_items, text_settings

from annotator import AnswerError, InputError, Packet
from annotator.cli import main

CAT = {"label": "cat"}
DIALECT = {"name": "dialect", "type": "choice", "options": ["gulf", "levant", "maghreb"]}
ITEMS = [one | {"variety": variety} for one, variety in zip(text_items(3), ("Gulf", "levant", ""), strict=True)]


def asking(folder, raters=("r1",), items=ITEMS, overlap=1, **intake):
    return make_study(folder, text_settings(overlap=overlap) | {"intake": intake}, items, raters)


def sent(study, rater="r1"):
    return Packet.open(study.packet(rater, study.path.with_name(f"{rater}.packet")))


def texts(study, rater):
    return sorted(task.fields["text"] for task in study.rate_as(rater).tasks())


def test_no_task_comes_before_consent_and_the_form_and_both_travel_in_a_return(tmp_path):
    study = asking(tmp_path, consent="You may stop at any time.", questions=[DIALECT])
    with sent(study) as packet:
        for step in (lambda: next(packet.tasks()), lambda: packet.intake.answer({"dialect": "gulf"})):
            with pytest.raises(AnswerError, match="needs your consent"):
                step()
        packet.intake.consent()
        with pytest.raises(AnswerError, match="has an intake form"):
            next(packet.tasks())
        with pytest.raises(AnswerError, match="dialect"):
            packet.intake.answer({"dialect": "french"})
        packet.intake.answer({"dialect": "gulf"})
        packet.intake.answer({"dialect": "levant"})
        rate(packet, CAT)
        assert study.panel.enrolled()[0].standing == "not back yet"
        assert study.collect(packet.write_return()).new == 3
    (one,) = study.panel.enrolled()
    assert (bool(one.consented), one.answers, one.standing) == (True, {"dialect": "levant"}, "")


def test_a_changed_consent_text_is_asked_again(tmp_path):
    study = asking(tmp_path, consent="One.")
    study.rate_as("r1").intake.consent()
    with sent(study) as packet:
        assert not packet.intake.needs_consent
    study.configure(study.settings | {"intake": {"consent": "Two."}})
    assert study.panel.enrolled()[0].standing == "accepted an earlier text"
    with sent(study) as packet:
        assert packet.intake.needs_consent


def test_a_consent_to_another_text_is_refused(tmp_path):
    study = asking(tmp_path, consent="One.")
    with sent(study) as packet:
        packet.intake.consent()
    with closing(sqlite3.connect(packet.path)) as raw, raw:
        for (name,) in raw.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            raw.execute(f"DROP TRIGGER {name}")
        raw.execute("UPDATE intakes SET consent = 'Nothing.'")
    assert len(study.collect(packet.path).refused) == 1
    assert study.panel.enrolled()[0].consented is None


def test_answers_decide_who_gets_which_items_and_the_rule_stays_at_home(tmp_path):
    study = asking(tmp_path, ("r1", "r2"), questions=[DIALECT], rules=[{"question": "dialect", "same_as": "variety"}])
    for rater, dialect in (("r1", "gulf"), ("r2", "levant")):
        with sent(study, rater) as packet:
            packet.intake.answer({"dialect": dialect})
            assert {task.fields["text"] for task in packet.tasks()} <= {"Text 3"}
        assert b"variety" not in packet.path.read_bytes()
        study.collect(packet.path)
    study.assign()
    first = texts(study, "r1")
    second = texts(study, "r2")
    assert (first[0], second[0], sorted(first + second)) == ("Text 1", "Text 2", ["Text 1", "Text 2", "Text 3"])


def test_a_rule_for_all_items_trusts_a_rater_until_their_form_is_back(tmp_path):
    rule = {"question": "dialect", "values": ["gulf"]}
    study = asking(tmp_path, ("r1", "r2"), questions=[DIALECT], rules=[rule])
    study.rate_as("r1").intake.answer({"dialect": "gulf"})
    study.rate_as("r2").intake.answer({"dialect": "levant"})
    assert texts(study, "r2")
    study.assign()
    assert (len(texts(study, "r1")), texts(study, "r2")) == (3, [])
    assert [one.standing for one in study.panel.enrolled()] == ["", "does not meet the rules"]


@pytest.mark.parametrize(
    ("intake", "words"),
    [
        ({"questions": [DIALECT], "rules": [{"question": "dialekt", "values": ["gulf"]}]}, "dialect"),
        ({"questions": [DIALECT], "rules": [{"question": "dialect", "values": ["french"]}]}, "french"),
        ({"questions": [{"name": "q", "type": "pairwise"}]}, "is about the rater"),
    ],
)
def test_a_form_or_rule_that_cannot_work_is_refused(tmp_path, intake, words):
    with pytest.raises(InputError, match=words):
        asking(tmp_path, **intake)


@pytest.fixture
def by_dialect(tmp_path):
    """Two raters who prefer model-x, two who prefer model-y, and one alone in her group."""
    dialects = {"r1": "gulf", "r2": "gulf", "r3": "levant", "r4": "levant", "r5": "maghreb"}
    settings = output_settings(overlap=5, on_disagreement="merge")
    study = make_study(
        tmp_path, settings | {"intake": {"questions": [DIALECT], "least_group": 2}}, output_items(12), dialects
    )
    for rater, dialect in dialects.items():
        packet = study.rate_as(rater)
        liked = "model-x" if dialect == "gulf" else "model-y"
        packet.intake.answer({"dialect": dialect})
        rate(packet, lambda task, liked=liked: {"better": slot_of(task, liked)})
    return study


def test_results_are_sliced_by_an_answer_and_a_small_group_is_withheld(by_dialect):
    ranked, agreed = (
        CliRunner().invoke(main, [name, str(by_dialect.path), "--by", "rater.dialect"]) for name in ("rank", "depth")
    )
    for result in (ranked, agreed):
        assert "levant" in result.output
        assert "fewer than 2 raters" in result.output
        assert "maghreb" not in result.output
    slices = by_dialect.analysis().systems.slices("rater.dialect", metric="win-rate")
    assert [one.ranking.systems[0].name for one in slices if one.ranking] == ["model-x", "model-y"]


def test_answers_leave_the_study_only_when_asked_for(by_dialect, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    for what in ("items", "judgments", "labels"):
        by_dialect.export(what, out / f"{what}.jsonl")
    by_dialect.report(out / "report.html")
    assert CliRunner().invoke(main, ["release", str(by_dialect.path), str(out / "v1")]).exit_code == 0
    assert [path for path in out.rglob("*") if path.is_file() and b"levant" in path.read_bytes()] == []
    arguments = ["intake", str(by_dialect.path), "--pseudonyms", "--json", "--to", str(out / "raters.csv")]
    rows = json.loads(CliRunner().invoke(main, arguments).stdout)["raters"]
    assert sorted(row["rater.dialect"] for row in rows) == ["gulf", "gulf", "levant", "levant", "maghreb"]
    assert not {row["rater"] for row in rows} & set(by_dialect.team)
    assert (out / "raters.csv").read_text(encoding="utf-8").count("levant") == 2


def test_erasing_a_rater_takes_their_answers_out_of_the_file(tmp_path):
    study = asking(tmp_path, ("r1", "r2"), questions=[{"name": "town", "type": "text"}])
    study.rate_as("r1").intake.answer({"town": "Ouarzazate"})
    assert b"Ouarzazate" in study.path.read_bytes()
    study.record.erase_rater("r1")
    assert b"Ouarzazate" not in study.path.read_bytes()
