"""The next task is decoded ahead, off the window's thread, and is never shown in place of another."""

import io
import threading

import numpy as np
import pytest
from driver import until
from PIL import Image
from samples import picture
from studies import LABEL, make_study, rate

from annotator.gui.viewers.image import DecodedImage

COLOURS = ("red", "lime", "blue", "yellow")


@pytest.fixture
def study(tmp_path):
    settings = {"title": "Photos", "fields": [{"name": "photo", "kind": "image"}], "questions": [LABEL]}
    items = [{"id": colour, "photo": picture(tmp_path / f"{colour}.png", colour)} for colour in COLOURS]
    with make_study(tmp_path, settings, items, ["r1", "r2"]) as made:
        yield made


@pytest.fixture
def decoded(monkeypatch):
    """Each picture's colour, and whether the window's thread decoded it."""
    found = []
    decode = DecodedImage.of

    def noting(data, *options):
        found.append((colour_of(data), threading.current_thread() is threading.main_thread()))
        return decode(data, *options)

    monkeypatch.setattr(DecodedImage, "of", noting)
    return found


def colour_of(data):
    return Image.open(io.BytesIO(data)).convert("RGB").getpixel((0, 0))


def shown(task_panel):
    image = task_panel.stage.cards[0].view.grab().toImage()
    return image.pixelColor(image.rect().center()).getRgb()[:3]


def test_a_rater_gets_each_task_prepared_and_an_earlier_one_as_it_is(app, study, decoded):
    colours = [colour_of(task.fields["photo"].read()) for task in study.rate_as("r1").tasks()]
    app.rate(study)
    for colour in colours[1:3]:
        until(lambda colour=colour: (colour, False) in decoded)
        app.press("1 Enter")
        assert shown(app.screen.task_panel) == colour
        assert (colour, True) not in decoded
    until(lambda: (colours[3], False) in decoded)
    app.press("Ctrl+Z")
    assert shown(app.screen.task_panel) == colours[1]


def test_an_expert_gets_the_next_case_prepared(app, study, decoded):
    for rater, label in (("r1", "cat"), ("r2", "dog")):
        rate(study.rate_as(rater), {"label": label})
    second = colour_of(study.cases()[1].fields["photo"].read())
    app.rule_on(study)
    until(lambda: (second, False) in decoded)
    app.press("1 Enter")
    assert shown(app.page.panel) == second
    assert (second, True) not in decoded


def test_a_large_photo_is_held_at_half_size_until_it_is_zoomed_and_then_shows_every_pixel(app, tmp_path):
    stripes = np.zeros((60, 4000), np.uint8)
    stripes[:, ::2] = 255
    Image.fromarray(stripes).save(tmp_path / "stripes.png")
    settings = {"title": "Photos", "fields": [{"name": "photo", "kind": "image"}], "questions": [LABEL]}
    with make_study(tmp_path, settings, [{"photo": str(tmp_path / "stripes.png")}], ["r1", "r2"]) as study:
        app.rate(study)
    view = app.screen.task_panel.stage.cards[0].view
    assert view.image.width() == 2000
    assert view.extent.toTuple() == (4000, 60)
    view.toggle_fit()
    assert view.status == "100%…"
    until(lambda: view.status == "100%")
    painted = view.grab().toImage()
    middle = painted.rect().center()
    assert {painted.pixelColor(middle.x() + step, middle.y()).red() for step in range(8)} == {0, 255}
