"""The history, and labels that explain themselves."""

import csv
import hashlib
import json
import sqlite3

import pytest
from click.testing import CliRunner
from studies import (
    SCORE,
    SYSTEMS,
    add_items,
    judged_study,
    make_study,
    output_items,
    output_settings,
    rate,
    slot_of,
    text_items,
    text_settings,
)

from annotator import InputError, Packet
from annotator.cli import main
from annotator.store.key import ledger

CAT = {"label": "cat"}
DOG = {"label": "dog"}


def run(study, command, *arguments, code=0):
    result = CliRunner().invoke(main, [command, str(study.path), *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stdout


def test_the_history_has_every_step_in_order_with_its_person(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNOTATOR_USER", "Lead-Lena")
    study = make_study(tmp_path, text_settings(overlap=1))
    add_items(study, text_items(10), sample=2)
    study.configure(text_settings(overlap=2), guideline="# New\n")
    study.assign(["r1", "r2"])
    for path, answers in zip(study.packets(tmp_path), (CAT, DOG), strict=True):
        assert b"Lead-Lena" not in path.read_bytes()
        with Packet.open(path) as packet:
            rate(packet, answers)
    study.collect(tmp_path)
    case = study.cases()[0]
    study.rule(case, DOG, by="expert", reason="It barks.", cause="slip")
    study.undo_ruling()
    study.exclude(case.item, reason="Cut off.")
    study.export("labels", tmp_path / "labels.csv")

    history = study.record.history()[::-1]
    steps = "create guideline add settings guideline assign packet packet collect collect ruling undo_ruling"
    assert list(history.action) == [*steps.split(), "excluded", "export"]
    assert list(history.who) == ["Lead-Lena"] * 10 + ["expert"] + ["Lead-Lena"] * 3
    said = dict(zip(history.action, history.text, strict=True))
    digest = hashlib.sha256(study.path.with_suffix(".items.jsonl").read_bytes()).hexdigest()
    assert digest in said["add"]
    assert "Drew 2 of 10 items" in said["add"]
    assert said["settings"] == "Changed plan.overlap from 1 to 2."
    assert "slip" in said["ruling"]
    assert "It barks." in said["ruling"]
    assert str(tmp_path) in said["export"]
    assert [one.action for one in study.record.entries("CUT off")] == ["excluded"]
    assert len(study.record.entries(kind="packets")) == 4


def test_a_changed_question_is_named(tmp_path):
    study = make_study(tmp_path, text_settings(SCORE))
    study.configure(text_settings(SCORE | {"max": 7}))
    study.configure(study.settings)
    assert study.record.entries()[0].text == "Changed questions.score.max from 5 to 7."


def test_an_unknown_action_reads_decently(tmp_path):
    study = make_study(tmp_path, text_settings())
    ledger.record(study._file, "swap_raters", raters=["a", "b"], open_tasks=3, note="")
    entry = study.record.entries()[0]
    assert (entry.kind, entry.text) == ("other", "Swap raters: raters a, b; open tasks 3.")


def test_a_read_only_study_is_exported(tmp_path, monkeypatch):
    study = judged_study(tmp_path, text_settings(), CAT, CAT)
    connect = sqlite3.connect
    before = study.path.read_bytes()
    monkeypatch.setattr(sqlite3, "connect", lambda name, **how: connect(name.replace("mode=rw", "mode=ro"), **how))
    run(study, "export", "labels", "-o", tmp_path / "labels.csv")
    run(study, "history", "-o", tmp_path / "history.csv")
    assert "unanimous" in (tmp_path / "labels.csv").read_text(encoding="utf-8")
    assert study.path.read_bytes() == before
    with (tmp_path / "history.csv").open(encoding="utf-8-sig") as written:
        assert [row["action"] for row in csv.DictReader(written)] == ["assign", "add", "guideline", "create"]


def test_a_label_names_its_ruling_and_the_judgments_that_do_not_count(tmp_path):
    study = judged_study(tmp_path, text_settings(), CAT, DOG)
    assert study.record.explain("q1")[0].why == "The raters disagree. It waits for an expert."
    study.publish_guideline("# Second\n")
    study.assign(["r1", "r2", "r3"])
    study.panel.set_aside("r1", reason="Careless.")
    assert study.record.explain("q1")[0].why == "It waits for judgments: 1 of 2 are in."
    rate(study.rate_as("r3"), CAT)
    study.rule(study.cases()[0], DOG, by="expert", reason="It barks.", cause="slip")

    (label,) = study.record.explain("q1", "label")
    assert (label.status, label.value) == ("adjudicated", "dog")
    assert [(one.rater, one.value, one.guideline) for one in label.judgments] == [("r2", "dog", 1), ("r3", "cat", 2)]
    assert [(one.rater, one.left_out) for one in label.left_out] == [("r1", "Its rater is set aside.")]
    ruled = label.ruling
    assert (ruled.expert, ruled.cause, ruled.reason, ruled.guideline) == ("expert", "slip", "It barks.", 2)
    assert "Ruling by expert: dog (guideline 2, cause: slip)" in run(study, "explain", "q1")
    assert json.loads(run(study, "explain", "q1", "--json"))["labels"][0]["ruling"]["stands"] is True
    with pytest.raises(InputError, match="Did you mean 'label'"):
        study.record.explain("q1", "lable")


def test_a_reason_that_names_slots_comes_with_the_experts_order(tmp_path):
    study = make_study(tmp_path, output_settings(), output_items(1), ["r1", "r2"])
    for rater, system in zip(study.team, SYSTEMS, strict=True):
        rate(study.rate_as(rater), lambda task, system=system: {"better": slot_of(task, system)})
    (case,) = study.cases()
    study.rule(case, {"better": "A"}, by="expert", reason="A is right.")
    (label,) = study.record.explain("q1")
    assert slot_of(case, label.value) == "A"
    assert f"A = {label.value}," in label.ruling.remarks[0]
    assert [one.value for one in label.judgments if one.rater == "r1"] == ["model-x"]


def test_tie_breaks_rounds_and_the_budget_are_explained(tmp_path):
    study = make_study(tmp_path, text_settings(on_disagreement="extra_rater"), text_items(1), ["r1", "r2", "r3"])
    first = [one for one in study.team if any(study.rate_as(one).tasks())]
    for rater, answers in zip(first, (CAT, DOG), strict=True):
        rate(study.rate_as(rater), answers)
    assert "break the tie" in study.record.explain("q1")[0].why
    study.assign()
    rate(study.rate_as(*set(study.team) - set(first)), DOG)
    (label,) = study.record.explain("q1")
    assert "2 of 3 votes" in label.why
    assert [one.purpose for one in label.judgments][-1] == "tie_break"
    study.rounds.send_again(items=["q1"])
    (label,) = study.record.explain("q1")
    assert not label.judgments
    assert {one.left_out for one in label.left_out} == {"It is from an earlier round."}

    (tmp_path / "budget").mkdir()
    study = judged_study(tmp_path / "budget", text_settings(), CAT, DOG, DOG)
    study.experts.budget(0)
    (label,) = study.record.explain("q1")
    assert label.waived
    assert "most votes" in label.why
    assert "budget" in label.why


def test_the_counted_judgments_are_the_votes_whatever_is_mixed_in(tmp_path):
    items = [one | {"gold": CAT} if n < 6 else one for n, one in enumerate(text_items(40))]
    study = make_study(tmp_path, text_settings(practice=1, gold_rate=0.2, repeat_rate=0.2), items, ["r1", "r2", "r3"])
    for rater in study.team:
        with study.together():
            rate(study.rate_as(rater), CAT)
    reasons = set()
    for item in items:
        for label, told in zip(study.item(item["id"]).labels, study.record.explain(item["id"]), strict=True):
            assert [one.value for one in told.judgments] == list(label.votes)
            reasons |= {(one.purpose, one.purpose in one.left_out) for one in told.left_out}
    assert reasons == {("practice", True), ("gold", True), ("repeat", True)}


def test_the_command_erases_only_with_yes(tmp_path):
    study = judged_study(tmp_path, text_settings(), CAT, DOG)
    assert "This erases 1 rater, 1 judgment, 1 task." in run(study, "erase", "--rater", "r1", code=1)
    assert study.team == ["r1", "r2"]
    assert json.loads(run(study, "erase", "--rater", "r1", "--yes", "--json"))["done"]
    assert study.team == ["r2"]
    run(study, "erase", "--item", "q1", "--yes")
    assert [one["action"] for one in json.loads(run(study, "history", "--kind", "erasures", "--json"))["history"]] == [
        "erase"
    ] * 2
    assert "q1" not in run(study, "history")
    run(study, "erase", code=2)
