import json
import re
from collections import Counter

import numpy as np
import pytest
from driver import until
from PIL import Image, ImageOps
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from samples import media_settings, picture
from studies import BETTER, LABEL, make_study, output_settings, text_settings

from annotator.gui.viewers.text import TextView
from annotator.media.text import formulas, markup


@pytest.fixture
def pair(app, tmp_path):
    """Shows two outputs, and gives the views of the prompt, of the first and of the second."""

    def show(first, second, prompt="Go.", **more):
        item = {"prompt": prompt, "outputs": {"model-x": first, "model-y": second}}
        app.rate(make_study(tmp_path, output_settings(BETTER, overlap=1) | more, [item], ["r1"]))
        return [card.view for card in app.screen.task_panel.stage.cards]

    return show


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)


def marked(view):
    return [one.cursor.selectedText() for one in view.extraSelections()]


def test_markdown_eats_no_text_and_one_key_shows_the_source(app, pair):
    text = r"Use List<String> here. Then stop. 2*3*4 is **not** $5 or $9, nor \(x_1\)."
    _, view, _ = pair(text, text)
    assert view.toPlainText() == "Use List<String> here. Then stop. 2*3*4 is not $5 or $9, nor \ufffc."
    app.press("V")
    assert view.toPlainText() == text


def test_an_item_loads_no_file_and_offers_no_link(app, pair, tmp_path):
    picture(tmp_path / "secret.png", "#ff00ff")
    address = (tmp_path / "secret.png").as_uri()
    text = f'![a]({address}) <img src="{address}"> [b](https://example.org) <a href="{address}">c</a>'
    _, view, _ = pair(text, text, text, title=f'<img src="{address}">')
    assert not (pixels(app.window.grab().toImage())[..., :3] == (255, 0, 255)).all(axis=2).any()
    assert "<a " not in view.toHtml()
    assert "https://example.org" in view.toPlainText()


def texts_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for one in value.values() if isinstance(value, dict) else value:
            yield from texts_in(one)


@pytest.mark.parametrize("pattern", ["mt_bench/model_answer/*", "math500/*", "gsm8k/*", "bbh/*"])
def test_real_benchmarks_lose_no_visible_text(qapp, shared_data, pattern):
    view = TextView("Text")
    seen = 0
    for path in (shared_data / "items").glob(pattern):
        whole = path.read_text(encoding="utf-8")
        for text in texts_in(
            [json.loads(part) for part in (whole.splitlines() if path.suffix == ".jsonl" else [whole])]
        ):
            page = markup.markdown(text)
            view.show_page(page)
            drawn = [one.tex for one in page.drawings]
            rest = ""
            at = 0
            for formula in formulas.find(text):
                if formula.tex in drawn:
                    rest = rest + text[at : formula.start]
                    at = formula.end
            # What Markdown turns into layout: a fence's language, the numbers and marks of lists, quotes and tables.
            rest = re.sub(r"(?m)```\S*|^(\s*(\d+[.)]|[-*>]|#+)(?=\s))+|^[\s|:=-]+$", "", rest + text[at:])
            lost = Counter(re.sub(r"[\s*`|_\\]", "", rest)) - Counter(view.toPlainText())
            assert not lost, text
            assert not drawn or "gsm8k" not in pattern, "its dollars are money"
            seen += 1
    assert seen >= 200


def test_each_system_has_its_own_conversation(app, pair):
    chat = {"fields": [{"name": "prompt", "kind": "chat"}], "outputs": {"kind": "chat", "show": "pair"}}
    asked, *answers = pair(
        ["Paris.", "Two million."], ["Lyon.", "Half a million."], ["Name a city.", "How big?"], **chat
    )
    assert asked.toPlainText() == "Name a city."
    assert sorted(" ".join(one.toPlainText().split()) for one in answers) == [
        "Assistant Lyon. User How big? Assistant Half a million.",
        "Assistant Paris. User How big? Assistant Two million.",
    ]


@pytest.mark.parametrize(
    ("text", "direction", "backwards"),
    [
        ("NASA هي وكالة الفضاء الأمريكية", "auto", True),
        ("שלום is how they say hello", "auto", False),
        ("Hello", "rtl", True),
        ("مرحبا", "ltr", False),
    ],
)
def test_direction_follows_most_of_the_letters_unless_the_field_says_otherwise(pair, text, direction, backwards):
    view, *_ = pair("a", "b", text, fields=[{"name": "prompt", "direction": direction}])
    assert (view.document().begin().textDirection() == Qt.LayoutDirection.RightToLeft) is backwards
    assert (view.cursorRect().x() > view.width() / 2) is backwards


def test_differences_are_marked_between_outputs_and_then_against_the_reference(app, pair):
    _, *outputs = pair("🙂🙂 The red fox ran $x^2$", "🙂🙂 The grey fox ran $x^3$", "🙂🙂 A red fox ran $x^2$")
    red, grey = sorted(outputs, key=lambda view: "grey" in view.toPlainText())
    app.press("W")
    assert (marked(red), marked(grey)) == (["red", "\ufffc"], ["grey", "\ufffc"])
    app.press("W")
    assert (marked(red), marked(grey)) == (["The"], ["The grey", "\ufffc"])
    app.press("W")
    assert marked(red) == marked(grey) == []


def test_long_outputs_scroll_together_until_they_are_unlinked(app, pair):
    _, first, second = pair("Line\n\n" * 200, "Line\n\n" * 100)
    app.press("PgDown PgDown")
    assert first.scrolled > 0
    assert first.scrolled == pytest.approx(second.scrolled, abs=0.01)
    before = first.scrolled
    app.press("Y B PgDown")
    assert first.scrolled == before < second.scrolled


def test_find_marks_every_match_and_text_size_is_remembered(app, pair, tmp_path):
    views = pair("长城很长", "长城和故宫", "介绍长城")
    app.press("Ctrl+F")
    app.type("长城")
    assert [marked(view) for view in views] == [["长城"]] * 3
    assert app.shows("1 of 3")
    app.press("Esc Esc Ctrl+= Ctrl+=")
    assert [marked(view) for view in views] == [[]] * 3
    app.restart()
    app.open(tmp_path / "r1.packet")
    app.press("Enter")
    assert app.screen.task_panel.stage.cards[1].view.document().defaultFont().pixelSize() == 17


def test_zoom_and_pan_are_linked_and_flicker_shows_one_slot_in_one_place(app, tmp_path):
    outputs = {color: picture(tmp_path / f"{color}.png", color, (2000, 1500)) for color in ("red", "blue")}
    app.rate(make_study(tmp_path, media_settings("image", BETTER), [{"outputs": outputs}], ["r1"]))
    first, second = (card.view for card in app.screen.task_panel.stage.cards)
    assert first.box().width() <= first.width() + 1
    app.press("Z Shift+Right")
    assert first.box().width() == pytest.approx(2000)
    assert first.status == "100%"
    assert first.centre.x() > 0.5
    assert (second.zoom, second.centre) == (first.zoom, first.centre)
    seen = []
    for _ in range(2):
        app.press("T")
        (shown,) = (view for view in (first, second) if view.isVisible())
        seen.append((shown.image.pixelColor(0, 0).name(), shown.mapTo(app.window, shown.box().topLeft()).toTuple()))
    assert {color for color, _ in seen} == {"#ff0000", "#0000ff"}
    assert seen[0][1] == seen[1][1]
    app.press("Esc")
    assert first.isVisible()
    assert second.isVisible()


def image_study(folder, paths):
    settings = text_settings(LABEL, overlap=1) | {"fields": [{"name": "text"}, {"name": "image", "kind": "image"}]}
    study = make_study(folder, settings)
    (folder / "items.jsonl").write_text(
        "".join(json.dumps({"text": str(one), "image": str(one)}) + "\n" for one in paths), encoding="utf-8"
    )
    study.add(folder / "items.jsonl", outside_media=True)
    study.assign(["r1"])
    return study


def test_an_animation_plays_pauses_and_steps(app, tmp_path):
    first, *rest = (Image.new("RGB", (20, 20), color) for color in ("red", "lime", "blue"))
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[20, 60_000, 60_000])
    app.rate(image_study(tmp_path, [tmp_path / "a.gif"]))
    view = app.screen.task_panel.stage.cards[1].view
    until(lambda: view.image.pixelColor(0, 0).name() == "#00ff00")
    app.press("Space L")
    assert view.image.pixelColor(0, 0).name() == "#0000ff"
    assert app.shows("Frame 3 of 3")


def test_every_sample_image_is_shown_upright_and_in_its_colours(app, tmp_path, shared_data):
    paths = [
        path
        for name in ("exif_orientation", "image_formats", "photos")
        for path in (shared_data / "media" / name).iterdir()
    ]
    app.rate(image_study(tmp_path, paths))
    for _ in paths:
        app.press("Space")
        name = app.screen.session.task.fields["text"]
        view = app.screen.task_panel.stage.cards[1].view
        shown = pixels(view.image).astype(float)
        with Image.open(name) as original:
            upright = ImageOps.exif_transpose(original)
            assert shown.shape[:2] == upright.size[::-1], name
            if original.mode.startswith("I"):
                assert np.corrcoef(np.asarray(upright).ravel(), shown[..., 0].ravel())[0, 1] > 0.99, name
            elif not view.animated:
                wanted = np.asarray(upright.convert("RGBA"), dtype=float)
                allowed = 30 if "icc_profile" in original.info else 1  # A profile changes the numbers.
                assert np.abs((shown - wanted) * wanted[..., 3:] / 255).mean() < allowed, name
        app.press("1 Enter")
    assert app.shows(f"You judged {len(paths)} tasks")


def test_a_costly_output_shows_raw_and_says_why(app, pair):
    table = "|a" * 300 + "|\n" + "|-" * 300 + "|\n" + "|\n" * 210
    _, *views = pair(table, "An **ordinary** answer.")
    assert {view.toPlainText().strip() for view in views} == {table.strip(), "An ordinary answer."}
    assert app.text().count("too long or too complex") == 1
    app.press("V")
    assert not app.shows("too long or too complex")


def test_a_very_long_run_of_spaces_is_broken_up_and_keeps_its_offsets(qapp):
    view = TextView("Text")
    text = "a" + " " * 70_000 + "b"
    for show in (lambda: view.show_page(markup.plain(text)), lambda: view.show_exactly(text)):
        show()
        assert " " * 1000 not in view.toPlainText()
        assert view.toPlainText().index("b") == text.index("b")
