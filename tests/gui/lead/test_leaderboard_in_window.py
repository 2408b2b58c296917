"""Adding, placing and retiring systems in the window. All raters are simulated."""

import json
import random
import shutil

import pytest
from driver import until
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication
from studies import SCORE, make_study, output_items, output_settings, rate, slot_of, write_csv

from annotator import Packet, Study
from annotator.gui.widgets.chart import ChartView

TEAM = ["simulated-1", "simulated-2", "simulated-3"]
OLDER = ("model-a", "model-c", "model-e")


def by_letter(task):
    """The later letter wins, but only on every other item."""
    first, second = (ord(task.outputs[slot][-1]) for slot in "AB")
    is_upset = int(task.fields["prompt"].split()[-1]) % 2 == 1
    return {"better": "A" if (first > second) != is_upset else "B"}


def rate_all(path, answers=by_letter):
    with Study.open(path) as study, study.together():
        for rater in TEAM:
            rate(study.rate_as(rater), answers)


def running_study(folder, settings=None, answers=by_letter):
    with make_study(folder, settings or output_settings(overlap=1), output_items(30, OLDER), TEAM, leaky=True) as study:
        path = study.path
    rate_all(path, answers)
    return path


def outputs_file(folder, text="Answer {n} by z"):
    rows = [(f"q{n}", text.format(n=n)) for n in range(1, 31)]
    return write_csv(folder / "run.csv", [("id", "output"), *rows])


def tasks(app):
    return sum(rater.tasks for rater in app.screen.study.status().raters)


def dialog():
    return until(QApplication.activeModalWidget)


def chart(app):
    (view,) = [view for view in app.window.findChildren(ChartView) if view.isVisible()]
    return view.chart


def badges(app):
    return {row.label: row.badge for row in chart(app).rows if row.badge}


def set_number(app, name, value):
    app.find(name).setValue(value)
    app.settle()


def add_system(app, path, name="model-z", box="Name of the system"):
    app.go("Results")
    app.answer_dialog(path)
    app.click("Add a system…")
    app.fill(box, name)
    app.click("Add")
    assert dialog().windowTitle() == f"Place {name}"


def give_out(app, caption):
    """Presses the dialog's main button, and accepts what the checks find."""
    app.answer(caption)
    if type(app.page).__name__ == "CheckPage":
        while any(button.isVisible() and button.accessibleName() == "Accept" for button in buttons(app)):
            app.click("Accept")
        app.click(caption)


def buttons(app):
    return app.window.findChildren(QAbstractButton)


def rate_and_return(app, path, answers=by_letter):
    app.press("Ctrl+W")
    rate_all(path, answers)
    app.open(path)


def test_adding_alone_gives_out_nothing_and_the_overview_names_the_system(app, tmp_path):
    app.open(running_study(tmp_path))
    add_system(app, outputs_file(tmp_path))
    assert app.shows("All pairs would take 90 judgments")
    app.answer("Later")
    assert app.shows("model-z has no tasks yet")
    app.go("Team")
    app.fill("Names of new raters", "simulated-4")
    app.click("Add")
    app.click("Create packets")
    assert tasks(app) == 90
    assert app.screen.study.leaderboard.waiting == ["model-z"]
    app.go("Overview")
    app.click("Place it…")
    assert dialog().windowTitle() == "Place model-z"
    app.answer("Later")


def test_a_placement_goes_batch_by_batch_and_can_be_stopped_and_extended(app, tmp_path):
    path = running_study(tmp_path)
    app.open(path)
    add_system(app, outputs_file(tmp_path))
    assert not app.shows("Next batches follow by themselves")
    set_number(app, "Budget in judgments", 80)
    app.find("model-a").click()
    app.settle()
    give_out(app, "Give out the first 20")
    assert tasks(app) == 110
    assert app.shows("The last batch still has 20 of 20 judgments out")
    assert not app.find("Give out the next 20").isEnabled()
    assert app.find("Create packets", number=1).isEnabled()
    assert badges(app) == {"model-z": "new"}
    (placement,) = app.screen.study.leaderboard.placements()
    assert {opponent.name for opponent in placement.opponents} == {"model-c", "model-e"}

    rate_and_return(app, path)
    assert app.shows("The next batch for model-z can go out")
    app.click("Give out the next 20")
    assert tasks(app) == 130
    app.click("Stop")
    assert app.shows("The placement is stopped")
    app.click("Resume…")
    set_number(app, "Budget in judgments", 10)
    assert app.shows("Give 40 or more")
    assert not app.find("Give out").isEnabled()
    set_number(app, "Budget in judgments", 120)
    app.answer("Go on with this budget")
    assert app.shows("20 of 120 budgeted judgments are in")
    assert "120 judgments (earlier: 80 judgments)" in app.screen.study.report().html


def test_the_plans_work_costs_what_the_dialog_said(app, tmp_path):
    app.open(running_study(tmp_path))
    app.go("Setup", "Plan")
    app.choose("Pairs", "Each system against model-a")
    app.click("Apply")
    add_system(app, outputs_file(tmp_path))
    app.choose("Give out its work", "All at once, as the plan has it")
    assert tasks(app) == 90
    give_out(app, "Give out all 30")
    assert tasks(app) == 120
    methods = app.screen.study.report().methods
    assert "first all pairs of an item’s outputs; then each system against model-a" in methods


def test_a_study_that_shows_all_outputs_offers_only_the_plans_work(app, tmp_path):
    settings = output_settings(SCORE | {"about": "output"}, outputs={"show": "all"}, overlap=1)
    app.open(running_study(tmp_path, settings, lambda task: {"score": dict.fromkeys(task.outputs, 3)}))
    app.drop(outputs_file(tmp_path))
    app.click("Add")
    assert dialog().windowTitle() == "Place run"
    assert not app.shows("Budget in judgments")
    assert tasks(app) == 30
    give_out(app, "Give out all 30")
    assert tasks(app) == 60


def test_a_leak_in_the_new_outputs_stops_at_the_checks(app, tmp_path):
    app.open(running_study(tmp_path))
    add_system(app, outputs_file(tmp_path, "I am model-z, and this is answer {n}"))
    app.answer("Give out the first 20")
    assert type(app.page).__name__ == "CheckPage"
    assert tasks(app) == 90


def test_an_open_pair_is_settled_and_a_system_retired_and_reinstated(app, tmp_path):
    app.open(running_study(tmp_path))
    app.go("Results")
    assert not app.shows("Progress")
    assert not app.shows("against each")
    app.click("Differences")
    app.click("Settle this pair…")
    set_number(app, "Budget in judgments", 12)
    set_number(app, "Margin", 5)
    give_out(app, "Give out the first 12")
    (placement,) = app.screen.study.leaderboard.placements()
    assert (len(placement.opponents), placement.margin, placement.spent) == (1, 5, 12)
    app.click("Ranking")
    app.click("Retire a system…")
    app.choose_from_menu("Retire model-a…")
    app.answer("Retire")
    assert badges(app) == {"model-a": "retired"}
    assert "model-a was retired from new work" in app.screen.study.report().methods
    app.click("Retire or reinstate…")
    app.choose_from_menu("Reinstate model-a")
    assert badges(app) == {}


def test_hidden_results_show_no_placement_and_batches_go_on_from_the_overview(app, tmp_path):
    path = running_study(tmp_path)
    with Study.open(path) as study:
        study.add(outputs_file(tmp_path), system="model-z")
        study.checks.accept_leaks()
        study.protocol.hide()
        study.assign(compare="model-z", budget=80)
    rate_all(path)
    app.open(path)
    app.click("Give out the next 20")
    assert tasks(app) == 130
    app.go("Results")
    assert app.shows("Results by system are hidden")
    assert not app.shows("model-z")
    report = app.screen.study.report()
    assert not [table for table in report.tables if table.key.startswith("placement")]
    assert "order in which the systems were added" not in report.html


def test_the_overview_names_no_system_to_a_rater_at_this_computer(app, tmp_path):
    path = running_study(tmp_path)
    with Study.open(path) as study:
        study.add(outputs_file(tmp_path), system="model-z")
        study.checks.accept_leaks()
    app.open(path)
    app.screen.rate_as(TEAM[0])
    app.settle()
    app.press("Ctrl+W")
    assert app.shows("A new system has no tasks yet")
    assert not app.shows("model-z")


def test_scores_are_placed_by_their_difference_and_a_watched_folder_offers_automatic_batches(app, tmp_path):
    def score(task):
        return {"score": {"A": random.Random(task.outputs["A"]).randint(1, 5)}}

    path = running_study(tmp_path, output_settings(SCORE | {"about": "output"}, outputs={"show": "one"}), score)
    (tmp_path / "returns").mkdir()
    with Study.open(path) as study:
        study.post.watch(tmp_path / "returns")
    app.open(path)
    add_system(app, outputs_file(tmp_path))
    app.find("Next batches follow by themselves").click()
    set_number(app, "Budget in judgments", 60)
    give_out(app, "Give out the first 20")
    assert app.screen.study.leaderboard.placements()[0].automatic
    assert app.shows("Difference in score")
    assert not app.shows("Wins, ties, losses")


STRENGTHS = {
    "gpt-3.5-turbo": 1050,
    "claude-v1": 1100,
    "alpaca-13b": 850,
    "llama-13b": 700,
    "vicuna-13b-v1.3": 1000,
    "gpt-4": 1400,
}


def simulated_votes(source):
    """Raters who prefer an answer by its system's strength, which they learn from the published files."""

    def letters(text):
        return "".join(filter(str.isalnum, text))

    systems = {}
    for system in STRENGTHS:
        for line in (source / "model_answer" / f"{system}.jsonl").read_text(encoding="utf-8").splitlines():
            systems[letters("".join(json.loads(line)["choices"][0]["turns"]))] = system

    def vote(task):
        first, second = (STRENGTHS[systems[letters(task.outputs[slot])]] for slot in "AB")
        luck = random.Random(task.outputs["A"] + task.outputs["B"]).random()
        return {"better": "A" if luck < 1 / (1 + 10 ** ((second - first) / 400)) else "B"}

    return vote


def test_two_checkpoints_are_placed_in_turn_in_mt_bench_and_reported(app, tmp_path, shared_data):
    source = shared_data / "items" / "mt_bench"
    answers = tmp_path / "mt_bench" / "model_answer"
    answers.mkdir(parents=True)
    shutil.copy(source / "question.jsonl", answers.parent)
    for system in list(STRENGTHS)[:4]:
        shutil.copy(source / "model_answer" / f"{system}.jsonl", answers)
    with make_study(tmp_path, output_settings(overlap=1)) as study:
        study.add(answers.parent)
        study.checks.accept_leaks()
        study.assign(TEAM)
        path = study.path
    vote = simulated_votes(source)
    rate_all(path, vote)
    app.open(path)

    for name, system in (("checkpoint-51", "vicuna-13b-v1.3"), ("checkpoint-52", "gpt-4")):
        add_system(app, source / "model_answer" / f"{system}.jsonl", name, "The system that wrote the outputs")
        set_number(app, "Budget in judgments", 160)
        give_out(app, "Give out the first 40")
        while True:
            rate_and_return(app, path, vote)
            app.go("Results")
            if not app.shows("Give out the next"):
                break
            app.click(
                next(button for button in buttons(app) if button.isVisible() and "the next" in button.accessibleName())
            )
        assert app.shows(f"{name} against each")
        assert app.shows(f"{name} beats")
        assert badges(app) == {name: "new"}

    newest, earlier = app.screen.study.leaderboard.placements()
    assert tasks(app) == 480 + earlier.spent + newest.spent <= 480 + 2 * 160
    assert chart(app).rows[0].label == "checkpoint-52"
    app.click("Progress")
    assert [row.label for row in chart(app).rows[-2:]] == ["checkpoint-51", "checkpoint-52"]
    assert all(row.interval for row in chart(app).rows)

    app.go("Export", "Report")
    assert app.shows("Judgments for checkpoint-51 and checkpoint-52 were given out adaptively")
    report = app.screen.study.report()
    assert f"For checkpoint-52, {newest.spent} of 160 budgeted judgments went out" in report.methods
    assert "checkpoint-51 and checkpoint-52 (judged only in batches)" in report.html
    assert "in the order in which the systems were added" in report.html
    (table,) = [table for table in report.tables if table.key == "placement-2"]
    assert {row[0]: row[-1] for row in table.rows}["llama-13b"] == "Better"


def placed_study(folder, *args, budget=80):
    path = running_study(folder, *args)
    with Study.open(path) as study:
        study.add(outputs_file(folder), system="model-z")
        study.checks.accept_leaks()
        study.assign(compare="model-z", budget=budget)
    return path


@pytest.mark.parametrize("on_scale", [False, True])
def test_the_report_and_the_window_give_the_share_of_tasks_that_show_the_new_system(app, tmp_path, on_scale):
    scale = output_settings(SCORE | {"about": "output"}, outputs={"show": "one"}, overlap=3, max_raters=3)
    path = placed_study(tmp_path, *((scale, {"score": {"A": 3}}) if on_scale else ()))
    with Study.open(path) as study:
        out = [task for rater in TEAM for task in study.rate_as(rater).tasks()]
        showing = sum(any(text.endswith("z") for text in task.outputs.values()) for task in out)
        report = study.report()
    assert (showing, len(out)) == (14 if on_scale else 17, 20)
    share = f"{showing} of the 20 tasks ({showing * 5}%)"
    assert f"model-z was in {share} of its placement" in report.html
    assert "could guess that it was on screen" in report.methods
    assert ("repeated a rater’s earlier task" in report.methods) is on_scale
    assert "not assume" not in report.html
    app.open(path)
    app.go("Results")
    assert app.shows(f"model-z is in {share} given out so far")
    assert not app.shows("cannot assume")


def test_a_placement_makes_a_study_without_findings_blind_only_in_part(tmp_path):
    def outputs(system):
        rows = [(f"q{n}", f"Answer {n} {random.Random(f'{system}{n}').random():.6f}") for n in range(1, 31)]
        return write_csv(tmp_path / f"{system}.csv", [("id", "output"), *rows])

    prompts = write_csv(tmp_path / "items.csv", [("id", "prompt"), *((f"q{n}", f"Ask {n}") for n in range(1, 31))])
    with make_study(tmp_path, output_settings(overlap=1)) as study:
        study.add(prompts)
        for system in OLDER:
            study.add(outputs(system), system=system)
        study.assign(TEAM)
        for rater in TEAM:
            rate(study.rate_as(rater), {"better": "A"}, seconds=20)
        study.add(outputs("model-z"), system="model-z")
        assert "In part." not in study.report().html
        study.assign(compare="model-z", budget=40)
        assert "In part." in study.report().html


def test_the_checks_lead_back_to_the_placement_as_it_was_chosen(app, tmp_path):
    app.open(running_study(tmp_path))
    add_system(app, outputs_file(tmp_path, "I am model-z, and this is answer {n}"))
    set_number(app, "Budget in judgments", 70)
    set_number(app, "Margin", 5)
    app.find("model-a").click()
    app.settle()
    app.answer("Give out the first 20")
    app.click("Create packets")  # The top bar's, which takes the place of the button that goes on.
    app.click("Mask the words")
    assert app.shows("The work that you chose for model-z has not gone out")
    app.click("Back to its budget…")
    assert app.find("Budget in judgments").value() == 70
    app.answer("Later")
    app.go("Overview")
    app.click("Place it…")
    give_out(app, "Give out the first 20")
    (placement,) = app.screen.study.leaderboard.placements()
    assert (placement.budget, placement.margin, placement.spent) == (70, 5, 20)
    assert {opponent.name for opponent in placement.opponents} == {"model-c", "model-e"}
    app.screen.show_page("check")
    app.settle()
    assert not app.shows("has not gone out")
    assert not app.shows("Give out the first")


def test_results_follow_packets_that_another_program_collected(app, tmp_path):
    path = placed_study(tmp_path)
    with Study.open(path) as study:
        packets = [study.packet(rater, tmp_path / f"{rater}.packet") for rater in TEAM]
    app.open(path)
    app.go("Results")
    assert app.shows("20 of 20 judgments out")
    for packet_path in packets:
        with Packet.open(packet_path) as packet:
            rate(packet, by_letter)
    with Study.open(path) as study:
        study.collect(*packets)
    app.go("Overview")
    app.go("Results")
    assert app.find("Give out the next 20").isEnabled()


def test_the_badge_of_open_cases_follows_packets_collected_on_results(app, tmp_path):
    with make_study(tmp_path, output_settings(overlap=2, max_raters=2), output_items(6), TEAM[:2]) as study:
        path = study.path
        packets = [study.packet(rater, tmp_path / f"{rater}.packet") for rater in TEAM[:2]]
    for packet_path, winner in zip(packets, ["model-x", "model-y"], strict=True):
        with Packet.open(packet_path) as packet:
            rate(packet, lambda task, winner=winner: {"better": slot_of(task, winner)})
    app.open(path)
    app.drop(packets[0])
    app.go("Results")
    results = app.page
    app.drop(packets[1])
    assert app.page is results
    assert app.find("Adjudication").accessibleDescription() == "6"


def test_the_dialog_sets_the_share_of_tasks_without_the_new_system(app, tmp_path):
    app.open(running_study(tmp_path))
    add_system(app, outputs_file(tmp_path))
    set_number(app, "Budget in judgments", 84)
    assert app.shows("can guess that it is on screen")
    app.choose("Tasks without this system", "Half")
    assert not app.shows("can guess that it is on screen")
    give_out(app, "Give out the first 21")
    (placement,) = app.screen.study.leaderboard.placements()
    assert (placement.spent, placement.mixed_in) == (21, 10)


def test_a_placement_keeps_its_banner_when_its_budget_is_spent(app, tmp_path):
    app.open(placed_study(tmp_path))
    add_system(app, outputs_file(tmp_path, "Answer {n} by y"), "model-y")
    set_number(app, "Budget in judgments", 12)
    give_out(app, "Give out the first 12")
    assert app.shows("model-y against each")
    assert app.shows("The whole budget is given out")
    assert app.shows("No comparison of model-z is settled")


def test_new_cards_have_their_room_before_they_are_first_drawn(app, tmp_path):
    app.open(placed_study(tmp_path))
    app.go("Results")
    app.click("Progress")
    squashed = []

    class Watcher(QObject):
        def eventFilter(self, widget, event):
            if event.type() == QEvent.Type.Paint and widget.property("role") == "card":
                squashed.append(widget.height() < widget.minimumSizeHint().height())
            return False

    watcher = Watcher()
    QApplication.instance().installEventFilter(watcher)
    try:
        app.click("Ranking")
    finally:
        QApplication.instance().removeEventFilter(watcher)
    assert squashed
    assert not any(squashed)


def test_settling_a_pair_proposes_what_it_needs_and_says_when_a_budget_falls_short(app, tmp_path):
    def mostly_by_letter(task):
        first, second = (task.outputs[slot][-1] for slot in "AB")
        is_upset = int(task.fields["prompt"].split()[-1]) % 5 < 2
        return {"better": "A" if (first > second) != is_upset else "B"}

    app.open(running_study(tmp_path, None, mostly_by_letter))
    app.go("Results")
    app.click("Differences")
    app.click("Settle this pair…")
    pairs = app.screen.study.analysis().systems.ranking().differences
    (pair,) = [pair for pair in pairs if dialog().windowTitle() == f"Settle {pair.better} against {pair.worse}"]
    assert pair.units_needed < app.find("Budget in judgments").value() < 1.3 * pair.units_needed
    assert app.shows(f"The pair needs about {pair.units_needed:,} more judgments")
    assert app.shows("open new cases")
    assert not app.shows("Placing")
    assert not app.shows("This budget is unlikely to be enough")
    set_number(app, "Budget in judgments", 5)
    assert app.shows("This budget is unlikely to be enough")
    app.answer("Cancel")


def test_enter_in_the_budget_box_gives_out_under_the_budget_just_typed(app, tmp_path):
    app.open(running_study(tmp_path))
    add_system(app, outputs_file(tmp_path))
    box = app.find("Budget in judgments")
    box.selectAll()
    QTest.keyClicks(box, "64")
    QTest.keyClick(box, Qt.Key.Key_Return)
    app.settle()
    assert QApplication.activeModalWidget() is None
    assert app.screen.study.leaderboard.placements()[0].budget == 64


def test_a_placement_that_the_sample_limits_says_so_and_leads_to_the_plan(app, tmp_path):
    path = running_study(tmp_path, output_settings(overlap=1, items=2))
    app.open(path)
    add_system(app, outputs_file(tmp_path))
    assert not app.shows("The plan's sample leaves out")
    set_number(app, "Budget in judgments", 60)
    assert app.shows("sample leaves out 28 items")
    assert app.find("Extend the sample…").isEnabled()
    give_out(app, dialog()._give.caption)
    rate_and_return(app, path)
    while app.screen.study.leaderboard.placements()[0].can_continue:
        app.screen.study.leaderboard.next_batch()
        rate_and_return(app, path)
    app.go("Results")
    assert app.shows("a larger budget will not help")
    assert not app.shows("Extend the budget…")
    app.click("Extend the sample…")
    set_number(app, "Items to judge", 10)
    app.click("Apply")
    assert app.screen.study.leaderboard.placements()[0].can_continue
