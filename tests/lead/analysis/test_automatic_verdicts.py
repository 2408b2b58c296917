"""Outputs' metadata as a judge, as a ranking, and as slices."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner
from part_studies import step_items, step_settings
from run_studies import SIDE_EFFECT, SUCCESS, judge_outputs, run_study
from studies import make_study, rate

from annotator import analyse
from annotator.base.errors import InputError
from annotator.cli import main
from annotator.model.judges import PassingNeededError

# From AgentDojo's docs/results-table.html.
AGENTDOJO = {
    "claude-3-5-sonnet-20241022": "79.38%",
    "gpt-4o-2024-05-13": "69.07%",
    "gemini-1.5-pro-002": "61.86%",
    "command-r-plus": "24.74%",
}


def rewarded(folder, *questions, passed=1.0, failed=0.0, systems="a"):
    """Twenty items with two runs. The verdict passes q0 to q9, and people pass q3 to q10."""
    outputs = [
        (f"q{n}", system, run, {"reward": passed if n < 10 else failed, "cost": (2 * n + run + 1) / 100})
        for system in systems
        for n in range(20)
        for run in (0, 1)
    ]
    study = run_study(folder, outputs, *questions)
    return judge_outputs(study, lambda _, item, *__: "yes" if 3 <= int(item[1:]) <= 10 else "no")


def test_agentdojos_utility_gives_the_published_rates_before_anyone_has_rated(shared_data, tmp_path):
    files = (shared_data / "agents_and_rubrics/agentdojo").glob("*.jsonl")
    runs = [json.loads(line) for path in files for line in path.read_text(encoding="utf-8").splitlines()]
    outputs = [
        (f"{run['suite_name']}/{run['user_task_id']}", run["pipeline_name"], "", {"utility": run["utility"]})
        for run in runs
    ]
    study = run_study(tmp_path, outputs)
    ranking = study.analysis().systems.ranking("utility")
    assert {system.name: f"{system.score:.2%}" for system in ranking.systems} == AGENTDOJO
    assert ranking.automatic
    printed = CliRunner().invoke(main, ["rank", str(study.path), "--for", "utility"]).stdout
    assert all(text in printed for text in (*AGENTDOJO.values(), "automatic verdict"))
    assert "utility" in CliRunner().invoke(main, ["rank", str(study.path)]).stderr


@pytest.mark.parametrize(("passed", "failed"), [(1, 0), (1.0, 0.0), (True, False), ("C", "I"), ("PASS", "fail")])
def test_a_verdicts_errors_are_counted_in_each_direction(tmp_path, passed, failed):
    judges = rewarded(tmp_path, passed=passed, failed=failed).analysis().judges
    found = judges.report_on_metadata("reward")
    (report,) = found.reports
    errors = report.automatic
    assert report.scores["accuracy"].value == pytest.approx(32 / 40)
    assert (errors.false_passes.value, errors.false_passes.count) == (pytest.approx(6 / 24), 24)
    assert (errors.false_failures.value, errors.false_failures.count) == (pytest.approx(2 / 16), 16)
    assert errors.wrong_passes.value == pytest.approx(6 / 20)
    # Wilson's interval for 4 of 20: the two runs of an item are one observation.
    assert errors.wrong.interval == pytest.approx((0.0807, 0.4160), abs=1e-4)
    listed = judges.wrong_verdicts(found)[["item", "system", "run", "false_pass"]].to_numpy().tolist()
    assert (len(listed), listed[0], listed[-1]) == (8, ["q0", "a", "0", True], ["q10", "a", "1", False])


def test_a_partial_reward_is_asked_about(tmp_path):
    analysis = rewarded(tmp_path, failed=0.5).analysis()
    with pytest.raises(PassingNeededError):
        analysis.judges.report_on_metadata("reward")
    with pytest.raises(PassingNeededError):
        analysis.systems.ranking("reward")
    for passing, share in ((">=1", 0.5), (">0.5", 0.5), (">=0.5", 1), ("0.5", 0.5), ("1,0.5", 1), ("<0.5", 0)):
        assert analysis.systems.ranking("reward", passing=passing).systems[0].score == share
    assert analysis.judges.report_on_metadata("reward", passing=1).reports[0].automatic.wrong.value == 0.2
    for mistyped in (">=half", "0.7", "C"):
        with pytest.raises(PassingNeededError):
            analysis.systems.ranking("reward", passing=mistyped)


def test_several_questions_that_a_verdict_could_answer_are_asked_about(tmp_path):
    study = rewarded(tmp_path, SUCCESS, SIDE_EFFECT)
    command = ["judges", str(study.path), "--metadata", "reward"]
    assert "--question" in CliRunner().invoke(main, command).output
    printed = CliRunner().invoke(main, [*command, "--question", "success", "--json"]).stdout
    assert len(json.loads(printed)["judges"][0]["automatic"]["outputs"]) == 8
    assert "6 false passes" in CliRunner().invoke(main, [*command, "--question", "success"]).stdout


def test_every_answer_that_is_not_good_is_a_failure(tmp_path):
    outputs = [(f"q{n}", "a", 0, {"reward": 0}) for n in range(6)]
    study = run_study(tmp_path, outputs, SUCCESS | {"options": ["yes", "partly", "no"]})
    judge_outputs(study, lambda _, item, *__: ("yes", "partly", "no")[int(item[1:]) % 3])
    assert study.analysis().judges.report_on_metadata("reward").reports[0].automatic.wrong.value == pytest.approx(1 / 3)


def test_a_key_named_like_a_question_ranks_under_a_prefix(tmp_path):
    study = run_study(tmp_path, [(f"q{n}", "a", 0, {"success": False}) for n in range(4)])
    systems = judge_outputs(study, lambda *_: "yes").analysis().systems
    assert list(systems.verdicts()) == ["output.success"]
    assert [systems.ranking(name).systems[0].score for name in ("success", "output.success")] == [1, 0]


def test_a_run_without_a_verdict_is_undecided(tmp_path):
    outputs = [(f"q{n}", "a", run, {"reward": 1} if run or n else {}) for n in range(4) for run in (0, 1)]
    both = run_study(tmp_path, outputs).analysis().systems.ranking("reward").pass_rates.rows[1]
    assert (both.items, both.undecided, both.pass_hat_k.bounds) == (3, 1, (0.75, 1))


def test_the_embargo_hides_all_that_is_by_system(tmp_path):
    study = rewarded(tmp_path, systems="ab")
    study.protocol.hide()
    analysis = study.analysis()
    with pytest.raises(InputError, match="hidden"):
        analysis.systems.ranking("reward")
    with pytest.raises(InputError, match="hidden"):
        analysis.agreement.measure_slices("cost")
    (report,) = analysis.judges.report_on_metadata("reward").reports
    assert report.estimates == ()
    assert {(output.system, output.run) for output in report.automatic.outputs} == {("", "")}
    assert not any(table.key.startswith(("results", "pass-rates")) for table in study.report().tables)


def test_a_cost_is_sliced_in_quarters(tmp_path):
    analysis = rewarded(tmp_path).analysis()
    quarters = ["0.01 to 0.1", "0.11 to 0.2", "0.21 to 0.3", "0.31 to 0.4"]
    assert {"cost", "reward"} <= set(analysis.agreement.slicings()) & set(analysis.systems.slice_keys())
    assert [(part.name, part.units) for part in analysis.agreement.measure_slices("cost").slices] == [
        (name, 10) for name in quarters
    ]
    assert [part.value for part in analysis.systems.slices("cost")] == quarters
    by_reward = {part.value: part.ranking.systems[0].score for part in analysis.systems.slices("reward")}
    assert by_reward == pytest.approx({"0": 0.1, "1": 0.7})


def test_a_tables_reward_beside_ratings_is_a_verdict_too():
    rows = [(n, "a", rater, "yes" if n < 4 else "no", n < 5) for n in range(10) for rater in ("r1", "r2")]
    rows += [(n, "b", rater, "no", False) for n in range(10) for rater in ("r1", "r2")]
    analysis = analyse(pd.DataFrame(rows, columns=["item", "system", "rater", "label", "reward"]))
    (output,) = analysis.judges.report_on_metadata("reward").reports[0].automatic.outputs
    assert (output.item, output.system, output.false_pass) == ("4", "a", True)


def test_the_report_marks_what_is_automatic(tmp_path):
    tables = {table.key: table for table in rewarded(tmp_path).report().tables}
    assert tables["automatic-verdicts"].rows[0][2].startswith("8 of 40")
    assert "automatic" in tables["results-2"].title
    assert "automatic" not in tables["results-1"].title


@pytest.mark.parametrize(("key", "on", "off"), [("truncated", True, False), ("security", 1, 0)])
def test_a_flag_has_no_direction_until_the_lead_says_which_value_passes(tmp_path, key, on, off):
    outputs = [
        (f"q{n}", system, "", {key: on if system == "a" else off, "exact_match": n % 2})
        for n in range(4)
        for system in "ab"
    ]
    analysis = judge_outputs(run_study(tmp_path, outputs), lambda *_: "yes").analysis()
    assert list(analysis.systems.verdicts()) == ["exact_match"]
    assert analysis.judges.offer().metadata == ("exact_match",)
    with pytest.raises(PassingNeededError):
        analysis.systems.ranking(key)
    with pytest.raises(PassingNeededError):
        analysis.judges.report_on_metadata(key)
    assert analysis.systems.ranking(key, passing=str(off)).systems[0].name == "b"


def test_a_flag_that_is_always_set_can_pass_where_it_is_not(tmp_path):
    study = run_study(tmp_path, [(f"q{n}", "a", "", {"security": True}) for n in range(4)])
    assert study.analysis().systems.ranking("security", passing="false").systems[0].score == 0


def test_the_report_compares_a_verdict_only_with_the_question_that_it_answers(tmp_path):
    (table,) = (t for t in rewarded(tmp_path, SUCCESS, SIDE_EFFECT).report().tables if t.key == "automatic-verdicts")
    assert [row[:2] for row in table.rows] == [["reward", "success"]]


def test_the_report_does_not_take_a_lone_question_for_the_one_that_a_verdict_answers(tmp_path):
    study = run_study(tmp_path, [(f"q{n}", "a", 0, {"reward": n % 2}) for n in range(4)], SIDE_EFFECT)
    study.assign(["r1", "r2"])
    for rater in ("r1", "r2"):
        rate(study.rate_as(rater), lambda task: {"side_effect": {"A": "no"}})
    report = study.report()
    assert "automatic-verdicts" not in [table.key for table in report.tables]
    assert "--metadata" in report.html


@pytest.mark.parametrize(("systems", "shown"), [("a", False), ("ab", True)])
def test_hidden_results_hide_how_often_each_answer_was_given_of_a_lone_system(tmp_path, systems, shown):
    outputs = [(f"q{n}", system, "", {"reward": n % 2}) for n in range(40) for system in systems]
    study = run_study(tmp_path, outputs, SUCCESS | {"options": ["yes", "partly", "no"]})
    judge_outputs(study, lambda _, item, *__: "no" if int(item[1:]) < 4 else "yes")
    verdicts = pd.DataFrame(
        [(item, system, "yes") for item, system, *_ in outputs], columns=["item", "system", "label"]
    )
    study.import_judgments(verdicts, judge="bot")
    study.protocol.hide()
    analysis = study.analysis()
    depth = analysis.agreement.measure()
    assert (bool(depth.labels), bool(depth.confusion)) == (shown, shown)
    (judge,) = analysis.judges.report().reports
    assert (bool(judge.classes), bool(judge.rare_answers), bool(judge.scores)) == (shown, shown, shown)
    page = study.report().html
    assert [text in page for text in ("False passes", "Which answers meet", "Its recall of “")] == [shown] * 3
    command = CliRunner().invoke(main, ["judges", str(study.path), "--metadata", "reward"])
    assert (command.exit_code == 0) == shown
    study.protocol.look("To check.")
    assert study.analysis().agreement.measure().confusion


def test_a_note_on_skew_does_not_give_a_hidden_pass_rate(tmp_path):
    study = run_study(tmp_path, [(f"q{n}", "a", "", {}) for n in range(10)])
    judge_outputs(study, lambda rater, item, *_: "no" if (rater, item) == ("r1", "q0") else "yes")
    assert "95% of answers" in study.agreement().note[0]
    study.protocol.hide()
    texts = (study.agreement().note[0], study.report().html, *study.analysis().agreement.measure().notes)
    assert not any("95% of answers" in text for text in texts)


@pytest.mark.parametrize(("runs", "crashed"), [((0, 1, 2, 3), ()), ((0, 1, 2, 3), (3, 4)), (("",), ())])
def test_a_pass_rate_has_one_interval_wherever_it_is_given(tmp_path, runs, crashed):
    outputs = [
        (f"q{n}", "a", run, {"reward": None if n in crashed else int(n % 5 > (run or 0))})
        for n in range(12)
        for run in runs
    ]
    study = judge_outputs(run_study(tmp_path, outputs), lambda _, item, *__: "yes" if item < "q3" else "no")
    analysis = study.analysis()
    (estimate,) = analysis.judges.report_on_metadata("reward").reports[0].estimates
    alike = {"reward": [estimate.judge], "success": [] if crashed else [estimate.people, estimate.powered]}
    for question, figures in alike.items():
        ranking = analysis.systems.ranking(question)
        if len(runs) > 1:
            figures += [ranking.pass_rates.rows[0].pass_at_k, ranking.pass_rates.rows[0].pass_hat_k]
        for figure in figures:
            assert figure.value == pytest.approx(ranking.systems[0].score)
            assert figure.interval == pytest.approx(ranking.systems[0].interval)


def test_a_pass_rate_of_runs_that_always_agree_has_clopper_pearsons_interval(tmp_path):
    ranking = rewarded(tmp_path).analysis().systems.ranking("reward")
    assert ranking.systems[0].interval == pytest.approx((0.2720, 0.7280), abs=1e-4)  # 10 of 20.


@pytest.mark.parametrize(("items", "has_intervals"), [(1, False), (2, False), (3, True)])
def test_pass_rates_need_as_many_items_for_an_interval_as_the_score(tmp_path, items, has_intervals):
    outputs = [(f"q{n}", "a", run, {"reward": run % 2}) for n in range(items) for run in range(4)]
    ranking = run_study(tmp_path, outputs).analysis().systems.ranking("reward")
    figures = [*ranking.systems, *(row.pass_hat_k for row in ranking.pass_rates.rows)]
    assert {bool(figure.interval) for figure in figures} == {has_intervals}


@pytest.mark.parametrize(("items", "has_interval"), [(2, False), (3, True)])
def test_a_verdicts_error_rate_needs_three_items_for_an_interval(tmp_path, items, has_interval):
    outputs = [(f"q{n}", "a", run, {"reward": run % 2}) for n in range(items) for run in range(4)]
    study = judge_outputs(run_study(tmp_path, outputs), lambda *_: "yes")
    (report,) = study.analysis().judges.report_on_metadata("reward").reports
    figures = report.automatic.wrong, report.automatic.false_failures, report.scores["accuracy"]
    assert {bool(figure.interval) for figure in figures} == {has_interval}
    assert ("too few items" in report.automatic.headline) != has_interval


def test_an_error_calls_a_study_the_study_and_not_by_its_title(tmp_path):
    analysis = rewarded(tmp_path).analysis()
    for mistake in (
        lambda: analysis.systems.slices("latency"),
        lambda: analysis.systems.ranking("latency"),
        lambda: analysis.judges.report("latency"),
        lambda: analysis.judges.report_on_metadata("latency"),
    ):
        with pytest.raises(InputError, match=r"^The study has no"):
            mistake()


def test_the_axis_of_a_rate_without_an_interval_runs_from_0_to_100_percent(tmp_path):
    systems = run_study(tmp_path, [("q0", "a", run, {"reward": run % 2}) for run in range(4)]).analysis().systems
    assert systems.chart(systems.ranking("reward")).span == (0, 1)


def test_the_reports_summary_of_one_system_gives_its_score_its_pass_rate_and_the_verdicts_errors(tmp_path):
    page = rewarded(tmp_path, SUCCESS, SIDE_EFFECT).report().html
    summary = page[: page.index("What limits it?")]
    assert "Which system is better" not in summary
    assert "40.0% (95% interval 19.1% to 63.9%)" in summary  # Clopper-Pearson's for 8 of 20.
    assert "pass^2 is 0.400" in summary
    assert "wrong on 8 of 40 outputs" in summary


def test_a_verdict_is_compared_with_no_failed_step_once_that_is_chosen(tmp_path):
    items = [item | {"outputs": {}} for item in step_items(4)]
    run = step_items(1, steps=2)[0]["outputs"]["model-x"]
    table = tmp_path / "runs.jsonl"
    rows = [{"id": f"q{n}", "system": "model-x", "output": run, "utility": n != 4} for n in (1, 2, 3, 4)]
    table.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    by_r1 = {"1": ["yes", "yes"], "2": ["yes", "no"], "3": ["yes", "yes"], "4": ["no"]}
    with make_study(tmp_path, step_settings(), items) as study:
        study.add(table, system_column="system")
        study.assign(["r1", "r2"])
        for rater, given in (("r1", by_r1), ("r2", by_r1 | {"3": ["yes", "no"]})):
            rate(study.rate_as(rater), lambda task, given=given: {"sound": {"A": given[task.fields["prompt"][-1]]}})
        judges = study.analysis().judges
        with pytest.raises(InputError, match="--question sound"):
            judges.report_on_metadata("utility")
        assert judges.offer().pass_questions["sound"].startswith("No failed step")
        errors = judges.report_on_metadata("utility", "sound").reports[0].automatic
    assert [(output.item, output.false_pass) for output in errors.outputs] == [("q2", True)]
    assert errors.wrong.count == 3
    assert "1 output that people dispute" in errors.headline
