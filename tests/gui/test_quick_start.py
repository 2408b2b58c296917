"""A rater's start loads and builds only what the first task needs."""

import ast
import io
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from PIL import ExifTags, Image
from PySide6.QtCore import QSettings, QSize
from studies import make_study, text_items, text_settings

from annotator.gui.viewers.image import DecodedImage
from annotator.gui.welcome import WelcomeScreen
from annotator.gui.window import Window
from annotator.media.image import images

START = """
import os, sys
from annotator.cli import main
from annotator.cli.window import load_window_code
load_window_code()
from PySide6.QtWidgets import QApplication

def report(app):
    app.processEvents()
    (window,) = (widget for widget in app.topLevelWidgets() if widget.isVisible())
    print(window.current.task_panel.isVisible(), *sys.modules, flush=True)
    os._exit(0)

QApplication.exec = report
main(["open", sys.argv[1]])
"""


def test_a_first_task_of_plain_text_loads_no_library_that_it_does_not_use(tmp_path):
    with make_study(tmp_path, text_settings(overlap=1), text_items(2), "r1", guideline="") as study:
        packet = study.packet("r1", tmp_path / "r1.packet")
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(tmp_path)}
    ran = subprocess.run([sys.executable, "-c", START, packet], env=environment, capture_output=True, check=True)
    shown, *loaded = ran.stdout.decode().split()
    assert shown == "True"
    unused = {"markdown_it", "rapidfuzz", "ssl", "numpy", "PIL", "annotator.study", "annotator.gui.rater.grid"}
    assert unused & set(loaded) == set()


@pytest.mark.usefixtures("app")
def test_a_start_with_a_file_that_is_refused_says_why_on_the_first_screen(tmp_path):
    damaged = tmp_path / "r1.packet"
    damaged.write_text("No packet")
    window = Window(QSettings(str(tmp_path / "own.ini"), QSettings.Format.IniFormat), blank=True)
    window.start_with(damaged)
    assert isinstance(window.current, WelcomeScreen)
    assert "r1.packet" in window.current.notice.text
    window.close()
    window.deleteLater()


@pytest.mark.parametrize("file_format", ["JPEG", "PNG"])
def test_a_large_photo_is_held_upright_at_half_its_size(file_format):
    photo = Image.new("RGB", (2001, 1001), "blue")
    photo.paste("red", (0, 0, 1000, 1001))
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = 6  # A quarter turn clockwise, which brings the left half to the top.
    saved = io.BytesIO()
    photo.save(saved, file_format, exif=tags)
    picture = DecodedImage.of(saved.getvalue(), screen=QSize(500, 500))
    assert picture.size == QSize(1001, 2001)
    (half,) = picture.halves
    assert half.size() == QSize(501, 1001)
    assert half.pixelColor(250, 100).red() > 240
    assert half.pixelColor(250, 900).blue() > 240


def test_frames_are_counted_without_decoding_any():
    saved = io.BytesIO()
    Image.effect_noise((200, 200), 60).save(saved, "PNG")
    without_most_pixels = saved.getvalue()[:1000]
    assert images.Frames(without_most_pixels).count == 1


@pytest.mark.parametrize("name", ["annotator", "annotator.packet", "annotator.tables"])
def test_a_module_exports_what_it_shows_to_type_checkers(name):
    module = import_module(name)
    (block,) = (node for node in ast.parse(Path(module.__file__).read_text("utf-8")).body if isinstance(node, ast.If))
    declared = {}
    exec(compile(ast.Module(block.body, []), name, "exec"), declared)
    del declared["__builtins__"]
    assert {export: getattr(module, export) for export in declared} == declared
