"""Commands that open the window."""

import os
import sys
from importlib import import_module
from itertools import islice
from pathlib import Path

import click

from annotator.base import catalogs, memory
from annotator.base.errors import AnnotatorError
from annotator.cli import printing
from annotator.cli.options import PATH, command, open_study

_NO_DISPLAY = (
    "There is no display, so no window can open. Run this on a desktop, or connect with `ssh -X`; "
    "on Windows, WSL 2 has a display built in."
)


def _has_display() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform in ("win32", "darwin") or any(os.environ.get(name) for name in names)


def load_window_code() -> None:
    """Import what the window needs for a rater's first task, or say why Qt cannot be loaded."""
    try:
        with memory.lasting_objects():
            # PySide reads the source of every module that is imported after it, so what needs no Qt goes first.
            import_module("annotator.packet")
            import_module("annotator.gui.app")
    except ImportError as error:
        cure = "Install Qt's system libraries: `sh packaging/bootstrap.sh` in the project's folder does that."
        raise AnnotatorError(f"The window cannot start: {error}. {cure}") from None


def open_window(path: Path | None = None, demo_studies: list[Path] | None = None, language: str = "") -> None:
    """Start the window, or say why it cannot start."""
    if not _has_display():
        raise AnnotatorError(f"{_NO_DISPLAY} `annotator --help` lists what works without one.")
    load_window_code()
    from annotator.gui import app

    app.run(path, demo_studies or [], language)


@command("annotator open r1.packet\nannotator open r1.packet --language ar", "open")
@click.argument("path", metavar="PATH", type=PATH)
@click.option("--language", metavar="CODE", help="The language of the rater's screens for this run: en, ar or es.")
def open_file(path: Path, language: str | None) -> None:
    """Open a study, a packet, an invitation, a table or a folder of data in the window."""
    if not path.exists():
        raise AnnotatorError(f"{path} does not exist. Check the name and the folder.")
    open_window(path, language=catalogs.named(language).code if language else "")


@command("annotator demo\nannotator demo ~/annotator-demo --no-window")
@click.argument("folder", required=False, type=PATH)
@click.option("--no-window", is_flag=True, help="Print their agreement, cases and labels instead.")
def demo(folder: Path | None, no_window: bool) -> None:
    """Make a few small studies, and open them.

    Simulated raters have judged part of each. Studies that are in FOLDER already are kept as you left them.
    """
    from annotator import demo as demos

    paths = demos.make(folder)
    if _has_display() and not no_window:
        open_window(demo_studies=paths)
        return
    for path in paths:
        with open_study(path) as study:
            overview = study.status()
            printing.say(f"== {overview.title}\n{path}\n\nAgreement among the simulated raters")
            printing.agreement(study.measure())
            printing.say("\nOpen cases")
            printing.cases(study.cases())
            printing.say("")
            printing.label_counts(overview)
            printing.labels(islice((row for row in study.rows("labels") if row["value"] is not None), 4))
            printing.say("…\n")
    if not no_window:
        printing.say(f"{_NO_DISPLAY} Then run the same command again, or `annotator open` one of these studies.")
