"""Placing a system within a budget."""

import json
from collections import Counter

import pytest
from click.testing import CliRunner
from leaderboards import (
    NEW,
    OLDER,
    QUALITY,
    RATERS,
    add_system,
    answers,
    rate_all,
    rows,
    undone,
    with_imported_votes,
    with_new_system,
)
from part_studies import rubric_items, rubric_settings
from studies import add_items, make_study, output_items, output_settings, rate

from annotator import Packet
from annotator.base.errors import InputError, LeakError
from annotator.cli import main
from annotator.lead.analysis.systems.comparisons import STRENGTH
from annotator.lead.core import placements
from annotator.lead.leaderboard.findings import margin_in_score
from annotator.store.key import units

SCORE = {"name": "score", "type": "scale", "about": "output", "min": 1, "max": 5}


@pytest.fixture
def study(tmp_path):
    with with_new_system(tmp_path) as study:
        yield study


def run_out(study, quality=QUALITY):
    """Rate batch after batch, and return the placement at the end."""
    while True:
        rate_all(study, quality)
        placement = study.leaderboard.placements()[0]
        if not placement.can_continue:
            return placement
        study.leaderboard.next_batch()


def test_a_preview_writes_nothing_and_foretells_the_first_batch(study):
    preview = study.leaderboard.preview(NEW, budget=96)
    assert (preview.judgments, preview.all_pairs_judgments) == (96, 90)
    assert preview.hours == pytest.approx(4 * preview.first_batch.hours)
    assert not study.leaderboard.placements()
    assert not undone(study)
    study.assign(compare=NEW, budget=96)
    shown = Counter(systems for _, systems in undone(study))
    assert {row.name[-1] + "n": row.next_batch for row in preview.opponents}.items() <= shown.items()


def test_the_first_batch_spreads_over_opponents_and_items_and_mixes_in_older_pairs(study):
    study.assign(compare=NEW, budget=96)
    tasks = undone(study)
    own = [(item, systems) for item, systems in tasks if "n" in systems]
    assert (len(tasks), len(own)) == (24, 20)
    assert sorted(Counter(systems for _, systems in own).values()) == [6, 7, 7]
    assert len({item for item, _ in own}) == 20


def test_each_draw_records_its_probability(study):
    study.assign(compare=NEW, budget=5, mix=0)
    (batch,) = placements.of(study._file, NEW).batches
    assert [draw.probability for draw in batch] == [1 / 30, 1 / 29, 1 / 28, 1 / 27, 1 / 26]


def test_the_budget_counts_what_is_mixed_in_and_is_never_exceeded(study):
    before = len(study.judgments())
    study.assign(compare=NEW, budget=47)
    placement = run_out(study)
    assert (placement.state, placement.spent, placement.judged) == ("spent", 47, 47)
    study.assign()
    assert not undone(study)
    assert len(study.judgments()) == before + 47


def test_later_batches_go_to_the_near_opponent_and_a_settled_one_gets_none(tmp_path):
    quality = {"a": 0.0, "b": 1.0, "c": 3.0, "n": 3.0}
    study = with_new_system(tmp_path, items=80, quality=quality)
    study.assign(compare=NEW, budget=200, batch_size=90)
    rate_all(study, quality)
    against = rows(study)
    assert (against["model-a"].finding, against["model-a"].next_batch) == ("better", 0)
    assert against["model-a"].difference > 0
    assert against["model-c"].finding == "open"
    assert against["model-c"].next_batch > 2 * against["model-b"].next_batch


def test_the_next_batch_is_held_while_most_of_the_last_is_out(study):
    study.assign(compare=NEW, budget=96)
    rate(study.rate_as("r1"), answers)
    with pytest.raises(InputError, match="still has"):
        study.leaderboard.next_batch()
    assert not study.assign(compare=NEW, budget=120).given
    rate(study.rate_as("r2"), answers)
    assert sum(study.leaderboard.next_batch().given.values()) == 30


def test_excluded_items_do_not_hold_the_next_batch(study):
    study.assign(compare=NEW, budget=40, batch_size=4, mix=0)
    study.exclude(*(f"q{item.split()[-1]}" for item, _ in undone(study)), reason="Broken.")
    assert study.leaderboard.placements()[0].can_continue


def test_a_comparison_that_has_run_out_of_items_says_so(tmp_path):
    study = with_new_system(tmp_path, items=6, max_raters=1)
    study.assign(compare=NEW, budget=100, opponents=["model-c"])
    placement = run_out(study)
    assert (placement.state, placement.spent) == ("out of items", 7)  # With one repeat.
    assert rows(study)["model-c"].out_of_items


def test_new_items_come_before_second_raters(tmp_path):
    study = with_new_system(tmp_path, items=6)
    study.assign(compare=NEW, budget=8, opponents="model-c", mix=0, batch_size=4)
    run_out(study)
    draws = [draw for batch in placements.of(study._file, NEW).batches for draw in batch]
    assert [draw.raters for draw in draws] == [1] * 6 + [2] * 2


def test_a_rater_who_may_meet_an_item_only_once_is_never_counted_on_twice(tmp_path):
    study = with_new_system(tmp_path, items=6, once_per_item=True)
    with pytest.raises(InputError, match="run out of items"):
        study.assign(compare=NEW, budget=20)
    assert not study.leaderboard.placements()
    study.assign([*RATERS, "r4"], compare=NEW, budget=20)
    assert len(undone(study)) == study.leaderboard.placements()[0].spent == 6


def test_a_margin_settles_two_systems_that_are_close(tmp_path):
    study = with_new_system(tmp_path, SCORE, items=60, outputs={"show": "one"})
    study.assign(compare=NEW, budget=200, opponents=["model-c"], margin=1)
    placement = run_out(study)
    assert (placement.state, rows(study)["model-c"].finding) == ("settled", "within the margin")
    assert max(map(abs, rows(study)["model-c"].interval)) <= 1


def test_a_margin_of_comparisons_is_a_win_rate():
    assert margin_in_score(STRENGTH, 14) == pytest.approx(100, abs=0.1)  # A lead of 100 wins 64%.


def test_on_a_scale_the_opponents_outputs_of_the_same_items_link_new_raters(tmp_path):
    study = with_new_system(tmp_path, SCORE, outputs={"show": "one"})
    study.assign(["r4", "r5", "r6"], compare=NEW, budget=24, batch_size=24)
    tasks = undone(study)
    own = {item for item, system in tasks if system == "n"}
    assert (len(tasks), len(own)) == (24, 16)
    assert {item for item, system in tasks if system != "n"} <= own
    rate_all(study)
    assert rows(study)["model-a"].difference > 2


def test_linking_tasks_never_exceed_the_budget(tmp_path):
    study = with_new_system(tmp_path, SCORE, outputs={"show": "one"})
    study.assign(["r4", "r5"], compare=NEW, budget=12, mix=0.1)
    assert len(undone(study)) == 12


def test_two_older_systems_can_be_compared_and_stay_in_the_plan(tmp_path):
    study = with_new_system(tmp_path, items=10, quality=QUALITY | {"b": 6.0})
    study.assign(compare="model-b", budget=5, opponents=["model-c"], mix=0)
    assert [systems for _, systems in undone(study)] == ["bc"] * 5
    rate_all(study)
    add_items(study, output_items(1, OLDER, start=11))
    study.checks.accept_leaks()
    study.assign(new_systems=False)
    assert sorted(systems for _, systems in undone(study)) == ["ab", "ac", "bc"]


def test_runs_are_spread_over_items_before_an_item_is_used_again(tmp_path):
    def runs(systems):
        return [
            {"id": f"q{n}", "prompt": f"Prompt {n}", "system": name, "run": run, "output": f"Try {run}, {n} {name[-1]}"}
            for n in range(8)
            for name in systems
            for run in (1, 2)
        ]

    study = make_study(tmp_path, output_settings(overlap=1))
    add_items(study, runs(OLDER[:2]), system_column="system", run_column="run")
    study.checks.accept_leaks()
    study.assign(RATERS)
    rate_all(study)
    add_items(study, runs([NEW]), system_column="system", run_column="run")
    study.checks.accept_leaks()
    study.assign(compare=NEW, budget=8, opponents=["model-a"], mix=0)
    assert sorted(undone(study)) == [(f"Prompt {n}", "an") for n in range(8)]


@pytest.mark.parametrize("plan", [{}, {"items": 4}])
def test_a_placement_among_imported_systems_gives_out_only_its_budget(tmp_path, plan):
    study = with_imported_votes(make_study(tmp_path, output_settings(overlap=2, **plan), output_items(10, OLDER)), 10)
    study.assign(RATERS, compare=NEW, budget=12)
    assert len(undone(study)) == 12
    assert len({item for item, _ in undone(study)}) <= plan.get("items", 10)
    study.assign(new_systems=False)  # As before packets are written.
    assert len(undone(study)) == 12
    study.assign()
    assert sum(systems == "ac" for _, systems in undone(study)) == 2 * plan.get("items", 10)


@pytest.mark.parametrize("stop", [True, False])
def test_items_added_after_a_placement_take_its_system_like_any_other(tmp_path, stop):
    study = with_new_system(tmp_path, items=10)
    study.assign(compare=NEW, budget=6)
    rate_all(study)
    if stop:
        study.leaderboard.stop(NEW)
    add_items(study, output_items(1, OLDER, start=11))
    study.checks.accept_leaks()
    study.assign()
    add_items(study, output_items(1, [NEW], start=11) + output_items(1, [*OLDER, NEW], start=12))
    study.checks.accept_leaks()
    study.assign()
    pairs = ["ab", "ac", "an", "bc", "bn", "cn"]
    assert sorted(undone(study)) == [(f"Prompt {number}", pair) for number in (11, 12) for pair in pairs]


def test_a_placement_whose_open_opponent_is_retired_is_not_settled(study):
    study.assign(compare=NEW, budget=80, opponents="model-c")
    rate_all(study)
    study.leaderboard.retire("model-c")
    (placement,) = study.leaderboard.placements()
    assert placement.state == "opponents retired"
    assert "model-c is retired" in placement.detail
    study.leaderboard.reinstate("model-c")
    assert study.leaderboard.placements()[0].can_continue


def test_while_results_are_hidden_a_clear_winner_and_an_equal_cost_the_same(tmp_path):
    study = make_study(tmp_path, output_settings(overlap=1), output_items(60, OLDER), RATERS, leaky=True)
    study.protocol.hide()
    rate_all(study, {"a": 0, "b": 0, "c": 6})
    equal, winner = (study.leaderboard.preview("model-a", budget=40, opponents=name) for name in OLDER[1:])
    assert (winner.judgments, winner.summary, winner.first_batch) == (40, equal.summary, equal.first_batch)
    with pytest.raises(InputError, match="margin"):
        study.leaderboard.preview("model-a", budget=40, margin=25)
    assert sum(study.assign(compare="model-a", budget=40, opponents="model-c").given.values()) == 20


def test_settling_an_old_pair_speaks_of_no_new_system(tmp_path):
    study = with_new_system(tmp_path, quality=QUALITY | {"b": 6.0})
    study.assign(compare=NEW, budget=1)  # A fourth system gives the batch other pairs.
    batch = study.leaderboard.preview("model-b", budget=24, opponents="model-c").first_batch
    assert batch.mixed_in == 3
    assert "new" not in batch.note


def test_a_system_is_placed_by_its_rubric_score(tmp_path):
    def grade(task):
        met = {"a": ["no", "no", "no"], "n": ["yes", "yes", "no"]}[task.outputs["A"][-1]]
        if task.fields["prompt"].endswith(("3", "7")):
            met = ["yes", "no", "no"]
        return {"met": {"A": met}}

    def grade_all():
        for rater in RATERS:
            rate(study.rate_as(rater), grade)

    study = make_study(tmp_path, rubric_settings(overlap=1), rubric_items(30, ["model-a"]), RATERS, leaky=True)
    grade_all()
    add_items(study, rubric_items(30, [NEW]))
    study.checks.accept_leaks()
    study.assign(compare=NEW, budget=45, batch_size=45)
    assert Counter(system for _, system in undone(study)) == {"n": 30, "a": 15}
    grade_all()
    (placement,) = study.leaderboard.placements()
    assert (placement.state, placement.judged) == ("settled", 45)
    assert rows(study)["model-a"].finding == "higher"


def test_a_study_that_shows_all_outputs_is_refused(tmp_path):
    study = make_study(tmp_path, output_settings(SCORE, outputs={"show": "all"}), output_items(3))
    with pytest.raises(InputError, match="shows all"):
        study.assign(["r1", "r2"], compare="model-x", budget=10)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"compare": "model-z"}, "no system"),
        ({"budget": 0}, "whole number"),
        ({"budget": None}, "needs a budget"),
        ({"compare": None}, "is for placing"),
        ({"opponents": [NEW]}, "own opponent"),
        ({"opponents": []}, "no opponent"),
        ({"margin": 50}, "margin"),
        ({"margin": float("nan")}, "margin"),
        ({"mix": 1}, "mix"),
        ({"question": "best"}, "no question"),
        ({"margins": 5}, "no option"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_nothing(tmp_path, options, cause):
    study = with_new_system(tmp_path, items=3)
    with pytest.raises(InputError, match=cause):
        study.assign(**{"compare": NEW, "budget": 10} | options)
    assert not study.leaderboard.placements()


def test_a_leak_blocks_a_batch(study):
    add_items(study, [{"id": "q1", "prompt": "Prompt 1", "outputs": {"model-z": "I am model-z."}}])
    with pytest.raises(LeakError):
        study.assign(compare="model-z", budget=10)
    assert not study.leaderboard.placements()


def test_hidden_results_show_no_finding_and_no_share_while_batches_go_on(study):
    study.protocol.hide()
    study.assign(compare=NEW, budget=96)
    rate_all(study)
    for opponents in (study.leaderboard.preview(NEW).opponents, rows(study).values()):
        shown = [(row.name, row.finding, row.wins, row.difference, row.next_batch) for row in opponents]
        assert shown == [(name, "hidden", None, None, None) for name in OLDER]
    with pytest.raises(InputError, match="hidden"):
        study.leaderboard.progress()
    assert sum(study.leaderboard.next_batch().given.values()) == 24


def test_a_stopped_placement_goes_on_only_with_a_budget(study):
    study.assign(compare=NEW, budget=96)
    rate_all(study)
    study.leaderboard.stop(NEW)
    with pytest.raises(InputError, match="stopped"):
        study.leaderboard.next_batch()
    with pytest.raises(InputError, match="24 or more"):
        study.assign(compare=NEW, budget=10)
    assert sum(study.assign(compare=NEW, budget=30).given.values()) == 6


def test_a_retired_system_is_in_no_batch_and_keeps_its_score(study):
    study.leaderboard.retire("model-b")
    study.assign(compare=NEW, budget=96)
    assert {systems for _, systems in undone(study)} == {"an", "cn", "ac"}
    rate_all(study)
    add_system(study, 30, "model-0")
    points = study.leaderboard.progress().systems
    assert [point.system for point in points] == [*OLDER, NEW, "model-0"]
    assert [(point.retired, point.score is not None) for point in points[:2]] == [(False, True), (True, True)]
    assert points[-1].waiting


@pytest.mark.parametrize("automatic", [True, False])
def test_the_next_batch_follows_from_a_watched_folder_only_if_asked(study, tmp_path, automatic):
    study.assign(compare=NEW, budget=96, automatic=automatic)
    for path in study.packets(tmp_path / "shared"):
        with Packet.open(path) as packet:
            rate(packet, answers)
    study.post.look(tmp_path / "shared")
    collected = study.post.look(tmp_path / "shared")
    assert collected.new == 24
    assert ("Batch 2" in str(collected)) == automatic
    assert len(undone(study)) == 24 * automatic


def test_the_commands_preview_place_and_report(study):
    def run(command, *arguments):
        result = CliRunner().invoke(main, [command, str(study.path), *arguments])
        assert result.exit_code == 0, result.output
        return result.stdout

    assert "90 judgments" in run("assign", "--compare", NEW, "--budget", "96", "--dry-run")
    assert not undone(study)
    run("assign", "--compare", NEW, "--budget", "96", "--opponents", "model-b,model-c", "--margin", "5")
    rate_all(study)
    assert "24 of 96" in run("leaderboard")
    (placement,) = json.loads(run("leaderboard", "--next", "--json"))["placements"]
    assert (placement["spent"], placement["margin"], placement["state"]) == (48, 5, "waiting")
    run("leaderboard", "--stop", NEW)
    history = run("history")
    assert "Drew batch 2 for model-n: 24 judgments" in history
    assert "Stopped placing model-n" in history


def test_a_larger_sample_lets_a_placement_go_on_with_the_items_that_the_plan_then_draws(tmp_path):
    study = make_study(tmp_path, output_settings(overlap=1, items=2), output_items(10, OLDER), RATERS, leaky=True)
    rate_all(study, QUALITY)
    add_system(study, 10)
    study.configure(study.settings | {"plan": study.settings["plan"] | {"items": 5}})
    study.assign(compare=NEW, budget=200, batch_size=200)
    placed = {draw.item for draw in placements.of(study._file, NEW).batches[0]}
    study.assign()
    assert len(placed) == 5
    assert placed == units.drawn_items(study._file)
