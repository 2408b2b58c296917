"""A study's differences under repeated looks: which test applies, and what cannot move the planned end."""

import json
from itertools import islice

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats
from studies import add_items, make_study, output_items, output_settings, slot_of

from annotator import analyse
from annotator.cli import main
from annotator.lead.analysis.systems.records import Looks
from annotator.lead.core import placements
from annotator.stats import sequential, standings
from annotator.store.file import File

THREE = ("model-x", "model-y", "model-z")
SCORE = {"name": "score", "type": "scale", "about": "output", "min": 1, "max": 5}


def votes_study(folder, items=100, raters=("ana",), **plan):
    return make_study(folder, output_settings(**{"overlap": 1} | plan), output_items(items), raters)


def vote(study, wins, losses, rater="ana"):
    """Cast votes for and then against model-x."""
    packet = study.rate_as(rater)
    for winner, task in zip(["model-x"] * wins + ["model-y"] * losses, packet.tasks(), strict=False):
        packet.submit(task, {"better": slot_of(task, winner)})


def extend(study, items, start=101, systems=THREE[:2]):
    add_items(study, output_items(items, systems, start))
    study.assign()


def add_third_system(study, items=100):
    add_items(study, output_items(items, THREE[2:]))


def look(study, **options):
    return study.analysis().systems.ranking(**options)


def as_table(study):
    path = study.path.with_suffix(".csv")
    study.export("judgments", path)
    return analyse(path).systems.ranking()


def undone_items(study):
    judged = {row["item"] for row in study.rows("judgments")}
    return [item["id"] for item in output_items(100) if item["id"] not in judged]


def test_the_boundary_is_where_the_mixture_of_likelihood_ratios_reaches_one_over_the_level():
    progress = 0.4
    (z,) = sequential.boundary(np.array([progress]), np.array([0.05]))
    mixture = stats.norm(scale=np.sqrt(1 / 0.03)).expect(
        lambda drift: np.exp(drift * z * np.sqrt(progress) - drift**2 * progress / 2), lb=-20, ub=30
    )
    assert mixture == pytest.approx(20)


def test_all_looks_and_the_planned_end_together_err_in_at_most_5_percent_of_walks():
    steps = np.arange(1, 501)
    z = np.abs(np.random.default_rng(0).standard_normal((20_000, 500)).cumsum(axis=1)) / np.sqrt(steps)
    crossed = (z > sequential.boundary(steps / 100, np.array(sequential.ALPHA_AROUND_END))).any(axis=1)
    at_end = z[:, 99] > stats.norm.isf(sequential.ALPHA_AT_END / 2)
    assert 0.038 < (crossed | at_end).mean() < 0.05


def test_p_is_below_5_percent_exactly_where_the_interval_excludes_zero():
    estimate = standings.JointEstimate(np.linspace(0, 12, 20), np.eye(20), freedom=30)
    tested = sequential.at_any_look(standings.pairs(estimate), np.full(190, 0.5), np.arange(190) % 2 == 0)
    assert 0 < tested.real.sum() < 190
    assert list(tested.real) == list(tested.p < 0.05)


def test_a_lead_that_one_look_would_accept_is_not_significant_half_way(tmp_path):
    study = votes_study(tmp_path)
    vote(study, 34, 16)
    ranking = look(study)
    table = as_table(study)
    assert ranking.looks == Looks("interim", planned=100, judged=50)
    assert not ranking.differences[0].real
    assert [system.ranks for system in ranking.systems] == [(1, 2), (1, 2)]
    assert ranking.differences[0].units_needed == 50
    assert table.looks == Looks("one_look")
    assert table.differences[0].real


def test_a_very_clear_lead_is_significant_early(tmp_path):
    study = votes_study(tmp_path)
    vote(study, 44, 6)
    assert look(study).differences[0].real


def test_the_planned_end_is_tested_at_4_percent_whatever_the_looks_before(tmp_path):
    study = votes_study(tmp_path)
    vote(study, 10, 10)
    look(study)
    vote(study, 52, 28)
    ranking = look(study)
    table = as_table(study)
    assert ranking.looks == Looks("planned_end", planned=100, judged=100)
    assert ranking.differences[0].real
    assert ranking.differences[0].p == pytest.approx(table.differences[0].p * 5 / 4)


@pytest.mark.parametrize(
    "shrink",
    [lambda study: study.exclude(*undone_items(study), reason="Enough."), lambda study: study.protocol.close()],
    ids=["excluding", "closing"],
)
def test_stopping_after_a_look_does_not_make_it_the_end(tmp_path, shrink):
    study = votes_study(tmp_path)
    vote(study, 34, 16)
    look(study)
    shrink(study)
    assert look(study).looks == Looks("interim", planned=100, judged=50, stalled=True)
    assert "collect 50 more judgments" in look(study).basis
    assert not look(study).differences[0].real


def test_dropping_a_rater_and_the_overlap_after_a_look_does_not_make_it_the_end(tmp_path):
    study = votes_study(tmp_path, 50, ["ana", "ben"], overlap=2)
    vote(study, 34, 16)
    look(study)
    study.configure(output_settings(overlap=1))
    study.assign(["ana"])
    assert look(study).looks == Looks("interim", planned=100, judged=50, stalled=True)


def test_a_study_that_was_closed_before_any_look_has_ended(tmp_path):
    study = votes_study(tmp_path)
    study.protocol.hide()
    vote(study, 34, 16)
    study.protocol.close()
    assert look(study).looks == Looks("planned_end", planned=50, judged=50)


def test_a_plan_that_grew_before_any_look_at_systems_pays_nothing(tmp_path):
    study = votes_study(tmp_path, 20)
    look(study)  # It has no data.
    vote(study, 12, 8)
    study.analysis()
    study.measure()
    extend(study, 80, start=21)
    vote(study, 50, 30)
    assert look(study).looks == Looks("planned_end", planned=100, judged=100)


def test_a_plan_that_ends_short_by_skips_is_finished(tmp_path):
    study = votes_study(tmp_path)
    vote(study, 10, 10)
    look(study)
    packet = study.rate_as("ana")
    for task in list(islice(packet.tasks(), 4)):
        packet.skip(task)
    vote(study, 50, 26)
    assert look(study).looks == Looks("planned_end", planned=96, judged=96)


def test_extending_after_a_null_result_does_not_give_a_second_end(tmp_path):
    study = votes_study(tmp_path)
    vote(study, 58, 42)
    (before,) = look(study).differences
    extend(study, 50)
    vote(study, 32, 18)
    ranking = look(study)
    assert ranking.looks == Looks("extended", planned=100, judged=150)
    assert not ranking.differences[0].real
    # One more fixed test would need (2.8 / z)² times the 100 votes, which is about 220 more.
    assert before.units_needed > 500


@pytest.mark.parametrize("on", ["judgments", "labels"])
def test_a_finding_of_the_planned_end_outlasts_an_extension(tmp_path, on):
    study = votes_study(tmp_path)
    vote(study, 62, 38)
    (before,) = look(study, on=on).differences
    extend(study, 10)
    vote(study, 5, 5)
    (after,) = look(study, on=on).differences
    assert after.real
    assert after.p == pytest.approx(before.p)
    assert after.kept_finding.difference == pytest.approx(before.difference)
    assert after.kept_finding.interval == pytest.approx(before.interval)
    assert after.verdict == "Significant at the planned end"


def test_a_gap_and_its_interval_move_together_after_the_planned_end(tmp_path):
    study = votes_study(tmp_path)
    vote(study, 62, 38)
    (before,) = look(study, metric="win-rate").differences
    extend(study, 10)
    vote(study, 10, 0)
    (after,) = look(study, metric="win-rate").differences
    assert after.difference == pytest.approx((72 - 38) / 110)
    assert np.mean(after.interval) == pytest.approx(after.difference, abs=0.01)
    assert after.at_planned_end.interval == pytest.approx(before.interval)
    printed = CliRunner().invoke(main, ["rank", str(study.path), "--metric", "win-rate"]).stdout
    assert f"24.0% ({before.interval[0]:.1%} to {before.interval[1]:.1%})" in printed
    assert "less than the sum of their levels" in study.report().html


def test_a_finding_is_withdrawn_when_later_votes_no_longer_support_it(tmp_path):
    study = votes_study(tmp_path)
    vote(study, 62, 38)
    look(study)
    extend(study, 50)
    vote(study, 18, 32)
    (pair,) = look(study).differences
    assert not pair.real
    assert pair.p > 0.05


def test_the_end_is_found_even_if_nobody_looked_at_that_moment(tmp_path):
    study = votes_study(tmp_path)
    vote(study, 5, 5)
    look(study)
    extend(study, 10)
    vote(study, 57, 33)
    vote(study, 5, 5)
    assert look(study).looks == Looks("extended", planned=100, judged=110)
    assert look(study).differences[0].real


def test_a_later_system_has_no_planned_size_and_leaves_earlier_findings(tmp_path):
    study = make_study(tmp_path, output_settings(SCORE, outputs={"show": "one"}, overlap=1), output_items(40), ["ana"])

    def score_all():
        packet = study.rate_as("ana")
        for task in packet.tasks():
            (text,) = task.outputs.values()
            number = int(text.split()[1])
            packet.submit(task, {"score": {"A": 3 + (text[-1] == "x") * (1 if number <= 19 else -(number <= 26))}})

    score_all()
    (before,) = look(study).differences
    add_third_system(study, 40)
    study.assign()
    score_all()
    ranking = look(study)
    assert ranking.looks == Looks("extended", planned=80, judged=80, unplanned=("model-z",))
    assert 0.01 < before.p < 0.05
    assert {pair.worse: pair.real for pair in ranking.differences if pair.better == "model-x"} == {
        "model-y": True,
        "model-z": False,
    }


def test_a_placed_system_is_tested_without_a_planned_end(tmp_path):
    study = votes_study(tmp_path)
    with study._file.writing():
        placements.save(study._file, placements.StoredPlacement("model-x", 100, "better"))
    vote(study, 62, 38)
    ranking = look(study)
    assert ranking.looks == Looks("open_ended", unplanned=("model-x", "model-y"))
    assert not ranking.differences[0].real


def test_slices_take_the_method_of_their_study(tmp_path):
    items = [item | {"topic": "ab"[number % 2]} for number, item in enumerate(output_items(100))]
    study = make_study(tmp_path, output_settings(overlap=1), items, ["ana"])
    vote(study, 34, 16)
    assert [part.ranking.looks.method for part in study.analysis().systems.slices("topic")] == ["interim"] * 2


def test_a_study_that_cannot_be_written_is_ranked_all_the_same(tmp_path, monkeypatch):
    study = votes_study(tmp_path)
    vote(study, 34, 16)
    connect = File._connect

    def connect_read_only(file, connection):
        connect(file, connection)
        connection.execute("PRAGMA query_only = ON")

    stored = study.path.read_bytes()
    monkeypatch.setattr(File, "_connect", connect_read_only)
    assert look(study).looks == Looks("interim", planned=100, judged=50, stored=False)
    assert study.path.read_bytes() == stored


def test_the_command_and_the_report_name_the_method(tmp_path):
    study = votes_study(tmp_path)
    vote(study, 34, 16)
    printed = CliRunner().invoke(main, ["rank", str(study.path)]).stdout
    as_json = json.loads(CliRunner().invoke(main, ["rank", str(study.path), "--json"]).stdout)
    assert as_json["looks"].items() >= {"method": "interim", "planned": 100, "judged": 50, "unplanned": []}.items()
    assert "50 of 100 planned judgments" in " ".join(printed.split())
    assert "confidence sequence" in study.report().methods
