"""Figures and warnings about raters, all of them simulated or replayed."""

import json
import random
import runpy
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from studies import (
    SCORE,
    judged_study,
    make_study,
    output_items,
    output_settings,
    rate,
    slot_of,
    text_items,
    text_settings,
    write_jsonl,
)

from annotator import InputError
from annotator.cli import main
from annotator.lead.raters.records import RaterTrait

PETS = ["cat", "dog", "bird"]
TEAM = ["r1", "r2", "r3", "r4"]


def number(task):
    return int(next(iter(task.fields.values())).split()[1])


def worked(study, answer, **options):
    """`answer` gets the rater, the task and its place in the queue."""
    with study.together():
        for rater in study.team:
            packet = study.rate_as(rater)
            for at, task in enumerate(packet.tasks()):
                packet.submit(task, answer(rater, task, at), **{key: of(rater) for key, of in options.items()})
    return study


def imported(folder, settings, rows):
    table = pd.DataFrame(rows, columns=["item", "rater", "value"])
    study = make_study(folder, settings, [{"id": item, "text": item} for item in table["item"].unique()])
    study.import_judgments(table)
    return study


def warned(study):
    return {row.name: set(row.warnings) for row in study.panel.raters().itertuples() if row.warnings}


def sign(study, rater, trait):
    return next(one for one in study.panel.report(rater).signs if one.trait == trait)


def test_the_simulation_names_the_two_saves_judgments_and_audits_truly(tmp_path):
    simulation = runpy.run_path(Path(__file__).parents[3] / "benchmarks" / "simulation.py")
    world = simulation["World"](0, 480)
    ties, filled, (low, high) = simulation["with_tie_breaks"](world, tmp_path, by_file=False)
    three = simulation["plain"](world, tmp_path / "three.study", simulation["TEAM"], simulation["THREE_EACH"])
    assert set(three.warned) == set(ties.warned) == {"careless", "slot-biased"}
    assert "slot_a" in ties.warned["slot-biased"]
    assert "agreement" in three.warned["careless"]
    assert ties.labels == filled
    assert ties.judgments <= 0.8 * three.judgments
    assert ties.alpha == pytest.approx(three.alpha, abs=0.1)
    assert low <= ties.error <= high


def test_the_simulation_also_works_through_packet_files(tmp_path):
    simulation = runpy.run_path(Path(__file__).parents[3] / "benchmarks" / "simulation.py")
    ties, filled, _ = simulation["with_tie_breaks"](simulation["World"](0, 20), tmp_path)
    assert 40 < ties.judgments < 60
    assert ties.labels == filled


def test_a_rater_who_mostly_meets_a_careless_peer_is_not_blamed(tmp_path):
    chance = random.Random(1)
    rows = []
    meetings = [("unlucky", "careless")] * 150 + [("careless", "a"), ("a", "b"), ("b", "c"), ("c", "careless")] * 50
    for n, pair in enumerate(meetings):
        rows += [(f"q{n}", one, chance.choice(PETS) if one == "careless" else PETS[n % 7 % 3]) for one in pair]
    study = imported(tmp_path, text_settings(), rows)
    assert set(warned(study)) == {"careless"}
    assert sign(study, "unlucky", "agreement").value < 0.45


def test_of_two_raters_who_part_neither_is_blamed(tmp_path):
    rows = [(f"q{n}", rater, score) for n in range(60) for rater, score in (("high", 5), ("low", 1 + n % 2))]
    study = imported(tmp_path, text_settings(SCORE), rows)
    assert not warned(study)
    assert sign(study, "high", "leniency").value == 3.5


def test_a_harsh_rater_is_named_and_makes_no_one_look_lenient(tmp_path):
    rows = [(f"q{n}", rater, 3 + n % 3 - 2 * (rater == "r1")) for n in range(40) for rater in TEAM[:3]]
    study = imported(tmp_path, text_settings(SCORE), rows)
    assert warned(study) == {"r1": {"leniency", "distance"}}
    assert (sign(study, "r1", "leniency").value, sign(study, "r2", "leniency").value) == (-2, 0)


def test_a_habitual_confusion_opens_its_items(tmp_path):
    truth = {f"q{n}": "bird" if n < 25 else PETS[n % 2] for n in range(300)}
    rows = [(item, one, "dog" if (one, pet) == ("r1", "bird") else pet) for item, pet in truth.items() for one in TEAM]
    study = imported(tmp_path, text_settings(), rows)
    found = sign(study, "r1", "confusion")
    assert warned(study) == {"r1": {"confusion"}}
    assert found.about == ("dog", "bird")
    assert (found.value, found.against, found.count) == (1, 0, 25)
    assert set(found.items) == {f"q{n}" for n in range(25)}


def test_a_rater_whom_gold_bears_out_is_not_blamed_for_the_others_mistake(tmp_path):
    truth = {f"q{n}": PETS[n % 3] for n in range(90)}
    rows = [(item, one, "dog" if one != "r1" and pet == "bird" else pet) for item, pet in truth.items() for one in TEAM]
    assert set(warned(imported(tmp_path, text_settings(), rows))) == {"r1"}
    items = [{"id": item, "text": item, "gold": {"label": pet}} for item, pet in truth.items()]
    study = make_study(tmp_path, text_settings(), items, name="gold")
    study.import_judgments(pd.DataFrame(rows, columns=["item", "rater", "value"]))
    assert warned(study) == {one: {"gold"} for one in TEAM[1:]}


def test_picking_the_longer_output_warns_only_where_the_others_do_not(tmp_path):
    items = output_items(120)
    for item in items:
        item["outputs"]["model-x"] = "At great length. " + item["outputs"]["model-x"]

    def answer(rater, task, _):
        return {"better": slot_of(task, "model-x" if rater == "r1" or number(task) % 4 else "model-y")}

    study = worked(make_study(tmp_path, output_settings(overlap=4), items, TEAM, leaky=True), answer)
    found = sign(study, "r1", "longer")
    assert set(warned(study)) == {"r1"}
    assert found.warning
    assert (found.value, found.against) == (1, 0.75)
    assert len(found.items) == 30


def test_a_ranking_in_the_order_shown_is_a_liking_for_slot_a(tmp_path):
    settings = output_settings({"name": "order", "type": "ranking"}, outputs={"show": "all"}, overlap=1)
    study = make_study(tmp_path, settings, output_items(15, ("model-x", "model-y", "model-z")), ["r1"])
    found = sign(worked(study, lambda *_: {"order": ["A", "B", "C"]}), "r1", "slot_a")
    assert found.warning
    assert (found.value, found.against) == (1, pytest.approx(1 / 3))


def test_giving_up_halfway_shows_as_speed_drift_and_straight_lining(tmp_path):
    def answer(rater, task, at):
        return {"label": "cat" if rater == "r1" and at >= 50 else PETS[number(task) % 3]}

    study = make_study(tmp_path, text_settings(overlap=4), text_items(120), TEAM)
    worked(study, answer, seconds=lambda rater: 2 if rater == "r1" else 20)
    assert set(warned(study)) == {"r1"}
    assert warned(study)["r1"] >= {"time", "drift", "longest_run", "straight_lining"}
    assert sign(study, "r1", "longest_run").value >= 70
    assert sign(study, "r1", "drift").interval[1] < 0


def test_where_one_answer_is_nearly_always_right_repeating_it_is_no_fault(tmp_path):
    chance = random.Random(1)

    def answer(rater, task, _):
        return {"label": chance.choice(PETS) if rater == "r3" else PETS[number(task) % 30 == 0]}

    study = worked(make_study(tmp_path, text_settings(overlap=3), text_items(90), TEAM[:3]), answer)
    assert set(warned(study)) == {"r3"}


def test_gold_counts_each_first_showing_and_repeats_count_apart(tmp_path):
    items = [one | {"gold": {"label": "cat"}} for one in text_items(42)]
    study = make_study(tmp_path, text_settings(overlap=1, practice=2, repeat_rate=0.25), items, ["r1"])
    met = set()

    def answer(_, task, at):
        again = number(task) in met
        met.add(number(task))
        return {"label": "bird" if again or at < 2 else "cat"}

    (row,) = worked(study, answer).panel.raters().to_dict("records")
    assert (row["gold_right"], row["gold_answers"]) == (40, 40)
    assert (row["consistency_same"], row["consistency_answers"]) == (0, 10)
    assert (row["practice"]["right"], row["practice"]["total"], row["done"]) == (0, 2, 52)


def test_gold_from_a_ruling_spares_the_judgments_that_it_saw(tmp_path):
    study = judged_study(tmp_path, text_settings(), {"label": "cat"}, {"label": "dog"})
    (case,) = study.cases()
    study.rule(case, {"label": "cat"}, by="expert-1")
    study.rulings.make_gold(case.id)
    study.configure(text_settings(overlap=3))
    study.assign(TEAM[:3])
    rate(study.rate_as("r3"), {"label": "dog"})
    table = study.panel.raters()
    assert table[["name", "gold_answers"]].values.tolist() == [["r1", 0], ["r2", 0], ["r3", 1]]
    assert study.panel.report("r2").left_out == {"ruled_on": 1}


def test_gold_from_a_ruling_stops_counting_once_its_rater_rules_on_another_item(tmp_path, small_cache_blocks):
    study = make_study(tmp_path, text_settings(), text_items(2), TEAM[:2])
    rate(study.rate_as("r1"), {"label": "cat"})
    rate(study.rate_as("r2"), {"label": "dog"})
    first, second = study.cases()
    study.rule(first, {"label": "cat"}, by="expert-1")
    study.rulings.make_gold(first.id)
    study.configure(text_settings(overlap=3))
    study.assign(TEAM[:3])
    rate(study.rate_as("r3"), {"label": "cat"})
    assert study.panel.report("r3").total(RaterTrait.GOLD) == (1, 1)
    study.rule(next(case for case in study.cases() if case.id == second.id), {"label": "cat"}, by="r3")
    assert study.panel.report("r3").total(RaterTrait.GOLD) == (0, 0)
    assert study.panel.report("r3").left_out == {"ruled_on": 1}


@pytest.mark.parametrize(("question", "values"), [({}, PETS), (SCORE, [1, 2, 4])])
def test_alpha_without_a_rater_is_the_studys_alpha_once_they_are_set_aside(tmp_path, question, values):
    chance = random.Random(2)
    rows = [(f"q{n}", one, values[(n + (chance.random() < 0.2)) % 3]) for n in range(30) for one in TEAM]
    study = imported(tmp_path, text_settings(*filter(None, [question])), rows)
    before = study.measure()[0]
    found = sign(study, "r2", "alpha_without")
    study.panel.set_aside("r2", reason="A trial.")
    (after,) = study.measure()
    for one in (found, sign(study, "r2", "alpha_without")):
        assert (one.value, *one.interval, one.against) == pytest.approx((after.alpha, *after.interval, before.alpha))
        assert one.count == after.judgments


def test_a_study_with_no_judgments_has_empty_tables_with_their_columns(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(2))
    assert study.panel.raters()["warnings"].empty
    assert study.panel.figures()["interval"].empty
    study.assign(["r1", "r2"])
    assert study.panel.report("R1").signs == ()
    with pytest.raises(InputError, match="no rater 'r9'"):
        study.panel.report("r9")


def test_the_commands_show_set_aside_take_back_and_admit(tmp_path):
    items = [one | {"gold": {"label": "cat"}} for one in text_items(5)]
    study = make_study(tmp_path, text_settings(practice=1, pass_mark=1), items, TEAM[:3])
    for rater in TEAM[:3]:
        rate(study.rate_as(rater), {"label": "dog" if rater == "r3" else "cat"})

    def run(name, *words, code=0):
        result = CliRunner().invoke(main, [name, str(study.path), *words], catch_exceptions=False)
        assert result.exit_code == code
        return result.output

    assert "below the pass mark" in run("raters")
    assert "Right on gold" in run("raters", "--show", "r1")
    assert "Admitted r3" in run("admit", "r3")
    assert "already" in run("admit", "r3", code=1)
    assert "give a reason" in run("set-aside", "r1", code=1)
    run("set-aside", "r1", "--reason", "Left early.")
    first, _, third = json.loads(run("raters", "--json"))["raters"]
    assert first["set_aside"] == "Left early."
    assert third["admitted"]
    assert not third["below_pass_mark"]
    assert first["figures"][0]["trait"] == "gold"
    assert first["figures"][0]["interval"][1] == 1
    assert "Took r1 back" in run("set-aside", "r1", "--undo")
    assert study.panel.report("r1").progress.active
    assert {"admit", "set_aside", "take_back"} <= set(study.record.history()["action"])


def test_the_crowd_workers_who_are_warned_of_without_gold_are_worse_on_it(tmp_path, shared_data):
    folder = shared_data / "ratings/truth_inference/dog"
    answers, truth = (pd.read_csv(folder / name, dtype=str) for name in ("answer.csv", "truth.csv"))
    question = {"name": "breed", "type": "choice", "options": list("0123")}
    named = answers["worker"].isin(list(warned(imported(tmp_path, text_settings(question), answers.values.tolist()))))
    right = answers["question"].map(dict(truth.values.tolist())) == answers["answer"]
    assert right[named].mean() < right[~named].mean() - 0.05


def test_a_judge_is_no_rater_and_no_peer(tmp_path):
    study = judged_study(tmp_path, text_settings(), {"label": "cat"}, {"label": "cat"})
    rows = [row | {"rater": "a-model", "rater_kind": "judge", "value": "dog"} for row in study.rows("judgments")]
    assert study.import_judgments(write_jsonl(tmp_path / "judge.jsonl", rows[:1])).judgments == 1
    assert list(study.panel.raters()["name"]) == ["r1", "r2"]
    assert sign(study, "r1", "agreement").value == 1
    with pytest.raises(InputError, match="is a judge"):
        study.panel.set_aside("a-model", reason="Wrong.")
