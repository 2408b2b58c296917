"""Builds the self-contained app for this system, tries it, and packs it into dist/: `sh packaging/bootstrap.sh app`."""

import platform
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import smoke
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build"
DIST = ROOT / "dist"
ICON = ROOT / "resources" / "icons" / "annotator.svg"


def draw_icon() -> None:
    image = QImage(512, 512, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ICON)).render(painter)
    BUILD.mkdir(exist_ok=True)
    image.save(str(BUILD / "annotator.png"))


def main() -> None:
    draw_icon()
    places = ["--distpath", DIST, "--workpath", BUILD]
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level", "WARN", *places, HERE / "annotator.spec"],
        check=True,
    )
    packed = DIST / f"annotator-{version('annotator')}-{platform.system().lower()}-{platform.machine().lower()}"
    folder = DIST / ("Annotator.app" if sys.platform == "darwin" else "annotator")
    command = {"darwin": "Contents/MacOS/annotator", "win32": "annotator-cli.exe"}.get(sys.platform, "annotator")
    if sys.platform != "darwin":  # Its bundle is signed, and takes no more files.
        shutil.copytree(HERE / ("windows" if sys.platform == "win32" else "linux"), folder, dirs_exist_ok=True)
        for path in (ICON, ROOT / "LICENSE"):
            shutil.copy(path, folder)
    with tempfile.TemporaryDirectory() as scratch:
        smoke.whole([str(folder / command)], Path(scratch))
    if sys.platform == "darwin":  # A zip of Python's would lose the bundle's links.
        subprocess.run(["ditto", "-c", "-k", "--keepParent", folder, made := f"{packed}.zip"], check=True)
    else:
        made = shutil.make_archive(str(packed), "zip" if sys.platform == "win32" else "gztar", DIST, folder.name)
    print(f"Wrote {made}, of {Path(made).stat().st_size / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
