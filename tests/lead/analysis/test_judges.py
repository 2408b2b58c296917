"""Bringing judges in, keeping them apart from raters, and what is said of them."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from studies import (
    BETTER,
    CORRECT,
    SCORE,
    SYSTEMS,
    add_items,
    make_study,
    output_items,
    output_settings,
    rate,
    slot_of,
    text_items,
    text_settings,
    write_csv,
)

from annotator import AnnotatorError, Packet, analyse
from annotator.cli import main
from annotator.model.judges import as_plain

THREE = (*SYSTEMS, "model-z")


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)))


def only(study, **terms):
    (found,) = study.analysis().judges.report(**terms).reports
    json.dumps(as_plain(found), allow_nan=False)
    return found


def fill(study, answers, name="model", **scope):
    with Packet.open(path := study.judge_packet(name, study.path.with_name("judge.packet"), **scope)) as packet:
        rate(packet, answers)
    return study.collect(path).new


def x_wins(task):
    return {"better": slot_of(task, "model-x")}


def either_wins(task):
    return {"better": slot_of(task, SYSTEMS[int(task.fields["prompt"][-1]) % 2])}


def rated(folder, items=40, answers=x_wins, **plan):
    study = make_study(folder, output_settings(**plan), output_items(items), ("r1", "r2"))
    with study.together():
        for rater in ("r1", "r2"):
            rate(study.rate_as(rater), answers)
    return study


def long_table(values):
    rows = [(f"q{n}", rater, value) for rater, own in values.items() for n, value in enumerate(own, 1)]
    return pd.DataFrame(rows, columns=["item", "rater", "value"])


def test_a_judge_that_always_picks_slot_a_is_found_out_in_both_orders(tmp_path):
    with rated(tmp_path) as study:
        assert fill(study, {"better": "A"}, both_orders=True) == 80
        assert fill(study, {"better": "A"}, both_orders=True) == 0
        found = only(study, own={"model": "model-y"})
    slot, own = found.biases
    assert (slot.judge.value, slot.people.value, slot.differs) == (1, 0.5, True)
    assert (own.judge.value, own.people.value, own.differs) == (0.5, 0, True)
    assert (found.flips.value, found.scores["accuracy"].value, found.standing) == (1, 0, "fails")
    assert not any(word in (tmp_path / "judge.packet").read_bytes() for word in (b"model-x", b"model-y"))


def test_a_judge_that_answers_as_people_do_passes_and_its_skips_count_against_it(tmp_path):
    with rated(tmp_path, answers=either_wins) as study:
        with Packet.open(path := study.judge_packet("model", tmp_path / "judge.packet")) as packet:
            packet.skip(next(packet.tasks()), note="I cannot decide")
            rate(packet, either_wins)
        study.collect(path)
        found = only(study, epsilon=0.2)
    assert found.headline.startswith("model can replace a rater")
    assert (found.unparsable, found.scores["accuracy"].value) == (1, 39 / 40)
    assert "It wrote 'I cannot decide' (1)." in found.notes[0]
    assert [len(one.items) for one in found.counts] == [40, 1, 1]


def test_a_judge_is_never_a_rater(tmp_path):
    settings = output_settings(BETTER, CORRECT, outputs={"pairs": "sample", "pairs_per_item": 1}, items=4)

    def state(study):
        study.assign(("r1", "r2"))
        for rater in study.team:
            rate(study.rate_as(rater), {"better": "A", "correct": {"A": "yes", "B": "no"}})
        cases = sorted((one.item, one.reasons) for one in study.cases())  # Ties come in a drawn order.
        labels = [{**row, "unit": None} for row in study.rows("labels")]
        study.export("judgments", wide := study.path.with_suffix(".csv"), wide=True)
        names = [one.name for one in study.panel.reports()]
        return (
            study.status(),
            [one.alpha for one in study.measure()],
            cases,
            labels,
            names,
            list(pd.read_csv(wide).dropna(axis=1, how="all")),
        )

    with make_study(tmp_path, settings, output_items(6, THREE), name="alone") as study:
        alone = state(study)
    with make_study(tmp_path, settings, output_items(6, THREE)) as study:
        assert fill(study, {"better": "tie", "correct": {"A": "no", "B": "no"}}, every_unit=True) == 18
        study.judge_packet("idle", tmp_path / "idle.packet", every_unit=True)
        assert state(study) == alone
        assert set(study.judgments().query("rater == 'model'").rater_kind) == {"judge"}
        assert [path.stem for path in study.packets(tmp_path / "out")] == ["r1", "r2"]
        with pytest.raises(AnnotatorError, match="never counts as a person"):
            study.assign(("r1", "Model"))
        with pytest.raises(AnnotatorError, match="is a person in this study"):
            study.judge_packet("r1", tmp_path / "r1.packet")
        study.export("judgments", tmp_path / "all.jsonl")
        expected = study.analysis().judges.summary()
    from_export = analyse(tmp_path / "all.jsonl").judges.summary()
    assert list(from_export.verdicts) == list(expected.verdicts) == [18, 36]


def test_the_estimate_is_stratified_unless_the_plan_drew_the_peoples_units(tmp_path):
    with rated(tmp_path, 30, overlap=2) as study:
        study.configure(study.settings | {"plan": {"items": 30}})
        add_items(study, output_items(30, start=31))
        fill(study, x_wins, every_unit=True)
        assert only(study).stratified
        assert not only(study, random_sample=True).stratified
    with make_study(tmp_path, output_settings(items=10, overlap=1), output_items(30), ["r1"], name="drawn") as study:
        (tmp_path / "judge.packet").unlink()
        fill(study, x_wins, every_unit=True)
        assert not only(study).random_sample
        rate(study.rate_as("r1"), x_wins)
        found = only(study)
    assert found.random_sample
    assert not found.stratified
    assert [(one.system, one.powered.value, one.people.count, one.judge.count) for one in found.estimates] == [
        ("model-x", 1, 10, 30),
        ("model-y", 0, 10, 30),
    ]
    assert "there is one rater" in found.headline


def test_a_judge_that_likes_long_outputs_is_set_against_people_who_do_not(tmp_path):
    items = [{"id": f"q{n}", "prompt": "?", "outputs": {"long": "word " * 20, "short": "word"}} for n in range(8)]
    settings = output_settings(SCORE | {"about": "output"}, outputs={"show": "one"}, overlap=1)
    with make_study(tmp_path, settings, items, ["r1"], leaky=True) as study:
        rate(study.rate_as("r1"), {"score": {"A": 3}})
        fill(study, lambda task: {"score": {"A": 5 if len(task.outputs["A"]) > 9 else 2}})
        found = only(study)
    (length,) = found.biases
    assert (length.judge.value, length.people.value, length.differs) == (3, 0, True)
    assert [found.scores[key].value for key in ("mae", "rmse", "offset", "pearson")] == [1.5, 2.5**0.5, 0.5, None]


def test_unparsable_verdicts_are_kept_and_a_spelling_mends_them(tmp_path):
    path = write_csv(tmp_path / "small.csv", [("id", "verdict"), ("q1", "cat"), ("q2", "Kitty"), ("q3", "")])
    with make_study(tmp_path, text_settings(overlap=1), text_items(3), ["r1"]) as study:
        rate(study.rate_as("r1"), {"label": "cat"})
        assert run("import", study.path, path, "--all-judges").stdout.startswith("2 of 3 verdicts are unparsable")
        assert (only(study).judge, only(study).scores["accuracy"].value) == ("small", 1 / 3)
        assert only(study, unparsable="cat").scores["accuracy"].value == 1
        run("import", study.path, path, "--judge", "small", "--read", "kitty=cat")
        assert (only(study).unparsable, only(study).verdicts) == (1, 3)
        with pytest.raises(AnnotatorError, match="'fish' is not a value"):
            only(study, unparsable="fish")


def test_a_file_in_the_other_order_adds_verdicts_and_revises_none(tmp_path):
    with rated(tmp_path, 2) as study:
        for left, right in (SYSTEMS, SYSTEMS[::-1], SYSTEMS):
            table = pd.DataFrame({"id": ["q1", "q2"], "left": left, "right": right, "winner": ["left", "model-x"]})
            assert not study.import_judgments(table, judge="model").revised
        found = only(study)
    assert (found.verdicts, found.flips.value) == (4, 0.5)
    assert "no rater shares 30 items" in found.headline


def test_naming_one_judge_makes_no_rater_of_another(tmp_path):
    (path := tmp_path / "models.json").write_text(json.dumps({"m1": {"q1": "cat"}, "m2": {"q1": "dog"}}))
    with make_study(tmp_path, text_settings(), text_items(1)) as study:
        with pytest.raises(AnnotatorError, match="has no rater 'm3'"):
            study.import_judgments(path, judge="m3")
        assert "Left out, since they may be models too: 'm2'" in str(study.import_judgments(path, judge="m1"))
        assert "no person has judged" in only(study).headline
        study.import_judgments(path)
        assert [one.name for one in study.status().raters] == ["m2"]


def test_a_tables_judge_does_not_set_its_level_and_a_tied_vote_is_left_out():
    scale = long_table({"a": [1, 3, 5], "b": [2, 3, 5], "model": [1, "high", 5]}).rename(columns={"value": "score"})
    (found,) = analyse(scale, judges=["model"]).judges.report().reports
    assert (found.unparsable, found.scores["mae"].value) == (1, pytest.approx(2.5 / 3))
    votes = analyse(long_table({"a": "xxy", "b": "xyy"})).judges
    (found,) = (
        votes.with_verdicts(pd.DataFrame({"id": ["q1", "q2", "q3"], "said": list("Xxx")}), judge="m").report().reports
    )
    assert found.scores["accuracy"].value == 0.5
    assert ("left out, with a tied vote", {"q2"}) in [(one.what, one.items) for one in found.counts]


def test_figures_by_system_wait_until_the_study_is_closed(tmp_path):
    with rated(tmp_path, 4) as study:
        fill(study, x_wins)
        study.protocol.freeze(hide=True)
        found = only(study, own={"model": "model-x"})
        assert "model-x" not in json.dumps(as_plain(found))
        assert [one.name for one in found.biases] == ["Wins of the output in slot A"]
        assert "hidden until the study is closed" in found.notes[-1]


def test_a_study_with_no_judge_says_so(tmp_path):
    with make_study(tmp_path, text_settings()) as study:
        assert run("judges", study.path).stdout.startswith("No judge has given a verdict yet.")
        assert json.loads(run("judges", study.path, "--json").stdout)["judges"] == []
        assert study.analysis().judges.figures().empty
        assert "--every-unit" in run("packet", study.path, "--judge", "m", "-o", tmp_path / "m.packet").stderr


def test_the_manuals_script_fills_a_packet(tmp_path, monkeypatch):
    page = (Path(__file__).parents[3] / "docs/python.md").read_text(encoding="utf-8")
    page = page.partition("### Running an LLM judge")[2]
    monkeypatch.chdir(tmp_path)
    with rated(tmp_path, 3) as study:
        assert run("packet", study.path, "--judge", "my-model", "--both-orders", "-o", "my-model.packet").exit_code == 0
        exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], {})
        assert study.collect("my-model.packet").new == 6
        assert "my-model against the labels" in run("judges", study.path).stdout


@pytest.mark.parametrize(
    "question",
    [
        BETTER | {"grades": ["is better", "is much better"], "both_bad": True},
        CORRECT,
        SCORE | {"max": 100, "about": "output"},
        {"name": "tags", "type": "multi_choice", "options": ["a", "b"]},
        {"name": "order", "type": "ranking"},
    ],
    ids=lambda one: one["type"],
)
def test_a_judge_that_gives_the_peoples_answers_is_never_off(tmp_path, question):
    def answers(task):
        x, y = (slot_of(task, system) for system in SYSTEMS[:: 1 if task.fields["prompt"][-1] in "13" else -1])
        given = {"better": {"winner": x, "by": 2}, "correct": {x: "yes", y: "no"}, "score": {x: 80, y: 10}}
        return {question["name"]: (given | {"tags": ["a"], "order": [x, y]})[question["name"]]}

    with make_study(tmp_path, output_settings(question), output_items(4), ("r1", "r2")) as study:
        for rater in study.team:
            rate(study.rate_as(rater), answers)
        fill(study, answers, both_orders=True)
        found = only(study)
        with Packet.open(path := study.judge_packet("mute", tmp_path / "mute.packet")) as packet:
            for task in packet.tasks():
                packet.skip(task)
        study.collect(path)
        mute = study.analysis().judges.report().reports[1]
    json.dumps(as_plain(mute), allow_nan=False)
    key, best, worst = ("mae", 0, 84.5) if question["type"] == "scale" else ("accuracy", 1, 0)
    assert (found.scores[key].value, mute.scores[key].value) == (best, worst)
    assert (found.agreement[0].judge.value, mute.agreement[0].judge.value, found.flips.value) == (1, 0, 0)
