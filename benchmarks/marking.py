"""Times the editors under load: `xvfb-run python benchmarks/marking.py`. A time runs until the window has painted."""

import json
import math
import random
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from driving import Paints, spread, wait, wait_until_keys_count
from PIL import Image
from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from annotator import Study
from annotator.gui.window import Window

MARKS = 200
RATE = 16_000


def marks(kind: str) -> list[dict]:
    chance = random.Random(1)
    places = [(chance.uniform(150, 3700), chance.uniform(150, 2700)) for _ in range(MARKS)]
    if kind == "segments":
        return [{"start": 18 * n, "end": 18 * n + 9} for n in range(MARKS)]
    if kind == "boxes":
        return [{"x": x, "y": y, "width": 200, "height": 150} for x, y in places]
    return [{"points": [[x + 120 * math.cos(n / 5), y + 120 * math.sin(n / 5)] for n in range(31)]} for x, y in places]


def report(what: str, seconds: list[float]) -> None:
    print("{}: median {:.1f} ms, 95th percentile {:.1f} ms".format(what, *spread(seconds)))


def measure(window: Window, folder: Path, kind: str, medium: str, name: str) -> None:
    settings = {
        "fields": [{"name": "it", "kind": medium}],
        "questions": [{"name": "marks", "type": kind}],
        "plan": {"overlap": 1, "suggestions": True},
    }
    (folder / "items.jsonl").write_text(json.dumps({"it": name, "suggestions": {"marks": marks(kind)}}))
    with Study.create(folder / f"{kind}.study", settings) as study:
        study.add(folder / "items.jsonl")
        study.assign(["r1"])
        packet = study.packet("r1", folder / f"{kind}.packet")
    start = time.perf_counter()
    window.open([packet])
    editor = window.current.task_panel.sheet.editor
    handle = window.windowHandle()
    painted = Paints(editor.canvas)
    wait(lambda: painted.times)
    print(f"{MARKS} {kind}: opened in {time.perf_counter() - start:.1f} s")
    wait_until_keys_count(window)

    def presses(*keys: Qt.Key) -> list[float]:
        return [painted.after(lambda key=key: QTest.keyClick(handle, key)) for key in keys * 10]

    report("  Zoom", presses(*[Qt.Key.Key_I] * 6, *[Qt.Key.Key_O] * 6))
    corner = editor.canvas.mapTo(window, editor.canvas.rect().center())
    left = Qt.MouseButton.LeftButton
    QTest.mousePress(handle, left, Qt.KeyboardModifier.ControlModifier, corner)
    report(
        "  Drag",
        [painted.after(lambda n=n: QTest.mouseMove(handle, corner + QPoint(n, n // 2))) for n in range(5, 105)],
    )
    QTest.mouseRelease(handle, left, pos=corner + QPoint(104, 52))
    for key in (Qt.Key.Key_Escape, Qt.Key.Key_BracketRight):
        QTest.keyClick(handle, key)
    report("  Nudge, with the draft saved", presses(Qt.Key.Key_Right, Qt.Key.Key_Left))


def main() -> None:
    _qt = QApplication([])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        noise = np.random.default_rng(1)
        Image.fromarray(noise.integers(0, 255, (300, 400, 3), "uint8")).resize((4000, 3000)).save(folder / "photo.jpg")
        soundfile.write(folder / "hour.wav", noise.integers(-9000, 9000, 3600 * RATE, "int16"), RATE)
        window = Window(QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat))
        window.show()
        window.activateWindow()
        QTest.qWaitForWindowActive(window)
        measure(window, folder, "boxes", "image", "photo.jpg")
        measure(window, folder, "polygons", "image", "photo.jpg")
        measure(window, folder, "segments", "audio", "hour.wav")
        window.close()


if __name__ == "__main__":
    main()
