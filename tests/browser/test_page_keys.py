"""A page has the window's keys on any keyboard, and its languages and colours."""

import re
from dataclasses import asdict

import pytest
from pages import RaterPage, page_of, work_in
from studies import CORRECT, LABEL, make_study, output_items, output_settings, text_items, text_settings

from annotator.browser import document, page_words
from annotator.gui.theme import DARK, LIGHT


def rating(tab, folder):
    return RaterPage(tab, page_of(make_study(folder, text_settings(LABEL, overlap=1), text_items(3), ["r1"]), "r1"))


def send(page, key, code, **state):
    """Press a key as another keyboard reports it."""
    page.tab.dispatch_event(":focus", "keydown", {"key": key, "code": code, **state})
    page.settle()


def said(page):
    return [(one["answers"], one["flags"]) for one in work_in(page.save_return())["judgments"]]


@pytest.mark.parametrize(("two", "unsure"), [("é", "u"), ("2", "г"), ("٢", "ع")], ids=["AZERTY", "Russian", "Arabic"])
def test_keys_go_by_their_place_on_other_layouts(tab, tmp_path, two, unsure):
    page = rating(tab, tmp_path).start()
    send(page, two, "Digit2")
    send(page, unsure, "KeyU")
    assert said(page.press("Enter")) == [({"label": "dog"}, ["unsure"])]


def test_a_held_key_and_an_input_method_run_nothing(tab, tmp_path):
    page = rating(tab, tmp_path).start().press("1")
    send(page, "s", "KeyS", repeat=True)
    send(page, "Enter", "Enter", repeat=True)
    page.press("n")
    send(page, "Enter", "Enter", ctrlKey=True, isComposing=True)
    assert said(page) == []


def test_a_text_box_has_other_keys_and_the_buttons_print_them(tab, tmp_path):
    page = rating(tab, tmp_path).start().press("1", "Enter", "2", "n", "Alt+u")
    assert tab.locator(".task-footer kbd").all_inner_texts() == ["Alt+U", "Alt+F", "Alt+E", "Alt+S", "Ctrl+Enter"]
    assert said(page.press("Control+Enter"))[1] == ({"label": "dog"}, ["unsure"])
    assert "an earlier task" in page.press("n", "Alt+ArrowLeft").text


def test_macos_has_its_own_modifiers(tab, tmp_path):
    tab.add_init_script("Object.defineProperty(navigator, 'platform', { value: 'MacIntel' })")
    page = rating(tab, tmp_path).start().press("1", "n", "Control+u")
    assert tab.locator(".task-footer kbd").all_inner_texts()[::4] == ["⌃+U", "⌘+Enter"]
    page.press("Meta+Enter", "Meta+z")
    assert tab.get_by_role("button", name="Unsure", pressed=True).is_visible()
    assert "an earlier task" in page.text


def test_a_command_takes_shift_while_its_letter_is_a_slot(tab, tmp_path):
    systems = [f"model-{letter}" for letter in "stuvw"]
    settings = output_settings(CORRECT, outputs={"show": "all"}, overlap=1)
    study = make_study(tmp_path, settings, output_items(1, systems), ["r1"], leaky=True)
    page = RaterPage(tab, page_of(study, "r1")).start()
    escalate = tab.get_by_role("button", name="Ask an expert")
    assert "Shift+E" in escalate.inner_text()
    page.press("e")
    assert escalate.get_attribute("aria-pressed") == "false"
    page.press("Shift+E")
    assert escalate.get_attribute("aria-pressed") == "true"


def test_enter_presses_a_button_only_if_tab_reached_it(tab, tmp_path):
    page = rating(tab, tmp_path).start().press("1").click("Unsure").press("Enter")
    page.press("n", "Tab", "Enter")
    assert said(page) == [({"label": "cat"}, ["unsure"]), ({}, [])]


def test_the_sheet_of_keys_has_only_what_the_study_can_use_and_takes_no_answers(tab, tmp_path):
    page = rating(tab, tmp_path).start().press("?", "s")
    listed = tab.get_by_role("dialog").inner_text()
    assert "Earlier tasks" in listed
    assert not re.search("Decline|Zoom|Grid|Replay", listed)
    assert said(page.press("Escape", "3", "Enter")) == [({"label": "bird"}, [])]


def test_the_page_speaks_the_browsers_language_until_another_is_chosen(new_tab, tmp_path):
    tab = new_tab(locale="es-MX")
    page = rating(tab, tmp_path)
    assert tab.get_attribute("html", "lang") == "es"
    assert "modelo" in page.text
    page.click("العربية").open().start().press("1", "Enter", "1", "Enter", "s")
    assert tab.get_attribute("html", "dir") == "rtl"
    assert "مهمتين" in page.text  # Arabic has a form for two.


def test_the_colours_are_the_windows():
    for name in asdict(LIGHT).keys() - {"series"}:
        found = re.findall(rf"--{name.replace('_', '-')}: (#\w+);", document.styles())
        assert found == [getattr(LIGHT, name), getattr(DARK, name)]


def test_the_texts_of_a_script_are_found_however_they_are_wrapped():
    script = 'tr("One"); str("No"); tr(\n  "Say \\"{0}\\"",\n  x); trNoop("Later"); trn("{n} cat", "{n} cats"); tr(y)'
    assert list(page_words.texts_in(script)) == ["One", 'Say "{0}"', "Later", ("{n} cat", "{n} cats")]
