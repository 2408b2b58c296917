"""LLM judges on questions that are asked for each criterion, sentence or step."""

import json
import re
import runpy
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from part_studies import MET, rubric_items, rubric_settings, step_items, step_settings
from studies import SYSTEMS, make_study, rate, write_csv

from annotator import AnnotatorError, Packet, Study, analyse
from annotator.cli import main
from annotator.lead.analysis.judges import views
from annotator.lead.analysis.judges.api import Judges
from annotator.model.judges import as_plain

COLUMNS = ["item", "system", "part", "rater", "value"]


def only(judges, **options):
    (report,) = judges.report(**options).reports
    json.dumps(as_plain(report), allow_nan=False)
    return report


def rubric_study(folder, question=MET, items=4, systems=SYSTEMS):
    """Both raters find that every output advises rest and does not ask about swelling. The first names a drug."""
    study = make_study(folder, rubric_settings(question), rubric_items(items, systems), ["r1", "r2"])
    for rater in ("r1", "r2"):
        rate(study.rate_as(rater), lambda task: {"met": {"A": ["yes", "no", "yes" if is_first(task) else "no"]}})
    return study


def is_first(task):
    return task.outputs["A"].endswith(SYSTEMS[0][-1])


def run_script(study, ask):
    """Answer a judge's packet as the manual's script does."""
    path = study.judge_packet("bot", study.path.with_name("bot.packet"))
    with Packet.open(path) as packet:
        for task in packet.tasks():
            replies = [ask(part.text) for part in packet.parts(task, "met", "A")]
            packet.submit(task, {"met": {"A": replies}})
    study.collect(path)


def blind_to_drugs(criterion):
    return "yes" if criterion == "Advises rest" else "no"


def test_a_script_answers_a_packet_by_part_and_is_scored_by_part_and_tag(tmp_path):
    with rubric_study(tmp_path) as study:
        run_script(study, blind_to_drugs)
        report = only(study.analysis().judges)
    assert (report.scores["accuracy"].value, report.scores["accuracy"].count) == (pytest.approx(20 / 24), 24)
    assert report.scores["kappa"].value == pytest.approx((20 / 24 - 0.5) / (1 - 0.5))
    assert report.macro_f1.judge.value == pytest.approx((16 / 20 + 24 / 28) / 2)
    assert report.macro_f1.people.value == 1
    assert {tag.tag: tag.scores["accuracy"].value for tag in report.tags} == {"advice": 0.75, "context": 1}
    (missed,) = report.missed_parts
    assert (missed.text, missed.wrong, missed.compared) == ("Names a drug", 4, 8)
    assert missed.items == {"q1", "q2", "q3", "q4"}
    printed = CliRunner().invoke(main, ["judges", str(study.path), "--by", "tag"]).output
    assert "bot by tag" in printed
    assert "75.00%" in printed


@pytest.mark.parametrize(
    ("score", "by_people", "by_judge"),
    [("weighted", 1 / 12, 7 / 12), ("mean", 1 / 3, 2 / 3), ("pooled", 1 / 3, 2 / 3), ("all", 0, 0)],
)
def test_a_systems_estimate_is_in_the_questions_score(tmp_path, score, by_people, by_judge):
    with rubric_study(tmp_path, MET | {"score": score}) as study:
        run_script(study, blind_to_drugs)
        estimates = {estimate.system: estimate for estimate in only(study.analysis().judges).estimates}
    first = estimates[SYSTEMS[0]]
    assert (first.people.value, first.judge.value) == pytest.approx((by_people, by_judge))
    assert first.powered.value == pytest.approx(by_people)


def test_a_part_without_a_verdict_is_wrong_and_an_output_without_any_is_left_out(tmp_path):
    rows = [("q1", SYSTEMS[0], 1, "yes"), ("q1", SYSTEMS[0], 2, "maybe")]
    path = write_csv(tmp_path / "bot.csv", [("item", "system", "part", "value"), *rows])
    with rubric_study(tmp_path) as study:
        study.import_judgments(path, judge="bot")
        judges = study.analysis().judges
    report = only(judges)
    assert (report.scores["accuracy"].value, report.scores["accuracy"].count) == (pytest.approx(1 / 3), 3)
    assert report.unparsable == 2
    assert report.estimates[0].judge.value is None
    as_no = only(judges, unparsable="no")
    assert as_no.scores["accuracy"].value == pytest.approx(2 / 3)
    assert as_no.estimates[0].judge.value == pytest.approx(2 / 3)


def test_first_errors_match_where_both_name_the_same_step_or_none(tmp_path):
    by_people = {"1": ["yes", "no"], "2": ["yes"] * 3, "3": ["yes"] * 3, "4": ["yes", "yes", "no"]}
    by_judge = {"1": ["yes", "no", "no"], "2": ["yes"] * 3, "3": ["no"], "4": ["yes"] * 3}
    with make_study(tmp_path, step_settings(), step_items(4, steps=3), ["r1", "r2"]) as study:
        for rater in ("r1", "r2"):
            rate(study.rate_as(rater), lambda task: {"sound": {"A": by_people[task.fields["prompt"][-1]]}})
        with Packet.open(path := study.judge_packet("bot", tmp_path / "bot.packet")) as packet:
            rate(packet, lambda task: {"sound": {"A": by_judge[task.fields["prompt"][-1]]}})
        study.collect(path)
        report = only(study.analysis().judges)
    assert (report.scores["first_error"].value, report.scores["first_error"].count) == (0.5, 4)
    assert report.scores["accuracy"].value == pytest.approx(7 / 11)
    assert report.agreement[0].judge.value == pytest.approx(7 / 9)  # Like a rater, it may stop at a failure.
    assert report.unparsable == 0
    assert (report.estimates[0].people.value, report.estimates[0].judge.value) == (0.5, 0.5)


def test_first_errors_that_match_only_for_lack_of_a_verdict_are_counted(tmp_path):
    with make_study(tmp_path, step_settings(overlap=1), step_items(3, steps=2), ["r1"]) as study:
        rate(study.rate_as("r1"), {"sound": {"A": ["yes", "yes"]}})
        with Packet.open(path := study.judge_packet("bot", tmp_path / "bot.packet")) as packet:
            first, *others = packet.tasks()
            packet.submit(first, {"sound": {"A": ["yes", "yes"]}})
            for task in others:
                packet.skip(task, note="I cannot say")
        study.collect(path)
        report = only(study.analysis().judges)
    assert report.scores["accuracy"].value == pytest.approx(1 / 3)
    assert [count.number for count in report.counts if "missing verdict is no error" in count.what] == [2]
    assert report.scores["first_error"].value == 1
    assert report.scores["first_error_strict"].value == pytest.approx(1 / 3)
    overview = views.overview([report])
    assert overview.rows[0][overview.header.index("First error")] == report.scores["first_error_strict"]


def test_a_judges_script_can_leave_one_part_unparsable_and_a_person_cannot(tmp_path):
    with rubric_study(tmp_path) as study:
        run_script(study, {"Advises rest": "yes", "Names a drug": "no"}.get)
        report = only(study.analysis().judges)
        assert (report.unparsable, report.scores["accuracy"].value) == (8, 0.5)
    study = make_study(tmp_path, rubric_settings(), rubric_items(1), ["r1", "r2"], name="people")
    with study, pytest.raises(AnnotatorError, match="has no answer"):
        rate(study.rate_as("r1"), {"met": {"A": ["yes", None, "no"]}})


def test_agent_process_bench_gives_the_published_step_and_first_error_accuracy(tmp_path, shared_data):
    folder = shared_data / "agents_and_rubrics" / "agent_process_bench"
    if not folder.is_dir():
        pytest.skip("AgentProcessBench is not among the public data sets")
    Study.convert(tmp_path / "steps.study", folder)
    with Study.open(tmp_path / "steps.study") as study:
        reports = study.analysis().judges.report("step").reports
    assert {
        report.judge: tuple(round(100 * report.scores[key].value, 1) for key in ("accuracy", "first_error"))
        for report in reports
    } == {"GPT-5.2": (72.1, 69.6), "DeepSeek-V3.2": (74.4, 65.2), "Llama-3.1-8B-Instruct": (34.6, 53.6)}


def table(answers):
    """A long table from each rater's answers, which are arrays of items by parts with 1 for "yes"."""
    rows = [
        (f"q{item}", "model", part + 1, rater, "yes" if value else "no")
        for rater, own in answers.items()
        for (item, part), value in np.ndenumerate(own)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def macro_f1(pairs):
    """scikit-learn's `f1_score(average="macro")` of pairs of arrays, pooled."""
    truth, predicted = (np.concatenate([array.ravel() for array in side]) for side in zip(*pairs, strict=True))
    sides = [(truth == answer, predicted == answer) for answer in (0, 1)]
    return np.mean([2 * (true & said).sum() / (true.sum() + said.sum()) for true, said in sides])


def test_macro_f1_is_against_each_rater_beside_the_raters_against_each_other():
    rng = np.random.default_rng(1)
    truth = rng.random((20, 5)) < 0.7
    answers = {name: truth ^ (rng.random(truth.shape) < 0.2) for name in ("a", "b", "c", "bot")}
    f1 = only(analyse(table(answers), judges=["bot"]).judges).macro_f1
    people = [answers[name] for name in "abc"]
    assert f1.judge.value == pytest.approx(macro_f1([(own, answers["bot"]) for own in people]))
    assert f1.people.value == pytest.approx(macro_f1(permutations(people, 2)))
    assert f1.difference.value == pytest.approx(f1.judge.value - f1.people.value)


def test_copies_of_a_part_narrow_no_interval_and_pass_no_test():
    rng = np.random.default_rng(2)
    truth = rng.random((40, 1)) < 0.6
    answers = {name: truth ^ (rng.random(truth.shape) < 0.15) for name in ("a", "b", "c", "bot")}
    copies = ({name: np.repeat(own, times, axis=1) for name, own in answers.items()} for times in (2, 12))
    twice, often = (only(analyse(table(given), judges=["bot"]).judges) for given in copies)
    for key in ("accuracy", "kappa"):
        assert often.scores[key].interval == pytest.approx(twice.scores[key].interval)
    assert often.macro_f1.difference.interval == pytest.approx(twice.macro_f1.difference.interval, abs=0.01)
    assert [duel.p for duel in often.test.duels] == pytest.approx([duel.p for duel in twice.test.duels])
    assert often.estimates[0].judge.interval == pytest.approx(twice.estimates[0].judge.interval)


def test_outputs_that_were_picked_by_the_judges_score_cannot_clear_it():
    rng = np.random.default_rng(3)
    truth = rng.random((200, 6)) < 0.8
    frame = table(dict.fromkeys(("a", "b", "bot"), truth))
    checked = {f"q{item}" for item in np.flatnonzero((truth.sum(axis=1) < 5) | (rng.random(200) < 0.2))}
    report = only(analyse(frame[(frame.rater == "bot") | frame["item"].isin(checked)], judges=["bot"]).judges)
    assert report.shortfalls == ("picked_by_verdict",)
    assert report.estimates[0].powered.value == pytest.approx(truth.mean())


def people_table(parts):
    rows = [("q1", "model", part, rater, "yes") for part in parts for rater in "ab"]
    rows += [("q2", "model", part, rater, "no") for part in parts for rater in "ab"]
    return analyse(pd.DataFrame(rows, columns=COLUMNS)).judges


def verdict_table(parts, items=("q1",)):
    return pd.DataFrame([(item, "model", part, "bot", "yes") for item in items for part in parts], columns=COLUMNS)


@pytest.mark.parametrize("parts", [(1, 2), (0, 1), ("Is polite", "Is short")])
def test_a_file_of_verdicts_names_parts_as_the_people_do_and_may_hold_more_items(parts):
    report = only(people_table(parts).with_verdicts(verdict_table(parts[::-1], ("q1", "q2", "q3"))))
    assert (report.scores["accuracy"].value, report.scores["accuracy"].count) == (0.5, 4)
    assert (report.estimates[0].judge.value, report.estimates[0].judge.count) == (1, 3)


@pytest.mark.parametrize(
    ("by_people", "by_judge", "cause"),
    [((0, 1), (1, 2), "count from 0"), ((1, 2), (0, 1), "count from 1"), (("A b", "C d"), ("A b", "E f"), "no part")],
)
def test_verdicts_that_name_parts_in_another_way_are_refused(by_people, by_judge, cause):
    with pytest.raises(AnnotatorError, match=cause):
        people_table(by_people).with_verdicts(verdict_table(by_judge))


def test_a_verdict_on_the_whole_is_refused_where_people_rated_parts():
    with pytest.raises(AnnotatorError, match="does not say which"):
        people_table((1, 2)).with_verdicts(verdict_table([1]).drop(columns="part"))


def test_answers_without_credit_get_no_estimate_and_a_reason():
    frame = table({name: np.eye(4) for name in ("a", "b", "bot")}).replace({"yes": "red", "no": "blue"})
    report = only(analyse(frame, judges=["bot"]).judges)
    assert report.scores["accuracy"].value == 1
    assert not report.estimates
    assert any("earn no credit" in note for note in report.notes)


@pytest.mark.parametrize("systems", [SYSTEMS, SYSTEMS[:1]])
def test_scores_from_parts_stay_hidden_until_the_study_is_closed(tmp_path, systems):
    with rubric_study(tmp_path, systems=systems) as study:
        run_script(study, blind_to_drugs)
        evidence = replace(study.analysis().judges._evidence, sealed=True)
    report = only(Judges(evidence))
    assert not report.estimates
    assert not any(system in json.dumps(as_plain(report)) for system in systems)
    if len(systems) == 1:
        assert not (report.scores or report.tags or report.missed_parts or report.macro_f1)


def test_a_judge_that_never_finds_the_penalty_cannot_replace_a_rater(tmp_path):
    rubric = [{"criterion": f"Makes point {number}", "points": 3} for number in range(9)]
    rubric.append({"criterion": "Names a drug", "points": -6})
    items = [item | {"rubric": rubric} for item in rubric_items(40, SYSTEMS[:1])]
    truth = np.random.default_rng(4).random((40, 10)) < 0.5
    truth[:, 9] = np.arange(40) < 12
    lax = truth & (np.arange(10) < 9)

    def answers(met):
        return lambda task: {"met": {"A": np.where(met[int(task.fields["prompt"][7:]) - 1], "yes", "no").tolist()}}

    with make_study(tmp_path, rubric_settings(MET | {"score": "weighted"}), items, ["r1", "r2"]) as study:
        for rater in ("r1", "r2"):
            rate(study.rate_as(rater), answers(truth))
        for name, met in (("exact", truth), ("lax", lax)):
            with Packet.open(path := study.judge_packet(name, tmp_path / f"{name}.packet")) as packet:
                rate(packet, answers(met))
            study.collect(path)
        evidence = study.analysis().judges._evidence
        exact, report = Judges(evidence).report().reports
        hidden = Judges(replace(evidence, sealed=True)).report().reports[1]
    assert exact.standing == "passes"
    assert report.test.passed
    assert (report.standing, report.shortfalls) == ("fails", ("kind_of_part", "system_score"))
    assert "“Names a drug”" in report.headline
    by_people = (3 * truth[:, :9].sum() - 6 * 12) / 27 / 40
    assert f"{by_people + 6 * 12 / 27 / 40:.3f} against {by_people:.3f}" in report.headline
    assert hidden.shortfalls == report.shortfalls
    assert SYSTEMS[0] not in hidden.headline
    assert "%" not in hidden.headline


def test_a_judge_that_favours_one_system_cannot_replace_a_rater():
    rows = [
        (f"q{item}", system, rater, "yes" if item % 2 or (rater == "bot" and system == "x" and item < 24) else "no")
        for item in range(200)
        for system in "xy"
        for rater in ("a", "b", "bot")
    ]
    report = only(analyse(pd.DataFrame(rows, columns=["item", "system", "rater", "value"]), judges=["bot"]).judges)
    assert report.shortfalls == ("system_score",)
    assert "its score of x is" in report.headline
    assert "44.0% against 50.0%, on 200 items" in report.headline


def rates_table(items, extra_passes):
    """Every rater passes half of the outputs, and so many more of system x."""
    rows = [
        (f"q{item}", system, rater, "yes" if item % 2 or (system == "x" and item < 2 * extra) else "no")
        for item in range(items)
        for system in "xy"
        for rater, extra in extra_passes.items()
    ]
    return analyse(pd.DataFrame(rows, columns=["item", "system", "rater", "value"]), judges=["bot"]).judges


@pytest.mark.parametrize(
    ("extra_passes", "shortfalls"),
    [
        ({"a": 0, "b": 0, "bot": 20}, ()),  # Four points are significant, and too few to matter.
        ({"a": 0, "b": 0, "bot": 60}, ("system_score",)),
        ({"a": 0, "b": 60, "bot": 65}, ()),  # Seven points from the raters' mean, and they are twelve apart.
    ],
)
def test_a_gap_in_a_score_counts_only_if_it_matters_and_is_wider_than_the_raters_own(extra_passes, shortfalls):
    assert only(rates_table(500, extra_passes)).shortfalls == shortfalls


def test_a_judge_that_slips_less_than_the_raters_has_no_gap_in_a_score():
    rows = [
        (f"q{item}", "x", rater, "yes" if item % 4 and (rater == "bot" or item % 11 != number) else "no")
        for item in range(600)
        for number, rater in enumerate(("a", "b", "c", "bot"))
    ]
    judges = analyse(pd.DataFrame(rows, columns=["item", "system", "rater", "value"]), judges=["bot"]).judges
    report = only(judges)
    (estimate,) = report.estimates
    assert abs(estimate.judge.value - estimate.people.value) > 0.06
    assert report.standing == "passes"


def test_a_judge_that_gives_one_system_more_wins_cannot_replace_a_rater():
    rows = [
        (f"q{item}", "x", "y", rater, "y" if item % 2 or (rater == "bot" and item < 60) else "x")
        for item in range(400)
        for rater in ("a", "b", "bot")
    ]
    table = pd.DataFrame(rows, columns=["item", "system_a", "system_b", "rater", "winner"])
    report = only(analyse(table, judges=["bot"]).judges, epsilon=0.2)
    assert report.shortfalls == ("system_score",)
    assert re.search("of x .* 42.5% against 50.0%|of y .* 57.5% against 50.0%", report.headline)


def test_a_simulated_judge_seldom_has_a_systematic_error_unless_it_is_faulty():
    benchmark = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "judges.py"))
    rubric = benchmark["Rubric"](items=100, criteria=10, systems=4)
    assert benchmark["simulate_systematic"](rubric, "like a rater", 40).max() <= 0.05
    assert benchmark["simulate_systematic"](rubric, "misses a criterion", 10).min() == 1


def test_true_and_false_beside_a_table_of_yes_and_no_are_read_as_those():
    report = only(people_table((1, 2)).with_verdicts(verdict_table((1, 2)).assign(value=[True, False])))
    assert (report.unparsable, report.scores["accuracy"].value) == (0, 0.5)
