"""Images and clips in a real page."""

import pytest
from pages import RaterPage, page_of, work_in
from PIL import Image
from samples import media_settings, picture, tone
from studies import BETTER, SCORE, make_study

QUALITY = SCORE | {"about": "output"}


def opened(tab, folder, kind, outputs, question=BETTER, items=1, **options):
    rows = [{"id": f"q{number}", "outputs": outputs} for number in range(items)]
    study = make_study(folder, media_settings(kind, question, **options), rows, ["r1"], leaky=True)
    return RaterPage(tab, page_of(study, "r1")).start()


def two_images(tab, folder):
    outputs = {name: picture(folder / f"{name}.png", name, (2000, 1500)) for name in ("red", "blue")}
    page = opened(tab, folder, "image", outputs)
    for image in tab.locator(".image-view img").all():
        image.wait_for()
    return page


def places(tab):
    """The left edge and the width of each image in its view."""
    return tab.eval_on_selector_all(".image-view img", "all => all.map(one => [one.offsetLeft, one.offsetWidth])")


def test_keys_zoom_and_pan_both_images_together(tab, tmp_path):
    page = two_images(tab, tmp_path)
    fitted = places(tab)
    page.press("i")
    assert places(tab)[1][1] == pytest.approx(1.25 * fitted[1][1], abs=1)
    page.press("z")
    assert places(tab) == fitted
    page.press("z")
    left = places(tab)[0][0]
    page.press("Shift+ArrowRight")
    assert places(tab) == [[left - 80, 2000]] * 2
    assert "100%" in page.text


def test_the_wheel_zooms_and_a_drag_pans(tab, tmp_path):
    two_images(tab, tmp_path)
    width = places(tab)[0][1]
    tab.locator(".image-view").last.hover(position={"x": 200, "y": 150})
    tab.mouse.wheel(0, -500)
    tab.wait_for_function("width => document.querySelector('.image-view img').offsetWidth > 2 * width", arg=width)
    left = places(tab)[0][0]
    box = tab.locator(".image-view").last.bounding_box()
    tab.mouse.down()
    tab.mouse.move(box["x"] + 150, box["y"] + 150)
    tab.mouse.up()
    assert places(tab)[0][0] == pytest.approx(left - 50, abs=1)


def test_a_pinch_zooms(new_tab, tmp_path):
    tab = new_tab(has_touch=True)
    two_images(tab, tmp_path)
    width = places(tab)[0][1]
    box = tab.locator(".image-view").first.bounding_box()
    screen = tab.context.new_cdp_session(tab)
    for event, offsets in (("touchStart", (100, 200)), ("touchMove", (100, 300)), ("touchEnd", ())):
        points = [{"x": box["x"] + offset, "y": box["y"] + 100, "id": n} for n, offset in enumerate(offsets)]
        screen.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": points})
    assert places(tab)[1][1] == pytest.approx(2 * width, abs=2)


def test_the_pages_of_a_tiff_are_turned(tab, tmp_path):
    Image.new("RGB", (40, 30)).save(tmp_path / "scan.tif", save_all=True, append_images=[Image.new("RGB", (40, 30))])
    page = opened(tab, tmp_path, "image", {"scanner": "scan.tif"}, QUALITY, show="one")
    tab.get_by_text("Frame 1 of 2").wait_for()
    page.press("l")
    tab.get_by_text("Frame 2 of 2").wait_for()


def clips_playing(tab):
    return tab.eval_on_selector_all(".clip audio", "all => all.map(one => !one.paused)")


def wait_for_end(tab):
    tab.wait_for_function("() => document.querySelector('.clip audio').ended")


def test_a_clip_must_be_played_and_seeking_does_not_count(tab, tmp_path):
    outputs = {"voice": tone(tmp_path / "voice.wav", 440, seconds=2.2)}
    page = opened(tab, tmp_path, "audio", outputs, QUALITY, show="one", must_listen=True)
    tab.get_by_text("0:00.0 / 0:02.2").wait_for()
    page.press("l", "Space")
    wait_for_end(tab)
    page.press("4")
    assert "Press Space to play" in page.notice
    page.press("r")
    tab.locator(".media-status", has_text="Heard").wait_for()
    page.press("4", "Enter")
    (judgment,) = work_in(page.save_return())["judgments"]
    assert judgment["answers"] == {"score": {"A": 4}}


def test_a_slots_letter_plays_it_alone_and_the_next_task_is_silent(tab, tmp_path):
    outputs = {name: tone(tmp_path / f"{name}.wav", pitch, 60, rate=8000) for name, pitch in (("x", 300), ("y", 500))}
    page = opened(tab, tmp_path, "audio", outputs, items=2)
    page.press("a")
    assert clips_playing(tab) == [True, False]
    page.press("b")
    assert clips_playing(tab) == [False, True]
    playing = tab.locator(".clip audio").last.element_handle()
    page.press("1", "Enter")
    assert playing.evaluate("sound => sound.paused")
    assert clips_playing(tab) == [False, False]
    page.press("Control+d", "Control+z")
    assert clips_playing(tab) == [True, False]


def test_a_clip_is_played_and_moved_from_inside_a_text_box(tab, tmp_path):
    outputs = {"voice": tone(tmp_path / "voice.wav", 440, 60, rate=8000)}
    page = opened(tab, tmp_path, "audio", outputs, {"name": "words", "type": "text", "about": "output"}, show="one")
    tab.get_by_text("0:00.0 / 1:00.0").wait_for()
    page.type("all r").press("Alt+l")
    tab.get_by_text("0:02.0 / 1:00.0").wait_for()
    page.press("Control+Space")
    assert clips_playing(tab) == [True]
    assert tab.locator("textarea:focus, input:focus").input_value() == "all r"


def test_a_clip_that_cannot_play_says_so_and_is_never_heard(tab, tmp_path):
    outputs = {"voice": tone(tmp_path / "voice.wav", 440)}
    page = opened(tab, tmp_path, "audio", outputs, QUALITY, show="one", must_listen=True)
    page.path.write_bytes(page.path.read_bytes().replace(b'audio/wav">UklG', b'audio/wav">AAAA'))
    page.open().start()
    tab.locator(".media-problem").wait_for()
    page.press("Space", "4")
    tab.locator(".media-problem").wait_for()
    page.press("4")
    assert "cannot be played" in page.notice
