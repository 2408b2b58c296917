"""A page shows texts, formulas, citations and agents' runs as the window does."""

import agent_runs
import pytest
from pages import RaterPage, page_of
from part_studies import MET, RUBRIC, SUPPORTED, step_items, step_settings
from playwright.sync_api import expect
from studies import CORRECT, make_study, output_settings, text_settings, write_medium

LONG = "\n\n".join(f"Paragraph {number}." for number in range(200))


def opened(tab, folder, settings, *items, **options):
    settings = settings | {"plan": {"overlap": 1}}
    rows = [{"id": f"q{number}"} | item for number, item in enumerate(items)]
    study = make_study(folder, settings, rows, ["r1"], leaky=True, **options)
    return RaterPage(tab, page_of(study, "r1")).start()


def one_output(tab, folder, text, **outputs):
    settings = output_settings(CORRECT, outputs={"show": "one", **outputs})
    return opened(tab, folder, settings, {"prompt": "Prompt", "outputs": {"m": text}})


def scrolled(tab):
    return tab.locator(".card-body").evaluate_all("bodies => bodies.map(body => body.scrollTop)")


def test_markdown_is_formatted_and_v_shows_its_source(tmp_path, tab):
    page = one_output(tab, tmp_path, "It is **bold**.\n\n```python\nreturn 1\n```")
    output = tab.locator(".stage-below .card-body")
    assert output.inner_text().split() == ["It", "is", "bold.", "return", "1"]
    assert output.locator(".keyword").evaluate("word => getComputedStyle(word).color") == "rgb(138, 43, 176)"
    page.press("v")
    assert "It is **bold**." in output.inner_text()
    assert "It is bold" not in output.inner_text()


def test_a_text_that_reads_as_its_source_is_in_the_page_once(tmp_path, tab):
    page = one_output(tab, tmp_path, "Plain words.\n\nNo markup here.")
    assert page.path.read_text(encoding="utf-8").count("No markup here") == 1
    assert "No markup here" in page.press("v").text


def test_a_formula_is_drawn_in_the_texts_colour_and_named_by_its_tex(tmp_path, new_tab):
    tab = new_tab(color_scheme="dark")
    one_output(tab, tmp_path, r"So $\frac{x}{2}$ is not $x^2 + x + x$.")
    glyphs = tab.get_by_role("img", name="x^2 + x + x").locator("path")
    widths = glyphs.evaluate_all("glyphs => glyphs.map(glyph => glyph.getBoundingClientRect().width)")
    assert len(widths) == 6
    assert all(3 < width < 15 for width in widths)
    assert glyphs.last.evaluate("glyph => getComputedStyle(glyph).fill") == "rgb(231, 234, 240)"


def test_each_paragraph_runs_as_most_of_its_letters_do(tmp_path, tab):
    one_output(tab, tmp_path, "GPT هو نموذج لغوي كبير\n\nسلام means peace in Arabic")
    directions = tab.locator(".stage-below p").evaluate_all("all => all.map(one => getComputedStyle(one).direction)")
    assert directions == ["rtl", "ltr"]


def test_the_studys_direction_holds_for_all_but_code(tmp_path, tab):
    one_output(tab, tmp_path, "Words\n\n```\ncode\n```", direction="rtl")
    blocks = tab.locator(".stage-below .formatted-view :is(p, pre)")
    assert blocks.evaluate_all("all => all.map(one => getComputedStyle(one).direction)") == ["rtl", "ltr"]


def test_fixed_words_and_notes_are_in_the_raters_language(tmp_path, new_tab):
    tab = new_tab(locale="es")
    item = agent_runs.item(messages=agent_runs.run(reply="An \ue000 that Markdown cannot keep."))
    opened(tab, tmp_path, agent_runs.settings(), item)
    text = tab.text_content(".run-turns")
    assert "Paso 2" in text
    assert "90 palabras" in text
    assert "Shown as raw" not in tab.text_content(".text-note")


def test_page_keys_scroll_the_field_and_then_the_outputs_together(tmp_path, tab):
    page = opened(tab, tmp_path, output_settings(), {"prompt": LONG[:150], "outputs": {"x": LONG, "y": LONG + "!"}})
    field, first, second = scrolled(page.press("PageDown").tab)
    assert field > 0
    assert (first, second) == (0, 0)
    page.press("PageDown", "PageDown", "PageDown")
    tab.wait_for_function("() => [...document.querySelectorAll('.card-body')].every(body => body.scrollTop > 0)")
    before = scrolled(tab)
    after = scrolled(page.press("y", "b", "PageDown").tab)
    assert after[1] == before[1]
    assert after[2] > before[2]


def test_a_short_field_shows_whole_and_outputs_get_equal_room(tmp_path, tab):
    opened(tab, tmp_path, output_settings(), {"prompt": "One.\n\nTwo.", "outputs": {"x": LONG, "y": "Short"}})
    field, first, second = (card.bounding_box() for card in tab.locator(".stage-card").all())
    assert tab.locator(".card-body").first.evaluate("body => body.scrollHeight - body.clientHeight") == 0
    assert (first["width"], first["height"]) == pytest.approx((second["width"], second["height"]), abs=0.1)
    stage = tab.locator(".stage").bounding_box()
    assert first["y"] + first["height"] <= stage["y"] + stage["height"] + 1
    assert first["height"] > field["height"]


def test_a_list_that_a_checklist_shows_gets_no_card(tmp_path, tab):
    settings = output_settings(MET, outputs={"show": "one"})
    settings["fields"].append({"name": "rubric", "kind": "list"})
    opened(tab, tmp_path, settings, {"prompt": "Prompt", "rubric": RUBRIC, "outputs": {"m": "Rest."}})
    assert tab.locator(".stage-card h2").all_inner_texts() == ["Prompt", "A"]


def test_sentences_show_their_answers_and_their_passages(tmp_path, tab):
    settings = output_settings(SUPPORTED | {"good": ["yes"]}, outputs={"show": "one"})
    settings["fields"].append({"name": "passages", "kind": "list"})
    answer = "The 🙂 sky is **very** blue [2]. Grass is green [1, 3]. Code cites nothing: `a[1]`."
    item = {"prompt": "Colours?", "passages": ["Grass", "Sky", "Lawn"], "outputs": {"m": answer}}
    page = opened(tab, tmp_path, settings, item)

    def current():
        sentence = "".join(tab.locator(".stage-below .current-part:visible").all_inner_texts())
        return sentence, tab.locator(".stage-beside .current-part").all_inner_texts()

    assert current() == ("The 🙂 sky is very blue [2].", ["[2] Sky"])
    page.press("2")
    assert current() == ("Grass is green [1, 3].", ["[1] Grass", "[3] Lawn"])
    assert tab.locator(".stage-below [data-sign='✗']:visible").count() == 1
    page.press("Shift+Q", "Shift+Q")
    assert current()[1] == ["[3] Lawn"]
    assert tab.locator("[data-cites]:visible").count() == 3
    tab.locator(".stage-below strong").click()
    page.press("v")
    assert current() == ("The 🙂 sky is **very** blue [2].", ["[2] Sky"])


def test_long_passages_leave_room_for_the_output_on_a_tablet(tmp_path, new_tab):
    tab = new_tab(viewport={"width": 1024, "height": 768})
    settings = output_settings(SUPPORTED, outputs={"show": "one"})
    settings["fields"].append({"name": "passages", "kind": "list"})
    opened(tab, tmp_path, settings, {"prompt": "Why?", "passages": [LONG, "Last"], "outputs": {"m": "Because [2]."}})
    expect(tab.locator(".stage-beside .current-part")).to_be_in_viewport()
    expect(tab.locator(".stage-below")).to_be_in_viewport(ratio=0.99)


def test_a_run_starts_folded_as_in_the_window_and_keys_unfold_it(tmp_path, tab):
    page = opened(tab, tmp_path, agent_runs.settings(), agent_runs.item())
    reasoning = tab.get_by_text("Perhaps 5513.")
    policy = tab.get_by_text("Follow the policy.")

    def unfolded():
        return reasoning.is_visible(), policy.is_visible()

    assert tab.locator(".run-outline li").all_text_contents() == ["1cancel_order Error", "2Reply"]
    assert unfolded() == (False, False)
    page.press("Shift+O")
    assert unfolded() == (True, False)
    page.press("Shift+O")
    assert unfolded() == (True, True)
    page.press("Shift+O")
    assert unfolded() == (False, False)
    page.press("Shift+Z")
    assert unfolded() == (True, True)
    page.press("Shift+Z")
    expect(tab.get_by_text("It has shipped.")).to_be_hidden()
    page.press("Shift+N", "Shift+R")
    expect(tab.get_by_text("It has shipped.")).to_be_in_viewport()
    assert tab.inner_text(".card-status") == "Step 1 of 2 · 1 error"
    page.press("i")
    expect(tab.locator("dialog.enlarged img")).to_be_visible()


def test_any_step_of_a_long_run_is_reached_and_scrolling_moves_the_current_one(tmp_path, tab):
    page = opened(tab, tmp_path, step_settings(agent_runs.DONE), *step_items(1, steps=500))
    tab.locator(".run-outline li").nth(399).click()
    page.press("Shift+N", "Shift+N", "Shift+P")
    assert tab.inner_text(".card-status") == "Step 401 of 500"
    expect(tab.get_by_text("Step 401 of 1.")).to_be_in_viewport()
    page.press("PageDown", "PageDown")
    expect(tab.locator(".card-status")).not_to_have_text("Step 401 of 500")
    expect(tab.locator(".current-step")).to_be_in_viewport()


def test_judged_steps_follow_the_checklist_and_a_click(tmp_path, tab):
    page = opened(tab, tmp_path, step_settings(MET | {"each": "step", "good": ["yes"]}), *step_items(1))
    page.press("1")
    assert tab.inner_text(".card-status") == "Step 2 of 4"
    tab.locator(".run-outline li").nth(3).click()
    page.press("2")
    signs = tab.locator(".run-outline li").evaluate_all("all => all.map(one => one.dataset.sign ?? '')")
    assert signs == ["✓", "", "", "✗"]


def test_a_page_that_is_opened_again_scrolls_to_the_step_that_is_being_judged(tmp_path, tab):
    page = opened(tab, tmp_path, step_settings(MET | {"each": "step"}), *step_items(1, steps=12))
    page.press(*"1" * 8)
    expect(tab.get_by_text("Draft saved")).to_be_visible()
    page.open().start()
    expect(tab.locator(".run-turns").get_by_text("Step 9 of 1.")).to_be_in_viewport()


def test_a_guideline_shows_its_images_clips_and_formulas(tmp_path, tab):
    study = make_study(tmp_path, text_settings(overlap=1), [{"id": "q", "text": "One"}], ["r1"])
    image, clip = (study.attach(tmp_path / write_medium(tmp_path, kind, kind), "Good") for kind in ("image", "audio"))
    study.publish_guideline(f"# Rules\n\n{image}\n\n{clip}\n\nHalf is $\\frac{{1}}{{2}}$.")
    RaterPage(tab, page_of(study, "r1"))
    expect(tab.locator(".prose img:visible")).to_have_js_property("naturalWidth", 60)
    expect(tab.locator(".prose audio:visible")).to_have_js_property("duration", 2)
    expect(tab.get_by_role("img", name=r"\frac{1}{2}")).to_be_visible()
