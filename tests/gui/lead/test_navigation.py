"""The eight pages, their tabs and keys, and the notice that moves nothing."""

import pytest
from driver import until
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QScrollArea
from studies import make_study, output_items, output_settings, rate, text_items, text_settings, write_csv

from annotator.gui.lead.navigation import PAGES
from annotator.gui.widgets.nav_button import NavButton, TabButton
from annotator.model.commands import COMMANDS

TITLES = ["Overview", "Data", "Setup", "Team", "Quality", "Adjudication", "Results", "Export"]


@pytest.fixture
def judged(app, tmp_path):
    """Four items, on two of which the raters disagree."""
    study = make_study(tmp_path, text_settings(), text_items(4), ["r1", "r2"])
    answers = iter(["cat", "cat", "dog", "dog"])
    rate(study.rate_as("r1"), {"label": "cat"})
    rate(study.rate_as("r2"), lambda _: {"label": next(answers)})
    app.open(study.path)
    return study


def tabs_of_each_page(app):
    tabs = {}
    for number, title in enumerate(TITLES, 1):
        app.press(f"Ctrl+{number}")
        assert app.find(title, NavButton).isChecked()
        tabs[title] = app.tabs()
    return {title: names for title, names in tabs.items() if names}


def places(app):
    buttons = [button for button in app.page.findChildren(QAbstractButton) if button.isVisible()]
    return [(button.accessibleName(), button.mapTo(app.window, QPoint())) for button in buttons]


def test_a_new_study_has_eight_pages_and_few_tabs(app, tmp_path):
    app.open(make_study(tmp_path, text_settings(), text_items(2)).path)
    assert [button.caption for button in app.window.findChildren(NavButton)] == TITLES
    assert tabs_of_each_page(app) == {"Data": ["Items", "Checks"], "Setup": ["Questions", "Guideline", "Plan"]}


def test_tabs_appear_with_what_they_are_for(app, judged):
    judged.rule(judged.cases()[0], {"label": "cat"}, by="expert-1")
    judged.protocol.freeze()
    judged.publish_guideline("Lynxes are cats.")
    app.open(judged.path)
    assert tabs_of_each_page(app) == {
        "Data": ["Items", "Checks"],
        "Setup": ["Questions", "Guideline", "Plan", "Preregistration"],
        "Team": ["Raters", "Packets"],
        "Quality": ["Agreement", "Rater quality", "Rounds"],
        "Adjudication": ["Open", "Decided", "Assign"],
        "Export": ["Files", "Report", "Release"],
    }


def test_the_counts_follow_a_ruling_and_its_undoing(app, judged):
    def counts():
        names = ["Adjudication", "Open", *["Decided"] * ("Decided" in app.tabs())]
        return [app.find(name).accessibleDescription() for name in names]

    app.rule_on(judged)
    assert counts() == ["2", "2"]
    app.press("1 Enter")
    assert counts() == ["1", "1", "1"]
    app.press("Ctrl+Z")
    assert counts() == ["2", "2"]


@pytest.mark.parametrize(
    ("page", "link", "words"),
    [
        ("Setup", "Preregister, or add study details…", "Freeze the protocol"),
        ("Team", "Work live through a shared database (a hub)…", "Work live through a hub"),
        ("Quality", "Run a pilot or another round…", "Start the pilot"),
        ("Results", "Add an LLM judge…", "Import verdicts…"),
    ],
)
def test_what_a_study_does_not_use_yet_is_a_link_on_its_page(app, tmp_path, page, link, words):
    app.open(make_study(tmp_path, output_settings(), output_items(2)).path)
    app.go(page)
    app.click(link)
    assert app.shows(words)
    assert not app.shows(link)
    app.go("Overview")
    app.go(page)
    assert app.shows(link)


def test_keys_go_round_the_tabs_also_from_a_text_box(app, judged):
    app.press("Ctrl+3 Ctrl+PgDown")
    assert app.find("The guideline, in Markdown").hasFocus()
    app.press("Ctrl+PgDown")
    assert app.find("Raters for each item")
    app.press("Ctrl+PgDown")
    assert app.find("Question 1")
    app.press("Ctrl+PgUp")
    assert app.find("Raters for each item")


def test_a_notice_moves_nothing_on_any_tab(app, judged):
    for name in [tab.name for tabs in PAGES.values() for tab in tabs] + ["history", "backups"]:
        app.screen.show_page(name)
        app.settle()
        before = app.page.geometry(), app.page.mapTo(app.window, QPoint()), places(app)
        app.screen.say("A long warning. " * 40)
        app.settle()
        assert app.screen.notice.isVisible()
        assert (app.page.geometry(), app.page.mapTo(app.window, QPoint()), places(app)) == before, name


def test_long_good_news_keeps_clear_of_the_tabs_until_it_is_opened(app, judged):
    app.go("Team")
    notice = app.screen.notice
    tabs_top = app.find("Packets").mapTo(app.screen, QPoint()).y()
    app.screen.say("Good news. " * 60, "good")
    assert notice.geometry().bottom() < tabs_top
    app.click("More")
    assert notice.geometry().bottom() > tabs_top
    app.press("Esc")
    assert not notice.isVisible()


def test_a_second_click_after_retire_hits_no_one_else(app, tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(6), ["r1", "r2", "r3"])
    app.open(study.path)
    app.go("Team")
    retire = app.find("Retire", number=1)
    pointer = retire.mapTo(app.window, retire.rect().center())
    for _ in range(2):
        QTest.mouseClick(app.window.windowHandle(), Qt.MouseButton.LeftButton, pos=pointer)
        app.settle()
        assert [(rater.name, rater.tasks) for rater in study.status().raters] == [("r1", 3), ("r3", 3)]
    app.click("Reactivate")
    assert study.team == ["r1", "r2", "r3"]


def replace(app, number, name):
    app.click("Replace…", number)
    until(QApplication.activeModalWidget).focusWidget().setText(name)
    app.answer("Replace")


def test_a_replacement_gets_the_unfinished_tasks_and_the_judgments_stay(app, tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(6), ["r1", "r2"])
    study.packets(tmp_path / "out")
    packet = study.rate_as("r2")
    for task in list(packet.tasks())[:2]:
        packet.submit(task, {"label": "cat"})
    app.open(study.path)
    app.go("Team")
    replace(app, 1, "r1")
    assert app.shows("r1 is on the team already")
    assert study.team == ["r1", "r2"]
    replace(app, 1, "r3")
    progress = [(rater.name, rater.active, rater.done, rater.tasks) for rater in study.status().raters]
    assert progress == [("r1", True, 0, 6), ("r2", False, 2, 2), ("r3", True, 0, 4)]


def test_collect_opens_where_the_packets_went_also_after_a_restart(app, tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(2), ["r1", "r2"])
    folder = tmp_path / "shared drive"
    folder.mkdir()
    app.open(study.path)
    app.go("Team", "Packets")
    app.answer_dialog(folder)
    app.click("Change…")
    app.press("Ctrl+P")
    app.restart()
    app.settings.setValue("folder", str(tmp_path))
    app.open(study.path)
    app.answer_dialog(folder / "r1.packet")
    app.click("Collect…")
    assert app.dialog_folder == folder


def test_create_packets_anyway_goes_once_they_are_created(app, tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1))
    study.add(write_csv(tmp_path / "twins.csv", [("id", "text"), ("a", "The same words."), ("b", "The same words.")]))
    study.assign(["r1"])
    app.open(study.path)
    app.press("Ctrl+P")
    app.click("Create packets anyway")
    assert (tmp_path / "test-packets" / "r1.packet").exists()
    assert app.shows("1 finding to look at")
    assert not app.shows("Create packets anyway")


def test_a_double_click_on_a_remedy_deals_with_one_finding(app, tmp_path):
    guideline = "- **Cat:** purrs.\n- **Fish:** swims.\n- **Dog:** barks. [TODO: wolves]"
    question = {"name": "label", "type": "choice", "options": ["Cat", "Dog"]}
    study = make_study(tmp_path, text_settings(question), text_items(2), guideline=guideline)
    app.open(study.path)
    app.go("Data", "Checks")
    accept = app.find("Accept")
    pointer = accept.mapTo(app.window, accept.rect().center())
    for _ in range(2):
        assert app.window.childAt(pointer).accessibleName() == "Accept"
        QTest.mouseClick(app.window.windowHandle(), Qt.MouseButton.LeftButton, pos=pointer, delay=1)
        app.settle()
    assert len(study.checks.applied()) == 1
    app.go("Overview")
    app.go("Data", "Checks")
    app.click("Accept")
    assert len(study.checks.applied()) == 2


def test_the_results_of_a_study_without_systems_are_its_labels(app, judged):
    app.go("Results")
    assert app.shows("Final labels: 2 of 4 done")
    assert app.shows("Label distribution")
    for caption, words in (
        ("See each item’s label", "4 items"),
        ("Export your data", "Files"),
        ("Add an LLM judge…", "Import verdicts…"),
    ):
        app.go("Results")
        app.click(caption)
        assert app.shows(words)
        assert not app.shows("Label distribution")


def test_the_printed_key_of_each_tab_opens_it(app, judged):
    judged.rule(judged.cases()[0], {"label": "cat"}, by="expert-1")
    app.open(judged.path)
    for tab in (tab for tabs in PAGES.values() for tab in tabs[1:] if f"page_{tab.name}" in COMMANDS):
        app.press(COMMANDS[f"page_{tab.name}"].key)
        assert app.find(tab.title, TabButton).isChecked()


def test_tab_goes_down_the_overview_whichever_read_ended_first(app, judged):
    def visited():
        app.find("Export", NavButton).setFocus()
        names = []
        while app.press("Tab") or app.page.isAncestorOf(QApplication.focusWidget()):
            names.append(QApplication.focusWidget().accessibleName())
        return names

    app.page.load()
    app.settle()
    figures_last = visited()
    app.page.show_overview(judged.status())
    app.settle()
    assert visited() == figures_last
    assert figures_last[0] == app.page.next.caption


def test_after_a_page_key_tab_goes_into_the_page_and_the_page_keys_scroll_it(app, tmp_path):
    systems = [f"model-{letter}" for letter in "abcdefgh"]
    study = make_study(tmp_path, output_settings(overlap=1), output_items(2, systems), ["r1"])
    rate(study.rate_as("r1"), {"better": "A"})
    app.open(study.path)
    for number in range(1, 9):
        app.press(f"Ctrl+{number}")
        if app.page.hasFocus() and any(button.isVisible() for button in app.page.findChildren(QAbstractButton)):
            app.press("Tab")
            assert app.page.isAncestorOf(QApplication.focusWidget()), number
            assert not app.page.hasFocus()
    app.press("Ctrl+7")
    bars = [area.verticalScrollBar() for area in app.page.findChildren(QScrollArea) if area.isVisible()]
    app.press("PgDown")
    assert any(bar.value() for bar in bars)
    app.press("PgUp")
    assert not any(bar.value() for bar in bars)
